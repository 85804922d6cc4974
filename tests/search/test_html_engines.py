"""What Bing, DuckDuckGo and Baidu are sent, and synthetic pages for what the saved ones lack."""

import base64
import re
import time
from urllib.parse import parse_qsl, quote

import pytest

from tests.search.stand_ins import CHALLENGES, results, rows, urls

TARGET = "https://a.test/x%20y?q=a%26b+c&r=潮"
ADVERTS = {
    "bing": '<li class="b_ad"><h2><a href="https://ad.test/">Tide pools</a></h2></li>',
    "duckduckgo": '<div class="web-result result--ad"><a class="result__a" href="https://ad.test/">Tide</a></div>',
    "baidu": '<div class="c-container" mu="https://ad.test/"><h3><a>Tide pools</a></h3><i data-tuiguang></i></div>',
}
NO_PAGES = {
    "bing": ["https://www.bing.com/aclick?ld=1", "https://www.bing.com/ck/a?u=a1%%%", "https://www.bing.com/ck/a?p=1"],
    "duckduckgo": [
        "https://duckduckgo.com/y.js?ad=1",
        f"https://duckduckgo.com/l/?uddg={quote('https://duckduckgo.com/y.js?ad=1', safe='')}",
    ],
    "baidu": [
        "http://nourl.ubs.baidu.com/1",
        "http://28608.recommend_list.baidu.com",
        "http://www.baidu.com/link?url=x",
    ],
}
WRAPPED = {
    "bing": f"https://www.bing.com/ck/a?!&&u=a1{base64.urlsafe_b64encode(TARGET.encode()).decode().rstrip('=')}&ntb=1",
    "duckduckgo": f"https://duckduckgo.com/l/?uddg={quote(TARGET, safe='')}&rut=0",
    "baidu": TARGET,
}


def form(seen):
    return dict(parse_qsl(seen.body.decode(), keep_blank_values=True))


@pytest.mark.parametrize("engine", ADVERTS)
def test_only_real_urls_are_kept_once_each(engines, engine):
    unusable = ["javascript://x", "https://[broken", "https://user@a.test/", f"https://a.test/{'x' * 2000}"]
    found = rows(*NO_PAGES[engine], *unusable, WRAPPED[engine], "b", "http://www.b.test#top")
    engines.answer(engine, results(engine, found, ADVERTS[engine]))
    assert urls(engines.search(engine=engine)) == [TARGET, "https://b.test/"]


@pytest.mark.parametrize("engine", ADVERTS)
def test_a_page_of_adverts_alone_is_broken_and_not_empty(engines, engine):
    engines.answer(engine, results(engine, [], ADVERTS[engine]))
    assert "neither results nor" in engines.search(engine=engine)["error"]["message"]


def test_bing_is_sent_the_filters(engines):
    engines.answer("bing", results("bing", rows("https://docs.a.test/1", "elsewhere", "https://nota.test/")))
    entry = engines.search(
        "tide pools & c++", engine="bing", site="https://A.test/", freshness="week", language="de", count=15
    )
    (seen,) = engines.seen("bing")
    expected = {"count": "15", "mkt": "de-DE", "setlang": "de", "filters": 'ex1:"ez2"'}
    assert seen.query == {"q": "tide pools & c++ site:a.test", **expected}
    assert seen.headers["Accept-Language"].startswith("de-DE")
    assert (urls(entry), entry["warnings"]) == (["https://docs.a.test/1"], [])
    engines.search(engine="bing", freshness="year")
    first, last = map(int, re.fullmatch(r'ex1:"ez5_(\d+)_(\d+)"', engines.seen("bing")[1].query["filters"]).groups())
    assert last - first == 365 and abs(last - time.time() / 86_400) < 2


def test_results_that_are_all_off_the_site_get_a_warning(engines):
    engines.answer("bing")
    assert engines.search(engine="bing", site="a.test")["warnings"] == ["bing ignored site."]


@pytest.mark.parametrize(("language", "region"), [(None, "wt-wt"), ("en", "us-en"), ("zh_hant", "tw-tzh")])
def test_duckduckgo_is_posted_a_form(engines, language, region):
    engines.answer("duckduckgo")
    engines.search("!w tide pools", engine="duckduckgo", freshness="month", language=language)
    (seen,) = engines.seen("duckduckgo")
    assert (seen.method, form(seen)) == ("POST", {"q": '"!w" tide pools', "b": "", "kl": region, "df": "m"})
    assert seen.headers.get_all("Content-Type") == ["application/x-www-form-urlencoded"]
    assert (seen.headers["Cookie"], seen.headers["Referer"]) == (f"kl={region}; df=m", f"{engines.origin.url}/")
    assert (seen.headers["Sec-Fetch-Mode"], seen.headers.get_all("Sec-Fetch-Site")) == ("navigate", ["same-origin"])


def test_duckduckgo_refuses_a_long_query_unasked(engines):
    assert engines.search("tide " * 101, engine="duckduckgo")["error"]["code"] == "invalid_request"
    assert engines.origin.requests == []


@pytest.mark.parametrize(
    ("token", "second", "count", "requests"),
    [("4-1", results("duckduckgo"), 11, 2), ("4-1", CHALLENGES["duckduckgo"], 10, 2), ("", None, 10, 1)],
)
def test_duckduckgo_pages_with_its_hidden_fields(engines, token, second, count, requests):
    fields = f'<input type="hidden" name="s" value="10"><input type="hidden" name="vqd" value="{token}">'
    first = results("duckduckgo", rows(*"abcdefghij"), f'<div class="nav-link"><form>{fields}</form></div>')
    engines.on("duckduckgo", lambda exchange: exchange.reply(second if "s" in form(exchange.seen) else first))
    entry = engines.search(engine="duckduckgo", count=20)
    assert (entry["status"], len(entry["items"]), len(engines.seen("duckduckgo"))) == ("ok", count, requests)
    assert [form(seen) for seen in engines.seen("duckduckgo")[1:]] == [{"s": "10", "vqd": token}] * (requests - 1)
    assert bool(entry["warnings"]) == (second == CHALLENGES["duckduckgo"])


def test_baidu_is_sent_a_period_and_ignores_language(engines):
    page = results("baidu", rows("a", title="潮池的生物")).encode("gbk")
    engines.answer("baidu", page, content_type="text/html; charset=gbk")
    entry = engines.search("潮池 生物", engine="baidu", freshness="day", language="en")
    query = engines.seen("baidu")[0].query
    first, last = map(int, re.fullmatch(r"stf=(\d+),(\d+)\|stftype=1", query["gpc"]).groups())
    assert (query["wd"], query["ie"], last - first) == ("潮池 生物", "utf-8", 86_400)
    assert (entry["items"][0]["title"], entry["warnings"]) == ("潮池的生物", ["baidu ignored language."])


def test_long_and_invisible_text_is_cut(engines):
    engines.answer("bing", results("bing", [("https://a.test/", "Tide\U000e0041 \x1bpools " * 100, "word\n" * 9000)]))
    (item,) = engines.search()["items"]
    assert item["title"].startswith("Tide pools Tide") and len(item["title"]) <= 200
    assert item["snippet"].endswith("word…") and len(item["snippet"]) <= 500
