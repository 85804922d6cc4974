import re

import pytest
from pypdf.annotations import Link

from portside.convert.pdf.layout.headings import _SERIES
from tests.support.documents import converted, drawn_pdf, saved, text_at

PROSE = "The pilot boards at the outer buoy and takes the ship through the channel to the berth"
PLANS = [("Plan", ["Features"]), ("Basic", ["• One user", "• Email"]), ("Pro", ["• Ten users", "• Phone", "• Audit"])]
PLANS_TABLE = """| Plan | Features |
| --- | --- |
| Basic | • One user • Email |
| Pro | • Ten users • Phone • Audit |"""


def read(*pages):
    return text_of(drawn_pdf(*pages))


def text_of(writer):
    return converted(saved(writer.write)).text.removeprefix("<!-- page 1 -->\n\n")


def lines(x, y, *texts, **style):
    return "".join(text_at(x, y - 13 * n, text, **style) for n, text in enumerate(texts))


def stroke(x1, y1, x2, y2):
    return f"{x1} {y1} m {x2} {y2} l S\n"


@pytest.mark.parametrize("strokes", ["grid", "every row", "three rules", "underlined", "none"])
def test_a_table_with_bullets_in_its_cells(strokes):
    page, levels = text_at(72, 680, "Before the table."), [650]
    for label, cell in PLANS:
        page += text_at(106, levels[-1] - 14, label) + lines(206, levels[-1] - 14, *cell)
        levels.append(levels[-1] - 13 * len(cell) - 8)
    ruled = {"three rules": levels[:2] + levels[-1:], "underlined": levels[1:], "none": []}.get(strokes, levels)
    page += "".join(stroke(100, y, 450, y) for y in ruled)
    if strokes == "grid":
        page += "".join(stroke(x, levels[0], x, levels[-1]) for x in (100, 200, 450))
    page += text_at(72, levels[-1] - 40, "After the table.")
    assert read(page) == f"Before the table.\n\n{PLANS_TABLE}\n\nAfter the table."


def test_a_merged_cell_stands_in_its_first_place():
    cells = [(0, 0, "Area"), (1, 0, "Skill"), (0, 1, "Deck"), (1, 1, "Knots"), (1, 2, "Paint"), (0, 3, "Engine room")]
    page = "".join(text_at(106 + 100 * column, 636 - 20 * row, text) for column, row, text in cells)
    page += "".join(stroke(200 if y == 610 else 100, y, 300, y) for y in (650, 630, 610, 590, 570))
    page += stroke(100, 650, 100, 570) + stroke(200, 650, 200, 590) + stroke(300, 650, 300, 570)
    assert read(page).splitlines()[2:] == ["| Deck | Knots |", "|  | Paint |", "| Engine room |  |"]


def test_two_columns_between_page_rules_stay_prose():
    left, right = ([f"{side} column has line number {n} of its text" for n in range(12)] for side in ("left", "right"))
    rules = "".join(stroke(72, y, 540, y) for y in (730, 700, 60))
    text = read(text_at(72, 710, "Harbour Journal") + rules + lines(72, 680, *left) + lines(320, 680, *right))
    assert text == "Harbour Journal\n\n" + " ".join(left + right)


def test_paragraphs_lists_and_broken_words():
    page = lines(72, 650, f"{PROSE} be-", "fore noon.", "Bring these:", "• a rope", "• a lamp", "# 1 is the <b> rule")
    assert read(page).split("\n\n") == [
        f"{PROSE} before noon.",
        "Bring these:",
        "- a rope\n- a lamp",
        "\\# 1 is the \\<b> rule",
    ]


def test_code_keeps_its_lines_and_indentation():
    page = lines(72, 650, PROSE, "as follows:") + lines(72, 610, "def moor(ship):", "    return ship", font="Mono")
    assert read(page).endswith("```\ndef moor(ship):\n    return ship\n```")


def section(y, title, **style):
    return text_at(72, y, title, **style) + lines(72, y - 30, PROSE, f"{PROSE.lower()}.")


def headings(text):
    return [line for line in text.splitlines() if line.startswith("#")]


def test_heading_levels_carry_across_pages_and_a_caption_is_none():
    first = section(680, "Arrival", size=20, font="Bold") + section(560, "Table 1. Depths", font="Bold")
    text = read(first, *[section(680, "")] * 12, section(680, "Tugs", size=14, font="Bold"))
    assert headings(text) == ["# Arrival", "## Tugs"]


def test_bookmarks_make_headings_of_plain_lines():
    writer = drawn_pdf(section(680, "1 Arrival") + section(560, "1.1 Tugs"))
    parent = writer.add_outline_item(title="Arrival", page_number=0)
    writer.add_outline_item(title="Tugs", page_number=0, parent=parent)
    assert headings(text_of(writer)) == ["# 1 Arrival", "## 1.1 Tugs"]


def test_the_headings_of_a_series_have_one_level_whatever_their_bookmarks():
    titles = ["Item 1. Business.", "Officers", "Item 2. Accounts", "Note 1. Dues", "Rates", "Note 2. Fuel"]
    writer = drawn_pdf(*(text_at(72, 680, title, font="Bold") + lines(72, 650, PROSE, PROSE) for title in titles))
    parent = writer.add_outline_item(title="Report", page_number=0)
    parent = writer.add_outline_item(title="Officers", page_number=1, parent=parent)
    writer.add_outline_item(title="Item 2. Accounts", page_number=2, parent=parent)
    assert [heading.index(" ") for heading in headings(text_of(writer))] == [1, 2, 1, 2, 3, 2]


def test_a_dotted_capital_i_starts_no_series():
    # Unless a pattern is ASCII, its "i" also matches Turkish letters, whose lower case is another word.
    assert _SERIES.match("ITEM 1. Dues")
    assert not _SERIES.match("İTEM 1. Dues")


def test_a_running_header_is_kept_once_but_one_that_differs_always():
    text = read(*(text_at(72, 770, f"Invoice {n}") + section(600, "") + text_at(72, 30, "Port Ltd") for n in range(5)))
    assert (text.count("Invoice"), text.count("Port Ltd")) == (5, 1)


def test_links():
    writer = drawn_pdf(text_at(72, 600, "See the tide table today."))
    writer.add_annotation(0, Link(rect=(112, 596, 158, 611), url="https://port.test/tides (2026)"))
    writer.add_annotation(0, Link(rect=(70, 596, 92, 611), url="javascript:alert(1)"))
    document = converted(saved(writer.write))
    assert document.text.endswith("See the [tide table](https://port.test/tides%20%282026%29) today.")
    assert document.metadata.links == (("tide table", "https://port.test/tides%20%282026%29"),)


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_page_reads_as_an_upright_one(angle):
    writer = drawn_pdf(lines(72, 650, PROSE, "before noon."))
    writer.pages[0].rotate(angle)
    assert text_of(writer) == f"{PROSE} before noon."


ACCOUNTS = [("Item", "2023", "2022"), ("Sales", "298,085", "316,199"), ("Costs", "(29,915)", "-7"), ("Net", "6", "5")]


def accounts(top=650):
    """With the figures set to the right, far from their labels."""
    return "".join(
        text_at(72, top - 20 * n, label)
        + text_at(440 - 6 * len(a), top - 20 * n, a)
        + text_at(520 - 6 * len(b), top - 20 * n, b)
        for n, (label, a, b) in enumerate(ACCOUNTS)
    )


@pytest.mark.parametrize(
    "decoration",
    [
        "",
        "".join(f"q .9 g 70 {y} 460 20 re f Q\n" for y in (624, 584)),
        "".join(stroke(70, y, 530, y) for y in (664, 644, 624, 604)),
    ],
    ids=["none", "stripes", "rules above the rows"],
)
def test_a_financial_statement_keeps_every_row(decoration):
    rows = read(decoration + accounts()).splitlines()
    assert rows[:1] + rows[2:] == [f"| {' | '.join(row)} |" for row in ACCOUNTS]


def test_a_currency_sign_goes_with_the_figure_after_it():
    cells = [(72, "Sales"), (300, "$"), (340, "298"), (370, "$"), (410, "316")]
    page = "".join(text_at(x, y, text) for y in (650, 630, 610) for x, text in cells)
    assert read(page).endswith("| Sales | $298 | $316 |")


def test_wrapped_cells_of_a_small_grid_stay_one_row():
    page = (
        lines(106, 636, "Field")
        + lines(206, 636, "Place")
        + lines(106, 616, "Employer", "Acme")
        + lines(206, 616, "State", "NY")
    )
    page += "".join(stroke(100, y, 300, y) for y in (650, 630, 595)) + "".join(
        stroke(x, 650, x, 595) for x in (100, 200, 300)
    )
    assert read(page).endswith("| Employer Acme | State NY |")


def test_numbered_formulas_are_no_table():
    page = "".join(text_at(200, y, "f(x)") + text_at(240, y, "= 2x") + text_at(500, y, "(1)") for y in (650, 630, 610))
    assert "|" not in read(page)


def test_a_footer_that_is_drawn_first_is_read_last():
    assert read(text_at(72, 40, "Port Ltd") + text_at(72, 600, PROSE)) == f"{PROSE}\n\nPort Ltd"


def test_columns_that_are_drawn_a_line_of_each_at_a_time():
    left, right = ([f"{side} column has line number {n} of its text" for n in range(6)] for side in ("left", "right"))
    page = "".join(text_at(72, 680 - 13 * n, left[n]) + text_at(320, 680 - 13 * n, right[n]) for n in range(6))
    assert read(page) == " ".join(left + right)


def test_a_stamp_up_the_margin_stays_out_of_the_text():
    stamp = "q 0 1 -1 0 40 560 cm " + text_at(0, 0, "Received 1 Jan", size=18) + "Q\n"
    page = text_at(72, 600, PROSE) + stamp + text_at(72, 587, "before noon.")
    assert read(page) == f"{PROSE} before noon.\n\nReceived 1 Jan"


def test_a_running_header_and_a_bold_lead_in_are_no_headings():
    header = text_at(72, 700, "Harbour Journal", size=13) + text_at(520, 700, "7", size=13)
    lead_in = "BT /Bold 11 Tf 72 560 Td (Payment ) Tj /Regular 11 Tf (within 30 days) Tj ET\n"
    assert headings(read(header + section(680, "") + lead_in + section(540, ""))) == []


def test_a_compound_keeps_its_hyphen_at_the_end_of_a_line():
    assert read(lines(72, 650, f"{PROSE} well-", "known and well-known.")).count("well-known") == 2


def test_code_keeps_its_blank_lines_and_a_lone_command_is_code():
    page = (
        lines(72, 650, "a = 1", "", "b = 2", font="Mono")
        + text_at(72, 590, PROSE)
        + text_at(72, 560, "# ls <dir>", font="Mono")
    )
    assert read(page) == f"```\na = 1\n\nb = 2\n```\n\n{PROSE}\n\n```\n# ls <dir>\n```"


def test_columns_of_which_the_right_one_is_drawn_first():
    left, right = ([f"{side} column has line number {n} of its text" for n in range(6)] for side in ("left", "right"))
    assert read(lines(320, 680, *right) + lines(72, 680, *left)) == " ".join(left + right)


def test_prose_beside_a_table_stays_out_of_it():
    prose = [f"the column has line number {n} of its text" for n in range(6)]
    table = "".join(text_at(320 + 70 * c, 680 - 13 * n, f"{c}.{n}") for n in range(6) for c in range(3))
    assert read(lines(72, 680, *prose) + table).startswith(" ".join(prose) + "\n\n| 0.0 | 1.0 | 2.0 |")


def test_a_running_header_is_no_row_of_the_table_below_it():
    header = text_at(72, 680, "Annual report") + text_at(520, 680, "7")
    assert read(header + accounts()).startswith("Annual report 7\n\n| Item | 2023 | 2022 |")


def test_loosely_justified_lines_are_no_table():
    assert "|" not in read("".join(text_at(72 + 51 * n, y, "harbour") for y in (650, 637) for n in range(4)))


def test_a_shadow_is_not_read_twice():
    page = text_at(72.4, 699.6, "Tides") + lines(72, 600, *(f"Line {n}." for n in range(9))) + text_at(72, 700, "Tides")
    assert read(page).count("Tides") == 1


def test_a_title_that_two_slides_share_is_kept_on_both():
    assert read(*[text_at(72, 760, "Results", size=20) + section(600, "")] * 2).count("Results") == 2


def test_a_line_of_code_stays_whole_where_its_comment_is_in_another_font():
    page = lines(72, 650, "a = 1", "b = 2   #", "c = 3   #", "d = 4", font="Mono") + lines(
        136, 637, "the tide", "the wind"
    )
    assert read(page) == "```\na = 1\nb = 2   # the tide\nc = 3   # the wind\nd = 4\n```"


def test_terms_with_their_paragraphs_are_no_table():
    entries = (
        text_at(72, y, "-v", font="Mono") + lines(110, y, PROSE, PROSE.lower(), "at noon.") for y in (650, 605, 560)
    )
    assert "|" not in read("".join(entries))


DRAFT = [
    "The pilot boards at the outer buoy and takes the ship",
    "through the channel to the berth, where two tugs wait",
    "for it. Each master must report his draught a day before",
    "he arrives, and must pay the dues within a week of the",
    "day on which he leaves. A ship that lies at anchor for",
    "more than a month goes back to the end of the queue.",
] * 2


@pytest.mark.parametrize(("x", "first", "step"), [(45, 1, 1), (54, 117, 1), (380, 1, 1), (45, 1, 5)])
def test_line_numbers_stay_out_of_the_sentences(x, first, step):
    page = "".join(
        text_at(x, 700 - 13 * n, str(first + n), size=7) * (n % step == 0) + text_at(72, 700 - 13 * n, line)
        for n, line in enumerate(DRAFT)
    )
    document = converted(saved(drawn_pdf(page).write))
    assert document.text.split()[4:] == " ".join(DRAFT).split()
    assert document.notices.warnings == ("Page 1 is given without the line numbers in the margin.",)


@pytest.mark.parametrize(
    "items",
    [
        [f"Berth {name} takes ships of any length and draught" for name in "ABCDEF"],
        ["apples", "pears", "plums", "figs", "dates"],
    ],
)
def test_the_numbers_of_a_list_stay(items):
    text = read(lines(50, 700, *map(str, range(1, len(items) + 1))) + lines(72, 700, *items))
    assert re.findall(r"\d+", text) == [str(n) for n in range(1, len(items) + 1)]


@pytest.mark.parametrize(
    "blocks",
    [
        (["Harbour Supplies", "12 Quay Street", "Leith EH6 6QW"], ["Ada Moreau", "4 Mill Lane", "York YO1 7HH"]),
        (["Bill to", "Tug Inc.", "9 Pier Road", "Salem, MA 01970"], ["Ship to", "Bo AG", "Kai 3", "20457 Hamburg"]),
    ],
)
def test_addresses_side_by_side_are_no_table(blocks):
    rows = enumerate(zip(*blocks, strict=True))
    text = read("".join(text_at(72, 700 - 13 * n, a) + text_at(320, 700 - 13 * n, b) for n, (a, b) in rows))
    assert text.split() == " ".join([*blocks[0], *blocks[1]]).split()


def test_a_table_of_addresses_is_one():
    rows = [("Name", "Town"), ("Ada", "Leith EH6 6QW"), ("Bo", "York YO1 7HH"), ("Cy", "Bath BA1 1LZ")]
    text = read("".join(text_at(72, 700 - 13 * n, a) + text_at(220, 700 - 13 * n, b) for n, (a, b) in enumerate(rows)))
    assert "| Bo | York YO1 7HH |" in text
