"""A symbol, or a part of a formula that has been rebuilt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

# The height of fraction bars and minus signs above the baseline.
AXIS_EM = 0.25
# A script is smaller than this against its base.
MAX_SCRIPT_SIZE = 0.88

Kind = Literal[
    "letter",  # An upright letter, which may be part of a word.
    "word",
    "variable",
    "digit",
    "punctuation",
    "operator",
    "relation",
    "large",  # A sum, an integral or the like.
    "open",
    "close",
    "bar",
    "radical",
    "accent",
    "piece",  # Of a tall bracket or a horizontal brace.
    "fraction",
    "other",
]


@dataclass(slots=True, eq=False)
class Node:
    tex: str
    kind: Kind
    left: float
    # A letter reaches at least from its baseline to the height of an x, so that those of one line overlap.
    top: float
    right: float
    bottom: float
    # None for what is centred on the axis instead, such as a bracket or a fraction.
    baseline: float | None
    size: float
    # The indexes of its glyphs in the text page, and their characters.
    indexes: tuple[int, ...]
    text: str
    # The y of its centre line, which for a fraction is its bar.
    axis: float = 0
    # The TeX command for an upright letter's font.
    font: str = ""
    # It is in a font, or is a sign, that prose does not use.
    is_math: bool = False
    # It has more than one level.
    is_built: bool = False
    is_unsure: bool = False

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


def combined(parts: Sequence[Node], tex: str, kind: Kind, like: Node | None = None) -> Node:
    """One node for the parts. It takes its baseline and size from `like`, and is otherwise centred on the axis."""
    top, bottom = min(part.top for part in parts), max(part.bottom for part in parts)
    return Node(
        tex,
        kind,
        min(part.left for part in parts),
        top,
        max(part.right for part in parts),
        bottom,
        like.baseline if like else None,
        like.size if like else size_of(parts),
        tuple(index for part in parts for index in part.indexes),
        "".join(part.text for part in sorted(parts, key=order)),
        like.axis if like else (top + bottom) / 2,
        is_math=any(part.is_math for part in parts),
        is_built=any(part.is_built for part in parts),
        is_unsure=any(part.is_unsure for part in parts),
    )


def size_of(nodes: Iterable[Node]) -> float:
    """The largest font size. That of a bracket or a large operator says little, since it may be stretched."""
    sizes = [(node.baseline is not None or node.kind in ("fraction", "other"), node.size) for node in nodes]
    return max(sizes)[1]


def order(node: Node) -> int:
    """For sorting in the order of drawing."""
    return min(node.indexes, default=0)


def from_left(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: node.left)


def overlap(one: Node, other: Node) -> float:
    """The width that they share, which is negative for a gap."""
    return min(one.right, other.right) - max(one.left, other.left)
