"""Slices of a text, measured in UTF-16 code units as JavaScript hosts measure them."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

FIRST_SLICE = 20_000
DEFAULT_LIMIT = 4_000
MAX_LIMIT = 20_000
# Of UTF-8. Codex cuts the middle out of a reply of about 40 kB, and a reply has notes beside its content.
MAX_MODEL_BYTES = 32_000

# Characters between two stored offsets, so that no look-up has to measure the whole text.
_STRIDE = 2048


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class Slice(NamedTuple):
    text: str
    start: int
    end: int


class PagedText:
    """A text that converts between Python's indexes and UTF-16 offsets."""

    def __init__(self, text: str) -> None:
        self.text = text
        strides = (utf16_length(text[at : at + _STRIDE]) for at in range(0, len(text), _STRIDE))
        self._stride_offsets = list(accumulate(strides, initial=0))
        self.length = self._stride_offsets[-1]

    def offset_of(self, index: int) -> int:
        stride = index // _STRIDE
        return self._stride_offsets[stride] + utf16_length(self.text[stride * _STRIDE : index])

    def index_of(self, offset: int) -> int:
        """The index of the character that holds `offset`."""
        if offset >= self.length:
            return len(self.text)
        if self.length == len(self.text):
            return offset
        first = (bisect_right(self._stride_offsets, offset) - 1) * _STRIDE
        indexes = range(first, min(first + _STRIDE, len(self.text)))
        return first + bisect_right(indexes, offset, key=self.offset_of) - 1

    def slice(self, offset: int, limit: int) -> Slice:
        """Up to `limit` units from `offset`. It never splits a character, and takes one whole if need be to advance."""
        first = self.index_of(offset)
        start = self.offset_of(first)
        last = min(max(self.index_of(start + limit), first + 1), len(self.text))
        return Slice(self.text[first:last], start, self.offset_of(last))
