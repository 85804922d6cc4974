"""A file's text, rows and pictures come from one download."""

from itertools import permutations

import pytest

from tests.support.documents import drawn_pdf, saved, text_at
from tests.support.pages import article

ROWS = [("Boat", "Tons", "Crew"), ("Tern", "9", "2"), ("Skua", "70", "11"), ("Auk", "31", "5")]
CELLS = "".join(text_at(72 + 120 * x, 700 - 18 * y, cell) for y, row in enumerate(ROWS) for x, cell in enumerate(row))
PDF = saved(drawn_pdf(CELLS).write)
READS = {
    "text": ("fetch", {}, lambda entry: "Skua" in entry["content"]),
    "rows": ("fetch_data", {"fields": ["[].Boat"]}, lambda entry: ["Skua"] in entry["tables"][0]["rows"]),
    "picture": ("fetch", {"format": "image"}, lambda entry: len(entry["images"]) == 1),
}


def test_three_fetch_data_calls_download_once_and_fresh_again(service, origin):
    url = origin.serve("/boats", [{"name": "Tern", "tons": 9}], headers={"Vary": "Accept"})
    asked = [{}, {"fields": ["[].name"]}, {"fields": ["[].tons"]}]
    entries = [service.call("fetch_data", url=url, **args) for args in asked]
    assert ([entry["cached"] for entry in entries], len(origin.requests)) == ([False, True, True], 1)
    origin.serve("/boats", [{"name": "Skua"}])
    assert service.call("fetch_data", url=url, fields=["[].name"], fresh=True)["tables"][0]["rows"] == [["Skua"]]


@pytest.mark.parametrize("order", list(permutations(READS))[::2], ids="-".join)
@pytest.mark.parametrize("refusal", [None, 403, 200])
def test_a_pdf_is_downloaded_once_and_past_a_bot_filter(service, origin, order, refusal):
    served = []

    def answer(exchange):
        if refusal and not exchange.seen.headers["Sec-Ch-Ua"]:
            return exchange.reply("<title>Just a moment...</title><p>Checking your browser.</p>", status=refusal)
        served.append(exchange.seen)
        return exchange.reply(PDF, "application/pdf")

    url = origin.on("/boats.pdf", answer)
    for tool, args, is_right in map(READS.get, order):
        entry = service.call(tool, url=url, **args)
        assert is_right(entry), entry
    assert (len(served), len(origin.requests)) == (1, 2 if refusal else 1)


def test_a_file_is_not_shared_between_other_headers_or_across_vary(service, origin):
    url = origin.serve("/a.csv", "a,b\n1,2\n", "text/csv")
    service.call("fetch", url=url, headers={"X-Key": "1"})
    assert not service.call("fetch_data", url=url)["cached"]

    def negotiate(exchange):
        wants_json = exchange.seen.headers["Accept"].startswith("application/json")
        exchange.reply([{"a": 1}] if wants_json else article(), headers={"Vary": "Accept"})

    service.call("fetch_data", url=origin.on("/b", negotiate))
    assert service.call("fetch", url=f"{origin.url}/b")["title"] == "Harbour notes"
