import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
import pytest

from tests.support.pages import article, long_article
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, Service, clean_environment, eventually, run_cli, running

# Backtracks for longer than any deadline, which keeps a worker busy in native code.
ENDLESS_SCHEMA = {"pattern": "^(a+)+$"}
ENDLESS_BODY = json.dumps("a" * 60 + "!")


def test_a_host_spawns_fetches_pages_and_shuts_down(origin):
    url = origin.serve("/", long_article(25_000))
    with Service() as service:
        assert service.ready_line == b'{"type":"ready","port":%d}\n' % service.port
        first = service.call("fetch", url=url)
        assert len(first["content"]) == 20_000
        assert first["contentLength"] > 25_000
        part = service.http.get("/content", params={"c": first["cacheId"], "offset": 1000, "limit": 500}).json()
        assert part["body"] == first["content"][1000:1500]
        assert (part["slice"]["start"], part["slice"]["end"], part["slice"]["more"]) == (1000, 1500, True)
        health = service.http.get("/health").json()
        assert health["pid"] == service.process.pid
        assert health["cache"] == {"size": 1, "totalChars": first["contentLength"], "hits": 1}
        assert service.http.post("/shutdown").json() == {"ok": True}
        assert service.process.wait(10) == 0
        assert service.process.stdout.read() == b""


@pytest.mark.parametrize("way", ["shutdown", "stdin", signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_every_way_of_stopping_ends_a_busy_worker_too(origin, way):
    url = origin.serve("/", ENDLESS_BODY, "application/json")
    with Service() as service, ThreadPoolExecutor() as threads:
        call = threads.submit(service.call, "http_request", url=url, jsonSchema=ENDLESS_SCHEMA)
        workers = eventually(lambda: [child for child in service.children() if child.cpu_times().user > 0.7], 60)
        if way == "shutdown":
            service.http.post("/shutdown")
        elif way == "stdin":
            service.process.stdin.close()
        else:
            service.process.send_signal(way)
        status = service.process.wait(10)
        eventually(lambda: not running(workers))
        if way != signal.SIGKILL:
            assert status == 0
            assert call.result()["error"]["code"] == "aborted"


@pytest.mark.parametrize("stdin", ["subprocess.PIPE", "theirs"])
def test_it_dies_with_its_parent(tmp_path, origin, stdin):
    host = (
        "import socket, subprocess, sys, time; ours, theirs = socket.socketpair();"
        f"child = subprocess.Popen(sys.argv[1:], stdin={stdin}); time.sleep(60)"
    )
    with Service(command=(sys.executable, "-c", host, PORTSIDE, "server")) as parent:
        assert parent.call("fetch", url=origin.serve("/", article()))["status"] == "ok"
        family = parent.children()
        assert len(family) == 2
        parent.process.kill()
        eventually(lambda: not running(family))


def test_it_outlives_a_stdin_that_is_no_pipe_and_a_stderr_that_nobody_reads(tmp_path):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([PORTSIDE, "server"], env=clean_environment(tmp_path, **LOOPBACK_ONLY), **pipes) as process:
        url = f"http://127.0.0.1:{json.loads(process.stdout.readline())['port']}"
        with httpx2.Client(base_url=url, trust_env=False, verify=False, timeout=30) as http:
            # Each is refused by the allowlist and logs about 300 bytes: more in all than a pipe holds.
            call = {"tool": "fetch", "args": {"url": "http://" + ("a" * 58 + ".") * 4 + "localhost"}}
            codes = {http.post("/invoke", json=call).json()["results"][0]["error"]["code"] for _ in range(400)}
            assert codes == {"not_allowed"}
            http.post("/shutdown")
        assert process.wait(10) == 0


def test_no_stdin_watch():
    with Service(command=(PORTSIDE, "server", "--no-stdin-watch")) as service:
        service.process.stdin.close()
        with pytest.raises(subprocess.TimeoutExpired):
            service.process.wait(0.5)
        assert service.http.get("/health").json()["ok"]


def test_a_busy_port_is_one_line_and_status_2():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_cli("server", "--port", taken.getsockname()[1])
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "--port" in result.stderr


def test_bad_settings_are_one_line_and_status_2(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text("[network]\nallow_privat = true\n")
    result = run_cli("server", "--config", file)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert str(file) in result.stderr
    assert 'Did you mean "allow_private"' in result.stderr


def test_it_listens_on_loopback_only(service):
    listening = [each for each in psutil.Process(service.process.pid).net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}


def test_start_up_imports_nothing_heavy():
    script = "import sys, portside.cli.main, portside.server.lifecycle; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    heavy = {"numpy", "turbohtml", "pypdfium2", "pypdf", "anydoc", "playwright", "mcp", "curl_cffi", "jsonschema"}
    assert not modules & heavy
