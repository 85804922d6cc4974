"""Commands that do one job in this process, with no server."""

import time
from pathlib import Path

from portside.api.entries import BrowseEntry, Entry, ResponseEntry
from portside.call.arguments import Args
from portside.call.tool import AnyTool
from portside.cli.images import save_images
from portside.cli.terminal import note, progress_display, show, show_json
from portside.runtime.runtime import Runtime, envelope
from portside.settings import Settings
from portside.settings.store import SettingsStore


async def run_tool(
    store: SettingsStore, tool: AnyTool, args: Args, settings: Settings, *, as_json: bool, out: Path | None = None
) -> int:
    """Prints the result, and returns the exit status."""
    started = time.monotonic()
    runtime = Runtime.start(store)
    try:
        async with progress_display() as progress:
            entry = await runtime.invoke(tool, args, settings, progress=progress, disabled_tools=(), whole_text=True)
    finally:
        await runtime.aclose()
    # A step that fails leaves a view.
    has_text = not entry.error or isinstance(entry, BrowseEntry)
    text, images = tool.render(entry) if has_text else "", getattr(entry, "images", None)
    if images and out:
        text = "\n".join(filter(None, (text, *map(str, save_images(images, out)))))
    elif images and not as_json:
        note(f"{entry.summary}. To save the images, add --out with a file or a folder.")
    elif out and not entry.error:
        note("Nothing was saved: --out is for images, as from --format image.")
    print_entry(entry, text, started if as_json else None)
    return 1 if entry.error else 0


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
