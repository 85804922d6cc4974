"""What the engines that are read as HTML share."""

from collections.abc import Iterable
from typing import ClassVar

import turbohtml
from turbohtml import Document, Element

from portside.api.errors import ProviderError
from portside.convert.decoding import decode
from portside.convert.html.dom import words
from portside.search.dates import iso_date
from portside.search.engine import Engine
from portside.search.model import BlockedError, EngineResponse, Hit, SearchResults


class HtmlEngine(Engine):
    needs_browser_tls = True
    # Selectors, never substrings: the scripts of a good page hold the same words.
    challenge: ClassVar[str]
    empty_marker: ClassVar[str]
    blocking_statuses: ClassVar[tuple[int, ...]] = (403, 429)

    def hits(self, document: Document) -> Iterable[Hit]:
        """The organic results."""
        raise NotImplementedError

    def is_challenge(self, document: Document) -> bool:
        return document.select_one(self.challenge) is not None

    def parse(self, page: EngineResponse) -> SearchResults:
        return self.read(page, parse_html(page))

    def read(self, page: EngineResponse, document: Document) -> SearchResults:
        if page.status < 300 and (hits := list(self.hits(document))):
            return SearchResults(hits)
        if self.is_challenge(document):
            raise BlockedError
        if page.status in self.blocking_statuses:
            raise BlockedError(f"Blocked with HTTP {page.status}.")
        if page.status >= 300:
            raise ProviderError(f"It answered HTTP {page.status}. Try again later.")
        if document.select_one(self.empty_marker) is None:
            raise ProviderError(
                "Its page has neither results nor a notice that there are none. Its layout may have changed."
            )
        return SearchResults([])


def parse_html(page: EngineResponse) -> Document:
    document = turbohtml.parse(decode(page.body, page.headers.get("content-type", "")), positions=False)
    document.remove("script, style, template")
    return document


def text_at(card: Element | Document, selector: str) -> str:
    found = card.select_one(selector)
    return "" if found is None else words(found)


def dated_hit(url: str, title: str, snippet: str, label: str) -> Hit:
    """A date that leads the snippet moves out of it, if it can be read."""
    published = iso_date(label)
    return Hit(url, title, snippet.removeprefix(label).lstrip(" ·-—") if published else snippet, published)


def navigation_headers(endpoint: str, language: str | None = None) -> dict[str, str]:
    """The headers of a search that was typed into the engine's own page."""
    scheme, _, rest = endpoint.partition("://")
    headers = {"referer": f"{scheme}://{rest.partition('/')[0].rpartition('@')[2]}/", "sec-fetch-site": "same-origin"}
    if language:
        base = language.partition("-")[0]
        headers["accept-language"] = language if base == language else f"{language},{base};q=0.9"
    return headers
