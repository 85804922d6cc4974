"""A stored text's outline, view and index. Each is built once, in a worker, and cached with the text."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from portside.call.call import Call
from portside.document.model import Document, Metadata
from portside.reading.outline import Outline, build_outline
from portside.reading.view import WHOLE, TextView, without_addresses
from portside.store.item import Item

if TYPE_CHECKING:
    from portside.reading.index import Index

Part = TypeVar("Part")


async def outline_of(call: Call, item: Item) -> Outline:
    return await _part(call, item, "outline", build_outline, item.document)


async def shown_of(call: Call, item: Item, *, links: bool) -> TextView:
    return WHOLE if links else await _part(call, item, "view", without_addresses, item.document)


async def index_of(call: Call, item: Item) -> "Index":
    from portside.reading.index import build_index

    return await _part(call, item, "index", build_index, item.document)


async def omitted_index_of(call: Call, item: Item) -> "Index":
    from portside.reading.index import build_index

    return await _part(call, item, "omitted index", build_index, Document(item.document.metadata.omitted or ""))


async def _part(call: Call, item: Item, name: str, build: Callable[[Document], Part], document: Document) -> Part:
    if name not in item.parts:
        # The rest of the metadata is large, and no part needs it.
        metadata = Metadata(url=document.metadata.url, content_type=document.metadata.content_type)
        item.parts[name] = await call.workers.run(build, replace(document, metadata=metadata))
    part: Part = item.parts[name]
    return part
