"""The text of a PowerPoint 97-2003 shape and its formatting, as [MS-PPT] describes them."""

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from portside.convert.office.binary import ArtRecord

WIDE_TEXT, NARROW_TEXT, TEXT_STYLES = 0x0FA0, 0x0FA8, 0x0FA1

# The optional fields of a run's formatting, in their order: the bits of the mask that announce each, and its bytes.
_PARAGRAPH_FIELDS = ((0xF, 2), (1 << 7, 2), (1 << 4, 2), (1 << 6, 2), (1 << 5, 4), (1 << 11, 2), (1 << 12, 2))
_PARAGRAPH_FIELDS_2 = ((1 << 13, 2), (1 << 14, 2), (1 << 8, 2), (1 << 10, 2), (1 << 15, 2))
_TAB_STOPS, _PARAGRAPH_FIELDS_3 = 1 << 20, ((1 << 16, 2), (7 << 17, 2), (1 << 21, 2))
_STYLE, _SIZE, _COLOUR, _POSITION = 0xFFFF, 1 << 17, 1 << 18, 1 << 19
_CHARACTER_FIELDS = ((_STYLE, 2), (1 << 16, 2), (1 << 21, 2), (1 << 22, 2), (1 << 23, 2), (_SIZE, 2), (_COLOUR, 4))
_HAS_NUMBER, _NUMBERING = 1 << 25, 1 << 24
# By the number of a numbering scheme. Any other is given as decimal.
_SCHEMES = ("a.", "A.", "1)", "1.", "(i)", "i)", "i.", "I.", "(a)", "a)", "(A)", "A)", "(1)", "1", "(I)", "I)")
_NUMERALS = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman", "1": "decimal"}


class TextRun(NamedTuple):
    start: int
    end: int
    size: int | None
    # Red, green, blue, and the index in the colour scheme or 0xFE.
    colour: bytes
    # Percent of the line's height, upwards.
    position: int
    # Which of the shape's numberings applies.
    numbering: int


class Numbering(NamedTuple):
    # As the first item is shown, such as "(a)".
    pattern: str
    start: int

    @property
    def numerals(self) -> tuple[str, str]:
        """The numeral in the pattern, and anydoc's name for its kind."""
        return next(pair for pair in _NUMERALS.items() if pair[0] in self.pattern)


def read_runs(styles: ArtRecord, length: int) -> tuple[list[tuple[int, int]], list[TextRun]]:
    """Where each run of paragraphs ends, with its level; and the runs of characters."""
    data, levels, runs = BytesIO(styles.body), [], []
    for _, end in _ranges(data, length):
        levels.append((end, _int(data.read(2))))
        mask = _int(data.read(4))
        _fields(data, mask, (*_PARAGRAPH_FIELDS, *_PARAGRAPH_FIELDS_2))
        data.read(4 * _int(data.read(2)) if mask & _TAB_STOPS else 0)
        _fields(data, mask, _PARAGRAPH_FIELDS_3)
    for start, end in _ranges(data, length):
        found = _fields(data, _int(data.read(4)), (*_CHARACTER_FIELDS, (_POSITION, 2)))
        size = _int(found[_SIZE]) if _SIZE in found else None
        position = int.from_bytes(found.get(_POSITION, b""), "little", signed=True)
        runs.append(
            TextRun(start, end, size, found.get(_COLOUR, b""), position, _int(found.get(_STYLE, b"")) >> 10 & 15)
        )
    return levels, runs


def read_numberings(record: ArtRecord) -> Iterator[Numbering | None]:
    data = BytesIO(record.body)
    while mask := data.read(4):
        found = _fields(data, _int(mask), ((1 << 23, 2), (_HAS_NUMBER, 2), (_NUMBERING, 4)))
        _fields(data, _int(data.read(4)), ((1 << 20, 4),))
        _fields(data, _int(data.read(4)), ((1 << 5, 4), (1 << 6, 2)))
        scheme, start = struct.unpack("<HH", found.get(_NUMBERING, b"\3\0\1\0").ljust(4, b"\0"))
        pattern = _SCHEMES[scheme] if scheme < len(_SCHEMES) else "1."
        yield Numbering(pattern, start) if _int(found.get(_HAS_NUMBER, b"")) else None


def _ranges(data: BytesIO, length: int) -> Iterator[tuple[int, int]]:
    """The runs cover the text and one character more."""
    start = 0
    while start <= length and (count := _int(data.read(4))):
        yield start, start + count
        start += count


def _fields(data: BytesIO, mask: int, layout: tuple[tuple[int, int], ...]) -> dict[int, bytes]:
    return {bits: data.read(size) for bits, size in layout if mask & bits}


def _int(stored: bytes) -> int:
    return int.from_bytes(stored, "little")
