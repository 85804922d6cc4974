"""`--out`: a result's images as files. No other edge writes them."""

import base64
from io import BytesIO
from pathlib import Path

from portside.api.entries import Image
from portside.api.errors import InvalidRequestError

_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp"}


def save_images(images: list[Image], out: Path) -> list[Path]:
    """`out` is a folder, unless it is named like a picture. Then several pages get their numbers added to it."""
    paths = [_path(image, out, is_alone=len(images) == 1) for image in images]
    for image, path in zip(images, paths, strict=True):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _write(image, path)
        except OSError as error:
            raise InvalidRequestError(f"Cannot write {path}: {error.strerror}. Give --out another place.") from None
    return paths


def _path(image: Image, out: Path, *, is_alone: bool) -> Path:
    if out.suffix.lower() in _TYPES:
        return out if is_alone else out.with_stem(f"{out.stem}-{image.page}")
    suffix = next(suffix for suffix, kind in _TYPES.items() if kind == image.mime_type)
    return out / f"{f'page-{image.page}' if image.page else 'image'}{suffix}"


def _write(image: Image, path: Path) -> None:
    data = base64.b64decode(image.data)
    if _TYPES[path.suffix.lower()] == image.mime_type:
        path.write_bytes(data)
    else:
        import PIL.Image

        PIL.Image.open(BytesIO(data)).convert("RGB").save(path)
