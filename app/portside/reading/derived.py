"""A stored text's outline and index. Each is built once, in a worker, and cached with the text."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, TypeVarTuple

from portside.call.call import Call
from portside.reading.addresses import WHOLE, Shown, without_addresses
from portside.reading.blocks import Layout
from portside.reading.outline import Outline, build_outline
from portside.store.item import Item

if TYPE_CHECKING:
    from portside.reading.index import Index

Part = TypeVar("Part")
Arguments = TypeVarTuple("Arguments")


async def outline_of(call: Call, item: Item) -> Outline:
    return await _part(call, item, "outline", build_outline, item.document.text, Layout.of(item.document))


async def shown_of(call: Call, item: Item, *, links: bool) -> Shown:
    return WHOLE if links else await _part(call, item, "addresses", without_addresses, item.document.text)


async def index_of(call: Call, item: Item) -> "Index":
    from portside.reading.index import build_index

    return await _part(call, item, "index", build_index, item.document.text, Layout.of(item.document))


async def omitted_index_of(call: Call, item: Item) -> "Index":
    from portside.reading.index import build_index

    return await _part(call, item, "omitted index", build_index, item.document.metadata.omitted or "")


async def _part(call: Call, item: Item, name: str, build: Callable[[*Arguments], Part], *arguments: *Arguments) -> Part:
    if name not in item.parts:
        item.parts[name] = await call.workers.run(build, *arguments)
    part: Part = item.parts[name]
    return part
