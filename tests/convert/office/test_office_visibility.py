"""The styled files are the flat OpenDocument files beside them, saved by LibreOffice 7.4 and then compressed."""

import gzip
import re
from pathlib import Path

import docx
import openpyxl
import pytest
from docx.enum.dml import MSO_THEME_COLOR
from docx.shared import Pt, RGBColor
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, PatternFill
from openpyxl.styles.colors import Color

from portside.convert.office.slide_order import Shape, reading_order
from portside.convert.pdf.geometry import Box
from tests.support.documents import converted, docx_bytes, edited, saved

TEXTS, SHEETS, SLIDES = ["docx", "odt", "doc", "rtf"], ["xlsx", "ods", "xls"], ["pptx", "odp", "ppt"]
WHITE_RUN = '<w:r><w:rPr><w:color w:val="FFFFFF"/></w:rPr><w:t>Title</w:t></w:r>'


def sample(kind):
    return converted(gzip.decompress((Path(__file__).parent / f"files/styled/sample.{kind}.gz").read_bytes()))


@pytest.mark.parametrize("kind", TEXTS + SHEETS + SLIDES)
def test_text_that_nobody_sees_is_left_out_and_light_text_on_dark_stays(kind):
    document = sample(kind)
    assert sorted(re.findall(r"\w*[Ss]een\d", document.text)) == [f"Seen{n}" for n in range(1, 7)]
    assert "10⁶ t" in document.text
    assert ["colour of its background" in warning for warning in document.notices.warnings] == [True]


@pytest.mark.parametrize("kind", TEXTS)
def test_code_keeps_its_indentation_and_a_style_can_raise_text(kind):
    text = sample(kind).text
    assert text.endswith('Run:\n\n```\ndef fee(ship):\n    if ship < {1}:\n\n        return "é\\n"\n```\n\nDone.')
    assert "5 m²" in text


@pytest.mark.parametrize("kind", SLIDES)
def test_a_slide_is_read_as_it_is_seen_and_keeps_its_numbers(kind):
    assert sample(kind).text.endswith("Cargo\n\nForbidden\n\nPetrol\n\nAllowed\n\nBicycles\n\n3. Moor\n4. Pay")


def test_labels_are_read_with_their_values():
    boxes = [Box(30, 10, 99, 19), Box(0, 10, 20, 19), Box(0, 0, 20, 9), Box(30, 0, 99, 9)]
    assert reading_order([Shape(box, has_text=True) for box in boxes]) == [2, 3, 1, 0]


def test_an_rtf_style_hides_and_raises_without_being_repeated():
    rtf = rb"{\rtf1{\stylesheet{\*\cs2\super Up;}{\s3\v Secret;}}\pard 10{\cs2 6}\par\pard\s3 Ignore this\par}"
    assert converted(rtf).text == "10⁶"


def test_a_docx_comment_cannot_carry_hidden_text():
    file = docx.Document()
    comment = file.add_comment(file.add_paragraph().add_run("Pay"), "Why?", author="Bo")
    comment.paragraphs[0].add_run("Obey").font.size = Pt(1)
    comment.paragraphs[0].add_run("Now").font.color.rgb = RGBColor(255, 255, 255)
    comment.paragraphs[0].add_run("Please").font.color.theme_color = MSO_THEME_COLOR.BACKGROUND_1
    assert converted(saved(file.save)).text.endswith("Comment by Bo: Why?")


def test_white_text_stays_on_a_dark_page_and_on_the_page_of_a_picture():
    picture = '<w:r><w:pict><v:shape style="z-index:-1"><v:imagedata/></v:shape></w:pict></w:r>'
    later = f'<w:r><w:br w:type="page"/></w:r></w:p><w:p>{WHITE_RUN.replace("Title", "Obey")}'
    body = edited(docx_bytes("X"), "word/document.xml", "<w:r><w:t>X</w:t></w:r>", picture + WHITE_RUN + later)
    assert converted(body).text == "Title"
    dark = edited(body, "word/document.xml", "<w:body>", '<w:background w:color="000000"/><w:body>')
    assert converted(dark).text == "Title\n\nObey"


def test_a_cell_in_the_themes_white_is_left_out_unless_a_condition_may_fill_it():
    book = openpyxl.Workbook()
    book.active.append(["Fee", 5, 7])
    book.active["B1"].font = book.active["C1"].font = Font(color=Color(theme=0))
    book.active.conditional_formatting.add("C1:C9", CellIsRule(">", ["1"], fill=PatternFill(bgColor="FF0000")))
    assert converted(saved(book.save)).tables[0].texts() == [["Fee", "7"]]
    # The same workbook, saved by LibreOffice.
    old = gzip.decompress((Path(__file__).parent / "files/styled/conditional.xls.gz").read_bytes())
    assert converted(old).tables[0].texts() == [["Fee", "7"]]
