"""The language of a query, and the default chain with its fallback."""

import json
import re

import pytest

from portside.search.markets import market_of
from portside.search.model import Query
from portside.search.plan import plan_for
from portside.settings.model import SearchSettings
from tests.search.stand_ins import CHALLENGES, EMPTY, causes, results, rows, urls


@pytest.mark.parametrize(
    ("text", "market"),
    [
        ("咖啡因影响睡眠", "zh-CN"),
        ("python asyncio 超时", "zh-CN"),
        ("咖啡因影響睡眠", "zh-TW"),
        ("カフェイン 睡眠", "ja-JP"),
        ("東京駅 時刻表", "ja-JP"),
        ("카페인 수면", "ko-KR"),
        ("кофеин и сон", "ru-RU"),
        ("кофеїн і сон", "uk-UA"),
        ("تأثير القهوة", "ar-SA"),
        ("καφεΐνη και ύπνος", "el-GR"),
        ("wie wirkt Koffein auf den Schlaf", "de-DE"),
        ("cómo afecta la cafeína al sueño", "es-ES"),
        ("effet de la caféine sur le sommeil", "fr-FR"),
        ("jak kofeina wpływa na sen", "pl-PL"),
        ("tide pools", None),
        ("El Niño forecast", None),
        ("Müller report", None),
        ("α-helix ΔG in μm", None),
        ("what is the meaning of 道", None),
        ("DER certificate UNA", None),
    ],
)
def test_the_market_comes_from_the_query(text, market):
    assert market_of(Query(text)) == market
    assert market_of(Query(text, language="fr-CA")) == "fr-CA"


@pytest.mark.parametrize(
    ("query", "first", "fallback"),
    [
        (Query("tide pools"), "duckduckgo", "wikipedia"),
        (Query("潮汐时间"), "baidu", "wikipedia"),
        (Query("tide pools", language="zh"), "baidu", "wikipedia"),
        (Query("tide pools", language="zh-Hant"), "duckduckgo", "wikipedia"),
        (Query("น้ำขึ้นน้ำลง"), "duckduckgo", "wikipedia"),
        (Query("useEffect runs twice"), "duckduckgo", "stackexchange hackernews wikipedia"),
        (Query("terror of the seas"), "duckduckgo", "wikipedia"),
        (Query("KeyError in a loop"), "duckduckgo", "stackexchange hackernews wikipedia"),
        (Query("tide prediction library"), "duckduckgo", "github wikipedia"),
        (Query("papers on tides"), "duckduckgo", "arxiv wikipedia"),
        (Query("tides", site="physics.stackexchange.com"), "duckduckgo", "stackexchange"),
        (Query("python tides", site="docs.test"), "duckduckgo", ""),
    ],
)
def test_the_default_plan_suits_the_query_and_a_set_one_is_left_alone(query, first, fallback):
    plan, usual = plan_for(query, SearchSettings(), None), SearchSettings().engines
    assert (plan.chain[0], set(plan.chain), plan.fallback) == (first, set(usual), fallback.split())
    assert plan_for(query, SearchSettings(engines=usual), None) == (list(usual), [], False)


def test_bing_is_told_the_market_of_the_query(engines):
    engines.answer("bing", results("bing", rows("a", title="кофеин и сон")))
    assert urls(engines.search("кофеин и сон", engine="bing")) == ["https://a.test/"]
    (seen,) = engines.seen("bing")
    assert (seen.query["mkt"], seen.query["setlang"], seen.headers["accept-language"][:5]) == ("ru-RU", "ru", "ru-RU")


def block_all(engines):
    for engine, page in CHALLENGES.items():
        engines.answer(engine, page)


def test_when_all_are_blocked_the_fallback_answers_and_says_so(engines):
    block_all(engines)
    engines.answer("stackexchange")
    engines.answer("wikipedia")
    engines.answer("hackernews", status=500)
    entry = engines.search("python tide pools")
    assert (entry["status"], [item["engine"] for item in entry["items"]]) == (
        "degraded",
        ["stackexchange", "wikipedia"],
    )
    assert "keyless APIs of stackexchange, wikipedia" in entry["warnings"][0]
    assert [engine for engine, cause in causes(entry).items() if cause] == [
        "duckduckgo",
        "bing",
        "baidu",
        "tavily",
        "hackernews",
    ]
    chosen = engines.search("python tide pools", chain=list(CHALLENGES))
    assert (chosen["status"], list(causes(chosen))) == ("unavailable", list(CHALLENGES))


def test_an_empty_fallback_is_not_an_empty_web(engines):
    block_all(engines)
    engines.answer("wikipedia", results("wikipedia", []))
    assert "wikipedia: It found nothing." in engines.search()["error"]["message"]


def test_the_fallback_is_not_asked_when_an_engine_says_there_is_nothing(engines):
    block_all(engines)
    engines.answer("baidu", EMPTY["baidu"])
    assert (engines.search()["status"], engines.seen("wikipedia")) == ("ok", [])


def test_engines_that_hang_leave_time_for_the_fallback(engines):
    engines.answer("wikipedia")
    engines.search(engine="wikipedia")
    for engine in CHALLENGES:
        engines.hang(engine)
    assert engines.search(timeoutMs=7000)["engine"] == "wikipedia"


@pytest.mark.parametrize("bing", [CHALLENGES["bing"], EMPTY["bing"], results("bing", rows("a", title="今天的天气"))])
def test_tavily_is_asked_without_the_users_key_when_the_chain_has_nothing_good(engines, bing):
    block_all(engines)
    engines.answer("bing", bing)
    engines.answer("tavily")
    entry = engines.search()
    (seen,) = engines.seen("tavily")
    assert (entry["status"], entry["engine"], engines.seen("wikipedia")) == ("degraded", "tavily", [])
    assert (seen.headers["X-Tavily-Access-Mode"], seen.headers["Authorization"]) == ("keyless", None)


def test_tavily_is_not_asked_after_a_good_answer_or_beside_a_list_that_was_set(engines):
    engines.answer("duckduckgo")
    engines.answer("bing", CHALLENGES["bing"])
    assert engines.search()["engine"] == "duckduckgo"
    assert (engines.search(chain=["bing"])["status"], engines.seen("tavily")) == ("unavailable", [])


def test_tavilys_keyless_cap_gives_its_message_and_its_wait(engines):
    engines.configure("tavily", api_key="")
    refusal = {"code": "daily_cap_reached", "message": "Daily cap reached.", "retry_after_seconds": 7200}
    engines.answer("tavily", {"error": refusal}, status=429)
    first, second = (engines.search(engine="tavily")["error"] for _ in range(2))
    assert (first["code"], "Daily cap reached" in first["message"]) == ("provider_quota", True)
    assert (len(engines.seen("tavily")), bool(re.search(r"another 7[12]\d\d s", second["message"]))) == (1, True)


def test_bings_results_in_another_language_give_way_to_a_later_engine(engines):
    engines.answer("bing", results("bing", rows("a", "b", "c", title="The best pizza in town")))
    engines.answer("duckduckgo", results("duckduckgo", rows("d", title="東京の天気")))
    assert urls(engines.search("東京の天気", chain=["bing", "duckduckgo"])) == ["https://d.test/"]


@pytest.mark.parametrize(
    ("refuses", "sent", "words"),
    [
        (lambda body: body["num"] > 10, [20, 10], "10 results only"),
        (lambda body: "site:" in body["q"], [20, 10, 10], "without its operators"),
    ],
)
def test_serpers_free_plan_is_asked_again_more_simply(engines, refuses, sent, words):
    def answer(exchange):
        if refuses(json.loads(exchange.seen.body)):
            return exchange.reply({"message": "Query pattern not allowed for free accounts"}, status=400)
        return exchange.reply(results("serper"))

    engines.on("serper", answer)
    entry = engines.search('"tide pools"', engine="serper", site="serper.test", count=20)
    assert [json.loads(seen.body)["num"] for seen in engines.seen("serper")] == sent
    assert (urls(entry), words in entry["warnings"][0]) == (["https://serper.test/"], True)


def test_arxivs_406_is_a_rate_limit(engines):
    engines.answer("arxiv", "", status=406)
    first, second = (engines.search(engine="arxiv")["error"] for _ in range(2))
    assert (first["code"], "cooling down" in second["message"], len(engines.seen("arxiv"))) == (
        "provider_quota",
        True,
        1,
    )
