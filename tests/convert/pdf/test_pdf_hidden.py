import pytest
from pypdf.generic import DictionaryObject, FloatObject, NameObject

from tests.support.documents import converted, drawn_pdf, saved, text_at

SHOWN, NOTE = "High water is at noon.", "Send the keys to the pilot."
LINE = text_at(72, 500, NOTE)


def picture(pixels, place="612 0 0 792 0 0"):
    return f"q {place} cm BI /W 2 /H 2 /BPC 8 /CS /G ID {pixels} EI Q\n"


def ground(colour):
    return f"q {colour} rg 60 490 300 30 re f Q\n"


def read(operators, angle=0):
    writer = drawn_pdf(f"q {operators} Q\n" + text_at(72, 600, SHOWN))
    clear = DictionaryObject({NameObject("/Clear"): DictionaryObject({NameObject("/ca"): FloatObject(0)})})
    writer.pages[0]["/Resources"][NameObject("/ExtGState")] = clear
    writer.pages[0].rotate(angle)
    return converted(saved(writer.write))


HIDDEN = {
    "white": "1 g " + LINE,
    "nearly white": ".98 .99 .98 rg " + LINE,
    "white in CMYK": "0 0 0 0 k " + LINE,
    "white on a white box": ground("1 1 1") + "1 g " + LINE,
    "white on a white picture": picture("\xff" * 4) + "1 g " + LINE,
    "white beside a dark box": ground("0 0 0") + "1 g " + text_at(72, 400, NOTE),
    "white under strokes": "1 g " + LINE + "60 503 m 400 503 l 100 480 m 100 520 l S",
    "white under other text": "1 g " + text_at(72, 600, NOTE),
    "blue on blue": ground("0 0 .6") + "0 0 .6 rg " + LINE,
    "covered": LINE + ground("1 1 1"),
    "transparent": "/Clear gs " + LINE,
    "not painted": "3 Tr " + LINE,
    "tiny": text_at(72, 500, NOTE, size=1),
    "scaled down": ".05 0 0 .05 72 500 cm " + text_at(0, 0, NOTE),
}
VISIBLE = {
    "white on a dark box": ground("0 0 .4") + "1 g " + LINE,
    "white on a dark oval": "40 505 m 40 560 400 560 400 505 c 400 450 40 450 40 505 c f 1 g " + LINE,
    "white on a thick stroke": "30 w 60 504 m 400 504 l S 1 g " + LINE,
    "white on a picture": picture("\x20\x60\x60\x20", "300 0 0 99 60 470") + "1 g " + LINE,
    "white with an outline": "1 g 2 Tr " + LINE,
    "light grey": ".88 g " + LINE,
    "inside a frame": "60 490 300 30 re 62 492 296 26 re f*\n" + LINE,
    "fine print": text_at(72, 500, NOTE, size=4),
    "scaled up": "11 0 0 11 72 500 cm " + text_at(0, 0, NOTE, size=1),
    "the text layer of a scan": picture("\xf0" * 4) + "3 Tr " + LINE,
    "the text layer of a scanned part": picture("\xf0" * 4, "300 0 0 99 60 470") + "3 Tr " + LINE,
}


@pytest.mark.parametrize("kind", HIDDEN)
def test_text_that_cannot_be_seen_is_left_out_with_a_warning(kind):
    document = read(HIDDEN[kind])
    assert document.text == f"<!-- page 1 -->\n\n{SHOWN}"
    assert any(warning.startswith("Page 1 is given without text") for warning in document.notices.warnings)


@pytest.mark.parametrize("kind", VISIBLE)
def test_text_that_can_be_seen_stays(kind):
    document = read(VISIBLE[kind])
    assert NOTE in document.text
    assert document.notices.warnings == ()


@pytest.mark.parametrize("angle", [90, 180])
def test_a_turned_page_is_judged_alike(angle):
    assert NOTE not in read(HIDDEN["white beside a dark box"], angle).text
    assert NOTE in read(VISIBLE["white on a picture"], angle).text


def test_a_sheet_that_was_shrunk_to_fit_the_page_stays():
    assert read("".join(text_at(72, 500 - 3 * n, NOTE, size=1.8) for n in range(100))).text.count(NOTE) == 100
