"""Which paragraphs are headings, and at what level."""

import re
from collections import Counter
from collections.abc import Iterable

from portside.convert.pdf.geometry import EMPTY_BOX
from portside.convert.pdf.layout.lines import PROSE_CHARS, Block, PageLayout
from portside.convert.pdf.page import Bookmark
from portside.convert.pdf.text import BULLET, CAPTION

MAX_CHARS = 200
MAX_LINES = 3
# The share of a page's height, at the top and the bottom, that holds running headers and footers.
MARGIN = 0.08
# Relative to the body size: a large line, one that is a heading with no text under it, and the smallest bold one.
LARGE = 1.12
VERY_LARGE = 1.4
MIN_BOLD_SIZE = 0.9
# A heading this much larger than the one that starts its section is not nested under it.
MIN_HIGHER_LEVEL_SIZE = 1.05
MAX_TITLE_GAP_EM = 3

_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_LABEL = re.compile(r"^(?:(?:chapter|section|part|appendix) \w+\W*|[\dA-Z][\d.]*\.? )", re.IGNORECASE)
_RANKS = {"part": 0, "chapter": 1, "item": 2, "note": 3}
_SERIES = re.compile(
    rf"({'|'.join(_RANKS)}) (?:\d{{1,3}}[A-C]?|[IVX]{{1,5}})(?:[.:]?$|[.:]? ?[-–— ] ?(?-i:[A-Z\[]))",
    re.IGNORECASE | re.ASCII,
)
_FIGURE = re.compile(r"fig|chart|diagram|source|图", re.IGNORECASE)


class Headings:
    """Keeps state across pages, since a heading's level depends on those before it."""

    def __init__(self) -> None:
        self._styles: Counter[tuple[float, bool]] = Counter()
        self._body_style = 0.0, False
        self._bookmarks: dict[str, int] = {}
        # The level of each series, such as "Note 1" and "Note 2", by its rank.
        self._series: dict[int, int] = {}
        # Those of the latest heading that has a bookmark or is one of a series.
        self._section_level = 0
        self._section_size = 0.0
        # The size and numbering depth of each heading that is still open, since that one.
        self._open: list[tuple[float, int]] = []
        self._page_box = EMPTY_BOX
        self._first: Block | None = None

    def start_page(self, page: PageLayout, first: Block | None, bookmarks: Iterable[Bookmark]) -> None:
        self._styles.update(page.styles)
        self._body_style = max(self._styles, key=self._styles.__getitem__, default=self._body_style)
        self._bookmarks = {_key(bookmark.title): bookmark.level for bookmark in bookmarks}
        self._page_box, self._first = page.box, first

    def level(self, block: Block, text: str, following: Block | None) -> int:
        """From 1 to 6, or 0 for a paragraph that is no heading."""
        if len(text) > MAX_CHARS or not block.may_be_heading:
            return 0
        body_size, body_bold = self._body_style
        bold, large = block.bold and not body_bold, block.size > LARGE * body_size
        in_header = not large and block.box.bottom < self._page_box.top + MARGIN * self._page_box.height
        is_sentence = text.endswith((".", ",", ";"))
        key = self._bookmarks and not in_header and (bold or large or not is_sentence) and _key(text)
        if key and (level := self._bookmarks.pop(key, 0)):
            return self._start_section(text, level, block)
        in_footer = block.box.top > self._page_box.bottom - MARGIN * self._page_box.height
        if in_footer or not (bold or large):
            return 0
        if (is_in_series := bool(_SERIES.match(text))) and not in_header:
            stands_out = True
        elif not _looks_like_title(block, text):
            stands_out = False
        elif bold and large:
            stands_out = True
        elif following is None or is_sentence or text[0].islower():
            stands_out = False
        elif bold:
            stands_out = block.size > MIN_BOLD_SIZE * body_size or (block is self._first and not in_header)
        else:
            # A figure's labels are often large too, but have no text under them.
            below = "".join(following.lines[:1])
            leads_text = following.content or len(below) > PROSE_CHARS or below[:1] == "•"
            stands_out = (
                following.size < block.size
                and not _FIGURE.match(below)
                and (bool(leads_text) or block.size > VERY_LARGE * body_size)
            )
        level = self._nested(block.size, text) if stands_out else 0
        return self._start_section(text, level, block) if level and is_in_series else level

    def _start_section(self, text: str, level: int, block: Block) -> int:
        """The headings that follow are nested under this one, unless they are larger."""
        if series := _SERIES.match(text):
            level = self._series_level(_RANKS[series[1].lower()], level)
        self._section_level, self._section_size, self._open = level, block.size, []
        return min(level, 6)

    def _series_level(self, rank: int, level: int) -> int:
        """The first of a series sets it. Generated bookmarks give its members all manner of levels."""
        highest = max((own + 1 for other, own in self._series.items() if other < rank), default=1)
        lowest = min((own - 1 for other, own in self._series.items() if other > rank), default=level)
        return self._series.setdefault(rank, max(highest, min(level, lowest)))

    def _nested(self, size: float, text: str) -> int:
        number = _SECTION_NUMBER.match(text)
        prominence = (round(size * 2) / 2, -number[0].count(".") if number else 0)
        if size > MIN_HIGHER_LEVEL_SIZE * self._section_size:
            self._section_level = 0
        while self._open and self._open[-1] <= prominence:
            self._open.pop()
        self._open.append(prominence)
        return min(self._section_level + len(self._open), 6)


def _looks_like_title(block: Block, text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return letters >= max(2, len(text) / 3) and not (
        block.has_wide_gap or CAPTION.match(text) or BULLET.match(text) or "://" in text
    )


def _key(title: str) -> str:
    """A bookmark often leaves out the number that its heading has."""
    return re.sub(r"[\W_]", "", _LABEL.sub("", title) or title).casefold()
