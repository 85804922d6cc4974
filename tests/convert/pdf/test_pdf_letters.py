from string import ascii_lowercase

import pytest
from pypdf.generic import ArrayObject, DecodedStreamObject, DictionaryObject, FloatObject, NameObject, NumberObject

from portside.convert.input import Ocr
from tests.support.documents import converted, drawn_pdf, saved, text_at
from tests.support.scans import require_tesseract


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


@pytest.mark.parametrize(
    ("operators", "written"),
    [
        (r"[(K) -110 (\250) 445 (oll)] TJ", "Köll"),
        (r"[(Min) -110 (\264) 445 (a) -80 (\210) 415 (c was here)] TJ", "Mináĉ was here"),
        (r"[(see ) -170 ()] TJ 3 Ts [-170 (\264)] TJ 0 Ts [500 (Ecole)] TJ", "see École"),
        (r"[(Franc) 415 (\270) -80 (ais)] TJ", "Français"),
        (r"(Vie) Tj -2.5 Ts [415 (.)] TJ 0 Ts [-137 (t.)] TJ", "Viẹt."),
        (r"[(a ) -110 (\257) 445 (q b)] TJ", "a q\u0304 b"),
        (r"(it\264s `a` or x^2) Tj", "it´s `a` or x^2"),
    ],
)
def test_an_accent_that_is_drawn_on_its_own_joins_the_letter_under_it(operators, written):
    assert read(f"BT /Regular 11 Tf 72 600 Td {operators} ET") == written


def with_meanings(text, meanings, font="Regular"):
    writer, table = drawn_pdf(text_at(72, 600, text, font=font)), DecodedStreamObject()
    pairs = "".join(f"<{ord(shown):02x}> <{ord(named):04x}>\n" for shown, named in meanings.items())
    table.set_data(f"begincmap {len(meanings)} beginbfchar\n{pairs}endbfchar endcmap".encode())
    writer.pages[0]["/Resources"]["/Font"][f"/{font}"][NameObject("/ToUnicode")] = writer._add_object(table)
    return saved(writer.write)


SENTENCE = "The pilot boards every ship at the outer buoy, and charges 450 pounds for a night job."


@pytest.mark.parametrize("font", ["Regular", "Mono"])
@pytest.mark.parametrize("shift", [0, 1, 3, 13, -29])
def test_a_font_that_names_the_wrong_letters_is_noticed(shift, font):
    named = [chr(ord(c) + shift) if shift < 0 else chr(97 + (ord(c) - 97 + shift) % 26) for c in ascii_lowercase]
    body = with_meanings(SENTENCE, dict(zip(ascii_lowercase, named, strict=True)), font)
    warnings = converted(body, ocr=Ocr(enabled=False)).notices.warnings
    assert any("may be garbled" in warning for warning in warnings) == bool(shift)


def test_the_page_of_such_a_font_is_recognised():
    require_tesseract("eng")
    body = with_meanings(SENTENCE, dict(zip(ascii_lowercase, ascii_lowercase[::-1], strict=True)))
    assert SENTENCE in converted(body).text


def test_a_glyph_without_a_name_does_not_vanish():
    document = converted(with_meanings("Add 3 uL, 4 uL or 5 uL", {"u": "\1"}))
    assert document.text.endswith("Add 3 \ufffdL, 4 \ufffdL or 5 \ufffdL")
    assert "does not name" in document.notices.warnings[0]


def letter_by_letter(text, y, styles=()):
    """As browsers print. `styles` has the operators that go before some letters, by their index."""
    return "".join(
        f"q {dict(styles).get(n, '')} {text_at(72 + 6.6 * n, y, letter, font='Mono')} Q\n"
        for n, letter in enumerate(text)
    )


def test_a_page_that_is_drawn_letter_by_letter():
    line = "The harbour master logs every vessel"
    page = "".join(letter_by_letter(line, 700 - 13 * n) for n in range(40))
    page += letter_by_letter("Pay 00125 for H", 100, {4: "1 g", 5: "1 g"})
    page += text_at(171, 98, "2", size=7, font="Mono") + text_at(175.2, 100, "O", font="Mono")
    text = read(page)
    assert text.count(line) == 40
    assert text.split("vessel")[-1].split() == ["Pay", "125", "for", "H₂O", "```"]


def test_white_digits_inside_a_number_are_left_out():
    assert read("BT /Regular 11 Tf 72 600 Td (Pay 1) Tj 1 g (0) Tj 0 g (5 now) Tj ET") == "Pay 1 5 now"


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


# The advances of Times Italic, at 10 points. The f is set tighter, so that its box overlaps the next by half.
ITALIC = {"f": 2.3, "t": 2.78, "i": 2.78, "s": 3.89, "e": 4.44, "c": 4.44, " ": 2.5}


def in_italics(text, space=ITALIC[" "]):
    page, x = "", 72
    for letter in text:
        page += text_at(f"{x:.2f}", 700, letter, size=10, font="Italic")
        x += space if letter == " " else ITALIC.get(letter, 5)
    return page


def test_an_italic_ff_that_is_drawn_letter_by_letter_keeps_both():
    text = "effects of the bad stuff on an office"
    assert read(in_italics(text)) == text


def test_a_drawn_space_parts_words_though_it_is_narrow():
    assert read(in_italics("see notes", space=0.8)) == "see notes"


def test_an_underlined_space_is_no_underscore():
    words = text_at(72, 700, "mine", font="Mono") + text_at(105, 700, "safety", font="Mono")
    gap = "98.4 699.5 m 105 699.5 l S\n"
    assert "mine_safety" in read(words + gap)
    assert "mine safety" in read(words + "72 699.5 m 98.4 699.5 l S\n" + gap + "105 699.5 m 144.6 699.5 l S\n")
