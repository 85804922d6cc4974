"""Which text of an Office file a person cannot see: tiny, transparent, or in the colour of its background."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from portside.convert.pdf.geometry import Box

# Points. Text of this size or less is unreadable, as in a PDF.
MAX_TINY_SIZE = 2.05
# Out of 255, in each channel.
MAX_INVISIBLE_CONTRAST = 16
MAX_INVISIBLE_OPACITY = 0.05

Colour = tuple[int, ...]
# The colours that something may be painted in. None is an unknown one, as in a picture. Empty is transparent.
Paint = Sequence[Colour | None]

WHITE: Paint = ((255, 255, 255),)
UNKNOWN: Paint = (None,)
TRANSPARENT: Paint = ()

_HEX = re.compile(r"#?(?:[0-9a-f]{2})?([0-9a-f]{6})\b", re.IGNORECASE)
_NAMED = {"white": "ffffff", "black": "000000", "red": "ff0000", "green": "00ff00", "blue": "0000ff"}
_NAMED |= {"yellow": "ffff00", "cyan": "00ffff", "magenta": "ff00ff", "lightGray": "c0c0c0", "darkGray": "808080"}


class Layer(NamedTuple):
    """A shape that text may lie on. Without a box it may be anywhere."""

    box: Box | None
    paint: Paint


def is_invisible(size: float | None, paint: Paint | None, background: Iterable[Colour | None]) -> bool:
    """Text stays if it could be seen on any of the colours that may be behind it. None is the automatic colour."""
    if size is not None and size <= MAX_TINY_SIZE:
        return True
    return paint is not None and all(_is_alike(own, behind) for behind in background for own in paint)


def behind(box: Box | None, layers: Sequence[Layer], page: Paint) -> Iterator[Colour | None]:
    """The colours that may show in the box. Later layers cover earlier ones."""
    for other, paint in reversed(layers):
        if box is None or other is None or box.intersects(other):
            yield from paint
            if paint and box and other and box.clipped(other) == box:
                return
    yield from page


def solid(value: str | None) -> Paint:
    """From RGB or ARGB in hex, or a colour's name."""
    found = _HEX.match(_NAMED.get(value or "", value or ""))
    return (tuple(bytes.fromhex(found[1])),) if found else UNKNOWN


def with_opacity(paint: Paint, opacity: float) -> Paint:
    return TRANSPARENT if opacity <= MAX_INVISIBLE_OPACITY else paint if opacity >= 1 else UNKNOWN


def hidden_warnings(places: int) -> list[str]:
    notice = f"Text that is hidden, tiny or in the colour of its background was left out, in {places:,} place(s)."
    return [notice] if places else []


def _is_alike(one: Colour | None, other: Colour | None) -> bool:
    if one is None or other is None:
        return False
    return all(abs(a - b) <= MAX_INVISIBLE_CONTRAST for a, b in zip(one, other, strict=True))
