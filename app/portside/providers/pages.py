"""What the providers' readers share in making a Document. Runs in a worker."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import urljoin

from portside.api.errors import ProviderError
from portside.document import edit
from portside.document.markdown import one_line
from portside.document.model import MAX_LINKS, Document, Link
from portside.document.parse import parse

MAX_LABEL_CHARS = 500

_GONE = (404, 410)


@dataclass(frozen=True)
class Order:
    """What was asked of the provider."""

    url: str
    format: Literal["markdown", "raw"]
    scope: Literal["main", "page"]
    max_chars: int
    max_chars_setting: str


def label(text: str) -> str | None:
    """A title, an author or a link's text."""
    return one_line(text[:MAX_LABEL_CHARS]) or None


def finish(
    service: str, order: Order, page: Document, *, html: str = "", cause: str = "", links: Iterable[Link] = ()
) -> Document:
    """The Markdown `page` in the format and within the size ordered. `cause` is why the provider gave up, if it did."""
    text = html if order.format == "raw" and html else page.text
    if not text.strip() and page.status_code < 400:
        raise ProviderError(
            f"{service} got no text from the page{f' ({cause})' if cause else ''}. Try another backend."
        )
    if order.format == "raw" and text and not html:
        page = page.with_warnings(
            f"{service} sent no HTML, so this is Markdown. For the source, use the direct backend."
        )
    parsed = parse(page.text, page.final_url or order.url)
    page = replace(page, text=text) if text != page.text else replace(page, spans=parsed.spans, tables=parsed.tables)
    page = page.with_metadata(links=_links(parsed.metadata.links, page.final_url or order.url, links))
    # Both providers take any short page for a block, a plain "Not found" included.
    page = page.with_notices(obstacle=None) if page.status_code in _GONE else page
    return edit.truncate(page, order.max_chars, order.max_chars_setting)


def _links(own: Iterable[Link], base_url: str, others: Iterable[Link]) -> tuple[Link, ...]:
    """The text's own links come first."""
    found = {link.url: link for link in own}
    for link in others:
        with suppress(ValueError):
            url = urljoin(base_url, link.url)
            if len(found) < MAX_LINKS and link.url and url.startswith(("http://", "https://")):
                found.setdefault(url, Link(link.text, url))
    return tuple(found.values())
