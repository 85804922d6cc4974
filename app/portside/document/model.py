"""What every source of text yields, whether a page, a file, the browser or a provider."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple, Self

from portside.document.table import Table

MAX_LINKS = 100
# So few belong to any document's fixed overhead, which a cache bounds by its number of entries.
_UNCOUNTED_SPANS = 50
# About the memory of a span or a link: its tuple, its numbers and its strings.
_BYTES_PER_TUPLE = 200

SpanKind = Literal["heading", "page", "link", "image", "code", "math", "definition", "anchor", "item"]


class Span(NamedTuple):
    """A range of the text. An anchor is where a `#fragment` lands, and an item where a slice had better end."""

    kind: SpanKind
    start: int
    end: int
    # A heading's level, a page's number, a URL, a code block's language, or an anchor's name.
    value: str | int = ""
    # Where a link's words end, at its `]` or `>`, or the terms of a definition.
    label_end: int = 0
    # A heading's words, without markup.
    title: str = ""


class Link(NamedTuple):
    text: str
    url: str


@dataclass(frozen=True)
class Metadata:
    title: str | None = None
    author: str | None = None
    published: str | None = None
    # The first distinct links of the text.
    links: tuple[Link, ...] = ()
    # The page that follows this one in a thread, an article or a list.
    next_url: str | None = None
    # For a crawl: the text and the written address of every link of the whole page, and what to resolve against.
    # Plain pairs cross from a worker ten times as fast as `Link`s.
    hrefs: tuple[tuple[str, str], ...] = ()
    base_url: str = ""
    canonical_url: str | None = None
    # Addresses that only a script should follow, as with `data-method`, and those of the page in other languages.
    action_hrefs: tuple[str, ...] = ()
    translations: tuple[str, ...] = ()
    # The URLs of the indexes that the page's generator writes, such as Sphinx's objects.inv.
    indexes: tuple[str, ...] = ()
    # Its content has a sign-in form.
    asks_password: bool = False
    # The page asks robots not to follow its links.
    nofollow: bool = False
    # Where the text is better had: the framed URL, or the page's own Markdown version.
    alternate_url: str | None = None
    # The visible text that `scope: main` left out. None for anything but a page that we converted.
    omitted: str | None = None
    # Where the text came from, and the type that it was converted from.
    url: str = ""
    content_type: str = ""


@dataclass(frozen=True)
class Notices:
    # What was done to the text or left out of it.
    warnings: tuple[str, ...] = ()
    # Why the text may not be what a person would see.
    uncertainty: tuple[str, ...] = ()
    truncated: bool = False
    # Where the text stops, and at which limit. It is among the warnings too, but every later read must repeat it.
    cut: str = ""
    # The pages that the text lacks, and that a fetch of just those would give.
    unread_pages: tuple[int, ...] = ()
    # More time would have given more, so a later fetch must not reuse it.
    is_incomplete: bool = False
    # Set when the page is not the content: an empty JavaScript shell, a bot wall, or a frame around another URL.
    obstacle: Literal["shell", "wall", "frame"] | None = None


@dataclass(frozen=True)
class Document:
    """Positions in here are indexes into `text`; they become UTF-16 offsets only in a reply."""

    text: str
    # By their starts. One may lie in another, as a link does in a heading.
    spans: tuple[Span, ...] = ()
    tables: tuple[Table, ...] = ()
    metadata: Metadata = field(default_factory=Metadata)
    notices: Notices = field(default_factory=Notices)

    def spans_of(self, *kinds: SpanKind) -> list[Span]:
        return [span for span in self.spans if span.kind in kinds]

    @property
    def anchors(self) -> dict[str, int]:
        """Where each `#fragment` lands. Of equal names, the first wins."""
        anchors: dict[str, int] = {}
        for span in self.spans_of("anchor"):
            anchors.setdefault(str(span.value), span.start)
        return anchors

    @property
    def weight(self) -> int:
        """About the bytes that it holds beside its text."""
        tuples = max(len(self.spans) - _UNCOUNTED_SPANS, 0) + len(self.tables) + len(self.metadata.hrefs)
        cells = sum(len(table.packed) for table in self.tables)
        return _BYTES_PER_TUPLE * tuples + cells + 2 * len(self.metadata.omitted or "")

    def lacks(self, pages: tuple[range, ...]) -> bool:
        """Whether any of these pages is unread. To name none is to ask for all."""
        return any(not pages or any(number in each for each in pages) for number in self.notices.unread_pages)

    def with_metadata(self, **changes: Any) -> Self:
        return replace(self, metadata=replace(self.metadata, **changes))

    def with_notices(self, **changes: Any) -> Self:
        return replace(self, notices=replace(self.notices, **changes))

    def with_warnings(self, *warnings: str) -> Self:
        return self.with_notices(warnings=(*self.notices.warnings, *warnings))

    def with_cut(self, notice: str) -> Self:
        return self.with_notices(truncated=True, cut=notice).with_warnings(notice)

    def __getstate__(self) -> dict[str, Any]:
        # Plain tuples cross from a worker several times as fast as named ones.
        return vars(self) | {"spans": list(map(tuple, self.spans))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, spans=tuple(map(partial(tuple.__new__, Span), state["spans"])))
