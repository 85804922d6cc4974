"""Finds the blocks of code among a text document's paragraphs. anydoc keeps indentation for two named styles only."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from portside.convert.office.inlines import Code

# A longer line in an ordinary font is prose.
MAX_LINE_CHARS = 120

# Why a paragraph may be code: its style is named for it, its font has a fixed width, or its style is the author's own.
Evidence = Literal["", "named", "fixed", "custom"]

_CODE_NAME = re.compile(r"(?i)^(?:source ?)?code ?(?:block|listing|sample)?$|verbatim|preformatted")
_FIXED_WIDTH = re.compile(r"(?i)mono(?!type)|courier|consol|menlo|monaco|\bcode\b|cascadia|typewriter|fixed")
_INDENTED = re.compile(r"(?:[ \xa0]{2}|\t)\s*\S")


class Paragraph(NamedTuple):
    text: str
    evidence: Evidence = ""
    # The reader's own handle on it.
    source: Any = None


# Stands for anything that cannot be code, such as a heading, a list item or a table.
NOT_CODE = Paragraph("*")


def evidence_of(style_names: Iterable[str], fonts: Iterable[str], *, is_custom: bool) -> Evidence:
    """`style_names` are those of its style and that style's ancestors, and `fonts` those of its words."""
    if any(map(_CODE_NAME.search, style_names)):
        return "named"
    return "fixed" if all(map(_FIXED_WIDTH.search, fonts)) else "custom" if is_custom else ""


def code_blocks(paragraphs: Iterable[Paragraph]) -> Iterator[tuple[Code, list[Any]]]:
    """Each block with its paragraphs' handles: neighbours with the same evidence, and the blank ones between them."""
    block: list[Paragraph] = []
    blanks: list[Paragraph] = []
    for paragraph in (*paragraphs, NOT_CODE):
        if not paragraph.text.strip():
            blanks.append(paragraph)
            continue
        if block and paragraph.evidence == block[0].evidence:
            block += [*blanks, paragraph]
        else:
            text = "\n".join(each.text for each in block)
            if block and _is_code(text.split("\n"), block[0].evidence):
                yield Code(text.replace("\t", "    ").replace("\xa0", " ")), [each.source for each in block]
            block = [paragraph] if paragraph.evidence else []
        blanks = []


def _is_code(lines: list[str], evidence: Evidence) -> bool:
    """A font or a custom style proves little, so it counts only where there is indentation to keep."""
    indented = [bool(_INDENTED.match(line)) for line in lines if line.strip()]
    if evidence == "custom":
        return any(indented) and not indented[0] and max(map(len, lines)) <= MAX_LINE_CHARS
    return evidence == "named" or any(indented)
