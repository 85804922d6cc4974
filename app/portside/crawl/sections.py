"""Pages as the sections of one text."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from portside.api.document import Definition, Document
from portside.convert.markdown import escape, one_line
from portside.reading.blocks import Block, Kind, scan_blocks
from portside.reading.inline import MAX_TITLE, plain_text

# At an index: how many characters go, and what comes in their place.
Edit = tuple[int, int, str]

_FENCE = re.compile(r"`{3,}|~{3,}")
_LAST_LINE = "\n\nEnd"


def title_of(document: Document) -> str:
    return one_line(document.title or "")[:MAX_TITLE]


def as_section(document: Document) -> Document:
    """The page under its title and its URL, with its own headings below that title. This runs in a worker."""
    text, title = document.text, title_of(document)
    blocks = scan_blocks(text + _LAST_LINE)
    edits = [(0, 0, f"# {escape(title or document.final_url)}\n\nURL: {document.final_url}\n\n")]
    for block in blocks:
        if block is blocks[0] and block.kind is Kind.HEADING and plain_text(text[: block.end].strip("#\n")) == title:
            edits.append((0, len(text) - len(text[block.end :].lstrip("\r\n")), ""))
        else:
            edits += _edits(text, block)
    # A fence that is left open would swallow the pages after this one.
    fence = _FENCE.search(text, blocks[-1].start) if blocks[-1].kind is Kind.CODE else None
    edits.append((len(text), 0, f"\n{fence[0]}\n\n" if fence else "\n\n"))
    ends = [at + length for at, length, _ in edits]
    pieces = (text[start:at] + new for start, (at, _, new) in zip([0, *ends], edits, strict=False))
    places = [at for at, _, _ in edits]
    shifts = list(accumulate((len(new) - length for _, length, new in edits), initial=0))
    definitions = (
        Definition(*(at + shifts[max(bisect_left(places, at), 1)] for at in each)) for each in document.definitions
    )
    return Document(
        "".join(pieces),
        title or None,
        definitions=tuple(definitions),
        cut=document.cut,
        is_personal=document.is_personal,
    )


def joined(sections: Sequence[Document]) -> Document:
    starts = accumulate((len(section.text) for section in sections), initial=0)
    definitions = (
        _moved(each, start) for section, start in zip(sections, starts, strict=False) for each in section.definitions
    )
    return Document(
        "".join(section.text for section in sections),
        content_type="text/markdown",
        definitions=tuple(definitions),
        is_personal=any(section.is_personal for section in sections),
    )


def section_of(whole: Document, start: int, end: int) -> Document:
    first, last = (bisect_left(whole.definitions, (at,)) for at in (start, end))
    definitions = tuple(_moved(each, -start) for each in whole.definitions[first:last])
    return Document(whole.text[start:end], definitions=definitions, is_personal=whole.is_personal)


def _moved(definition: Definition, by: int) -> Definition:
    return Definition(*(at + by for at in definition))


def _edits(text: str, block: Block) -> Iterator[Edit]:
    source = text[block.start : block.end]
    if block.kind is Kind.MARKER:
        # As a mark, a document's page number would hold for all the pages after it.
        yield block.start, len(source), f"({source.strip('<!-> ')})"
    elif block.kind is Kind.HEADING and source.lstrip().startswith("#"):
        if block.number < 6:
            yield block.start + source.index("#"), 0, "#"
    elif block.kind is Kind.HEADING:
        yield block.start, len(source), f"{'#' * (block.number + 1)} {one_line(source.rstrip().rstrip('=-'))}"
