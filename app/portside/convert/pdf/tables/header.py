"""Finds a table's header lines, and arranges wrapped and spanning header cells in rows."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from portside.convert.pdf.geometry import Box
from portside.convert.pdf.page import Run
from portside.convert.pdf.tables.columns import Columns, Row
from portside.convert.pdf.text import is_number

MAX_HEADER_LINES, MAX_HEADER_ROWS = 9, 3
MAX_LINES_A_DATA_ROW = 3
# A header is centred over its columns if it is off by less than this.
MAX_OFF_CENTRE_EM = 2.5
# Between two lines of a header cell: the horizontal shift and the pitch.
MAX_SHIFT_EM, MAX_PITCH_EM = 0.35, 1.6

# Numbers that serve as headers: years, ranges of years, and numbers in brackets.
_HEADER_NUMBER = re.compile(r"(?:\d+[/.]){0,2}(?:19|20)\d\d(?:[-–/]\d{2,4})?\D{0,5}|\(\d\d?\)")
# A unit or a count under a bold header.
_UNIT = re.compile(r"\(\D")


@dataclass
class _HeaderCell:
    phrases: list[Run]
    span: range
    level: int


def is_data(line: list[Run]) -> bool:
    """Whether most cells after the label are numbers."""
    count = sum([_is_value(phrase.text) for phrase in line[1:]])
    return 2 * count >= max(len(line) - 1, 1)


def starts_with_data(lines: list[list[Run]]) -> bool:
    """Whether there is no header. A title of the first rows is none."""
    return is_data(next((line for line in lines if len(line) > 1), []))


@lru_cache(maxsize=4_096)
def _is_value(text: str) -> bool:
    return is_number(text) and not _HEADER_NUMBER.fullmatch(text)


def header_length(lines: list[list[Run]], levels: list[float]) -> int:
    """The number of header lines. `levels` are the y of the rules that cross the whole table."""
    before_data = len(list(takewhile(lambda line: not is_data(line), lines)))
    ruled = next((n for y in levels if 0 < (n := sum(line[0].box.y < y for line in lines)) < len(lines)), len(lines))
    bold = len(list(takewhile(lambda line: all(phrase.bold or _UNIT.match(phrase.text) for phrase in line), lines)))
    limit = min(MAX_HEADER_LINES, len(lines) - 1)
    left = min(line[0].box.left for line in lines)
    has_labelled_data = any(is_data(line) and line[0].box.left < left + 3 * line[0].size for line in lines[: ruled - 1])
    if ruled <= limit and not has_labelled_data:
        # The title of the first rows may be above the rule, in their type.
        last = lines[ruled - 1]
        return ruled - (len(last) == 1 and last[0].box.left < left + 1 and last[0].size > 1.1 * lines[0][-1].size)
    # In a table of words, one line may have numbers by chance.
    leads_data = before_data <= min(limit, MAX_LINES_A_DATA_ROW * sum(map(is_data, lines)))
    count = bold if 0 < bold <= limit else before_data if leads_data else 0
    # The title of the first group of rows, or the start of its label.
    while count > 1 and len(lines[count - 1]) == 1 and lines[count - 1][0].box.left < left + lines[0][0].size:
        if not lines[count - 1][0].text[0].isupper() and count <= bold:
            break
        count -= 1
    return count


def header_rows(lines: list[list[Run]], columns: Columns, horizontal: list[Box]) -> list[Row]:
    """A phrase continues the header cell above it if both span the same columns. Otherwise it is one level lower."""
    names: list[_HeaderCell] = []
    lowest: dict[int, _HeaderCell] = {}
    for n, line in enumerate(lines):
        for phrase in line:
            span = _span(phrase, lines[n:], columns, horizontal)
            above = [lowest[column] for column in span if column in lowest]
            if above and _continues(above[0], phrase, span, lines[n:], columns, horizontal):
                above[0].phrases.append(phrase)
            else:
                names.append(_HeaderCell([phrase], span, max((name.level + 1 for name in above), default=0)))
                lowest |= dict.fromkeys(span, names[-1])
    rows: list[Row] = [{} for _ in range(max((name.level + 1 for name in names), default=0))]
    leaves = [name for name in names if lowest[name.span[0]] is name and len(name.span) == 1]
    # Headers with no group above them stay together, in the row nearest to them.
    are_high = all(name.phrases[0] in lines[0] for name in leaves if not name.level)
    for name in names:
        rows[-1 if name in leaves and not are_high else name.level].setdefault(name.span[0], []).extend(name.phrases)
    return rows


def _continues(
    name: _HeaderCell, phrase: Run, span: range, rest: list[list[Run]], columns: Columns, horizontal: list[Box]
) -> bool:
    last = name.phrases[-1].box
    if any(last.y < rule.y < phrase.box.y and rule.left < phrase.box.x < rule.right for rule in horizontal):
        return False
    siblings = [other for line in rest[:2] for other in line if columns.span(other.box)[0] in name.span]
    is_alone = all(other.box.overlaps_x(phrase.box) for other in siblings)
    return span == name.span or (is_alone and abs(last.x - phrase.box.x) < phrase.size and len(rest) > 1)


def _span(phrase: Run, lines: list[list[Run]], columns: Columns, horizontal: list[Box]) -> range:
    """The columns that a header spans: those of the rule under it, or those that it is centred over."""
    own, others = columns.span(phrase.box), [other.box for other in lines[0] if other is not phrase]
    below = [other.box for line in lines[1:] for other in line if other.box.top > phrase.box.y]
    if not below:
        nearest = min(own, key=lambda column: abs(sum(columns.sides(column)) / 2 - phrase.box.x))
        return range(nearest, nearest + 1)
    floor = min((box.y for box in below if box.overlaps_x(phrase.box)), default=below[-1].y)
    for rule in horizontal:
        is_under = phrase.box.y < rule.y < floor and rule.left < phrase.box.x < rule.right
        if is_under and not any(rule.left < box.x < rule.right for box in others):
            span = [n for n in range(len(columns)) if rule.left < sum(columns.sides(n)) / 2 < rule.right]
            if len(span) > 1:
                return range(span[0] or min(own[0], 1), span[-1] + 1)
    return _centred(phrase, own, others, below, columns)


def _centred(phrase: Run, own: range, others: list[Box], below: list[Box], columns: Columns) -> range:
    def off_centre(span: range) -> float:
        return abs((columns.sides(span[0])[0] + columns.sides(span[-1])[1]) / 2 - phrase.box.x) / phrase.size

    under = next((box for box in below if columns.span(box)[0] in own), None)
    if len(own) == 1 and (not own[0] or not under or _is_aligned(phrase, under)):
        return own
    taken = {column for box in others for column in columns.span(box)}
    firsts, lasts = range(min(own[0], 1), own[0] + 1), range(own[-1], len(columns))
    spans = [range(first, last + 1) for first in firsts for last in lasts if first < last]
    spans = [span for span in spans if taken.isdisjoint(span) and off_centre(span) < MAX_OFF_CENTRE_EM]
    return min(spans, key=lambda span: off_centre(span) + len(span), default=own)


def _is_aligned(phrase: Run, under: Box) -> bool:
    """Whether the two are aligned left, centre or right, as the lines of one cell are."""
    shift = min(abs(under.left - phrase.box.left), abs(under.x - phrase.box.x), abs(under.right - phrase.box.right))
    return shift < MAX_SHIFT_EM * phrase.size and under.y - phrase.box.y < MAX_PITCH_EM * phrase.size
