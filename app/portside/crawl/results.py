"""The pages that one call has to answer from, and when they are enough."""

from dataclasses import dataclass, field

from portside.crawl.crawler import Stop, Visit
from portside.crawl.frontier import Frontier
from portside.crawl.scoring import Evidence
from portside.crawl.sections import as_section
from portside.crawl.state import KeptPage
from portside.document import edit
from portside.document.model import Document

# A crawl stops early once it has read so many pages, and so many after the best one,
_LEAST_PAGES, _PATIENCE = 7, 4
# if one place there has this share of the query, and its merit is this far above what any unread page promises.
_SURE, _MARGIN = 0.5, 2.25
# Passages come from at most so many pages, each at most this far below the best one's merit.
_MOST_QUOTED, _QUOTED_GAP = 6, 0.8


@dataclass
class Page:
    kept: KeptPage
    section: Document | None
    evidence: Evidence = field(default_factory=Evidence)
    is_new: bool = True
    # Its merit, by this version of the weights.
    merit: float = 0
    weighed_by: int = 0

    @property
    def size(self) -> int:
        return len(self.section.text) if self.section else 0


class Collection:
    shape = staticmethod(as_section)

    def __init__(self, frontier: Frontier, room: int, *, in_order: bool) -> None:
        """`room` is in characters. With `in_order`, pages stay in the order of their reading, whatever their merit."""
        self.pages: list[Page] = []
        self._frontier, self._weights = frontier, frontier.weights
        self._room, self._in_order = room, in_order
        self.is_full = False

    def keep(self, visit: Visit) -> None:
        section = visit.document
        if section or visit.error:
            kept = KeptPage(url=visit.url, error=visit.error)
            if section:
                kept.title, kept.cut = section.metadata.title, section.notices.cut
            self.pages.append(Page(kept, section, visit.evidence))
            self._make_room()

    def has_enough(self) -> Stop | None:
        if self.is_full:
            return "max_pages"
        return "answered" if self._is_answered() else None

    def merit(self, page: Page) -> float:
        if self._weights and page.weighed_by != self._weights.version:
            page.merit, page.weighed_by = page.evidence.merit(self._weights), self._weights.version
        return page.merit

    def best_first(self) -> list[Page]:
        return sorted(self.pages, key=lambda page: (bool(self._weights and page.kept.error), -self.merit(page)))

    def likeliest(self) -> list[Page]:
        """The pages to quote from."""
        pages = [page for page in self.best_first() if page.section][:_MOST_QUOTED]
        return [page for page in pages if self.merit(page) >= self.merit(pages[0]) - _QUOTED_GAP]

    def in_text(self) -> list[Page]:
        return [page for page in (self.pages if self._in_order else self.best_first()) if page.section]

    def _make_room(self) -> None:
        """The worst pages lose their text first, and among equals those that an earlier call's id still holds."""
        excess = sum(page.size for page in self.pages) - self._room
        if excess <= 0:
            return
        # A search can trade a worse page for a better one. Any other crawl would only lose what it reads next.
        self.is_full |= not self._weights and sum(page.size for page in self.pages if page.is_new) > self._room
        latest_first = self.pages[::-1]
        for page in sorted(latest_first, key=lambda page: (self.merit(page), page.is_new)):
            if excess > 0 and page.section:
                if page.size > excess and sum(other.size for other in self.pages) == page.size:
                    page.section = edit.truncate(page.section, self._room, "cache.max_chars")
                    page.kept.cut = page.section.notices.cut
                    return
                excess -= page.size
                page.section = None

    def _is_answered(self) -> bool:
        new = [page for page in self.pages if page.is_new]
        if not self._weights or self._in_order or len(new) < _LEAST_PAGES:
            return False
        best = max(self.pages, key=self.merit)
        if any(page is best for page in new[-_PATIENCE:]):
            return False
        sure = best.evidence.best_places(self._weights)[0]
        return sure >= _SURE and self._frontier.best_promise() < self.merit(best) - _MARGIN
