"""The images that one call gives of a document, an image file or a web page."""

from dataclasses import dataclass, field

from portside.api.entries import Image
from portside.api.errors import InvalidRequestError

# The pixels that a part of a long page repeats from the part before, since a fixed bar may have covered them.
OVERLAP = 168


@dataclass
class ImageSet:
    # Such as "page 3 of 12".
    place: str
    images: list[Image] = field(default_factory=list)
    title: str | None = None
    warnings: list[str] = field(default_factory=list)
    # Where the next call continues, if there is more.
    next_pages: list[int] = field(default_factory=list)
    next_offset: int | None = None


def vertical_slice(top: int, bottom: int, height: int) -> ImageSet:
    """The rows from `top` to `bottom` of a long page or image."""
    if top >= height:
        raise InvalidRequestError(f"offset {top:,} is past the end, at {height:,} pixels. Give a smaller one.")
    place = f"pixels {top:,} to {bottom:,} of {height:,} from the top"
    return ImageSet(place, next_offset=bottom - OVERLAP if bottom < height else None)
