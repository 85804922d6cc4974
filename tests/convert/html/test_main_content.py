import re
from itertools import islice

import numpy as np
import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.corpora import news_score, pages_score, read_samples, strip_markdown
from portside.convert.html.main_content import MAX_BLOCKS, keep_main_content
from portside.convert.html.main_content.model import WEIGHTS
from portside.convert.html.page import convert_html, finish, prepare
from portside.convert.input import ConvertInput
from tests.support.needs import corpus

SENTENCES = (
    "The harbour authority opened its new tide gauge on Monday, after two years of work on the northern pier.",
    "Readings are taken every six minutes, and pilots can see them on board before they enter the channel.",
    "Engineers expect the gauge to last for thirty years, although its sensors will be replaced more often.",
    "Fishing crews had asked for the change since a trawler ran aground on the bar during a spring tide.",
    "The old gauge, a brass float in a stone well, will go on show in the town's museum next summer.",
)


def prose(number):
    return f"{SENTENCES[number % 5]} {SENTENCES[(number + 2) % 5]} That is point {number}."


def paragraphs(start, end):
    return "".join(f"<p>{prose(number)}</p>" for number in range(start, end))


def links(label, count):
    """A menu whose entries each have a style of their own, as on a real site."""
    kinds = "alpha bravo delta echo golf hotel india kilo lima mike oscar papa romeo tango victor zulu".split()  # noqa: SIM905
    items = (f'<li class="{kind}"><a class="to-{kind}" href="/{kind}">{label} {kind}</a></li>' for kind in kinds)
    return f"<ul>{''.join(islice(items, count))}</ul>"


def plain_page(content, title="Tide gauge"):
    return (
        f"<title>{title}</title><nav><a href='/'>CLUTTER home</a> <a href='/about'>CLUTTER about</a></nav>"
        f"{content}<footer><p>CLUTTER: all rights are reserved by the publisher of this site.</p></footer>"
    )


def busy_page(content, title="Tide gauge"):
    return f"""<title>{title}</title>
    <div class="cookie-banner"><p>CLUTTER: we use cookies to improve your visit. By staying, you agree.</p></div>
    <header class="site-header"><a class="logo" href="/"><img src="/logo.png" alt="CLUTTER logo"></a>
      <nav class="menu">{links("CLUTTER menu", 16)}</nav></header>
    <div class="columns"><main class="content">{content}</main>
      <aside class="sidebar"><h3>CLUTTER popular</h3>{links("CLUTTER story", 8)}</aside></div>
    <footer class="site-footer">{links("CLUTTER footer", 6)}<p>© CLUTTER Press. All rights reserved.</p></footer>"""


def source(html):
    return ConvertInput(html.encode(), "text/html; charset=utf-8", "https://example.com/page")


def read(html):
    return convert_html(source(html)).text


class Marked:
    """A model that believes only in the blocks which hold one of `phrases`."""

    def __init__(self, *phrases, chance=0.99):
        self.phrases, self.chance = phrases, chance

    def predict(self, features):
        texts = features.blocks.texts
        return np.array([self.chance if any(phrase in text for phrase in self.phrases) else 0.001 for text in texts])


def read_with(model, content):
    page = prepare(source(busy_page(content)))
    return finish(page, keep_main_content(page.body, page.metadata.title, model))


def assert_holds(text, *phrases):
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert "CLUTTER" not in text


both_pages = pytest.mark.parametrize("page", [plain_page, busy_page])


@both_pages
def test_an_article_is_kept_and_the_site_around_it_is_not(page):
    document = convert_html(source(page(f"<article><h1>Tide gauge</h1>{paragraphs(0, 6)}</article>")))
    assert document.text == "\n\n".join(["# Tide gauge", *map(prose, range(6))])
    assert document.notices.uncertainty == ()


@pytest.mark.parametrize("wrapper", ["article", "main", "div", "section"])
def test_a_small_page_loses_nothing(wrapper):
    content = """<h1>Plans</h1><p>Pick one.</p><p>Prices are monthly.</p><h2>Table</h2>
    <table><tr><th>Plan<th>Price<tr><td>Basic<td>$5<tr><td>Pro<td>$9</table>
    <ul><li><a href="/terms">Terms</a><li><a href="/refunds">Refunds</a></ul>
    <img src="/c.png" alt="A chart"><p>Bye.</p>"""
    text = read(plain_page(f"<{wrapper}>{content}</{wrapper}>", "Plans"))
    assert_holds(text, "# Plans", "Pick one.", "monthly", "## Table", "| Pro | $9 |", "/refunds)", "![A chart]", "Bye.")


def test_a_small_page_drops_furniture_that_has_only_a_class():
    html = f"""<div class="menu"><a href="/">CLUTTER</a></div><div id="cookie-consent">CLUTTER uses cookies.</div>
    <div><h1>Tide gauge</h1>{paragraphs(0, 2)}<div class="ad">CLUTTER: buy now!</div>{paragraphs(2, 4)}</div>
    <div class="related"><a href="/a">CLUTTER story</a></div><div class="footer">CLUTTER Press</div>"""
    assert_holds(read(html), "# Tide gauge", *map(prose, range(4)))


@pytest.mark.parametrize("content", ["<p>The office is open.</p><p>Call us now.</p>", "<pre>depth = 12</pre>"])
def test_a_page_with_little_to_say_is_not_padded_with_its_banners(content):
    assert_holds(read(busy_page(f"<h1>Tide gauge</h1>{content}")), "# Tide gauge", *re.findall(">([^<]+)", content))


def test_a_page_of_links_keeps_them():
    items = "".join(f'<li><a href="/file-{number}">File {number}</a></li>' for number in range(30))
    assert_holds(read(plain_page(f"<h1>Index</h1><ul>{items}</ul>")), *(f"/file-{number})" for number in range(30)))


def long_menu(label):
    items = "".join(f'<li><a href="/{number}">{label} {number}</a></li>' for number in range(60))
    return f'<ul class="menu">{items}</ul>'


def test_a_long_menu_goes_whole():
    article = f"<article><h1>Tide gauge</h1>{paragraphs(0, 6)}</article>"
    text = read(f"<header>{long_menu('CLUTTER')}</header>{article}<div>{long_menu('CLUTTER')}</div>")
    assert text == "\n\n".join(["# Tide gauge", *map(prose, range(6))])


def test_a_long_menu_stays_whole_when_its_first_entries_do():
    page = prepare(source(busy_page(paragraphs(0, 9)) + long_menu("Port")))
    keep_main_content(page.body, page.metadata.title, Marked("That is point", "Port"))
    assert_holds(finish(page).text, *(f"[Port {number}]" for number in range(60)))


@pytest.mark.parametrize("content", ["<p>Choose a port to see its tides.</p>{}", "<nav>{}</nav>"])
def test_a_menu_that_is_all_a_page_offers_stays(content):
    text = read(plain_page(f"<h1>Ports</h1>{content.format(long_menu('Port'))}", "Ports"))
    assert_holds(text, *(f"[Port {number}]" for number in range(60)))


@both_pages
@pytest.mark.parametrize("part", ["<p>Line {0}.</p>", "<section><h2>Part {0}</h2><p>Line {0}. {1}</p></section>"])
def test_hundreds_of_similar_parts_all_stay(page, part):
    parts = "".join(part.format(number, SENTENCES[0]) for number in range(600))
    text = read(page(f"<article><h1>Tide gauge</h1>{parts}</article>"))
    assert re.findall(r"Line (\d+)", text) == [str(number) for number in range(600)]
    assert text.count("## Part") == parts.count("<h2>")
    assert "CLUTTER" not in text


LANGUAGES = {
    "chinese": (
        "港口启用新的潮位站",
        "经过两年施工，港务局周一在北码头启用了新的潮位站。引航员在进入航道之前，就能在船上看到实时水位。",
        "“我们等了很久。”一位船长说。",
        "为什么要更换",
        "去年春天，一艘拖网渔船在大潮期间搁浅，此后渔民多次要求更新设备。旧设备每小时才记录一次，而且经常出现故障。",
        "工程师预计，新设备可以使用三十年，不过传感器需要定期更换。所有数据都会免费向公众开放。",
        "旧仪器将于明年夏天在市博物馆展出。",
    ),
    "japanese": (
        "港に新しい潮位計",
        "港湾局は月曜日、二年間の工事を経て、北側の桟橋で新しい潮位計の運用を始めた。水先人は航路に入る前に船上で水位を確認できる。",
        "「ずっと待っていた」と船長は話す。",
        "交換の理由",
        "昨年の春、大潮の最中に漁船が座礁して以来、漁業者は設備の更新を求めてきた。古い装置は一時間に一度しか記録できなかった。",
        "技術者によると、新しい装置は三十年ほど使える見込みだが、センサーは定期的に交換する必要があるという。",
        "古い計器は来年の夏、市の博物館で展示される。",
    ),
    "arabic": (
        "مقياس جديد للمد في الميناء",
        "افتتحت هيئة الميناء يوم الاثنين مقياسا جديدا للمد والجزر، بعد عامين من العمل على الرصيف الشمالي للمدينة.",
        "وقال أحد الربابنة: انتظرنا طويلا.",
        "لماذا التغيير؟",
        "وطالب الصيادون بهذا التغيير منذ أن جنحت سفينة صيد في الربيع الماضي، إذ كان الجهاز القديم يسجل قراءة كل ساعة.",
        "ويتوقع المهندسون أن يعمل المقياس ثلاثين عاما، على أن تستبدل أجهزة الاستشعار فيه بانتظام كل بضع سنوات.",
        "وسيعرض الجهاز القديم في متحف المدينة الصيف المقبل.",
    ),
    "thai": (
        "ท่าเรือเปิดสถานีวัดระดับน้ำแห่งใหม่",
        "การท่าเรือเปิดใช้สถานีวัดระดับน้ำแห่งใหม่เมื่อวันจันทร์ หลังจากก่อสร้างนานสองปีที่ท่าเทียบเรือด้านเหนือ",
        "กัปตันคนหนึ่งกล่าวว่าเรารอมานานแล้ว",
        "เหตุผลที่ต้องเปลี่ยน",
        "ชาวประมงเรียกร้องให้เปลี่ยนอุปกรณ์ตั้งแต่เรือลากอวนเกยตื้นเมื่อปีที่แล้ว เพราะเครื่องเดิมบันทึกค่าเพียงชั่วโมงละครั้ง",
        "วิศวกรคาดว่าอุปกรณ์ใหม่จะใช้งานได้สามสิบปี แต่ต้องเปลี่ยนเซ็นเซอร์เป็นระยะ",
        "เครื่องเดิมจะจัดแสดงที่พิพิธภัณฑ์ในปีหน้า",
    ),
}


@both_pages
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("box", ['<article class="post">{}</article>', '<div class="zw">{}</div>'])
def test_other_scripts_come_out_whole(page, language, box):
    parts = LANGUAGES[language]
    content = "<h1>{}</h1><p>{}</p><p>{}</p><h2>{}</h2><p>{}</p><p>{}</p><p>{}</p>".format(*parts)
    assert_holds(read(page(box.format(content), parts[0])), *parts)


@pytest.mark.parametrize("language", LANGUAGES)
def test_other_scripts_need_no_english_names_or_landmarks(language):
    title, *parts = LANGUAGES[language]
    html = f"""<title>{title}</title><div class="dh">{links("CLUTTER", 16)}</div>
    <div class="zt"><div class="bt">{title}</div><div class="nr">{"<br><br>".join(parts)}</div></div>
    <div class="yc">{links("CLUTTER " + title, 8)}</div><div class="db">© 2026 CLUTTER</div>"""
    assert_holds(read(html), *parts)


STRUCTURES = {
    "code": ("<div><div>main.py</div><pre><code>x = 1\n  y = 2</code></pre></div>", ["main.py", "x = 1\n  y = 2"]),
    "formula": ('<p><math display="block" alttext="a^2+b"><mi>a</mi></math></p>', ["a^2+b"]),
    "table": ("<table><tr><th>Port<th>Depth<tr><td>North<td>12</table>", ["| Port | Depth |", "| North | 12 |"]),
    "part of a table": (f"<table><tr><th>Port<th>Note<tr><td>North<td>{prose(9)}</table>", ["| Port |", "| North |"]),
    "list": ("<ul><li>Rope</li><li>Chain<ul><li>Short</li></ul></li></ul>", ["- Rope", "- Chain", "- Short"]),
    "part of a list": (f"<ol><li>Moor</li><li>{prose(9)}</li><li><a href='/x'>Pay</a></li></ol>", ["1. Moor", "[Pay]"]),
    "headings": (f"<h2>Costs</h2><h3>Repairs</h3><p>{prose(9)}</p>", ["## Costs", "### Repairs"]),
    "answer": ("<details><summary>Is it free?</summary><p>Yes.</p></details>", ["Is it free?", "Yes."]),
    "questions": (
        f'<div class="faq"><button>Why?</button><div>{prose(9)}</div><button>When?</button><div>Now.</div></div>',
        ["Why?", "When?", "Now."],
    ),
    "tabs": (
        f'<div><div role="tabpanel"><p>{prose(9)}</p></div><div role="tabpanel" hidden><p>Use brew.</p></div></div>',
        ["Use brew."],
    ),
    "call-out": ('<aside class="admonition warning"><p>Mind the gap.</p></aside>', ["Mind the gap."]),
    "short paragraph": ("<p>It worked.</p>", ["It worked."]),
    "image": ('<p><img src="/pier.jpg" alt="The pier"></p>', ["![The pier](https://example.com/pier.jpg)"]),
    "figure": ('<figure><img src="/pier.jpg" alt="The pier"><figcaption>Dawn</figcaption></figure>', ["![The pier]"]),
}


@pytest.mark.parametrize("name", STRUCTURES)
def test_structure_among_kept_text_stays_whatever_the_model_says(name):
    html, expected = STRUCTURES[name]
    content = f"<article><h1>Tide gauge</h1>{paragraphs(0, 3)}{html}{paragraphs(3, 6)}</article>"
    assert_holds(read_with(Marked("That is point"), content).text, "# Tide gauge", *expected)


def test_a_footnote_stays_with_its_reference():
    content = f"""<article>{paragraphs(0, 3)}<p>{prose(3)}<sup><a href="#fn1">1</a></sup></p></article>
    <div class="footnotes"><ol><li id="fn1">Harbour log, page 4.</li></ol></div>"""
    assert_holds(read_with(Marked("That is point"), content).text, "[^1]: Harbour log, page 4.")


def test_dropping_a_block_does_not_join_its_neighbours():
    content = f'<div>{prose(0)}<div class="ad">CLUTTER</div>{prose(1)}<br><br>CLUTTER <b>CLUTTER</b></div>'
    assert read_with(Marked("That is point"), content).text == f"{prose(0)}\n\n{prose(1)}"


POSTS = {"ada": prose(0), "brook": prose(1), "cyd": "Same here.", "dov": prose(2), "eli": prose(3), "fay": "Thanks!"}


@pytest.mark.parametrize("name", ['<span class="username">{}</span>', '<a href="/u/{0}">{0}</a>', "<b>{}</b>"])
@pytest.mark.parametrize("model", [None, Marked("That is point")])
def test_a_thread_keeps_every_post_with_its_author(name, model):
    posts = "".join(
        f'<div class="post"><div class="top">{name.format(author)}</div><div class="text"><p>{text}</p></div></div>'
        for author, text in POSTS.items()
    )
    text = strip_markdown(read_with(model, f"<h1>Tide gauge</h1><div>{posts}</div>").text)
    assert re.search(r"\W+".join(rf"{author}\W+{re.escape(post)}" for author, post in POSTS.items()), text)
    assert "CLUTTER" not in text


@pytest.mark.parametrize("title", ['<h3><a href="/item/{0}">Boat {0}</a></h3>', '<a href="/item/{0}">Boat {0}</a>'])
@pytest.mark.parametrize("model", [None, Marked("That is point")])
def test_a_listing_keeps_its_items_with_their_links(title, model):
    items = "".join(f'<div class="item">{title.format(number)}<p>{prose(number)}</p></div>' for number in range(12))
    text = read_with(model, f"<h1>Boats</h1><div>{items}</div>").text
    assert_holds(text, *(f"[Boat {number}](https://example.com/item/{number})" for number in range(12)))


def test_comments_are_a_thread_only_under_a_short_opening():
    comments = "".join(
        f'<div class="comment"><span class="user">{author}</span><p>Reply by {author}: {SENTENCES[0]}</p></div>'
        for author in POSTS
    )
    model = Marked("That is point")
    assert_holds(
        read_with(model, f"{paragraphs(0, 1)}<div>{comments}</div>").text, *(f"Reply by {name}" for name in POSTS)
    )
    assert "Reply by" not in read_with(model, f"{paragraphs(0, 6)}<div>{comments}</div>").text


def test_a_shop_keeps_its_goods_though_the_model_prefers_the_text_about_them():
    card = '<div class="tile"><a href="/q">View</a><p><a href="/boat/{0}">Rowing boat {0}</a></p><p>${0}00</p></div>'
    content = f"<h1>Boats</h1><div>{''.join(map(card.format, range(1, 7)))}</div>{paragraphs(0, 4)}"
    text = read_with(Marked("That is point"), content).text
    assert_holds(text, *(part for number in range(1, 7) for part in (f"/boat/{number})", f"${number}00")))


def test_a_section_may_be_about_cookies_or_navigation():
    sections = (
        f'<section id="{topic}"><h2 id="{topic}-title">On {topic}</h2><pre>set_{topic}()</pre></section>'
        for topic in ("cookies", "navigation")
    )
    content = f"<article>{paragraphs(0, 3)}{''.join(sections)}{paragraphs(3, 6)}</article>"
    text = read_with(Marked("That is point"), content).text
    assert_holds(text, "## On cookies", "set_cookies()", "## On navigation", "set_navigation()")


def test_keeping_almost_nothing_returns_more_with_a_note():
    document = read_with(Marked("Welcome"), f"<p>Welcome</p><div>{paragraphs(0, 6)}</div>")
    assert_holds(document.text, *map(prose, range(6)))
    assert "scope" in document.notices.uncertainty[0]


def test_an_unsure_model_leaves_a_note():
    document = read_with(Marked("That is point", chance=0.1), paragraphs(0, 6))
    assert_holds(document.text, *map(prose, range(6)))
    assert "hard to tell" in document.notices.uncertainty[0]


def test_a_page_that_is_only_a_menu_is_returned_with_a_note():
    body = turbohtml.parse(f"<nav>{links('Go to', 5)}</nav>").find("body")
    assert keep_main_content(body, None).uncertainty
    assert body.text.count("Go to") == 5


def test_a_page_too_long_for_the_model_loses_only_its_furniture():
    document = read_with(Marked("Nothing"), "<p>Line.</p>" * MAX_BLOCKS)
    assert document.text.split() == ["Line."] * MAX_BLOCKS
    assert document.notices.uncertainty


def test_deep_nesting_is_no_obstacle():
    body = inner = turbohtml.Element("body")
    for _ in range(3000):
        inner.append(inner := turbohtml.Element("div"))
    inner.text = prose(0)
    keep_main_content(body, None)
    assert body.text == prose(0)


MARKUP = (
    "<p> </p> <div> </div> <nav> </nav> <footer> <a> </a> <b> <h1> </h1> <h2> <li> <ul> <table> <td> <pre> <br> <img>"
)


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*MARKUP.split(), " ", "word", "。", "\u200b", prose(0)]), max_size=30), st.booleans())
def test_any_markup_keeps_some_of_its_text_and_gains_none(parts, is_busy):
    body = turbohtml.parse((busy_page if is_busy else str)("".join(parts))).find("body")
    before = body.text
    keep_main_content(body, None)
    remaining = iter(before)
    assert all(character in remaining for character in body.text)
    assert bool(body.text.strip()) == bool(before.strip())


def test_the_weights_are_small_and_hold_only_numbers():
    assert WEIGHTS.stat().st_size < 2_000_000
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} <= set("iuf")


# The shipped model has seen these pages, so the floors catch a broken pipeline or stale weights, not overfitting.
@pytest.mark.parametrize(
    ("name", "count", "metric", "floor"), [("pages", 120, pages_score, 0.94), ("news", 91, news_score, 0.95)]
)
def test_a_sample_of_each_corpus_stays_above_its_floor(name, count, metric, floor):
    samples = islice(read_samples(corpus(name)), count)
    assert metric((strip_markdown(convert_html(one.source).text), one.text) for one in samples).f1 >= floor


def test_a_list_that_a_sentence_announces_stays_though_it_is_all_links():
    pages = "<ul><li><a href=/fees>Mooring fees</a><li><a href=/fuel>Fuel prices</a></ul>"
    content = f"{paragraphs(0, 3)}<p>For what each of these costs, see the pages below:</p>{pages}{links('CLUTTER', 3)}"
    assert_holds(read_with(Marked("That is point", "pages below"), content).text, "/fees)", "/fuel)")


def test_a_product_keeps_its_price():
    offer = '<div class="price"><p>€149</p><p>€199</p></div>'
    content = f'<h1>Tide gauge</h1>{offer}{paragraphs(0, 3)}<p class="price">CLUTTER €5</p>'
    assert_holds(read_with(Marked("That is point"), content).text, "€149", "€199")


def test_a_page_without_text_says_so():
    assert convert_html(source("<title>Forum</title><div class=splash></div>")).notices.uncertainty == (
        "The page shows no text.",
    )


def test_a_formula_at_the_end_of_kept_text_stays():
    formula = '<div><math display="block"><msup><mi>x</mi><mn>2</mn></msup></math></div>'
    assert_holds(read_with(Marked("That is point"), f"<article>{paragraphs(0, 3)}{formula}</article>").text, "x^{2}")


@pytest.mark.parametrize("name", ["related", "share", "sidebar"])
@pytest.mark.parametrize("closes_a_section", [False, True])
def test_a_name_alone_removes_no_prose_between_kept_prose(name, closes_a_section):
    box = f"<div class='{name}'><p>{SENTENCES[0]} {SENTENCES[1]} Mind the sill.</p></div>"
    first = f"<section>{paragraphs(0, 3)}{box}</section>" if closes_a_section else paragraphs(0, 3) + box
    assert_holds(read_with(Marked("That is point"), first + paragraphs(3, 6)).text, "Mind the sill.")


def test_a_paragraph_that_is_no_p_stays_whole():
    address = "<div class='url'>→ <a href='https://tides.example/'>https://tides.example/</a></div>"
    content = f"{paragraphs(0, 3)}<div class='para'>{prose(3)}{address}</div>"
    assert_holds(read_with(Marked("That is point"), content).text, "tides.example")


def test_a_box_that_repeats_the_headline_below_the_article_is_not_taken_for_it():
    terms = "".join(f"<p>CLUTTER: {sentence} You may reprint it.</p>" for sentence in SENTENCES)
    content = f"<div><h2>Tide gauge</h2>{paragraphs(0, 6)}</div><div class='modal-box'><h1>Tide gauge</h1>{terms}</div>"
    assert_holds(read_with(Marked("That is point"), content).text, prose(5))
