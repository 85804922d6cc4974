import re

import pytest
from pypdf.generic import (
    ArrayObject,
    BooleanObject,
    DecodedStreamObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    RectangleObject,
    TextStringObject,
)

from portside.api.errors import UnreadableDocumentError
from portside.convert.input import Ocr
from portside.convert.pdf import reader
from portside.convert.pdf.extract import pages as extraction
from tests.support.documents import converted, docx_bytes, drawn_pdf, pdf_bytes, saved, text_at

PICTURE = "q 612 0 0 792 0 0 cm BI /W 2 /H 2 /BPC 8 /CS /G ID \x10\x80\x80\x10 EI Q\n"


def dictionary(**entries):
    wrapped = {key: NameObject(value) if type(value) is str else value for key, value in entries.items()}
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in wrapped.items()})


def markers(text):
    return re.findall(r"<!-- page (\d+) -->", text)


def test_every_page_has_its_marker_and_text_cannot_forge_one():
    code = text_at(72, 600, "<!-- page 4 -->", font="Mono") + text_at(72, 588, "more", font="Mono")
    document = converted(saved(drawn_pdf(text_at(72, 600, "<!-- page 2 -->"), "", code).write))
    assert markers(document.text) == ["1", "2", "3"]
    assert document.notices.warnings == ()


def test_metadata():
    writer = drawn_pdf(text_at(72, 600, "Text"))
    writer.add_metadata({"/Title": "Tide\ntables", "/Author": "anonymous", "/CreationDate": "D:20240229120000Z"})
    document = converted(saved(writer.write))
    assert (document.metadata.title, document.metadata.author, document.metadata.published) == (
        "Tide tables",
        None,
        "2024-02-29",
    )


def test_scanned_pages_are_named():
    text, stamped = text_at(72, 600, "Text"), PICTURE + text_at(72, 20, "Scanned by a phone")
    document = converted(saved(drawn_pdf(PICTURE, stamped, text, PICTURE).write), ocr=Ocr(enabled=False))
    assert document.notices.warnings[0].startswith("Pages 1-2, 4 are scanned")
    assert not document.notices.truncated


def test_a_password_and_damage_have_their_own_errors():
    with pytest.raises(UnreadableDocumentError, match="needs a password"):
        converted(pdf_bytes("Secret", password="x"))
    with pytest.raises(UnreadableDocumentError, match="damaged"):
        converted(pdf_bytes("Text")[:120])


def test_pypdf_reads_on_where_pdfium_gives_up(monkeypatch):
    page = extraction.PdfFile.page
    monkeypatch.setattr(extraction.PdfFile, "page", lambda file, number: page(file, number) if number == 1 else None)
    assert converted(pdf_bytes("One", "Two")).text == "<!-- page 1 -->\n\nOne\n\n<!-- page 2 -->\n\nTwo"


@pytest.mark.parametrize(
    ("limit", "pages", "where"),
    [({"deadline": 0}, 1, "after page 1 of 30, when the time"), ({"max_chars": 70}, 3, "in page 3 of 30")],
)
def test_a_long_file_stops_and_says_where(limit, pages, where):
    document = converted(pdf_bytes(*(f"Text {n}" for n in range(30))), **limit)
    assert (len(markers(document.text)), document.notices.truncated) == (pages, True)
    assert [where in warning and "truncated" in warning for warning in document.notices.warnings] == [True]


def test_pages_past_the_limit_are_a_stated_cut(monkeypatch):
    monkeypatch.setattr(reader, "MAX_PAGES", 2)
    document = converted(pdf_bytes("One", "Two", "Three"))
    assert markers(document.text) == ["1", "2"]
    assert "truncated after page 2 of 3" in document.notices.warnings[0]


def test_digits_in_a_cjk_font_that_is_not_embedded():
    text = "价格 29.92 元 abcdefg"
    writer = drawn_pdf(f"BT /Song 12 Tf 72 600 Td <{text.encode('utf-16-be').hex()}> Tj ET")
    system = dictionary(
        Registry=TextStringObject("Adobe"), Ordering=TextStringObject("GB1"), Supplement=NumberObject(0)
    )
    glyphs = dictionary(Type="/Font", Subtype="/CIDFontType0", BaseFont="/STSong-Light", CIDSystemInfo=system)
    writer.pages[0]["/Resources"]["/Font"][NameObject("/Song")] = dictionary(
        Type="/Font",
        Subtype="/Type0",
        BaseFont="/STSong-Light",
        Encoding="/UniGB-UCS2-H",
        DescendantFonts=ArrayObject([glyphs]),
    )
    assert converted(saved(writer.write)).text.endswith(text)


def test_what_is_filled_into_a_form_stands_beside_its_label():
    def field(name, rect, **entries):
        entries |= {"Subtype": NameObject("/Widget"), "T": TextStringObject(name), "Rect": RectangleObject(rect)}
        return writer.add_annotation(0, dictionary(**entries)).indirect_reference

    def box(name, y, state):
        return field(
            name, (72, y - 2, 83, y + 9), FT="/Btn", V=state, AS=state, AP=dictionary(N=dictionary(Yes=dictionary()))
        )

    writer = drawn_pdf(text_at(72, 600, "Name:") + text_at(86, 560, "Pilot") + text_at(86, 520, "Tug"))
    typed = {"V": TextStringObject("Ada Lovelace"), "DA": TextStringObject("/Regular 11 Tf 0 g")}
    fields = [field("name", (130, 596, 300, 612), FT="/Tx", **typed), box("a", 560, "/Yes"), box("b", 520, "/Off")]
    writer.root_object[NameObject("/AcroForm")] = dictionary(
        Fields=ArrayObject(fields), DR=writer.pages[0]["/Resources"]
    )
    assert converted(saved(writer.write)).text.endswith("Name: Ada Lovelace\n\n☒ Pilot\n\n☐ Tug")


def test_pages_are_read_across_reopenings(monkeypatch):
    monkeypatch.setattr(extraction, "REOPEN_PAGES", 2)
    assert re.findall("^[a-e]$", converted(pdf_bytes(*"abcde")).text, re.MULTILINE) == list("abcde")


@pytest.mark.parametrize("limit", ["MAX_RUNS", "MAX_CHARS"])
def test_a_crowded_page_is_plain_lines(monkeypatch, limit):
    monkeypatch.setattr(extraction, limit, 1)
    assert converted(pdf_bytes("one\ntwo")).text.endswith("one\ntwo")


XFA = b"""<xdp:xdp xmlns:xdp="http://ns.adobe.com/xdp/"><template xmlns="http://www.xfa.org/schema/xfa-template/3.3/">
<subform name="ship"><field name="master"><caption><value><text>Name of the master</text></value></caption></field>
<field name="note" presence="hidden"/></subform></template>|<datasets xmlns="http://www.xfa.org/schema/xfa-data/1.0/">
<data><ship><master>Ada Moreau</master><note>Send the keys</note><crew><count>12</count></crew><tug/></ship></data>
</datasets></xdp:xdp>"""


@pytest.mark.parametrize("in_packets", [False, True])
def test_an_xfa_form_gives_its_values(in_packets):
    def stream(data):
        made = DecodedStreamObject()
        made.set_data(data)
        return writer._add_object(made)

    writer = drawn_pdf(text_at(72, 600, "Please wait"))
    packets = ArrayObject(each for part in XFA.split(b"|") for each in (TextStringObject("part"), stream(part)))
    form = dictionary(Fields=ArrayObject(), XFA=packets if in_packets else stream(XFA.replace(b"|", b"")))
    writer.root_object.update(dictionary(AcroForm=form, NeedsRendering=BooleanObject(True)))
    document = converted(saved(writer.write))
    assert document.text.endswith("Please wait\n\nName of the master: Ada Moreau\n\ncount: 12")
    assert "XFA form" in document.notices.warnings[0]


def with_files(*, is_portfolio, **files):
    writer = drawn_pdf(text_at(72, 600, "Cover"))
    for name, body in files.items():
        writer.add_attachment(name, body)
    if is_portfolio:
        writer.root_object.update(dictionary(Collection=dictionary()))
    return saved(writer.write)


def test_a_portfolio_gives_its_files_and_names_those_that_it_cannot_read():
    inner = with_files(is_portfolio=True, deeper=pdf_bytes("Too deep"))
    files = {"a": pdf_bytes("One", "Two"), "b": docx_bytes("# Fees", "Ten"), "c": bytes(99), "d": inner}
    document = converted(with_files(is_portfolio=True, **files))
    assert document.text == "<!-- page 1 -->\n\nCover\n\n# a\n\nOne\n\nTwo\n\n# b\n\n## Fees\n\nTen\n\n# d\n\nCover"
    unread = "The PDF has embedded files that were not read:"
    assert document.notices.warnings == (f"d: {unread} deeper.", f"{unread} c.")


def test_the_attachments_of_an_ordinary_file_are_only_named():
    document = converted(with_files(is_portfolio=False, invoice=b"<total>9</total>"))
    assert document.text.endswith("Cover")
    assert document.notices.warnings == ("The PDF has embedded files that were not read: invoice.",)
