import json

import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from portside.api.errors import TooLargeError
from portside.convert.html.fragment import fragment_to_document, fragment_to_text
from portside.convert.html.metadata import read_metadata
from portside.convert.html.page import MAX_TAGS, convert_html
from portside.convert.input import ConvertInput
from tests.convert.html.pages import convert

PRICES = "今日价格 朱镕基"


@pytest.mark.parametrize(
    ("content_type", "head"),
    [
        ("text/html; charset=GBK", ""),
        ("text/html", '<meta charset="gbk">'),
        ('text/html; charset="gb2312"', ""),
        ("text/html; charset=nonsense", '<meta http-equiv="Content-Type" content="text/html; charset=gb2312">'),
    ],
)
def test_gbk(content_type, head):
    assert convert_html(ConvertInput(f"{head}<p>{PRICES}".encode("gbk"), content_type)).text == PRICES


def test_metadata_from_json_ld():
    article = {"@type": "NewsArticle", "headline": "Q&amp;A", "author": [{"@id": "#a"}, "Bo"]}
    graph = [{**article, "datePublished": "2025-03-04T23:00:00-05:00"}, {"@id": "#a", "@type": "Person", "name": "Al"}]
    markup = f'<title>Site</title><script type="application/ld+json">{json.dumps({"@graph": graph})}</script><p>x'
    document = convert(markup)
    assert (document.metadata.title, document.metadata.author, document.metadata.published) == (
        "Q&A",
        "Al, Bo",
        "2025-03-04",
    )
    assert read_metadata(turbohtml.parse(markup))[1] == {"newsarticle", "person"}


@pytest.mark.parametrize(
    "date",
    [
        '<meta name="date" content="March 4, 2025">',
        '<meta name="citation_date" content="2025/3/4">',
        '<meta name="date" content="2025-13-45"><time datetime="2025-03-04">Tuesday</time>',
    ],
)
def test_metadata_from_tags(date):
    head = (
        '<title>Tides | Port</title><meta property="og:site_name" content="Port"><meta name="author" content="By Al">'
    )
    document = convert(head + date)
    assert (document.metadata.title, document.metadata.author, document.metadata.published) == (
        "Tides",
        "Al",
        "2025-03-04",
    )


def test_the_pages_own_markdown_is_offered():
    document = convert('<link rel="alternate" type="text/markdown" href="page.md"><p>x')
    assert (document.metadata.alternate_url, document.notices.obstacle) == ("https://site.test/docs/page.md", None)


@pytest.mark.parametrize(
    "opening", ["<div>", "<b>", "<ul><li>", "<table><tr><td>", "<math><mrow>", "<pre>", "<h2><div>"]
)
def test_extreme_nesting_keeps_the_text(opening):
    assert "deep" in convert(opening * 3000 + "<mi>deep</mi>").text


def test_too_many_tags_are_refused():
    with pytest.raises(TooLargeError, match="format"):
        convert("<p>" * (MAX_TAGS + 1))


def test_fragments():
    assert (
        fragment_to_document('<title/><nav><a href="b">x</a></nav>', "https://a.test/").text == "[x](https://a.test/b)"
    )
    assert fragment_to_text("<b>Ti</b>des &amp; moon<br>pull<script>x</script>") == "Tides & moon pull"


TAGS = (  # noqa: SIM905
    "p, pre, code, table, tr, td, th, td colspan=2 rowspan=0, caption, li, ol, h2, b, sup, a href=#fn1, a href=/x, "
    "a name=fn1, li id=fn1, br, hr, div hidden, span class=sidenote, math, mfrac, svg, noscript, template id=B:0, "
    "div hidden id=S:0, div class=note, dt, button, div role=tab, div role=tabpanel, div role=table, div role=row, "
    "div role=cell, td class=blob-code, div class=cm-content, img alt=x src=y, object data=x, span class=katex, "
    "span class=ln, blockquote, template shadowrootmode=open, label class=footref"
).split(", ")
PIECES = [*(f"<{tag}>" for tag in TAGS), *(f"</{tag.split()[0]}>" for tag in TAGS), *["1", "word ", "[", "\n"] * 8]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_soup_of_tags_converts(markup):
    document = convert(markup)
    assert "\0" not in document.text
    assert all(0 <= at < len(document.text) for at in document.anchors.values())
