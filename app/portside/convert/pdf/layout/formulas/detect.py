"""Finds a page's displayed formulas, and the formulas in its prose that have more than one level."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from portside.convert.pdf.geometry import Box, union
from portside.convert.pdf.layout.formulas.compose import composed
from portside.convert.pdf.layout.formulas.node import (
    AXIS_EM,
    MAX_SCRIPT_SIZE,
    Node,
    combined,
    from_left,
    order,
    overlap,
    size_of,
)
from portside.convert.pdf.layout.formulas.spans import with_spans_built
from portside.convert.pdf.layout.formulas.structure import (
    LETTER_GAP_EM,
    QUAD_EM,
    WORD_GAP_EM,
    columns_of,
    joined,
    parse_items,
)
from portside.convert.pdf.layout.formulas.symbols import FUNCTIONS
from portside.convert.pdf.page import grouped

# A line with this share of its symbols in words, or more, is prose.
MIN_PROSE_SHARE = 0.5
MIN_INDENT_EM, MIN_BLANK_EM = 0.8, 0.75
# The lines of one display are closer than this.
MAX_ROW_GAP_EM = 1.4
# A column's margins are those of the prose within this many lines.
NEIGHBOURS = 6
# A line with more is no display.
MAX_SYMBOLS, MAX_WORDS = 400, 8

_NUMBER = re.compile(r"\((?:[A-Z]\.?)?\d{1,3}(?:[.\-–]\d{1,3}){0,2}[a-z'′]?\)")
_SHORT_WORDS = frozenset(
    [
        "an",
        "as",
        "at",
        "be",
        "by",
        "do",
        "if",
        "in",
        "is",
        "it",
        "no",
        "of",
        "on",
        "or",
        "so",
        "to",
        "we",
        "If",
        "In",
        "It",
        "We",
    ]
)


class Formula(NamedTuple):
    # None if its structure is not certain.
    tex: str | None
    # Its characters as they stand.
    text: str
    box: Box
    size: float
    baseline: float
    # Those of its glyphs in the text page.
    indexes: tuple[int, ...]
    is_display: bool


@dataclass(eq=False)
class _Line:
    nodes: list[Node]
    left: float
    top: float
    right: float
    bottom: float
    words: list[list[Node]] = field(default_factory=list)

    @property
    def is_prose(self) -> bool:
        return sum(map(len, self.words)) >= MIN_PROSE_SHARE * sum(len(node.indexes) for node in self.nodes)

    def add(self, other: "_Line") -> None:
        self.nodes += other.nodes
        self.left, self.top = min(self.left, other.left), min(self.top, other.top)
        self.right, self.bottom = max(self.right, other.right), max(self.bottom, other.bottom)

    def meets(self, other: "_Line", margin: float) -> bool:
        return self.top < other.bottom + margin and other.top < self.bottom + margin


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


def find_formulas(glyphs: list[Node], rules: Sequence[Box], shapes: Sequence[Box]) -> list[Formula]:
    """`shapes` are the page's graphics besides its horizontal `rules`."""
    em = Counter(glyph.size for glyph in glyphs).most_common(1)[0][0]
    nodes, numbers = _without_numbers(list(composed(glyphs)), em)
    # A bar touches no other rule. The borders of a table or a frame do.
    sides = [*rules, *(shape for shape in shapes if not shape.width)]
    borders = {rule for rule in rules if any(rule.expanded(0.08 * em).intersects(s) for s in sides if s is not rule)}
    nodes, unused = with_spans_built(nodes, [rule for rule in rules if rule not in borders], em)
    unused += borders
    lines = _lines(sorted(nodes, key=order), em)
    for line in lines:
        line.words = list(_words(line.nodes))
    displays = _find_displays(lines, numbers, unused, em)
    formulas = list(_displays(displays, lines, numbers, [*unused, *shapes], em))
    for line in lines:
        if line not in displays:
            formulas += _inline(line, em)
    return formulas


def _without_numbers(nodes: list[Node], em: float) -> tuple[list[Node], list[Node]]:
    """Sets equation numbers aside, since one may stand between two lines and would join them."""
    text, numbers, taken = "".join(node.text[:1] or " " for node in nodes), [], set[Node]()
    for match in _NUMBER.finditer(text):
        own = nodes[match.start() : match.end()]
        number = combined(own, match[0][1:-1], "other")
        near = (node for node in nodes if node.top < number.bottom and number.top < node.bottom and node not in own)
        if number.height < 1.5 * em and all(overlap(node, number) < -0.45 * em for node in near):
            numbers.append(number)
            taken.update(own)
    return [node for node in nodes if node not in taken], numbers


def _lines(nodes: list[Node], em: float) -> list[_Line]:
    """Symbols that are drawn in turn and overlap in height. The order of drawing keeps columns apart."""
    lines: list[_Line] = []
    for node in nodes:
        line = _Line([node], node.left, node.top, node.right, node.bottom)
        # Limits and the rows of a matrix are drawn before what joins them.
        for back in range(min(len(lines), 12), 0, -1):
            earlier = lines[-back]
            # A display may reach up beside a short line of prose.
            margin = -0.06 if line.left - earlier.right < 2 * em else -0.3
            if earlier.meets(line, margin * em) and (back == 1 or _is_beside(line, lines[-back:], em)):
                for each in [*lines[len(lines) - back + 1 :], line]:
                    earlier.add(each)
                del lines[len(lines) - back + 1 :]
                break
        else:
            lines.append(line)
    for line in list(lines):
        at = lines.index(line)
        bases = [
            other for other in lines[max(at - 1, 0) : at + 2] if other is not line and _is_part_of(line, other, em)
        ]
        if bases:
            min(bases, key=lambda other: max(other.top - line.bottom, line.top - other.bottom)).add(lines.pop(at))
    return lines


def _is_beside(line: _Line, between: list[_Line], em: float) -> bool:
    """Whether the lines could all be one formula. A table's cell or another column has prose between."""
    return (
        all(len(each.nodes) < 40 and each.meets(line, 3 * em) for each in between[1:])
        and line.left > between[0].left - 3 * em
    )


def _is_part_of(line: _Line, other: _Line, em: float) -> bool:
    """A limit or a script."""
    if not line.meets(other, 0.6 * em) or size_of(line.nodes) > MAX_SCRIPT_SIZE * min(size_of(other.nodes), 1.1 * em):
        return False
    is_inside = other.left - 3 * em < line.left and line.right < other.right + 3 * em
    return is_inside and any(node.is_math for node in other.nodes) and len(line.nodes) < 60


def _words(nodes: list[Node]) -> Iterator[list[Node]]:
    """The words of prose, in an upright or an italic font for text."""
    for word in grouped(nodes, lambda word, node: _continues_word(word[-1], node)):
        text = "".join(letter.text for letter in word)
        if word[0].kind not in ("letter", "variable") or word[0].is_math or text in FUNCTIONS:
            continue
        if (
            text in _SHORT_WORDS
            or not text.isascii()
            or (len(text) > 2 and (word[0].kind == "letter" or re.search("[aeiou]", text)))
        ):
            after = nodes[nodes.index(word[-1]) + 1 :][:2]
            # A name directly before a bracket is a function's, unless the bracket holds an ending such as "(s)".
            is_name = after[1:] and after[0].kind == "open" and overlap(word[-1], after[0]) > -0.2 * word[0].size
            if not is_name or (after[1].kind == "letter" and not after[1].is_math and after[1].font == r"\mathrm"):
                yield word


def _continues_word(before: Node, node: Node) -> bool:
    is_alike = (node.kind, node.size, node.is_math) == (before.kind, before.size, before.is_math)
    return is_alike and -node.size < node.left - before.right < LETTER_GAP_EM * node.size


def _find_displays(lines: list[_Line], numbers: list[Node], rules: list[Box], em: float) -> list[_Line]:
    displays, possible, table_rows = [], [], set(_table_rows(lines, rules, em))
    for at, line in enumerate(lines):
        has_signs = any(node.is_math or _is_tall(node, em) for node in line.nodes)
        if len(line.nodes) > MAX_SYMBOLS or len(line.words) > MAX_WORDS or line in table_rows:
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


def _place(line: _Line, near: list[_Line], numbers: list[Node], em: float) -> _Place:
    prose = [each for each in near if each is not line and each.is_prose and each.meets(line, 12 * em)]
    column = [each for each in prose if each.left < line.right and line.left < each.right + 20 * em]
    left = line.left - min((each.left for each in column), default=-math.inf)
    right = max((each.right for each in column), default=math.inf) - line.right
    beside = (number for number in numbers if number.top < line.bottom and line.top < number.bottom)
    at = near.index(line)
    gaps = [max(n.top - line.bottom, line.top - n.bottom) for n in near[max(at - 1, 0) : at + 2] if n is not line]
    return _Place(
        is_numbered=any(_is_drawn_with(number, [line]) for number in beside),
        is_indented=left > MIN_INDENT_EM * em,
        is_centred=left > MIN_INDENT_EM * em and abs(left - right) < 0.6 * em,
        is_inset=left > 3 * em,
        ends_short=right > MIN_INDENT_EM * em,
        blank_sides=sum(gap > MIN_BLANK_EM * em for gap in [*gaps, em, em][:2]),
    )


def _is_drawn_with(number: Node, lines: list[_Line]) -> bool:
    """A number at the same height in another column is drawn long before or after."""
    indexes = [index for line in lines for node in line.nodes for index in node.indexes]
    return min(indexes) - 20 < order(number) < max(indexes) + 20


def _is_display(line: _Line, place: _Place, em: float) -> bool:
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


def _table_rows(lines: list[_Line], rules: list[Box], em: float) -> Iterator[_Line]:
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


def _displays(
    displays: list[_Line], lines: list[_Line], numbers: list[Node], shapes: list[Box], em: float
) -> Iterator[Formula]:
    """Neighbouring lines are one formula, unless they have a number each."""
    groups: list[list[_Line]] = []
    for before, line in pairwise([None, *lines]):
        if line in displays and line:
            if before in displays and before and before.meets(line, MAX_ROW_GAP_EM * em) and before.top < line.top:
                groups[-1].append(line)
            else:
                groups.append([line])
    for group in groups:
        top, bottom = group[0].top - 1.5 * em, group[-1].bottom + 1.5 * em
        own = [number for number in numbers if top < number.y < bottom and _is_drawn_with(number, group)]
        numbers[:] = [number for number in numbers if number not in own]
        ends = {
            min(range(len(group)), key=lambda at: abs((group[at].top + group[at].bottom) / 2 - n.y)): n for n in own
        }
        start = 0
        for end in sorted(ends) or [0]:
            stop = len(group) if end == max(ends, default=0) else end + 1
            yield _display(group[start:stop], ends.get(end), shapes, em)
            start = stop


def _display(lines: list[_Line], number: Node | None, shapes: list[Box], em: float) -> Formula:
    rows = [parse_items(line.nodes) for line in lines]
    if len(rows) == 1:
        tex = joined(rows[0])
    else:
        cuts = [next((at for at, item in enumerate(row) if item.kind == "relation"), 0) for row in rows]
        body = r" \\ ".join(
            f"{joined(row[:cut])} &{joined(row[cut:])}".strip() for row, cut in zip(rows, cuts, strict=True)
        )
        tex = rf"\begin{{aligned}} {body} \end{{aligned}}"
    box = union([Box(line.left, line.top, line.right, line.bottom) for line in lines])
    # A line or an arrow that was not accounted for is part of what the formula says.
    is_unsure = any(box.expanded(0.2 * em).contains(shape) and shape.width < box.width + 2 * em for shape in shapes)
    is_unsure |= any(item.is_unsure for row in rows for item in row)
    nodes = [*(node for line in lines for node in sorted(line.nodes, key=order)), *([number] if number else [])]
    tex += rf" \tag{{{number.tex}}}" if number else ""
    return Formula(
        None if is_unsure else tex, _loose(nodes), box, em, box.bottom, tuple(i for n in nodes for i in n.indexes), True
    )


def _loose(nodes: Sequence[Node]) -> str:
    spaces = [
        "",
        *(
            " " * (abs(b.left - a.right) > 0.15 * b.size or abs(b.axis - a.axis) > 0.1 * b.size)
            for a, b in pairwise(nodes)
        ),
    ]
    return "".join(space + node.text for space, node in zip(spaces, nodes, strict=True))


def _inline(line: _Line, em: float) -> Iterator[Formula]:
    """The stretches of mathematics between words, if they have several levels."""
    size = size_of(line.nodes)
    if line.bottom - line.top > 3.2 * size or not any(
        n.is_built or n.size < MAX_SCRIPT_SIZE * size for n in line.nodes
    ):
        return
    prose = {node for word in line.words if word[0].size > MAX_SCRIPT_SIZE * size for node in word}
    stretches = [list(group) for is_prose, group in groupby(line.nodes, key=prose.__contains__) if not is_prose]
    for stretch in stretches:
        if not any(node.is_math or node.kind in ("variable", "fraction") for node in stretch):
            continue
        for items in _split_at_text(parse_items(stretch)):
            node = combined(items, joined(items), "other")
            has_variable = any(
                item.kind in ("variable", "fraction", "large", "other") and (item.is_math or item.kind != "other")
                for item in items
            )
            if node.is_built and has_variable and size_of(items) > 0.5 * size:
                own = [each for each in stretch if each.indexes[0] in node.indexes]
                box = Box(node.left, node.top, node.right, node.bottom)
                yield Formula(
                    None if node.is_unsure else node.tex,
                    _loose(own),
                    box,
                    size,
                    items[0].axis + AXIS_EM * size,
                    node.indexes,
                    False,
                )


def _split_at_text(items: list[Node]) -> Iterator[list[Node]]:
    """Cuts at wide gaps, short words and the ends of clauses, and leaves the sentence's own marks outside."""
    part: list[Node] = []
    for item, after in pairwise([*items, None]):
        assert item
        gap = (after.left - item.right) / item.size if after else 0
        is_text = (item.kind == "word" and item.text in ("a", "A", "I") and r"\mathbf" not in item.tex) or not item.tex
        is_text = (is_text and not item.is_built) or (
            item.tex == "-" and not item.is_math and item.width < 0.4 * item.size
        )
        depth = sum((each.kind == "open") - (each.kind == "close") for each in part)
        is_text |= item.kind == "punctuation" and (not after or item.is_built or (gap > 0.24 and depth <= 0))
        is_text |= item.kind == "close" and depth <= 0 and not item.is_built and not item.is_math
        part += [] if is_text else [item]
        is_space = after and gap > 1.2 * WORD_GAP_EM and not {item.kind, after.kind} & {"operator", "relation", "large"}
        if part and (is_text or not after or gap > QUAD_EM or (is_space and depth <= 0 and item.kind != "punctuation")):
            while part and (part[-1].kind in ("open", "punctuation") or part[-1].tex == ":"):
                part.pop()
            while part and (
                part[0].kind == "punctuation"
                or (part[0].tex == "(" and sum((each.kind == "open") - (each.kind == "close") for each in part) > 0)
            ):
                part.pop(0)
            yield from [part] if part else []
            part = []
