"""A marker in every secret setting turns up in no reply, log or page."""

import base64
import json

import pytest
from pydantic import SecretStr

from portside.settings.display import URL_KEYS, values_of
from portside.settings.layers import merge, nest
from portside.settings.model import Settings
from portside.settings.saving import edited
from tests.support.console import Console, chromium, run_tool
from tests.support.origin import Origin
from tests.support.service import LOOPBACK_ONLY, run_cli

MARKER = "marker7f3a"
TOKEN = f"{MARKER}-token"
SECRET_KEYS = [key for key, value in values_of(Settings()).items() if isinstance(value, SecretStr)]
ENGINES = [name for name, _ in Settings().engines]


class Tattler(dict):
    """Routes that refuse every request, and repeat the credentials that came with it."""

    def get(self, path, default):
        def refuse(exchange):
            said = " ".join(f"{name}: {value}" for name, value in exchange.seen.headers.items() if MARKER in value)
            scheme, _, basic = exchange.seen.headers.get("Authorization", "").partition(" ")
            said += base64.b64decode(basic).decode() if scheme == "Basic" else ""
            exchange.reply({"error": said, "detail": said, "message": said}, status=400 if "/search" in path else 401)

        return refuse


@pytest.fixture(scope="module")
def upstream():
    with Origin() as server:
        server.routes = Tattler()
        yield server


@pytest.fixture(scope="module")
def config(upstream, tmp_path_factory):
    values = {"server": {"log_level": "debug", "allow_config_edit": True}}
    for key in SECRET_KEYS:
        values = merge(values, nest(key, f"{MARKER}-{key}"))
    for key in URL_KEYS:
        scheme = "redis" if key == "cache.url" else "http"
        values = merge(values, nest(key, f"{scheme}://user:{MARKER}-{key}@127.0.0.1:{upstream.port}"))
    path = tmp_path_factory.mktemp("secrets") / "config.toml"
    path.write_text(edited("", values))
    return path


@pytest.fixture(scope="module")
def console(config):
    with Console(PORTSIDE_CONFIG=str(config), PORTSIDE_TOKEN=TOKEN) as running:
        running.http.headers["Authorization"] = f"Bearer {TOKEN}"
        yield running


def test_no_reply_or_log_holds_a_secret(console, upstream):
    url = f"{upstream.url}/page"
    replies = [
        console.call("config"),
        console.call("config", action="set", patch={"search": {"max_results": 5}}),
        console.call("config", action="set", patch={"crw": {"api_key": f"{MARKER}-new"}}),
        console.call("doctor"),
        *(console.call("search", query="tides", engine=name) for name in (*ENGINES, "crw")),
        *(console.call("fetch", url=url, backend=name) for name in ("direct", "crawl4ai", "crw")),
        *(console.ask(action).json() for action in ("about", "settings", "status")),
        *(console.ask("test", name=name, patch={}).json() for name in ("brave", "crawl4ai", "crw")),
        console.ask("save", patch={"crw": {"timeout_ms": 9000}}).json(),
        console.ask("save", patch={"crw": {"api_key": f"{MARKER}\n2", "base_url": f"ftp://{MARKER}@x"}}).json(),
        console.http.post("/invoke", json={"argv": ["doctor"]}).json(),
        *(console.http.get(path).text for path in ("/", "/health", "/openapi.json")),
    ]
    assert [reply for reply in replies if MARKER in json.dumps(reply)] == []
    assert MARKER not in console.log()
    # The secrets were really sent, and really came back.
    assert any(MARKER in str(seen.headers) for seen in upstream.requests)
    assert "[secret]" in json.dumps(replies)


def test_no_view_of_the_console_holds_a_secret(console):
    seen = []
    with chromium() as browser:
        page = browser.new_page()

        def look():
            seen.append(
                page.content() + page.evaluate("[...document.querySelectorAll('input')].map(i => i.value).join()")
            )

        page.goto(console.link)
        run_tool(page, "config")
        look()
        page.click("#view-settings")
        for name in ("search", "providers", "guards"):
            page.click(f"#page-{name}")
            look()
        page.click("#view-status")
        page.wait_for_selector(".checks")
        look()
    assert all("***@127.0.0.1" in view and MARKER not in view for view in seen)


def test_the_command_line_shows_no_secret(config, tmp_path):
    broken = tmp_path / "broken.toml"
    broken.write_text(f'[crw]\napi_key = "{MARKER}\n')
    for words in (["doctor", "--online", "--config", config], ["doctor", "--config", broken]):
        done = run_cli(*words, env=LOOPBACK_ONLY)
        assert "FAIL" in done.stdout
        assert MARKER not in done.stdout + done.stderr
