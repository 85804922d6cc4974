"""download: save a URL's body as a file."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import Field

from portside.api.entries import DownloadEntry
from portside.api.errors import NotAllowedError, NotConfiguredError, UnsupportedContentError
from portside.call.arguments import NetworkArgs
from portside.call.call import Call, Target
from portside.call.tool import ToolSpec
from portside.fetch.signed_in import signed_in
from portside.files.saving import NewFile, temp_folder, workspace_folder
from portside.logins import sign_in_page
from portside.net.client import Request
from portside.net.reply import Reply
from portside.net.urls import parse_url, shown
from portside.settings.model import DownloadSettings

# A secret may begin in one chunk and end in the next.
_OVERLAP_BYTES = 4096


class DownloadArgs(NetworkArgs):
    url: str = Field(description="An http(s) URL")
    dest: Literal["tmp", "workspace"] = Field("tmp", description="The folder")
    filename: str | None = Field(None, max_length=1000, description="Default: the server's name for it")


async def run(args: DownloadArgs, call: Call) -> DownloadEntry:
    from portside.files import extensions
    from portside.files.names import Name, name_from_reply, name_in_disposition, parse_name

    url, settings = parse_url(args.url), call.settings.download
    folder = _folder(args, settings)
    if asked := parse_name(args.filename or ""):
        extensions.refuse_programs(asked.extension)
    call.progress(f"Asking {url.host}")
    # Asking for no compression gets the size for the progress bar.
    request = Request(url, headers={"accept-encoding": "identity"})
    connection = AsyncExitStack()

    async def begin() -> tuple[Reply, Name, AsyncIterator[bytes], bytes]:
        await connection.aclose()
        reply = await connection.enter_async_context(call.open(request, await call.guard_for(url)))
        given = asked or name_from_reply(reply.headers.get("content-disposition", ""), reply.url, url)
        is_gzip_file = extensions.is_gzip(given, reply.content_type)
        chunks = _without_secrets(
            call, reply.chunks(settings.max_bytes, "download.max_bytes", is_gzip_file=is_gzip_file)
        )
        # A login's page is read whole, in case it is the sign-in page.
        size = sign_in_page.MAX_BYTES if call.masker and "html" in reply.content_type else extensions.HEAD_BYTES
        return reply, given, chunks, await _at_least(size, chunks)

    async with NewFile() as file, connection:
        reply, given, chunks, head = await signed_in(
            call, Target(url), begin, lambda begun: replace(begun[0].response(), body=begun[3])
        )
        disposition = reply.headers.get("content-disposition", "")
        status = f"HTTP {reply.status_code} {reply.reason}".strip()
        if not head:
            raise UnsupportedContentError(f"The body is empty ({status}), so nothing was saved. Check the URL.")
        from_url = not (asked or name_in_disposition(disposition))
        name, mismatch = extensions.with_true_extension(
            given, head[: extensions.HEAD_BYTES], reply.content_type, from_url=from_url
        )
        await file.create(folder)
        await file.write(head)
        size, doing = len(head), f"Saving {name.filename()}"
        async for chunk in chunks:
            await file.write(chunk)
            size += len(chunk)
            call.progress(doing, size, reply.declared_size)
        path = await file.publish(name)
    entry = _blank(args)
    entry.path, entry.filename, entry.bytes = str(path), path.name, size
    entry.final_url, entry.content_type = shown(reply.url), reply.content_type
    entry.status_code, entry.status_text = reply.status_code, reply.reason
    entry.summary = f"Saved {size:,} bytes as {path.name}"
    if reply.status_code >= 300:
        entry.warnings.append(f"The server answered {status}, so the file is probably its error page.")
    if mismatch:
        entry.warnings.append(mismatch)
    elif args.filename and path.name != args.filename:
        entry.warnings.append(f"The name was changed to {path.name}, to be safe, complete and not yet taken.")
    return entry


def _folder(args: DownloadArgs, settings: DownloadSettings) -> Callable[[], Path]:
    if args.dest == "tmp":
        return temp_folder
    if not settings.workspace_dir:
        raise NotConfiguredError('There is no workspace to save in. Set download.workspace_dir, or use dest "tmp".')
    return partial(workspace_folder, settings.workspace_dir)


async def _without_secrets(call: Call, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The model can read what is saved. A file is refused and not masked, since a changed one would pass for whole."""
    masker, tail = call.masker, b""
    async for chunk in chunks:
        # Packed data cannot be searched.
        if masker and b"\0" not in (window := tail + chunk):
            if await call.workers.run(masker.finds, window.decode(errors="replace")):
                raise NotAllowedError("The file holds a secret of a stored login, so it was not saved. Use fetch.")
            tail = window[-_OVERLAP_BYTES:]
        yield chunk


async def _at_least(size: int, chunks: AsyncIterator[bytes]) -> bytes:
    head = b""
    while len(head) < size and (chunk := await anext(chunks, None)) is not None:
        head += chunk
    return head


def _blank(args: DownloadArgs) -> DownloadEntry:
    return DownloadEntry(engine="direct", url=args.url, dest=args.dest)


TOOL = ToolSpec(
    name="download",
    description=(
        "Save a file from a URL to disk, and return its path. It never overwrites a file, and refuses executables and "
        "scripts. To read a page or a document, use fetch."
    ),
    args=DownloadArgs,
    entry=DownloadEntry,
    run=run,
    render=lambda entry: entry.path,
    blank=_blank,
    default_timeout_ms=lambda args, settings: settings.download.timeout_ms,
    rank=80,
    aliases=("web_download",),
)
