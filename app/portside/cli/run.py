"""Runs one tool in this process, prints its result and saves its images."""

import base64
import json
import time
from contextlib import aclosing
from io import BytesIO
from pathlib import Path

from portside.api.entries import BrowseEntry, Entry, Image, ResponseEntry
from portside.api.errors import InvalidRequestError
from portside.call.arguments import Args
from portside.call.tool import AnyTool
from portside.cli.terminal import note, progress_display, show
from portside.runtime.runtime import Runtime, envelope
from portside.settings import Settings
from portside.settings.store import SettingsStore

_IMAGE_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp"}


async def run_tool(
    store: SettingsStore, tool: AnyTool, args: Args, settings: Settings, *, as_json: bool, out: Path | None = None
) -> int:
    """Prints the result, and returns the exit status."""
    started = time.monotonic()
    async with aclosing(Runtime.start(store)) as runtime, progress_display() as progress:
        entry = await runtime.invoke(
            tool, args, settings, progress=progress, disabled_tools=(), whole_text=True, by_person=True
        )
    # A step that fails leaves a view.
    has_text = not entry.error or isinstance(entry, BrowseEntry)
    text, images = tool.render(entry) if has_text else "", getattr(entry, "images", None)
    if images and out:
        text = "\n".join(filter(None, (text, *map(str, _save_images(images, out)))))
    elif images and not as_json:
        note(f"{entry.summary}. To save the images, add --out with a file or a folder.")
    elif out and not entry.error:
        note("Nothing was saved: --out is for images, as from --format image.")
    print_entry(entry, text, started if as_json else None)
    return 1 if entry.error else 0


def print_entry(entry: Entry, text: str, json_since: float | None) -> None:
    if json_since is not None:
        show(json.dumps(envelope(entry.to_wire(), json_since), ensure_ascii=False))
    else:
        show(text)
    if entry.error:
        note(f"{entry.error.code}: {entry.error.message}")
    elif json_since is None:
        is_not_success = isinstance(entry, ResponseEntry) and entry.status_code >= 300
        for message in (*([entry.summary] if is_not_success else []), *entry.warnings, *entry.uncertainty):
            note(message)


def _save_images(images: list[Image], out: Path) -> list[Path]:
    """`out` is a folder, unless it is named like a picture. Then several pages get their numbers added to it."""
    paths = [_image_path(image, out, is_only_one=len(images) == 1) for image in images]
    for image, path in zip(images, paths, strict=True):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _write_image(image, path)
        except OSError as error:
            raise InvalidRequestError(f"Cannot write {path}: {error.strerror}. Give --out another place.") from None
    return paths


def _image_path(image: Image, out: Path, *, is_only_one: bool) -> Path:
    if out.suffix.lower() in _IMAGE_TYPES:
        return out if is_only_one else out.with_stem(f"{out.stem}-{image.page}")
    suffix = next(suffix for suffix, kind in _IMAGE_TYPES.items() if kind == image.mime_type)
    return out / f"{f'page-{image.page}' if image.page else 'image'}{suffix}"


def _write_image(image: Image, path: Path) -> None:
    data = base64.b64decode(image.data)
    if _IMAGE_TYPES[path.suffix.lower()] == image.mime_type:
        path.write_bytes(data)
    else:
        import PIL.Image

        PIL.Image.open(BytesIO(data)).convert("RGB").save(path)
