"""Selecting the best units of a text, with the context that each needs, up to a limit."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from portside.document.blocks import Kind
from portside.reading.index import Index, Ints
from portside.reading.ranking import Ranking
from portside.reading.view import WHOLE, TextView
from portside.store.paging import utf16_length

# How many units on each side of a match are taken from a long row.
_ROW_REACH = 4
# More white space than this between two units keeps them apart.
_GAP = re.compile(r"\s{0,80}")
# Tables and lists up to this size are taken whole. Such a code block is cut only if it is the best match.
_SMALL_BLOCK = 600
# Rows to add to a match in a table's header.
_FIRST_ROWS = 5
# Units to take from a long block that follows a question or a lead-in.
_FIRST_UNITS = 2
# Take two matches: the first may be a cross-reference.
_MATCHES_PER_NAME = 2
# Stop after this many units did not fit.
_MAX_MISSES = 12
# A paragraph that is a question, a term in bold, or a few words that are no sentence.
_LABEL = re.compile(r"(?s:.*)[?？؟]|(?:- )?\*\*[^*]+\*\*(?: [–—-])?|.{0,40}[^\W_]`?")
_LEAD_IN = re.compile(r"[:：][*_ ]*\Z")
_LIST_ITEM = re.compile(r"[ \t>]*(?:[-*+•]|[0-9]{1,9}[.)])[ \t]")


class IndexedText(NamedTuple):
    """A text that passages can be chosen from."""

    units: Index
    text: str
    shown: TextView = WHOLE

    def span(self, units: Sequence[int]) -> tuple[int, int]:
        return self.units.starts.item(units[0]), self.units.ends.item(units[-1])

    def quote(self, units: Sequence[int]) -> str:
        return self.shown.text(self.text, *self.span(units))

    def length(self, units: range) -> int:
        start, end = self.span(units)
        return self.shown.to_shown(end) - self.shown.to_shown(start)

    def block(self, unit: int) -> range:
        blocks = self.units.blocks
        return range(blocks.searchsorted(blocks[unit]), blocks.searchsorted(blocks[unit], "right"))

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
        section = index.sections.item(first)
        terms = [int(index.heading_units[section])] if section >= 0 and index.is_entry[section] else []
        header = self._source.block(first)[:1] if index.kinds.item(first) == Kind.TABLE else []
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
        start, end = index.ends.item(unit - 1), index.starts.item(unit)
        joins = index.sections.item(unit - 1) == index.sections.item(unit) and _GAP.fullmatch(
            self._source.text, start, end
        )
        return end - start if joins else None


class PassageSelector:
    def __init__(self, source: IndexedText, ranking: Ranking, limit: int) -> None:
        self._source, self._index, self._ranking = source, source.units, ranking
        self._budget = PassageBudget(source, limit)
        self._take = self._budget.take
        # Code blocks that did not fit, so that each is measured once.
        self._too_long: set[range] = set()

    def select(self) -> list[range]:
        """Runs of neighbouring units, in order. There are none if even the best unit is too long."""
        misses = 0
        for unit in self._candidates():
            if unit not in self._budget.chosen and not (self._try_take(unit) or self._budget.take_first([unit])):
                misses += 1
                if misses > _MAX_MISSES or not self._budget.chosen:
                    break
        return self._budget.runs()

    def _candidates(self) -> Iterator[int]:
        """Best first. After the very best, each name in the query gets its place, however the rest outscores it."""
        units = self._ranking.units
        yield units[0]
        for matched in self._ranking.name_units:
            if self._budget.chosen.isdisjoint(matched.tolist()):
                yield from self._best_of(matched)
        yield from units[1:]

    def _try_take(self, unit: int) -> bool:
        kind = self._index.kinds.item(unit)
        if kind == Kind.HEADING:
            return self._try_take_heading(unit)
        block = self._source.block(unit)
        if kind == Kind.CODE:
            return self._take_whole(block) or (self._may_cut(block) and self._take([unit]))
        if kind == Kind.TABLE:
            if self._is_small(block) and self._take(block):
                return True
            # A header says nothing without a row.
            most, least = (
                (block[: 1 + _FIRST_ROWS], block[:2]) if unit == block[0] else (self._source.row(unit), [unit])
            )
            return self._take(most) or self._take(least)
        if introduced := self._introduced(unit, block):
            whole = self._index.kinds.item(unit + 1) == Kind.CODE or self._is_small(introduced)
            if whole and self._take([unit], introduced):
                return True
            if self._may_cut(introduced) and self._take([unit], introduced[:_FIRST_UNITS]):
                return True
            if _LEAD_IN.search(self._source.quote([unit]).rstrip()):
                return False
        return self._take([unit])

    def _introduced(self, unit: int, block: range) -> range | None:
        """The block that a lead-in or a label introduces, such as a command. The lead-in is useless without it."""
        index, after = self._index, unit + 1
        if unit != block[-1] or after == len(index.kinds):
            return None
        text = self._source.quote([unit]).rstrip()
        if index.sections.item(after) != index.sections.item(unit):
            return self._items(after) if _LEAD_IN.search(text) else None
        following = self._items(after) or self._source.block(after)
        # Not every language marks a lead-in, so any sentence before a short command is taken for one.
        is_command = index.kinds.item(after) == Kind.CODE and self._is_small(following)
        is_caption = index.kinds[after] == Kind.TABLE and not text.endswith(".")
        is_label = len(block) == 1 and (is_caption or _LABEL.fullmatch(text))
        return following if is_command or is_label or _LEAD_IN.search(text) else None

    def _items(self, first: int) -> range:
        """The list or the entries that start here, or enough of them to tell that they are not small."""
        index, stop = self._index, first
        while stop < len(index.kinds) and (stop == first or self._is_small(range(first, stop))):
            if index.kinds.item(stop) == Kind.HEADING and index.is_entry[index.sections.item(stop)]:
                stop = int(index.heading_ends[index.sections.item(stop)])
            elif _LIST_ITEM.match(self._source.text, index.starts[stop]):
                stop = self._source.block(stop).stop
            else:
                break
        return range(first, stop)

    def _try_take_heading(self, unit: int) -> bool:
        """Takes a heading with some text under it: if the query names it, its whole section or the best parts."""
        index, room = self._index, self._budget.room
        heading = index.sections.item(unit)
        section = range(unit, index.heading_ends[heading])
        named = self._ranking.named[heading]
        if named and self._take(section):
            return True
        # Every unit costs at least 1, which bounds how far it is worth looking.
        kinds = index.kinds[unit : min(section.stop, unit + room + 1)]
        body = unit + np.flatnonzero(kinds != Kind.HEADING)
        if not len(body):
            return self._take([unit])
        # What the query asks beside the name, such as a parameter or a default, comes first.
        for unit_with_term in self._best_of(body[self._ranking.term_counts[body] > 0]) if named else ():
            self._take([unit], [unit_with_term])
        if not self._take([unit], self._smallest_part(int(body[0]))):
            return unit in self._budget.chosen
        if named and index.is_entry[heading]:
            self._take_while_room(body.tolist(), spare=self._budget.room // 2)
        elif named:
            for code in (unit + np.flatnonzero(kinds == Kind.CODE)[:1]).tolist():
                if index.sections.item(code) == heading or self._source.length(range(unit, code)) <= self._budget.room:
                    self._take(self._source.block(code))
            self._take_while_room(self._source.block(int(body[0])))
        return True

    def _take_while_room(self, units: Iterable[int], spare: int = 0) -> None:
        for unit in units:
            if self._budget.room < spare or not self._take(self._smallest_part(unit)):
                break

    def _smallest_part(self, unit: int) -> range:
        """A line of code means little without its block."""
        return self._source.block(unit) if self._index.kinds.item(unit) == Kind.CODE else range(unit, unit + 1)

    def _best_of(self, units: Ints) -> list[int]:
        best: list[int] = units[np.argsort(-self._ranking.scores[units], kind="stable")[:_MATCHES_PER_NAME]].tolist()
        return best

    def _is_small(self, units: range) -> bool:
        return self._source.length(units) <= _SMALL_BLOCK

    def _may_cut(self, block: range) -> bool:
        """Part of a short command looks like all of it, so only the best match may be cut."""
        return not (self._index.kinds.item(block[0]) == Kind.CODE and self._is_small(block) and self._budget.chosen)

    def _take_whole(self, block: range) -> bool:
        if block not in self._too_long and self._take(block):
            return True
        self._too_long.add(block)
        return False
