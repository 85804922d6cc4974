import gzip
import io
import zipfile

import pytest

from portside.api.errors import NotAllowedError
from portside.files.extensions import with_true_extension
from portside.files.names import parse_name


def zipped(member):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, "x")
    return buffer.getvalue()


PNG, JPEG, PDF = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\xff\xd8\xff\xe0\0\x10JFIF", b"%PDF-1.7\n"
ZIP, GZIP, UNKNOWN = zipped("a.txt"), gzip.compress(b"x", mtime=0), b"\1\2\3\4"
SVG, PAGE = b'<?xml version="1.0"?>\n<!-- c -->\n<svg xmlns="x"/>', b"<!DOCTYPE html><title>Log in</title>"
ANY = "application/octet-stream"


@pytest.mark.parametrize(
    ("given", "head", "content_type", "saved", "warns"),
    [
        ("a", PNG, ANY, "a.png", False),
        ("a.jpg", PNG, "image/jpeg", "a.png", True),
        ("a.png", PNG, "image/jpeg", "a.png", True),
        ("a.JPEG", JPEG, "image/jpeg", "a.JPEG", False),
        ("2401.12345", PDF, "", "2401.12345.pdf", False),
        ("report.final", PDF, "", "report.final.pdf", True),
        ("a.pdf", PDF, "application/x-msdownload", "a.pdf", True),
        ("a.pdf", PAGE, "application/pdf", "a.html", True),
        ("a.pdf", b"Not found", "text/plain", "a.txt", True),
        ("a", UNKNOWN, "application/x-unheard-of", "a.bin", False),
        ("a.parquet", UNKNOWN, ANY, "a.parquet", False),
        *((f"a.{kind}", ZIP, "application/zip", f"a.{kind}", False) for kind in ("docx", "xlsx", "epub", "whl")),
        ("a", ZIP, "application/epub+zip", "a.epub", False),
        ("a", zipped("word/document.xml"), ANY, "a.docx", False),
        ("weights.bin", ZIP, ANY, "weights.bin", False),
        ("a.csv", b"a,b\n", "text/html", "a.csv", False),
        ("a.png", ZIP, ANY, "a.zip", True),
        ("a.svg", SVG, "text/xml", "a.svg", False),
        ("a", SVG, "application/xml", "a.svg", False),
        ("a.tar.gz", GZIP, "application/x-tar", "a.tar.gz", False),
        ("a.tgz", GZIP, "application/gzip", "a.tgz", False),
        ("a.csv", b"BMI,age\n", "text/plain", "a.csv", False),
        ("a.csv", b"a,b\n", "application/vnd.ms-excel", "a.csv", False),
        ("a.txt", b"MZ is a prefix", "text/plain", "a.txt", False),
        ("a.ipynb", b"{}", "application/json", "a.ipynb", False),
        ("a.geojson", b"{}", "application/geo+json", "a.geojson", False),
        ("a.xml", b"<rss/>", "application/rss+xml", "a.xml", False),
        ("a.md", PAGE, "text/plain", "a.md", False),
        ("a", b"a,b\n", "Text/CSV; charset=utf-8", "a.csv", False),
    ],
)
def test_the_extension(given, head, content_type, saved, warns):
    name, warning = with_true_extension(parse_name(given), head, content_type)
    assert (name.filename(), bool(warning)) == (saved, warns)


@pytest.mark.parametrize(
    ("given", "head", "content_type"),
    [
        *((f"a.{kind}", b"x", "") for kind in ("exe", "dll", "msi", "bat", "cmd", "ps1", "sh", "js", "py", "jar")),
        *((name, PNG, "image/png") for name in ("a.EXE", "a.exe. ", "a.e\u200bxe", "a.png.lnk", ".bat")),
        ("a.png", b"MZ\x90\0\3\0", "image/png"),
        ("a.txt", b"\x7fELF\2\1", "text/plain"),
        ("a", b"\xcf\xfa\xed\xfe", ANY),
        ("a.txt", b"#!/bin/sh\n", "text/plain"),
        ("a.zip", zipped("META-INF/MANIFEST.MF"), ANY),
        ("a", ZIP, "application/java-archive"),
        ("a.txt", b"let a", "text/javascript"),
        ("a", b"import a", "text/x-python"),
    ],
)
def test_programs_are_refused(given, head, content_type):
    with pytest.raises(NotAllowedError):
        with_true_extension(parse_name(given), head, content_type)
