"""Filling a limit with the best units of a text, and with what each needs to be understood."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from portside.reading.blocks import Kind
from portside.reading.budget import Basket, Indexed
from portside.reading.index import Ints
from portside.reading.ranking import Ranking

# A table or a list this short comes whole. So does a code block, or else not at all, unless it is the best match.
_SMALL_BLOCK = 600
# The rows that come with a match in a table's header.
_FIRST_ROWS = 5
# What comes with a question or a lead-in, of a long block after it.
_FIRST_UNITS = 2
# Of the places that hold a word, the best may only refer to the next best.
_BEST_PLACES = 2
# After this many units that did not fit, the room that is left is not worth filling.
_MAX_MISSES = 12
# A paragraph that is a question, a term in bold, or a few words that are no sentence.
_LABEL = re.compile(r"(?s:.*)[?？؟]|\*\*[^*]+\*\*|.{0,40}[^\W_]`?")
_LEAD_IN = re.compile(r"[:：][*_ ]*\Z")
_LIST_ITEM = re.compile(r"[ \t>]*(?:[-*+•]|[0-9]{1,9}[.)])[ \t]")


class Filling:
    def __init__(self, source: Indexed, ranking: Ranking, limit: int) -> None:
        self._source, self._index, self._ranking = source, source.units, ranking
        self._basket = Basket(source, limit)
        self._take = self._basket.take
        # Every line of a long code block asks for the whole of it, which need be measured only once.
        self._too_long: set[range] = set()

    def fill(self) -> list[range]:
        """Runs of neighbouring units, in order. There are none if even the best unit is too long."""
        misses = 0
        for unit in self._wanted():
            if unit not in self._basket.chosen and not (self._offer(unit) or self._basket.take_first([unit])):
                misses += 1
                if misses > _MAX_MISSES or not self._basket.chosen:
                    break
        return self._basket.runs()

    def _wanted(self) -> Iterator[int]:
        """Best first. After the very best, each name in the query gets its place, however the rest outscores it."""
        units = self._ranking.units
        yield units[0]
        for holders in self._ranking.name_holders:
            if self._basket.chosen.isdisjoint(holders.tolist()):
                yield from self._best_of(holders)
        yield from units[1:]

    def _offer(self, unit: int) -> bool:
        kind = self._index.kinds[unit]
        if kind == Kind.HEADING:
            return self._offer_heading(unit)
        block = self._source.block(unit)
        if kind == Kind.CODE:
            return self._take_whole(block) or (self._may_cut(block) and self._take([unit]))
        if kind == Kind.TABLE:
            wanted = block[: 1 + _FIRST_ROWS] if unit == block[0] else self._source.row(unit)
            return (self._is_small(block) and self._take(block)) or self._take(wanted) or self._take([unit])
        if introduced := self._introduced(unit, block):
            whole = self._index.kinds[unit + 1] == Kind.CODE or self._is_small(introduced)
            if whole and self._take([unit], introduced):
                return True
            if self._may_cut(introduced) and self._take([unit], introduced[:_FIRST_UNITS]):
                return True
            if _LEAD_IN.search(self._source.quote([unit]).rstrip()):
                return False
        return self._take([unit])

    def _introduced(self, unit: int, block: range) -> range | None:
        """The command, the values or the answer that a sentence or a label stands before. Alone, it answers nothing."""
        index, after = self._index, unit + 1
        if unit != block[-1] or after == len(index.kinds):
            return None
        text = self._source.quote([unit]).rstrip()
        if index.sections[after] != index.sections[unit]:
            return self._items(after) if _LEAD_IN.search(text) else None
        following = self._items(after) or self._source.block(after)
        # Not every language marks a lead-in, so any sentence before a short command is taken for one.
        is_command = index.kinds[after] == Kind.CODE and self._is_small(following)
        is_label = len(block) == 1 and _LABEL.fullmatch(text)
        return following if is_command or is_label or _LEAD_IN.search(text) else None

    def _items(self, first: int) -> range:
        """The list or the entries that start here, or enough of them to tell that they are not small."""
        index, stop = self._index, first
        while stop < len(index.kinds) and (stop == first or self._is_small(range(first, stop))):
            if index.kinds[stop] == Kind.HEADING and index.is_entry[index.sections[stop]]:
                stop = int(index.heading_ends[index.sections[stop]])
            elif _LIST_ITEM.match(self._source.text, index.starts[stop]):
                stop = self._source.block(stop).stop
            else:
                break
        return range(first, stop)

    def _offer_heading(self, unit: int) -> bool:
        """A heading never comes bare. One that the query names brings its section, or else the most telling parts."""
        index, room = self._index, self._basket.room
        heading = index.sections[unit]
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
        for holder in self._best_of(body[self._ranking.held[body] > 0]) if named else ():
            self._take([unit], [holder])
        if not self._take([unit], self._piece(int(body[0]))):
            return unit in self._basket.chosen
        if named and index.is_entry[heading]:
            self._read_on(body.tolist(), spare=self._basket.room // 2)
        elif named:
            for code in (unit + np.flatnonzero(kinds == Kind.CODE)[:1]).tolist():
                if index.sections[code] == heading or self._source.length(range(unit, code)) <= self._basket.room:
                    self._take(self._source.block(code))
            self._read_on(self._source.block(int(body[0])))
        return True

    def _read_on(self, units: Iterable[int], spare: int = 0) -> None:
        for unit in units:
            if self._basket.room < spare or not self._take(self._piece(unit)):
                break

    def _piece(self, unit: int) -> range:
        """A line of code means little without its block."""
        return self._source.block(unit) if self._index.kinds[unit] == Kind.CODE else range(unit, unit + 1)

    def _best_of(self, units: Ints) -> list[int]:
        best: list[int] = units[np.argsort(-self._ranking.scores[units], kind="stable")[:_BEST_PLACES]].tolist()
        return best

    def _is_small(self, units: range) -> bool:
        return self._source.length(units) <= _SMALL_BLOCK

    def _may_cut(self, block: range) -> bool:
        """The start of a short command would pass for all of it, so only the best match may be cut so."""
        return not (self._index.kinds[block[0]] == Kind.CODE and self._is_small(block) and self._basket.chosen)

    def _take_whole(self, block: range) -> bool:
        if block not in self._too_long and self._take(block):
            return True
        self._too_long.add(block)
        return False
