"""fetch: a page or a document as Markdown."""

from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

from portside.api.entries import FetchEntry, PageLink
from portside.api.errors import NotFoundError, PortsideError, TlsError, UnreachableError
from portside.browser.sessions.with_session import with_session
from portside.call.arguments import MAX_QUERY_CHARS, Headers, Limit, Offset, SessionArgs, Terms, UrlOrCacheArgs
from portside.call.call import Call, Reading, Target
from portside.call.tool import ToolSpec
from portside.fetch.backends import BACKENDS
from portside.fetch.images import fetch_images
from portside.fetch.obtain import earlier, obtain, require_content, with_pages
from portside.net.urls import origin_of, parse_url
from portside.reading.outline import parse_pages
from portside.reading.quoting import render_passages
from portside.reading.read import read, read_differences
from portside.reading.selection import Excerpt, Selection
from portside.settings import Settings
from portside.settings.names import BackendName
from portside.store.item import LIBRARY_ID, Item
from portside.store.paging import utf16_length

MAX_FIND_CHARS = 500

_WAYS = ("query", "find", "outline", "section", "pages")
_OTHER_WAYS = 'To read less, pass the cacheId with "query", "find", "outline", "section" or "pages".'
_TRY_ARCHIVE = "If the link is dead, the Wayback Machine may have a copy: fetch it with archived: true."


class PageArgs(UrlOrCacheArgs):
    """The arguments that every backend shares."""

    query: str | None = Field(None, min_length=1, max_length=MAX_QUERY_CHARS, description="Return the best passages")
    terms: Terms | None = None
    find: str | None = Field(None, min_length=1, max_length=MAX_FIND_CHARS, description="Exact text to count and show")
    outline: bool = Field(False, description="Return the headings")
    section: str | None = Field(None, min_length=1, max_length=1000, description="A heading's title or anchor")
    pages: str | None = Field(None, coerce_numbers_to_str=True, description='PDF pages or slides, such as "3-5,9"')
    offset: Offset | None = None
    limit: Limit | None = Field(None, description="Most characters to return")
    format: Literal["markdown", "raw", "image"] = Field("markdown", description="raw: the source; image: see it")
    links: bool = Field(True, description="false: no link addresses")
    scope: Literal["main", "page"] = Field("main", description="page: everything visible, menus too")
    wait_for: str | None = Field(None, max_length=1000, description="CSS selector for the browser to wait for")
    headers: Headers = {}
    fresh: bool = Field(False, description="Do not reuse a recent fetch")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = [way for way in _WAYS if getattr(self, way) not in (None, False)]
        ways += ["offset"] if self.query and self.offset else []
        if len(ways) > 1:
            raise ValueError(f'"{ways[0]}" and "{ways[1]}" are two ways to read. Give one')
        if self.format == "image" and ways and ways != ["pages"]:
            raise ValueError(f'"{ways[0]}" reads text. With format "image", give "pages" or "offset"')
        if self.terms and not self.query:
            raise ValueError('"terms" goes with "query". Give the question too')
        if self.find and not self.find.strip():
            raise ValueError('"find" is only white space. Give the words to look for')
        return self

    @property
    def page_ranges(self) -> tuple[range, ...]:
        return tuple(range(first, last + 1) for first, last in parse_pages(self.pages)) if self.pages else ()


class FetchArgs(SessionArgs, PageArgs):
    backend: BackendName | None = Field(None, description="browser: run JavaScript")
    archived: bool = Field(False, description="The Wayback Machine's latest copy")
    compare: str | None = Field(None, min_length=1, description="A cacheId or URL: return only what differs from it")

    @model_validator(mode="after")
    def _fitting_ways(self) -> Self:
        if self.archived and (self.cache_id or self.session or self.format == "image"):
            raise ValueError('"archived" needs a url, and goes with neither "session" nor format "image"')
        if self.compare and (self.format == "image" or any(getattr(self, way) for way in _WAYS)):
            raise ValueError(f'"compare" reads two whole texts. Leave out {", ".join(_WAYS)} and format "image"')
        return self


async def fetch_with(backend: str, args: PageArgs, call: Call) -> FetchEntry:
    call.require("fetch")
    if args.format == "image":
        return await _images(backend, args, call)
    ways = {name: getattr(args, name) for name in (*_WAYS, "terms", "offset", "limit", "links")}
    if args.url is None:
        stored = await call.stored(args.cache_id or "")
        # An offset has a meaning only in the text that it came from.
        item = stored if args.offset and not args.pages else await with_pages(call, stored, args.page_ranges)
        cached = item is stored
        entry = await entry_for(call, item, Selection(**ways, by_id=cached))
    else:
        target = _target(args, args.url)
        item, cached = await obtain(call, target, backend, fresh=args.fresh)
        # A reader that has applied the fragment, such as a range of lines, keeps it in its URL.
        fragment = "" if "#" in item.response.url else target.url.fragment
        entry = await entry_for(call, item, Selection(**ways, url=args.url, fragment=fragment))
        entry.age_s = int(item.response.age_s) if cached else None
    entry.url, entry.cached = args.url, cached
    return entry


def _target(args: PageArgs, url: str) -> Target:
    target = Target(
        parse_url(url),
        "raw" if args.format == "raw" else "markdown",
        args.scope,
        args.wait_for,
        args.headers,
        args.page_ranges,
    )
    is_search = any(getattr(args, way) for way in _WAYS)
    reading: Reading = "pages" if args.pages else "search" if is_search else "start"
    return replace(target, reading=reading, archived=isinstance(args, FetchArgs) and args.archived)


async def _run(args: FetchArgs, call: Call) -> FetchEntry:
    backend = args.backend or call.settings.fetch.backend
    if args.compare:
        return await _compare(backend, args, args.compare, call)
    if not args.url or args.archived or args.headers or args.session:
        return await fetch_with(backend, args, call)
    try:
        entry = await fetch_with(backend, args, call)
    except (UnreachableError, TlsError) as error:
        raise type(error)(f"{error} {_TRY_ARCHIVE}") from None
    entry.warnings += [_TRY_ARCHIVE] * (entry.status_code in (404, 410) and not call.is_personal)
    return entry


async def _compare(backend: str, args: FetchArgs, other: str, call: Call) -> FetchEntry:
    call.require("fetch")
    target = _target(args, args.url) if args.url else None
    is_id = other.removeprefix(LIBRARY_ID).isalnum()
    is_same_url = not is_id and target is not None and parse_url(other) == target.url and not args.archived
    if is_id:
        old = await call.stored(other)
    elif target and is_same_url:
        if not (kept := await earlier(call, target, backend)):
            raise NotFoundError("No earlier text of this URL is kept. To compare, give an earlier reply's cacheId.")
        old = kept
    else:
        # The caller's headers are for the origin of its url.
        headers = args.headers if target and origin_of(target.url) == origin_of(parse_url(other)) else {}
        old, _ = await obtain(
            call, replace(_target(args, other), archived=False, headers=headers), backend, fresh=args.fresh
        )
    if target:
        # A reused text could be the earlier one again.
        new, cached = await obtain(call, target, backend, fresh=args.fresh or is_id or is_same_url)
    else:
        new, cached = await call.stored(args.cache_id or ""), True
    for name, item in (("The text to compare with", old), ("The text at url", new)):
        try:
            require_content(item)
        except PortsideError as error:
            raise type(error)(f"{name} is not the content, so nothing was compared. {error}") from None
    asked = Selection(offset=args.offset, limit=args.limit, links=args.links, by_id=not args.url)
    entry = _entry(new, await read_differences(call, old, new, asked))
    entry.age_s = int(new.response.age_s) if cached and args.url else None
    entry.warnings[:0] = new.document.notices.warnings if args.url else ()
    entry.url, entry.cached = args.url, cached
    return entry


async def _images(backend: str, args: PageArgs, call: Call) -> FetchEntry:
    """Only a text is stored, so an id stands for the URL that it came from."""
    url = args.url or (await call.stored(args.cache_id or "")).response.url
    headers = args.headers if args.url else {}
    target = Target(parse_url(url), wait_for=args.wait_for, headers=headers, pages=args.page_ranges, fresh=args.fresh)
    asked = args.model_dump(by_alias=True, exclude_defaults=True, exclude={"pages", "offset", "headers", "fresh"})
    entry = await fetch_images(call, target, backend, args.offset or 0, asked)
    entry.url = args.url
    return entry


def _entry(item: Item, excerpt: Excerpt) -> FetchEntry:
    document = item.document
    return FetchEntry(
        **vars(excerpt),
        **item.response.entry_fields(),
        engine=item.engine,
        summary=f"HTTP {item.response.status_code or 'status unknown'}, {item.paged.length:,} characters",
        truncated=document.notices.truncated,
        title=document.metadata.title,
        author=document.metadata.author,
        published=document.metadata.published,
        uncertainty=list(document.notices.uncertainty),
        omitted_chars=None if document.metadata.omitted is None else utf16_length(document.metadata.omitted),
        next_url=document.metadata.next_url,
    )


async def entry_for(call: Call, item: Item, asked: Selection) -> FetchEntry:
    document, entry = item.document, _entry(item, await read(call, item, asked))
    if not asked.by_id:
        entry.warnings[:0] = document.notices.warnings
        if asked.is_slice and entry.hint:
            entry.hint = f"{_OTHER_WAYS} {entry.hint}"
        if asked.is_slice and asked.links and not asked.offset:
            entry.links = [PageLink(text=link.text, url=link.url) for link in document.metadata.links]
    return entry


def render(entry: FetchEntry) -> str:
    count = "" if entry.matches is None else f"{entry.matches:,} match{'' if entry.matches == 1 else 'es'}."
    return "\n\n".join(filter(None, (count, render_passages(entry.passages) if entry.passages else entry.content)))


def _blank(args: FetchArgs) -> FetchEntry:
    backend = "direct" if args.backend in (None, "auto") else str(args.backend)
    return FetchEntry(engine="cache" if args.cache_id else backend, url=args.url)


def _default_timeout_ms(args: FetchArgs, settings: Settings) -> int:
    return BACKENDS.get(args.backend or settings.fetch.backend, BACKENDS["direct"]).timeout_ms(settings)


TOOL = ToolSpec(
    name="fetch",
    description=(
        "Read a web page or a document (PDF, Office, EPUB, feed) as Markdown. For a long one, ask only for what you "
        "need: query gives the best passages, outline the headings, section or pages one part, offset and limit a "
        "slice. Pass a reply's cacheId in place of url to read more."
    ),
    args=FetchArgs,
    entry=FetchEntry,
    run=with_session(_run),
    render=render,
    blank=_blank,
    default_timeout_ms=_default_timeout_ms,
    rank=10,
    safe_to_repeat=True,
)
