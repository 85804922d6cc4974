"""What every source of text yields, whether a page, a file, the browser or a provider."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

MAX_LINKS = 100


class Link(NamedTuple):
    text: str
    url: str


class Definition(NamedTuple):
    """An entry of a definition list. Its terms run from `start` to `body`, and each place is the start of a line."""

    start: int
    body: int
    end: int


@dataclass(frozen=True)
class Document:
    """Positions in here are indexes into `text`; they become UTF-16 offsets only in a reply."""

    text: str
    title: str | None = None
    author: str | None = None
    published: str | None = None
    links: tuple[Link, ...] = ()
    final_url: str = ""
    status_code: int = 200
    content_type: str = ""
    # What was done to the text or left out of it.
    warnings: tuple[str, ...] = ()
    # Why the text may not be what a person would see.
    uncertainty: tuple[str, ...] = ()
    truncated: bool = False
    # Where the text stops, and at which limit. It is among the warnings too, but every later read must repeat it.
    cut: str = ""
    # The pages that the text lacks, and that a fetch of just those would give.
    unread_pages: tuple[int, ...] = ()
    # The visible text that `scope: main` left out. None for anything but a page that we converted.
    omitted: str | None = None
    # The page that follows this one in a thread, an article or a list.
    next_url: str | None = None
    # For a crawl: the text and the written address of every link of the whole page, and what to resolve against.
    # Plain pairs cross from a worker ten times as fast as `Link`s.
    hrefs: tuple[tuple[str, str], ...] = ()
    base_url: str = ""
    canonical_url: str | None = None
    # The page asks robots not to follow its links.
    nofollow: bool = False
    # Where each `#fragment` of the source lands.
    anchors: Mapping[str, int] = field(default_factory=dict)
    # In the order of the text. One may lie in another, as a method does in its class.
    definitions: tuple[Definition, ...] = ()
    # Where a first slice had better end, such as the starts of a feed's items.
    breaks: tuple[int, ...] = ()
    # Set when the page is not the content: an empty JavaScript shell, a bot wall, or a frame around another URL.
    obstacle: Literal["shell", "wall", "frame"] | None = None
    # Where the text is better had: the framed URL, or the page's own Markdown version.
    alternate_url: str | None = None
    # A later fetch must not reuse this: the origin forbids it, or more time would have given more.
    no_store: bool = False
    # Each heading is a sheet's name, and cells hold no Markdown emphasis.
    is_workbook: bool = False
    # It was read with headers, a login or a session, so neither it nor its URL may leave this service.
    is_personal: bool = False
    # What the tool that made it needs to go on from it, as JSON.
    state: str = ""
    # How many seconds a 429 or a 503 asks us to stay away.
    retry_after: float | None = None

    def response_fields(self) -> dict[str, Any]:
        """What every entry about a response says."""
        return {"final_url": self.final_url, "status_code": self.status_code, "content_type": self.content_type}

    def lacks(self, pages: tuple[range, ...]) -> bool:
        """Whether any of these pages is unread. To name none is to ask for all."""
        return any(not pages or any(number in each for each in pages) for number in self.unread_pages)

    def with_warnings(self, *warnings: str) -> Self:
        return replace(self, warnings=(*self.warnings, *warnings))

    def with_cut(self, notice: str) -> Self:
        return replace(self, truncated=True, cut=notice).with_warnings(notice)

    def cut_at(self, max_chars: int, setting: str) -> Self:
        """At most `max_chars` UTF-16 units of the text, with a warning that names the `setting` behind that limit."""
        if len(self.text) * 2 <= max_chars:
            return self
        units = self.text[: max_chars + 1].encode("utf-16-le", "replace")
        if len(units) <= max_chars * 2:
            return self
        text = units[: max_chars * 2].decode("utf-16-le", "ignore")
        anchors = {name: at for name, at in self.anchors.items() if at < len(text)}
        notice = f"The text was truncated at {max_chars:,} characters. To keep more, raise {setting}."
        return replace(self, text=text, anchors=anchors).with_cut(notice)
