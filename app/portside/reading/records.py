"""The rows of a CSV or TSV file, as ranges of its text."""

import re
from itertools import islice
from urllib.parse import urlsplit

from portside.document.blocks import Block, Kind, blocks_of
from portside.document.edit import cut
from portside.document.model import Document

# A quote opens a cell only at the cell's start, and only there can it hold a line break.
RECORD = re.compile(r'(?:(?<![^,;\t\r\n])"(?:[^"]++|"")*+"|[^\r\n"]++|")++')
_CELL = re.compile(r'"(?:[^"]++|"")*+"|[^,;\t|\s][^,;\t|]*+')
# How far down a header is looked for, past a title and notes.
_FIRST_RECORDS = 20


def blocks_with_records(document: Document) -> list[Block]:
    """The document's blocks, where the rows of a CSV file are one."""
    kind, path = document.metadata.content_type.lower(), urlsplit(document.metadata.url).path.lower()
    is_csv = "csv" in kind or "tab-separated" in kind or (path.endswith((".csv", ".tsv")) and "html" not in kind)
    if is_csv and (header := _find_header(document.text)) is not None:
        return [*blocks_of(cut(document, 0, header)), Block(Kind.RECORDS, header, len(document.text.rstrip("\r\n")))]
    return blocks_of(document)


def _find_header(text: str) -> int | None:
    """Where the first row starts that is about as full as the rows below it. None for an empty text."""
    records = list(islice(RECORD.finditer(text, int(text.startswith("\ufeff"))), _FIRST_RECORDS))
    cells = [len(_CELL.findall(record[0])) for record in records]
    usual = sorted(cells)[len(cells) // 2] if cells else 0
    return next((record.start() for record, count in zip(records, cells, strict=True) if 2 * count > usual), None)
