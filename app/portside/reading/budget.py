"""The units that have been chosen for a reply, within its limit."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from portside.document.blocks import Kind
from portside.reading.index import Index
from portside.reading.view import WHOLE, TextView
from portside.store.paging import utf16_length

# How many units on each side of a match are taken from a long row.
_ROW_REACH = 4
# More white space than this between two units keeps them apart.
_GAP = re.compile(r"\s{0,80}")


class IndexedText(NamedTuple):
    """A text that passages can be chosen from."""

    units: Index
    text: str
    shown: TextView = WHOLE

    def span(self, units: Sequence[int]) -> tuple[int, int]:
        return int(self.units.starts[units[0]]), int(self.units.ends[units[-1]])

    def quote(self, units: Sequence[int]) -> str:
        return self.shown.text(self.text, *self.span(units))

    def length(self, units: range) -> int:
        start, end = self.span(units)
        return self.shown.to_shown(end) - self.shown.to_shown(start)

    def block(self, unit: int) -> range:
        blocks = self.units.blocks
        return range(bisect_left(blocks, blocks[unit]), bisect_right(blocks, blocks[unit]))

    def row(self, unit: int) -> range:
        """A long table row is several units, with nothing between them."""
        starts, ends = self.units.starts, self.units.ends
        first = last = unit
        while first > max(0, unit - _ROW_REACH) and ends[first - 1] == starts[first]:
            first -= 1
        while last < min(len(starts) - 1, unit + _ROW_REACH) and ends[last] == starts[last + 1]:
            last += 1
        return range(first, last + 1)


class PassageBudget:
    def __init__(self, source: IndexedText, limit: int) -> None:
        self._source, self._index = source, source.units
        self.room = limit
        self.chosen: set[int] = set()

    def take(self, *groups: Sequence[int]) -> bool:
        """Takes all of the units, or none if they do not fit.

        The terms of the entry that they start in come with them, and so does the header of their table.
        """
        first, index = groups[0][0], self._index
        section = index.sections[first]
        terms = [int(index.heading_units[section])] if section >= 0 and index.is_entry[section] else []
        header = self._source.block(first)[:1] if index.kinds[first] == Kind.TABLE else []
        return self._take(chain(terms, header, *groups))

    def take_first(self, units: Sequence[int]) -> bool:
        """The best match is returned even when there is no room for what belongs with it."""
        return not self.chosen and self._take(units)

    def runs(self) -> list[range]:
        """Runs of neighbouring units, in order."""
        runs: list[range] = []
        for unit in sorted(self.chosen):
            joins = unit - 1 in self.chosen and self._gap_before(unit) is not None
            runs.append(range(runs.pop().start if joins else unit, unit + 1))
        return runs

    def _take(self, units: Iterable[int]) -> bool:
        new: set[int] = set()
        cost = 0
        for unit in units:
            if unit not in self.chosen and unit not in new:
                cost += sum(self._costs(unit, new))
                if cost > self.room:
                    return False
                new.add(unit)
        self.chosen |= new
        self.room -= cost
        return True

    def _costs(self, unit: int, new: set[int]) -> Iterator[int]:
        """Its own length, and the white space that would join it to chosen neighbours."""
        yield utf16_length(self._source.quote([unit]))
        for neighbour in (unit - 1, unit + 1):
            if neighbour in self.chosen or neighbour in new:
                yield self._gap_before(max(unit, neighbour)) or 0

    def _gap_before(self, unit: int) -> int | None:
        """None where a passage must end, so that it has one heading path and one page."""
        index = self._index
        start, end = int(index.ends[unit - 1]), int(index.starts[unit])
        joins = index.sections[unit - 1] == index.sections[unit] and _GAP.fullmatch(self._source.text, start, end)
        return end - start if joins else None
