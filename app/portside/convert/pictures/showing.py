"""A PDF's pages or a picture file, as images for a model."""

import base64
from io import BytesIO

import PIL.Image

from portside.api.entries import Image
from portside.api.errors import InvalidRequestError
from portside.convert.kinds import pdf_start
from portside.convert.page_numbers import chosen, spelt
from portside.convert.pictures import JPEG_QUALITY, MAX_PNG_BYTES, MAX_SIDE
from portside.convert.pictures.frames import Frames
from portside.convert.pictures.sheets import Sheets
from portside.convert.pictures.view import View, part_of

MAX_PAGES = 5
# A picture that is this many times as high as wide, and as `MAX_SIDE`, could not be read if it were scaled to fit.
LONG_ASPECT, LONG_SIDES = 4, 2


def view_of(body: bytes, pages: tuple[range, ...], offset: int) -> View:
    """Runs in a worker process."""
    if (start := pdf_start(body)) is not None:
        sheets = Sheets(body[start:])
        view, numbers = _paged(pages, sheets.count, offset)
        view.images = [_encoded(sheets.draw(number, MAX_SIDE), number) for number in numbers]
        return view
    frames = Frames(body)
    if frames.count > 1:
        view, numbers = _paged(pages, frames.count, offset)
        view.images = [_encoded(frames.draw(number), number) for number in numbers]
        return view
    chosen(pages or (range(1, 2),), 1)
    return _single(frames, offset)


def _paged(pages: tuple[range, ...], total: int, offset: int) -> tuple[View, list[int]]:
    if offset:
        raise InvalidRequestError('This document has pages, so go through it with "pages", not with "offset".')
    asked = chosen(pages, total) if pages else [1]
    shown, left = asked[:MAX_PAGES], asked[MAX_PAGES:]
    view = View(f"page{'s' * (len(shown) > 1)} {spelt(shown)} of {total:,}")
    view.warnings += [f"A call gives at most {MAX_PAGES} pages."] if left else []
    view.next_pages = left if pages else list(range(2, total + 1)[:MAX_PAGES])
    return view, shown


def _single(frames: Frames, offset: int) -> View:
    picture = frames.draw(1)
    width, height = picture.size
    is_long = height > max(LONG_ASPECT * width, LONG_SIDES * MAX_SIDE)
    bottom = min(offset + max(MAX_SIDE, width), height) if is_long else height
    view = part_of(offset, bottom, height)
    part = picture.crop((0, offset, width, bottom))
    view.images = [_encoded(part, is_photo=frames.format == "JPEG")]
    if not (is_long or offset):
        view.place = f"a picture of {width:,} by {height:,} pixels"
    if frames.is_animated:
        view.warnings.append("The picture is animated, and this is its first frame.")
    return view


def _encoded(picture: PIL.Image.Image, page: int | None = None, *, is_photo: bool = False) -> Image:
    picture.thumbnail((MAX_SIDE, MAX_SIDE), PIL.Image.Resampling.LANCZOS)
    picture.info.clear()
    kind, file = "png", BytesIO()
    if not is_photo:
        picture.save(file, kind)
    if is_photo or file.tell() > MAX_PNG_BYTES:
        kind, file = "jpeg", BytesIO()
        picture.save(file, kind, quality=JPEG_QUALITY)
    data = base64.b64encode(file.getvalue()).decode()
    return Image(mime_type=f"image/{kind}", data=data, width=picture.width, height=picture.height, page=page)
