"""Each sample's code, TeX, notes and cells, against the output that its source project expects."""

import json
import lzma
import re

import pytest

from tests.convert.html.pages import convert
from tests.support.needs import corpus

SAMPLES = 44


@pytest.fixture(scope="module")
def samples():
    with lzma.open(corpus("structure") / "structure.jsonl.xz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    assert len(rows) == SAMPLES
    return rows


def code_blocks(markdown):
    found = re.findall(r"(?ms)^([> ]*)(`{3,})(\S*)\n(.*?)\n\1\2$", markdown)
    return ["\n".join(line[len(quote) :] for line in code.split("\n")).rstrip() for quote, _, _, code in found]


def formulas(markdown):
    prose = re.sub(r"(?s)```.*?```", "", markdown)
    found = re.findall(r"(?s)\$\$(.+?)\$\$|\$([^$\n]+)\$", prose)
    # Translations of MathML may differ in sizing and upright letters.
    plain = (re.sub(r"\\mathrm\{(\w+)\}", r"\1", shown or inline) for shown, inline in found)
    return [re.sub(r"\s|\\left|\\right|\\qquad", "", tex) for tex in plain]


def words(markdown):
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\]\([^)]*\)", "", markdown)))


def notes(markdown):
    return [(label, words(text)) for label, text in re.findall(r"(?m)^\[\^(\w+)\]: (.*)", markdown)]


@pytest.mark.parametrize("scope", ["page", "main"])
@pytest.mark.parametrize("number", range(SAMPLES))
def test_sample_keeps_its_structure(samples, number, scope):
    sample = samples[number]
    expected = re.sub(r"(?s)\A```json\n.*?\n```\n", "", sample["markdown"])
    document = convert(sample["html"], scope)
    text = document.text

    assert document.notices.obstacle is None, sample["id"]
    assert code_blocks(text) == code_blocks(expected), sample["id"]
    assert formulas(text) == formulas(expected), sample["id"]
    assert notes(text) == notes(expected), sample["id"]
    assert re.findall(r"\[\^\w+\](?!:)", text) == re.findall(r"\[\^\w+\](?!:)", expected), sample["id"]
    assert re.findall(r"(?m)^\|.*", text) == re.findall(r"(?m)^\|.*", expected), sample["id"]
    assert "data:image" not in text, sample["id"]
    for quoted in re.findall(r"(?m)^(?:> )+([A-Z].*)", expected):
        assert words(quoted) in words(text), sample["id"]
    for author in re.findall(r"(?m)^(?:> )+\*\*(\S+)\*\* ·", expected):
        assert words(author) in words(text), sample["id"]
