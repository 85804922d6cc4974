"""Text whose charset is missing, wrong or damaged."""

import pytest

TOOLS = [("fetch", "content"), ("http_request", "body")]


@pytest.mark.parametrize(("tool", "field"), TOOLS)
@pytest.mark.parametrize(
    ("text", "charset", "content_type"),
    [
        ("Boat,Fee\nAda,£3.50\nBess,£12\n", "windows-1252", "text/csv"),
        ("Bateau;Prix\nÉtoile;3,50 €\nGoéland;12 €\n", "windows-1252", "text/csv"),
        ("Корабль стоит в гавани, и капитан ждёт прилива.\n", "windows-1251", "text/plain"),
    ],
)
def test_a_guess_is_right_and_is_named(service, origin, tool, field, text, charset, content_type):
    entry = service.call(tool, url=origin.serve("/", text.encode(charset), content_type))
    assert entry[field] == text
    assert charset in " ".join(entry["uncertainty"]).lower()


@pytest.mark.parametrize(("tool", "field"), TOOLS)
@pytest.mark.parametrize("content_type", ["text/plain", "application/json"])
def test_one_bad_byte_costs_one_character(service, origin, tool, field, content_type):
    body = '{"port": "港口", "note": "café ?"}'.encode().replace(b"?", b"\xff")
    entry = service.call(tool, url=origin.serve("/", body, content_type))
    assert entry[field] == '{"port": "港口", "note": "café \ufffd"}'
    assert "damaged" in " ".join(entry["uncertainty"])


@pytest.mark.parametrize(("tool", "field"), TOOLS)
@pytest.mark.parametrize("content_type", ["text/plain", "application/json; charset=iso-8859-1"])
def test_utf8_is_no_guess(service, origin, tool, field, content_type):
    entry = service.call(tool, url=origin.serve("/", '{"fee": "£3"}', content_type))
    assert (entry[field], entry["uncertainty"]) == ('{"fee": "£3"}', [])
