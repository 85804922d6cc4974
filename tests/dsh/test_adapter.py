import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from portside.dsh.adapter import invoke_argv
from portside.dsh.argv import VALUE_FLAGS
from tests.support.inprocess import tools
from tests.support.service import LOOPBACK_ONLY, Service

OPEN = "--allow-private-network"
SEARX_HITS = {
    "results": [{"url": f"https://tides.test/{n}", "title": "Tide tables", "content": "Tides."} for n in range(9)]
}


def invoke(service, *argv, **env):
    body = {"argv": argv, "env": {f"DSH_NETWORK_{name}": value for name, value in env.items()}}
    response = service.http.post("/invoke", json=body)
    assert response.status_code == 200
    return response.json()["results"][0]


def errors(entry):
    return " ".join(attempt.get("error", "") for attempt in entry["attempts"])


@pytest.mark.parametrize("body", [{"argv": []}, {"argv": ["fetch", "--help"]}, {"argv": "fetch"}, {"env": {}}])
def test_no_job_means_help(service, body):
    reply = service.http.post("/invoke", json=body).json()
    assert (reply["ok"], reply["results"], "web_sitemap" in reply["help"]) == (True, [], True)


def test_it_skips_unknown_flags_non_strings_and_bad_numbers(service, origin):
    url = origin.serve("/", "text", "text/plain")
    assert invoke(service, "--shiny", 7, None, "--url", url, "-t", "soon", OPEN, MAX_BODY_CHARS=3)["content"] == "text"
    assert (
        invoke(service, "--odd", "value", "-X", "GET", url, "-t", "1e99", OPEN, MAX_BODY_CHARS="-1")["body"] == "text"
    )


def test_a_value_flag_takes_the_next_word_whatever_it_is(service, origin):
    invoke(service, "-d", "--no-follow", "-X", "PUT", origin.redirect("/", origin.serve("/end"), 307), OPEN)
    assert [seen.body for seen in origin.requests] == [b"--no-follow"] * 2


def test_guards_are_on_unless_their_flag_is_sent_whatever_the_settings(service, origin):
    url = origin.redirect("/", f"http://localhost:{origin.port}/end")
    assert "loopback" in errors(invoke(service, "fetch", "-u", url))
    assert f"http://localhost:{origin.port}/end" in errors(invoke(service, "fetch", "-u", url, OPEN))
    assert invoke(service, "fetch", "-u", url, OPEN, "--no-redirect-protection")["status"] == "ok"


def test_the_allowlist_never_unlocks_a_private_host(service, origin):
    assert "loopback" in errors(invoke(service, "fetch", "-u", origin.url, ALLOWLIST="127.0.0.1"))


@pytest.mark.parametrize("words", [["fetch", "-u"], ["-X", "GET"]])
def test_timeouts_and_the_redirect_limit_are_honoured(service, origin, words):
    stalled = origin.on("/stall", lambda exchange: exchange.stall())
    variables = {"FETCH_TIMEOUT_MS" if words[0] == "fetch" else "HTTP_TIMEOUT_MS": "50"}
    assert "50 ms" in errors(invoke(service, *words, stalled, OPEN, **variables))
    assert "70 ms" in errors(invoke(service, *words, stalled, OPEN, "-t", "70", **variables))
    assert "limit of 0" in errors(invoke(service, *words, origin.redirect("/", "/end"), OPEN, MAX_REDIRECTS="0"))


def test_http_sends_its_warnings(service, origin):
    url = origin.redirect("/", origin.serve("/end", "0123456789", "text/plain"))
    warnings = " ".join(invoke(service, "-X", "GET", url, OPEN, MAX_BODY_CHARS="5")["warnings"])
    assert all(word in warnings for word in ("truncated", "redirect", "guard is off"))


def test_a_first_slice_is_not_called_truncated_and_paging_clamps(service, origin):
    first = invoke(service, "fetch", "-u", origin.serve("/", "x" * 50_000, "text/plain"), OPEN)
    assert "truncated" not in " ".join(first["warnings"])

    def length(*words):
        return len(invoke(service, "--cache-id", first["cacheId"], *words)["body"])

    assert [length(), length("--limit", "0"), length("--limit", "99999"), length("--offset", "50000")] == [
        4000,
        1,
        20_000,
        0,
    ]


def test_a_very_short_page_may_need_javascript(service, origin):
    assert "JavaScript" in invoke(service, "fetch", "-u", origin.serve("/", "<p>Hello</p>"), OPEN)["uncertainty"][0]


def test_search_reads_the_calls_env_and_ignores_the_allowlist(service, origin):
    origin.serve("/with/path/search", SEARX_HITS)
    entry = invoke(
        service,
        "-q",
        "tide tables",
        SEARCH_ENGINES="searxng",
        SEARXNG_URL=f"{origin.url}/with/path",
        SEARCH_MAX_RESULTS="2",
        ALLOWLIST="elsewhere.test",
        GITHUB_TOKEN="github-secret",
        ENGINE_OPTIONS=json.dumps({"searxng": {"timeRange": "week", "pageno": "2"}, "unheard-of": {}}),
    )
    seen = origin.requests[0]
    assert (entry["engine"], len(entry["items"])) == ("searxng", 2)
    assert (seen.query["time_range"], seen.query["pageno"]) == ("week", "2")
    assert "github-secret" not in str(seen.headers)


def test_t_bounds_the_search_chain(service, origin):
    origin.on("/search", lambda exchange: exchange.stall())
    entry = invoke(service, "search", "-q", "tides", "-t", "200", SEARCH_ENGINES="searxng", SEARXNG_URL=origin.url)
    assert (entry["status"], entry["attempts"][0]["engine"]) == ("unavailable", "searxng")


def test_an_engine_list_of_unknown_ids_fails_and_says_why(service):
    assert "SEARCH_ENGINES names no engine" in errors(
        invoke(service, "search", "-q", "tides", SEARCH_ENGINES="altavista")
    )


def test_the_json_of_keys_beats_the_single_variable(origin):
    with Service({"PORTSIDE_ENGINES__BRAVE__ENDPOINT": origin.url}) as service:
        words = "search", "-q", "tides", "--engine", "brave"
        assert invoke(service, *words)["status"] == "unavailable"
        assert not origin.requests
        invoke(service, *words, BRAVE_API_KEY="weaker", SEARCH_ENGINE_API_KEYS='{"brave": "stronger"}')
    assert origin.requests[0].headers["X-Subscription-Token"] == "stronger"


def test_only_a_list_of_disabled_tools_that_a_person_wrote_applies(origin):
    with Service(LOOPBACK_ONLY | {"PORTSIDE_SERVER__DISABLED_TOOLS": "download"}) as service:
        assert "switched off" in errors(invoke(service, "download", "-u", origin.url, OPEN))


MODES = ["search", "fetch", "http", "web_sitemap", "download"]
words = st.sampled_from([*VALUE_FLAGS, *MODES, "--digest", "http://a.test/", "0", "1e999", "{}"])
variables = st.sampled_from(
    ["USER_AGENT", "ALLOWLIST", "MAX_REDIRECTS", "ENGINE_OPTIONS", "SEARXNG_URL", "WORKSPACE_DIR"]
)


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(st.lists(words | words | st.text(max_size=8), max_size=8), st.dictionaries(variables, st.text(max_size=8)))
async def test_any_argv_gives_an_entry_and_never_an_internal_error(argv, env):
    # The injected resolver knows no name, and the one engine is on a closed loopback port.
    env = {f"DSH_NETWORK_{name}": text for name, text in env.items()}
    engines = {"PORTSIDE_SEARCH__ENGINES": "searxng", "PORTSIDE_ENGINES__SEARXNG__ENDPOINT": "http://127.0.0.1:1"}
    async with tools(**engines) as call:
        reply = await invoke_argv(call.runtime, {"argv": argv, "env": env})
        assert "internal" not in [record.outcome for record in call.runtime.recent]
    assert reply["results"] or reply["help"]


def test_half_an_emoji_is_replaced_and_the_job_runs(service, origin):
    argv = ["-X", "POST", origin.serve("/"), OPEN, "-d", "😀\ud83d \\ud83d", "--headers", '{"X-A": "\\ud83d"}']
    assert service.http.post("/invoke", content=json.dumps({"argv": argv})).json()["ok"]
    assert origin.requests[0].body.decode() == "😀\ufffd \\ud83d"
