from urllib.parse import parse_qs, urlsplit

import pytest

from portside.portals.directory import listings
from tests.support.service import run_cli

CATEGORIES = (
    "code-repos code-search package-registries qna encyclopedia docs manuals standards news tech-news academic "
    "ai-platforms datasets devops government search social video music maps shopping finance forum"
)


def domains(service, **args):
    return [portal["domain"] for portal in service.call("sitemap", **args)["entries"]]


def test_the_directory_covers_every_category():
    portals = [listing.portal for listing in listings().values()]
    assert len(portals) >= 178
    assert {portal.category for portal in portals} == set(CATEGORIES.split())
    assert sum(portal.language == "zh" for portal in portals) >= 30
    assert all(1 <= portal.priority <= 10 and not portal.domain.startswith("www.") for portal in portals)


def test_a_query_stays_one_value_in_every_search_url():
    query = "c++ & 潮汐 #1/../?x={}%"
    urls = [url for listing in listings().values() if (url := listing.search_url(query))]
    assert len(urls) > 50
    for url in map(urlsplit, urls):
        assert (url.scheme, url.fragment) == ("https", "")
        assert [query] in parse_qs(url.query).values()


@pytest.mark.parametrize("domain", ["github.com", "www.github.com", " https://WWW.GitHub.com/a/b?c ", "github.com."])
def test_a_domain_wins_and_resolves_the_query(service, domain):
    entry = service.call("sitemap", domain=domain, query="a b", category="music")
    assert (entry["engine"], [portal["domain"] for portal in entry["entries"]]) == ("web_sitemap", ["github.com"])
    assert entry["resolved"] == [{"domain": "github.com", "query": "a b", "url": "https://github.com/search?q=a%20b"}]


def test_a_portal_without_a_search_url_says_so(service):
    entry = service.call("sitemap", domain="w3.org", query="css")
    assert (entry["resolved"], entry["entries"][0]["hasSearchUrl"]) == ([], False)
    assert "Use search" in entry["warnings"][0]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("Rust packages", "crates.io"),
        ("stack overflow", "stackoverflow.com"),
        ("where are the Python docs?", "docs.python.org"),
        ("c++", "en.cppreference.com"),
        ("ｇｏ", "pkg.go.dev"),
        ("论文", "arxiv.org"),
        ("股票行情", "eastmoney.com"),
        ("知乎", "zhihu.com"),
    ],
)
def test_the_best_portal_comes_first(service, query, best):
    assert domains(service, query=query)[0] == best


def test_without_a_query_the_order_is_priority_then_domain(service):
    order = [(-portal["priority"], portal["domain"]) for portal in service.call("sitemap", limit=20)["entries"]]
    assert len(order) == 20
    assert order == sorted(order)


def test_filters_combine(service):
    assert domains(service, category="Package Registries", query="ruby") == ["rubygems.org"]
    assert domains(service, category="qna", query="programming", minPriority=7) == ["stackoverflow.com"]


def test_the_digest_follows_the_query_and_the_limit(service):
    entry = service.call("sitemap", query="rust", limit=2, digest=True)
    assert [line.partition(":")[0] for line in entry["digest"].splitlines() if line] == [
        *("## docs", "- doc.rust-lang.org", "## package-registries", "- crates.io")
    ]


@pytest.mark.parametrize("query", ["zzzzqq", "?!", "com"])
def test_no_match_is_an_empty_answer(service, query):
    entry = service.call("sitemap", query=query, category="maps")
    assert (entry["status"], entry["entries"]) == ("ok", [])


@pytest.mark.parametrize(
    ("args", "words"), [({"domain": "gihub.com"}, '"github.com"'), ({"category": "x"}, CATEGORIES.replace(" ", ", "))]
)
def test_an_unknown_domain_or_category(service, args, words):
    error = service.call("sitemap", **args)["error"]
    assert error["code"] == "not_found"
    assert words in error["message"]


def test_on_the_command_line():
    assert run_cli("sitemap", "rust", "packages", "--limit", 1).stdout.startswith("- crates.io: ")
