"""The files are formulas.tex in three kinds of font, and a LibreOffice document with the formulas in its test."""

from pathlib import Path

import pytest
from pypdf.generic import NameObject

from tests.support.documents import converted, drawn_pdf, saved, text_at

FILES = Path(__file__).parent / "files"
DISPLAYS = [
    r"d = \frac{t}{1+t^2}+\sqrt[3]{x_i^2-1} \tag{1}",
    r"\hat{\mu} = \sum_{k=1}^{n}\left(\frac{a_k}{b_k}\right)^2-\int_0^{\infty}e^{-x}\sin xdx",
    r"A = \begin{pmatrix} 1 & -2 \\ \alpha & x_1 \end{pmatrix}, \quad f(x) = \begin{cases} 0 & \text{if }x\neq 1 \\ "
    r"\binom{n}{2} & \mathrm{otherwise} \end{cases}",
    r"y = \lim_{h\to 0}\overline{z+h} \tag{2}",
    r"z = 2y \tag{3}",
]


def formulas_of(document):
    return [document.text[span.start : span.end] for span in document.spans_of("math")]


@pytest.fixture(scope="module", params=["computer-modern", "times", "opentype"])
def document(request):
    return converted((FILES / f"{request.param}.pdf").read_bytes())


def test_displayed_formulas_are_tex_in_their_places(document):
    assert [each for each in formulas_of(document) if "$$" in each] == [f"$$\n{tex}\n$$" for tex in DISPLAYS]
    assert f"works it out as\n\n$$\n{DISPLAYS[0]}\n$$\n\nfor each berth." in document.text


def test_inline_formulas_stay_in_their_sentence(document):
    assert r"that is $\frac{1}{2}mv^2$, is lost when $x_i^2 \leq 4$. The rest" in document.text


def test_what_cannot_be_rebuilt_is_flagged(document):
    assert "signs:\n\n[Formula on page 1] " in document.text
    assert ['format: "image"' in warning for warning in document.notices.warnings] == [True]


def test_a_table_with_mathematics_stays_a_table(document):
    header, *rows = document.tables[0].texts()
    assert (header[2], rows) == (r"$\beta_1$", [["Tern", "0.5", "12"], ["Gull", "0.7", "14"]])


def test_libreoffice():
    assert formulas_of(converted((FILES / "libreoffice.pdf").read_bytes())) == [
        "$$\n\\bar{x} = \\frac{1}{n}\\sum_{i=1}^{n}\\sqrt{x_i^2+1}\n$$",
        "$$\nM = \\begin{pmatrix} a & b \\\\ c & d \\end{pmatrix}\n$$",
    ]


def test_a_total_under_its_rule_is_no_fraction_on_a_page_with_mathematics():
    rows = text_at(300, 700, "1,200") + "300 697 28 0.5 re f\n" + text_at(300, 685, "3,400")
    writer = drawn_pdf(rows + text_at(72, 600, "The mean is") + text_at(140, 600, "m", font="Mono"))
    writer.pages[0]["/Resources"]["/Font"]["/Mono"].update({NameObject("/BaseFont"): NameObject("/CMMI10")})
    document = converted(saved(writer.write))
    assert "1,200" in document.text and "3,400" in document.text and not formulas_of(document)


PROSE = "The premium of each contract in the portfolio follows from the claims of its past years."
S_SQUARED = text_at(260, 670, "s", font="Bold") + text_at(264.3, 673.5, "2", 7.7)
EQUALS_X = text_at(272, 670, "=", font="Mono") + text_at(282, 670, "x", font="Bold")


def between_prose(operators):
    """The operators' Bold font is Times Italic, and their Mono is Symbol."""
    writer = drawn_pdf(text_at(72, 700, PROSE) + operators + text_at(72, 640, PROSE))
    fonts = writer.pages[0]["/Resources"]["/Font"]
    for name, base in ("/Bold", "/Times-Italic"), ("/Mono", "/Symbol"):
        fonts[name][NameObject("/BaseFont")] = NameObject(base)
    return converted(saved(writer.write))


def test_an_accent_that_reaches_over_a_script_stays_on_its_base():
    hat = text_at(260.6, 670, "ˆ", font="Bold")
    document = between_prose(hat + S_SQUARED + EQUALS_X)
    assert formulas_of(document) == ["$$\n\\hat{s}^2 = x\n$$"]


@pytest.mark.parametrize(
    ("y", "tex"),
    [(667.7, "w_{nk}"), (670.5, "w_{n^k}"), (670, "w_{n^k}"), (666, "w_{n_k}")],
)
def test_a_smaller_glyph_is_a_script_only_off_the_baseline_of_its_neighbour(y, tex):
    glyphs = (250, 670, "w", 11), (257.4, 667.7, "n", 7.7), (261.3, y, "k", 6)
    document = between_prose("".join(text_at(*glyph, font="Bold") for glyph in glyphs) + EQUALS_X)
    assert formulas_of(document) == [f"$$\n{tex} = x\n$$"]


@pytest.mark.parametrize(("marker", "start"), [("•", "- "), ("1.", "1. ")])
def test_a_list_item_of_mathematics_stays_an_item(marker, start):
    document = between_prose(text_at(245, 670, marker) + S_SQUARED + EQUALS_X)
    assert f"\n{start}$s^2 = x$\n" in document.text


def test_the_many_lines_of_a_chart_do_not_hide_a_formula():
    steps = "".join(f"{100 + n} {100 + n} m {106 + n} {100 + n} l S\n" for n in range(400))
    assert formulas_of(between_prose(S_SQUARED + EQUALS_X + steps)) == ["$$\ns^2 = x\n$$"]
