"""Decodes an image file as a viewer would show it."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from PIL import Image, ImageOps, ImageStat

from portside.api.errors import PortsideError
from portside.convert import errors
from portside.convert.images import MAX_PIXELS
from portside.convert.sniff import image_format

# Out of 255. A transparent image that is lighter than this is meant for a dark background.
LIGHT = 215
# A fax has half as many lines to the inch as dots. A larger ratio is a mistake in the file.
MIN_STRETCH, MAX_STRETCH = 1.2, 2.5

# Our own limit is lower, and is checked for each page.
Image.MAX_IMAGE_PIXELS = None


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise errors.too_large("picture", f"it has {width:,} by {height:,} pixels, and {MAX_PIXELS:,} are the most")


class Frames:
    """A TIFF file may have many pages. Any other has one, which is the first frame if it is animated."""

    def __init__(self, body: bytes) -> None:
        self.format = image_format(body) or ""
        with _decoding():
            self._file = Image.open(BytesIO(body), formats=[self.format])
            check_size(*self._file.size)
            self.count: int = getattr(self._file, "n_frames", 1) if self.format == "TIFF" else 1
            self.is_animated = self.format not in ("TIFF", "JPEG") and getattr(self._file, "is_animated", False)

    def render(self, number: int) -> Image.Image:
        """Upright and opaque, in RGB or in grey."""
        with _decoding():
            self._file.seek(number - 1)
            check_size(*self._file.size)
            return _with_square_pixels(_opaque(ImageOps.exif_transpose(self._file)), self._file.info.get("dpi"))


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except (PortsideError, MemoryError):
        raise
    # Pillow raises nearly anything on an odd file.
    except Exception as error:
        raise errors.damaged("picture") from error


def _opaque(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Converting would clip all that is above 255.
        levels = picture.convert("F")
        scale = 255 / (levels.getextrema()[1] or 1)  # type: ignore[operator]
        return levels.point(lambda level: level * scale).convert("L")
    if not picture.has_transparency_data:
        return picture.convert("L" if picture.mode in ("1", "L") else "RGB")
    picture = picture.convert("RGBA")
    is_light = ImageStat.Stat(picture.convert("L"), picture.getchannel("A")).mean[0] > LIGHT
    is_mostly_clear = ImageStat.Stat(picture.getchannel("A")).mean[0] < 128
    ground = Image.new("RGB", picture.size, "black" if is_light and is_mostly_clear else "white")
    ground.paste(picture, mask=picture)
    return ground


def _with_square_pixels(picture: Image.Image, dpi: tuple[float, float] | None) -> Image.Image:
    stretch = float(dpi[0]) / float(dpi[1]) if dpi and dpi[1] else 1
    is_stretched = MIN_STRETCH < stretch < MAX_STRETCH
    return picture.resize((picture.width, round(picture.height * stretch))) if is_stretched else picture
