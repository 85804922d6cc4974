"""Parses the symbols of one line of a formula: matrices first, then the baseline, then limits and scripts.

Whatever finds no place in this makes the result unsure.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from portside.convert.pdf.layout.formulas.node import (
    AXIS_EM,
    MAX_SCRIPT_SIZE,
    Node,
    combined,
    from_left,
    overlap,
    size_of,
)
from portside.convert.pdf.layout.formulas.symbols import FUNCTIONS

# How far a symbol may be off its baseline, and a fraction or an operator off the axis.
BASELINE_EM, AXIS_TOLERANCE_EM = 0.11, 0.2
# A smaller symbol that is raised or lowered by less is no script.
MIN_SHIFT_EM = 0.02
# The gaps between the letters of a word, between words, between a matrix's columns, and that is written as \quad.
LETTER_GAP_EM, WORD_GAP_EM, COLUMN_GAP_EM, QUAD_EM = 0.11, 0.22, 0.42, 0.85
# Lower brackets hold no rows.
MIN_TALL_EM = 1.15
# The two rows of a binomial coefficient are further apart than those of a matrix.
MIN_BINOMIAL_PITCH_EM = 1.3
# How far a limit's centre may be from its operator's.
CENTRING_EM = 0.2
MAX_DEPTH = 12

_MATRICES = {"()": "pmatrix", "[]": "bmatrix", "||": "vmatrix", r"\|\|": "Vmatrix", r"\{\}": "Bmatrix", r"\{": "cases"}
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+$")
_BRACKETS = ("open", "close", "bar")


def parse_row(nodes: Sequence[Node], depth: int = 0) -> Node:
    items = parse_items(nodes, depth)
    row = combined(
        items,
        joined(items, is_tight=depth > 0),
        "other",
        max(items, key=lambda item: (item.baseline is not None, item.size)),
    )
    row.size = size_of(items)
    return row


def parse_items(nodes: Sequence[Node], depth: int = 0) -> list[Node]:
    """What stands on the baseline, from the left, each with its limits and scripts."""
    if len(nodes) == 1 and nodes[0].kind not in ("letter", "accent", "radical"):
        return list(nodes)
    if depth > MAX_DEPTH:
        return [replace(combined(nodes, "", "other"), is_unsure=True)]
    nodes = _with_matrices(from_left(nodes), depth)
    axis, size = _axis(nodes)
    main = _main_row(nodes, axis, size) or nodes[:1]
    others = [node for node in nodes if node not in main]
    items = _with_words(main)
    for at, item in enumerate(items):
        item.is_unsure |= item.kind in ("accent", "radical") or (at > 0 and _collides(items[at - 1], item))
    if not others:
        return items
    items, others = _with_limits(items, others, size, depth)
    return _with_scripts(items, others, axis, size, depth)


def joined(items: Sequence[Node], *, is_tight: bool = False) -> str:
    tex = ""
    for before, item, after in zip([None, *items], items, [*items[1:], None], strict=False):
        piece, gap = item.tex, (item.left - before.right) / item.size if before else 0
        if item.kind == "word" and piece.startswith(r"\mathrm{") and not item.is_built:
            spaces = [" " * _is_spaced(*pair) for pair in ((before, item), (item, after))]
            if any(spaces) and (len(item.text) > 1 or all(spaces)):
                if tex.endswith(" }"):
                    tex = f"{tex[:-1]}{item.text}{spaces[1]}}}"
                    continue
                piece = rf"\text{{{spaces[0]}{item.text}{spaces[1]}}}"
        if before and gap > QUAD_EM:
            tex += r" \quad "
        elif before and gap > WORD_GAP_EM and before.kind == item.kind == "digit":
            tex += r"\ "
        elif before and (
            ("relation" in (before.kind, item.kind) and not is_tight)
            or (piece[:1].isalnum() and _ENDS_IN_COMMAND.search(tex[-25:]))
        ):
            tex += " "
        tex += piece
    return tex


def rows_of(nodes: Iterable[Node]) -> list[list[Node]]:
    """The groups that blank strips set apart, from the top. A strip of scripts or limits joins the nearer row."""
    rows: list[list[Node]] = []
    bottom = 0.0
    for node in sorted(nodes, key=lambda node: node.top):
        if not rows or node.top > bottom - 0.06 * node.size:
            rows.append([])
            bottom = node.bottom
        rows[-1].append(node)
        bottom = max(bottom, node.bottom)
    size = size_of(node for row in rows for node in row)
    for row in list(rows):
        if all(node.size < MAX_SCRIPT_SIZE * size and node.kind != "fraction" for node in row):
            at = rows.index(row)
            nearest = min(
                rows[max(at - 1, 0) : at] + rows[at + 1 : at + 2], key=lambda other: _gap(row, other), default=None
            )
            if nearest:
                nearest += rows.pop(at)
    return rows


def columns_of(nodes: Iterable[Node], min_gap: float) -> list[list[Node]]:
    """The groups that wider gaps set apart, from the left."""
    columns: list[list[Node]] = []
    right = -math.inf
    for node in from_left(nodes):
        if node.left - right > min_gap:
            columns.append([])
        columns[-1].append(node)
        right = max(right, node.right)
    return columns


def _gap(row: list[Node], other: list[Node]) -> float:
    return min(max(a.top - b.bottom, b.top - a.bottom) + max(-overlap(a, b), 0) for a in row for b in other)


def _is_spaced(left: Node | None, right: Node | None) -> bool:
    if not left or not right or {left.kind, right.kind} & {"operator", "relation", "large"}:
        return False
    # The tail of an f reaches into the space after it.
    return right.left - left.right > (WORD_GAP_EM - 0.08 * left.text.endswith("f")) * max(left.size, right.size)


def _collides(before: Node, item: Node) -> bool:
    is_ligature = before.left == item.left and before.text.isalpha() and item.text.isalpha()
    return not is_ligature and overlap(before, item) > max(0.75 * min(before.width, item.width), 0.3 * item.size)


def _with_matrices(nodes: list[Node], depth: int) -> list[Node]:
    """Pairs tall brackets, the innermost first. With several rows between them, they become one node."""
    size = size_of(nodes)
    tall = [node for node in nodes if node.kind in _BRACKETS and node.height > MIN_TALL_EM * min(size, node.size)]
    for opening in [node for node in reversed(tall) if node.kind != "close"]:
        if opening not in tall:
            continue
        kind = "bar" if opening.kind == "bar" else "close"
        later = (node for node in tall[tall.index(opening) + 1 :] if node.kind == kind)
        closing = next(
            (n for n in later if abs(n.top - opening.top) + abs(n.bottom - opening.bottom) < 0.3 * size), None
        )
        if not closing and opening.kind == "bar":
            continue
        top, bottom, end = opening.top - 0.3 * size, opening.bottom + 0.3 * size, closing.x if closing else math.inf
        inner = [node for node in nodes if opening.x < node.x < end and top < node.y < bottom]
        if (
            not closing
            and inner[1:]
            and inner[-1].kind == "punctuation"
            and abs(inner[-1].axis - opening.y) < BASELINE_EM * size
        ):
            inner.pop()
        brackets = [opening, closing] if closing else [opening]
        tall = [node for node in tall if node not in brackets]
        if inner and len(rows := rows_of(inner)) > 1:
            nodes = from_left(
                [*(n for n in nodes if n not in inner and n not in brackets), _matrix(rows, brackets, depth)]
            )
            tall = [node for node in tall if node not in inner]
        elif closing and not opening.tex.startswith(r"\left") and opening.height > 1.7 * size:
            sized = {opening: r"\left", closing: r"\right"}
            nodes = [replace(node, tex=sized[node] + node.tex) if node in sized else node for node in nodes]
    return nodes


def _matrix(rows: list[list[Node]], brackets: list[Node], depth: int) -> Node:
    nodes = [node for row in rows for node in row]
    size, name = size_of(nodes), _MATRICES.get("".join(bracket.tex for bracket in brackets))
    starts = [column[0].left for column in columns_of(nodes, COLUMN_GAP_EM * size)[1:]]
    if name == "cases":
        # They have two columns, and the spaces in their conditions may happen to line up.
        starts = [*(column[0].left for column in columns_of(nodes, QUAD_EM * size)[1:]), *starts][:1]
    cells = [[[n for n in row if bisect_right(starts, n.left) == at] for at in range(len(starts) + 1)] for row in rows]
    parsed = [[parse_row(cell, depth + 1) if cell else None for cell in row] for row in cells]
    filled = [[cell for cell in row if cell] for row in parsed]
    body = r" \\ ".join(" & ".join(cell.tex if cell else "" for cell in row) for row in parsed)
    axes = [[cell.axis for cell in row] for row in filled]
    pitch = axes[1][0] - axes[0][0]
    is_small = size < MAX_SCRIPT_SIZE * brackets[0].size
    if name == "pmatrix" and len(rows) == 2 and not starts and (pitch > MIN_BINOMIAL_PITCH_EM * size or is_small):
        tex = rf"\binom{{{filled[0][0].tex}}}{{{filled[1][0].tex}}}"
    elif name:
        tex = rf"\begin{{{name}}} {body} \end{{{name}}}"
    else:
        closing = brackets[1].tex if brackets[1:] else "."
        tex = rf"\left{brackets[0].tex} \begin{{matrix}} {body} \end{{matrix}} \right{closing}"
    node = combined([*brackets, *(cell for row in filled for cell in row)], tex, "fraction")
    node.axis, node.size, node.is_built = brackets[0].y, size, True
    node.is_unsure |= any(max(row) - min(row) > 0.3 * size for row in axes)
    return node


def _axis(nodes: list[Node]) -> tuple[float, float]:
    """The y of the line's axis, and its font size, from the first of the largest letters that is no limit."""
    letters = [node for node in nodes if node.baseline is not None]
    centred = [node for node in nodes if node.kind in ("large", "fraction", "other") and node.baseline is None]
    if not letters:
        first = (centred or nodes)[0]
        return first.axis, first.size
    largest = size_of(letters)
    first = next(node for node in letters if node.size > 0.95 * largest)
    if not any(_is_on_axis(node, first.axis, largest) for node in centred):
        brackets = [node for node in nodes if node.kind in _BRACKETS and not _is_on_axis(node, first.axis, largest)]
        for node in centred + brackets:
            if node.left < first.left or (
                node.kind == "large" and node.height > 1.3 * largest and node.size > 1.1 * largest
            ):
                on_line = [each.size for each in letters if abs(each.axis - node.axis) < BASELINE_EM * each.size]
                return node.axis, max(on_line, default=max(min(node.size, 1.67 * largest), largest))
    return first.axis, largest


def _main_row(nodes: list[Node], axis: float, size: float) -> list[Node]:
    """What is no script or limit. That includes a smaller symbol on the same baseline."""
    on_axis = {node for node in nodes if _is_on_axis(node, axis, size)}
    baselines = {node.baseline for node in on_axis if node.baseline is not None}
    main: list[Node] = []
    script_size = 0.0
    for node in nodes:
        is_level = node.baseline is not None and any(abs(node.baseline - y) < MIN_SHIFT_EM * size for y in baselines)
        # The superscript of a subscript may happen to be level too.
        if node in on_axis or (is_level and node.size > MAX_SCRIPT_SIZE * script_size):
            main.append(node)
            script_size = 0
        else:
            script_size = max(script_size, node.size)
    return main


def _is_on_axis(node: Node, axis: float, size: float) -> bool:
    if node.baseline is not None:
        return abs(node.baseline - axis - AXIS_EM * size) < BASELINE_EM * size and node.size > MAX_SCRIPT_SIZE * size
    # LibreOffice centres brackets on what they hold.
    is_around = node.kind != "fraction" or node.tex.startswith((r"\begin", r"\binom"))
    is_across = node.top < axis - 0.33 * size and node.bottom > axis + 0.33 * size
    return abs(node.axis - axis) < AXIS_TOLERANCE_EM * size or (is_around and is_across)


def _with_words(main: list[Node]) -> list[Node]:
    groups: list[list[Node]] = []
    for before, node in pairwise([None, *main]):
        assert node
        is_next = before and before.kind == node.kind == "letter" and before.font == node.font
        if before and is_next and node.left - before.right < LETTER_GAP_EM * node.size:
            groups[-1].append(node)
        else:
            groups.append([node])
    items = []
    for group in groups:
        if group[0].kind == "letter":
            word = "".join(letter.tex for letter in group)
            is_function = word in FUNCTIONS and group[0].font == r"\mathrm"
            items.append(
                combined(group, f"\\{word}" if is_function else f"{group[0].font}{{{word}}}", "word", group[0])
            )
        else:
            items.append(replace(group[0]))
    return items


def _with_limits(items: list[Node], others: list[Node], size: float, depth: int) -> tuple[list[Node], list[Node]]:
    """Attaches what is centred over or under an item, and returns the rest."""
    result: list[Node] = []
    for item in items:
        limits = {}
        for mark in "_^":
            # A limit's own scripts may reach past the operator's edge.
            beyond = {node: item.top - node.y if mark == "^" else node.y - item.bottom for node in others}
            is_brace = item.tex.startswith((r"\underbrace", r"\overbrace"))
            side = [n for n in others if beyond[n] > -0.1 * size and (is_brace or n.size < MAX_SCRIPT_SIZE * size)]
            if not any(_is_over(node, item) and beyond[node] > node.height / 2 - 0.15 * size for node in side):
                continue
            if not (limit := _centred(side, item, items, size)) and result and result[-1].kind == item.kind == "word":
                # Such as "arg max" or "lim sup".
                both = combined([result[-1], item], rf"\operatorname*{{{result[-1].text}\,{item.text}}}", "word", item)
                if limit := _centred(side, both, [each for each in items if each.left > item.left], size):
                    item = both
                    result.pop()
            if limit:
                others = [node for node in others if node not in limit]
                lines = [parse_row(row, depth + 1) for row in rows_of(limit)]
                stacked = r"\substack{%s}" % r" \\ ".join(line.tex for line in lines)  # noqa: UP031
                limits[mark] = combined(lines, stacked, "other") if lines[1:] else lines[0]
        if limits:
            tex = item.tex
            for mark, limit_row in limits.items():
                if item.kind == "large" or item.text in FUNCTIONS or re.match(r"\\(?:operatorname|\w+brace)", item.tex):
                    tex += f"{mark}{{{limit_row.tex}}}"
                else:
                    tex = rf"\{'under' if mark == '_' else 'over'}set{{{limit_row.tex}}}{{{tex}}}"
            item = replace(combined([item, *limits.values()], tex, item.kind, item), is_built=True)
        result.append(item)
    return result, others


def _is_over(node: Node, base: Node) -> bool:
    return overlap(node, base) > 0.4 * min(node.width, base.width)


def _centred(side: list[Node], base: Node, items: list[Node], size: float) -> list[Node]:
    """The widest stretch of these that is centred on the base. One that ends at gaps is preferred."""
    others = [item for item in items if item.kind == "large" and overlap(item, base) < 0]
    left = max((item.right for item in others if item.x < base.x), default=-math.inf)
    right = min((item.left for item in others if item.x > base.x), default=math.inf)
    side = from_left(node for node in side if left < node.x < right)
    seeds = [at for at, node in enumerate(side) if _is_over(node, base)]
    if not seeds:
        return []
    ends = [max(node.right for node in side[: at + 1]) for at in range(len(side))]
    gaps = [size, *(node.left - end for end, node in zip(ends, side[1:], strict=False)), size]
    first, last = seeds[0], seeds[-1]
    while gaps[first] < 0.4 * size:
        first -= 1
    while gaps[last + 1] < 0.4 * size:
        last += 1
    # The limits of an integral are shifted along its slant.
    tolerance = CENTRING_EM * size * (2.5 if "int" in base.tex else 1)
    stretches = [
        (min(gaps[a], gaps[b + 1]) > 0.1 * size, b - a, side[a : b + 1])
        for a in range(first, seeds[0] + 1)
        for b in range(seeds[-1], last + 1)
        if abs((side[a].left + ends[b]) / 2 - base.x) < tolerance
    ]
    return max(stretches, key=lambda stretch: stretch[:2])[2] if stretches else []


def _with_scripts(items: list[Node], others: list[Node], axis: float, size: float, depth: int) -> list[Node]:
    lefts, following = [item.left for item in items], dict[int, list[Node]]()
    for node in others:
        following.setdefault(bisect_right(lefts, min(node.x, node.left + 0.15 * size)) - 1, []).append(node)
    result = []
    for at, item in enumerate([None, *items], -1):
        own, before_next = from_left(following.get(at, [])), list[Node]()
        if own and at + 1 < len(items):
            own, before_next = _split_prescripts(item, own, items[at + 1], size)
        if item:
            result.append(_scripted(item, own, axis, size, depth) if own else item)
        if scripts := before_next or (own if not item else []):
            empty = Node(
                "{}", "other", scripts[0].left, axis, scripts[0].left, axis, axis + AXIS_EM * size, size, (), "", axis
            )
            result.append(_scripted(empty, scripts, axis, size, depth))
            result[-1].is_unsure |= not before_next
    return result


def _split_prescripts(
    base: Node | None, scripts: list[Node], following: Node, size: float
) -> tuple[list[Node], list[Node]]:
    """Those that follow the base, and those that precede the next item, as in the 2 of ₂F₁."""
    end = base.right if base else -math.inf
    after = following.left - max(node.right for node in scripts)
    for at, node in enumerate(scripts):
        is_apart = node.left - end > (0.14 if not at else 0.25) * size
        if is_apart and after < min(0.12 * size, node.left - end) and following.kind in ("variable", "word"):
            return scripts[:at], scripts[at:]
        end = max(end, node.right)
    return scripts, []


def _scripted(base: Node, scripts: list[Node], axis: float, size: float, depth: int) -> Node:
    middle = base.y if base.kind == "large" else axis - 0.04 * size
    sides = {"_": [node for node in scripts if node.y > middle], "^": [node for node in scripts if node.y <= middle]}
    rows = {mark: parse_row(side, depth + 1) for mark, side in sides.items() if side}
    # An operator with limits has no room for scripts too.
    tex, is_unsure = base.tex, base.kind in ("large", "word") and base.is_built and base.tex.endswith("}")
    for mark, row in rows.items():
        is_prime = mark == "^" and not row.tex.strip("'")
        tex += (
            row.tex
            if is_prime
            else f"{mark}{row.tex}"
            if re.fullmatch("[A-Za-z0-9]", row.tex)
            else f"{mark}{{{row.tex}}}"
        )
        distance = max(row.top - base.bottom, base.top - row.bottom)
        is_apart = distance > 0.45 * size or not -0.6 * size < row.left - base.right < 0.6 * size
        # TeX has nothing smaller than the script of a script.
        is_unsure |= is_apart or row.size > (1.05 if depth or base.size < 7 else MAX_SCRIPT_SIZE) * size
    node = combined([base, *rows.values()], tex, base.kind, base)
    node.is_built, node.is_unsure = True, node.is_unsure or is_unsure
    return node
