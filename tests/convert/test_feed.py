import html

import pytest

from tests.support.documents import converted

URL = "https://port.test/news/feed.xml"
ITEM = """<item><title>Crane &amp; berth</title><link>/crane</link><author>Ada</author>
<pubDate>Tue, 03 Mar 2026 10:00:00 GMT</pubDate><category>Cargo</category><category>Works</category>
<description><![CDATA[<h1>Plan</h1><p>See <a href="map">the map</a> at the café.</p>]]></description></item>"""
EXPECTED = """# Port news

Home: https://port.test/
Feed: https://port.test/news/feed.xml
Updated: 2026-03-04

All that moves.

## 1. Crane & berth

2026-03-03 · Ada · <https://port.test/crane>
Categories: Cargo, Works

### Plan

See [the map](https://port.test/map) at the café."""


def rss(items=ITEM):
    return f"""<rss version="2.0"><channel><title>Port news</title><link>https://port.test/</link>
<lastBuildDate>Wed, 04 Mar 2026 10:00:00 GMT</lastBuildDate><description>All that moves.</description>
{items}</channel></rss>"""


def item(title, body=""):
    return f"<item><title>{title}</title><description>{html.escape(body)}</description></item>"


def read(xml, encoding="utf-8", **options):
    return converted(xml.encode(encoding), url=URL, **options)


@pytest.mark.parametrize("content_type", ["application/rss+xml", "text/html", "text/plain", ""])
def test_a_feed_under_any_text_type(content_type):
    document = read(rss(), content_type=content_type)
    assert (document.text, document.metadata.title, document.metadata.links) == (EXPECTED, "Port news", ())


@pytest.mark.parametrize(
    ("xml", "encoding"),
    [
        ('\r\n<?xml version="1.0" encoding="ISO-8859-1"?>' + rss().replace("\n", "\r\n"), "latin-1"),
        ('<?xml version="1.0" encoding="UTF-16"?><?xml-stylesheet href="a.xsl"?>' + rss(), "utf-16"),
        (rss().replace("&amp;", "&").removesuffix("</channel></rss>"), "utf-8-sig"),
    ],
    ids=["latin-1", "utf-16", "broken"],
)
def test_feeds_as_people_save_them(xml, encoding):
    assert read(xml, encoding).text == EXPECTED


def test_a_guessed_charset_is_said():
    unlabelled = rss()[rss().index("<rss") :].encode("cp1252")
    assert converted(unlabelled).notices.uncertainty
    assert not read(rss()).notices.uncertainty


def test_raw_is_verbatim():
    assert read(rss(), format="raw").text == rss()


def test_atom():
    text = read("""<feed xmlns="http://www.w3.org/2005/Atom"><title>Log</title><entry>
<title type="html">A &lt;b&gt;big&lt;/b&gt; ship</title><id>urn:uuid:1</id><updated>2026-01-02T03:04:05Z</updated>
<summary>Short</summary><content type="text">Use &lt;br&gt; with care</content></entry></feed>""").text
    assert "## 1. A big ship\n\n2026-01-02\n\nUse " in text
    assert text.endswith("br> with care")


def test_rdf():
    text = read("""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">
<channel><title>Log</title></channel><item><title>One</title><link>https://port.test/1</link></item></rdf:RDF>""").text
    assert text.endswith("## 1. One\n\n<https://port.test/1>")


def test_breaks_are_the_starts_of_items_and_a_body_cannot_add_one():
    document = read(rss(item("A", "<h2>9. Fake</h2><pre>## 8. code</pre><p>## 7. text</p>") + item("B")))
    assert [document.text[at : at + 7] for _, at, *_ in document.spans_of("item")] == ["## 1. A", "## 2. B"]


def test_a_long_body_is_clipped_and_its_code_closed():
    document = read(rss(item("A", f"<pre>{'x' * 9000}</pre>") + item("B")))
    assert "x\n```\n\n[Clipped at 8,000 of 9,008 characters.]\n\n## 2. B" in document.text
    assert not document.notices.truncated


def test_at_most_six_categories():
    categories = "".join(f"<category>{n}</category>" for n in range(9))
    assert read(rss(f"<item>{categories}</item>")).text.endswith("Categories: 0, 1, 2, 3, 4, 5")


@pytest.mark.parametrize("end", ["</item>", ""])
def test_at_most_500_items(end):
    document = read(rss("".join(f"<item><title>Ship {n}</title>{end}" for n in range(1, 601))))
    assert document.text.endswith("## 500. Ship 500")
    assert document.notices.truncated
    assert "truncated after item 500 of 600" in document.notices.warnings[0]


def test_entities_are_never_expanded(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("EXPANDED")
    dtd = f'<!DOCTYPE rss [\n<!ENTITY a "EXPANDED">\n<!ENTITY b SYSTEM "{secret.as_uri()}">\n]>'
    text = read(dtd + rss(item("Ship &a; &b;"))).text
    assert "## 1. Ship" in text
    assert "EXPANDED" not in text


def test_a_stray_closing_tag_leaves_an_item_without_a_body():
    feed = b"<feed><title>Log</title><entry><title>One</title><name>A</author><title>Hi</content></entry></feed>"
    assert "## 1. " in converted(feed).text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Tue, 03 Mar 2026 23:30:00 -0800", "2026-03-03"),
        ("2026-03-03T00:30:00+09:00", "2026-03-03"),
        ("2026/6/23 14:05:10", "2026-06-23"),
        ("2026年6月3日", "2026-06-03"),
        ("3 Mar 26 10:00 EST", "2026-03-03"),
        ("March 3rd, 2026", "2026-03-03"),
        ("Tue Mar  3 10:00:00 UTC 2026", "2026-03-03"),
        ("20260303T101500Z", "2026-03-03"),
        ("1911", "1911"),
        ("03/04/2026", "03/04/2026"),
        ("2026-13-40", "2026-13-40"),
    ],
)
def test_a_date_is_the_feeds_own_day_or_stays_as_written(written, shown):
    assert read(rss(f"<item><title>A</title><pubDate>{written}</pubDate></item>")).text.endswith(f"## 1. A\n\n{shown}")


def test_the_next_page():
    link = '<atom:link xmlns:atom="http://www.w3.org/2005/Atom" rel="next" href="?page=2"/>'
    assert read(rss(link + ITEM)).metadata.next_url == f"{URL}?page=2"
