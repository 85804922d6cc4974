"""http_request: any HTTP call, with the reply as it came."""

import asyncio
import json
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from portside.api.document import Document
from portside.api.entries import Header, HttpEntry
from portside.api.errors import NotAllowedError
from portside.call.arguments import Headers, Limit, Offset, UrlOrCacheArgs, checked_header
from portside.call.call import Call
from portside.call.tool import ToolSpec
from portside.convert.dispatch import as_text
from portside.convert.json_schema import mismatches
from portside.net.client import Request
from portside.net.urls import parse_url, shown
from portside.reading.door import read
from portside.reading.selection import Selection
from portside.settings.values import Method
from portside.store.item import Item


class HttpArgs(UrlOrCacheArgs):
    method: Method | None = Field(None, description="Default: GET, or POST with a body")
    headers: Headers = {}
    body: str | dict[str, Any] | list[Any] | None = Field(None, description="Text, or a value to send as JSON")
    content_type: Annotated[str, AfterValidator(lambda value: checked_header("Content-Type", value))] | None = None
    follow_redirects: bool = True
    json_schema: dict[str, Any] | None = Field(None, description="Warn where the reply does not match it")
    offset: Offset | None = None
    limit: Limit | None = None


async def run(args: HttpArgs, call: Call) -> HttpEntry:
    entry = HttpEntry(url=args.url)
    item = await _send(args, call, entry) if args.url is not None else await call.texts.get(args.cache_id or "")
    asked = Selection(offset=args.offset, limit=args.limit, by_id=args.url is None, tool="http_request")
    document, excerpt = item.document, await read(call, item, asked)
    entry = entry.model_copy(update=document.response_fields())
    entry.engine, entry.truncated = item.engine, document.truncated
    entry.summary = f"HTTP {entry.status_code} {entry.status_text}".strip()
    entry.body, entry.hint, entry.cache_slice = excerpt.content, excerpt.hint, excerpt.cache_slice
    entry.cache_id, entry.content_length = excerpt.cache_id, excerpt.content_length
    return entry


async def _send(args: HttpArgs, call: Call, entry: HttpEntry) -> Item:
    settings = call.settings
    request = _request(args)
    if request.method not in settings.http.methods:
        raise NotAllowedError(f"The {request.method} method is not allowed. To allow it, add it to http.methods.")
    call.progress(f"{request.method} {request.url.host}")
    async with call.open(request, await call.guard_for(request.url)) as reply:
        body = await reply.read(settings.fetch.max_bytes, "fetch.max_bytes")
        text = await call.workers.run(as_text, body, reply.content_type) if body else ""
        if args.json_schema is not None:
            call.warnings.extend(await _schema_warnings(call, text or "", args.json_schema))
    if text is None:
        call.warnings.append(
            f"The body is binary ({len(body):,} bytes) and was left out. "
            "Use fetch to read a document, or download to save it."
        )
    if reply.redirects:
        call.warnings.append(f"Followed {reply.redirects} redirect(s) to {shown(reply.url)}.")
    entry.method, entry.status_text = request.method, reply.reason
    entry.headers = [Header(name=name, value=value) for name, value in reply.headers.multi_items()]
    document = (
        Document(text or "", final_url=shown(reply.url), status_code=reply.status_code, content_type=reply.content_type)
        .cut_at(settings.fetch.max_chars, "fetch.max_chars")
        .cut_at(call.shared.initial.cache.max_chars, "cache.max_chars")
    )
    call.warnings.extend(document.warnings)
    return Item(document, "direct")


async def _schema_warnings(call: Call, text: str, schema: dict[str, Any]) -> list[str]:
    """The request has had its effect by now, so a slow check must not cost its reply."""
    try:
        return await asyncio.wait_for(call.workers.run(mismatches, text, schema), call.seconds_left() * 0.8)
    except TimeoutError:
        return ["The body was not checked: jsonSchema took too long. Simplify its patterns."]


def _request(args: HttpArgs) -> Request:
    text = args.body if isinstance(args.body, str | None) else json.dumps(args.body, ensure_ascii=False)
    headers = dict(args.headers)
    if args.content_type:
        headers["content-type"] = args.content_type
    elif text:
        is_json = text.lstrip().startswith(("{", "["))
        headers.setdefault("content-type", "application/json" if is_json else "text/plain; charset=utf-8")
    method = args.method or ("GET" if text is None else "POST")
    # On the command line, bytes that are not UTF-8 arrive as escapes, and are sent as they were typed.
    body = text.encode(errors="surrogateescape") if text else None
    return Request(parse_url(args.url or ""), method, headers, body, args.follow_redirects)


TOOL = ToolSpec(
    name="http_request",
    description=(
        "Call an HTTP API with any method, headers and body. Returns the status, the headers and the body as it came, "
        "never converted and never reused. A 4xx or 5xx is a result. Pass a reply's cacheId with offset to read on in "
        "a long body. To read a page or a document, use fetch."
    ),
    args=HttpArgs,
    entry=HttpEntry,
    run=run,
    render=lambda entry: entry.body,
    blank=lambda args: HttpEntry(engine="cache" if args.cache_id else "direct", url=args.url, method=args.method),
    default_timeout_ms=lambda args, settings: settings.http.timeout_ms,
    destructive=True,
    rank=20,
    aliases=("http",),
)
