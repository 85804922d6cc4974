"""`portside crawl URL --out DIR`."""

import json
import re
import signal
import subprocess
import threading
from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portside.files.names import paths_for_url
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, clean_environment, eventually, run_cli
from tests.support.sites import asked, page, star


def saved(folder):
    """Each file's name by the URL in its front matter."""
    return {
        json.loads(file.read_text(encoding="utf-8").splitlines()[1][5:]): file.relative_to(folder).as_posix()
        for file in folder.rglob("*.md")
    }


def test_pages_become_files_that_link_to_each_other(origin, tmp_path):
    code = f"<code>[x]({origin.url}/docs/)</code>"
    origin.serve("/docs/api/keys.html", page('Keys: "all" [of] them', ("../", "Home"), text=f"Write {code} there."))
    links = ("api/keys.html#roll", "Keys"), ("gone", "Gone"), ("/blog", "Blog")
    result = run_cli("crawl", origin.serve("/docs/", page("Manual", *links)), "--out", tmp_path)
    assert (result.returncode, "2 pages are saved" in result.stdout, "/docs/gone" in result.stderr) == (0, True, True)
    home, keys, index = ((tmp_path / name).read_text() for name in ("index.md", "api/keys.md", "llms.txt"))
    assert home.startswith(f'---\nurl: "{origin.url}/docs/"\ntitle: "Manual"\n---\n\n')
    assert re.findall(r"\]\((.*)\)", home) == ["api/keys.md#roll", f"{origin.url}/docs/gone", f"{origin.url}/blog"]
    assert ("[Home](../index.md)" in keys, f"`[x]({origin.url}/docs/)`" in keys) == (True, True)
    assert index.endswith('- [Manual](index.md)\n- [Keys: "all" \\[of\\] them](api/keys.md)\n')


def test_no_url_writes_outside_or_over_another_file(origin, tmp_path):
    out, outside = tmp_path / "out", tmp_path / "outside"
    out.mkdir()
    outside.mkdir()
    (out / "linked").symlink_to(outside)
    (out / "mine.md").write_text('---\nurl: "mine"\n')
    links = ["a", "A", "a.html", "a/", "a.md/b", "a?x=1", "a?x=2", "..%2F..%2Fup", "..%5Cup", "CON", "linked/x", "mine"]
    links += ["llms.txt/x", "x" * 300, "x" * 301, "a%00b", "中" * 100]
    for link in links:
        origin.on(f"/{link.partition('?')[0].replace('中', '%E4%B8%AD')}", lambda each: each.reply(page(each.path)))
    result = run_cli("crawl", origin.serve("/", page("Start", *links)), "--out", out)
    names = saved(out)
    assert len({name.lower() for name in names.values()}) == len(links) + 2, result.stderr
    assert (names["mine"], list(outside.iterdir()), len(list(tmp_path.iterdir()))) == ("mine.md", [], 2)


@given(st.lists(st.text() | st.sampled_from(["..", "nul.txt", "COM1", "a. ", "%2e%2e", "C:", "é" * 200]), max_size=9))
def test_names_are_valid_on_windows(segments):
    for name in paths_for_url("http://127.0.0.1/" + "/".join(segments), "/"):
        path = PureWindowsPath(name)
        assert not re.search(r'[<>:"\\|?*\x00-\x1f]|[. ](?:/|$)|(?:^|/)(?i:nul|com1)[./]', name)
        assert (path.anchor, len(name) < 200, max(len(part.encode()) for part in path.parts) < 240) == ("", True, True)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_the_same_command_goes_on_where_it_stopped(origin, tmp_path, how):
    is_open, out = threading.Event(), tmp_path / "out"

    def slow_after_ten(exchange):
        if is_open.is_set() or len(exchange.path) < len("/p10"):
            return exchange.reply(page(exchange.path, "/"))
        return exchange.stall()

    words = ["crawl", star(origin, 40, slow_after_ten), "--out", out]
    environment = clean_environment(tmp_path, **LOOPBACK_ONLY)
    with subprocess.Popen([PORTSIDE, *words], env=environment, stderr=subprocess.PIPE) as first:
        eventually(lambda: len(asked(origin)) == 15)
        assert "Another crawl" in run_cli(*words).stderr
        first.send_signal(how)
        assert b"Traceback" not in first.stderr.read()
    is_open.set()
    assert run_cli(*words).returncode == 0
    assert (len(saved(out)), (out / "llms.txt").read_text().count("\n- [")) == (41, 41)
    assert {path for path, times in asked(origin).items() if times > 1} == {"/p10", "/p11", "/p12", "/p13"}
    assert "(p39.md)" in (out / "index.md").read_text()


def test_a_folder_holds_one_crawl(origin, tmp_path):
    start = star(origin, 3)
    assert "Raise --max-pages" in run_cli("crawl", start, "--out", tmp_path, "--max-pages", 2).stderr
    assert "holds another crawl" in run_cli("crawl", f"{start}p0", "--out", tmp_path).stderr
    assert len(saved(tmp_path)) == 2


def test_only_the_command_line_writes_files(service, origin, tmp_path):
    call = {"tool": "crawl", "args": {"url": star(origin, 1), "out": str(tmp_path)}}
    assert (service.http.post("/invoke", json=call).status_code, list(tmp_path.iterdir())) == (400, [])


@pytest.mark.parametrize("how", ["redirect", "in place", "401"])
def test_a_sign_in_wall_is_no_page_and_a_second_run_mends_it(origin, tmp_path, how):
    form = '<title>Members</title><main><form><input name="user"><input type="password"></form></main>'
    start, routes = star(origin, 5), dict(origin.routes)
    origin.serve("/login", form)
    for path in ("/p2", "/p3", "/p4"):
        if how == "redirect":
            origin.redirect(path, "/login")
        else:
            origin.serve(path, form, status=401 if how == "401" else 200)
    first = run_cli("crawl", start, "--out", tmp_path)
    assert (first.returncode, "sign in for 3" in first.stderr, len(saved(tmp_path))) == (1, True, 3)
    origin.routes.update(routes)
    assert (run_cli("crawl", start, "--out", tmp_path).returncode, len(saved(tmp_path))) == (0, 6)


def test_a_sign_in_page_that_an_older_version_saved_is_mended(origin, tmp_path):
    start = star(origin, 2)
    host = start.removeprefix("http://")
    lines = [
        {"start": start, "include": [], "exclude": [], "follow": "links"},
        {"url": start, "file": "index.md", "names": [host], "leads": [f"{start}p0", f"{start}p1"]},
        {"url": f"{start}login", "file": "login.md", "names": [f"{host}login", f"{host}p0"]},
        {"url": f"{start}p1", "names": [f"{host}p1", f"{host}login"]},
    ]
    (tmp_path / ".portside-crawl.jsonl").write_text(
        "\n".join(json.dumps(line, separators=(",", ":")) for line in lines)
    )
    for name, url in (("index.md", start), ("login.md", f"{start}login")):
        (tmp_path / name).write_text(f'---\nurl: "{url}"\n')
    run_cli("crawl", start, "--out", tmp_path)
    assert sorted(saved(tmp_path).values()) == ["index.md", "p0.md", "p1.md"]
