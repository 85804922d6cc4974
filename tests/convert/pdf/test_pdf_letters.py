import pytest
from pypdf.generic import ArrayObject, DecodedStreamObject, DictionaryObject, FloatObject, NameObject, NumberObject

from tests.support.documents import converted, drawn_pdf, saved, text_at


def read(page):
    return converted(saved(drawn_pdf(page).write)).text.removeprefix("<!-- page 1 -->\n\n")


def read_glyphs(glyphs, places=None):
    """Each glyph stands for any letters. They are drawn from left to right, unless their places are given."""
    codes = {glyph: 65 + n for n, glyph in enumerate(dict.fromkeys(glyphs))} | {" ": 32}
    places = places or [(72 + 6.6 * n, 600) for n in range(len(glyphs))]
    writer = drawn_pdf(
        "".join(text_at(x, y, chr(codes[g]), font="Mono") for g, (x, y) in zip(glyphs, places, strict=True))
    )
    meanings = "".join(f"<{code:02x}> <{glyph.encode('utf-16-be').hex()}>\n" for glyph, code in codes.items())
    table = DecodedStreamObject()
    table.set_data(f"begincmap {len(codes)} beginbfchar\n{meanings}endbfchar endcmap".encode())
    writer.pages[0]["/Resources"]["/Font"]["/Mono"][NameObject("/ToUnicode")] = writer._add_object(table)
    return converted(saved(writer.write)).text.removeprefix("<!-- page 1 -->\n\n").strip("`\n")


@pytest.mark.parametrize(
    ("before", "small", "rise", "written"),
    [
        ("10", "6", 4, "10⁶"),
        ("10", "-12", 4, "10⁻¹²"),
        ("CO", "2", -2, "CO₂"),
        ("4.5", "a", 4, "4.5^{a}"),
        ("1", "st", 4, "1st"),
        ("M", "AN", 0, "MAN"),
    ],
)
def test_raised_and_lowered_text(before, small, rise, written):
    page = f"BT /Regular 11 Tf 72 600 Td (Some {before}) Tj /Regular 7 Tf {rise} Ts ({small}) Tj"
    page += " 0 Ts /Regular 11 Tf ( here) Tj ET"
    assert read(page) == f"Some {written} here"


def test_a_footnote_mark_as_large_as_its_text():
    assert read("BT /Regular 6 Tf 72 600 Td 2.5 Ts (5) Tj 0 Ts (2019 was dry) Tj ET") == "⁵2019 was dry"


def test_dashes_and_quotes_are_kept():
    assert read(text_at(72, 600, "“Berths” 5–10—all")) == "“Berths” 5–10—all"


@pytest.mark.parametrize(
    ("stroke", "written"),
    [
        ("95 603.5 m 108 603.5", "Pay ~~50~~ 40"),
        ("95 598 m 108 598", "Pay 50 40"),
        ("20 603.5 m 300 603.5", "Pay 50 40"),
    ],
    ids=["crossed out", "underlined", "a chart's line"],
)
def test_a_stroke_through_a_word(stroke, written):
    assert read(text_at(72, 600, "Pay") + text_at(95, 600, "50") + text_at(111, 600, "40") + f"{stroke} l S") == written


def test_bullets_and_underscores_that_are_drawn_as_shapes():
    page = "80 602 3.5 3.5 re f\n" + text_at(90, 600, "get") + "106 600 m 109.5 600 l S\n" + text_at(110, 600, "row")
    assert read(page) == "- get_row"


def test_an_accent_that_is_drawn_on_its_own():
    assert read("BT /Regular 11 Tf 72 600 Td [(K\xa8) 400 (oll)] TJ ET") == "Köll"


def test_spaced_out_letters():
    assert (
        read("BT /Regular 11 Tf 72 600 Td [(P) -250 (O) -250 (R) -250 (T) -700 (F) -250 (E) -250 (E)] TJ ET")
        == "PORT FEE"
    )


def test_text_off_the_page_is_left_out():
    assert read(text_at(72, 600, "Shown") + text_at(900, 500, "Not shown")) == "Shown"


def test_arabic_with_a_ligature_and_a_number():
    shown = [*"1,250 ", *"العالم"[::-1], " ", "م", "لا", *"سلا"]
    assert read_glyphs(shown) == "السلام العالم 1,250"


def test_hebrew_with_brackets_and_latin():
    assert (
        read_glyphs([".", *"Acme Ltd (15% ", *"של"[::-1], ")", " ", *"עלייה גדולה"[::-1]])
        == "עלייה גדולה (של 15%) Acme Ltd."
    )


def test_japanese_in_columns():
    assert (
        read_glyphs("山路を登り考えた", [(300 - 20 * (n // 4), 600 - 11 * (n % 4)) for n in range(8)])
        == "山路を登り考えた"
    )


def read_in_bitmap_font(page):
    """As TeX sets it: a font with no name, whose glyphs do not say which letters they are. All are equally wide."""
    writer, glyph = drawn_pdf(page), DecodedStreamObject()
    glyph.set_data(b"600 0 0 0 500 700 d1 0 0 500 700 re f")
    names, shape = [NameObject(f"/a{code}") for code in range(128)], writer._add_object(glyph)
    font = {
        "/Type": NameObject("/Font"),
        "/Subtype": NameObject("/Type3"),
        "/FontBBox": ArrayObject(map(NumberObject, (0, 0, 600, 700))),
        "/FontMatrix": ArrayObject(map(FloatObject, (0.001, 0, 0, 0.001, 0, 0))),
        "/FirstChar": NumberObject(0),
        "/LastChar": NumberObject(127),
        "/Widths": ArrayObject([NumberObject(600)] * 128),
        "/Encoding": DictionaryObject({NameObject("/Differences"): ArrayObject([NumberObject(0), *names])}),
        "/CharProcs": DictionaryObject(dict.fromkeys(names, shape)),
    }
    fonts = writer.pages[0]["/Resources"]["/Font"]
    fonts[NameObject("/Regular")] = DictionaryObject({NameObject(key): value for key, value in font.items()})
    return converted(saved(writer.write)).text.removeprefix("<!-- page 1 -->\n\n")


def test_dashes_and_ligatures_of_a_bitmap_font():
    assert read_in_bitmap_font(text_at(72, 600, "\x1cve: 50\x1559")) == "five: 50–59"


def test_a_bitmap_font_of_fixed_pitch_is_code():
    assert read_in_bitmap_font(text_at(72, 600, "list all berths")) == "```\nlist all berths\n```"
