"""The links of a page, each with its own words and those around it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from portside.document.model import Document
from portside.reading.blocks import Kind, scan_blocks

# Of a longer line, only this much on each side of a link says what the link is about.
_REACH_CHARS = 150

LINK = re.compile(
    r"(?<![!\\])\[(?P<label>(?:\\.|\[[^\[\]\n]{0,200}+\]|[^\\\[\]\n]){0,500}+)\]"
    r"""\(<?(?P<address>(?:[^\s()<>]|\([^\s()<>]*+\))++)>?(?: "[^"\n]*+")?\)"""
    r"|<(?P<bare>https?://[^\s<>]++)>"
)


class Mention(NamedTuple):
    # As it is written.
    address: str
    label: str
    around: str = ""


def mentions_in(document: Document) -> Iterator[Mention]:
    """Those of the whole page, menus too, and then those of its text, which have surroundings."""
    yield from (Mention(address, label) for label, address in document.metadata.hrefs)
    text = document.text
    lines = [line for block in scan_blocks(text) if block.kind is not Kind.CODE for line in _lines(text, *block[1:3])]
    # The heading, and the list items, that the line is under. A heading stands left of any item.
    above: list[tuple[int, str]] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        indent = -1 if line.startswith("#") else len(line) - len(line.lstrip())
        above = [entry for entry in above if entry[0] < indent]
        links = list(LINK.finditer(line)) if "](" in line or "<http" in line else []
        plain = without_addresses(line) if links else line
        # A link on a line of its own is often a term, with what it means on the next.
        is_term = len(links) == 1 and len(plain) < 2 * len(links[0]["label"] or "") + indent + 8
        meaning = without_addresses(following)[: 2 * _REACH_CHARS] if is_term and not _is_listed(following) else ""
        shift = 0
        for link in links:
            label = link["label"] or ""
            start = link.start() - shift
            shift += len(link[0]) - len(label)
            near = plain[max(start - _REACH_CHARS, 0) : start + len(label) + _REACH_CHARS]
            yield Mention(link["address"] or link["bare"], label, " ".join([*(t for _, t in above), near, meaning]))
        above.append((indent, plain[:_REACH_CHARS]))


def without_addresses(line: str) -> str:
    return LINK.sub(lambda link: link["label"] or "", line) if "](" in line or "<http" in line else line


def _lines(text: str, start: int, end: int) -> list[str]:
    return text[start:end].splitlines()


def _is_listed(line: str) -> bool:
    """Whether the line is another entry, and so says nothing about the one before it."""
    return line.lstrip(" *-0123456789.").startswith(("[", "#", "|"))
