"""`portside convert`: a local file, read as `fetch` reads a download. No other edge knows of this tool."""

from pathlib import Path
from typing import Literal

from httpx2 import URL

from portside.api.entries import FetchEntry
from portside.api.errors import InvalidRequestError, TooLargeError
from portside.call.arguments import NetworkArgs
from portside.call.call import Call, Target
from portside.call.tool import ToolSpec
from portside.net.response import Response
from portside.reading.selection import Selection
from portside.store.item import Item
from portside.tools.fetch import entry_for, render


class ConvertArgs(NetworkArgs):
    name: str
    uri: str
    body: bytes
    scope: Literal["main", "page"]


def read_file(path: Path, max_bytes: int) -> dict[str, object]:
    """The arguments that stand for the file."""
    try:
        with path.open("rb") as file:
            body = file.read(min(path.stat().st_size or max_bytes, max_bytes) + 1)
    except OSError as error:
        raise InvalidRequestError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(body) > max_bytes:
        raise TooLargeError(f"{path} is larger than {max_bytes:,} bytes. To read it, raise fetch.max_bytes.")
    return {"name": path.name, "uri": path.resolve().as_uri(), "body": body}


async def run(args: ConvertArgs, call: Call) -> FetchEntry:
    response = Response(args.uri, 0, body=args.body, engine="file")
    document = await call.convert(Target(URL(args.uri), scope=args.scope), response)
    entry = await entry_for(call, Item(document, response), Selection())
    entry.summary = args.name
    return entry


TOOL = ToolSpec(
    name="convert",
    description="Convert a local file to Markdown.",
    args=ConvertArgs,
    entry=FetchEntry,
    run=run,
    render=render,
    blank=lambda args: FetchEntry(engine="file"),
)
