"""Input far past each limit, through a service whose memory is capped. Past the deadline it would be a timeout."""

import psutil
import pytest

from tests.support.documents import docx_bytes, edited, members_of, odf_bytes, zip_bytes
from tests.support.service import Service

MEMORY_CAP = 2**30
HTML, JSON = "text/html", "application/json"


@pytest.fixture(scope="module")
def capped():
    with Service() as service:
        if psutil.LINUX:
            # The workers have not started yet, and inherit it.
            psutil.Process(service.process.pid).rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield service


def docx_with(members):
    return zip_bytes(members_of(docx_bytes("Text")) | members, level=1)


def sheet(rows):
    return odf_bytes("spreadsheet", f'<table:table table:name="S">{rows}</table:table>')


REFUSED = {
    "tags": lambda: "<p>" + "<i></i>" * 600_000,
    "archive members": lambda: docx_with({f"m{n}": "" for n in range(21_000)}),
    "compression ratio": lambda: edited(docx_bytes("Text"), "word/document.xml", "<w:p>", " " * 10**8 + "<w:p>"),
    "XML nesting": lambda: edited(
        docx_bytes("Text"), "word/document.xml", "<w:p>", "<a>" * 10**5 + "</a>" * 10**5 + "<w:p>"
    ),
    "XML entities": lambda: docx_with(
        {"word/document.xml": '<!DOCTYPE a [<!ENTITY b "b"><!ENTITY c "&b;&b;">]><a>&c;</a>'}
    ),
    "cells in a row": lambda: sheet(
        '<table:table-row><table:table-cell table:number-columns-repeated="999999999"><text:p>x</text:p>'
        "</table:table-cell></table:table-row>"
    ),
}
CUT = {
    "characters": lambda: "word " * 2_000_000,
    "feed items": lambda: f"<rss><channel><title>Log</title>{'<item><title>x</title></item>' * 50_000}</channel></rss>",
    "repeated rows": lambda: sheet(
        f'<table:table-row table:number-rows-repeated="999999999"><table:table-cell><text:p>{"x" * 100}</text:p>'
        "</table:table-cell></table:table-row>"
    ),
}
TAMED = {
    "HTML nesting": lambda: "<div>" * 100_000 + "kept",
    "list nesting": lambda: "<ul><li>" * 20_000 + "kept",
    "table nesting": lambda: "<table><tr><td>" * 20_000 + "kept",
    "MathML nesting": lambda: "<p>kept <math>" + "<msqrt>" * 20_000 + "<mi>x</mi>",
    "table spans": lambda: "<table><tr><th>A<th>B" + "<tr><td colspan=99999999 rowspan=99999999>kept<td>b" * 200,
    "style rules": lambda: f"<style>{'.a p{display:none}' * 50_000}</style>{'<p class=a>kept' * 2000}",
}


@pytest.mark.parametrize("limit", REFUSED)
def test_past_these_limits_the_input_is_refused(capped, origin, limit):
    error = capped.call("fetch", url=origin.serve("/", REFUSED[limit]()), timeoutMs=60_000)["error"]
    assert error["code"] == "too_large"
    assert "of memory" not in error["message"]


@pytest.mark.parametrize("limit", CUT)
def test_past_these_the_cut_is_stated(capped, origin, limit):
    entry = capped.call("fetch", url=origin.serve("/", CUT[limit](), "text/plain"), timeoutMs=60_000)
    assert entry["truncated"]
    assert any("truncated" in warning for warning in entry["warnings"])


@pytest.mark.parametrize("limit", TAMED)
def test_past_these_the_text_is_kept_without_its_structure(capped, origin, limit):
    entry = capped.call("fetch", url=origin.serve("/", TAMED[limit](), HTML), backend="direct", timeoutMs=60_000)
    assert "kept" in entry["content"]
    assert entry.get("contentLength", 0) < 500_000


def test_deep_json_passes_as_text_and_is_refused_as_data(capped, origin):
    url = origin.serve("/", "[" * 100_000 + "]" * 100_000, JSON)
    assert capped.call("fetch", url=url)["contentLength"] == 200_000
    assert capped.call("fetch_data", url=url)["error"]["code"] == "too_large"


def test_too_many_or_too_long_headers_are_refused(capped, origin):
    for headers in ({f"X-{n}": "1" for n in range(101)}, {"X-Long": "x" * 16_385}):
        body = {"tool": "fetch", "args": {"url": origin.url, "headers": headers}}
        assert capped.http.post("/invoke", json=body).status_code == 400
