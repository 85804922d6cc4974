"""What stands over or under other symbols: fraction bars, the bars of roots, overlines and accents."""

from collections.abc import Iterable, Sequence

from portside.convert.pdf.geometry import Box
from portside.convert.pdf.layout.formulas.node import (
    MAX_SCRIPT_SIZE,
    Node,
    combined,
    from_left,
    order,
    overlap,
    size_of,
)
from portside.convert.pdf.layout.formulas.structure import columns_of, parse_row

# How far a symbol may reach past its bar, and be from it.
OVERHANG_EM, MAX_DISTANCE_EM = 0.3, 0.9
# A bar is at most this much longer than what it spans. A table's rule is longer, or spans wider gaps.
MAX_SLACK_EM, MAX_GAP_EM = 0.75, 1.2
# The most height that a numerator or a radicand has.
MAX_HEIGHT_EM = 8
MAX_ACCENTS, MAX_ACCENT_GAP_EM = 500, 0.45
# A limit is drawn just before or after its operator.
MAX_LIMIT_GLYPHS = 30


def with_spans_built(nodes: list[Node], rules: Sequence[Box], em: float) -> tuple[list[Node], list[Box]]:
    """The nodes with each such structure as one, and the rules that belong to none.

    The narrowest goes first, so that a numerator is complete before its bar is reached.
    """
    nodes, unused = list(nodes), list(rules)
    accents = [node for node in nodes if node.kind == "accent"][:MAX_ACCENTS]
    # An overline may be exactly as long as the bar that it stands on or under.
    widths = {rule: rule.width - 0.1 * em * _is_overline(rule, nodes, unused, em) for rule in rules}
    spans: list[tuple[float, Node | Box]] = [(_accent_width(accent), accent) for accent in accents]
    for _, span in sorted([*spans, *((width, rule) for rule, width in widths.items())], key=lambda pair: pair[0]):
        near = [node for node in nodes if abs(node.axis - span.y) < MAX_HEIGHT_EM * em and node is not span]
        if isinstance(span, Node):
            built = _accented(span, near) if span in nodes else None
            # A brace is drawn with rules between its curves.
            unused = [rule for rule in unused if not (built and "brace" in span.tex and _lies_in(rule, span))]
        elif span in unused:
            others = [rule for rule in unused if rule is not span]
            built = _root(span, near, em) or _fraction(span, near, others, em) or _lined(span, near, others, em)
            unused = others if built else unused
        else:
            continue
        if built:
            built.is_built, taken = True, set(built.indexes)
            nodes = [*(node for node in nodes if node.indexes[0] not in taken), built]
    return nodes, unused


def _accent_width(accent: Node) -> float:
    return accent.width if accent.width > accent.size else accent.width / 10 - accent.y / 1e4


def _lies_in(rule: Box, node: Node) -> bool:
    return node.left <= rule.x <= node.right and node.top - 1 <= rule.y <= node.bottom + 1


def _accented(accent: Node, nodes: list[Node]) -> Node | None:
    side = -1 if accent.tex == r"\underbrace" else 1
    line = Box(accent.left, accent.y, accent.right, accent.y)
    below = [node for node in nodes if side * (node.y - accent.y) > 0 and overlap(node, accent) > 0]
    nearest = [node for node in below if _distance(node, line) < MAX_ACCENT_GAP_EM * accent.size + accent.height / 2]
    if not nearest:
        return None
    # A superscript that rises past the accent is no nearer for that.
    first = max(nearest, key=lambda node: (node.kind != "accent", overlap(node, accent) - abs(_distance(node, line))))
    is_wide = accent.width > first.width + 0.3 * first.size
    covered = (
        node for node in below if is_wide and accent.left - 0.1 * node.size < node.x < accent.right + 0.1 * node.size
    )
    base = _touching(first, covered)
    neighbours = (node for node in nodes if node.kind == "letter" and node.baseline == first.baseline)
    if (
        first.kind == "letter"
        and not is_wide
        and sum(overlap(node, first) > -0.1 * node.size for node in neighbours) > 1
    ):
        # It is part of a word's spelling.
        return combined([accent, first], first.tex, "letter", first)
    row, command = parse_row(base), accent.tex
    command = (
        {r"\hat": r"\widehat", r"\tilde": r"\widetilde", r"\bar": r"\overline"}.get(command, command)
        if base[1:]
        else command
    )
    node = combined([accent, row], f"{command}{{{row.tex}}}", "other" if base[1:] else "variable", row)
    if not is_wide:
        node.left, node.right = row.left, row.right
    return node


def _root(rule: Box, nodes: list[Node], em: float) -> Node | None:
    signs = (node for node in nodes if node.kind == "radical" and abs(node.top - rule.y) < 0.25 * em)
    if not (sign := next((each for each in signs if abs(each.right - rule.left) < 0.3 * em), None)):
        return None
    under = [node for node in _within(rule, nodes, em) if rule.y < node.y and node is not sign]
    if not (body := [node for node in under if node.y < sign.bottom]):
        return None
    # LibreOffice's sign ends above the limits of a sum.
    body += [node for node in under if node not in body and _is_attached(node, [n for n in body if n.kind == "large"])]
    row, index = parse_row(body), list[Node]()
    for node in reversed(from_left(nodes)):
        is_raised = sign.top - 0.4 * em < node.y < sign.y and node.size < MAX_SCRIPT_SIZE * row.size
        start = index[-1].left - 0.15 * node.size if index else sign.left + 0.25 * sign.width
        if is_raised and node.left < sign.right - 0.15 * sign.width and node.right > start and node is not sign:
            index.append(node)
    degree = [parse_row(index)] if index else []
    node = combined(
        [sign, *degree, row], rf"\sqrt{''.join(f'[{each.tex}]' for each in degree)}{{{row.tex}}}", "other", row
    )
    node.right, node.is_math = max(node.right, rule.right), True
    return node


def _fraction(rule: Box, nodes: list[Node], rules: list[Box], em: float) -> Node | None:
    above, below = _beside(rule, nodes, rules, em, -1), _beside(rule, nodes, rules, em, 1)
    if (
        not above
        or not below
        or any(_has_cells(part, em) or _continues(part, rule, nodes, rules) for part in (above, below))
    ):
        return None
    fits = _fits(rule, [above, below], em)
    if not fits and (
        not all(any(node.is_math for node in part) for part in (above, below)) or _lined(rule, nodes, rules, em)
    ):
        return None
    # Two words or two numbers with a rule between them are a fraction only if they are small, or beside a sign.
    is_small = max(size_of(above), size_of(below)) < MAX_SCRIPT_SIZE * em and rule.width < 3 * em
    has_signs = all(any(n.is_math or n.kind in ("variable", "digit") for n in part) for part in (above, below)) and (
        any(node.is_math or node.kind == "variable" for node in above + below)
    )
    beside = (
        node
        for node in nodes
        if abs(node.axis - rule.y) < 0.3 * em and (node.is_math or node.kind in ("variable", "open", "close"))
    )
    if not (
        is_small or has_signs or any(rule.left - 2.5 * em < n.right and n.left < rule.right + 2.5 * em for n in beside)
    ):
        return None
    top, bottom = parse_row(above), parse_row(below)
    node = combined([top, bottom], rf"\frac{{{top.tex}}}{{{bottom.tex}}}", "fraction")
    node.left, node.right, node.axis, node.size = rule.left, rule.right, rule.y, max(top.size, bottom.size)
    node.text, node.is_unsure = f"{top.text} / {bottom.text}", node.is_unsure or not fits
    return node


def _lined(rule: Box, nodes: list[Node], rules: list[Box], em: float) -> Node | None:
    for command, side, distance in (r"\overline", 1, 0.35), (r"\underline", -1, 0.25):
        part = _beside(rule, nodes, rules, em, side)
        if (
            part
            and not _has_cells(part, em)
            and _fits(rule, [part], em / 2)
            and min(_distance(node, rule) for node in part) < distance * em
        ):
            row = parse_row(part)
            is_short = len(part) < (8 if side > 0 else 2) and all(node.kind != "letter" for node in part)
            if row.is_math or (is_short and any(node.kind == "variable" for node in part)):
                node = combined([row], f"{command}{{{row.tex}}}", "other", row)
                node.top, node.bottom = min(node.top, rule.y), max(node.bottom, rule.y)
                return node
    return None


def _is_overline(rule: Box, nodes: list[Node], rules: list[Box], em: float) -> bool:
    twins = [
        each
        for each in rules
        if each is not rule and abs(each.left - rule.left) + abs(each.right - rule.right) < 0.1 * em
    ]
    if not any(abs(each.y - rule.y) < 2 * em for each in twins):
        return False
    return not _beside(rule, nodes, twins, em, -1) and bool(_beside(rule, nodes, twins, em, 1))


def _within(rule: Box, nodes: list[Node], em: float) -> list[Node]:
    left, right = rule.left - OVERHANG_EM * em, rule.right + OVERHANG_EM * em
    return [node for node in nodes if left < node.left and node.right < right and rule.left < node.x < rule.right]


def _beside(rule: Box, nodes: list[Node], rules: list[Box], em: float, side: int) -> list[Node]:
    """What hangs together just below the rule, or with a `side` of -1 just above, as far as another rule."""
    across = (side * (each.y - rule.y) for each in rules if each.left < rule.x < each.right)
    limit = min((distance for distance in across if distance > 0.01 * em), default=MAX_HEIGHT_EM * em)
    found = [node for node in _within(rule, nodes, em) if 0 < side * (node.y - rule.y) < limit]
    first = min(found, key=lambda node: _distance(node, rule), default=None)
    return _touching(first, found) if first and _distance(first, rule) < MAX_DISTANCE_EM * em else []


def _touching(first: Node, others: Iterable[Node]) -> list[Node]:
    """Those that are on one line with the first, and their limits."""
    part, rest, top, bottom = [first], [node for node in others if node is not first], first.top, first.bottom
    while found := [node for node in rest if (node.top < bottom and top < node.bottom) or _is_attached(node, part)]:
        part += found
        rest = [node for node in rest if node not in found]
        top, bottom = min(node.top for node in part), max(node.bottom for node in part)
    return part


def _is_attached(node: Node, part: list[Node]) -> bool:
    """As a limit or a script is to its base, or the other way round."""
    for other in part:
        small, base = (node, other) if node.size < other.size else (other, node)
        is_small = small.size < MAX_SCRIPT_SIZE * base.size and abs(order(small) - order(base)) < MAX_LIMIT_GLYPHS
        if is_small and small.kind != "fraction":
            gap = max(node.top - other.bottom, other.top - node.bottom)
            if base.kind in ("large", "word") and overlap(node, other) > 0 and gap < 0.5 * small.size:
                return True
            if abs(small.left - base.right) < 0.2 * base.size and gap < 0.1 * base.size:
                return True
    return False


def _distance(node: Node, rule: Box) -> float:
    return max(node.top - rule.y, rule.y - node.bottom)


def _fits(rule: Box, parts: list[list[Node]], em: float) -> bool:
    """Each part is centred on the rule, and the widest fills it."""
    extents = [(min(node.left for node in part), max(node.right for node in part)) for part in parts]
    # LibreOffice aligns a part that starts with quoted text to the left.
    shifts = (min(abs((left + right) / 2 - rule.x), abs(left - rule.left)) for left, right in extents)
    is_centred = all(shift < OVERHANG_EM * em for shift in shifts)
    return is_centred and max(right - left for left, right in extents) > rule.width - MAX_SLACK_EM * em


def _has_cells(part: list[Node], em: float) -> bool:
    return len(columns_of(part, MAX_GAP_EM * em)) > 1


def _continues(part: list[Node], rule: Box, nodes: list[Node], rules: list[Box]) -> bool:
    """Whether its line goes on past the rule, as prose does beside an underlined word."""
    size = size_of(part)
    baselines = {round(node.baseline, 1) for node in part if node.baseline is not None and node.size == size}
    bars = [each for each in rules if abs(each.y - rule.y) < 0.1 * size]
    brackets = [n.x for n in nodes if n.kind in ("open", "close") and n.top + size / 2 < rule.y < n.bottom - size / 2]
    return any(
        node.baseline is not None
        and round(node.baseline, 1) in baselines
        and node.size == size
        and rule.left - 0.6 * size < node.right
        and node.left < rule.right + 0.6 * size
        and node not in part
        and not any(bar.left < node.x < bar.right for bar in bars)
        and not any(min(node.x, rule.x) < x < max(node.x, rule.x) for x in brackets)
        for node in nodes
    )
