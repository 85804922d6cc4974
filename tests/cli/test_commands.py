import json
import os
import subprocess
import sys
import time

import pytest

from tests.support.documents import docx_bytes
from tests.support.pages import SENTENCE, article, long_article
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, clean_environment, run_cli

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


def test_fetch_prints_the_whole_text(origin):
    url = origin.serve("/", long_article(50_000, last="Fin."))
    result = run_cli("fetch", url)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.rstrip().endswith("Fin.")
    entry = json.loads(run_cli("fetch", url, "--json").stdout)["results"][0]
    assert entry["content"].strip() == result.stdout.strip()
    assert "cacheId" not in entry


def test_the_ways_to_read(origin):
    url = origin.serve(
        "/", "# Port\n\n## Tides\n\nHigh water is at noon.\n\n## Fees\n\nMooring is free.\n", "text/markdown"
    )
    assert run_cli("fetch", url, "--section", "fees").stdout.split() == ["##", "Fees", "Mooring", "is", "free."]
    assert "## Tides (offset 8" in run_cli("fetch", url, "--outline").stdout
    assert "Port > Tides" in run_cli("fetch", url, "-q", "water", "--limit", 40).stdout


def test_http_takes_curls_flags(origin):
    url = origin.serve("/", "done", "text/plain")
    result = run_cli(
        "http",
        "-X",
        "PUT",
        url,
        "-H",
        "X-A: 1",
        "-H",
        "X-B: a:b",
        "-d",
        "-5",
        "-t",
        60_000,
        "--allow-private-network",
        env={},
    )
    seen = origin.requests[0]
    assert result.stdout == "done\n"
    assert (seen.method, seen.headers["X-A"], seen.headers["X-B"], seen.body) == ("PUT", "1", "a:b", b"-5")


@pytest.mark.parametrize(
    ("words", "status", "named"),
    [
        (["fetch", "http://127.0.0.1:1/"], 1, "blocked_address"),
        (["fetch", "/etc/passwd"], 1, "invalid_url"),
        (["fetch"], 2, "Give a URL"),
        (["fetch", "http://127.0.0.1:1/", "--limit", "many"], 2, '"limit"'),
        (["http", "http://127.0.0.1:1/", "-H", "no colon"], 2, "Name: value"),
        (["fech"], 2, "--help"),
        (["convert", "absent.pdf"], 2, "absent.pdf"),
    ],
)
def test_a_failure_is_one_line_on_stderr(words, status, named):
    result = run_cli(*words, env={})
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert named in result.stderr


def test_a_console_in_another_encoding_gets_utf_8(origin):
    url = origin.serve("/", "价格 😀", "text/plain; charset=utf-8")
    env = LOOPBACK_ONLY | {"PYTHONIOENCODING": "gbk"}
    assert run_cli("fetch", url, env=env).stdout == "价格 😀\n"
    assert json.loads(run_cli("fetch", url, "--json", env=env).stdout)["results"][0]["content"] == "价格 😀"


def test_convert_reads_a_local_file_whatever_its_name(tmp_path):
    for name, body in (("Bericht für 港.DOCX", docx_bytes(SENTENCE)), ("saved page", article().encode())):
        (tmp_path / name).write_bytes(body)
        assert SENTENCE in run_cli("convert", tmp_path / name).stdout


def test_disabled_tools_do_not_bind_the_command_line(origin):
    env = LOOPBACK_ONLY | {"PORTSIDE_SERVER__DISABLED_TOOLS": "fetch"}
    assert run_cli("fetch", origin.serve("/", "text", "text/plain"), env=env).stdout == "text\n"


def test_the_settings_file_may_be_named_before_the_command(tmp_path):
    (tmp_path / "mine.toml").write_text("[fetch]\ntimeout_ms = 4321\n")
    assert "4321" in run_cli("--config", str(tmp_path / "mine.toml"), "config").stdout


def test_dsh_networks_spellings_and_variables(origin):
    url = origin.serve("/", "text", "text/plain")
    env = {"DSH_NETWORK_USER_AGENT": "Old/1", "DSH_NETWORK_MAX_BODY_CHARS": "3"}
    guards = ["--allow-private-network", "--no-redirect-protection", "--no-protocol-lock"]
    assert run_cli("-u", url, "--format", "raw", *guards, "fetch", env=env).stdout == "tex\n"
    run_cli(
        "-X",
        "POST",
        url,
        "--headers",
        '{"X-N": 1}',
        "--no-follow",
        "--body",
        "b",
        "--timeout",
        60_000,
        *guards,
        env=env,
    )
    seen = origin.requests[1]
    assert (seen.method, seen.headers["X-N"], seen.headers["User-Agent"]) == ("POST", "1", "Old/1")
    assert "github.com" in run_cli("web_sitemap", "-c", "code-repos", "-p", 9).stdout
    origin.serve("/search", {"results": [{"url": "https://tides.test/", "title": "Tide tables", "content": "Tides."}]})
    env = {"DSH_NETWORK_SEARCH_ENGINES": "searxng", "DSH_NETWORK_SEARXNG_URL": origin.url}
    assert "https://tides.test/" in run_cli("search", "-q", "tide tables", "--max-results", 1, env=env).stdout


def on_a_terminal(tmp_path, words, until):
    """What a command writes to a terminal, up to the text `until`."""
    import pty

    ours, theirs = pty.openpty()
    env = clean_environment(tmp_path, TERM="xterm", **LOOPBACK_ONLY)
    with subprocess.Popen(
        [PORTSIDE, *words], stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, env=env
    ) as process:
        os.close(theirs)
        shown = b""
        try:
            while until not in shown:
                shown += os.read(ours, 4096)
        finally:
            process.terminate()
            os.close(ours)
    return shown.decode()


@posix_only
def test_a_terminal_sees_progress_but_no_escape_sequence_from_a_page(origin, tmp_path):
    url = origin.on(
        "/",
        lambda exchange: (time.sleep(1.5), exchange.reply("A page. " * 50 + "\x1b]0;title\x1b\\ Fin.", "text/plain")),
    )
    shown = on_a_terminal(tmp_path, ["fetch", url], b"Fin.")
    assert "Fetching 127.0.0.1" in shown
    assert "\x1b]0;" not in shown


@posix_only
def test_on_a_terminal_the_server_suggests_a_call(tmp_path):
    assert "curl -s 127.0.0.1:" in on_a_terminal(tmp_path, ["server"], b"Console: http://127.0.0.1:")


@pytest.mark.skipif(sys.platform == "win32", reason="arguments are bytes only on POSIX")
def test_a_body_that_is_not_utf_8_is_sent_as_typed(origin):
    run_cli("http", origin.serve("/"), "-d", os.fsdecode(b"caf\xe9"))
    assert origin.requests[0].body == b"caf\xe9"
