"""A page's displayed formulas, and those in its prose that have more than one level."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from portside.convert.pdf.geometry import Box, union
from portside.convert.pdf.layout.formulas.compose import composed
from portside.convert.pdf.layout.formulas.displays import find_displays, is_drawn_with
from portside.convert.pdf.layout.formulas.lines import SymbolLine, find_lines
from portside.convert.pdf.layout.formulas.node import (
    AXIS_EM,
    MAX_SCRIPT_SIZE,
    Node,
    combined,
    order,
    overlap,
    size_of,
)
from portside.convert.pdf.layout.formulas.spans import with_spans_built
from portside.convert.pdf.layout.formulas.structure import (
    QUAD_EM,
    WORD_GAP_EM,
    joined,
    parse_items,
)

# The lines of one display are closer than this.
MAX_ROW_GAP_EM = 1.4

_NUMBER = re.compile(r"\((?:[A-Z]\.?)?\d{1,3}(?:[.\-–]\d{1,3}){0,2}[a-z'′]?\)")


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


def find_formulas(glyphs: list[Node], rules: Sequence[Box], shapes: Sequence[Box]) -> list[Formula]:
    """`shapes` are the page's graphics besides its horizontal `rules`."""
    em = Counter(glyph.size for glyph in glyphs).most_common(1)[0][0]
    nodes, numbers = _without_numbers(list(composed(glyphs)), em)
    # A bar touches no other rule. The borders of a table or a frame do.
    sides = [*rules, *(shape for shape in shapes if not shape.width)]
    borders = {rule for rule in rules if any(rule.expanded(0.08 * em).intersects(s) for s in sides if s is not rule)}
    nodes, unused = with_spans_built(nodes, [rule for rule in rules if rule not in borders], em)
    unused += borders
    lines = find_lines(sorted(nodes, key=order), em)
    displays = find_displays(lines, numbers, unused, em)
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


def _displays(
    displays: list[SymbolLine], lines: list[SymbolLine], numbers: list[Node], shapes: list[Box], em: float
) -> Iterator[Formula]:
    """Neighbouring lines are one formula, unless they have a number each."""
    groups: list[list[SymbolLine]] = []
    for before, line in pairwise([None, *lines]):
        if line in displays and line:
            if before in displays and before and before.meets(line, MAX_ROW_GAP_EM * em) and before.top < line.top:
                groups[-1].append(line)
            else:
                groups.append([line])
    for group in groups:
        top, bottom = group[0].top - 1.5 * em, group[-1].bottom + 1.5 * em
        own = [number for number in numbers if top < number.y < bottom and is_drawn_with(number, group)]
        numbers[:] = [number for number in numbers if number not in own]
        ends = {
            min(range(len(group)), key=lambda at: abs((group[at].top + group[at].bottom) / 2 - n.y)): n for n in own
        }
        start = 0
        for end in sorted(ends) or [0]:
            stop = len(group) if end == max(ends, default=0) else end + 1
            yield _display(group[start:stop], ends.get(end), shapes, em)
            start = stop


def _display(lines: list[SymbolLine], number: Node | None, shapes: list[Box], em: float) -> Formula:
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


def _inline(line: SymbolLine, em: float) -> Iterator[Formula]:
    """The stretches of mathematics between words, if they have several levels."""
    size = size_of(line.nodes)
    if line.bottom - line.top > 3.2 * size or not any(
        n.is_built or n.size < MAX_SCRIPT_SIZE * size for n in line.nodes
    ):
        return
    baselines = {node.baseline for node in line.nodes if node.size > MAX_SCRIPT_SIZE * size}
    prose = {node for word in line.words if word[0].baseline in baselines for node in word}.union(line.marker)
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
