"""Which engines are asked, and what the entry says of them."""

import socket
import threading

import pytest

from tests.search.stand_ins import CHALLENGES, EMPTY, causes, results, rows, urls
from tests.support.service import eventually

DEFAULTS = ("duckduckgo", "bing", "baidu")


def test_the_first_good_answer_ends_the_chain(engines):
    engines.answer("duckduckgo")
    entry = engines.search()
    assert (entry["status"], entry["engine"], entry["warnings"], causes(entry)) == (
        "ok",
        "duckduckgo",
        [],
        {"duckduckgo": None},
    )
    assert entry["items"] == [
        {
            "url": "https://duckduckgo.test/",
            "title": "Tide pools",
            "snippet": "About Tide pools.",
            "engine": "duckduckgo",
        }
    ]
    assert len(engines.origin.requests) == 1


@pytest.mark.parametrize("status", [200, 202])
def test_a_challenge_is_named_and_the_next_engine_answers(engines, status):
    engines.answer("duckduckgo", CHALLENGES["duckduckgo"], status=status)
    engines.answer("bing")
    entry = engines.search(chain=["duckduckgo", "bing"])
    assert (entry["status"], entry["engine"], urls(entry)) == ("degraded", "bing", ["https://bing.test/"])
    assert "Blocked" in causes(entry)["duckduckgo"]
    assert "duckduckgo failed: Blocked" in entry["warnings"][0]


def test_when_all_fail_the_error_gives_each_cause_and_what_to_configure(engines):
    engines.answer("duckduckgo", CHALLENGES["duckduckgo"])
    engines.answer("bing", "<p>A new layout</p>")
    engines.answer("baidu", "", status=503)
    entry = engines.search()
    assert (entry["status"], entry["engine"], entry["error"]["code"]) == ("unavailable", "chain", "provider_error")
    for words in ("duckduckgo: Blocked", "bing: Its page has neither", "baidu: It answered HTTP 503", "search.engines"):
        assert words in entry["error"]["message"]
    assert all(causes(entry)[engine] for engine in DEFAULTS)


def test_all_blocked_is_an_error_and_not_an_empty_list(engines):
    for engine in DEFAULTS:
        engines.answer(engine, CHALLENGES[engine])
    assert engines.search()["error"]["message"].count("Blocked") == 3


def test_nothing_found_moves_on_and_is_no_failure(engines):
    engines.answer("duckduckgo", EMPTY["duckduckgo"])
    engines.answer("bing")
    entry = engines.search()
    assert (entry["status"], entry["engine"], entry["warnings"]) == ("ok", "bing", ["duckduckgo found nothing."])


@pytest.mark.parametrize("last", ["hangs", "fails"])
def test_one_engine_that_says_there_is_nothing_makes_an_empty_success(engines, last):
    engines.answer("bing", CHALLENGES["bing"])
    engines.answer("duckduckgo", EMPTY["duckduckgo"])
    engines.hang("baidu") if last == "hangs" else engines.answer("baidu", "", status=500)
    entry = engines.search(timeoutMs=3000)
    assert (entry["status"], entry["items"], entry["summary"]) == ("ok", [], "No results from duckduckgo.")
    assert [warning.split()[0] for warning in entry["warnings"]] == ["bing", "baidu"]


def test_slowness_starts_the_second_engine_and_winning_is_ok(engines):
    hung_up = threading.Event()
    engines.on("duckduckgo", lambda exchange: (exchange.stall(), hung_up.set()))
    engines.answer("bing")
    entry = engines.search()
    assert (entry["status"], entry["engine"], entry["warnings"]) == ("ok", "bing", [])
    assert causes(entry) == {"duckduckgo": "Not waited for: bing answered first.", "bing": None}
    eventually(hung_up.is_set)


def test_the_slow_engine_can_still_win(engines):
    engines.on(
        "duckduckgo", lambda exchange: (eventually(lambda: engines.seen("bing")), exchange.reply(results("duckduckgo")))
    )
    engines.hang("bing")
    entry = engines.search()
    assert (entry["status"], entry["engine"], list(causes(entry))) == ("ok", "duckduckgo", ["duckduckgo", "bing"])


def test_slowness_does_not_spend_a_key_but_failure_does(engines):
    engines.hang("duckduckgo")
    engines.answer("brave")
    engines.settings["search"]["engine_timeout_ms"] = 2500
    entry = engines.search(chain=["duckduckgo", "brave"])
    assert (entry["status"], entry["engine"]) == ("degraded", "brave")
    assert "Timed out after 2,500 ms" in causes(entry)["duckduckgo"]


def test_the_deadline_gives_each_running_engine_its_cause(engines):
    for engine in DEFAULTS:
        engines.hang(engine)
    entry = engines.search(timeoutMs=3500)
    assert (entry["error"]["code"], list(causes(entry))) == ("timeout", ["duckduckgo", "bing"])
    assert all("the call's deadline" in cause for cause in causes(entry).values())


def test_merge_fuses_ranks_and_names_a_failure(engines):
    engines.answer("duckduckgo", results("duckduckgo", rows("a", "https://www.both.test/x?utm_source=duckduckgo", "b")))
    engines.answer("bing", results("bing", rows("c", "d", "http://both.test/x/")))
    engines.answer("baidu", CHALLENGES["baidu"])
    entry = engines.search(merge=True, count=4)
    assert urls(entry) == [
        "https://www.both.test/x?utm_source=duckduckgo",
        *(f"https://{name}.test/" for name in "acd"),
    ]
    assert [item["engine"] for item in entry["items"]] == ["duckduckgo", "duckduckgo", "bing", "bing"]
    assert (entry["status"], entry["engine"]) == ("degraded", "chain")


def test_doubtful_results_are_used_only_when_nothing_is_better(engines):
    engines.answer("duckduckgo", results("duckduckgo", rows("a", "b", "c", title="今天的天气怎么样")))
    engines.answer("bing")
    engines.answer("baidu", EMPTY["baidu"])
    better = engines.search()
    assert (better["status"], better["engine"]) == ("degraded", "bing")
    assert "unrelated" in causes(better)["duckduckgo"]
    alone = engines.search(chain=["duckduckgo", "baidu"])
    assert (alone["status"], alone["engine"], len(alone["items"])) == ("ok", "duckduckgo", 3)
    assert "may be unrelated" in alone["uncertainty"][0]


def test_an_empty_list_of_engines_fails_and_says_why(engines):
    error = engines.search(chain=[])["error"]
    assert (error["code"], engines.origin.requests) == ("not_configured", [])
    assert "search.engines is empty" in error["message"]


def test_a_named_engine_fails_with_its_own_code(engines):
    engines.configure("brave", api_key="")
    engines.configure("searxng", endpoint="")
    engines.hang("bing")
    engines.settings["search"]["engine_timeout_ms"] = 400
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        engines.configure("baidu", endpoint=f"http://127.0.0.1:{closed.getsockname()[1]}")
        codes = [engines.search(engine=engine)["error"]["code"] for engine in ("brave", "searxng", "bing", "baidu")]
    assert codes == ["not_configured", "not_configured", "timeout", "unreachable"]
    assert len(engines.origin.requests) == 1


def test_a_blocked_endpoint_cools_down_and_another_does_not(engines):
    engines.answer("bing", CHALLENGES["bing"])
    engines.answer("duckduckgo")
    engines.search(chain=["bing", "duckduckgo"])
    again = engines.search(chain=["bing", "duckduckgo"])
    assert (again["status"], len(engines.seen("bing"))) == ("degraded", 1)
    assert "cooling down" in causes(again)["bing"] and "Blocked" in causes(again)["bing"]
    engines.answer("bing", path="/other/search")
    engines.configure("bing", endpoint=f"{engines.endpoint('bing')}/other")
    assert engines.search(chain=["bing", "duckduckgo"])["engine"] == "bing"


@pytest.mark.parametrize(("engine", "status"), [("bing", 429), ("searxng", 503), ("brave", 429), ("crw", 429)])
def test_retry_after_is_honoured(engines, engine, status):
    engines.answer(engine, "", status=status, headers={"Retry-After": "1"})
    code = engines.search(engine=engine)["error"]["code"]
    engines.answer(engine)
    error = engines.search(engine=engine)["error"]
    assert (error["code"], len(engines.seen(engine))) == (code, 1)
    assert "cooling down for another 1 s" in error["message"]
    eventually(lambda: engines.search(engine=engine)["items"])


def test_a_limit_binds_its_key_alone(engines):
    engines.answer("brave", {}, status=429)
    assert engines.search(engine="brave")["error"]["code"] == "provider_quota"
    engines.answer("brave")
    engines.configure("brave", api_key="another-key")
    assert engines.search(engine="brave")["items"]


def test_searches_leave_the_workers_alive(engines):
    engines.answer("bing")
    engines.answer("baidu", CHALLENGES["baidu"])
    engines.search()
    before = set(engines.service.children())
    for engine in ("baidu", "baidu", "bing"):
        engines.search(engine=engine)
    assert before <= set(engines.service.children())
