import pytest
from hypothesis import given
from hypothesis import strategies as st

from portside.document.parse import parse
from portside.reading.literal import find_literal
from portside.reading.view import without_addresses
from tests.support.service import next_args


def found(text, words):
    total, spans = find_literal(parse(text), without_addresses(parse(text)), words)
    assert total == len(spans)
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("e-41", "E-41"),
        ("E-41", "E-**41"),
        ("E-41", "E‑41"),
        ("E-41", "E-\n41"),
        ("E-41", "Ｅ－４１"),
        ("error  E-41", "error\n> `E-41"),
        ("see the guide now", "see [the *guide*](https://a.test/x) now"),
        ("**bold** move", "bold move"),
        ("`a*b`", "a*b"),
        ("max_size", r"max\_size"),
        ("__init__", "__init__"),
        ("f(a,b)", "f(a, b)"),
        ("10 MB", "10MB"),
        ("10 MB", "10\u00a0MB"),
        ("don't", "DON’T"),
        ("strasse", "Straße"),
        ("café", "CAFE\u0301"),
        ("Привет", "ПРИВЕТ"),
        ("修改时区", "修改\n**时区"),
        ("harbour office", "harbour oﬃce"),
        ("baffle", "baﬄe"),
        ("office", "oﬀice"),
        ("oﬃce", "ofﬁce"),
        ("over the page", "over\n\n<!-- page 2 -->\n\nthe page"),
        ("one two", "one<br>two"),
        (r"C:\Users", r"C:\Users"),
        ("a.*b", "a.*b"),
    ],
)
def test_what_is_the_same_text(words, written):
    assert found(f"Before, {written} and after.", words) == [written]


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("atone", "a tone"),
        ("a tone", "atone"),
        ("3.1", "3. 1"),
        ("23", "2*3"),
        ("maxsize", "max_size"),
        ("__init__", "initial"),
        ("E-4.", "E-41"),
        ("a.*b", "a to b"),
        ("page", "<!-- page 2 -->"),
        ("otter", "[beaver](https://a.test/otter)"),
    ],
)
def test_what_is_not(words, text):
    assert found(text, words) == []


def test_an_address_is_found_in_a_link():
    assert found("[beaver](https://a.test/otter)", "a.test/otter") == ["a.test/otter"]


@given(st.text(st.sampled_from("ab1 *_`\\[]().-ßİ猫😀\n"), min_size=1, max_size=12).filter(str.strip))
def test_any_text_finds_itself(words):
    assert find_literal(parse(words), without_addresses(parse("")), words).total


LOG = "# Log\n\n" + "".join(
    f"Day {at} was quiet. Pump {at} gave **E-41** at noon. It was reset.\n\n" for at in range(90)
)


@pytest.mark.parametrize("limit", [4, 20, 300])
def test_offsets_lead_through_every_match_once(service, origin, limit):
    text = LOG[: 800 if limit < 100 else None]
    entry = service.call("fetch", url=origin.serve("/", text, "text/markdown"), find="e-41", limit=limit)
    seen = 0
    while True:
        assert entry["matches"] == text.count("E-41")
        assert sum(len(passage["text"]) for passage in entry["passages"]) <= limit
        assert all(text[each["offset"] : each["end"]] == each["text"] for each in entry["passages"])
        assert all(each["headings"] == ["Log"] for each in entry["passages"])
        seen += entry["content"].count("E-41")
        if not entry["warnings"]:
            break
        entry = service.call("fetch", **next_args(entry))
    assert seen == entry["matches"]


def test_a_match_comes_with_its_neighbours_or_its_header(service, origin):
    url = origin.serve("/", LOG + "| Code | Cause |\n|---|---|\n| A-1 | Dust |\n| B-2 | Rust |", "text/markdown")
    assert service.call("fetch", url=url, find="pump 7 gave")["content"].endswith("at noon. It was reset.")
    assert (
        service.call("fetch", url=url, find="b-2")["content"] == "| Code | Cause |\n|---|---|\n\n[…]\n\n| B-2 | Rust |"
    )


def test_no_match_is_a_result_and_no_words_are_an_error(service, origin):
    url = origin.serve("/", LOG, "text/markdown")
    entry = service.call("fetch", url=url, find="E-42")
    assert (entry["status"], entry["matches"], entry["passages"], entry["content"]) == ("ok", 0, [], "")
    for args in ({"find": " "}, {"find": "a", "query": "b"}):
        reply = service.http.post("/invoke", json={"tool": "fetch", "args": {"url": url, **args}})
        assert reply.status_code == 400
        assert "find" in reply.text
