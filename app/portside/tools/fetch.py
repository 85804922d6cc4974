"""fetch: a page or a document as Markdown."""

from typing import Literal

from pydantic import Field

from portside.api.entries import FetchEntry, PageLink
from portside.fetch.escalation import obtain
from portside.job import PageRequest
from portside.net.urls import parse_url
from portside.reading import slices
from portside.reading import ways as reading
from portside.settings.model import Backend, Settings
from portside.tools.tool import Context, Headers, Tool


class PageArgs(reading.ReadArgs):
    """The arguments that every backend shares."""

    format: Literal["markdown", "raw"] = "markdown"
    scope: Literal["main", "page"] = Field("main", description="page: everything visible, menus too")
    wait_for: str | None = Field(None, max_length=1000, description="CSS selector for the browser to wait for")
    headers: Headers = {}
    fresh: bool = Field(False, description="Do not reuse a recent fetch")


class FetchArgs(PageArgs):
    backend: Backend | None = None


async def fetch_with(backend: Backend, args: PageArgs, context: Context) -> FetchEntry:
    context.require("fetch")
    entry = FetchEntry(url=args.url)
    fragment = ""
    if args.url is None:
        item, entry.cached = context.runtime.cache.get(args.cache_id or ""), True
    else:
        page = PageRequest(parse_url(args.url), args.format, args.scope, args.wait_for, args.headers)
        item, entry.cached = await obtain(context, page, backend, fresh=args.fresh)
        entry.warnings = list(item.document.warnings)
        fragment = page.url.fragment
        if args.is_from_the_start:
            entry.links = [PageLink(text=link.text, url=link.url) for link in item.document.links]
    document = item.document
    slices.describe(entry, item)
    entry.title, entry.author, entry.published = document.title, document.author, document.published
    entry.uncertainty = list(document.uncertainty)
    entry.summary = f"HTTP {document.status_code or 'status unknown'}, {item.paged.length:,} characters"
    await reading.read(context, entry, item, args, fragment)
    slices.finish(context, entry, item)
    return entry


def timeout_for(backend: Backend, settings: Settings) -> int:
    providers = {"crawl4ai": settings.crawl4ai.timeout_ms, "crw": settings.crw.timeout_ms}
    return providers.get(backend, settings.fetch.timeout_ms)


def _blank(args: FetchArgs) -> FetchEntry:
    backend = "direct" if args.backend in (None, "auto") else str(args.backend)
    return FetchEntry(engine="cache" if args.cache_id else backend, url=args.url)


TOOL = Tool(
    name="fetch",
    description=(
        "Read a web page or a document (PDF, Office, EPUB, feed) as Markdown. For a long one, ask only for what you "
        "need: query gives the best passages, outline the headings, section or pages one part, offset and limit a "
        "slice. Pass a reply's cacheId in place of url to read more."
    ),
    args=FetchArgs,
    run=lambda args, context: fetch_with(args.backend or context.settings.fetch.backend, args, context),
    render=reading.render,
    blank=_blank,
    default_timeout_ms=lambda args, settings: timeout_for(args.backend or settings.fetch.backend, settings),
)
