"""Text that is easy to lose stays on a busy page, and what is left out is said."""

import pytest

from portside.convert.html.page import convert_html
from tests.convert.html.test_main_content import SENTENCES, Marked, busy_page, paragraphs, read, read_with, source

UNDER_THE_HEADLINE = {
    "a standfirst": ("<div class='dek'>Pilots gain an hour on every tide</div>", "Pilots gain an hour"),
    "a recipe's facts": ("<dl class='meta'><dt>Bake</dt><dd>35 min</dd><dt>Makes</dt><dd>12</dd></dl>", "35 min"),
}
AMID_THE_TEXT = {
    "a caption": (
        "<div class='wp-caption'><img src='/a.jpg'><p class='wp-caption-text'>The well is nine metres deep and dates "
        "from 1887.</p></div>",
        "nine metres deep",
    ),
    "a side box": (f"<aside class='factbox'><h3>In short</h3><p>{SENTENCES[1]} It cost £2m.</p></aside>", "£2m"),
    "kept line breaks": ("<p style='white-space: pre-line'>High 4\n12 low</p>", "High 4  \n12 low"),
    "a struck price": ("<style>.was {text-decoration: line-through}</style><p><b class=was>£9</b> £7</p>", "~~"),
    "a diagram": ("<svg><text x=1 y=1>Sensor</text><text x=1 y=9>Relay</text></svg>", "Sensor; Relay"),
    "an inline frame": ("<iframe srcdoc='<p>The sill dries at low water.</p>'></iframe>", "The sill dries"),
    "a slot": (
        "<div><template shadowrootmode=open><p>Depth: <slot name=d></slot> metres</p></template><i slot=d>4</i></div>",
        "Depth: *4* metres",
    ),
    "tasks": (
        "<ul><li><input type=checkbox checked> Dredge</li><li><input type=checkbox> Paint</li></ul>",
        "- [x] Dredge\n- [ ] Paint",
    ),
    "variants": (
        "<select name=size><option value=''>Choose<option>Small<option disabled>Large</select>",
        "- Small\n- Large (unavailable)",
    ),
    "a diff": (
        "<pre class=diff><span class='line removed'>depth = 3</span>\n<span class='line added'>depth = 4</span></pre>",
        "-depth = 3\n+depth = 4",
    ),
    "a recording": ("<audio controls><source src='/horn.ogg'></audio>", "https://example.com/horn.ogg"),
    "sources": ("<h2>References</h2><ol><li><a href='https://tides.example/'>Tide tables</a></ol>", "tides.example"),
}


def article(lead="", middle=""):
    return busy_page(
        f"<article><h1>Tide gauge</h1>{lead}<div>{paragraphs(0, 4)}{middle}{paragraphs(4, 8)}</div></article>"
    )


@pytest.mark.parametrize("kind", UNDER_THE_HEADLINE)
def test_what_stands_under_the_headline_stays(kind):
    markup, wanted = UNDER_THE_HEADLINE[kind]
    assert wanted in read(article(lead=markup))


@pytest.mark.parametrize("kind", AMID_THE_TEXT)
def test_what_stands_amid_the_text_stays(kind):
    markup, wanted = AMID_THE_TEXT[kind]
    text = read(article(middle=markup))
    assert wanted in text
    assert "CLUTTER" not in text


def test_an_ordinary_page_counts_what_it_left_out_and_gives_no_warning():
    document = convert_html(source(article()))
    assert "CLUTTER menu" in document.metadata.omitted
    assert document.notices.warnings == ()


def test_a_good_deal_of_dropped_prose_brings_a_warning():
    replies = "".join(f"<p>Reply {number}: {text} {text}</p>" for number, text in enumerate(SENTENCES * 2))
    document = read_with(
        Marked("That is point"), f"<div>{paragraphs(0, 20)}</div><div class='comments'>{replies}</div>"
    )
    assert "Reply 3" in document.metadata.omitted
    assert "scope: page" in document.notices.warnings[0]
