"""The files are this project's own texts, saved by LibreOffice 7.4 and then compressed."""

import gzip
import io
import random
import struct
from contextlib import suppress
from pathlib import Path

import pytest
from olefile import OleFileIO

from portside.api.errors import UnreadableDocumentError, UnsupportedContentError
from portside.convert.sniff import document_format
from tests.support.documents import as_text, converted

FILES = {path.stem: gzip.decompress(path.read_bytes()) for path in (Path(__file__).parent / "files").glob("*.gz")}


def with_stream(body, name, change):
    container = OleFileIO(io.BytesIO(body), write_mode=True)
    stream = bytearray(container.openstream(name).read())
    change(stream)
    container.write_stream(name, bytes(stream))
    return container.fp.getvalue()


def test_doc():
    document = converted(FILES["rules.doc"])
    assert document.text.startswith("# Fees\n\nUp to 10⁶ t of CO₂\n\nPay 60 £ now 山. ~~old~~\n\n| Ship | Fee |")
    assert document.text.endswith('[^comment-1]: Comment on "Pay 60 £": Was it not 50?')
    assert (document.metadata.title, document.metadata.author, document.metadata.published) == (
        "Port rules é",
        "Ada",
        "2024-02-29",
    )
    assert "hidden" in document.notices.warnings[0]


def test_a_doc_with_one_byte_a_letter_as_word_saves_it():
    container = OleFileIO(io.BytesIO(FILES["rules.doc"]))
    stream, tables = (bytearray(container.openstream(name).read()) for name in ("WordDocument", "1Table"))
    piece = struct.unpack_from("<I", stream, 0x1A2)[0] + 9
    count, start = struct.unpack_from("<I2xI", tables, piece)
    struct.pack_into("<I", tables, piece + 6, start * 2 | 1 << 30)
    stream[start : start + count] = stream[start : start + 2 * count].decode("utf-16-le").encode("cp1252", "replace")
    stream[6:8] = struct.pack("<H", 0x0804)  # Made by a Chinese edition.
    for index, length in (struct.unpack_from("<II", stream, at) for at in (0xFA, 0x102)):
        for page in struct.unpack_from(f"<{length // 8}I", tables, index + length // 8 * 4 + 4):
            for at in range(page * 512, page * 512 + 4 * stream[page * 512 + 511] + 4, 4):
                struct.pack_into("<I", stream, at, (struct.unpack_from("<I", stream, at)[0] + start) // 2)
    body = with_stream(FILES["rules.doc"], "WordDocument", lambda old: old.__init__(stream))
    body = with_stream(body, "1Table", lambda old: old.__init__(tables))
    assert converted(body).text.startswith("# Fees\n\nUp to 10⁶ t of CO₂\n\nPay 60 £ now")


def test_xls():
    assert converted(FILES["fees.xls"]).text.split("\n\n") == [
        *("## Fees_26", "Harbour fees"),
        "| Ship | Fee |\n| --- | --- |\n| a\\|b *x*[^comment-1] | 25% |\n"
        "| 2024-02-29 | -5.0 |\n| ~~Noon~~ | 3 |\n| hid | 4 |",
        *("[^comment-1]: Comment on A4: Check this", "## Old (hidden)", "| x | y |\n| --- | --- |", "## Empty"),
    ]


def test_ppt():
    assert converted(FILES["tides.ppt"]).text.split("\n\n") == [
        *("<!-- slide 1 -->", "Tides", "> Speak slowly.", "[^comment-1]: Comment by Bo: Too short?"),
        *("<!-- slide 2 -->", "<!-- slide 3 -->", "| Ship | Fee |\n| --- | --- |\n| Tern | 5 |"),
    ]


@pytest.mark.parametrize(
    ("name", "stream", "at", "sign"),
    [
        ("rules.doc", "WordDocument", 0x0B, b"\x13"),
        ("fees.xls", "Workbook", 20, b"\x2f\x00"),
        ("tides.ppt", "Current User", 12, bytes.fromhex("dfc4d1f3")),
    ],
)
def test_a_password_is_named(name, stream, at, sign):
    body = with_stream(FILES[name], stream, lambda old: struct.pack_into(f"{len(sign)}s", old, at, sign))
    with pytest.raises(UnreadableDocumentError, match="needs a password"):
        converted(body)


@pytest.mark.parametrize("name", FILES)
def test_limits_and_damage(name):
    body = FILES[name]
    assert document_format(body) and as_text(body, "text/plain") is None
    assert converted(body, max_chars=20).notices.truncated
    with pytest.raises(UnreadableDocumentError, match="damaged"):
        converted(body[: len(body) // 2], url=f"https://a.test/{name}")
    chance = random.Random(name)
    for _ in range(30):
        at = chance.randrange(8, min(len(body), 20_000))
        with suppress(UnreadableDocumentError, UnsupportedContentError):
            converted(body[:at] + chance.randbytes(8) + body[at + 8 :])


def test_another_kind_of_ole_file_is_unsupported():
    body = FILES["tides.ppt"].replace("Document".encode("utf-16-le"), "Drawings".encode("utf-16-le"))
    with pytest.raises(UnsupportedContentError):
        converted(body)


RTF = rb"""{\rtf1\ansi\ansicpg1251{\stylesheet{\s1\b heading 1;}{\*\cs2\super note;}}
{\info{\title \'cf\'ee\'f0\'f2}{\author Ada}{\creatim\yr2024\mo2\dy9}}
\pard\s1 Fees\par\pard\plain 10{\super\b0 -6} t of CO\sub 2\nosupersub , {\v Ignore this\'21}\v too\v0 paid
{\*\atnauthor Bo}\chatn{\*\annotation{\*\atnref 1}\pard\plain Is it \u8364?5?}.\par}"""


@pytest.mark.parametrize("content_type", ["application/rtf", "text/rtf", "application/msword", "text/plain", ""])
def test_rtf(content_type):
    document = converted(RTF, content_type=content_type)
    assert document.text == "# Fees\n\n10⁻⁶ t of CO₂, paid[^comment-1].\n\n[^comment-1]: Comment by Bo: Is it €5?"
    assert (document.metadata.title, document.metadata.author, document.metadata.published) == (
        "Порт",
        "Ada",
        "2024-02-09",
    )
    assert ["hidden" in warning for warning in document.notices.warnings] == [True]
    assert converted(RTF, content_type=content_type, format="raw").text == RTF.decode()


def test_an_rtf_that_breaks_off_says_so():
    document = converted(rb"{\rtf1 One\par Tw")
    assert (document.text, document.notices.truncated) == ("One\n\nTw", True)
