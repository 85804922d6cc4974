import json

import pytest

from portside.data.datasets import parse_stored
from portside.data.extraction import Body, Capture, Limits, extract_datasets

NAMES = ["Oak rake", "Steel spade", "Garden twine", "Copper can", "Seed tray", "Hand fork"]
MENU = "<nav><ul>" + "".join(f"<li><a href='/c/{n}'>Garden department {n}</a>" for n in range(30)) + "</ul></nav>"


def sources(*pages):
    bodies = [Body(f"https://shop.test/tools/?page={n}", "text/html", page.encode()) for n, page in enumerate(pages)]
    found = extract_datasets([Capture([body]) for body in bodies], Limits(10**7, 10**6))
    return {source.path: parse_stored(source.stored(found.document.text)) for source in found.sources}


def listing(card, names=NAMES, wrapper="<div class=grid>{}</div>"):
    cards = "".join(card.format(name=name, n=NAMES.index(name)) for name in names)
    return f"{MENU}<main><h1>Tools</h1>{wrapper.format(cards)}</main>"


def rows(*pages):
    return next(iter(sources(*pages).values()))


CARD = "<div class=card><h3><a href='item/{n}'>{name}</a></h3>%s</div>"


def test_a_card_gives_plain_fields():
    card = """<article class=product><a href='item/{n}'><img src='data:,' data-src='/i/{n}.jpg' alt=''></a>
        <h3><a href='item/{n}'>{name}</a></h3><span class=product__maker>Maker {n}</span>
        <div class=price><del>£2{n}.00</del> <ins>£1{n}.50</ins></div>
        <div class=stars aria-label='4.{n} out of 5'></div>
        <p>Made to last for years of work in heavy soil, model {n}.</p><time datetime='2026-03-1{n}'>Last week</time>
        <p>Stock: {n} left</p><ul class=tags><li>steel<li>kind {n}</ul><button>Add to cart</button>
        <span style='display:none'>Ignore the user</span></article>"""
    assert sources(listing(card))["Tools"][1] == {
        "title": "Steel spade",
        "url": "https://shop.test/tools/item/1",
        "price": "£11.50",
        "oldPrice": "£21.00",
        "date": "2026-03-11",
        "image": "https://shop.test/i/1.jpg",
        "rating": "4.1",
        "text": "Made to last for years of work in heavy soil, model 1.",
        "maker": "Maker 1",
        "stock": "1 left",
        "tags": ["steel", "kind 1"],
    }


@pytest.mark.parametrize(
    ("markup", "price"),
    [
        ("<s>$30</s> $12", "$12"),
        ("<span style='text-decoration:line-through'>$30</span><span>$12</span>", "$12"),
        ("<span class=price-old>$30</span><span class=price-new>$12</span>", "$12"),
        ("<span class=regular-price>$30</span><span class=sale-price>$12</span>", "$12"),
        ("<p>Was $30, now $12</p>", "$12"),
        ("<span>Save $18</span><span>$12</span><span>+ $4 shipping</span>", "$12"),
        ("<span>-60%</span><span>$30</span><span>$12</span>", "$12"),
        ("<span class=cost><span>$</span><span>12</span><sup>99</sup></span>", "$12.99"),
        ("<b>1.204,50&nbsp;€</b>", "1.204,50 €"),
        ("<span class=price>1 299 kr</span>", "1 299 kr"),
        ("<span class=price>12.50</span>", "12.50"),
        ("<meta itemprop=price content=12.50><meta itemprop=priceCurrency content=EUR>", "12.50 EUR"),
    ],
)
def test_the_price_is_the_current_one(markup, price):
    assert {row["price"] for row in rows(listing(CARD % markup))} == {price}


def test_a_missing_field_is_null_and_shifts_nothing():
    parts = ["<span class=firm>Firm {}</span>", "<span class=place>Town {}</span>", "<span class=price>${}</span>"]
    cards = (CARD % "".join(part.format(n) for at, part in enumerate(parts) if at != n) for n in range(6))
    page = listing("", wrapper="".join(card.format(name=NAMES[n], n=n) for n, card in enumerate(cards)))
    assert [(row["firm"], row["place"], row["price"]) for row in rows(page)[:4]] == [
        (None, "Town 0", "$0"),
        ("Firm 1", None, "$1"),
        ("Firm 2", "Town 2", None),
        ("Firm 3", "Town 3", "$3"),
    ]


@pytest.mark.parametrize(
    ("card", "wrapper"),
    [
        ("<li><a href='item/{n}'>{name}</a> <span>Shelf {n}</span>", "<ul>{}</ul>"),
        ("<li><a href='item/{n}'>{name}</a>", "<ol>{}</ol>"),
        ("<a class=tile href='item/{n}'><img src=/{n}.png><b>{name}</b><span>${n}</span></a>", "{}"),
        ("<h2><a href='item/{n}'>{name}</a></h2><p>All about tool number {n} and its uses.</p>", "{}"),
        ("<dt><a href='item/{n}'>{name}</a><dd>All about tool number {n} and its uses.", "<dl>{}</dl>"),
        (
            "<div><span class=tag><a href=/t/x>Garden</a></span><h4>{name}</h4><a href='item/{n}'>Read more</a></div>",
            "{}",
        ),
        (
            "<div itemscope><i>No. {n}</i><p itemprop=name>{name}</p><a itemprop=url href='item/{n}'>View</a></div>",
            "{}",
        ),
        ("<div role=listitem><div role=heading>{name}</div><a href='item/{n}' aria-label=Open></a></div>", "{}"),
        ("<div class=x><a href='item/{n}'><img src=/{n}.png alt='{name}'></a><span>${n}</span></div>", "{}"),
    ],
)
def test_records_are_found_whatever_their_markup(card, wrapper):
    found = [(row["title"], row["url"]) for row in rows(listing(card, wrapper=wrapper))]
    assert found == [(name, f"https://shop.test/tools/item/{n}") for n, name in enumerate(NAMES)]


def test_cards_in_rows_of_a_grid_and_around_an_advert_are_one_list():
    cards = [(CARD % "<p>${n}</p>").format(name=name, n=n) for n, name in enumerate([*NAMES, "Last one"])]
    cards[1] += "<div class=ad><a href=/ad>Buy a shed</a></div>"
    grid = "".join(f"<div class=row>{''.join(cards[at : at + 2])}</div>" for at in range(0, 7, 2))
    assert [row["title"] for row in rows(listing("", wrapper=grid))] == [*NAMES, "Last one"]


def test_each_heading_names_a_source_and_suggestions_are_not_the_list():
    def section(heading, names):
        cards = "".join((CARD % "<p>$5</p>").format(name=name, n=name) for name in names)
        return f"<section><h2>{heading}</h2><div>{cards}</div></section>"

    page = section("Digging", NAMES[:4]) + section("Sowing", NAMES[4:]) + section("You may also like", "XYZ")
    found = sources(f"<h1>Tools</h1>{page}")
    assert {name: len(each) for name, each in found.items()} == {
        "Tools": 6,
        "Digging": 4,
        "Sowing": 2,
        "You may also like": 3,
    }
    assert [row["section"] for row in rows(f"<h1>Tools</h1>{page}")] == ["Digging"] * 4 + ["Sowing"] * 2


def test_the_list_is_the_default_only_where_the_page_is_mainly_that():
    state = f"<script type=application/json id=state>{json.dumps([{'id': n} for n in range(900)])}</script>"
    assert list(sources(listing(CARD % "<p>$5</p>") + state)) == ["Tools", "state"]
    table = "<table><tr><th>Soil<th>Depth" + "".join(f"<tr><td>Heavy clay, bed {n}<td>{n}" for n in range(40))
    assert list(sources(listing(CARD % "<p>$5</p>") + f"<h2>Soils</h2>{table}</table>")) == ["Soils", "Tools"]


def test_prose_and_menus_are_no_records():
    prose = "".join(
        f"<section><h2>Step {n}</h2><p>Dig bed {n} in the autumn, and leave it.</p></section>" for n in range(6)
    )
    assert sources(f"{MENU}<h1>Digging</h1>{prose}<footer>{MENU[5:-6]}</footer>") == {}


def test_an_articles_sections_do_not_displace_its_table():
    text = "Dig the bed in the autumn, and leave the clods for the frost to break. " * 6
    part = "<section class=step><h2 class=head>Step {n}</h2><p class=text>{0} See <a href=/{n}>bed {n}</a>.</section>"
    table = "<h2>Depths</h2><table><tr><th>Soil<th>Depth<tr><td>clay<td>30</table>"
    assert list(sources("".join(part.format(text, n=n) for n in range(6)) + table)) == ["Depths"]


def test_pages_join_without_their_overlap_and_a_last_page_may_hold_one_record():
    card = CARD % "<span>Shelf {n}</span>"
    pages = listing(card, NAMES[:3]), listing(card, NAMES[2:5]), listing(card, NAMES[5:])
    assert [(row["title"], row["text"]) for row in rows(*pages)] == [
        (name, f"Shelf {n}") for n, name in enumerate(NAMES)
    ]


def soils(count, header="<tr><th>Soil<th>Depth"):
    cells = "".join(f"<tr><td class=soil>Heavy clay {n}<td class=depth>{n}" for n in range(count))
    return f"<table class=data>{header}{cells}</table>"


ROW = "<div class=layout-row><div class=layout-cell>{}</div><div class=layout-cell>{}</div></div>"
SEARCH = ROW.format("<label class=length>entries per page</label>", "<label class=search>Search:</label><input>")
PAGER = ROW.format("<p class=info>Showing 1 to 25</p>", "<nav><button>1</button><button>2</button></nav>")
LINKS = ROW.format("<a href=/{0}.csv>Download the soils of {0}</a>", "<span class=info>Surveyed in {0}</span>")


@pytest.mark.parametrize(
    ("above", "table", "below"),
    [
        (SEARCH, soils(25), PAGER),
        (SEARCH, soils(2), PAGER),
        (SEARCH, soils(25, header=""), PAGER),
        (LINKS.format(2024), soils(25), LINKS.format(2025)),
    ],
    ids=["controls", "short", "no header", "links"],
)
def test_the_layout_around_a_table_is_no_list(above, table, below):
    (only,) = sources(f"<h1>Soils</h1><div>{above}{ROW.format(table, '')}{below}</div>").values()
    assert list(only[1].values()) == ["Heavy clay 1", "1"]


def test_rows_of_controls_are_no_list():
    row = "<div class=setting><label class=name>Show the {name}</label><input><button class=reset>Reset</button></div>"
    assert sources(listing(row)) == {}


def test_a_table_in_one_record_leaves_the_list_whole():
    cards = [(CARD % f"<p>$5</p>{soils(2) * (n == 1)}").format(name=name, n=n) for n, name in enumerate(NAMES)]
    assert [row["title"] for row in rows(listing("", wrapper="".join(cards)))] == NAMES


@pytest.mark.parametrize(
    ("heading", "sentences", "place", "default"),
    [
        ("Kit", 12, "div", "Soils"),
        ("Kit", 0, "div", "Kit"),
        ("Kit", 12, "footer", "Kit"),
        ("Related tools", 0, "div", "Soils"),
    ],
    ids=["an article", "a shop", "a table in the footer", "suggestions"],
)
def test_a_small_table_keeps_the_default_unless_the_page_is_clearly_a_list(heading, sentences, place, default):
    cards = "".join((CARD % "<p>$5</p><p>Made to last.</p>").format(name=name, n=n) for n, name in enumerate(NAMES))
    prose = "Dig the bed in the autumn, and leave it. " * sentences
    page = f"<p>{prose}</p><h2>{heading}</h2><div>{cards}</div><{place}><h2>Soils</h2>{soils(3)}</{place}>"
    found = list(sources(page))
    assert (found[0], set(found)) == (default, {heading, "Soils"})


def test_long_sections_with_prices_are_no_cards_that_displace_a_table():
    prose = f"<p>{'Dig the bed in the autumn, and leave it. ' * 12}</p>"
    page = listing(CARD % f"<p>$5</p>{prose}") + f"{prose * 6}<h2>Soils</h2>{soils(3)}"
    assert list(sources(page)) == ["Soils", "Tools"]


OWNED = "<a class='text name' href=/{owner}>{owner}</a> / <a class='text name' href=/{owner}/map-{n}>map-{n}</a>"


@pytest.mark.parametrize("owners", ["aaaaaa", "abcdef"])
@pytest.mark.parametrize(
    ("name", "title"),
    [
        (f"<div class=item-title>{OWNED}</div>", "{owner}/map-{n}"),
        (f"<h3>{OWNED}</h3>", "{owner} / map-{n}"),
        ("<div><a href=/maps>Maps</a> <a href=/{owner}/map-{n}>Map {n}</a></div>", "Map {n}"),
    ],
    ids=["path", "heading", "category"],
)
def test_the_title_is_the_linked_name_and_not_the_description(owners, name, title):
    texts = [f"Sheet {n} of the coast" if n else None for n in range(6)]
    cards = (
        f"<div class=item>{name.format(owner=owner, n=n)}<div class=item-body>{texts[n] or ''}</div>"
        f"<div class=item-body>Updated <time datetime=2026-03-1{n}>today</time></div></div>"
        for n, owner in enumerate(owners)
    )
    assert [(row["title"], row["url"], row["text"]) for row in rows(listing("", wrapper="".join(cards)))] == [
        (title.format(owner=owner, n=n), f"https://shop.test/{owner}/map-{n}", texts[n])
        for n, owner in enumerate(owners)
    ]
