"""A document's TeX as MathML, which a browser draws by itself."""

import html
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from portside.document.model import Document

Event = str | tuple[str, dict[str, str]] | None

# A formula's stand-in is one private-use character for its number, and then padding.
_FIRST_NUMBER, _MAX_FORMULAS = 0xF0000, 0xFFFE
_PADDING = "\U0010fffd"
_STAND_IN = re.compile(f"([\U000f0000-\U000ffffd]){_PADDING}+")
_MAX_TEX_CHARS = 5000


class Formulas:
    """`text` has a stand-in of the same length for each formula, so that Markdown's rules leave its TeX alone."""

    def __init__(self, document: Document) -> None:
        self._sources: list[str] = []
        pieces, at = [], 0
        for span in document.spans_of("math")[:_MAX_FORMULAS]:
            stand_in = chr(_FIRST_NUMBER + len(self._sources)).ljust(span.end - span.start, _PADDING)
            pieces += [document.text[at : span.start], stand_in]
            self._sources.append(document.text[span.start : span.end])
            at = span.end
        self.text = "".join(pieces) + document.text[at:]

    def restored(self, events: list[Event]) -> list[Event]:
        return [each for event in events for each in (self._split(event) if isinstance(event, str) else [event])]

    def _split(self, text: str) -> Iterator[Event]:
        for at, piece in enumerate(_STAND_IN.split(text)):
            if at % 2 and (number := ord(piece) - _FIRST_NUMBER) < len(self._sources):
                yield from _formula(self._sources[number])
            else:
                yield piece.replace(_PADDING, "")


def _formula(source: str) -> list[Event]:
    from latex2mathml.converter import convert_to_element

    # The library knows these rows of equations only by their older name.
    tex = re.sub(r"(?<=\{)(aligned|gathered)(?=\})", "align*", source.strip().strip("$"))
    try:
        if len(tex) <= _MAX_TEX_CHARS:
            return list(_events(convert_to_element(tex, display="block" if source.startswith("$$") else "inline")))
    except Exception:  # Its errors have no common base.
        pass
    return [("code", {}), source, None]


def _events(element: Element) -> Iterator[Event]:
    yield element.tag, element.attrib
    yield html.unescape(element.text or "")
    for child in element:
        yield from _events(child)
    yield None
