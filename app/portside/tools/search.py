"""search: ranked results from a chain of engines, and on request the best passages of the top pages."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, Field

from portside.api.entries import SearchEntry, SearchItem
from portside.api.errors import InvalidUrlError, NotConfiguredError
from portside.call.arguments import MAX_QUERY_CHARS, Limit, NetworkArgs, Terms
from portside.call.call import Call
from portside.call.tool import ToolSpec
from portside.net.urls import host_of, parse_url
from portside.search.model import Freshness, Query
from portside.search.top_pages import read_top
from portside.settings import Settings
from portside.settings.names import EngineId
from portside.store.paging import DEFAULT_LIMIT

# The chain stops this long before the call does, so that each engine's cause is still told.
_SECONDS_TO_REPORT = 0.2


def _checked_query(text: str) -> str:
    if not (query := " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())):
        raise ValueError("Give the words to search for")
    return query


def _checked_site(text: str) -> str | None:
    if not (site := re.sub(r"^(?:site:)?(?:https?://)?(?:\*?\.)?", "", text.strip(), flags=re.IGNORECASE)):
        return None
    try:
        url = parse_url(f"https://{site}")
    except InvalidUrlError:
        url = None
    if url is None or len(site.split()) > 1:
        raise ValueError('Give one domain, such as "docs.python.org"')
    return host_of(url) + url.raw_path.decode().partition("?")[0].rstrip("/")


def _checked_language(text: str) -> str | None:
    if not text.strip():
        return None
    if not (
        tag := re.fullmatch(r"([a-z]{2,3})(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?", text.strip().lower().replace("_", "-"))
    ):
        raise ValueError('Give a language code, such as "en", "de" or "zh-TW"')
    return tag[1] + (tag[2] or "").title() + (tag[3] or "").upper()


class SearchArgs(NetworkArgs):
    query: Annotated[
        str, Field(max_length=MAX_QUERY_CHARS, description="What to look for"), AfterValidator(_checked_query)
    ]
    count: Annotated[int, Field(ge=1, le=20, description="Most results")] | None = None
    engine: EngineId | None = Field(None, description="Ask only this one")
    site: Annotated[str, Field(max_length=300), AfterValidator(_checked_site)] | None = Field(
        None, description="Only this domain"
    )
    freshness: Freshness | None = Field(None, description="Only this recent")
    language: Annotated[str, AfterValidator(_checked_language)] | None = Field(None, description="Such as en or zh-TW")
    merge: bool = Field(False, description="Ask all engines and fuse their ranks")
    read: int = Field(0, ge=0, le=10, description="Also return the best passages of this many top results")
    terms: Terms | None = Field(None, description="With read: names and jargon the answer likely uses")
    limit: Limit | None = Field(None, description="Most characters of passages")


async def run(args: SearchArgs, call: Call) -> SearchEntry:
    from portside.search.chain import run_plan
    from portside.search.engines import ENGINES
    from portside.search.health import EngineHealth
    from portside.search.plan import plan_for
    from portside.search.report import report

    call.require("search")
    if args.read:
        call.require("fetch")
    settings = call.settings
    if not (args.engine or settings.search.engines):
        raise NotConfiguredError(f"search.engines is empty. Add some of: {', '.join(ENGINES)}; or name an engine.")
    if args.engine == "crw":
        # Asked by name, a provider has its own, longer time: it may read pages and write an answer.
        longer = settings.search.model_copy(update={"engine_timeout_ms": args.timeout_ms or settings.crw.timeout_ms})
        settings = settings.model_copy(update={"search": longer})
    count = args.count or max(settings.search.max_results, args.read)
    query = Query(args.query, count, args.site, args.freshness, args.language)
    left = call.seconds_left()
    # A merge waits for its slowest engine, which must not leave the pages without time.
    spare = left / 2 if args.merge and args.read else min(_SECONDS_TO_REPORT, left / 10)
    step = replace(call.step(left - spare), settings=settings)
    health = call.shared.part(EngineHealth) if call.is_on_record else EngineHealth()
    plan = plan_for(query, call.settings.search, args.engine)
    chain, fallback = await run_plan(step, health, plan, query, merge=args.merge)
    entry = report(call, chain, fallback, count, merge=args.merge, named=args.engine is not None)
    if args.read:
        await read_top(call, entry, args.read, query.topic or query.text, args.terms, args.limit or DEFAULT_LIMIT)
    elif args.limit:
        entry.warnings.append("limit was ignored: it bounds the passages of read. For fewer results, give count.")
    if args.terms and not args.read:
        entry.warnings.append("terms was ignored: it helps to choose the passages of read.")
    return entry


def render(entry: SearchEntry) -> str:
    def lines(rank: int, item: SearchItem) -> str:
        about = " · ".join(filter(None, (item.published, item.snippet)))
        return f"{rank}. " + "\n   ".join(filter(None, (item.title, item.url, about)))

    listed = [lines(rank, item) for rank, item in enumerate(entry.items, 1)]
    return "\n\n".join(filter(None, (*listed, entry.content))) or entry.summary


def _default_timeout_ms(args: SearchArgs, settings: Settings) -> int:
    return settings.crw.timeout_ms if args.engine == "crw" else settings.search.timeout_ms


TOOL = ToolSpec(
    name="search",
    description=(
        "Search the web. Returns ranked results with URL, title, snippet and date; if an engine is blocked the next "
        "one answers. With read: N it also fetches the top N pages and returns their passages that best match the "
        "query, which often saves a fetch."
    ),
    args=SearchArgs,
    entry=SearchEntry,
    run=run,
    render=render,
    blank=lambda args: SearchEntry(engine=args.engine or "chain"),
    default_timeout_ms=_default_timeout_ms,
    positional="query",
    rank=30,
    safe_to_repeat=True,
)
