"""HTML that is all content, such as a feed's item, a book's chapter or a search snippet."""

import turbohtml

from portside.convert.html.dom import BLOCKS, words
from portside.convert.html.page import convert_html
from portside.convert.input import ConvertInput
from portside.document.model import Document


def fragment_to_document(markup: str, base_url: str = "") -> Document:
    # Feeds and books are XML, where any tag may close itself.
    content_type = "application/xhtml+xml; charset=utf-8"
    return convert_html(ConvertInput(markup.encode(errors="replace"), content_type, base_url, scope="page"))


def fragment_to_text(markup: str) -> str:
    """The words alone, on one line."""
    root = turbohtml.parse_fragment(markup, positions=False).remove("script, style, template, rt, rp")
    for block in root.select(f"{BLOCKS}, br"):
        block.insert_before(turbohtml.Text(" "))
        block.insert_after(turbohtml.Text(" "))
    return words(root)
