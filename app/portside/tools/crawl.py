"""crawl: ask a question of a whole site, read it in order, or list its URLs."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from portside.api.entries import CrawlEntry
from portside.api.errors import InvalidRequestError
from portside.browser.sessions.with_session import with_session
from portside.call.arguments import MAX_QUERY_CHARS, Limit, Patterns, Terms, UrlOrCacheArgs
from portside.call.call import Call
from portside.call.tool import ToolSpec
from portside.net.urls import parse_url
from portside.settings import Settings
from portside.settings.names import BackendName
from portside.store.paging import DEFAULT_LIMIT

if TYPE_CHECKING:
    from portside.crawl.job import Job
    from portside.crawl.scope import Plan

DEFAULT_MAX_PAGES = 30


class CrawlArgs(UrlOrCacheArgs):
    url: str | None = Field(None, description="Where to start")
    cache_id: str | None = Field(None, description="A crawl to go on with")
    query: str | None = Field(None, max_length=MAX_QUERY_CHARS, description="The question")
    terms: Terms | None = None
    limit: Limit | None = None
    max_pages: Annotated[int, Field(ge=1)] | None = Field(None, description="Most pages to fetch (30)")
    include: Patterns | None = Field(None, description="Path globs, as /docs/*. Default: url's folder")
    exclude: Patterns | None = Field(None, description="Path globs to skip")
    follow: Literal["links", "next"] | None = Field(None, description="next: a paged thread or list, in order")
    map: bool = Field(False, description="Only list URLs, from sitemaps")
    backend: BackendName | None = Field(None, description="As in fetch")
    session: str | None = Field(None, max_length=100, description="Read as this browse session")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.map and self.follow == "next":
            raise ValueError('"map" reads no pages, so it cannot follow "next". Give one of them')
        return self

    def plan(self, settings: Settings, earlier: "Plan | None" = None) -> "Plan":
        """What is not given stays as it was in the crawl that this one goes on with."""
        from portside.crawl.scope import Plan, start_url

        plan = earlier or Plan(start=start_url(parse_url(self.url or "")), backend=settings.fetch.backend)
        given = self.model_dump(
            include={"query", "terms", "include", "exclude", "follow", "backend"}, exclude_none=True
        )
        if self.terms and not (self.query or plan.query):
            raise InvalidRequestError('"terms" goes with "query". Give the question too.')
        # The terms of one question are of no use to the next.
        cleared = {"terms": None} if self.query not in (None, plan.query) else {}
        return Plan.model_validate(plan.model_dump() | cleared | given)


async def run(args: CrawlArgs, call: Call) -> CrawlEntry:
    from portside.crawl.job import Job, State, state_of

    async def begin(args: CrawlArgs, call: Call) -> CrawlEntry:
        state = State(plan=args.plan(call.settings), session=args.session)
        return await _finish(Job(call, state, parse_url(args.url or "")), args, call)

    if args.url:
        return await with_session(begin)(args, call)
    earlier = await call.stored(args.cache_id or "")
    state = state_of(earlier, args.session)

    async def go_on(args: CrawlArgs, call: Call) -> CrawlEntry:
        state.plan = args.plan(call.settings, state.plan)
        job = Job(call, state)
        await job.resume(earlier)
        return await _finish(job, args, call)

    return await with_session(go_on)(args.model_copy(update={"url": state.plan.start, "cache_id": None}), call)


async def _finish(job: "Job", args: CrawlArgs, call: Call) -> CrawlEntry:
    if args.map:
        return await job.map(args.limit or DEFAULT_LIMIT)
    most = call.settings.crawl.max_pages
    if (args.max_pages or 0) > most:
        call.warnings.append(f"maxPages was lowered to {most:,}. To allow more, raise crawl.max_pages.")
    return await job.crawl(min(args.max_pages or DEFAULT_MAX_PAGES, most), args.limit or DEFAULT_LIMIT)


TOOL = ToolSpec(
    name="crawl",
    description=(
        "Ask a question of a whole site, when you know the site but not the page. With query it visits the likeliest "
        "pages and returns their best passages; without, it lists what it read. fetch reads all the pages by the "
        "reply's cacheId."
    ),
    args=CrawlArgs,
    entry=CrawlEntry,
    run=run,
    render=lambda entry: entry.content,
    blank=lambda args: CrawlEntry(
        engine="direct" if args.backend in (None, "auto") else str(args.backend), url=args.url
    ),
    default_timeout_ms=lambda args, settings: settings.crawl.timeout_ms,
    needs=("fetch",),
    rank=35,
    safe_to_repeat=True,
)
