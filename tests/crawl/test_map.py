"""Listing a site's URLs from its sitemaps, its llms.txt and its start page."""

import gzip

import pytest

from tests.support.sites import asked, page, paths, star


def sitemap(urls, kind="url"):
    entries = "".join(f"<{kind}><loc>{url}</loc></{kind}>" for url in urls)
    root = "urlset" if kind == "url" else "sitemapindex"
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def test_it_lists_from_every_source_and_reads_only_the_start(service, origin):
    at = origin.url
    origin.serve("/robots.txt", f"User-agent: *\nDisallow: /private\nSitemap: {at}/maps.xml", "text/plain")
    origin.serve("/maps.xml", sitemap([f"{at}/a.xml.gz", f"{at}/maps.xml", f"{at}/lost.xml"], "sitemap"), "text/xml")
    listed = [f"{at}/billing/refunds", f"{at}/list?a=1&amp;b=2", f"<![CDATA[{at}/c?x&y]]>", f"{at}/private"]
    origin.serve("/a.xml.gz", gzip.compress(sitemap(listed).encode()), "application/gzip")
    origin.serve("/llms.txt", "# Site\n\n- [Keys](/k.md): how to rotate them\n", "text/plain")
    start = origin.serve("/", page("Start", "about"))
    entry = service.call("crawl", url=start, map=True)
    assert set(paths(entry)) == {"/", "/about", "/billing/refunds", "/list?a=1&b=2", "/c?x&y", "/k.md"}
    assert set(asked(origin)) == {"/", "/llms.txt", "/sitemap.xml", "/maps.xml", "/a.xml.gz", "/lost.xml"}
    assert (entry["stopped"], "lost.xml are missing" in entry["warnings"][1]) == ("exhausted", True)
    for query, best in (("get a refund", "/billing/refunds"), ("rotate", "/k.md")):
        assert paths(service.call("crawl", url=start, map=True, query=query))[0] == best


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_sitemap_as_editors_save_it(service, origin, encoding):
    origin.serve("/sitemap.xml", f"\r\n{sitemap([f'{origin.url}/a'])}".encode(encoding), "text/xml")
    assert paths(service.call("crawl", url=origin.serve("/", page("Start")), map=True)) == ["/", "/a"]


def test_a_character_reference_too_long_for_a_number_spoils_no_other_entry(service, origin):
    entries = f"<url><loc>&#{'9' * 5000};</loc></url><url><loc>{origin.url}/&#x61;</loc></url>"
    origin.serve("/sitemap.xml", f"<urlset>{entries}</urlset>", "text/xml")
    assert "/a" in paths(service.call("crawl", url=origin.serve("/", page("Start")), map=True))


def test_a_sitemap_of_the_protocols_size(service, origin):
    origin.serve("/sitemap.xml", sitemap(f"{origin.url}/n/{number}" for number in range(50_000)), "text/xml")
    entry = service.call("crawl", url=origin.serve("/", page("Start")), map=True)
    assert (len(entry["pages"]), len(entry["content"]) <= 4000) == (50_001, True)
    assert service.call("fetch", cacheId=entry["cacheId"], find="/n/49999")["matches"] == 1


def test_a_sitemap_that_unpacks_past_the_limit_is_cut_and_named(service, origin):
    body = gzip.compress(sitemap([f"{origin.url}/a"]).encode() + b" " * 60_000_000, 1)
    origin.serve("/sitemap.xml", body, "application/gzip")
    entry = service.call("crawl", url=origin.serve("/", page("Start")), map=True)
    assert (paths(entry), "Only its first 52,428,800 bytes" in entry["warnings"][0]) == (["/", "/a"], True)


def test_a_question_that_links_do_not_answer_turns_to_the_sitemap(service, origin):
    orphan = origin.serve("/refunds", page("Money", text="A refund takes five days."))
    origin.serve("/robots.txt", f"Sitemap: {origin.serve('/all.xml', sitemap([orphan]), 'text/xml')}", "text/plain")
    assert "five days" in service.call("crawl", url=star(origin, 50), query="how long does a refund take")["content"]


def test_a_crawl_goes_on_from_a_map(service, origin):
    origin.serve("/sitemap.xml", sitemap([origin.serve("/orphan", page("Orphan"))]), "text/xml")
    mapped = service.call("crawl", url=origin.serve("/", page("Start")), map=True)
    assert paths(service.call("crawl", cacheId=mapped["cacheId"])) == ["/", "/orphan"]
