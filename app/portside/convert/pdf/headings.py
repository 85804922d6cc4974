"""Which paragraphs are headings, and at what level."""

import re
from collections import Counter

from portside.convert.pdf.catalog import Bookmark
from portside.convert.pdf.lines import Line
from portside.convert.pdf.page import Page
from portside.convert.pdf.paragraphs import BULLET

MAX_CHARS = 200
MAX_LINES = 3
# The share of a page's height, at the top and the bottom, that holds running headers and footers.
MARGIN = 0.08

_CAPTION = re.compile(r"(?:fig(?:ure)?|table|chart|diagram|exhibit|图|表)\.? ?[\d:]|(?:source|note)s?:", re.IGNORECASE)
_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_LABEL = re.compile(r"^(?:(?:chapter|section|part|appendix) \w+\W*|[\dA-Z][\d.]*\.? )", re.IGNORECASE)
# A run has the font of its first letter, so "Note: it rains" looks bold throughout.
_BOLD_LEAD_IN = re.compile(r"[^\W\d]{3}[.:] \S|[.,;]$")


class Headings:
    """Follows a document from page to page, since a heading's level depends on those before it."""

    def __init__(self) -> None:
        self._styles: Counter[tuple[float, bool]] = Counter()
        self._bookmarks: dict[str, int] = {}
        self._bookmark_level = 0
        self._bookmark_size = 0.0
        # How prominent each heading is that the text is now under, since the latest bookmark.
        self._open: list[tuple[float, int]] = []
        self._page_height = 0.0

    def turn_to(self, page: Page, lines: list[Line], bookmarks: list[Bookmark]) -> None:
        for line in lines:
            self._styles[round(line.size, 1), line.bold] += len(line.text)
        self._bookmarks = {_key(bookmark.title): bookmark.level for bookmark in bookmarks}
        self._page_height = page.height

    def level(self, paragraph: list[Line], text: str, following: Line | None) -> int:
        """From 1 to 6, or 0 for a paragraph that is no heading."""
        first = paragraph[0]
        if len(text) > MAX_CHARS or len(paragraph) > MAX_LINES:
            return 0
        (body_size, body_bold), _ = self._styles.most_common(1)[0]
        bold, large = first.bold and not body_bold, first.size > 1.12 * body_size
        in_header = first.box.bottom < MARGIN * self._page_height and not large
        if not in_header and _key(text) and (level := self._bookmarks.pop(_key(text), 0)):
            self._bookmark_level, self._bookmark_size, self._open = level, first.size, []
            return min(level, 6)
        in_footer = first.box.top > (1 - MARGIN) * self._page_height
        if (
            in_footer
            or _CAPTION.match(text)
            or BULLET.match(text)
            or 3 * sum(map(str.isalpha, text)) < len(text)
            or "://" in text
        ):
            return 0
        if bold and not large:
            stands_out = first.region.kind == "heading" or (
                first.size > 0.9 * body_size and not _BOLD_LEAD_IN.search(text) and following is not None
            )
        else:
            # Large lettering just above a figure's caption belongs to the figure.
            in_figure = following is not None and _CAPTION.match(following.text) and not following.text.startswith("T")
            stands_out = (bold and large) or (first.region.kind == "heading" and not in_figure and not in_header)
        return self._nested(first.size, text) if stands_out and (not text[0].islower() or (bold and large)) else 0

    def _nested(self, size: float, text: str) -> int:
        number = _SECTION_NUMBER.match(text)
        prominence = (round(size * 2) / 2, -number[0].count(".") if number else 0)
        if size > 1.05 * self._bookmark_size:
            self._bookmark_level = 0
        while self._open and self._open[-1] <= prominence:
            self._open.pop()
        self._open.append(prominence)
        return min(self._bookmark_level + len(self._open), 6)


def _key(title: str) -> str:
    """A bookmark often leaves out the number that its heading has."""
    return re.sub(r"[\W_]", "", _LABEL.sub("", title) or title).casefold()
