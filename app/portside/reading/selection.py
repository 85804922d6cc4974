"""The arguments and the result of a read."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from portside.api.entries import CacheSlice, OutlineItem, Passage
from portside.store.item import Item

# A match is weak below this score, where 1 is for a sentence that has all of the query.
WEAK_MATCH = 0.45
_MAX_LISTED, _MAX_LISTED_CHARS = 14, 60


@dataclass(frozen=True, kw_only=True)
class Selection:
    """At most one of the five ways to read. With none, it is a slice."""

    query: str | None = None
    # With a query: other words that the answer probably uses.
    terms: str | None = None
    find: str | None = None
    outline: bool = False
    section: str | None = None
    pages: str | None = None
    offset: int | None = None
    limit: int | None = None
    # False leaves out the addresses of links. Offsets count them all the same.
    links: bool = True
    # The URL as the caller gave it, and its #fragment.
    url: str | None = None
    fragment: str = ""
    # The caller came with an id, so it has had the start of the text.
    by_id: bool = False
    # The tool that a hint tells the caller to go on with.
    tool: str = "fetch"

    @property
    def is_slice(self) -> bool:
        return not (self.query or self.find or self.outline or self.section or self.pages is not None)

    def next_call(self, item: Item, **args: object) -> str:
        return next_call(self.tool, cacheId=item.id, **args, links=None if self.links else False)


@dataclass
class Excerpt:
    content: str = ""
    passages: list[Passage] | None = None
    outline: list[OutlineItem] | None = None
    matches: int | None = None
    cache_slice: CacheSlice | None = None
    warnings: list[str] = field(default_factory=list)
    # It stands outside the text that MCP marks as untrusted, so nothing that a page wrote may be in it.
    hint: str | None = None
    # These two are set when the content is only a part of the text.
    cache_id: str | None = None
    content_length: int | None = None


def next_call(tool: str, **args: object) -> str:
    given = {name: value for name, value in args.items() if value is not None}
    return f"Next: {tool} {json.dumps(given, ensure_ascii=False)}"


def weak_match_warning(
    titles: Iterable[str], opening: str = "The match is weak, so this may not be the answer."
) -> str:
    """`titles` are the source's own headings and index entries, the nearest first."""
    listed = list(dict.fromkeys(title[:_MAX_LISTED_CHARS] for title in titles if title))[:_MAX_LISTED]
    nearest = f" Its nearest headings and index entries are: {'; '.join(listed)}" if listed else ""
    return f"{opening} Ask again with terms, in the source's own words.{nearest}"


def truncation_warning(item: Item) -> str:
    return f"Only a part was searched: the text is cut after {item.paged.length:,} characters."


def warn_of_omitted_match(excerpt: Excerpt, item: Item, asked: Selection, subject: str) -> None:
    """`subject` is such as "The best match is"."""

    def whole_page(url: str) -> str:
        links = None if asked.links else False
        return next_call(
            "fetch", url=url, scope="page", query=asked.query, terms=asked.terms, find=asked.find, links=links
        )

    notice = f"{subject} in the part of the page that scope main left out."
    # A page chooses where it redirects to, so only the caller's own URL may go into a hint.
    if asked.url and not excerpt.hint:
        excerpt.hint = f"To read the text that was left out, keep your other arguments. {whole_page(asked.url)}"
    excerpt.warnings.append(f"{notice} {whole_page(item.document.metadata.url)}")
