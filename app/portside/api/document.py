"""What every source of text yields, whether a page, a file, the browser or a provider."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

MAX_LINKS = 100


class Link(NamedTuple):
    text: str
    url: str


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
    # Where each `#fragment` of the source lands.
    anchors: Mapping[str, int] = field(default_factory=dict)
    # Where a first slice had better end, such as the starts of a feed's items.
    breaks: tuple[int, ...] = ()
    # Set when the page is not the content: an empty JavaScript shell, a bot wall, or a frame around another URL.
    obstacle: Literal["shell", "wall", "frame"] | None = None
    # Where the text is better had: the framed URL, or the page's own Markdown version.
    alternate_url: str | None = None
    # The origin sent `Cache-Control: no-store`, so a later fetch must not reuse this.
    no_store: bool = False

    def response_fields(self) -> dict[str, Any]:
        """What every entry about a response says."""
        return {"final_url": self.final_url, "status_code": self.status_code, "content_type": self.content_type}

    def with_warnings(self, *warnings: str) -> Self:
        return replace(self, warnings=(*self.warnings, *warnings))

    def cut_at(self, max_chars: int, setting: str) -> Self:
        """At most `max_chars` UTF-16 units of the text, with a warning that names the `setting` behind that limit."""
        if len(self.text) * 2 <= max_chars:
            return self
        units = self.text[: max_chars + 1].encode("utf-16-le", "replace")
        if len(units) <= max_chars * 2:
            return self
        text = units[: max_chars * 2].decode("utf-16-le", "ignore")
        return replace(
            self,
            text=text,
            truncated=True,
            anchors={name: at for name, at in self.anchors.items() if at < len(text)},
        ).with_warnings(f"The text was truncated at {max_chars:,} characters. To keep more, raise {setting}.")
