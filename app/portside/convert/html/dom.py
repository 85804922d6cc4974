"""Helpers for reading and changing a parsed page."""

import re
from collections.abc import Iterable
from functools import cache
from typing import cast

from turbohtml import Axis, Element, Node, Text

HEADINGS = "h1, h2, h3, h4, h5, h6"
BLOCKS = f"{HEADINGS}, p, div, li, dd, dt, td, th, ul, ol, dl, pre, table, blockquote, aside, section, article, figure"
# In a longer text, counting the spaces is quicker than splitting at them.
_LONG_TEXT = 300
_SPACES = " \n\t\r\xa0\u3000"

_NOTHING = ":not(*)"
_IDLE_ALTERNATIVE = re.compile(r", ?(?::not\(\*\) ?)+(?=[,)]|$)")
_CLASS_TEST = re.compile(r"(\.[\w-]+|\[class[*$]=[\w-]+\])")


def words(node: Node) -> str:
    """The text on one line."""
    return " ".join(node.text.split())


def size(node: Node) -> int:
    """How many characters it shows."""
    text = node.text
    if len(text) < _LONG_TEXT:
        return len("".join(text.split()))
    return len(text) - sum(map(text.count, _SPACES))


def is_longer(node: Node, most: int) -> bool:
    """Whether it shows more than `most` characters. On a whole page, this is far quicker than `size`."""
    for text in node.stripped_strings:
        most -= len(text) - text.count(" ") - text.count("\n")
        if most < 0:
            return True
    return False


def attr(element: Element, name: str) -> str:
    return element.attr(name) or ""


def names(element: Element) -> str:
    """Its classes and its id."""
    return f"{attr(element, 'class')} {attr(element, 'id')}".lower()


def parent_of(node: Node) -> Element | None:
    parent = node.parent
    return parent if isinstance(parent, Element) else None


def children_of(element: Element) -> list[Element]:
    return [child for child in element if isinstance(child, Element)]


def rows_of(table: Element) -> list[list[Element]]:
    parts = sorted(children_of(table), key=lambda part: {"thead": 0, "tfoot": 2}.get(part.tag, 1))
    rows = (row for part in parts for row in ([part] if part.tag == "tr" else children_of(part)) if row.tag == "tr")
    return [[cell for cell in children_of(row) if cell.tag in ("td", "th")] for row in rows]


def is_crowded(node: Node, most: int) -> bool:
    """Whether it has more than `most` child elements. `len` would count them all."""
    return len(node.find_all(axis=Axis.CHILDREN, limit=most + 1)) > most


def adjacent(siblings: Iterable[Node]) -> Element | None:
    """The first element of `siblings`, unless text comes before it."""
    for node in siblings:
        if isinstance(node, Element):
            return node
        if isinstance(node, Text) and node.data.strip():
            break
    return None


def first_text(node: Node) -> Text | None:
    return next((inner for inner in node.descendants if isinstance(inner, Text) and inner.data.strip()), None)


def outermost(root: Element, selector: str) -> list[Element]:
    """The matches that lie in no other match."""
    found: list[Element] = []
    inner: set[Element] = set()
    for element in root.select(selector):
        if element not in inner:
            found.append(element)
            inner.update(element.select(selector))
    return found


def discard(node: Node) -> None:
    """Take a node out of its tree, if an earlier step has not."""
    if node.parent is not None:
        node.extract()


def holding(tag: str, text: str, attrs: dict[str, str] | None = None) -> Element:
    return Element(tag, attrs, [Text(text)])


@cache
def _split(selector: str) -> list[str]:
    return _CLASS_TEST.split(selector)


class ClassIndex:
    """The classes that a page uses. Testing every element for a class is slow, and most that we ask for are absent."""

    def __init__(self, body: Element) -> None:
        self._text = " ".join(set(cast(list[str], body.xpath("//@class"))))
        self.selectors = {f".{name}" for name in set(self._text.split())}

    def narrowed(self, selector: str) -> str:
        """One of our own selectors, without the tests that no element can pass."""
        parts = _split(selector).copy()
        parts[1::2] = [test if self._may_pass(test) else _NOTHING for test in parts[1::2]]
        return _IDLE_ALTERNATIVE.sub("", "".join(parts))

    def _may_pass(self, test: str) -> bool:
        return test in self.selectors if test[0] == "." else test[len("[class*=") : -1] in self._text
