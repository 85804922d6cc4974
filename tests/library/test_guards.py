"""What a model may do to the library, and who may read it."""

import stat
import sys

import pytest

from tests.support.service import run_cli
from tests.support.sites import page, star


def test_a_model_cannot_touch_what_a_person_added(library, site):
    assert library.cli("--add", site.url, "--name", "Mine").returncode == 0
    for args in ({"remove": "mine"}, {"add": f"{site.url}keys", "name": "MINE"}):
        assert library(**args)["error"]["code"] == "not_allowed"
    assert "nohup" in library.cli("--query", "it stops when I log out", "--terms", "--hangup").stdout
    library(add=site.url, name="theirs")
    assert library.cli("--remove", "theirs").returncode == 0
    assert [(each["name"], each["addedBy"], each["pages"]) for each in library()["manuals"]] == [("Mine", "person", 5)]


def test_max_bytes_bounds_models_and_not_a_person(library, origin):
    library.max_bytes = 50_000
    library.configure()
    start = star(origin, 30, lambda exchange: exchange.reply(page(exchange.path, text="Rope and tar. " * 200)))
    error = library(add=start, name="first")["error"]
    assert (error["code"], "library.max_bytes" in error["message"]) == ("too_large", True)
    assert library(add=f"{start}p1", name="second")["error"]["code"] == "too_large"
    [manual] = library()["manuals"]
    assert (40_000 < manual["bytes"] <= 50_000, manual["state"]) == (True, "partial")
    call = {"tool": "library", "args": {"add": start}, "settings": {"library": {"max_bytes": 10**9}}}
    assert library.service.http.post("/invoke", json=call).status_code == 400
    environment = library.environment | {"PORTSIDE_LIBRARY__MAX_BYTES": "50000"}
    assert "31 pages" in run_cli("library", "--add", start, "--name", "mine", env=environment).stdout


def test_a_query_obeys_the_allowlist_of_its_call(library, site):
    library(add=site.url, name="by-address")
    cache_id = library(query="nohup")["sources"][0]["cacheId"]
    library.service.call("fetch", cacheId=cache_id)
    library(add=site.url.replace("127.0.0.1", "localhost"), name="by-name")
    narrow = {"network": {"allowlist": ["localhost"]}}
    entry = library(narrow, query="nohup")
    assert ([each["name"] for each in entry["sources"]], "127.0.0.1" in str(entry)) == (["by-name"], False)
    assert "off the allowlist" in entry["warnings"][0]
    assert [each["name"] for each in library(narrow)["manuals"]] == ["by-name"]
    assert library(narrow, query="nohup", name="by-address")["error"]["code"] == "not_allowed"
    assert library.service.call("fetch", narrow, cacheId=cache_id)["error"]["code"] == "not_allowed"


def test_pages_of_a_login_are_served_only_while_it_is_stored(library, site):
    login = (
        f'[logins.docs]\norigins = ["{site.origin.url}"]\nheaders = {{ Authorization = "Bearer s3cr3t-t0ken-value" }}'
    )
    site.put("logs", page("Logs", text="Your token is s3cr3t-t0ken-value."))
    library.configure(login)
    library(add=site.url, name="private")
    cache_id = library(query="nohup")["sources"][0]["cacheId"]
    assert "s3cr3t" not in library(query="your token")["content"]
    library.configure()
    assert "nohup" not in library(query="nohup")["content"]
    assert "no longer stored" in library(query="nohup", name="private")["error"]["message"]
    assert library.service.call("fetch", cacheId=cache_id)["error"]["code"] == "not_allowed"
    library.configure(login)
    assert "nohup" in library.service.call("fetch", cacheId=cache_id)["content"]
    assert "password" in library(add=site.url.replace("//", "//ann:pw@"), name="x")["error"]["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_the_files_are_the_owners_alone(library, site):
    library(add=site.url, name="manual")
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (library.folder, *library.folder.iterdir())} == {0}


@pytest.mark.parametrize("tool", ["crawl", "fetch"])
def test_it_opens_no_way_that_is_switched_off(library, site, tool):
    library.configure(f'[server]\ndisabled_tools = ["{tool}"]')
    assert (library(add=site.url, name="manual")["error"]["code"], site.origin.requests) == ("disabled", [])
