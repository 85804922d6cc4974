"""Groups symbols into lines, and finds the words of prose in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from portside.convert.pdf.layout.formulas.node import (
    MAX_SCRIPT_SIZE,
    Node,
    overlap,
    size_of,
)
from portside.convert.pdf.layout.formulas.structure import (
    LETTER_GAP_EM,
)
from portside.convert.pdf.layout.formulas.symbols import FUNCTIONS
from portside.convert.pdf.page import grouped

# A line with this share of its symbols in words, or more, is prose.
MIN_PROSE_SHARE = 0.5
# An operator is nearer to what follows it.
MIN_MARKER_GAP_EM = 0.3

_MARKER = re.compile(r"[•◦▪■●‣]|\d{1,2}\.")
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


@dataclass(eq=False)
class SymbolLine:
    nodes: list[Node]
    left: float
    top: float
    right: float
    bottom: float
    words: list[list[Node]] = field(default_factory=list)

    @cached_property
    def is_prose(self) -> bool:
        return sum(map(len, self.words)) >= MIN_PROSE_SHARE * sum(len(node.indexes) for node in self.nodes)

    @cached_property
    def marker(self) -> list[Node]:
        """The bullet or the number that makes it an item of a list."""
        for count, (last, after) in enumerate(pairwise(self.nodes[:4]), 1):
            if after.left - last.right > MIN_MARKER_GAP_EM * last.size:
                is_marker = _MARKER.fullmatch("".join(node.text for node in self.nodes[:count]))
                return self.nodes[:count] if is_marker else []
        return []

    def add(self, other: "SymbolLine") -> None:
        self.nodes += other.nodes
        self.left, self.top = min(self.left, other.left), min(self.top, other.top)
        self.right, self.bottom = max(self.right, other.right), max(self.bottom, other.bottom)

    def meets(self, other: "SymbolLine", margin: float) -> bool:
        return self.top < other.bottom + margin and other.top < self.bottom + margin


def find_lines(nodes: list[Node], em: float) -> list[SymbolLine]:
    """Symbols that are drawn in turn and overlap in height. The order of drawing keeps columns apart."""
    lines: list[SymbolLine] = []
    for node in nodes:
        if lines and (last := lines[-1]).top <= node.top and node.bottom <= last.bottom:
            # As nearly every letter of prose is.
            last.nodes.append(node)
            last.left, last.right = min(last.left, node.left), max(last.right, node.right)
            continue
        line = SymbolLine([node], node.left, node.top, node.right, node.bottom)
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
    for line in lines:
        line.words = list(_words(line.nodes))
    return lines


def _is_beside(line: SymbolLine, between: list[SymbolLine], em: float) -> bool:
    """Whether the lines could all be one formula. A table's cell or another column has prose between."""
    return (
        all(len(each.nodes) < 40 and each.meets(line, 3 * em) for each in between[1:])
        and line.left > between[0].left - 3 * em
    )


def _is_part_of(line: SymbolLine, other: SymbolLine, em: float) -> bool:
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
            or (word[0].kind == "letter" and not text.isascii())
            or (len(text) > 2 and (word[0].kind == "letter" or re.search("[aeiou]", text)))
        ):
            after = nodes[nodes.index(word[-1]) + 1 :][:2]
            # A name directly before a bracket is a function's, unless the bracket holds an ending such as "(s)".
            is_name = after[1:] and after[0].kind == "open" and overlap(word[-1], after[0]) > -0.2 * word[0].size
            if after and after[0].kind == "variable" and after[0].size < MAX_SCRIPT_SIZE * word[0].size:
                # So is a name with an index.
                continue
            if not is_name or (after[1].kind == "letter" and not after[1].is_math and after[1].font == r"\mathrm"):
                yield word


def _continues_word(before: Node, node: Node) -> bool:
    is_alike = (node.kind, node.size, node.is_math) == (before.kind, before.size, before.is_math)
    return is_alike and -node.size < node.left - before.right < LETTER_GAP_EM * node.size
