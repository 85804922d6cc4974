"""A text without the addresses of its links. Positions still count the whole text."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from portside.document.model import Document


class TextView:
    """A text less some ranges, which are in order and apart."""

    def __init__(self, hidden: Iterable[tuple[int, int]] = ()) -> None:
        self._starts, self._ends = array("q", [0]), array("q", [0])
        for start, end in hidden:
            self._starts.append(start)
            self._ends.append(end)
        # Where each range would be in the text as it is shown.
        self._seams = array("q", accumulate(map(int.__sub__, self._starts[1:], self._ends), initial=0))
        self.weight = 24 * len(self._starts)

    def text(self, whole: str, start: int = 0, end: int | None = None) -> str:
        end = len(whole) if end is None else end
        pieces = []
        for at in range(bisect_right(self._ends, start), bisect_right(self._starts, end)):
            pieces.append(whole[start : self._starts[at]])
            start = self._ends[at]
        return "".join(pieces) + whole[start:end]

    def to_shown(self, position: int) -> int:
        at = bisect_right(self._starts, position) - 1
        return self._seams[at] + max(position - self._ends[at], 0)

    def to_whole(self, position: int) -> int:
        """On a seam, this is the place after what is hidden there."""
        at = bisect_right(self._seams, position) - 1
        return self._ends[at] + position - self._seams[at]


WHOLE = TextView()


def without_addresses(document: Document) -> TextView:
    """A link is shown as its words, and an image as `![words]`."""
    return TextView(sorted(address_ranges(document)))


def address_ranges(document: Document) -> Iterator[tuple[int, int]]:
    for kind, start, end, _, label_end, _ in document.spans_of("link", "image"):
        yield from [(start, start + 1), (label_end, end)] if kind == "link" else [(label_end + 1, end)]


def masked(text: str, ranges: Iterable[tuple[int, int]], filler: str) -> str:
    """The same text at the same positions, with the character `filler` in these ranges."""
    pieces, at = [], 0
    for start, end in sorted(ranges):
        if start >= at:
            pieces += [text[at:start], filler * (end - start)]
            at = end
    return "".join(pieces) + text[at:]
