import pytest

from portside.api.errors import TooLargeError, UnreadableDocumentError
from portside.convert.office.package import MAX_MEMBERS, MIB
from tests.support.documents import converted, docx_bytes, edited, members_of, odf_bytes, zip_bytes

BODY = "word/document.xml"
OLE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600)


def test_a_bomb_is_refused_but_a_blank_picture_is_none():
    members = members_of(docx_bytes("Text"))
    assert converted(zip_bytes({**members, "word/media/blank.bmp": bytes(40 * MIB)})).text == "Text"
    with pytest.raises(TooLargeError, match="500 times"):
        converted(zip_bytes({**members, BODY: members[BODY] + b" " * (40 * MIB)}))


def test_too_many_members():
    with pytest.raises(TooLargeError, match="20,000 members"):
        converted(zip_bytes({str(n): "" for n in range(MAX_MEMBERS + 1)}))


def test_entities_are_refused():
    with pytest.raises(TooLargeError, match="entities"):
        converted(edited(docx_bytes("Text"), BODY, "?>", '?><!DOCTYPE d [<!ENTITY a "aaaa">]>'))


def test_deep_nesting_is_refused():
    with pytest.raises(TooLargeError, match="depth"):
        converted(edited(docx_bytes("Text"), BODY, "<w:body>", "<w:body>" + "<w:x>" * 5000 + "</w:x>" * 5000))


def test_a_password_is_named():
    manifest = "<manifest><file-entry><encryption-data/></file-entry></manifest>"
    for body in (
        OLE + "EncryptedPackage".encode("utf-16-le"),
        odf_bytes("text", "", **{"META-INF/manifest.xml": manifest}),
    ):
        with pytest.raises(UnreadableDocumentError, match="needs a password"):
            converted(body)


def test_damage_is_named():
    whole = docx_bytes("Text")
    for body in (whole[: len(whole) // 2], edited(whole, BODY, "</w:document>", "<")):
        with pytest.raises(UnreadableDocumentError, match="damaged"):
            converted(body)


def test_a_package_zipped_again_with_backslashes_in_another_order():
    members = reversed(members_of(docx_bytes("Text")).items())
    assert converted(zip_bytes({name.replace("/", "\\"): content for name, content in members})).text == "Text"
