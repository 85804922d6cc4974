"""The launcher and the argv form under real Node."""

import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.needs import program
from tests.support.pages import SENTENCE, article
from tests.support.service import LOOPBACK_ONLY, Service, clean_environment, eventually, run_cli, running


@pytest.fixture(scope="module")
def launcher():
    return run_cli("launcher").stdout.strip()


def test_a_host_makes_every_call(launcher, origin, tmp_path):
    def echo(exchange):
        seen = exchange.seen
        exchange.reply(f"{seen.method} {seen.body.decode()} {seen.headers['Content-Type']} {seen.headers['X-Count']}")

    origin.on("/echo", echo)
    origin.serve("/page", article(SENTENCE, f"{SENTENCE} See <a href='/tides'>the tides</a>."))
    origin.serve("/emoji", "a" + "😀" * 15_000 + "b👩‍👩‍👧" * 2000, "text/plain; charset=utf-8")
    hit = {
        "url": "https://tides.test/",
        "title": "Tide tables",
        "content": "Tides.",
        "publishedDate": "2026-03-01T00:00:00",
    }
    origin.serve("/searx/search", {"results": [hit]})
    command = [program("node"), Path(__file__).with_name("host.mjs"), launcher, origin.url, tmp_path]
    env = clean_environment(tmp_path, PATH="", TMPDIR=str(tmp_path))
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=200)
    assert result.stdout == "every call passed\n", result.stderr


@pytest.mark.parametrize("way", ["shutdown", "stdin", signal.SIGTERM, signal.SIGKILL])
def test_no_way_of_stopping_leaves_a_process(launcher, origin, way):
    with Service(LOOPBACK_ONLY, (program("node"), launcher, "server")) as service:
        service.call("fetch", url=origin.serve("/", article()))
        family = service.children()
        assert len(family) == 2
        if way == "shutdown":
            service.http.post("/shutdown")
        elif way == "stdin":
            service.process.stdin.close()
        else:
            service.process.send_signal(way)
        assert service.process.wait(20) == (-way if way == signal.SIGKILL else 0)
        eventually(lambda: not running(family))


def test_the_exit_code_and_stderr_are_passed_on(launcher, tmp_path):
    command = [program("node"), launcher, "server", "--config", tmp_path / "absent.toml"]
    result = subprocess.run(command, input="", capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout, "absent.toml" in result.stderr) == (2, "", True)
