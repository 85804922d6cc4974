"""A text as it is shown without the addresses of its links. Positions still count the whole text."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from portside.reading.blocks import Kind, scan_blocks

_CODE_SPAN = r"(?<!`)(?P<ticks>`{1,9}+)(?!`)(?:[^`\n]++|(?!(?P=ticks)(?!`))`++)*+(?P=ticks)(?!`)"
_TARGET = r"""\((?P<address><[^<>\n]*+>|(?:[^\s()]++|\([^\s()]*+\))*+)(?: "[^"\n]*+"| '[^'\n]*+')?\)"""
_TOKEN = re.compile(rf"\\.|{_CODE_SPAN}|(?P<opening>!?\[)|(?P<closing>\])(?:{_TARGET})?")
_FENCE = re.compile(r".*(?:```|~~~)")
_SCHEME = re.compile(r"<?(?:[a-z][a-z0-9+.-]{1,20}://|mailto:|tel:|data:)", re.IGNORECASE)
# What source code has before an index, as in `handlers[0](event)`.
_INDEXED = re.compile(r"[A-Za-z0-9_)\]]")


class Shown:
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


WHOLE = Shown()


def without_addresses(text: str) -> Shown:
    """`[words](address)` is shown as `words`, and an image as `![words]`. Code stays as it is."""
    blocks = scan_blocks(text) if "](" in text else []
    prose = (block for block in blocks if block.kind is not Kind.CODE or not _is_fenced(text, block.start))
    return Shown(hidden for block in prose for hidden in sorted(_link_marks(text, block.start, block.end)))


def _is_fenced(text: str, start: int) -> bool:
    """A paragraph deep in a list is indented like code."""
    return bool(_FENCE.match(text, start))


def _link_marks(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    openings: list[re.Match[str]] = []
    for token in _TOKEN.finditer(text, start, end):
        if token["opening"]:
            openings.append(token)
        elif token["closing"] and openings:
            opening = openings.pop()
            if token["address"] is None:
                continue
            if opening[0] == "![":
                yield token.start() + 1, token.end()
            elif _SCHEME.match(token["address"]) or not (opening.start() and _INDEXED.match(text, opening.start() - 1)):
                yield opening.span()
                yield token.span()
