"""A sign-in lasts: through restarts, between processes, and until its login changes."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from portside.logins.store import SignInStore
from portside.settings.store import SettingsStore
from tests.support import gitea
from tests.support.browser import require_browser
from tests.support.browsing import login, logins_table
from tests.support.club import FORM, PASSWORD, PATIENT, Club
from tests.support.needs import program
from tests.support.service import Service, eventually, run_cli
from tests.support.valkey import ValkeyServer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the data folder is moved by XDG_DATA_HOME")

APP = """<body><script>
const open = new Promise((done) => {
  const asked = indexedDB.open("app");
  asked.onupgradeneeded = () => asked.result.createObjectStore("auth");
  asked.onsuccess = () => done(() => asked.result.transaction("auth", "readwrite").objectStore("auth"));
});
async function show() {
  const stored = (await open)().get("user");
  stored.onsuccess = () => {
    const parts = [localStorage.token, sessionStorage.token, stored.result?.accessToken];
    document.body.innerHTML = parts.every(Boolean) ? `<p>Berth 12 is yours: ${parts.join(" ")}` : `FORM`;
  };
}
async function signIn() {
  await fetch("/session", {method: "POST"});
  [localStorage.token, sessionStorage.token] = ["local-0123456", "session-0123456"];
  (await open)().put({accessToken: "indexed-0123456"}, "user").onsuccess = show;
}
show()</script>""".replace("FORM", FORM.format('/ onsubmit="signIn(); return false"'))


class User:
    """One person's settings file and data folder."""

    def __init__(self, folder):
        self.config, self.saved = folder / "config.toml", folder / "data/portside/logins"
        self.env = PATIENT | {"PORTSIDE_CONFIG": str(self.config), "XDG_DATA_HOME": str(folder / "data")}

    def store(self, **fields):
        self.config.write_text(logins_table("work", **fields) if fields else "", encoding="utf-8")

    def service(self):
        return Service(self.env)

    def run(self, *words, **env):
        return run_cli(*words, env=self.env | env)

    def files(self):
        return list(self.saved.glob("*.json"))


@pytest.fixture
def user(tmp_path):
    require_browser()
    return User(tmp_path)


def test_a_sign_in_outlasts_the_service_and_renewed_cookies_are_shared(user, origin):
    club = Club(origin)
    club.renews = True
    user.store(**club.login)
    with user.service() as first:
        assert first.call("browse", url=f"{club.url}/login", steps=[login("work")])["status"] == "ok"
    [file] = user.files()
    assert (file.stat().st_mode & 0o777, user.saved.stat().st_mode & 0o777) == (0o600, 0o700)
    assert (json.loads(file.read_bytes())["version"], "Time" in file.read_text("utf-8")) == (1, False)
    with user.service() as second:
        session = second.call("browse", url=club.rota)["session"]
        assert "Ingrid" in user.run("fetch", club.rota).stdout
        assert "Ingrid" in second.call("browse", session=session, url=club.rota)["content"]
        assert "Ingrid" in second.call("fetch", url=club.rota)["content"]
        assert club.passwords_sent == 1

        assert "forgotten" in user.run("login", "work", "--forget").stdout
        assert "was forgotten" in second.call("browse", session=session)["error"]["message"]
        assert (second.call("fetch", url=club.rota)["cached"], club.passwords_sent) == (False, 2)
        for changed in (club.login | {"username": "eve"}, {}):
            user.store(**club.login)
            second.call("fetch", url=club.rota)
            assert len(user.files()) == 1
            user.store(**changed)
            second.call("config")
            assert user.files() == []


def test_all_three_kinds_of_storage_last_and_are_masked(user, origin):
    origin.serve("/session", {})
    user.store(origins=[origin.url], username="ada", password=PASSWORD)
    for _ in range(2):
        with user.service() as service:
            entry = service.call("fetch", url=origin.serve("/", APP))
        assert ("Berth 12" in entry["content"], "0123456" in entry["content"]) == (True, False), str(entry)
    assert sum(seen.path == "/session" for seen in origin.requests) == 1


def test_a_wrong_password_is_sent_once_by_all_calls_of_all_processes(user, origin):
    club = Club(origin)
    user.store(**club.login | {"password": "not this one"})
    pages = [club.private(f"/page{number}", "Page") for number in range(4)]
    with user.service() as first, user.service() as second, ThreadPoolExecutor(4) as pool:
        entries = list(pool.map(lambda each, url: each.call("fetch", url=url), [first, second] * 2, pages))
        entries.append(second.call("browse", url=f"{club.url}/login", steps=[login("work")]))
        for entry in entries:
            assert "That is not it" in entry["error"]["message"]
            assert "portside login work" in entry["error"]["message"]
        assert club.passwords_sent == 1
        user.store(**club.login)
        assert "Ingrid" in first.call("fetch", url=club.rota)["content"]


def test_gitea_with_two_factor_sign_in_leaves_no_secret_anywhere(user):
    with gitea.Gitea() as site, ValkeyServer() as valkey:
        site.commit("rota.md", "The night watch is Ingrid.", "Add the rota")
        site.api("PATCH", f"/repos/{gitea.USER}/{gitea.REPOSITORY}", private=True)
        key, page = site.turn_on_two_factor(), f"{site.repository_url}/src/branch/main/rota.md"
        user.store(origins=[site.url], username=gitea.USER, password=gitea.PASSWORD, totp_secret_env="GIT_TOTP")
        user.env |= {"GIT_TOTP": key, "PORTSIDE_CACHE__URL": valkey.url, "PORTSIDE_SERVER__LOG_LEVEL": "debug"}
        told, ids = [], set()
        for others in (
            [],
            [("fetch", {"format": "raw"}), ("http_request", {}), ("browse", {}), ("crawl", {"maxPages": 2})],
        ):
            with user.service() as service:
                told.append(service.call("fetch", url=page))
                assert "Ingrid" in told[-1]["content"]
                told += [*(service.call(tool, url=page, **args) for tool, args in others), service.log()]
            ids.add((saved := json.loads(user.files()[0].read_bytes())["sign_in"])["id"])
        assert (len(ids), [entry for entry in told if isinstance(entry, dict) and "error" in entry]) == (1, [])
        earned = [cookie["value"] for cookie in saved["cookies"] if len(cookie["value"]) >= 16]
        assert earned
        assert [secret for secret in (gitea.PASSWORD, key, *earned) if secret in json.dumps(told)] == []
        assert [name for name in valkey.client.scan_iter() if b"text" in name or b"reuse" in name] == []


def test_format_1_opens_and_a_damaged_file_is_no_sign_in(user, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", user.env["XDG_DATA_HOME"])
    user.store(origins=["https://git.example"], username="ada", password_env="GIT_PASSWORD")
    shutil.copytree(Path(__file__).with_name("format_1"), user.saved)
    settings = SettingsStore(str(user.config), {})
    store, work = SignInStore(settings), settings.current().logins["work"]
    [file] = user.files()
    assert store.get("work", work).model_dump(mode="json") == json.loads(file.read_bytes())
    assert store.sign_in("work", work).cookies
    file.write_bytes(file.read_bytes()[:100])
    assert store.sign_in("work", work) is None


@contextmanager
def display():
    read, write = os.pipe()
    command = [program("Xvfb"), "-displayfd", str(write), "-nolisten", "tcp", "-screen", "0", "1024x768x24"]
    with subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL) as server, os.fdopen(read) as number:
        os.close(write)
        try:
            yield f":{number.readline().strip()}"
        finally:
            server.terminate()


def test_a_person_signs_in_in_a_window(user, origin):
    club = Club(origin)
    ready = "<title>Gate</title><body onkeydown=fetch('/typing')>" + FORM.format("/by-hand").replace(
        "=user", "=user autofocus"
    )
    origin.serve("/gate", ready, headers={"Set-Cookie": "csrf=before"})
    origin.on("/by-hand", lambda it: it.reply("<title>Inside</title>Welcome", headers=club.new_session()))
    user.store(origins=[club.url], url=f"{club.url}/gate")
    with display() as name, ThreadPoolExecutor(1) as pool:

        def xdotool(*words):
            command = [program("xdotool"), *words]
            return subprocess.run(command, env={"DISPLAY": name}, capture_output=True, text=True).stdout.strip()

        def in_window(title, *keys):
            xdotool("windowfocus", "--sync", eventually(lambda: xdotool("search", "--name", title), 60).split()[0])
            xdotool("mousemove", "500", "600", "key", "--delay", "50", *keys)

        running = pool.submit(user.run, "login", "work", DISPLAY=name)
        in_window("Gate", "a", "Tab", "b", "Return")
        in_window("Inside", "ctrl+w")
        assert "is saved" in running.result().stdout, running.result().stderr
    assert "Ingrid" in user.run("fetch", club.rota).stdout
    user.run("login", "work", "--forget")
    assert "portside login work" in user.run("fetch", club.rota).stderr


def test_a_page_that_closes_the_window_at_once(user, origin, other_origin):
    origin.serve("/", "<script>localStorage.token = 'ab'; document.cookie = 'who=ada'; window.close()</script>")
    page = origin.serve(
        "/page", "<body><script>document.write(`Has ${localStorage.token}, ${document.cookie}`)</script>"
    )
    user.store(origins=[origin.url])
    with display() as name:
        assert "is saved" in user.run("login", "work", DISPLAY=name).stdout
    # A redirect leads there, in a new browser context and in one that has shown another site.
    short = other_origin.redirect("/short", page)
    with user.service() as service:
        assert "Has ab, who=ada" in service.call("fetch", url=short, backend="browser")["content"]
        session = service.call("browse", url=other_origin.serve("/", "Far"))["session"]
        assert "Has ab, who=ada" in service.call("browse", session=session, url=short)["content"]


def test_without_a_display_the_other_ways_in_are_named(user):
    user.store(origins=["https://git.example"])
    result = user.run("login", "work", DISPLAY="", WAYLAND_DISPLAY="")
    assert result.returncode == 1
    assert all(word in result.stderr for word in ("no display", "password", "totp_secret", "headers"))
    assert 'Did you mean "work"' in user.run("login", "wrok").stderr
