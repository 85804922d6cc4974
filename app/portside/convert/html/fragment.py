"""HTML that is all content, such as a feed's item, a book's chapter or a search snippet."""

import turbohtml

from portside.convert.html.page import convert_html
from portside.convert.source import Source


def fragment_to_markdown(markup: str, base_url: str = "") -> str:
    return convert_html(
        Source(markup.encode(errors="replace"), "text/html; charset=utf-8", base_url, scope="page")
    ).text


def fragment_to_text(markup: str) -> str:
    """The words alone, on one line."""
    root = turbohtml.parse_fragment(markup, positions=False).remove("script, style, template")
    for block in root.select("br, p, div, li, tr, td, th, h1, h2, h3, h4, h5, h6"):
        block.insert_before(turbohtml.Text(" "))
        block.insert_after(turbohtml.Text(" "))
    return " ".join(root.text.split())
