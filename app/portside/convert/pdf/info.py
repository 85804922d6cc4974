"""Metadata, bookmarks and fallback text, from pypdf."""

import io
import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from pypdf import PdfReader

from portside.document.markdown import one_line

MAX_BOOKMARKS = 20_000

# It logs every irregularity that it recovers from.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class Bookmark(NamedTuple):
    level: int
    title: str


class PdfInfo:
    """pypdf raises nearly anything on an odd file. All of this is optional, so failures are ignored."""

    def __init__(self, body: bytes) -> None:
        self.page_count = 0
        self.title: str | None = None
        self.author: str | None = None
        self.created: str | None = None
        self.bookmarks: dict[int, list[Bookmark]] = defaultdict(list)
        with suppress(Exception):
            self._reader = PdfReader(io.BytesIO(body))
            self.page_count = len(self._reader.pages)
        with suppress(Exception):
            if meta := self._reader.metadata:
                self.title, self.author = one_line(meta.title or "") or None, one_line(meta.author or "") or None
                self.created = meta.creation_date.date().isoformat() if meta.creation_date else None
        with suppress(Exception):
            references = (page.indirect_reference for page in self._reader.pages)
            numbers = {each.idnum: n for n, each in enumerate(references, 1) if each}
            for level, entry in islice(_flattened(self._reader.outline, 1), MAX_BOOKMARKS):
                if number := numbers.get(getattr(entry.page, "idnum", 0)):
                    self.bookmarks[number].append(Bookmark(level, one_line(entry.title)))

    def text(self, number: int) -> str | None:
        with suppress(Exception):
            return self._reader.pages[number - 1].extract_text()
        return None


def _flattened(outline: list[Any], level: int) -> Iterator[tuple[int, Any]]:
    for entry in outline:
        if isinstance(entry, list):
            yield from _flattened(entry, level + 1)
        else:
            yield level, entry
