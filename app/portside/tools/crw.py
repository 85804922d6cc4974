"""crw: fetch or search, through fastCRW."""

from typing import Self

from pydantic import Field, model_validator

from portside.api.entries import FetchEntry, SearchEntry
from portside.call.arguments import MAX_QUERY_CHARS
from portside.call.call import Call
from portside.call.tool import ToolSpec
from portside.search.model import Freshness
from portside.tools import search
from portside.tools.fetch import PageArgs, fetch_with, render
from portside.tools.search import SearchArgs


class CrwArgs(PageArgs):
    query: str | None = Field(
        None,
        min_length=1,
        max_length=MAX_QUERY_CHARS,
        description="Alone: what to search for. With url or cacheId: return the best passages",
    )
    # These are for a search, and `SearchArgs` holds their rules.
    count: int | None = None
    site: str | None = None
    freshness: Freshness | None = None
    language: str | None = None
    merge: bool = False
    read: int = 0

    @property
    def is_search(self) -> bool:
        return self.url is None and self.cache_id is None

    def as_search(self) -> SearchArgs:
        given = self.model_dump(by_alias=True, exclude_defaults=True)
        return SearchArgs.model_validate({**given, "engine": "crw"})

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.is_search and self.query is None) or (self.url is not None and self.cache_id is not None):
            raise ValueError('Give "url" or "cacheId" to read a page, or only "query" to search')
        fitting = SearchArgs if self.is_search else PageArgs
        if strays := self.model_dump(exclude_defaults=True).keys() - fitting.model_fields.keys():
            use = 'reading a page. Add "url"' if self.is_search else 'a search. Give "query" without a page'
            raise ValueError(f'"{CrwArgs.model_fields[min(strays)].alias}" is for {use}, or remove it')
        if self.is_search:
            self.as_search()
        return self


async def run(args: CrwArgs, call: Call) -> FetchEntry | SearchEntry:
    if args.is_search:
        return await search.run(args.as_search(), call)
    return await fetch_with("crw", args, call)


def _blank(args: CrwArgs) -> FetchEntry | SearchEntry:
    if args.is_search:
        return SearchEntry(engine="crw")
    return FetchEntry(engine="cache" if args.cache_id else "crw", url=args.url)


TOOL: ToolSpec[CrwArgs, FetchEntry | SearchEntry] = ToolSpec(
    name="crw",
    description=(
        "Read a web page or search the web through fastCRW. With url or cacheId it takes the arguments of fetch; "
        "with only query, those of search. The cloud needs crw.api_key; a server of your own needs crw.base_url."
    ),
    args=CrwArgs,
    entry=FetchEntry | SearchEntry,
    run=run,
    render=lambda entry: search.render(entry) if isinstance(entry, SearchEntry) else render(entry),
    blank=_blank,
    default_timeout_ms=lambda args, settings: settings.crw.timeout_ms,
    rank=50,
    listed_in_mcp=False,
    safe_to_repeat=True,
)
