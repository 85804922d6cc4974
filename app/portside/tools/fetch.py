"""fetch: a page or a document as Markdown."""

from typing import Literal, Self

from pydantic import Field, model_validator

from portside.api.entries import FetchEntry, PageLink
from portside.browser.sessions.with_session import with_session
from portside.call.arguments import MAX_QUERY_CHARS, Headers, Limit, Offset, SessionArgs, UrlOrCacheArgs
from portside.call.call import Call, Target
from portside.call.tool import ToolSpec
from portside.fetch.backends import BACKENDS
from portside.fetch.images import fetch_images
from portside.fetch.obtain import obtain, with_pages
from portside.net.urls import parse_url
from portside.reading.outline import parse_pages
from portside.reading.quoting import render_passages
from portside.reading.read import read
from portside.reading.selection import Selection
from portside.settings import Settings
from portside.settings.names import BackendName
from portside.store.item import Item
from portside.store.paging import utf16_length

MAX_FIND_CHARS = 500

_WAYS = ("query", "find", "outline", "section", "pages")
_OTHER_WAYS = 'To read less, pass the cacheId with "query", "find", "outline", "section" or "pages".'


class PageArgs(UrlOrCacheArgs):
    """The arguments that every backend shares."""

    query: str | None = Field(None, min_length=1, max_length=MAX_QUERY_CHARS, description="Return the best passages")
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
        if self.find and not self.find.strip():
            raise ValueError('"find" is only white space. Give the words to look for')
        return self

    @property
    def page_ranges(self) -> tuple[range, ...]:
        return tuple(range(first, last + 1) for first, last in parse_pages(self.pages)) if self.pages else ()


class FetchArgs(SessionArgs, PageArgs):
    backend: BackendName | None = Field(None, description="browser: run JavaScript")


async def fetch_with(backend: str, args: PageArgs, call: Call) -> FetchEntry:
    call.require("fetch")
    if args.format == "image":
        return await _images(backend, args, call)
    ways = {name: getattr(args, name) for name in (*_WAYS, "offset", "limit", "links")}
    if args.url is None:
        stored = await call.texts.get(args.cache_id or "")
        # An offset has a meaning only in the text that it came from.
        item = stored if args.offset and not args.pages else await with_pages(call, stored, args.page_ranges)
        cached = item is stored
        entry = await entry_for(call, item, Selection(**ways, by_id=cached))
    else:
        target = Target(parse_url(args.url), args.format, args.scope, args.wait_for, args.headers, args.page_ranges)
        item, cached = await obtain(call, target, backend, fresh=args.fresh)
        entry = await entry_for(call, item, Selection(**ways, url=args.url, fragment=target.url.fragment))
        entry.age_s = int(item.response.age_s) if cached else None
    entry.url, entry.cached = args.url, cached
    return entry


async def _images(backend: str, args: PageArgs, call: Call) -> FetchEntry:
    """Only a text is stored, so an id stands for the URL that it came from."""
    url = args.url or (await call.texts.get(args.cache_id or "")).response.url
    headers = args.headers if args.url else {}
    target = Target(parse_url(url), wait_for=args.wait_for, headers=headers, pages=args.page_ranges, fresh=args.fresh)
    asked = args.model_dump(by_alias=True, exclude_defaults=True, exclude={"pages", "offset", "headers", "fresh"})
    entry = await fetch_images(call, target, backend, args.offset or 0, asked)
    entry.url = args.url
    return entry


async def entry_for(call: Call, item: Item, asked: Selection) -> FetchEntry:
    document, excerpt = item.document, await read(call, item, asked)
    entry = FetchEntry(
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
    run=with_session(lambda args, call: fetch_with(args.backend or call.settings.fetch.backend, args, call)),
    render=render,
    blank=_blank,
    default_timeout_ms=_default_timeout_ms,
    rank=10,
    safe_to_repeat=True,
)
