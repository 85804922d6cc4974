"""Pages that links alone do not lead to, or lead to late."""

import json

import pytest

from tests.crawl.test_export import saved
from tests.crawl.test_map import sitemap
from tests.support.browser import require_browser
from tests.support.cases import find_case, shortcomings
from tests.support.manuals import inventory
from tests.support.service import run_cli
from tests.support.sites import asked, page, paths, star

ANSWER = "The capstan hauls four tonnes."
SPHINX = '<script id="documentation_options" data-url_root="../" src="../_static/documentation_options.js"></script>'
SPHINX_WORDS = {
    "docnames": ["guide/p1", "guide/k7"],
    "titles": ["One", "Deck"],
    "terms": {"capstan": 1, "haul": [0, 1]},
}
MDBOOK = {
    "doc_urls": ["guide/k7.html#gear"],
    "index": {"documentStore": {"docs": {"0": {"title": "Deck's gear", "body": ANSWER}}}},
}
MANUALS = {
    "objects.inv": (SPHINX, "objects.inv", inventory(["ship.capstan py:function 1 guide/k7.html#$ -"])),
    "searchindex.js": (SPHINX, "searchindex.js", f"Search.setIndex({json.dumps(SPHINX_WORDS)})"),
    "older searchindex.js": (
        SPHINX,
        "searchindex.js",
        'Search.setIndex({docnames:["guide/k7"],titles:["a,b:"],terms:{capstan:0}})',
    ),
    "MkDocs": (
        '<script>var base_url = "..";</script>',
        "search/search_index.json",
        json.dumps({"docs": [{"location": "guide/k7.html#gear", "title": "Gear", "text": ANSWER}]}),
    ),
    "mdBook": (
        '<script>const path_to_root = "../"; window.path_to_searchindex_js = "../searchindex-1f.js";</script>',
        "searchindex-1f.js",
        "window.search = Object.assign(window.search, JSON.parse('{}'));".format(
            json.dumps(MDBOOK).replace("'", "\\'")
        ),
    ),
}


@pytest.mark.parametrize("kind", MANUALS)
def test_a_manuals_own_index_leads_straight_to_the_page(service, origin, kind):
    head, name, index = MANUALS[kind]
    origin.serve(f"/v1/{name}", index, "application/octet-stream")
    origin.serve("/v1/guide/k7.html", page("Deck", text=ANSWER))
    start = star(origin, 40, folder="/v1/guide/")
    origin.serve("/v1/guide/", page("Start", *(f"p{number}" for number in range(40)), head=head))
    assert ANSWER in service.call("crawl", url=start, query="what does the capstan haul", maxPages=2)["content"]


def test_a_damaged_index_costs_nothing(service, origin):
    for name in ("objects.inv", "searchindex.js"):
        origin.serve(f"/{name}", page("Not found"))
    origin.serve("/guide/k7", page("Deck", text=ANSWER))
    entry = service.call("crawl", url=origin.serve("/guide/", page("Start", "k7", head=SPHINX)), query="capstan")
    assert (ANSWER in entry["content"], entry["stopped"]) == (True, "exhausted")


@pytest.mark.parametrize(
    "name",
    ["hash-routes", "menu-frame", "false-canonical", "sitemap-start", "sitemap-only", "quiet-scope", "translations"],
)
def test_case(service, origin, name):
    if name == "hash-routes":
        require_browser()
    assert shortcomings(find_case(name), service, origin) == []


def test_a_route_is_a_page_for_fetch_and_for_a_save(service, origin, tmp_path):
    require_browser()
    script = 'm.innerHTML = `<h1>${location.hash}</h1><p>The rules of ${location.hash.slice(2) || "the club"}.</p>`'
    filler = "The society keeps forty plots beside the river. " * 40
    start = origin.serve(
        "/", f'<a href="#/water?id=hose">Water</a><main id="m">{filler}</main><script>{script}</script>'
    )
    entry = service.call("fetch", url=f"{start}#/water")
    assert ("The rules of water" in entry["content"], entry["finalUrl"]) == (True, f"{start}#/water")
    run_cli("crawl", start, "--out", tmp_path)
    assert saved(tmp_path) == {start: "index.md", f"{start}#/water": "water.md"}


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><item><link>{0}/a?x=1&amp;y=2</link></item></channel></rss>",
        '<feed><link rel="self" href="{0}/feed"/><entry><link href="{0}/a?x=1&amp;y=2"/></entry></feed>',
    ],
)
def test_a_feed_is_a_sitemap(service, origin, feed):
    origin.serve("/robots.txt", f"Sitemap: {origin.serve('/feed', feed.format(origin.url), 'text/xml')}", "text/plain")
    assert paths(service.call("crawl", url=origin.serve("/", page("Start")), map=True)) == ["/", "/a?x=1&y=2"]


def test_a_save_from_a_sitemap_of_any_name_goes_on(origin, tmp_path):
    pages = [origin.serve(path, page(path)) for path in ("/a/one", "/b/two")]
    start = origin.serve("/lists/all", sitemap(pages), "application/xml")
    run_cli("crawl", start, "--out", tmp_path, "--max-pages", 1)
    run_cli("crawl", start, "--out", tmp_path)
    assert (saved(tmp_path), asked(origin)["/a/one"]) == (dict(zip(pages, ["a/one.md", "b/two.md"], strict=True)), 1)


def test_a_file_is_told_by_its_content_type(service, origin):
    origin.serve("/tools/node.js", page("Node"))
    origin.serve("/app.js", "alert(1)", "text/javascript")
    origin.serve("/get/7", b"PK\x03\x04", "application/zip")
    entry = service.call("crawl", url=origin.serve("/", page("Start", "tools/node.js", "app.js", "get/7")))
    assert (paths(entry), entry["summary"]) == (["/", "/tools/node.js"], "2 pages read, 0 failed")
