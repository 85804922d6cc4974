"""A long document is put together part by part, so that it can stop early and say where."""

import re
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

from portside.convert.input import ConvertInput
from portside.document.model import Document
from portside.document.parse import parse

_FORGED_MARKER = re.compile(r"<!(?=--\s*(?:page|slide)\b)", re.IGNORECASE)


class Part(NamedTuple):
    text: str
    # Where this is in the document, such as "page 3 of 500".
    place: str
    # Goes between the previous part and this one.
    separator: str = "\n\n"
    marker: str = ""


def numbered(unit: Literal["page", "slide"], number: int, total: int, text: str) -> Part:
    return Part(text, f"{unit} {number:,} of {total:,}", marker=f"<!-- {unit} {number} -->")


def unforged(text: str) -> str:
    return _FORGED_MARKER.sub(r"<\\!", text)


def assemble(parts: Iterable[Part], source: ConvertInput) -> Document:
    """Join the parts until the deadline or the character limit. The first is kept even past the deadline."""
    pieces: list[str] = []
    length, place, cut, is_late = 0, "", "", False
    for part in parts:
        if is_late := bool(length) and time.time() >= source.deadline:
            cut = f"after {place}, when the time ran out. To get more, raise the timeout"
            break
        place = part.place
        if text := "\n\n".join(filter(None, (part.marker, unforged(part.text.strip("\n"))))):
            pieces.append(part.separator + text if pieces else text)
            length += len(pieces[-1])
        if length > source.max_chars:
            cut = f"at {source.max_chars:,} characters, in {place}. To keep more, raise fetch.max_chars"
            break
    text = "".join(pieces)[: source.max_chars]
    document = replace(parse(text), no_store=is_late)
    return document.with_cut(f"The text was truncated {cut}.") if cut else document
