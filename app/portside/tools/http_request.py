"""http_request: any HTTP call, with the reply as it came."""

import asyncio
import json
import secrets
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import httpx2
from pydantic import AfterValidator, Field

from portside import timeouts
from portside.api.entries import Header, HttpEntry
from portside.api.errors import InvalidRequestError, NotAllowedError
from portside.call.arguments import Headers, Limit, Offset, UrlOrCacheArgs, checked_header
from portside.call.call import Call
from portside.call.tool import ToolSpec
from portside.convert.formats import read_body
from portside.convert.input import ConvertInput
from portside.convert.json_schema import mismatches
from portside.document import edit
from portside.document.model import Document
from portside.net.client import SAFE_METHODS, Request
from portside.net.guard import Guard
from portside.net.urls import parse_url, shown
from portside.reading.read import read
from portside.reading.selection import Selection
from portside.settings.values import Method
from portside.store.item import Item
from portside.workers.pool import SLOW_SIZE

_FORM, _MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_ContentType = Annotated[str, AfterValidator(lambda value: checked_header("Content-Type", value))]


def encode_body(body: str | dict[str, Any] | list[Any] | None, content_type: str) -> tuple[bytes | None, str]:
    """The bytes, and their content type. A value is sent as the form that `content_type` names, or else as JSON."""
    media_type = content_type.partition(";")[0].strip().lower()
    if isinstance(body, dict | list) and media_type in (_FORM, _MULTIPART):
        return _form(body, content_type) if media_type == _FORM else _multipart(body)
    text = body if isinstance(body, str | None) else json.dumps(body, ensure_ascii=False)
    if not text:
        return None, content_type
    usual = "application/json" if text.lstrip().startswith(("{", "[")) else "text/plain; charset=utf-8"
    # On the command line, bytes that are not UTF-8 arrive as escapes, and are sent as they were typed.
    return text.encode(errors="surrogateescape"), content_type or usual


def _form(body: object, content_type: str) -> tuple[bytes, str]:
    return str(httpx2.QueryParams(tuple(_fields(body)))).encode(), content_type


def _multipart(body: object) -> tuple[bytes, str]:
    content_type = f"{_MULTIPART}; boundary={secrets.token_hex(16)}"
    parts = [(name, (None, value)) for name, value in _fields(body)]
    return httpx2.Request("POST", "/", headers={"content-type": content_type}, files=parts).read(), content_type


def _fields(body: object) -> list[tuple[str, str]]:
    """A list repeats its name. Whatever is not text is written as JSON, and a null is empty."""
    if not isinstance(body, dict):
        raise InvalidRequestError('A form has named fields. Give "body" as an object, or as text that is encoded.')
    return [
        (name, item if isinstance(item, str) else "" if item is None else json.dumps(item, ensure_ascii=False))
        for name, value in body.items()
        for item in (value if isinstance(value, list) else [value])
    ]


class HttpArgs(UrlOrCacheArgs):
    method: Method | None = Field(None, description="Default: GET, or POST with a body")
    headers: Headers = {}
    body: str | dict[str, Any] | list[Any] | None = Field(None, description="Text, such as JSON or an encoded form")
    content_type: _ContentType | None = Field(None, description="Of the body")
    follow_redirects: bool = Field(True, description="Follow 3xx replies")
    json_schema: dict[str, Any] | None = Field(None, description="Warn where the reply does not match it")
    offset: Offset | None = None
    limit: Limit | None = None

    @classmethod
    def is_meant(cls, name: str, given: dict[str, Any]) -> bool:
        """An empty list is a body, unless the method has none."""
        if name == "body" and given[name] == []:
            return str(given.get("method", "POST")).upper() not in ("", *SAFE_METHODS)
        return super().is_meant(name, given)


async def run(args: HttpArgs, call: Call) -> HttpEntry:
    item = await _send(args, call) if args.url is not None else await call.stored(args.cache_id or "")
    asked = Selection(offset=args.offset, limit=args.limit, by_id=args.url is None, tool="http_request")
    document, excerpt = item.document, await read(call, item, asked)
    entry = HttpEntry.model_validate({**call.effect.fields, **item.response.entry_fields(), **vars(excerpt)})
    entry.url, entry.engine, entry.body = args.url, item.engine, excerpt.content
    entry.truncated, entry.next_url, entry.uncertainty = (
        document.notices.truncated,
        document.metadata.next_url,
        [*document.notices.uncertainty],
    )
    entry.summary = f"HTTP {entry.status_code} {entry.status_text}".strip()
    return entry


async def _send(args: HttpArgs, call: Call) -> Item:
    settings = call.settings
    request = _request(args)
    if request.method not in settings.http.methods:
        raise NotAllowedError(f"The {request.method} method is not allowed. To allow it, add it to http.methods.")
    call.progress(f"{request.method} {request.url.host}")
    async with call.open(request, await call.guard_for(request.url), partial(_send_hop, call, request.method)) as reply:
        body = await reply.read(settings.fetch.max_bytes, "fetch.max_bytes")
        source = ConvertInput(body, reply.content_type, shown(reply.url))
        document = await call.workers.run(read_body, source, slow=len(body) > SLOW_SIZE) if body else Document("")
        if args.json_schema is not None:
            # Masked first, or a pattern could spell a secret out.
            masked = await call.mask(document.text, len(document.text))
            call.warnings.extend(await _schema_warnings(call, masked, args.json_schema))
    if reply.redirects:
        document = document.with_warnings(f"Followed {reply.redirects} redirect(s) to {shown(reply.url)}.")
    response = replace(reply.response(), is_personal=bool(args.headers or request.body or request.url.userinfo))
    document = document.with_metadata(
        url=response.url, content_type=response.content_type, next_url=response.next_url or document.metadata.next_url
    )
    item = await call.new_item(edit.truncate(document, settings.fetch.max_chars, "fetch.max_chars"), response)
    call.warnings.extend(item.document.notices.warnings)
    return item


async def _send_hop(call: Call, method: str, request: httpx2.Request, guard: Guard) -> httpx2.Response:
    """Records how far the request got, so that a later failure does not advise sending it again."""
    is_unsafe, effect = method not in SAFE_METHODS, call.effect
    try:
        response = await call.network.send(request, guard)
    except asyncio.CancelledError:
        if is_unsafe and not effect.notice:
            effect.notice = f"The {method} may have taken effect. Check that before you send it again."
        raise
    effect.fields = {
        "method": method,
        "final_url": shown(request.url),
        "status_code": response.status_code,
        "status_text": response.reason_phrase,
        "headers": [Header(name=name, value=value) for name, value in response.headers.multi_items()],
    }
    if is_unsafe:
        effect.notice = f"The server had answered HTTP {response.status_code}, so do not send the {method} again."
    return response


async def _schema_warnings(call: Call, text: str, schema: dict[str, Any]) -> list[str]:
    """The request cannot be repeated, so a slow check must not lose its reply."""
    try:
        return await timeouts.wait_for(call.workers.run(mismatches, text, schema), call.seconds_left() * 0.8)
    except TimeoutError:
        return ["The body was not checked: jsonSchema took too long. Simplify its patterns."]


def _request(args: HttpArgs) -> Request:
    headers = dict(args.headers)
    body, content_type = encode_body(args.body, args.content_type or headers.get("content-type", ""))
    if content_type:
        headers["content-type"] = content_type
    method = args.method or ("GET" if args.body is None else "POST")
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
