"""A page's lines without link addresses, and its links with their anchor text and context."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from portside.document.blocks import Block, Kind, blocks_of
from portside.document.model import Document

# A link's context is this much of its line on each side.
_CONTEXT_CHARS = 150
_LINE = re.compile(r"[^\r\n]+")


class Outlink(NamedTuple):
    # As the page writes it.
    address: str
    label: str
    context: str = ""
    # The stems of the query that a search index finds anywhere in the page.
    page_terms: str = ""


class Line(NamedTuple):
    """One line of prose or of a table, or a whole heading or code block."""

    block: Block
    text: str
    # Each link's address, and the range of its label in `text`.
    links: Sequence[tuple[str, int, int]] = ()

    @property
    def is_mostly_links(self) -> bool:
        return 2 * sum(end - start for _, start, end in self.links) > len(self.text.strip(" *-|"))


def lines_of(document: Document) -> Iterator[Line]:
    text, pending = document.text, document.spans_of("link")[::-1]
    for block in blocks_of(document):
        is_whole = block.kind in (Kind.CODE, Kind.HEADING)
        for at, end in [block[1:3]] if is_whole else (line.span() for line in _LINE.finditer(text, *block[1:3])):
            plain, links = "", []
            while pending and pending[-1].start < end:
                if (link := pending.pop()).start >= at:
                    plain += text[at : link.start]
                    links.append((str(link.value), len(plain), len(plain) + link.label_end - link.start - 1))
                    plain += text[link.start + 1 : link.label_end]
                    at = link.end
            yield Line(block, plain + text[at:end], links)


def outlinks(document: Document, lines: Sequence[Line]) -> Iterator[Outlink]:
    """Every link of the page, menus included, and then those of its main text again with their context."""
    yield from (Outlink(address, label) for label, address in document.metadata.hrefs)
    # The heading and the list items that enclose the line, each with its indent.
    parents: list[tuple[int, str]] = []
    for at, (block, text, links) in enumerate(lines):
        indent = -1 if block.kind is Kind.HEADING else len(text) - len(text.lstrip())
        parents = [parent for parent in parents if parent[0] < indent]
        for address, start, end in links:
            context = [*(parent for _, parent in parents), text[max(start - _CONTEXT_CHARS, 0) : end + _CONTEXT_CHARS]]
            # A link alone on its line is often a term, which the next line describes.
            if len(links) == 1 and len(text) < 2 * (end - start) + indent + 8:
                context += (line.text[: 2 * _CONTEXT_CHARS] for line in lines[at + 1 : at + 2] if _is_prose(line))
            yield Outlink(address, text[start:end], " ".join(context))
        parents.append((indent, text[:_CONTEXT_CHARS]))


def _is_prose(line: Line) -> bool:
    """False for the next entry of a list of links."""
    return line.block.kind is Kind.PROSE and not (
        line.links and not line.text[: line.links[0][1]].strip(" *-0123456789.")
    )
