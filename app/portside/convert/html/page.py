"""A web page as a Document, in three steps: prepare the tree, keep its main content, write it out."""

import re
from dataclasses import dataclass

import turbohtml
from turbohtml import Element

from portside.api.document import Document
from portside.api.errors import TooLargeError
from portside.convert.decoding import decode
from portside.convert.html import deferred, footnotes, pieces, tidy
from portside.convert.html.code_blocks import normalise_code
from portside.convert.html.dom import attr, is_longer
from portside.convert.html.hidden import remove_hidden
from portside.convert.html.icons import name_icons
from portside.convert.html.lists import label_lists
from portside.convert.html.markdown import write_markdown
from portside.convert.html.maths import normalise_maths
from portside.convert.html.metadata import Metadata, read_metadata
from portside.convert.html.obstacles import Obstacle, find_obstacle, read_signs
from portside.convert.html.tables import flatten_layout_tables
from portside.convert.html.urls import is_web, resolve
from portside.convert.source import Source

MAX_TAGS = 1_000_000
# A page is mostly hidden when it hides this much text, and this many times what it shows.
MUCH_HIDDEN_CHARS, HIDDEN_PER_SHOWN = 2000, 3

_MOSTLY_HIDDEN = "Most of this page's text is hidden and was left out. A script may show it: try backend browser."
_SELF_CLOSED = re.compile(rb"<(a|div|span|p|title|script|style|iframe|textarea|i|b|em|strong)(\s[^<>]*)?/>")


@dataclass
class HtmlPage:
    # Only what a person can see, with code, maths and footnotes in one form each.
    body: Element
    url: str
    base_url: str
    metadata: Metadata
    hidden_chars: int
    is_mostly_hidden: bool
    obstacle: Obstacle | None
    markdown_url: str | None
    notes: dict[str, Element]
    # Why more than the main content was kept.
    doubt: str | None = None

    @property
    def title(self) -> str | None:
        return self.metadata.title

    @property
    def kinds(self) -> frozenset[str]:
        """What the page declares itself to be: og:type and each JSON-LD @type, in lower case."""
        return self.metadata.kinds


def convert_html(source: Source) -> Document:
    page = prepare(source)
    if source.scope == "main" and not page.obstacle:
        # The model needs NumPy, which a feed or a search snippet should not have to load.
        from portside.convert.html.main_content import keep_main_content

        page.doubt = keep_main_content(page.body, page.title)
    return finish(page)


def prepare(source: Source) -> HtmlPage:
    tree = _parse(source)
    base_url = tree.base_url(source.url)
    metadata, signs = read_metadata(tree), read_signs(tree, base_url)
    sheets = [style.text for style in tree.select("style:not(noscript *, template *, [media=print], [media*=max-])")]
    alternate = tree.select_one("link[rel~=alternate i][type^='text/markdown' i][href]")
    markdown_url = resolve(attr(alternate, "href"), base_url) if alternate else ""

    body = tree.select_one("body, frameset") or Element("body")
    deferred.place_streamed(body)
    deferred.open_shadow_roots(body)
    # Formulas and notes come before hidden text is removed, since a page often hides their source.
    normalise_maths(body)
    name_icons(body)
    tidy.remove_non_text(body)
    deferred.settle_noscript(body)
    footnotes.link_footnotes(body, source.url)
    hidden_chars = remove_hidden(body, sheets, signs.scripts)
    obstacle = find_obstacle(body, metadata.title, signs, source, base_url, hidden_chars)
    normalise_code(body)
    tidy.keep_line_breaks(body)
    flatten_layout_tables(body)
    tidy.label_tabs(body)
    tidy.claim_call_outs(body)
    tidy.link_cards(body)
    pieces.mark_struck(body)
    pieces.separate_pieces(body)
    return HtmlPage(
        body=body,
        url=source.url,
        base_url=base_url,
        metadata=metadata,
        hidden_chars=hidden_chars,
        is_mostly_hidden=hidden_chars > MUCH_HIDDEN_CHARS and not is_longer(body, hidden_chars // HIDDEN_PER_SHOWN),
        obstacle=obstacle,
        markdown_url=markdown_url if is_web(markdown_url) else None,
        notes=footnotes.copy_notes(body),
    )


def finish(page: HtmlPage) -> Document:
    footnotes.restore_notes(page.body, page.notes)
    label_lists(page.body)
    tidy.shape_blocks(page.body)
    written = write_markdown(page.body, page.base_url, page.url)
    obstacle, hidden = page.obstacle, page.hidden_chars
    notice = obstacle.explanation if obstacle else _MOSTLY_HIDDEN if page.is_mostly_hidden else None
    notice = notice or (None if written.text else "The page shows no text.")
    return Document(
        text=written.text,
        title=page.title,
        author=page.metadata.author,
        published=page.metadata.published,
        links=written.links,
        anchors=written.anchors,
        warnings=(f"Removed {hidden:,} character{'s' * (hidden > 1)} of hidden text.",) if hidden else (),
        uncertainty=tuple(filter(None, (notice, page.doubt))),
        obstacle=obstacle.kind if obstacle else None,
        alternate_url=(obstacle.target if obstacle else None) or page.markdown_url,
    )


def _parse(source: Source) -> turbohtml.Document:
    if len(source.body) > MAX_TAGS and source.body.count(b"<") > MAX_TAGS:
        raise TooLargeError(f"The page has more than {MAX_TAGS:,} tags. To read its source, set format to raw.")
    markup = source.body
    if "xhtml" in source.content_type.lower():
        # HTML would leave `<title/>` open, to swallow the rest of the page.
        markup = _SELF_CLOSED.sub(rb"<\1\2></\1>", markup)
    return turbohtml.parse(decode(markup, source.content_type), positions=False, allow_declarative_shadow_roots=False)
