"""Uploads from the one folder that allows them, and downloads, which are stored as texts and never on disk."""

import asyncio
import base64
import mimetypes
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from httpx2 import Headers
from playwright.async_api import ElementHandle, Error, FilePayload

from portside import timeouts
from portside.api.entries import DownloadedFile
from portside.api.errors import InvalidRequestError, NotAllowedError, NotFoundError, PortsideError, TooLargeError
from portside.browser.navigation import too_large
from portside.browser.sessions.checks import Check, Outcome
from portside.browser.sessions.interactive import InteractiveSession, PageDownload
from portside.browser.sessions.locator import locate
from portside.browser.sessions.pointer import click_on
from portside.browser.sessions.snapshot import shortened
from portside.browser.sessions.step import Step
from portside.call.call import Call, Target
from portside.files.names import name_from_reply, parse_name
from portside.net.forward_proxy import MAX_UPLOAD_BYTES
from portside.net.response import Response
from portside.net.urls import parse_url

# A form's other fields travel with the file.
MAX_FILE_BYTES = MAX_UPLOAD_BYTES - 1024 * 1024
_READ_BLOB = """async ([url, maxBytes]) => {
  const { blobs } = window[Symbol.for("portside.page")], reader = new FileReader();
  const blob = url.startsWith("data:") ? await (await fetch(url)).blob() : blobs.get(url);
  if (!blob || blob.size > maxBytes) return blob?.size;
  reader.readAsDataURL(blob);
  return new Promise((done) => (reader.onloadend = () => done(reader.result)));
}"""


async def upload(session: InteractiveSession, step: Step) -> Check:
    file = await asyncio.to_thread(_read_upload, session.policy.settings.browse.upload_dir, (step.text or "").strip())
    field = await _file_field(session, step.on)
    await field.set_input_files(file, timeout=0)

    async def check(outcome: Outcome) -> None:
        # Many pages take the file, and empty the field at once.
        if not outcome.had_effect and not await field.evaluate("field => field.files.length"):
            raise InvalidRequestError("The page did not take the file. See which kinds it accepts.")
        session.add_note(f'"{file["name"]}" is attached.')

    return check


def _read_upload(folder: str, name: str) -> FilePayload:
    if not folder:
        raise NotAllowedError("Uploads are off. To allow them, a person can set browse.upload_dir to a folder.")
    try:
        root = Path(folder).expanduser().resolve()
        path = (root / name).resolve()
        if not path.is_relative_to(root):
            raise NotAllowedError(f'"{shortened(name, 100)}" leads out of browse.upload_dir. Name a file in it.')
        if not path.is_file():
            raise FileNotFoundError
        with path.open("rb") as source:
            content = source.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError, RuntimeError):
        raise NotFoundError(f'There is no readable file "{shortened(name, 100)}" in browse.upload_dir.') from None
    if len(content) > MAX_FILE_BYTES:
        raise TooLargeError(f"The file is larger than {MAX_FILE_BYTES:,} bytes, which is the most for an upload.")
    shown = Path(name).name
    return FilePayload(
        name=shown, mimeType=mimetypes.guess_type(shown)[0] or "application/octet-stream", buffer=content
    )


async def _file_field(session: InteractiveSession, on: str | None) -> ElementHandle:
    """The field that is named, or that the named button opens. Without a name: the one that asks, or the only one."""
    frames = session.tab.page.frames
    if on:
        target = await locate(session, on, ("file",))
        if target.control and target.control.role == "file":
            return await session.snapshotter.element(target.control.number, "element")
        session.file_chooser = None
        await click_on(target)
        await session.settle()
    if chooser := session.file_chooser:
        session.file_chooser = None
        session.notes.pop(session.FILE_CHOOSER_NOTE, None)
        return chooser.element
    fields = [field for frame in frames if frame.url for field in await frame.query_selector_all("input[type=file]")]
    if len(fields) != 1:
        raise NotFoundError('No file is asked for. Give as "on" a file field, or the button that opens one.')
    return fields[0]


async def store_downloads(call: Call, session: InteractiveSession) -> list[DownloadedFile]:
    """Converts the files that came since the last call, so that fetch and fetch_data can read them."""
    files, downloads, session.downloads = [], session.downloads, []
    for download in downloads:
        name = _name_of(download)
        try:
            response = download if isinstance(download, Response) else await _read_from_page(session, download)
            response = replace(_with_type(response, name), is_personal=True)
            document = await call.convert(Target(parse_url(response.url)), response)
            item = await call.new_item(document.with_warnings(*response.warnings), response)
            await call.keep(item, handed_out=True)
        except PortsideError as error:
            session.add_note(f'The download "{name}" cannot be read. {error}')
            files.append(DownloadedFile(name=name))
        else:
            session.add_note(f'Downloaded "{name}". To read it, give fetch or fetch_data the cacheId {item.id}')
            files.append(DownloadedFile(name=name, cache_id=item.id))
    return files


def _name_of(download: Response | PageDownload) -> str:
    if isinstance(download, PageDownload):
        return name.filename() if (name := parse_name(download.name)) else "download"
    url = parse_url(download.url)
    return name_from_reply(download.headers.get("content-disposition", ""), url, url).filename()


def _with_type(response: Response, name: str) -> Response:
    """The file's name is often all that tells its format."""
    is_vague = response.content_type.partition(";")[0] in ("", "application/octet-stream", "text/plain")
    if not (is_vague and (guessed := mimetypes.guess_type(name)[0])):
        return response
    headers = response.headers.copy()
    headers["content-type"] = "".join([guessed, *response.content_type.partition(";")[1:]])
    return replace(response, headers=headers)


async def _read_from_page(session: InteractiveSession, download: PageDownload) -> Response:
    """A file that a script has made: a blob, or a data URL."""
    max_bytes = session.policy.settings.fetch.max_bytes
    for frame in (frame for frame in download.page.frames if frame.url):
        with suppress(Error, TimeoutError, ValueError):
            found = await timeouts.wait_for(frame.evaluate(_READ_BLOB, [download.url, max_bytes]), 10)
            if isinstance(found, int):
                raise too_large(max_bytes)
            if isinstance(found, str):
                content_type, _, data = found.removeprefix("data:").rpartition(";base64,")
                headers = Headers({"content-type": content_type})
                return Response(download.page_url, 200, headers, base64.b64decode(data), engine="browser")
    has_url = download.url.startswith("http")
    raise NotFoundError(f"Fetch {download.url} with this session." if has_url else "The page no longer holds it.")
