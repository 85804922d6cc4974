"""Tells the lines of displayed formulas from prose and from the rows of tables."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from portside.convert.pdf.geometry import Box
from portside.convert.pdf.layout.formulas.lines import SymbolLine
from portside.convert.pdf.layout.formulas.node import (
    MAX_SCRIPT_SIZE,
    Node,
    from_left,
    order,
)
from portside.convert.pdf.layout.formulas.structure import (
    QUAD_EM,
    columns_of,
)

MIN_INDENT_EM, MIN_BLANK_EM = 0.8, 0.75
# A column's margins are those of the prose within this many lines.
NEIGHBOURS = 6
# A line with more is no display.
MAX_SYMBOLS, MAX_WORDS = 400, 8


class _Place(NamedTuple):
    """How a line stands in its column."""

    is_numbered: bool
    is_indented: bool
    is_centred: bool
    # Further than a paragraph's first line or a list item.
    is_inset: bool
    ends_short: bool
    # Of above and below, how many have more space than lines of prose do.
    blank_sides: int


def find_displays(lines: list[SymbolLine], numbers: list[Node], rules: list[Box], em: float) -> list[SymbolLine]:
    displays, possible, table_rows = [], [], set(_table_rows(lines, rules, em))
    for at, line in enumerate(lines):
        has_signs = any(node.is_math or _is_tall(node, em) for node in line.nodes)
        if len(line.nodes) > MAX_SYMBOLS or len(line.words) > MAX_WORDS or line in table_rows or line.marker:
            continue
        place = _place(line, lines[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS], numbers, em)
        if has_signs and _is_display(line, place, em):
            displays.append(line)
        elif place.is_indented and (has_signs or not line.words):
            possible.append(line)
    # A display's other lines may be plain, or have words.
    for before, line in (*pairwise(lines), *pairwise(reversed(lines))):
        if (
            line in possible
            and before in displays
            and before.meets(line, 0.8 * em)
            and before.left < line.right
            and line.left < before.right
        ):
            possible.remove(line)
            displays.append(line)
    return displays


def _place(line: SymbolLine, near: list[SymbolLine], numbers: list[Node], em: float) -> _Place:
    prose = [each for each in near if each is not line and each.is_prose and each.meets(line, 12 * em)]
    column = [each for each in prose if each.left < line.right and line.left < each.right + 20 * em]
    left = line.left - min((each.left for each in column), default=-math.inf)
    right = max((each.right for each in column), default=math.inf) - line.right
    beside = (number for number in numbers if number.top < line.bottom and line.top < number.bottom)
    at = near.index(line)
    gaps = [max(n.top - line.bottom, line.top - n.bottom) for n in near[max(at - 1, 0) : at + 2] if n is not line]
    return _Place(
        is_numbered=any(is_drawn_with(number, [line]) for number in beside),
        is_indented=left > MIN_INDENT_EM * em,
        is_centred=left > MIN_INDENT_EM * em and abs(left - right) < 0.6 * em,
        is_inset=left > 3 * em,
        ends_short=right > MIN_INDENT_EM * em,
        blank_sides=sum(gap > MIN_BLANK_EM * em for gap in [*gaps, em, em][:2]),
    )


def is_drawn_with(number: Node, lines: list[SymbolLine]) -> bool:
    """A number at the same height in another column is drawn long before or after."""
    indexes = [index for line in lines for node in line.nodes for index in node.indexes]
    return min(indexes) - 20 < order(number) < max(indexes) + 20


def _is_display(line: SymbolLine, place: _Place, em: float) -> bool:
    nodes = line.nodes
    is_tall = any(_is_tall(node, em) for node in nodes)
    has_levels = any(node.is_built or node.size < MAX_SCRIPT_SIZE * em for node in nodes)
    has_relation = any(node.kind == "relation" and node.is_math for node in nodes)
    if not (is_tall or has_levels or place.is_numbered or any(node.kind in ("variable", "large") for node in nodes)):
        return False
    if line.is_prose:
        is_placed = place.is_centred or (is_tall and place.is_indented) or (place.is_inset and place.blank_sides == 2)
        return place.is_numbered or ((has_relation or is_tall) and is_placed and place.blank_sides > 0)
    if place.is_numbered or place.is_centred:
        return True
    if not (has_relation or has_levels or len(nodes) > 3):
        return False
    if line.words and from_left(nodes)[0] in line.words[0] and not is_tall and not place.is_inset:
        return False
    if place.is_indented:
        return place.is_inset or place.ends_short or place.blank_sides > 0 or not line.words
    return not line.words and (is_tall or place.blank_sides == 2)


def _is_tall(node: Node, em: float) -> bool:
    return node.kind in ("fraction", "large") and node.height > 1.45 * em


def _table_rows(lines: list[SymbolLine], rules: list[Box], em: float) -> Iterator[SymbolLine]:
    """Lines with cells that have a rule along them, or too few signs for a row of equations."""
    for has_cells, group in groupby(lines, key=lambda line: len(columns_of(line.nodes, QUAD_EM * em)) > 1):
        rows = list(group) if has_cells else []
        along = (rule for rule in rules for row in rows if rule.left < row.left + em and rule.right > row.right - em)
        is_ruled = any(rows[0].top - em < rule.y < rows[-1].bottom + em for rule in along)
        for row in rows:
            if is_ruled or not any(
                n.kind in ("relation", "fraction", "large") or n.height > 1.7 * em for n in row.nodes
            ):
                yield row
