"""The rows of a table that are not data: totals, and notes such as "Source: ..."."""

import re
from decimal import Decimal
from itertools import accumulate, chain
from typing import NamedTuple

from portside.data.amounts import AmountParser
from portside.data.columns import normalised
from portside.data.headers import SAMPLE_ROWS, Merged, Row, line_of
from portside.data.values import TypedText, cut

TOTAL = re.compile(
    r"\b(?:(?:sub|grand)?tota(?:ls?|les?|al|lt)|sums?|suma|\w*summe|somme|(?:ins)?gesamt\w*|razem|yhteensä|итого|всего)\b"
    r"|[合总總小][计計]|합계"
)
_LABEL_ONLY = re.compile(rf"(?:grand |sub[- ]?)?(?:{TOTAL.pattern})[\W\d]*|all\b.*|overall|")
_WORDS = re.compile(r"[^\W\d]+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_NOTE = re.compile(
    r"(?:(?:data )?sources?|notes?|n\.?b|remarks?|quelle|hinweis|fuente|nota|источник|来源|注)\s*[:：.]"
    r"|(?:generated|exported|last updated|copyright|as of|data (?:as of|from))\b|[*†‡©#]+ ?\w.* |\(?\d\) |\[\d\] ",
    re.IGNORECASE,
)
# A row that only happens to equal a sum seldom has this many digits.
_TELLING_DIGITS = 3


class Separated(NamedTuple):
    rows: list[Row]
    totals: list[Row]
    notes: list[str]
    warnings: list[str]


def separate(rows: list[Row]) -> Separated:
    """A total is known by its sums, so that a film called "Total Recall" stays a row."""
    width = max((len(row) - row.count("") for row in rows[:SAMPLE_ROWS]), default=0)
    if width < 2:
        return Separated(rows, [], [], [])
    end = len(rows)
    while end and _is_one_text(rows[end - 1]):
        end -= 1
    banners = {at for at, row in enumerate(rows[:end]) if Merged in map(type, row) and _is_one_text(row)}
    body = [row for at, row in enumerate(rows[:end]) if at not in banners] if banners else rows[:end]
    totals, warnings = _Sums(body).find()
    last = [line_of(row) for row in rows[end:]]
    # A last row may just lack its values. What follows a total or a note is a note too.
    first_note = next(
        (at for at, line in enumerate(last) if _is_note(line, body) or Merged in map(type, rows[end + at])), len(last)
    )
    first_note = 0 if len(body) - 1 in totals else first_note
    kept = [row for at, row in enumerate(body) if at not in totals] if totals else body
    notes = [*(line_of(rows[at]) for at in sorted(banners)), *last[first_note:]]
    return Separated(kept + rows[end : end + first_note], [body[at] for at in sorted(totals)], notes, warnings)


def _is_one_text(row: Row) -> bool:
    cells = [cell for cell in row if cell and not isinstance(cell, Merged)]
    return len(cells) == 1 and any(map(str.isalpha, cells[0]))


def _is_note(line: str, rows: list[Row]) -> bool:
    longest = max((len(next(filter(None, row))) for row in rows[:SAMPLE_ROWS]), default=0)
    return bool(_NOTE.match(line)) or (len(line.split()) > 4 and len(line) > 2 * longest)


def label_of(row: Row) -> str:
    texts = [cell for cell in row[:4] if any(map(str.isalpha, cell)) and not cell[0].isdigit()]
    return next((cell for cell in texts if TOTAL.search(cell.lower())), next(iter(texts), ""))


def _is_close(number: Decimal, total: Decimal, last_digits: float) -> bool:
    rounding = Decimal(last_digits).scaleb(int(number.as_tuple().exponent))
    return abs(total - number) <= min(rounding, abs(number) / 200) + abs(number) / 10**12


class _Sums:
    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows
        self._running: dict[int, list[Decimal]] = {}
        self._parsers: dict[int, AmountParser] = {}
        # Searching the different words is far quicker than searching each row.
        words = set(_WORDS.findall(" ".join(chain.from_iterable(row[:4] for row in rows)).lower()))
        has_label = any(map(TOTAL.search, words))
        labels = (" ".join(row[:4]).lower() for row in rows if has_label)
        self._named = {at for at, label in enumerate(labels) if TOTAL.search(label)}

    def find(self) -> tuple[set[int], list[str]]:
        """The positions of the totals, and a warning for a row that is only named like one."""
        totals: list[int] = []
        doubted, last = "", len(self._rows) - 1
        for at in sorted({*self._named, last} - {-1}):
            if self._is_total(at, totals):
                totals.append(at)
            elif at in self._named and _LABEL_ONLY.fullmatch((label := label_of(self._rows[at])).lower()):
                doubted = label
        warning = (
            f'The row "{cut(doubted, 40)}" may be a total, but it does not sum the rows above it. It counts as a row.'
        )
        return set(totals), [warning] if doubted else []

    def _is_total(self, at: int, totals: list[int]) -> bool:
        row, is_named = self._rows[at], at in self._named
        figures = {column: number for column in range(len(row)) if (number := self._number(row, column))}
        is_plain = bool(_LABEL_ONLY.fullmatch(label_of(row).lower()))
        if not is_named:
            figures = {column: number for column, number in figures.items() if self._outweighs(at, column, number)}
        # A subtotal sums the rows since the last total. A grand total sums all rows, and may stand at the top.
        since = totals[-1] + 1 if totals else 0
        for start, end in dict.fromkeys([(since, at), (0, at)] if at else [(1, len(self._rows))]):
            skipped = [each for each in totals[-1000:] if each >= start] if start < since else []
            count = end - start - len(skipped)
            # Where its label says that it is a total, each figure may have been rounded to its last digit.
            slack = count / 2 if is_named or is_plain else 0
            sums = {column: self._sum(column, start, end, skipped) for column in figures}
            summed = [number for column, number in figures.items() if _is_close(number, sums[column], slack)]
            if not summed or count < (1 if is_named and is_plain else 2):
                continue
            # A film has a year, where a total has only sums and averages.
            has_year = any(_YEAR.fullmatch(row[column]) for column in figures if figures[column] not in summed)
            is_bare = self._has_no_other_text(row) and not has_year
            if is_named and (is_plain or 2 * len(summed) > len(figures) or is_bare):
                return True
            digits = max(len(number.normalize().as_tuple().digits) for number in summed)
            if count > 2 and is_bare and (is_plain or len(summed) > 1 or digits >= _TELLING_DIGITS):
                return True
        return False

    def _has_no_other_text(self, row: Row) -> bool:
        return (
            len({cell for column, cell in enumerate(row) if cell.strip("-–") and self._number(row, column) is None}) < 2
        )

    def _outweighs(self, at: int, column: int, number: Decimal) -> bool:
        """A quick test that spares adding up a long column: a total is at least the sum of any of its rows."""
        step = at // SAMPLE_ROWS + 1
        numbers = [self._number(row, column) or 0 for row in self._rows[:at:step]]
        return step == 1 or min(numbers) < 0 or sum(numbers) <= number

    def _sum(self, column: int, start: int, end: int, skipped: list[int]) -> Decimal:
        if column not in self._running:
            numbers = (self._number(row, column) or Decimal() for row in self._rows)
            self._running[column] = list(accumulate(numbers, initial=Decimal()))
        running = self._running[column]
        return running[end] - running[start] - sum(running[at + 1] - running[at] for at in skipped)

    def _number(self, row: Row, column: int) -> Decimal | None:
        cell = row[column] if column < len(row) else ""
        if isinstance(cell, TypedText):
            return cell.value if isinstance(cell.value, Decimal) else None
        if column not in self._parsers:
            sample = (*self._rows[:SAMPLE_ROWS], self._rows[-1])
            self._parsers[column] = AmountParser(normalised(each[column]) for each in sample if column < len(each))
        amount = None if isinstance(cell, Merged) else self._parsers[column].parse(normalised(cell))
        return amount.number if amount else None
