"""What was written against a release, or stored with it, keeps working."""

import tomllib
from pathlib import Path

import pytest
from pydantic import SecretStr

from portside.settings.display import values_of
from portside.settings.layers import flatten
from portside.settings.store import SettingsStore
from tests.release.offer import offer

HERE = Path(__file__).parent
RELEASES = ["c2a4e57", "1254d25"]


def test_all_that_a_release_offered_is_still_offered():
    today = offer()
    for release in RELEASES:
        recorded = (HERE / f"{release}.txt").read_text(encoding="utf-8").splitlines()
        assert len(recorded) > 1000
        assert [fact for fact in recorded if fact not in today] == []


@pytest.mark.parametrize("release", RELEASES)
def test_a_settings_file_with_every_key_opens_whole(release, monkeypatch):
    # Its `ca_file` is the file itself, since that must exist.
    monkeypatch.chdir(HERE)
    written = dict(flatten(tomllib.loads((HERE / f"{release}.toml").read_text(encoding="utf-8"))))
    loaded = values_of(SettingsStore(f"{release}.toml", {}).current())

    def plain(value):
        if isinstance(value, SecretStr):
            return value.get_secret_value()
        return list(value) if isinstance(value, tuple) else value

    assert {key: plain(loaded[key]) for key in written} == written


@pytest.mark.parametrize("path", ["/health", "/openapi.json", "/"])
def test_head_is_answered_without_a_body(service, path):
    response = service.http.head(path)
    assert (response.status_code, response.content) == (200, b"")


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [("offset=&limit=", 0, 4000), ("offset=-5&limit=0", 0, 1), ("offset=10&limit=99999", 10, 20_010), ("", 0, 4000)],
)
def test_content_takes_empty_and_stray_numbers(service, origin, query, start, end):
    cache_id = service.call("fetch", url=origin.serve("/", "tide " * 6000, "text/plain"))["cacheId"]
    part = service.http.get(f"/content?c={cache_id}&{query}").json()["slice"]
    assert (part["start"], part["end"]) == (start, end)
    assert service.http.head(f"/content?c={cache_id}&{query}").status_code == 200


@pytest.mark.parametrize("kind", [None, "text/plain", "application/x-www-form-urlencoded", "multipart/form-data", "?"])
def test_a_body_is_json_under_any_content_type(service, kind):
    reply = service.http.post("/invoke", content='{"tool": "config"}', headers={"Content-Type": kind} if kind else {})
    assert reply.json()["ok"]


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("POST /invoke", "{", 400),
        ("POST /invoke", '{"tool": "fetch", "args": {"limit": "many"}}', 400),
        ("GET /content?c=", None, 400),
        ("GET /content?c=x&offset=1.5", None, 400),
        ("GET /content?c=x", None, 404),
        ("POST /content?c=x", None, 404),
        ("GET /health/", None, 404),
        ("DELETE /health", None, 404),
        ("GET /shutdown", None, 404),
        ("GET /redoc", None, 404),
        ("GET /console/static/absent.js", None, 404),
    ],
)
def test_every_400_and_404_has_an_error_and_nothing_else(service, route, body, status):
    response = service.http.request(*route.split(), content=body)
    assert (response.status_code, list(response.json())) == (status, ["error"])
