"""Small questions about a tree that several steps ask."""

from collections.abc import Iterable

from turbohtml import Axis, Element, Node, Text

HEADINGS = "h1, h2, h3, h4, h5, h6"
BLOCKS = f"{HEADINGS}, p, div, li, dd, dt, td, th, ul, ol, dl, pre, table, blockquote, aside, section, article, figure"
# In a longer text, counting the spaces is quicker than splitting at them.
_LONG_TEXT = 300
_SPACES = " \n\t\r\xa0\u3000"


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
