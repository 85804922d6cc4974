"""Passages as entry fields and as labelled text."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from portside.api.entries import Passage
from portside.reading.selection import Excerpt
from portside.reading.view import WHOLE, TextView
from portside.store.item import Item

if TYPE_CHECKING:
    from portside.reading import passages

# A label names each heading above its passage, and a function's whole signature would outweigh the passage.
_MAX_TITLE_IN_LABEL = 80
_LIKE_A_LABEL = re.compile(r"^[\W_]*?[\[［]|offset\s+\d", re.IGNORECASE)
# How a label ends, with anything between its letters that a model would read past.
_LABEL_END = re.compile(r"\W{0,3}".join("offset") + r"\W{0,9}\d[\d\W]{0,40}?(?=[\]］])", re.IGNORECASE)


def quote(item: Item, found: "passages.Passage", shown: TextView = WHOLE) -> Passage:
    return Passage(
        text=shown.text(item.document.text, found.start, found.end),
        offset=item.paged.offset_of(found.start),
        end=item.paged.offset_of(found.end),
        headings=list(found.headings),
        page=found.page,
    )


def excerpt_of(item: Item, shown: TextView, found: "Sequence[passages.Passage]") -> Excerpt:
    quoted = [quote(item, each, shown) for each in found]
    return Excerpt("\n\n[…]\n\n".join(passage.text for passage in quoted), passages=quoted)


def render_passages(found: Sequence[Passage]) -> str:
    return "\n\n".join(f"[{_place(passage)}]\n{escape_labels(passage.text)}" for passage in found)


def escape_labels(text: str) -> str:
    """Escapes the closing bracket of a line that imitates our labels. `data[offset + 1]` is left alone."""
    return "".join(_escape_bracket(line) if _LIKE_A_LABEL.search(line) else line for line in text.splitlines(True))


def _escape_bracket(line: str) -> str:
    return _LABEL_END.sub(r"\g<0>\\", line)


def _place(passage: Passage) -> str:
    titles = (title[:_MAX_TITLE_IN_LABEL] + "…" * (len(title) > _MAX_TITLE_IN_LABEL) for title in passage.headings)
    page = f"page {passage.page}" if passage.page else ""
    return ", ".join(
        filter(None, (_escape_bracket(" > ".join(titles)), page, f"offset {passage.offset}-{passage.end}"))
    )
