import json
import sys

import pytest

from portside.api.errors import UnreadableDocumentError
from portside.convert import samples
from tests.support.inprocess import FakeInternet, tools
from tests.support.needs import program
from tests.support.service import run_cli


def by_name(entry):
    return {check["name"]: check for check in entry["checks"]}


@pytest.fixture
def examine(monkeypatch):
    """The checks under some variables. Only the PDF sample fails, and none costs the start of a worker."""

    async def convert(self, function, kind):
        if kind == "PDF":
            raise UnreadableDocumentError("It crashed.")
        return "It works."

    async def checks(settings=None, file="", **env):
        async with tools(**env) as call:
            call.runtime.settings_store.path.write_text(file)
            return by_name(await call("doctor", settings))

    monkeypatch.setattr("portside.workers.pool.Workers.run", convert)
    return checks


async def test_a_default_install_passes_without_the_network():
    program("chromium")
    internet = FakeInternet()
    async with tools(internet) as call:
        entry = await call("doctor")
    assert [check for check in entry["checks"] if not check["ok"]] == []
    assert {"settings", "browser", "converters", "proxy", "certificates", "guard", "engine bing"} < by_name(
        entry
    ).keys()
    assert all(kind in by_name(entry)["converters"]["detail"] for kind in samples.SAMPLES)
    assert internet.connections == []


async def test_each_setting_is_shown_with_its_source(examine):
    file = "[fetch]\ntimeout_ms = 1\nmax_chars = 7\n[server]\nallow_config_edit = true\n"
    checks = await examine({"http": {"timeout_ms": 3}}, file, PORTSIDE_FETCH__MAX_CHARS="9", CRW_API_KEY="a-key")
    assert checks["settings"]["detail"].splitlines()[1:-1] == [
        "fetch.timeout_ms = 1 (from the file)",
        "fetch.max_chars = 9 (from PORTSIDE_FETCH__MAX_CHARS)",
        "http.timeout_ms = 3 (from this call)",
        'crw.api_key = "set" (from CRW_API_KEY)',
    ]


@pytest.mark.parametrize(
    ("name", "situation", "remedy"),
    [
        ("settings", {"file": "[fetch]\ntimeout = 1\n"}, 'Did you mean "timeout_ms"'),
        ("browser", {"PORTSIDE_BROWSER__EXECUTABLE": "no-such-browser"}, "playwright install chromium"),
        ("converters", {}, "PDF. Install Portside again"),
        ("proxy", {"HTTPS_PROXY": "ftp://127.0.0.1:9"}, "http://host:port"),
        ("certificates", {"PORTSIDE_NETWORK__CA_FILE": __file__}, "Correct network.ca_file"),
        ("engine brave", {"PORTSIDE_SEARCH__ENGINES": "brave"}, "engines.brave.api_key"),
        ("provider crawl4ai", {"PORTSIDE_FETCH__ESCALATE": "crawl4ai"}, "Set crawl4ai.url"),
        ("provider crw", {"PORTSIDE_FETCH__BACKEND": "crw"}, "crw.api_key"),
    ],
)
async def test_a_failed_check_says_how_to_mend_it(examine, name, situation, remedy):
    check = (await examine(**situation))[name]
    assert not check["ok"]
    assert remedy in check["detail"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a browser is found off PATH too")
async def test_a_missing_browser_fails_only_where_fetch_relies_on_it(examine, tmp_path):
    bare = {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)}
    assert not (await examine(**bare))["browser"]["ok"]
    assert (await examine(**bare, PORTSIDE_FETCH__ESCALATE=""))["browser"]["ok"]


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({}, None),
        ({"PORTSIDE_NETWORK__FAKE_IP": "true"}, "fake IPs"),
        ({"ALL_PROXY": "socks5://127.0.0.1:9"}, "the proxy"),
        ({"PORTSIDE_CRAWL4AI__URL": "http://127.0.0.1:9"}, "crawl4ai"),
    ],
)
async def test_it_says_where_the_guard_is_partial(examine, env, cause):
    guard = (await examine(**{"PORTSIDE_NETWORK__FAKE_IP": "false"} | env))["guard"]
    assert guard["ok"]
    assert ("partial" in guard["detail"] and cause in guard["detail"]) if cause else "partial" not in guard["detail"]


def test_the_command_explains_settings_that_do_not_load(tmp_path):
    file = tmp_path / "broken.toml"
    file.write_text("[fetch]\ntimeout_ms = soon\n")
    done = run_cli("doctor", "--json", "--config", file)
    check = by_name(json.loads(done.stdout)["results"][0])["settings"]
    assert (done.returncode, check["ok"]) == (1, False)
    assert "line 2" in check["detail"]


def test_online_finds_an_engine_whose_page_changed(origin, other_origin):
    origin.serve("/search", {"results": [{"url": "https://a.test/", "title": "Python", "content": "About python"}]})
    origin.serve("/v1/scrape", {"error": "url is required"}, status=400)
    origin.on("/crawl", lambda exchange: exchange.stall())
    other_origin.serve("/search", "<html><body><p>A new design</p></body></html>")
    env = {
        "PORTSIDE_SEARCH__ENGINES": "bing",
        "PORTSIDE_ENGINES__BING__ENDPOINT": other_origin.url,
        "PORTSIDE_ENGINES__SEARXNG__ENDPOINT": origin.url,
        "PORTSIDE_CRW__BASE_URL": origin.url,
        "PORTSIDE_CRAWL4AI__URL": origin.url,
        "PORTSIDE_CRAWL4AI__TIMEOUT_MS": "200",
        "PORTSIDE_NETWORK__ALLOWLIST": "127.0.0.1",
    }
    env["PORTSIDE_SERVER__DISABLED_TOOLS"] = "search"
    done = run_cli("doctor", "--online", "--json", env=env)
    checks = by_name(json.loads(done.stdout)["results"][0])
    assert {name: check["ok"] for name, check in checks.items() if name.endswith("online")} == {
        "engine bing, online": False,
        "engine searxng, online": True,
        "provider crawl4ai, online": False,
        "provider crw, online": True,
    }
    assert checks["reader github"]["detail"].startswith("Not tried")
    assert "upgrade Portside" in checks["engine bing, online"]["detail"]
    assert done.returncode == 1
