"""fetch_data: rows and exact values, from JSON and from tables."""

import math
from typing import Annotated

from pydantic import Field

from portside.api.entries import DataEntry, Endpoint
from portside.api.errors import InvalidRequestError, NotFoundError
from portside.browser.sessions.with_session import with_session
from portside.call.arguments import Offset, SessionArgs
from portside.call.call import Call, Target
from portside.call.tool import ToolSpec
from portside.data.conditions import check_condition, paths_in
from portside.data.datasets import Catalogue, Dataset, choose
from portside.data.rows import MAX_FIELDS, first_with_fields, query_rows
from portside.data.structure import overview
from portside.net.urls import parse_url
from portside.reading.selection import next_call
from portside.store.item import Item
from portside.store.paging import MAX_MODEL_BYTES

DEFAULT_ITEMS = 20
MAX_CONDITIONS = 20
MAX_FIELD_CHARS = 300
MAX_PAGES = 200


class DataArgs(SessionArgs):
    api: str | None = Field(None, max_length=2000, description="Part of a source's name")
    fields: list[Annotated[str, Field(max_length=MAX_FIELD_CHARS)]] = Field(
        [], max_length=MAX_FIELDS, description='Such as "data.list[].title"'
    )
    where: list[Annotated[str, Field(max_length=1000)]] = Field(
        [],
        max_length=MAX_CONDITIONS,
        description='All must hold, such as "[].Tons > 9". Also = != < <= >= and ~ (contains)',
        json_schema_extra={"x-repeated": True},
    )
    sort: str | None = Field(None, max_length=MAX_FIELD_CHARS, description="A path; a leading - for descending")
    max_items: int = Field(DEFAULT_ITEMS, ge=1, description="Most rows to return")
    offset: Offset = Field(0, description="Rows to skip")
    max_pages: int = Field(1, ge=1, le=MAX_PAGES, description="Pages of the list to read and join")
    wait_for: str | None = Field(None, max_length=1000, description="CSS selector")
    fresh: bool = Field(False, description="Do not reuse a recent fetch")


async def run(args: DataArgs, call: Call) -> DataEntry:
    from portside.data.loading import load_datasets

    for condition in args.where:
        check_condition(condition)
    target = None if args.url is None else Target(parse_url(args.url), wait_for=args.wait_for, fresh=args.fresh)
    item, catalogue, is_reused = await load_datasets(call, target, args.cache_id or "", args.api, args.max_pages)
    document = item.document
    entry = DataEntry(
        engine=item.engine,
        url=args.url,
        cached=is_reused,
        age_s=int(item.response.age_s) if is_reused and target else None,
        **item.response.entry_fields(),
        title=document.metadata.title,
        truncated=document.notices.truncated,
        next_url=document.metadata.next_url,
        pages=catalogue.pages,
        warnings=list(filter(None, document.notices.warnings if args.url else [document.notices.cut])),
        uncertainty=list(document.notices.uncertainty),
        endpoints=[
            Endpoint(path=source.path, source=source.kind, bytes=source.size, has_array=source.has_array)
            for source in catalogue.sources
        ],
    )
    if not call.whole_text:
        entry.cache_id = item.id
        await call.keep(item, handed_out=True)
    try:
        source = choose(catalogue.sources, args.api) if args.api else catalogue.default
        answer = _read_rows if args.fields or args.where or args.sort else _describe
        await answer(call, entry, item, catalogue, source, args)
    except (InvalidRequestError, NotFoundError) as error:
        again = f' Ask again with cacheId "{item.id}", which saves loading the page.'
        raise type(error)(f"{error}{again if args.url and entry.cache_id else ''}") from None
    return entry


def _add_warnings(call: Call, entry: DataEntry, catalogue: Catalogue, source: Dataset, max_pages: int) -> None:
    entry.warnings += filter(None, (*source.warnings, source.missing))
    entry.truncated |= bool(source.missing)
    covers = (
        f"More pages exist, so the rows, their order and their total cover only the {catalogue.pages} page(s) read."
    )
    if catalogue.has_more:
        entry.warnings.append(f"{covers} To read more, raise {'--max-pages' if call.whole_text else 'maxPages'}.")
    elif source.has_more:
        entry.warnings.append(f"{covers} The next page has no URL that could be followed: see the source's cursor.")
    elif call.for_model and max(max_pages, catalogue.pages) > 1:
        # A program has `pages` and `truncated`. A single page may have a pager that was not recognised.
        end = ", to the end of the list" if catalogue.pages > 1 and not entry.truncated else ""
        entry.warnings.append(f"Read {catalogue.pages} page(s){end}. No further page was found.")


async def _describe(
    call: Call, entry: DataEntry, item: Item, catalogue: Catalogue, source: Dataset, args: DataArgs
) -> None:
    stored = source.stored(item.document.text)
    entry.content, entry.structure, fields = await call.workers.run(overview, stored, source, catalogue)
    entry.selected, fields = source.path, fields or ["PATH"]
    entry.summary = f"{len(catalogue.sources)} source(s); the structure of {source.path}"
    _add_warnings(call, entry, catalogue, source, args.max_pages)
    if call.whole_text:
        entry.warnings.append(f"Pick values with --fields, such as: {','.join(fields)}")
    else:
        entry.hint = "Pick the fields that you need, or another source with api."
        entry.warnings.append(f"{entry.hint} {next_call('fetch_data', cacheId=item.id, api=args.api, fields=fields)}")


async def _read_rows(
    call: Call, entry: DataEntry, item: Item, catalogue: Catalogue, source: Dataset, args: DataArgs
) -> None:
    text, max_bytes = item.document.text, MAX_MODEL_BYTES if call.for_model else math.inf
    asked = (args.fields, args.offset, args.max_items, args.where, args.sort or "", max_bytes)
    try:
        result = await call.workers.run(query_rows, source.stored(text), *asked)
    except InvalidRequestError:
        others = [] if args.api else [other for other in catalogue.sources if other != source]
        paths = [*args.fields, *paths_in(args.where, args.sort)]
        at = await call.workers.run(first_with_fields, [each.stored(text) for each in (source, *others)], paths)
        if not at:
            raise
        entry.warnings.append(f"{source.path} lacks these fields, so they are from {others[at - 1].path}.")
        source = others[at - 1]
        result = await call.workers.run(query_rows, source.stored(text), *asked)
    entry.selected, entry.content, entry.tables = source.path, result.content, result.tables
    longest = max(result.tables, key=lambda table: table.total)
    entry.summary = f"{len(longest.rows)} of {longest.total} row(s) from {source.path}"
    _add_warnings(call, entry, catalogue, source, args.max_pages)
    entry.warnings += result.warnings
    if result.next_offset and call.whole_text:
        entry.warnings.append(f"There are more rows. Raise --max-items, or go on with --offset {result.next_offset}.")
    elif result.next_offset:
        onward = next_call(
            "fetch_data",
            cacheId=item.id,
            api=args.api,
            fields=args.fields or None,
            where=args.where or None,
            sort=args.sort,
            offset=result.next_offset,
            maxItems=None if args.max_items == DEFAULT_ITEMS else args.max_items,
        )
        more = f"There are {longest.total - result.next_offset} more rows."
        entry.hint = f'{more} Call again with cacheId "{item.id}" and offset {result.next_offset}.'
        entry.warnings.append(f"{more} {onward}")


TOOL = ToolSpec(
    name="fetch_data",
    description=(
        "Get exact rows from JSON, CSV, a spreadsheet, a document's tables, or a page's tables, JSON and lists "
        "(products, results: title, url, price, date). Call it with url to see the structure and sources, then with "
        "cacheId and fields, where or sort. Use it to filter or rank, or when fetch runs figures together."
    ),
    args=DataArgs,
    entry=DataEntry,
    run=with_session(run),
    render=lambda entry: entry.content,
    blank=lambda args: DataEntry(engine="cache" if args.cache_id else "browser", url=args.url),
    rank=60,
    aliases=("fetch-data",),
    safe_to_repeat=True,
)
