import json
import random
from contextlib import suppress
from statistics import fmean

import pytest

from bench.document_metrics import missing_facts, nid
from bench.documents import plain_liteparse, portside
from portside.api.errors import TooLargeError, UnreadableDocumentError, UnsupportedContentError
from tests.support.documents import converted, members_of, zip_bytes
from tests.support.needs import corpus

FORMATS = ["pdf", "docx", "pptx", "xlsx", "odt", "odp", "ods", "epub"]


@pytest.mark.parametrize("kind", FORMATS)
def test_every_fact_holds(kind):
    folder = corpus("documents")
    entries = json.loads((folder / "facts.json").read_text(encoding="utf-8"))
    names = [name for name in entries if name.startswith(f"{kind}/")]
    assert names
    for name in names:
        body, expected = (folder / name).read_bytes(), entries[name].get("expect", "")
        if "password" in expected:
            with pytest.raises(UnreadableDocumentError, match="password"):
                converted(body)
            continue
        document = converted(body)
        assert missing_facts(entries[name].get("facts", []), document.text) == [], name
        notices = (*document.notices.warnings, *document.notices.uncertainty)
        assert ["scanned" in notice for notice in notices] == [True] * bool(expected), name


def test_the_fact_check_can_fail():
    assert missing_facts(["b", "a", ["1", "2"], ["3"]], "a b\n| 1 | 2 |\n| 3 | 4 |") == ["a", ["3"]]


def test_pdf_text_scores_above_plain_liteparse():
    folder = corpus("documents") / "pdf-bench"
    pdfs = sorted((folder / "pdf").glob("*.pdf"))[::2]
    truths = [(folder / "truth" / f"{pdf.stem}.md").read_text(encoding="utf-8") for pdf in pdfs]
    ours, theirs = ([read(pdf.read_bytes()) for pdf in pdfs] for read in (portside, plain_liteparse))
    assert fmean(map(nid, truths, ours)) > fmean(map(nid, truths, theirs))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_corrupted_file_gives_text_or_a_coded_error(kind):
    chance = random.Random(kind)
    body = min((path.read_bytes() for path in (corpus("documents") / kind).glob("[ad]*")), key=len)

    def corrupted(data):
        at = chance.randrange(len(data) + 1)
        return data[:at] + chance.randbytes(4) + data[at + chance.choice([0, 4, 400]) :]

    readable = 0
    for _ in range(20):
        if kind == "pdf":
            variant = corrupted(body)
        else:
            variant = zip_bytes({n: corrupted(m) if chance.random() < 0.2 else m for n, m in members_of(body).items()})
        with suppress(UnreadableDocumentError, UnsupportedContentError, TooLargeError):
            readable += bool(converted(variant).text)
    assert readable
