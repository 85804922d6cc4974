import json
import random
from itertools import pairwise

import pytest

from bench.document_metrics import precision_and_recall, table_f1
from bench.documents import portside
from tests.convert.pdf.test_pdf_layout import PROSE, lines, read, stroke
from tests.support.documents import converted, drawn_pdf, saved, text_at
from tests.support.needs import corpus

HEADER = ("Port", "Ships", "Tonnes", "Share")
BODY = [("Bergen", "120", "4,310", "12.5"), ("Cork", "85", "2,900", "8.4"), ("Gdansk", "64", "7,125", "20.6")]
LEFTS = (80, 250, 330, 410)


def rows(top, table, pitch=20, **style):
    return "".join(
        text_at(x, top - pitch * n, text, **style)
        for n, row in enumerate(table)
        for x, text in zip(LEFTS, row, strict=False)
    )


def rules(*levels):
    return "".join(stroke(72, y, 480, y) for y in levels)


def walls(top, bottom):
    return "".join(stroke(x, top, x, bottom) for x in (72, 240, 320, 400, 480))


def cells(text):
    table = [line for line in text.splitlines() if line.startswith("|") and not line.startswith("| ---")]
    return [tuple(cell.strip() for cell in line.split("|")[1:-1]) for line in table]


def warnings(*pages):
    return converted(saved(drawn_pdf(*pages).write)).notices.warnings


def test_columns_that_are_ruled_only_in_the_header():
    page = rules(664, 644, 624, 604, 584) + walls(664, 644) + stroke(72, 664, 72, 584) + stroke(480, 664, 480, 584)
    assert cells(read(page + rows(650, [HEADER, *BODY]))) == [HEADER, *BODY]


def test_shading_of_each_line_does_not_cut_a_cell():
    shading = "q .9 g 72 610 168 34 re f 78 627 156 13 re f 78 614 156 13 re f Q\n"
    page = shading + rules(664, 644, 610) + walls(664, 610) + rows(650, [HEADER])
    page += lines(80, 630, "Newcastle", "Upon Tyne") + rows(630, [("", *BODY[0][1:])])
    assert cells(read(page)) == [HEADER, ("Newcastle Upon Tyne", *BODY[0][1:])]


@pytest.mark.parametrize("drop", [0, 6.5, 13], ids=["top", "middle", "bottom"])
def test_a_wrapped_label_stays_with_its_figures(drop):
    page = rows(650, [HEADER, BODY[0]], 13) + lines(80, 624, "All the other harbours", "of the north")
    page += rows(624 - drop, [("", *BODY[1][1:])]) + rows(598, BODY[2:])
    assert cells(read(page)) == [HEADER, BODY[0], ("All the other harbours of the north", *BODY[1][1:]), BODY[2]]


def test_the_title_of_a_group_is_a_row_of_its_own():
    table = [HEADER, ("North", "", "", ""), *BODY[:2], ("Baltic", "", "", ""), BODY[2]]
    assert cells(read(rules(664, 646, 578) + rows(650, table, 13))) == table


def test_a_name_over_several_columns_is_a_row_above_theirs():
    page = rules(684, 644, 584) + text_at(345, 670, "Cargo") + stroke(325, 665, 450, 665) + rows(650, [HEADER, *BODY])
    assert cells(read(page)) == [("", "", "Cargo", ""), HEADER, *BODY]


def test_labels_beside_rules_that_only_span_the_figures():
    page = "".join(stroke(240, y, 480, y) for y in (664, 644, 584))
    assert cells(read(page + rows(650, [HEADER, *BODY]))) == [HEADER, *BODY]


def test_a_caption_and_a_note_within_the_frame_are_no_rows():
    page = rules(684, 664, 644, 624, 604, 584, 564) + walls(664, 584) + stroke(72, 684, 72, 564)
    page += text_at(80, 670, "Table 2. Calls") + rows(650, [HEADER, *BODY]) + text_at(80, 570, "Source: the ports")
    text = read(page)
    assert cells(text) == [HEADER, *BODY]
    assert text.startswith("Table 2. Calls\n\n") and text.endswith("\n\nSource: the ports")


def test_a_typed_table_with_dots_and_dashes():
    typed = ["Port           Ships Tonnes", "-" * 27, "Bergen ....... 1,120  4,310", "Cork ......... 2,085  2,900"]
    text = read(lines(72, 650, *typed, "Gdansk .......    64  7,125", font="Mono"))
    assert cells(text) == [HEADER[:3], ("Bergen", "1,120", "4,310"), ("Cork", "2,085", "2,900"), BODY[2][:3]]


def test_typed_figures_are_a_table_unless_a_program_printed_them():
    table = rows(650, [HEADER, *BODY], 13, font="Mono")
    assert cells(read(table)) == [HEADER, *BODY]
    assert cells(read(text_at(80, 663, "> print(calls)", font="Mono") + table)) == []


def test_a_table_of_contents_is_no_table():
    entries = (f"{title} {'. ' * 30}{n}" for n, title in enumerate(["Tides", "Pilots", "Berths", "Fees"], 3))
    assert cells(read(lines(72, 650, *entries))) == []


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (rows(700, BODY), [HEADER, *BODY]),
        (rows(700, [HEADER, *BODY]), [HEADER, *BODY]),
        (text_at(72, 660, PROSE) + rows(600, BODY), BODY),
        (rows(700, [row[:3] for row in BODY]), [row[:3] for row in BODY]),
    ],
    ids=["goes on", "repeats its header", "after other text", "other columns"],
)
def test_a_table_that_goes_on_over_a_page_keeps_its_header(second, expected):
    first = rows(140, [HEADER, *BODY]) + text_at(300, 30, "1")
    assert cells(read(first, second).partition("<!-- page 2 -->")[2]) == expected


def two_columns(*table):
    """The first row is in bold. A cell's lines are parted by "/", and a row starts 15 points under the last line."""
    page, top = "", 650
    for n, row in enumerate(table):
        for x, cell in zip((80, 300), row, strict=True):
            page += "".join(
                text_at(x, top - 13 * m, line, font="Regular" if n else "Bold")
                for m, line in enumerate(cell.split("/"))
            )
        top -= 15 + 13 * max(cell.count("/") for cell in row)
    return page


@pytest.mark.parametrize(
    "body",
    [
        [("Student", "t"), ("uniform", "unif"), ("Weibull", "weibull"), ("wilcoxon", "wilcox")],
        [
            ("What does a pilot do on board a ship?", "Guides it through the channel and on to/its berth."),
            ("Who pays for the tug in a storm?", "The owner of the ship that has called/for it."),
            ("When may a tanker enter the port?", "Only by day, and on a rising tide."),
        ],
        [
            (
                "-f",
                "Set the name of the file that has the map.   See/the chapter about the fonts for more on this matter.",
            ),
            ("-m", "Enlarge each page, which is useful for the/printing of posters and large maps."),
            ("-v", "Be verbose."),
        ],
        [("Pilot", "$225 to/$300"), ("Tug", "$425 to/$675"), ("Berth", "$560")],
    ],
    ids=["small letters", "long texts", "justified", "a range"],
)
def test_rows_of_words_without_rules(body):
    expected = [tuple(" ".join(cell.replace("/", " ").split()) for cell in row) for row in body]
    assert cells(read(two_columns(("Name", "Meaning"), *body))) == [("Name", "Meaning"), *expected]


def test_cells_that_run_together_are_named_in_a_warning():
    clean = rules(664, 644, 624, 604, 584) + walls(664, 584) + rows(650, [HEADER, *BODY])
    crowded = rules(664, 644, 610, 576, 542) + walls(664, 542) + rows(650, [HEADER])
    for top, (label, *figures) in zip((630, 596, 562), BODY, strict=True):
        crowded += text_at(80, top, label) + lines(250, top, *figures[:2]) + text_at(330, top, "Some")
    (warning,) = warnings(clean, crowded)
    assert warning.startswith("Page 2 ") and 'format: "image"' in warning


@pytest.mark.parametrize("seed", range(30))
def test_no_word_is_lost_or_doubled_whatever_the_layout(seed):
    chance, page, words = random.Random(seed), "", []
    for n in range(chance.randrange(2, 60)):
        words.append(chance.choice(["{}", "Port{}", "dock{}", "({})"]).format(1000 + n))
        x, y = 80 + 70 * (n % 5) + chance.choice([0, 0, 9]), 650 - 16 * (n // 5) + chance.choice([0, 0, 0, 7])
        page += text_at(x, y, words[-1], font=chance.choice(["Regular", "Regular", "Bold", "Mono"]))
    page += rules(*chance.sample(range(470, 680, 16), chance.randrange(9)))
    page += "".join(stroke(x, 678, x, 470) for x in chance.sample(range(72, 480, 35), chance.randrange(6)))
    text = read(page)
    assert [text.count(word) for word in words] == [1] * len(words)


def test_the_tables_of_real_documents():
    pdfs = sorted(corpus("tables").glob("*.pdf"))
    truths = [json.loads(pdf.with_suffix(".json").read_text(encoding="utf-8")) for pdf in pdfs]
    assert table_f1(map(precision_and_recall, truths, (portside(pdf.read_bytes()) for pdf in pdfs))) > 0.97


def test_the_table_score_can_fail():
    truth = [[(0, 0, 0, 0, "a"), (0, 0, 1, 1, "b"), (1, 1, 0, 0, "1"), (1, 1, 1, 1, "2")]]
    assert precision_and_recall(truth, "| a | b |\n| --- | --- |\n| 1 | 2 |") == (1, 1)
    assert precision_and_recall(truth, "| a | b |\n| --- | --- |\n| 1 2 | |") == (0.5, 0.25)


def test_cells_are_recorded_as_written():
    texts = [["Name", "Value"], ["C:\\*.txt", "10*20*30"], ["\\\\srv\\share", "__init__"], ["<br>", "&amp;"]]
    texts += [["a|b", "[x](y)"]]
    page = "".join(
        text_at(106 + 150 * x, 636 - 20 * y, text) for y, row in enumerate(texts) for x, text in enumerate(row)
    )
    page += "".join(stroke(100, y, 400, y) for y in range(550, 651, 20))
    page += "".join(stroke(x, 550, x, 650) for x in (100, 250, 400))
    document = converted(saved(drawn_pdf(page).write))
    assert [table.texts() for table in document.tables] == [texts]


@pytest.mark.parametrize("label_row", [0, 1])
@pytest.mark.parametrize("inner_rules", [True, False])
def test_a_cell_that_spans_rows_counts_for_each(label_row, inner_rules):
    page = text_at(106, 636, "Port") + text_at(206, 636, "Berth") + text_at(306, 636, "Fee")
    for n in range(6):
        y = 616 - 20 * n
        page += text_at(106, y, ["Leith", "Hull"][n // 3]) * (n % 3 == label_row)
        page += (
            text_at(206, y, "ABCDEF"[n]) + text_at(306, y, f"{n + 1}0") + stroke(200, y - 6, 400, y - 6) * inner_rules
        )
    page += "".join(stroke(100, y, 400, y) for y in (650, 630, 570, 510))
    page += "".join(stroke(x, 510, x, 650) for x in (100, 200, 300, 400))
    (table,) = converted(saved(drawn_pdf(page).write)).tables
    assert [row[0] for row in table.texts()] == ["Port", *["Leith"] * 3, *["Hull"] * 3]


ACCOUNTS = [
    (name, f"{n},250", f"{n},975") for n, name in enumerate(["Dues", "Pilots", "Tugs", "Cranes", "Rents"] * 3, 1)
]


def accounts(n, y):
    return "".join(text_at(x, y, text, size=8) for x, text in zip((62, 400, 500), ACCOUNTS[n], strict=True))


def test_stripes_that_are_shaded_cell_by_cell_are_no_bar_chart():
    page = ""
    for n in range(0, len(ACCOUNTS), 2):
        sides = [60, 300, 380, [420, 460, 560][n % 3], 560]
        page += "".join(f"q .8 .9 1 rg {a} {697 - 14 * n} {b - a} 14 re f Q\n" for a, b in pairwise(sides) if a < b)
    text = read(page + "".join(accounts(n, 701 - 14 * n) for n in range(len(ACCOUNTS))))
    assert "Figure" not in text
    assert all(f"| {' | '.join(row)} |" in text for row in ACCOUNTS)


def test_numbers_get_their_own_column_though_long_labels_cross_it():
    page = "".join(stroke(60, y, 560, y) for y in range(712, 520, -14)) + "".join(
        stroke(x, 530, x, 712) for x in (60, 470, 560)
    )
    page += "".join(
        text_at(62, 701 - 14 * n, PROSE + " at last", size=8) if n % 2 else accounts(n, 701 - 14 * n) for n in range(13)
    )
    assert "| Tugs | 3,250 | 3,975 |" in read(page)
