"""What pypdf reads: pages that PDFium cannot, the values of an XFA form, and embedded files.

pypdf raises nearly anything on an odd file. All of this is optional, so failures are ignored.
"""

import io
import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pypdf import PdfReader

from portside.document.markdown import one_line

MAX_ATTACHMENTS = 100

# It logs every irregularity that it recovers from.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class PdfInfo:
    def __init__(self, body: bytes) -> None:
        with suppress(Exception):
            self._reader: Any = PdfReader(io.BytesIO(body))

    def page_count(self) -> int:
        with suppress(Exception):
            return len(self._reader.pages)
        return 0

    def text(self, number: int) -> str:
        with suppress(Exception):
            return str(self._reader.pages[number - 1].extract_text()).strip()
        return ""

    def is_portfolio(self) -> bool:
        """Whether the pages are only a cover for the embedded files."""
        with suppress(Exception):
            return "/Collection" in self._reader.root_object
        return False

    def attachment_names(self) -> list[str]:
        with suppress(Exception):
            return [
                one_line(each.alternative_name or each.name)
                for each in islice(self._reader.attachment_list, MAX_ATTACHMENTS)
            ]
        return []

    def attachment(self, index: int) -> bytes:
        with suppress(Exception):
            return bytes(next(islice(self._reader.attachment_list, index, None)).content)
        return b""

    def xfa_values(self) -> list[tuple[str, str]]:
        """Each filled field's caption, or else its name, and its value. Fields that the form hides are left out."""
        with suppress(Exception):
            packets = self._reader.root_object["/AcroForm"]["/XFA"]
            streams = packets[1::2] if isinstance(packets, list) else [packets]
            root = ElementTree.fromstring(b"".join(each.get_object().get_data() for each in streams).strip())
            fields = {field.get("name"): field for field in root.iterfind("{*}template//{*}field")}
            return [pair for data in root.iterfind("{*}datasets/{*}data/*") for pair in _values(data, fields)]
        return []


def _values(element: Element, fields: dict[str | None, Element]) -> Iterator[tuple[str, str]]:
    name = element.tag.rpartition("}")[2]
    field = fields.get(name, Element(""))
    # A value in rich text is XHTML.
    if len(element) and not element[0].tag.startswith("{http://www.w3.org/1999/xhtml}"):
        for child in element:
            yield from _values(child, fields)
    elif (
        (value := _text(element))
        and field.get("presence") not in ("hidden", "invisible")
        and field.find("{*}ui/{*}imageEdit") is None
    ):
        yield _text(field.find("{*}caption/{*}value")) or name, value


def _text(element: Element | None) -> str:
    return "" if element is None else one_line(" ".join(element.itertext()))
