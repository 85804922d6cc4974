"""Adding and refreshing, and what survives a failure."""

import json
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.library.conftest import NOHUP
from tests.support.manuals import inventory
from tests.support.service import PORTSIDE, clean_environment, eventually
from tests.support.sites import asked, page, star


def is_sound(library):
    with closing(sqlite3.connect(library.folder / "library.sqlite3")) as db:
        db.execute("INSERT INTO chunks (chunks) VALUES ('integrity-check')")
        db.execute("CREATE VIRTUAL TABLE temp.counted USING fts5vocab(main, chunks, row)")
        kept = dict(db.execute("SELECT term, sum(chunks) FROM terms GROUP BY term"))
        is_counted = kept == dict(db.execute("SELECT term, doc FROM counted"))
        return is_counted and db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def held_back(origin, count=20, first=8):
    """A site whose later pages wait for the event."""
    released = threading.Event()

    def answer(exchange):
        if int(exchange.path[2:]) >= first:
            released.wait(60)
        exchange.reply(page(exchange.path, text=f"Berth b{exchange.path[2:]} is free."))

    return star(origin, count, answer), released


def test_a_refresh_is_conditional_and_says_what_changed(library, site):
    library(add=site.url, name="manual")
    site.statuses.clear()
    again = library(add=site.url, name="manual")
    assert (again["changes"], site.statuses) == ({"new": [], "changed": [], "gone": [], "unchanged": 5}, [304] * 5)
    site.put("jobs", page("Background jobs", "units", text="Use a service unit."))
    site.put("units", page("Units"))
    site.origin.serve("/v2/deep", status=404)
    entry = library(add=site.url, name="manual")
    names = {"new": "units", "changed": "jobs", "gone": "deep"}
    assert entry["changes"] == {kind: [site.url + name] for kind, name in names.items()} | {"unchanged": 3}
    assert f"gone: {site.url}deep" in entry["content"]
    assert (library(query="nohup vault")["sources"], is_sound(library)) == ([], True)


def test_a_cut_page_is_named_and_the_manual_is_a_part_until_the_page_fits(library, site):
    site.put("logs", page("Logs", text="A log grows. " * 300 + "The zeppelin lands."))
    for _ in range(2):
        entry = library({"fetch": {"max_chars": 2000}}, add=site.url, name="manual")
        assert (entry["status"], library()["manuals"][0]["state"]) == ("degraded", "partial")
        assert f"{site.url}logs" in entry["warnings"][0]
        assert "fetch.max_chars" in library()["manuals"][0]["problem"]
    entry = library(add=site.url, name="manual")
    assert (entry["status"], entry["warnings"], entry["changes"]["changed"]) == ("ok", [], [f"{site.url}logs"])
    assert "zeppelin" in library(query="zeppelin")["content"]


def test_a_page_that_nothing_links_to_any_more_is_gone(library, site):
    library(add=site.url, name="manual")
    site.put("keys", page("Keys"))
    assert library(add=site.url, name="manual")["changes"]["gone"] == [f"{site.url}deep"]


@pytest.mark.parametrize(
    ("name", "reply", "status"),
    [
        ("", {"status": 500}, "unavailable"),
        ("", {"status": 404}, "unavailable"),
        ("", {"body": page("Back soon")}, "unavailable"),
        ("keys", {"status": 500}, "degraded"),
        ("keys", {"body": '<title>Welcome</title><form><input><input type="password"></form>'}, "degraded"),
    ],
)
def test_a_failed_refresh_keeps_the_old_pages(library, site, name, reply, status):
    library(add=site.url, name="manual")
    site.origin.serve(f"/v2/{name}", **reply)
    assert library(add=site.url, name="manual")["status"] == status
    assert library()["manuals"][0]["pages"] == 5
    assert all(words in library(query="signing key, vault")["content"] for words in ("keyctl roll", "at dawn"))


def test_a_first_add_that_fails_leaves_no_name(library, origin):
    assert (library(add=f"{origin.url}/gone", name="x")["error"]["code"], library()["manuals"]) == ("not_found", [])


@pytest.mark.parametrize("pages", [0, 5], ids=["first", "refresh"])
def test_an_add_that_fails_after_its_call_says_so_in_the_list(library, site, pages):
    if pages:
        library(add=site.url, name="manual")
    released = threading.Event()
    site.origin.on("/v2/", lambda exchange: (released.wait(60), exchange.reply(status=404)))
    library(add=site.url, name="manual", timeoutMs=500)
    eventually(lambda: [each["state"] for each in library()["manuals"]] == ["adding"])
    assert "still being added" in library(query="nohup", name="manual")["warnings"][-1]
    released.set()
    eventually(lambda: [(each["state"], each["pages"]) for each in library()["manuals"]] == [("partial", pages)])
    for entry in (library(), library(query="nohup", name="manual")):
        assert "The latest add failed. The page answered HTTP 404" in str(entry.get("error") or entry["warnings"])
    assert (library(remove="manual")["status"], library()["manuals"]) == ("ok", [])


def test_patterns_hold_for_a_refresh_until_others_are_given(library, site):
    assert library(add=site.url, name="manual", exclude=["keys"])["manuals"][0]["pages"] == 3
    assert library(add=site.url, name="manual")["manuals"][0]["pages"] == 3
    changes = library(add=site.url, name="manual", exclude=["logs"])["changes"]
    assert (changes["new"], changes["gone"]) == ([f"{site.url}keys", f"{site.url}deep"], [f"{site.url}logs"])


def test_an_llms_txt_gives_the_pages_that_it_lists(library, site):
    listing = f"# Example\n\n## Docs\n\n- [Jobs](/v2/jobs): in the background\n- [Keys]({site.url}keys)\n"
    entry = library(add=site.origin.serve("/about/llms.txt", listing, "text/plain"), name="listed")
    assert sorted(url.rpartition("/")[2] for url in entry["changes"]["new"]) == ["jobs", "keys", "llms.txt"]


def test_a_sites_llms_txt_adds_pages_but_not_their_twins(library, site):
    for name in ("jobs.md", "extra.md"):
        site.put(name, f"# {name}", "text/markdown")
    site.origin.serve("/llms.txt", "- [Jobs](/v2/jobs.md)\n- [Extra](/v2/extra.md)\n", "text/plain")
    new = library(add=site.url, name="manual")["changes"]["new"]
    assert [url for url in new if url.endswith(".md")] == [f"{site.url}extra.md"]


def test_the_manuals_own_index_adds_pages_and_words(library, site):
    site.put("", page("Manual", "jobs", head='<script src="_static/documentation_options.js"></script>'))
    lines = ["logs std:doc -1 logs Logs", "detach std:term -1 jobs#nohup -"]
    site.origin.serve("/v2/objects.inv", inventory(lines), "application/octet-stream")
    assert library(add=site.url, name="manual")["manuals"][0]["pages"] == 3
    assert NOHUP in library(query="detach")["content"]
    assert library(add=site.url, name="manual")["changes"]["unchanged"] == 3


def test_an_add_outlasts_its_call_and_its_part_can_be_asked(library, origin):
    start, released = held_back(origin)
    library()
    first = library(add=start, name="port", timeoutMs=3000)
    assert (first["status"], "goes on" in first["warnings"][-1]) == ("degraded", True)
    eventually(lambda: [each["pages"] for each in library()["manuals"]] == [9])
    [manual], entry = library()["manuals"], library(query="berth b3")
    assert (manual["state"], manual["done"], "b3 is free" in entry["content"]) == ("adding", 9, True)
    assert 'only a part of "port". It is still being added' in entry["warnings"][0]
    assert "being added" in library.cli("--add", start, "--name", "port").stderr
    released.set()
    eventually(lambda: library()["manuals"][0]["state"] == "complete")
    assert library(query="berth b19")["warnings"] == []


def test_removing_stops_a_running_add(library, origin):
    start, released = held_back(origin)
    library(add=start, name="harbour", timeoutMs=500)
    eventually(lambda: library()["manuals"])
    assert library(remove="harbour")["status"] == "ok"
    released.set()
    assert (library()["manuals"], is_sound(library)) == ([], True)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_stopped_command_loses_nothing_and_goes_on(library, site, other_origin, tmp_path, how):
    library(add=site.url, name="manual")
    start, released = held_back(other_origin)
    command = [PORTSIDE, "library", "--add", start, "--name", "port"]
    with subprocess.Popen(
        command, env=clean_environment(tmp_path, **library.environment), stderr=subprocess.PIPE
    ) as adding:
        eventually(lambda: [each["pages"] for each in library()["manuals"]] == [5, 9], 60)
        adding.send_signal(how)
        assert b"Traceback" not in adding.stderr.read()
    assert [each["state"] for each in library()["manuals"]] == ["complete", "partial"]
    assert "was stopped" in library(query="berth b3")["warnings"][0]
    released.set()
    assert '"port" has 21 pages: 12 new' in library.cli(*command[2:]).stdout
    assert is_sound(library)


@pytest.mark.skipif(sys.platform != "linux", reason="It limits the size of files")
def test_a_full_disk_loses_nothing(library, site, other_origin):
    import resource

    library(add=site.url, name="manual")
    words = " ".join(f"w{number * 7919:x}" for number in range(3000))
    start = star(other_origin, 30, lambda exchange: exchange.reply(page(exchange.path, text=words)))
    result = library.cli(
        "--add", start, "--name", "large", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000,) * 2)
    )
    assert (result.returncode, "free space" in result.stderr) == (1, True), result.stderr
    assert (NOHUP in library(query="nohup", name="manual")["content"], is_sound(library)) == (True, True)
    assert "complete" not in [each["state"] for each in library()["manuals"] if each["name"] == "large"]


def test_two_processes_add_at_once(library, origin, other_origin):
    starts = {"first": star(origin, 30), "second": star(other_origin, 40)}
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda name: library.cli("--add", starts[name], "--name", name, "--json"), starts))
    assert [json.loads(result.stdout)["results"][0]["manuals"][0]["pages"] for result in results] == [31, 41]
    assert (is_sound(library), set(asked(origin).values())) == (True, {1})


def test_a_newer_format_and_a_damaged_file_are_refused_and_left(library, site):
    library(add=site.url, name="manual")
    file = library.folder / "library.sqlite3"
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
    assert "newer Portside" in library(add=site.url, name="manual")["error"]["message"]
    file.write_bytes(b"no database" * 100)
    assert "Move the folder away" in library(query="key")["error"]["message"]
    assert file.read_bytes() == b"no database" * 100
