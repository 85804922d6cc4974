"""What the providers' readers share in making a Document. Runs in a worker."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import urljoin

from portside.api.document import MAX_LINKS, Document, Link
from portside.api.errors import ProviderError
from portside.convert.markdown import links_in, one_line
from portside.reading.blocks import Kind, scan_blocks

MAX_LABEL_CHARS = 500

# A link's destination, and its title if it has one.
_DESTINATION = re.compile(r'(?<=\]\()([^\s()<>#][^\s()<>]*+)(?: "[^"\n]{0,500}")?(?=\))')
# Enough to find MAX_LINKS distinct ones among repeats and images.
_MAX_RESOLVED = 20 * MAX_LINKS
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
    found = _links(page.text[: order.max_chars], page.final_url or order.url, links)
    # Both providers take any short page for a block, a plain "Not found" included.
    obstacle = None if page.status_code in _GONE else page.obstacle
    return replace(page, text=text, links=found, obstacle=obstacle).cut_at(order.max_chars, order.max_chars_setting)


def _links(markdown: str, base_url: str, others: Iterable[Link]) -> tuple[Link, ...]:
    """The text's own links come first."""

    def absolute(url: str) -> str:
        with suppress(ValueError):
            return urljoin(base_url, url)
        return ""

    prose = "\n".join(markdown[block.start : block.end] for block in scan_blocks(markdown) if block.kind != Kind.CODE)
    resolved = _DESTINATION.sub(lambda match: absolute(match[1]), prose, count=_MAX_RESOLVED)
    found = {link.url: link for link in links_in(resolved)}
    for link in others:
        if len(found) < MAX_LINKS and link.url and (url := absolute(link.url)).startswith(("http://", "https://")):
            found.setdefault(url, Link(link.text, url))
    return tuple(found.values())
