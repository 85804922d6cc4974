"""A web page as a Document, in three steps: prepare the tree, keep its main content, write it out."""

import re
from dataclasses import replace
from typing import NamedTuple

import turbohtml
from turbohtml import Element

from portside.api.errors import TooLargeError
from portside.convert.decoding import decoded
from portside.convert.html import comments
from portside.convert.html.clean import code, deferred, footnotes, inline, math, tags, widgets
from portside.convert.html.clean.hidden import remove_hidden
from portside.convert.html.clean.styles import inline_text_styles, read_sheets, shifted_by_style
from portside.convert.html.crawl_hints import with_crawl_hints
from portside.convert.html.dom import ClassIndex, attr, is_longer
from portside.convert.html.metadata import read_metadata
from portside.convert.html.navigation import with_navigation
from portside.convert.html.obstacles import find_obstacle, later_redirect, read_signals
from portside.convert.html.omitted import Extraction
from portside.convert.html.write.markdown import write_markdown
from portside.convert.input import ConvertInput
from portside.document.model import Document, Metadata, Notices
from portside.urls import is_web, resolve

MAX_TAGS = 1_000_000
# A page is mostly hidden when it hides this much text, and this many times what it shows.
MUCH_HIDDEN_CHARS, HIDDEN_PER_SHOWN = 2000, 3

_MOSTLY_HIDDEN = "Most of this page's text is hidden and was left out. A script may show it: try backend browser."
_OPEN_FRAME = re.compile(r"<iframe[^<>]*>(?=\s*</noscript)")
_SELF_CLOSED = re.compile(rb"<(a|div|span|p|title|script|style|iframe|textarea|i|b|em|strong)(\s[^<>]*)?/>")


class HtmlPage(NamedTuple):
    # Only what a person can see, with code, maths and footnotes in one form each.
    body: Element
    metadata: Metadata
    notices: Notices
    footnotes: dict[str, Element]
    # How many comments it says that it has.
    comment_count: int


def convert_html(source: ConvertInput) -> Document:
    page = prepare(source)
    if source.scope != "main" or page.notices.obstacle:
        return finish(page)
    # The model needs NumPy, which a feed or a search snippet should not have to load.
    from portside.convert.html.main_content import keep_main_content

    return finish(page, keep_main_content(page.body, page.metadata.title))


def prepare(source: ConvertInput) -> HtmlPage:
    tree, charset_warnings = _parse(source)
    base_url = tree.base_url(source.url)
    (metadata, kinds), signals = read_metadata(tree), read_signals(tree, base_url)
    alternate = tree.select_one("link[rel~=alternate i][type^='text/markdown' i][href]")
    markdown_url = resolve(attr(alternate, "href"), base_url) if alternate else ""
    declared_comments = comments.declared_count([script.text for script in tree.select("script[type*='ld+json']")])

    body = tree.select_one("body, frameset") or Element("body")
    deferred.place_streamed(body)
    deferred.open_inline_frames(body)
    styles = [style.text for style in tree.select("style:not(noscript *, template *, [media=print], [media*=max-])")]
    has_linked_sheet = tree.select_one("link[rel~=stylesheet i]") is not None
    deferred.open_shadow_roots(body)
    classes = ClassIndex(body)
    metadata = with_crawl_hints(
        tree, with_navigation(tree, replace(metadata, url=source.url, base_url=base_url), kinds)
    )
    # Formulas and notes come before hidden text is removed, since a page often hides their source.
    math.normalise_math(body, classes)
    widgets.name_icons(body)
    widgets.list_variants(body)
    tags.remove_non_text(body, classes)
    deferred.resolve_noscript(body)
    footnotes.link_footnotes(body, source.url)
    widgets.mark_tasks(body)
    sheets = read_sheets(body, styles, classes)
    hidden = remove_hidden(body, classes, sheets, signals.scripts, has_linked_sheet)
    widgets.read_diagrams(body)
    obstacle = find_obstacle(body, metadata.title, signals, source, base_url, hidden)
    code.normalise_code(body, classes)
    inline_text_styles(body, sheets)
    inline.mark_raised(shifted_by_style(body, sheets))
    inline.mark_struck(body, classes)
    tags.keep_line_breaks(body, classes)
    tags.flatten_layout_tables(body)
    tags.label_tabs(body, classes)
    tags.correct_tags(body)
    tags.link_cards(body)
    inline.separate_neighbours(body, classes)
    is_mostly_hidden = hidden > MUCH_HIDDEN_CHARS and not is_longer(body, hidden // HIDDEN_PER_SHOWN)
    notices = Notices(
        warnings=(f"Removed {hidden:,} character{'s' * (hidden > 1)} of hidden text.",) if hidden else (),
        uncertainty=((obstacle.explanation,) if obstacle else (_MOSTLY_HIDDEN,) * is_mostly_hidden)
        + (() if obstacle else later_redirect(body, signals, source.url, base_url))
        + charset_warnings,
        obstacle=obstacle.kind if obstacle else None,
    )
    alternate_url = (obstacle and obstacle.target) or (markdown_url if is_web(markdown_url) else None)
    comment_count = comments.shown_count(body, source.url) or declared_comments
    metadata = replace(metadata, alternate_url=alternate_url)
    return HtmlPage(body, metadata, notices, footnotes.copy_notes(body), comment_count)


def finish(page: HtmlPage, extraction: Extraction | None = None) -> Document:
    extraction = extraction or Extraction()
    footnotes.restore_notes(page.body, page.footnotes)
    missing = comments.missing_comments(page.body, extraction.dropped, page.comment_count)
    omitted = extraction.omitted_text(page.body)
    tags.shape_blocks(page.body)
    written = write_markdown(page.body, page.metadata.base_url, page.metadata.url)
    is_blank = not (written.text or page.notices.obstacle or _MOSTLY_HIDDEN in page.notices.uncertainty)
    uncertainty = (*["The page shows no text."] * is_blank, *page.notices.uncertainty, extraction.uncertainty)
    metadata = replace(page.metadata, links=written.metadata.links, omitted=omitted)
    notices = replace(page.notices, uncertainty=tuple(filter(None, uncertainty)))
    return replace(written, metadata=metadata, notices=notices).with_warnings(*extraction.warnings(omitted), *missing)


def _parse(source: ConvertInput) -> tuple[turbohtml.Document, tuple[str, ...]]:
    """The tree, and any doubts about its charset."""
    if len(source.body) > MAX_TAGS and source.body.count(b"<") > MAX_TAGS:
        raise TooLargeError(f"The page has more than {MAX_TAGS:,} tags. To read its source, set format to raw.")
    markup = source.body
    if "xhtml" in source.content_type.lower():
        # HTML would leave `<title/>` open, to swallow the rest of the page.
        markup = _SELF_CLOSED.sub(rb"<\1\2></\1>", markup)
    text, doubts = decoded(markup, source.content_type, source.url, is_page=True)
    tree = _tree_of(text)
    # A browser skips a `noscript`, so a frame that is left open in one does not swallow the page there.
    if any("</noscript" in frame.text for frame in tree.select("noscript iframe")):
        tree = _tree_of(_OPEN_FRAME.sub(r"\g<0></iframe>", text))
    return tree, doubts


def _tree_of(markup: str) -> turbohtml.Document:
    return turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)
