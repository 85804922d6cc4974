"""Where the entries of definition lists lie in the Markdown, which has no syntax of its own for them."""

from collections.abc import Iterator, Mapping

from turbohtml import Element

from portside.convert.html.dom import HEADINGS, children_of, first_text, parent_of
from portside.document.model import Span

# The writer reports where each id lands, so the edges of an entry get ids. No page's id can start with NUL.
_EDGE = "\0"
# A longer term is a paragraph that someone wanted to indent.
_MAX_TERM_CHARS = 2000


def mark_definitions(body: Element) -> None:
    """To be called just before the tree is written."""
    lists = dict.fromkeys(filter(None, map(parent_of, body.select("dt:not(td *, th *, a *)"))))
    entries = [entry for holder in lists for entry in _entries(holder)]
    for number, (terms, descriptions) in enumerate(entries):
        # What holds a heading is a section already.
        if not any(part.select_one(HEADINGS) for part in (*terms, *descriptions)):
            terms[0].insert(0, _edge(number, "start"))
            descriptions[0].insert(0, _edge(number, "body"))
            descriptions[-1].append(_edge(number, "end"))


def place_definitions(landings: Mapping[str, int], length: int) -> list[Span]:
    """The page's own anchors, and the entries in the order of a text of this `length`."""
    anchors = {name: at for name, at in landings.items() if not name.startswith(_EDGE)}
    entries = {name.partition(" ")[0] for name in landings.keys() - anchors.keys()}
    edges = ([landings.get(f"{entry} {edge}", length) for edge in ("start", "end", "body")] for entry in entries)
    placed = (Span("definition", start, end, "", body) for start, end, body in edges)
    return [*(Span("anchor", at, at, name) for name, at in anchors.items()), *sorted(filter(_is_sound, placed))]


def _is_sound(entry: Span) -> bool:
    return entry.start < entry.label_end < entry.end and entry.label_end - entry.start <= _MAX_TERM_CHARS


def _entries(holder: Element) -> Iterator[tuple[list[Element], list[Element]]]:
    """Terms that follow each other share the descriptions after them."""
    terms: list[Element] = []
    descriptions: list[Element] = []
    for child in filter(first_text, children_of(holder)):
        if child.tag == "dt" and descriptions:
            yield terms, descriptions
            terms, descriptions = [], []
        if child.tag == "dt":
            terms.append(child)
        elif terms:
            descriptions.append(child)
    if terms and (descriptions := descriptions or _blocks_after(holder)):
        yield terms, descriptions


def _blocks_after(holder: Element) -> list[Element]:
    """Some manuals close the list after a term, and describe it in the paragraphs that follow."""
    blocks = []
    for node in holder.next_siblings:
        if isinstance(node, Element) and first_text(node):
            if node.tag == "dl" or node.matches(HEADINGS) or node.select_one(f"dt, {HEADINGS}"):
                break
            blocks.append(node)
    return blocks


def _edge(number: int, edge: str) -> Element:
    return Element("span", {"id": f"{_EDGE}{number} {edge}"})
