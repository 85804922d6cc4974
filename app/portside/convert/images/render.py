"""A PDF's pages or a picture file, as images for a model."""

import base64
from io import BytesIO

import PIL.Image

from portside.api.entries import Image
from portside.api.errors import InvalidRequestError
from portside.convert.images import JPEG_QUALITY, MAX_PNG_BYTES, MAX_SIDE
from portside.convert.images.frames import Frames, PdfRenderer
from portside.convert.images.image_set import ImageSet, vertical_slice
from portside.convert.page_ranges import format_ranges, select_pages
from portside.convert.sniff import pdf_start

MAX_PAGES = 5
# A picture that is this many times as high as wide, and as `MAX_SIDE`, could not be read if it were scaled to fit.
LONG_ASPECT, LONG_SIDES = 4, 2


def render_images(body: bytes, pages: tuple[range, ...], offset: int) -> ImageSet:
    """Runs in a worker process."""
    start = pdf_start(body)
    file = Frames(body) if start is None else PdfRenderer(body[start:])
    if isinstance(file, Frames) and file.count == 1:
        select_pages(pages or (range(1, 2),), 1)
        return _single(file, offset)
    total = file.count
    if offset:
        raise InvalidRequestError('This document has pages, so go through it with "pages", not with "offset".')
    asked = select_pages(pages, total) if pages else [1]
    shown, remaining = asked[:MAX_PAGES], asked[MAX_PAGES:]
    result = ImageSet(f"page{'s' * (len(shown) > 1)} {format_ranges(shown)} of {total:,}")
    result.warnings += [f"A call gives at most {MAX_PAGES} pages."] if remaining else []
    result.next_pages = remaining if pages else list(range(2, total + 1))
    result.images = [_encoded(file.render(number), number) for number in shown]
    return result


def _single(frames: Frames, offset: int) -> ImageSet:
    picture = frames.render(1)
    width, height = picture.size
    is_long = height > max(LONG_ASPECT * width, LONG_SIDES * MAX_SIDE)
    bottom = min(offset + max(MAX_SIDE, width), height) if is_long else height
    result = vertical_slice(offset, bottom, height)
    part = picture.crop((0, offset, width, bottom))
    result.images = [_encoded(part, is_photo=frames.format == "JPEG")]
    if not (is_long or offset):
        result.place = f"a picture of {width:,} by {height:,} pixels"
    if frames.is_animated:
        result.warnings.append("The picture is animated, and this is its first frame.")
    return result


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
