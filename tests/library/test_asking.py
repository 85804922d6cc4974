"""Asking the library, and reading its pages."""

import re

import pytest

from tests.library.conftest import NOHUP
from tests.support.documents import pdf_bytes
from tests.support.sites import asked, page


def test_a_question_is_answered_offline_with_its_sources_and_their_age(library, site):
    added = library(add=site.url, name="example-v2")
    assert (added["status"], added["manuals"][0]["pages"], len(added["changes"]["new"])) == ("ok", 5, 5)
    requests = len(site.origin.requests)
    entry = library(query="how do I rotate the signing key")
    source = entry["sources"][0]
    assert (source["url"], source["title"], source["name"]) == (f"{site.url}keys", "Keys", "example-v2")
    assert (source["ageS"] < 600, source["fetchedAt"][-1], entry["warnings"]) == (True, "Z", [])
    assert entry["content"].startswith(f"Source: {site.url}keys (0 minutes old, cacheId {source['cacheId']})\n")
    assert "keyctl roll" in entry["content"]
    whole = library.service.call("fetch", cacheId=source["cacheId"])
    assert (whole["title"], whole["finalUrl"], f"[More]({site.url}deep)" in whole["content"]) == (
        "Keys",
        source["url"],
        True,
    )
    assert len(site.origin.requests) == requests


def test_terms_find_what_the_question_does_not_name(library, site):
    library(add=site.url, name="manual")
    assert NOHUP not in library(query="it stops when I log out")["content"]
    assert NOHUP in library(query="it stops when I log out", terms="nohup hangup signal", limit=400)["content"]
    assert NOHUP in library(query="zeppelin", terms=["nohup", "hangup"])["content"]


def test_wrong_terms_leave_the_answer_first(library, site):
    library(add=site.url, name="manual")
    entry = library(query="how do I rotate the signing key", terms="nohup hangup signal")
    assert entry["sources"][0]["title"] == "Keys"


@pytest.mark.parametrize("query", ["my program dies as soon as the terminal window goes away", "zeppelin"])
def test_a_weak_match_says_so_and_lists_the_manuals_own_words(library, site, query):
    library(add=site.url, name="manual")
    [warning] = library(query=query)["warnings"]
    assert re.match("The match is weak|No passage matches", warning)
    assert "Background jobs" in warning


def test_a_passage_that_an_all_in_one_page_repeats_comes_once_from_the_smaller_page(library, site):
    def section(name, link):
        return f"## {name}\n\nAdded in v6.\n\nIt compares two [secrets]({link}) safely.\n\n"

    others = "".join(section(f"compare{letter}()", "#secrets") for letter in "ABC")
    site.put("jobs", f"# All\n\n{others}{section('safeEqual()', '#secrets')}", "text/markdown")
    site.put("logs", f"# Crypto\n\n{section('safeEqual()', 'keys')}", "text/markdown")
    library(add=site.url, name="manual")
    entry = library(query="safeEqual compares secrets")
    quoting = [each["url"] for each in entry["sources"] if "safeEqual" in str(each["passages"])]
    assert quoting == [f"{site.url}logs"]


def test_an_equal_passage_comes_from_the_page_that_the_question_names(library, site):
    section = "## close()\n\nIt stops accepting connections, and frees the port.\n\n"
    site.put("jobs", f"# Socket\n\n{section}", "text/markdown")
    site.put("logs", f"# Server\n\n{section}## listen()\n\nIt waits for callers.", "text/markdown")
    library(add=site.url, name="manual")
    source = library(query="server close frees the port")["sources"][0]
    assert (source["url"], "frees the port" in str(source["passages"])) == (f"{site.url}logs", True)


@pytest.mark.parametrize(
    ("header", "row", "content_type"),
    [
        ("| Berth ⚓😀 | Depth |\n|---|---|", "| Quay{} | 12 metres |", "text/markdown; charset=utf-8"),
        ("Berth,Depth", "Quay{},12 metres", "text/csv"),
    ],
)
def test_rows_of_a_long_table_come_after_its_header_once(library, origin, header, row, content_type):
    url = origin.serve("/berths", "\n".join([header, *map(row.format, range(600))]), content_type)
    library(add=url, name="berths")
    entry = library(query="Quay300 Quay500")
    [source] = entry["sources"]
    first = source["passages"][0]
    assert (entry["content"].count(header), first["text"], first["offset"]) == (1, header, 0)
    assert row.format(300) in entry["content"] and row.format(500) in entry["content"]


def test_passages_are_verbatim_at_their_offsets_within_the_limit(library, site):
    text = "</p><p>".join(f'The <a href="keys">anchor</a> ⚓😀 number {number} holds.' for number in range(200))
    site.put("logs", page("Anchors", text=text))
    library(add=site.url, name="manual")
    for limit in (1, 150, 1000):
        entry = library(query="anchor number 150", limit=limit)
        assert len(entry["content"].encode("utf-16-le")) // 2 <= limit
    assert "The anchor ⚓😀 number 150 holds." in entry["content"]
    source = entry["sources"][0]
    for passage in source["passages"]:
        part = {"offset": passage["offset"], "limit": passage["end"] - passage["offset"]}
        assert library.service.call("fetch", cacheId=source["cacheId"], **part)["content"] == passage["text"]


@pytest.mark.parametrize(
    ("query", "answer"),
    [("怎么修改时区", "请运行命令来修改系统的时区。"), ("プロキシの設定方法", "環境変数でプロキシを設定します。")],
)
def test_chinese_and_japanese(library, site, query, answer):
    site.put("logs", page("时间", text="请运行命令来修改系统的时区。"))
    site.put("jobs", page("通信", text="環境変数でプロキシを設定します。"))
    site.put("deep", page("其他", text="区别在于修理的时间。改天再说。設計の方針を定めます。"))
    library(add=site.url, name="手册")
    assert answer in library(query=query, name="手册")["sources"][0]["passages"][0]["text"]


@pytest.mark.parametrize("query", ['"key', "key AND NOT (", "body: key*", "NEAR(key)", "-x key ^", "'; DROP TABLE key"])
def test_a_query_has_no_operators(library, site, query):
    library(add=site.url, name='it\'s "ours"/..')
    assert "keyctl" in library(query=query, name='it\'s "ours"/..')["content"]


def test_a_name_is_asked_alone_or_with_all_and_can_be_removed(library, site, other_origin):
    library(add=site.url, name="web")
    document = other_origin.serve("/keys.pdf", pdf_bytes("A brass key opens the lock"), "application/pdf")
    library(add=document, name="paper")
    assert {source["name"] for source in library(query="key")["sources"]} == {"web", "paper"}
    [source] = library(query="key", name="paper")["sources"]
    assert (source["passages"][0]["page"], list(asked(other_origin))) == (1, ["/keys.pdf"])
    assert re.match(r"paper: 1 page, 0.0 MB, \d{4}-\d\d-\d\d, complete.*\nweb: 5 pages", library()["content"])
    assert library.service.call("fetch", cacheId=source["cacheId"], pages="1")["status"] == "ok"
    assert library(remove="paper")["status"] == "ok"
    assert library.service.call("fetch", cacheId=source["cacheId"])["error"]["code"] == "cache_miss"
    assert "It has: web" in library(query="key", name="paper")["error"]["message"]
    assert "brass" not in library(query="brass key")["content"]


def test_an_empty_library_says_so_and_writes_nothing(library):
    assert (library()["manuals"], "is empty" in library()["content"]) == ([], True)
    assert [library(**args)["error"]["code"] for args in ({"query": "key"}, {"remove": "x"})] == ["not_found"] * 2
    assert not library.folder.exists()


def test_words_that_every_page_has_still_match(library, site, monkeypatch):
    from portside.library import searching
    from portside.library.access import Access
    from portside.net.guard import Guard
    from portside.reading.query import parse_query

    library(add=site.url, name="manual")
    monkeypatch.setattr(searching, "_MAX_POSTINGS", 0)
    found = searching.search(library.folder, Access(Guard(), {}), None, parse_query("rotate the signing key"))
    assert found.pages[found.retrieved.pieces[0].url].title == "Keys"
