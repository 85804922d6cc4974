"""The language of a query, and the default chain with its fallback."""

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
        (Query("tide pools"), "bing", "wikipedia"),
        (Query("潮汐时间"), "baidu", "wikipedia"),
        (Query("tide pools", language="zh"), "baidu", "wikipedia"),
        (Query("tide pools", language="zh-Hant"), "bing", "wikipedia"),
        (Query("น้ำขึ้นน้ำลง"), "duckduckgo", "wikipedia"),
        (Query("useEffect runs twice"), "bing", "stackexchange hackernews wikipedia"),
        (Query("terror of the seas"), "bing", "wikipedia"),
        (Query("KeyError in a loop"), "bing", "stackexchange hackernews wikipedia"),
        (Query("tide prediction library"), "bing", "github wikipedia"),
        (Query("papers on tides"), "bing", "arxiv wikipedia"),
        (Query("tides", site="physics.stackexchange.com"), "bing", "stackexchange"),
        (Query("python tides", site="docs.test"), "bing", ""),
    ],
)
def test_the_default_plan_suits_the_query_and_a_set_one_is_left_alone(query, first, fallback):
    plan, usual = plan_for(query, SearchSettings(), None), SearchSettings().engines
    assert (plan.chain[0], set(plan.chain), plan.fallback) == (first, set(usual), fallback.split())
    assert plan_for(query, SearchSettings(engines=usual), None) == (list(usual), [])


def test_bing_is_told_the_market_of_the_query(engines):
    engines.answer("bing", results("bing", rows("a", title="кофеин и сон")))
    assert urls(engines.search("кофеин и сон")) == ["https://a.test/"]
    (seen,) = engines.seen("bing")
    assert (seen.query["mkt"], seen.query["setlang"], seen.headers["accept-language"][:5]) == ("ru-RU", "ru", "ru-RU")


def block_all(engines):
    for engine, page in CHALLENGES.items():
        engines.answer(engine, page)


def test_when_all_are_blocked_the_reserve_answers_and_says_so(engines):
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
    assert [engine for engine, cause in causes(entry).items() if cause] == [*CHALLENGES, "hackernews"]
    chosen = engines.search("python tide pools", chain=list(CHALLENGES))
    assert (chosen["status"], list(causes(chosen))) == ("unavailable", list(CHALLENGES))


def test_an_empty_reserve_is_not_an_empty_web(engines):
    block_all(engines)
    engines.answer("wikipedia", results("wikipedia", []))
    assert "wikipedia: It found nothing." in engines.search()["error"]["message"]


def test_the_reserve_is_not_asked_when_an_engine_says_there_is_nothing(engines):
    block_all(engines)
    engines.answer("baidu", EMPTY["baidu"])
    assert (engines.search()["status"], engines.seen("wikipedia")) == ("ok", [])


def test_engines_that_hang_leave_time_for_the_reserve(engines):
    engines.answer("wikipedia")
    engines.search(engine="wikipedia")
    for engine in CHALLENGES:
        engines.hang(engine)
    assert engines.search(timeoutMs=7000)["engine"] == "wikipedia"
