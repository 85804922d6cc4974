"""Relevance, dates and cool-downs, which need no server."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from portside.api.errors import ProviderError, UnreachableError
from portside.search.dates import iso_date
from portside.search.health import EngineAccount, EngineHealth
from portside.search.model import BlockedError, Hit, Query
from portside.search.relevance import check_relevance

BING = EngineAccount("bing", "endpoint")


@pytest.mark.parametrize(
    ("query", "title", "relevance"),
    [
        ("does caffeine affect sleep", "Sleeping badly? Caffeine may be why", "RELATED"),
        ("does caffeine affect sleep", "DOES Definition & Meaning - what the word is for", "UNRELATED"),
        ("rust async traits", "Rust on Steam: the survival game", "UNRELATED"),
        ("rust lifetimes", "Rust on Steam: the survival game", "DOUBTFUL"),
        ("impact of the high school education movement on skilled wages", "The impact of high doses", "DOUBTFUL"),
        ("kubernets ingres", "Ingress | Kubernetes", "RELATED"),
        ("nginx official website", "nginx", "RELATED"),
        ("nginx official website", "The official website of a football club", "UNRELATED"),
        ("清华大学官网", "清华大学", "RELATED"),
        ("k8s", "Kubernetes", "RELATED"),
        ("k8s", "Kitchens and bathrooms", "UNRELATED"),
        ("nyt", "The New York Times", "RELATED"),
        ("北大", "北京大学", "RELATED"),
        ("stackoverflow", "Stack Overflow", "RELATED"),
        ("Widget.resizeTo", "The resize_to method of a widget", "RELATED"),
        ("c++ 2026", "C++ reference", "RELATED"),
        ("tide -pizza filetype:pdf site:a.test", "Tide tables", "RELATED"),
        ("tide -pizza", "The best pizza in town", "UNRELATED"),
        ("12345 + 678", "Calculator", "RELATED"),
        ("the who", "A band from London", "RELATED"),
        ("site:a.test", "Anything at all", "RELATED"),
        ("café crème", "Cafe creme, a recipe", "RELATED"),
        ("咖啡因对睡眠的影响", "咖啡因如何影响你的睡眠", "RELATED"),
        ("咖啡因对睡眠的影响", "咖啡因對睡眠的影響", "RELATED"),
        ("咖啡因对睡眠的影响", "今天北京的天气预报", "UNRELATED"),
        ("咖啡因 睡眠 影响", "咖啡因的化学结构", "UNRELATED"),
        ("python 异步 教程", "Python异步编程入门", "RELATED"),
        ("猫", "猫的习性", "RELATED"),
        ("東京の天気", "東京都の天気予報", "RELATED"),
        ("влияние кофеина", "Как кофеин влияет на сон", "RELATED"),
        ("咖啡因对睡眠的影响", "How caffeine affects your sleep", "TRANSLATED"),
        ("python 异步 教程", "Async IO in Python: a walkthrough", "TRANSLATED"),
        ("wie wirkt Koffein auf den Schlaf", "How caffeine affects your sleep", "TRANSLATED"),
        ("does caffeine affect sleep", "如何评价这部电影", "DOUBTFUL"),
        ("does caffeine affect sleep", "Les meilleures recettes pour le dîner", "DOUBTFUL"),
    ],
)
def test_relevance(query, title, relevance):
    assert check_relevance(Query(query), [Hit(f"https://a.test/{rank}", title) for rank in range(5)]).name == relevance


@pytest.mark.parametrize(("good_rows", "relevance"), [(1, "DOUBTFUL"), (2, "DOUBTFUL"), (3, "RELATED")])
def test_later_words_must_be_in_several_rows(good_rows, relevance):
    titles = ["Async Rust"] * good_rows + ["Rust on Steam: the survival game"] * (10 - good_rows)
    hits = [Hit(f"https://a.test/{rank}", title) for rank, title in enumerate(titles)]
    assert check_relevance(Query("rust async traits"), hits).name == relevance


def test_another_language_is_expected_when_it_was_asked_for_or_is_the_engines_own():
    hits = [Hit("https://a.test/", "北京动物园")]
    assert check_relevance(Query("popular zoo", language="zh"), hits).name == "TRANSLATED"
    assert check_relevance(Query("popular zoo"), hits, "zh").name == "TRANSLATED"


@pytest.mark.parametrize(
    "label",
    ["2025-07-06T00:00:00.0", "Jul 6, 2025", "6 July 2025", "06.07.2025", "2025年7月6日", "Sun, 06 Jul 2025 10:00 GMT"],
)
def test_a_date_is_read(label):
    assert iso_date(label) == "2025-07-06"


@pytest.mark.parametrize(
    "label", ["", "Wikipedia", "2025-13-01", "0001-01-01", "1970-01-01", "2999-01-01", "Foo 1, 2020"]
)
def test_what_is_no_true_date_is_dropped(label):
    assert iso_date(label) is None


@pytest.mark.parametrize("label", ["2 days ago", "48 hours ago", "2天前", "前天"])
def test_a_relative_date(label):
    assert iso_date(label) == (datetime.now(UTC) - timedelta(days=2)).date().isoformat()


def test_blocks_in_a_row_lengthen_the_rest_and_an_answer_ends_that():
    now = [0]
    health = EngineHealth(clock=lambda: now[0])
    for seconds in (300, 600, 1200, 2400, 3600, 3600):
        health.check(BING)
        # Two calls that were under way together count as one block.
        health.failed(BING, BlockedError())
        health.failed(BING, BlockedError())
        assert health.states() == {"bing": f"Last search: blocked; cooling down for another {seconds} s."}
        now[0] += seconds
    health.answered(BING, 3)
    assert health.states() == {"bing": "Last search: found 3 results."}
    health.failed(BING, BlockedError())
    with pytest.raises(BlockedError, match="another 300 s"):
        health.check(BING)


def test_retry_after_may_be_a_date_and_is_bounded():
    health = EngineHealth()
    health.failed(BING, UnreachableError("No route."), "soon")
    assert health.states() == {"bing": "Last search: failed (unreachable)."}
    health.failed(
        BING, ProviderError("Busy."), format_datetime(datetime.now(UTC) + timedelta(seconds=950), usegmt=True)
    )
    with pytest.raises(ProviderError, match=r"another 9\d\d s"):
        health.check(BING)
    health.failed(BING, ProviderError("Busy."), "9" * 400)
    with pytest.raises(ProviderError, match=r"another 8640[01] s"):
        health.check(BING)
