"""Filling a limit with the best units of a text, and with what each needs to be understood."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from portside.reading.blocks import Kind
from portside.reading.index import Index
from portside.reading.ranking import Ranking
from portside.store.paging import utf16_length

# A table this short comes whole. A code block this short comes whole or not at all, unless it is the best match.
_SMALL_BLOCK = 600
# The rows that come with a match in a table's header.
_FIRST_ROWS = 5
# What comes with a question or a lead-in, of a long block after it.
_FIRST_UNITS = 2
# How many units on each side of a match are taken from a long row.
_ROW_REACH = 4
# After this many units that did not fit, the room that is left is not worth filling.
_MAX_MISSES = 12
# More white space than this between two units keeps them apart.
_GAP = re.compile(r"\s{0,80}")
_BOLD = re.compile(r"\*\*[^*]+\*\*")


class Filling:
    def __init__(self, index: Index, text: str, ranking: Ranking, limit: int) -> None:
        self._index, self._text, self._ranking = index, text, ranking
        self._room = limit
        self._chosen: set[int] = set()
        # Every line of a long code block asks for the whole of it, which need be measured only once.
        self._too_long: set[range] = set()

    def fill(self) -> list[range]:
        """Runs of neighbouring units, in order. There are none if even the best unit is too long."""
        misses = 0
        for unit in self._ranking.units:
            if unit not in self._chosen and not self._offer(unit):
                misses += 1
                if misses > _MAX_MISSES or not self._chosen:
                    break
        runs: list[range] = []
        for unit in sorted(self._chosen):
            joins = unit - 1 in self._chosen and self._gap_before(unit) is not None
            runs.append(range(runs.pop().start if joins else unit, unit + 1))
        return runs

    def _offer(self, unit: int) -> bool:
        kind = self._index.kinds[unit]
        if kind == Kind.HEADING:
            return self._offer_heading(unit)
        block = self._block(unit)
        is_small = self._length(block) <= _SMALL_BLOCK
        if kind == Kind.CODE:
            return self._take_whole(block) or (not (is_small and self._chosen) and self._take([unit]))
        if kind == Kind.TABLE:
            return (is_small and self._take(block)) or self._offer_row(unit, block)
        if introduced := self._introduced(unit, block):
            whole = self._index.kinds[unit + 1] == Kind.CODE or self._length(introduced) <= _SMALL_BLOCK
            if (whole and self._take([unit], introduced)) or self._take([unit], introduced[:_FIRST_UNITS]):
                return True
        return self._take([unit])

    def _introduced(self, unit: int, block: range) -> range | None:
        """The block that a lead-in, a question or a term in bold stands before. Alone, these answer nothing."""
        kinds = self._index.kinds
        if unit != block[-1] or unit + 1 == len(kinds) or kinds[unit + 1] == Kind.HEADING:
            return None
        text = self._text[self._index.starts[unit] : self._index.ends[unit]].rstrip()
        is_label = len(block) == 1 and (text.endswith(("?", "？")) or _BOLD.fullmatch(text))
        return self._block(unit + 1) if is_label or text.endswith((":", "：")) else None

    def _length(self, units: range) -> int:
        return int(self._index.ends[units[-1]] - self._index.starts[units[0]])

    def _offer_row(self, unit: int, table: range) -> bool:
        header = table[0]
        wanted = table[: 1 + _FIRST_ROWS] if unit == header else self._row(unit)
        return self._take([header], wanted) or self._take([header, unit]) or self._take_first(unit)

    def _offer_heading(self, unit: int) -> bool:
        """A heading never comes bare. One that the query names brings its section, or else its opening and code."""
        heading = self._index.sections[unit]
        section = range(unit, self._index.heading_ends[heading])
        named = self._ranking.named[heading]
        if named and self._take(section):
            return True
        # Every unit costs at least 1, which bounds how far it is worth looking.
        kinds = self._index.kinds[unit : min(section.stop, unit + self._room + 1)]
        body = unit + np.flatnonzero(kinds != Kind.HEADING)
        if not len(body):
            return self._take([unit])
        opening = self._block(int(body[0]))
        least = opening if self._index.kinds[opening[0]] == Kind.CODE else opening[:1]
        if not (self._take([unit], least) or self._take_first(unit)):
            return False
        if named:
            for code in (unit + np.flatnonzero(kinds == Kind.CODE)[:1]).tolist():
                is_near = self._index.starts[code] - self._index.starts[unit] <= self._room
                if is_near or self._index.sections[code] == heading:
                    self._take(self._block(code))
            for sentence in opening:
                if not self._take([sentence]):
                    break
        return True

    def _block(self, unit: int) -> range:
        blocks = self._index.blocks
        return range(bisect_left(blocks, blocks[unit]), bisect_right(blocks, blocks[unit]))

    def _row(self, unit: int) -> range:
        """A long table row is several units, with nothing between them."""
        starts, ends = self._index.starts, self._index.ends
        first = last = unit
        while first > max(0, unit - _ROW_REACH) and ends[first - 1] == starts[first]:
            first -= 1
        while last < min(len(starts) - 1, unit + _ROW_REACH) and ends[last] == starts[last + 1]:
            last += 1
        return range(first, last + 1)

    def _take_whole(self, block: range) -> bool:
        if block not in self._too_long and self._take(block):
            return True
        self._too_long.add(block)
        return False

    def _take_first(self, unit: int) -> bool:
        """The best match is returned even when there is no room for what belongs with it."""
        return not self._chosen and self._take([unit])

    def _take(self, *groups: Iterable[int]) -> bool:
        """Takes all of the units, or none if they do not fit."""
        new: set[int] = set()
        cost = 0
        for unit in chain(*groups):
            if unit not in self._chosen and unit not in new:
                cost += sum(self._costs(unit, new))
                if cost > self._room:
                    return False
                new.add(unit)
        self._chosen |= new
        self._room -= cost
        return True

    def _costs(self, unit: int, new: set[int]) -> Iterator[int]:
        """Its own length, and the white space that would join it to chosen neighbours."""
        yield utf16_length(self._text[self._index.starts[unit] : self._index.ends[unit]])
        for neighbour in (unit - 1, unit + 1):
            if neighbour in self._chosen or neighbour in new:
                yield self._gap_before(max(unit, neighbour)) or 0

    def _gap_before(self, unit: int) -> int | None:
        """None where a passage must end, so that it has one heading path and one page."""
        start, end = int(self._index.ends[unit - 1]), int(self._index.starts[unit])
        joins = self._index.kinds[unit] != Kind.HEADING and _GAP.fullmatch(self._text, start, end)
        return end - start if joins else None
