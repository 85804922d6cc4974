"""Where a page's ids, definitions and tables lie in its Markdown. Each is found by an anchor that lands on a line."""

from collections.abc import Iterator
from itertools import accumulate

from turbohtml import Element, Text

from portside.convert.html.dom import HEADINGS, children_of, first_text, parent_of
from portside.document.model import Span
from portside.document.table import Table

# The ids that we add start with NUL, as no page's can.
_OURS = "\0"
# A longer term is a paragraph that someone wanted to indent.
_MAX_TERM_CHARS = 2000


class Positions:
    def __init__(self) -> None:
        # The ids behind each anchor's number.
        self._names: list[list[str]] = []
        self._definitions = 0
        self._tables: list[Table] = []

    def mark_definitions(self, body: Element) -> None:
        lists = dict.fromkeys(filter(None, map(parent_of, body.select("dt:not(td *, th *, a *)"))))
        for terms, descriptions in [entry for holder in lists for entry in _entries(holder)]:
            # What holds a heading is a section already.
            if not any(part.select_one(HEADINGS) for part in (*terms, *descriptions)):
                terms[0].insert(0, _edge("term", self._definitions))
                descriptions[0].insert(0, _edge("body", self._definitions))
                descriptions[-1].append(_edge("end", self._definitions))
                self._definitions += 1

    def mark_prose_table(self, element: Element, table: Table) -> None:
        element.insert(0, _edge("first", len(self._tables)))
        element.append(_edge("after", len(self._tables)))
        self._tables.append(table)

    def mark_ids(self, body: Element) -> None:
        """Put an anchor on the first text at or after each id. This comes after the other marks of the tree."""
        targets = set(body.select("[id], a[name]"))
        waiting: list[str] = []
        for node in body.descendants if targets else ():
            if node in targets and isinstance(node, Element):
                waiting += filter(None, (node.attr("id"), node.attr("name") if node.tag == "a" else None))
            elif waiting and isinstance(node, Text) and (text := node.data.lstrip()):
                node.data = node.data[: -len(text)] + self._anchor(waiting) + text
                waiting = []

    def marked_table(self, markdown: str, table: Table) -> str:
        """The anchors end its first and last lines, since a line's start tells what block it is."""
        first, newline, rest = markdown.partition("\n")
        start, end = (self._anchor([_id(edge, len(self._tables))]) for edge in ("first", "last"))
        self._tables.append(table)
        return first + start + newline + rest + end

    def place(self, text: str, landings: dict[int, int]) -> tuple[list[Span], list[Table]]:
        """`landings` has the line of each anchor."""
        starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0)) if landings else []
        lines = {name: line for number, line in reversed(landings.items()) for name in self._names[number]}

        def start_of(edge: str, number: int) -> int:
            return starts[lines[name]] if (name := _id(edge, number)) in lines else len(text)

        spans = [Span("anchor", starts[line], starts[line], name) for name, line in lines.items() if name[0] != _OURS]
        for number in range(self._definitions):
            start, body, end = (start_of(edge, number) for edge in ("term", "body", "end"))
            if start < body < end and body - start <= _MAX_TERM_CHARS:
                spans.append(Span("definition", start, end, label_end=body))
        tables = []
        for number, table in enumerate(self._tables):
            start, last = start_of("first", number), lines.get(_id("last", number))
            end = (
                start + len(text[start : start_of("after", number)].rstrip()) if last is None else starts[last + 1] - 1
            )
            if start < end:
                tables.append(table._replace(start=start, end=end))
        return spans, sorted(tables)

    def _anchor(self, names: list[str]) -> str:
        self._names.append(names)
        return f"\0#{len(self._names) - 1};"


def _id(edge: str, number: int) -> str:
    return f"{_OURS}{edge} {number}"


def _edge(edge: str, number: int) -> Element:
    return Element("span", {"id": _id(edge, number)})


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
