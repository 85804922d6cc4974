import gzip
import random
import subprocess
import sys

import pytest

from portside.api.errors import UnreadableDocumentError, UnsupportedContentError
from tests.support.documents import as_text, converted, docx_bytes, pdf_bytes, zip_bytes

PAGE = "<html><head><title>Tides</title></head><body><h1>High water</h1><p>At <b>noon</b>.</p></body></html>"
PNG = b"\x89PNG\r\n\x1a\n" + b"x" * 500
PRICES = "今日价格 朱镕基"


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream", "image/png", "text/html", ""])
@pytest.mark.parametrize("form", ["markdown", "raw"])
def test_a_document_is_known_by_its_bytes(content_type, form):
    options = {"content_type": content_type, "format": form, "url": "https://a.test/dl?id=4"}
    assert converted(pdf_bytes("Quay seven"), **options).text == "<!-- page 1 -->\n\nQuay seven"
    assert converted(docx_bytes("Quay seven"), **options).text == "Quay seven"


def test_a_pdf_may_follow_stray_output_but_a_text_may_mention_one():
    assert "Quay" in converted(b"<b>Warning</b>: headers sent\n" + pdf_bytes("Quay"), content_type="text/html").text
    assert converted(b"A PDF starts with %PDF-1.7.").text == "A PDF starts with %PDF-1.7."


@pytest.mark.parametrize("content_type", ["", "application/octet-stream", "TEXT/HTML", "application/pdf", "text/xml"])
@pytest.mark.parametrize("lead", ["", "\ufeff\r\n<!DOCTYPE html>", '<?xml version="1.0"?><!-- saved -->'])
def test_html_is_converted_under_any_type_but_plain_text(content_type, lead):
    assert "At **noon**." in converted((lead + PAGE).encode(), content_type=content_type).text


@pytest.mark.parametrize(
    ("text", "content_type", "url"),
    [
        (PAGE, "text/plain", ""),
        ('<p align="center">Logo</p>\n\n# Title\n', "", "file:///README.md"),
        ("def f():\r\n\treturn  1\r\n", "text/x-python", ""),
        ('{"a":  "<b>1</b>"}', "text/html", ""),
        ("<urlset>\n  <url/>\n</urlset>", "application/xml", ""),
        ('<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/>', "application/rdf+xml", ""),
        ("<svg><title>Dot</title></svg>", "image/svg+xml", ""),
        ("name,n\nZoë\0,2\n", "", ""),
        ("BMW and MZ are makes.", "", ""),
        ("\x1b[31mred\x1b[0m\x0c", "application/octet-stream", ""),
        ("", "image/png", ""),
    ],
)
def test_other_text_is_unchanged(text, content_type, url):
    assert converted(text.encode(), content_type=content_type, url=url).text == text


@pytest.mark.parametrize(
    ("text", "encoding", "content_type"),
    [
        (PRICES, "gbk", "text/plain; charset=gb2312"),
        (PRICES, "gbk", 'application/json; Charset="GBK"'),
        (PRICES, "utf-8-sig", "text/plain; charset=iso-8859-1"),
        (PRICES, "utf-16", ""),
        (PRICES, "utf-16-be", "text/plain; charset=utf-16be"),
        (PRICES, "utf-8", "text/plain; charset=nonsense"),
        ("“café”", "cp1252", "text/plain; charset=iso-8859-1"),
        ("안녕하세요", "cp949", "text/plain; charset=ks_c_5601-1987"),
        ('<?xml version="1.0" encoding="ISO-8859-15"?><a>5 €</a>', "iso-8859-15", "application/xml"),
        (f'<html><meta charset="gb2312"><p>{PRICES}', "gbk", "text/html"),
    ],
)
def test_text_is_decoded_as_declared(text, encoding, content_type):
    assert converted(text.encode(encoding), content_type=content_type, format="raw").text == text
    assert as_text(text.encode(encoding), content_type) == text


@pytest.mark.parametrize(
    ("body", "content_type", "named"),
    [
        (PNG, "text/html", "image/png"),
        (gzip.compress(b"text" * 99), "", "application/gzip"),
        (zip_bytes({"a.txt": "text"}), "application/octet-stream", "application/zip"),
        (random.Random(1).randbytes(999), "text/plain; charset=utf-8", "application/octet-stream"),
    ],
    ids=["png", "gzip", "zip", "noise"],
)
def test_other_binaries_are_refused_by_name(body, content_type, named):
    with pytest.raises(UnsupportedContentError, match=f"{named}.*download"):
        converted(body, content_type=content_type)
    assert as_text(body, content_type) is None


def test_noise_that_was_meant_to_be_a_document_is_damaged():
    with pytest.raises(UnreadableDocumentError, match="damaged"):
        converted(bytes(999), content_type="application/pdf")


def test_a_pdf_is_not_text_even_when_it_is_all_ascii():
    assert as_text(b"%PDF-1.4\n1 0 obj\n", "text/plain") is None


def test_the_document_carries_its_source_and_is_cut_at_the_limit():
    document = converted(b"0123456789", url="https://a.test/", status_code=404, content_type="text/csv", max_chars=4)
    assert (document.metadata.url, document.metadata.content_type) == ("https://a.test/", "text/csv")
    assert (document.text, document.notices.truncated) == ("0123", True)


def test_converters_are_imported_only_when_needed():
    script = f"""
import sys
from portside.convert.formats import ConvertInput, convert
assert "turbohtml" not in sys.modules
convert(ConvertInput({PAGE.encode()!r}))
assert not {{"pypdfium2", "pypdf", "anydoc", "openpyxl", "docx", "feedparser"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_slow_formats_are_told_without_a_heavy_import():
    script = f"""
import sys
from portside.convert.sniff import document_format
assert document_format(b"%PDF-1.7") and document_format(b"PK\\x03\\x04")
assert not document_format({PAGE.encode()!r}) and not document_format(b"")
assert not {{"turbohtml", "pypdfium2", "anydoc"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
