"""Convert a piece of markup as a whole page."""

from portside.convert.html.page import convert_html
from portside.convert.input import ConvertInput

URL = "https://site.test/docs/page"


def convert(markup, scope="page", **source):
    return convert_html(ConvertInput(markup.encode(), "text/html; charset=utf-8", URL, scope=scope, **source))


def text_of(markup):
    return convert(markup).text
