"""The searxng engine against a real searx, whose only engine is a server of the test's."""

import os
import re
import socket
import subprocess
from pathlib import Path

import pytest

from tests.search.stand_ins import urls
from tests.support.needs import absent, program
from tests.support.origin import Origin
from tests.support.service import clean_environment, eventually

EXAMPLE = Path("/usr/share/doc/searx/examples/settings.yml")
ENGINE = """engines:
  - {name: local, engine: json_engine, shortcut: lo, categories: general, enable_http: true, timeout: 20,
     search_url: "%s?q={query}", results_query: items, url_query: u, title_query: t, content_query: c}
"""


def upstream(exchange):
    query = exchange.seen.query["q"]
    items = [{"u": f"https://a.test/{rank}", "t": f"{query} {rank}", "c": "A <b>snippet</b>"} for rank in (1, 2, 3)]
    exchange.reply({"items": [] if query == "nothing" else items}, status=429 if query == "limited" else 200)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def searx(tmp_path):
    command = program("searx-run")
    if not EXAMPLE.is_file():
        absent("needs the example settings of Debian's searx")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Origin() as origin:
        settings = re.sub(r"(?ms)^(checker|engines):.*?(?=^\w)", "", EXAMPLE.read_text(encoding="utf-8"))
        settings = settings.replace("ultrasecretkey", os.urandom(8).hex()).replace("port : 8888", f"port : {port}")
        file = tmp_path / "settings.yml"
        file.write_text(f"{settings}\n{ENGINE % origin.on('/engine', upstream)}", encoding="utf-8")
        environment = clean_environment(tmp_path, SEARX_SETTINGS_PATH=str(file))
        with subprocess.Popen([command], env=environment) as process:
            try:
                eventually(lambda: is_listening(port) or process.poll() is not None, 60)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.kill()


def test_a_real_searx_gives_hits_nothing_and_failure(engines, searx):
    engines.configure("searxng", endpoint=searx)
    entry = engines.search("潮池 tide pools", engine="searxng", count=2, language="zh-CN")
    assert urls(entry) == ["https://a.test/1", "https://a.test/2"]
    assert (entry["items"][0]["title"], entry["items"][0]["snippet"]) == ("潮池 tide pools 1", "A snippet")
    assert engines.search("!!g tide pools", engine="searxng")["items"]
    words = engines.search("css :has <3 pools", engine="searxng")["items"][0]["title"]
    assert (":has" in words, "3" in words) == (True, True)
    assert engines.search("nothing", engine="searxng")["summary"] == "No results from searxng."
    assert "time range" in engines.search(engine="searxng", freshness="week")["warnings"][0]
    assert "local: too many requests" in engines.search("limited", engine="searxng")["error"]["message"]
