import pytest

from portside.convert.input import Ocr
from tests.convert.pdf.test_pdf_layout import PROSE, lines, read, stroke
from tests.convert.pdf.test_pdf_tables import BODY, HEADER, cells, rows, rules, walls
from tests.support.documents import converted, drawn_pdf, saved, text_at
from tests.support.scans import require_tesseract, scanned

MARKER = "[Figure on page 1]"
AXES = "".join(stroke(120, y, 420, y) + text_at(100, y - 3, str((y - 400) // 4)) for y in range(400, 561, 40))
AXES += stroke(120, 400, 120, 560) + "".join(text_at(150 + 70 * n, 386, str(2020 + n)) for n in range(4))


def picture(x, y, width, height):
    return f"q {width} 0 0 {height} {x} {y} cm BI /W 2 /H 2 /BPC 8 /CS /G ID \xd0\xe0\xe0\xd0 EI Q\n"


def between_prose(drawn):
    return read(drawn + text_at(72, 620, f"{PROSE}.") + text_at(72, 330, f"{PROSE}!"))


@pytest.mark.parametrize(
    "drawn",
    [picture(120, 400, 300, 180), "".join(picture(120, y, 300, 20) for y in range(400, 580, 20))],
    ids=["whole", "in strips"],
)
def test_a_picture_leaves_a_marker_in_its_place(drawn):
    assert between_prose(drawn) == f"{PROSE}.\n\n{MARKER}\n\n{PROSE}!"


@pytest.mark.parametrize(
    "marks",
    [
        "".join(f"{145 + 70 * n} 400 36 {height} re f\n" for n, height in enumerate([40, 150, 90, 120])),
        "160 420 m 230 540 l 300 470 l 370 550 l S\n",
        "120 560 m "
        + "".join(f"{120 + 20 * n} {570 - 10 * n} l {120 + 20 * n} {560 - 10 * n} l " for n in range(14))
        + "S\n",
    ],
    ids=["bars", "a line", "steps"],
)
def test_a_chart_leaves_a_marker_and_its_lettering_is_no_table(marks):
    assert between_prose(AXES + marks).split("\n\n")[1] == f"{MARKER}\n40\n30\n20\n10\n0\n2020 2021 2022 2023"


def test_boxes_and_arrows_over_a_caption():
    drawn = "".join(f"{x} 440 70 70 re S\n" + text_at(x + 15, 470, name) for x, name in ((150, "Ship"), (300, "Quay")))
    drawn += "220 475 m 300 475 l S 288 483 m 300 475 l 288 467 l S\n" + text_at(
        150, 410, "Figure 1: How the cargo goes ashore"
    )
    assert f"{MARKER}\nShip Quay\n\nFigure 1" in between_prose(drawn)


@pytest.mark.parametrize(
    "drawn",
    [
        picture(72, 700, 170, 70),
        picture(72, 450, 40, 40),
        picture(72, 450, 460, 3),
        picture(0, 0, 612, 792),
        picture(0, 0, 130, 792),
        picture(150, 400, 300, 180) + lines(72, 560, *[PROSE] * 12),
        "q .9 g 72 400 460 150 re f Q\n" + text_at(80, 500, "Note"),
        "80 400 m 500 400 l 508 400 508 408 508 408 c 508 550 l 72 550 l 72 408 l 72 400 80 400 80 400 c S\n",
    ],
    ids=["logo", "icon", "rule", "background", "side band", "watermark", "shaded box", "rounded frame"],
)
def test_decoration_leaves_none(drawn):
    assert MARKER not in between_prose(drawn)


@pytest.mark.parametrize(
    "drawn",
    [picture(72, 584, 408, 80), "".join(f"460 {y} m 464 {y - 6} l 474 {y + 8} l S\n" for y in (632, 612, 592))],
    ids=["on a picture", "with ticks"],
)
def test_a_decorated_table_stays_a_table(drawn):
    text = read(drawn + rules(664, 644, 624, 604, 584) + walls(664, 584) + rows(650, [HEADER, *BODY]))
    assert cells(text) == [HEADER, *BODY]
    assert MARKER not in text


def with_pasted(operators, skew):
    picture = scanned(operators, skew, height=160)
    image = f"BI /W {picture.width} /H {picture.height} /BPC 8 /CS /G /F /AHx ID {picture.tobytes().hex()}> EI"
    page = text_at(72, 700, PROSE) + f"q 550 0 0 144 30 500 cm {image} Q\n" + text_at(72, 450, "Signed by the clerk.")
    return saved(drawn_pdf(page).write)


@pytest.mark.parametrize("skew", [0, 1.2])
def test_a_picture_of_text_on_a_typed_page_is_recognised(skew):
    require_tesseract("eng")
    document = converted(with_pasted(lines(72, 750, PROSE, "The fee is 456 pounds for each ship.", PROSE), skew))
    assert document.text.index("[Figure") < document.text.index("456 pounds") < document.text.index("Signed")
    assert "Page 1 is set with a picture of text" in document.notices.uncertainty[0]


def test_only_a_picture_of_text_needs_recognition():
    table = "".join(lines(x, 750, *["Leith 1,250 tonnes"] * 6) + stroke(x - 5, 640, x - 5, 770) for x in (72, 250, 430))
    chart = lines(72, 760, *["Tonnes landed at Leith"] * 3) + "200 650 m 300 770 400 640 560 780 c S"
    warnings = [converted(with_pasted(each, 0), ocr=Ocr(enabled=False)).notices.warnings for each in (table, chart)]
    assert ["without the text of a picture" in "".join(each) for each in warnings] == [True, False]


def test_a_banner_with_light_letters_is_recognised():
    require_tesseract("eng")
    banner = "q .2 g 0 600 612 192 re f Q 1 g\n" + "".join(
        text_at(60, 740 - 45 * n, line, size=30, font="Bold")
        for n, line in enumerate(["Leith Harbour reports its", "second quarter results"])
    )
    assert "Leith Harbour reports its" in converted(with_pasted(banner, 0)).text


def test_a_page_with_only_a_logo_names_it_and_is_no_scan():
    document = converted(saved(drawn_pdf(text_at(72, 700, PROSE), picture(72, 450, 40, 60)).write))
    assert document.text.endswith("[Figure on page 2]")
    assert document.notices.warnings == ()
