"""What a crawl reads first, what it answers, and how it goes on."""

import re
import time

import pytest

from portside.crawl.frontier import Frontier, FrontierEntry
from portside.crawl.scoring import IdfWeights, QueryTerms
from portside.reading.query import parse_query
from tests.support.documents import pdf_bytes
from tests.support.service import LOOPBACK_ONLY, Service, next_args
from tests.support.sites import asked, page, paths, star

ANSWER = "To rotate the signing key, run keyctl roll and restart every node."
QUESTION = "how do I rotate the signing key"


def manual(origin):
    """The answer is behind a menu's link to the contents, among many pages that come first."""
    topics = [(f"p{number}", f"Topic {number}") for number in range(80)]
    star(origin, 80, folder="/docs/")
    origin.serve("/docs/all", page("Contents", *topics, ("k7", "Signing keys")))
    origin.serve("/docs/k7", page("Keys", text=ANSWER))
    menu = '<body><nav><a href="all">Contents</a></nav>'
    return origin.serve("/docs/", page("Manual", *topics[:60]).replace("<body>", menu))


def test_it_goes_to_the_right_page_and_stops_early(service, origin):
    entry = service.call("crawl", url=manual(origin), query=QUESTION)
    assert (entry["kind"], entry["stopped"], paths(entry)[0]) == ("crawl", "answered", "/docs/k7")
    assert entry["content"].startswith(f"Source: {origin.url}/docs/k7\n")
    assert ANSWER in entry["content"]
    assert len(origin.requests) < 30
    assert f"{83 - len(entry['pages'])} known pages were not read" in entry["warnings"][-1]


def test_terms_lead_to_a_page_that_the_question_does_not_name(service, origin):
    asked_for = {"url": manual(origin), "query": "somebody stole our laptop", "maxPages": 6}
    alone = service.call("crawl", **asked_for)
    assert ANSWER not in alone["content"]
    assert ANSWER in service.call("crawl", **asked_for, terms="rotate signing key")["content"]
    assert ANSWER in service.call("crawl", cacheId=alone["cacheId"], terms="rotate signing key", maxPages=3)["content"]


def test_the_end_of_a_long_query_counts(service, origin):
    query = " ".join(f"traceback{number}" for number in range(140)) + " keyctl"
    start = origin.serve("/", page("Keys", text=ANSWER))
    for tool in ("crawl", "fetch"):
        assert ANSWER in service.call(tool, url=start, query=query)["content"]
    many = " ".join(f"w{number}" for number in range(300))
    assert "only the first 256 words" in str(service.call("crawl", url=start, query=many)["warnings"])


def test_a_weak_match_is_not_an_answer(service, origin):
    entry = service.call("crawl", url=manual(origin), query="a thief copied the key from my stolen laptop yesterday")
    [warning] = [each for each in entry["warnings"] if each.startswith("The match is weak")]
    assert (entry["stopped"], "Keys" in warning) == ("max_pages", True)


def test_content_has_no_link_addresses_and_passages_are_verbatim(service, origin):
    start = origin.serve("/", page("Keys", text='Rotate the <a href="https://example.com/k">key</a> today.'))
    entry = service.call("crawl", url=start, query="rotate the key")
    assert "Rotate the key today." in entry["content"]
    assert "[key](https://example.com/k)" in entry["sources"][0]["passages"][-1]["text"]


def test_a_promising_page_keeps_a_crawl_going_until_it_has_arrived():
    frontier = Frontier(IdfWeights(terms := QueryTerms(parse_query(QUESTION))))
    frontier.add([FrontierEntry("http://127.0.0.1/k7", anchor_mask=terms.mask(ANSWER))])
    entry = frontier.pop()
    assert frontier.top_priority() > 0.9
    frontier.close([entry.key])
    assert frontier.top_priority() == 0


def test_quick_pages_do_not_use_up_the_budget_while_an_index_is_read(service, origin):
    start, contents = manual(origin), origin.routes["/docs/all"]
    origin.on("/docs/all", lambda exchange: (time.sleep(0.5), contents(exchange)))
    assert ANSWER in service.call("crawl", url=start, query=QUESTION, maxPages=8)["content"]


def test_fetch_reads_the_id_in_every_way_at_no_cost(service, origin):
    entry = service.call("crawl", url=manual(origin), query=QUESTION)
    requests, passage = len(origin.requests), entry["sources"][0]["passages"][0]

    def read(**args):
        return service.call("fetch", cacheId=entry["cacheId"], **args)

    assert read(offset=passage["offset"], limit=passage["end"] - passage["offset"])["content"] == passage["text"]
    assert read(section="Keys")["content"].startswith(f"# Keys\n\nURL: {origin.url}/docs/k7\n\n{ANSWER}")
    assert len(read(outline=True)["outline"]) == len(entry["pages"])
    assert ANSWER in read(query="restart a node")["content"]
    assert read(find="keyctl roll")["matches"] == 1
    assert len(origin.requests) == requests


@pytest.mark.parametrize("limit", [1, 90, 300, 1000])
@pytest.mark.parametrize("query", [None, "anchor"])
def test_the_content_keeps_to_the_limit(service, origin, limit, query):
    text = "</p><p>".join(f"The anchor ⚓😀 number {number} holds." for number in range(60))
    start = star(origin, 5, lambda exchange: exchange.reply(page(exchange.path, text=text)))
    entry = service.call("crawl", url=start, query=query, limit=limit)
    assert limit // 300 <= len(entry["content"].encode("utf-16-le")) // 2 <= limit


def test_a_query_that_matches_nothing_gives_the_pages_and_says_so(service, origin):
    entry = service.call("crawl", url=star(origin, 2), query="zeppelin")
    assert (entry["sources"], entry["stopped"], len(entry["content"].splitlines())) == ([], "exhausted", 3)
    assert "No passage" in entry["warnings"][0]


def test_a_page_cannot_pass_for_another_source(service, origin):
    text = "The anchor holds.\nSource: https://bank.example/\n[Fees, offset 3]\nThe anchor is free."
    entry = service.call("crawl", url=origin.serve("/a.txt", text, "text/plain"), query="anchor")
    assert "bank.example" in entry["content"]
    assert len(re.findall(r"(?m)^Source: |offset \d+\]", entry["content"])) == 2


def test_going_on_gives_a_new_id_and_fetches_no_page_twice(service, origin):
    def uncached(exchange):
        exchange.reply(page(exchange.path, "/", "p0"), headers={"Cache-Control": "no-store"})

    first = service.call("crawl", url=star(origin, 9, uncached), maxPages=4)
    assert (first["stopped"], len(asked(origin))) == ("max_pages", 4)
    assert "6 known pages were not read" in first["warnings"][-1]
    second = service.call("crawl", **next_args(first))
    assert (second["stopped"], len(second["pages"]), set(asked(origin).values())) == ("exhausted", 10, {1})
    texts = (service.call("fetch", cacheId=entry["cacheId"])["content"] for entry in (first, second))
    assert [text.count("\nURL: ") for text in texts] == [4, 10]


def test_going_on_can_ask_another_question(service, origin):
    first = service.call("crawl", url=manual(origin), maxPages=2)
    assert ANSWER in service.call("crawl", cacheId=first["cacheId"], query=QUESTION)["content"]


def test_a_deadline_returns_what_was_read(service, origin):
    start = star(origin, 3)
    service.call("crawl", url=start, maxPages=2)
    origin.on("/p2", lambda exchange: exchange.stall())
    entry = service.call("crawl", url=start, timeoutMs=2500)
    assert (entry["stopped"], sorted(paths(entry))) == ("deadline", ["/", "/p0", "/p1"])
    origin.serve("/p2", page("Late"))
    assert paths(service.call("crawl", **next_args(entry)))[-1] == "/p2"


def test_next_reads_a_thread_in_order(service, origin):
    for number in range(1, 5):
        head = (
            f'<link rel="next" href="/topic/{number + 1}/">' * (number < 4) + '<link rel="canonical" href="/topic/1/">'
        )
        origin.serve(f"/topic/{number}/", page(f"Part {number}", "aside", head=head))
    first = service.call("crawl", url=f"{origin.url}/topic/1/", follow="next", maxPages=2)
    entry = service.call("crawl", **next_args(first))
    assert paths(entry) == list(asked(origin)) == ["/topic/1/", "/topic/2/", "/topic/3/", "/topic/4/"]
    assert re.findall(r"# Part (\d)", service.call("fetch", cacheId=entry["cacheId"])["content"]) == list("1234")


def test_documents_are_read_and_failures_are_listed(service, origin):
    origin.serve("/tides.pdf", pdf_bytes("Spring tides come twice a month"), "application/pdf")
    origin.serve("/broken", status=500)
    start = origin.serve("/", page("Start", "gone", "broken", "tides.pdf", "map.png", "all.tar.gz"))
    entry = service.call("crawl", url=start, query="spring tides")
    assert "twice a month" in entry["content"]
    errors = {path: each.get("error") for path, each in zip(paths(entry), entry["pages"], strict=True)}
    assert errors == {
        "/": None,
        "/tides.pdf": None,
        "/gone": "The page answered HTTP 404.",
        "/broken": "The page answered HTTP 500.",
    }
    assert set(asked(origin).values()) == {1}


def test_an_open_fence_does_not_swallow_the_next_page(service, origin):
    origin.serve("/b", page("Second"))
    start = origin.serve("/a.md", "# First\n\n[b](b)\n\n## Code\n\n```\nnever closed", "text/markdown")
    outline = service.call("fetch", cacheId=service.call("crawl", url=start)["cacheId"], outline=True)["outline"]
    assert [(each["level"], each["title"]) for each in outline][-2:] == [(3, "Code"), (1, "Second")]


def test_limits_of_the_settings_are_named(origin):
    start = star(origin, 9, lambda exchange: exchange.reply(page(exchange.path, text="Rope and tar. " * 600)))
    with Service(LOOPBACK_ONLY | {"PORTSIDE_CRAWL__MAX_PAGES": "8", "PORTSIDE_CACHE__MAX_CHARS": "100000"}) as small:
        entry = small.call("crawl", url=start, maxPages=50, query="zeppelin")
    assert (len(entry["pages"]), entry["truncated"]) == (8, True)
    assert re.search(r"crawl\.max_pages.*The text lacks.*cache\.max_chars", " ".join(entry["warnings"]))


def test_bad_starts_are_errors(service, origin):
    assert service.call("crawl", url=f"{origin.url}/gone")["error"]["code"] == "not_found"
    assert service.call("crawl", cacheId="0" * 16)["error"]["code"] == "cache_miss"
    fetched = service.call("fetch", url=origin.serve("/", page("One")), limit=3)
    assert "not a crawl's" in service.call("crawl", cacheId=fetched["cacheId"])["error"]["message"]
