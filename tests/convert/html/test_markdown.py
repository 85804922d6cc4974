import pytest

from portside.document.model import MAX_LINKS, Link
from tests.convert.html.pages import convert, text_of


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        (r"<p>a_b * c [1] &lt;T> C:\dir $5 #1", r"a_b * c [1] <T> C:\dir $5 #1"),
        ("<p>a<br>b<br><br><br>c<br></p><p><br></p>", "a  \nb\n\nc"),
        ("<b>a</b><b>b</b> <i>c <b>d</b></i><b> </b>", "**ab** *c **d***"),
        ("<ul><li>a<ol><li>b</ol><li><li>c</ul>", "- a\n  1. b\n- c"),
        ('<h2><b>Use</b><a href="#use">¶</a></h2><h2></h2><h3><a href="#x">More</a></h3>', "## Use\n\n### More"),
        ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp>字<rt>じ</rt></ruby>", "漢字"),
        ('<a href="/x"></a><a href="javascript:go()">Go</a>', "Go"),
        ('<a href="/x"><h3>Boat</h3><p>$9</p></a>', "### [Boat](https://site.test/x)\n\n$9"),
        ('<div><h3>Boat</h3><a href="/x"></a></div>', "### [Boat](https://site.test/x)"),
        ('<a href="/x"><img src="b.png" alt="Boat"></a><a href="/x">Boat</a>', "[Boat](https://site.test/x)"),
        ('<a href="/a b(">x]</a>', r"[x\]](https://site.test/a%20b%28)"),
        ('<img src="data:image/png;base64,AAAA" alt="Map">', "![Map]()"),
        ('<img src="data:," data-src="/m.png" alt="Map">', "![Map](https://site.test/m.png)"),
        ("<span>Ada</span><span>3 May</span> <span>un</span><span>broken</span>", "Ada 3 May unbroken"),
        ('<p class="flex"><span>60</span><span>125</span></p>', "60 125"),
        ('<span class="type">integer</span><span class="flag">required</span>', "integer required"),
        ('<span>1</span><span>1/2</span> cups<span class="badge">new</span>', "1 1/2 cups new"),
        ('<span class="whole">$19</span><span class="fraction">99</span>', "$19.99"),
        ('<span style="text-decoration:line-through">$30</span><span>$20</span>', "~~$30~~ $20"),
        ('<ul><li><i class="fa fa-check"></i>Wifi<li><i class="fa fa-times"></i>Pets</ul>', "- ✓ Wifi\n- ✗ Pets"),
        ('<ul><li><i class="fa fa-check"></i>Wifi</ul>', "- Wifi"),
        (
            '<table><tr><th>A<th>B<tr><td><svg class="lucide-check"></svg><td><i class="bi bi-x"></i></table>',
            "| A | B |\n| --- | --- |\n| ✓ | ✗ |",
        ),
        ('<ol type="a" start="2"><li>x<li><p>y</ol>', "- (b) x\n- (c) y"),
        ('<ol style="list-style-type:upper-roman"><li value="4">x</ol>', "- (IV) x"),
        ("<dl><dt>Term<dd>Meaning</dl>", "**Term**\n\nMeaning"),
        ('<div class="admonition note"><p class="admonition-title">Mind</p><p>x</div>', "> **Mind**\n>\n> x"),
        ('<div class="alert alert-warning">Wet paint</div>', "> **Warning**\n>\n> Wet paint"),
        ("a<b><pre>x</pre></b><b><p>b</p></b>c", "a\n\n```\nx\n```\n\n**b**\n\nc"),
        ("<h2>a</h2><span>b</span><pre>x</pre><code>c</code>", "## a\n\nb\n\n```\nx\n```\n\n`c`"),
        ('<div style="white-space:pre-wrap">a\nb\n\nc</div>', "a  \nb\n\nc"),
        ("<ul><li><input type=checkbox checked disabled> done</ul>", "- [x] done"),
        ("<hr><p>a<hr><hr><h2>b</h2><h2>b</h2>", "a\n\n---\n\n## b"),
    ],
)
def test_what_is_written(markup, markdown):
    assert text_of(markup) == markdown


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("<p>&lt;!-- page 3 -->", r"<\!-- page 3 -->"),
        ("<p>&lt;!<span id=a>-\u200b-</span> page 3 -->", r"<\!-- page 3 -->"),
        ("<p>```<p>~~~", "\\```\n\n\\~~~"),
        ("<ul><li>\u200b```</ul>", "- \\```"),
        ("<p># a<br>===", "\\# a  \n\\==="),
        ("<p>a&#0;L\0L", "a\ufffdLL"),
        ('<pre data-language="a\n```">x</pre>', "```\nx\n```"),
    ],
)
def test_a_page_cannot_forge_structure(markup, markdown):
    assert text_of(markup) == markdown


def test_links_are_absolute_clean_and_listed_once():
    document = convert(
        '<base href="https://cdn.test/v2/"><a href="a?z=1&utm_source=x&ref=main&fbclid=2#top"><b>One</b></a> '
        '<a href="a?z=1&ref=main#top">Again</a> <a href="mailto:a@b.test">Mail</a> <a href="//[bad">Bad</a>'
    )
    assert document.metadata.links == (Link("One", "https://cdn.test/v2/a?z=1&ref=main#top"),)
    assert "utm_" not in document.text


def test_the_list_of_links_is_bounded():
    assert len(convert("".join(f'<p><a href="/{n}">x</a>' for n in range(300))).metadata.links) == MAX_LINKS


def test_anchors_land_on_their_lines():
    document = convert(
        '<p>😀 Intro</p><section id="s"><h2 id="h">Use</h2></section><a name="old"></a><h3>Old</h3>'
        '<dl><dt id="term">Term</dt></dl><pre id="code">x</pre><table><tr><th>A<th>B<tr id="row"><td>1<td>2</table>'
    )
    lines = {name: document.text[at:].partition("\n")[0] for name, at in document.anchors.items()}
    assert lines == {
        "s": "## Use",
        "h": "## Use",
        "old": "### Old",
        "term": "**Term**",
        "code": "```",
        "row": "| 1 | 2 |",
    }


@pytest.mark.parametrize("level", ["<ul><li>", "<blockquote>", "<ol><li><blockquote>"])
def test_a_deep_thread_stays_markdown(level):
    text = text_of("".join(f"{level}<p>reply{depth}</p>" for depth in range(30)))
    assert "<" not in text
    assert [line.split()[-1] for line in text.splitlines() if "reply" in line] == [f"reply{n}" for n in range(30)]
