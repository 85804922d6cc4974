"""Commands that do one job in this process, with no server."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Literal

from portside.api.entries import Entry, FetchEntry, PageLink, ResponseEntry
from portside.api.errors import InvalidRequestError, TooLargeError
from portside.cli.terminal import note, progress_display, show, show_json
from portside.convert.dispatch import convert
from portside.convert.source import Source
from portside.runtime.invoke import Call, envelope, invoke
from portside.runtime.runtime import Runtime
from portside.settings.store import SettingsStore


async def run_tool(store: SettingsStore, call: Call, *, as_json: bool) -> int:
    """Prints the result, and returns the exit status."""
    started = time.monotonic()
    runtime = Runtime.start(store)
    try:
        async with progress_display() as progress:
            entry = await invoke(runtime, replace(call, disabled_tools=(), whole_text=True), progress)
    finally:
        await runtime.aclose()
    print_entry(entry, "" if entry.error else call.tool.render(entry), started if as_json else None)
    return 1 if entry.error else 0


async def convert_file(store: SettingsStore, path: Path, scope: Literal["main", "page"], *, as_json: bool) -> int:
    """The one place that reads a local file. No tool can reach it."""
    started = time.monotonic()
    limits = store.current().fetch
    try:
        with path.open("rb") as file:
            body = file.read(min(path.stat().st_size or limits.max_bytes, limits.max_bytes) + 1)
    except OSError as error:
        raise InvalidRequestError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(body) > limits.max_bytes:
        raise TooLargeError(f"{path} is larger than {limits.max_bytes:,} bytes. To read it, raise fetch.max_bytes.")
    source = Source(body, url=path.resolve().as_uri(), scope=scope, max_chars=limits.max_chars)
    runtime = Runtime.start(store)
    try:
        async with progress_display() as progress:
            progress(f"Converting {path.name}")
            document = await runtime.workers.run(convert, source)
    finally:
        await runtime.aclose()
    entry = FetchEntry(
        engine="file",
        summary=path.name,
        content=document.text,
        title=document.title,
        author=document.author,
        published=document.published,
        links=[PageLink(text=link.text, url=link.url) for link in document.links],
        final_url=document.final_url,
        truncated=document.truncated,
        warnings=list(document.warnings),
        uncertainty=list(document.uncertainty),
    )
    print_entry(entry, document.text, started if as_json else None)
    return 0


def print_entry(entry: Entry, text: str, json_since: float | None) -> None:
    if json_since is not None:
        show_json(envelope(entry.to_wire(), json_since))
    else:
        show(text)
    if entry.error:
        note(f"{entry.error.code}: {entry.error.message}")
    elif json_since is None:
        unusual = isinstance(entry, ResponseEntry) and entry.status_code >= 300
        for message in (*([entry.summary] if unusual else []), *entry.warnings, *entry.uncertainty):
            note(message)
