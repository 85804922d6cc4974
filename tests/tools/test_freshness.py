"""When a download is reused, confirmed with the site, or made again."""

import time
from email.utils import formatdate

import pytest
from mcp import Client

from tests.support.browser import require_browser
from tests.support.documents import pdf_bytes
from tests.support.inprocess import tools
from tests.support.pages import article
from tests.support.service import LOOPBACK_ONLY, eventually


def date(seconds_from_now):
    return lambda: formatdate(time.time() + seconds_from_now, usegmt=True)


class Wiki:
    """One page with an ETag. Any other method than GET edits it."""

    def __init__(self, origin, headers=(), path="/page", kind="text/html", body=lambda version: f"<p>Text {version}"):
        self.version, self.statuses, self.headers = 1, [], dict(headers)
        self.kind, self.body = kind, body
        self.url = origin.on(path, self.answer)

    def answer(self, exchange):
        if exchange.command != "GET":
            self.version += 1
            return exchange.reply("Saved", headers={"Access-Control-Allow-Origin": "*"})
        headers = {"ETag": f'"{self.version}"', **self.headers}
        if exchange.seen.headers["If-None-Match"] == headers["ETag"]:
            self.statuses.append(304)
            return exchange.reply(content_type=None, status=304, headers=headers | {"Content-Length": None})
        self.statuses.append(200)
        return exchange.reply(self.body(self.version), self.kind, headers=headers)


@pytest.mark.parametrize(
    ("headers", "is_reused"),
    [
        ({}, True),
        ({"Cache-Control": "private, max-age=600"}, True),
        ({"Cache-Control": "max-age=600, s-maxage=0", "Expires": "0"}, True),
        ({"Expires": date(600), "Vary": "Accept-Encoding, Cookie"}, True),
        ({"Age": "9000"}, True),
        ({"Cache-Control": "No-Cache, max-age=600"}, False),
        ({"Pragma": "no-cache"}, False),
        ({"Cache-Control": 'max-age="0", must-revalidate'}, False),
        ({"Cache-Control": "max-age=soon"}, False),
        ({"Cache-Control": "max-age=600", "Age": "600"}, False),
        ({"Expires": date(-5)}, False),
        ({"Expires": "-1"}, False),
        ({"Vary": "Accept, *", "ETag": '"1"'}, False),
    ],
)
@pytest.mark.parametrize("tool", ["fetch", "fetch_data"])
def test_the_headers_decide(service, origin, tool, headers, is_reused):
    headers = {name: value() if callable(value) else value for name, value in headers.items()}
    url = origin.serve("/", "a,b\n1,2\n", "text/csv", headers=headers)
    first, second = (service.call(tool, url=url) for _ in range(2))
    assert ("ageS" in first, second["cached"], "ageS" in second) == (False, is_reused, is_reused)
    assert [seen.headers["If-None-Match"] for seen in origin.requests] == [None] * (1 if is_reused else 2)


async def test_a_stated_lifetime_and_ttl_s_both_end_reuse(origin):
    short, long = (Wiki(origin, {"Cache-Control": f"max-age={age}"}, f"/{age}") for age in (100, 9000))
    async with tools(**LOOPBACK_ONLY) as call:
        for wiki in (short, long):
            await call("fetch", url=wiki.url)
        now = time.time
        with pytest.MonkeyPatch.context() as later:
            later.setattr(time, "time", lambda: now() + 200)
            ages = [(await call("fetch", url=wiki.url))["ageS"] for wiki in (short, long)]
            assert (short.statuses, long.statuses, ages[0] < 100, ages[1] >= 200) == ([200, 304], [200], True, True)
            later.setattr(time, "time", lambda: now() + 400)
            await call("fetch", url=long.url)
    assert long.statuses == [200, 304]


def test_a_304_keeps_the_text_and_its_id_and_a_change_gives_the_new_one(service, origin):
    wiki = Wiki(origin, {"Cache-Control": "no-cache"})
    first, second = (service.call("fetch", url=wiki.url, limit=3) for _ in range(2))
    assert (second["cacheId"], second["statusCode"], second["cached"]) == (first["cacheId"], 200, True)
    assert (second["contentType"], second["warnings"]) == (first["contentType"], first["warnings"])
    wiki.version = 2
    changed = service.call("fetch", url=wiki.url)
    assert (changed["content"], changed["cached"], wiki.statuses) == ("Text 2", False, [200, 304, 200])
    wiki.headers = {"Cache-Control": "max-age=600"}
    for _ in range(2):
        service.call("fetch", url=wiki.url)
    assert wiki.statuses[3:] == [304]


def test_last_modified_is_sent_back_and_fresh_sends_no_condition(service, origin):
    url = origin.serve("/", article(), headers={"Last-Modified": (stamp := date(-99)()), "Cache-Control": "max-age=0"})
    for fresh in (False, False, True):
        service.call("fetch", url=url, fresh=fresh)
    assert [seen.headers["If-Modified-Since"] for seen in origin.requests] == [None, stamp, None]


def test_a_file_that_must_be_confirmed_is_still_sent_once(service, origin):
    wiki = Wiki(origin, {"Cache-Control": "no-cache"}, kind="application/pdf", body=lambda n: pdf_bytes(f"Text {n}"))
    assert "Text 1" in service.call("fetch", url=wiki.url)["content"]
    assert service.call("fetch", url=wiki.url, format="image")["images"]
    assert "Text 1" in service.call("fetch", url=wiki.url)["content"]
    assert wiki.statuses == [200, 304, 304]


def test_a_redirect_has_its_say_and_a_validator_goes_only_to_its_own_url(service, origin):
    pages = [Wiki(origin, path=f"/{name}", body=lambda _, name=name: name) for name in ("one", "two")]
    for wiki in (pages[0], pages[0], pages[1]):
        url = origin.redirect("/latest", wiki.url, headers={"Cache-Control": "no-cache"})
        assert service.call("fetch", url=url)["content"] == wiki.url[-3:]
    assert [wiki.statuses for wiki in pages] == [[200, 304], [200]]


def test_a_fresh_text_ends_the_reuse_of_older_rows(service, origin):
    wiki = Wiki(origin, kind="text/csv", body=lambda version: f"name,version\nwiki,{version}\n")
    service.call("fetch_data", url=wiki.url)
    wiki.version = 2
    service.call("fetch", url=wiki.url, fresh=True)
    rows = service.call("fetch_data", url=wiki.url, fields=["[].version"])["tables"][0]["rows"]
    assert (str(rows[0][0]), wiki.statuses) == ("2", [200, 200])


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
@pytest.mark.parametrize("kind", ["text/html", "text/plain"])
def test_a_write_ends_the_reuse_of_its_origin_alone_and_ids_stay(service, origin, other_origin, method, kind):
    wiki = Wiki(origin, kind=kind)
    moved, other = other_origin.redirect("/moved", wiki.url), other_origin.serve("/", article())
    old, *_ = (service.call("fetch", url=url, limit=3) for url in (wiki.url, moved, other))
    service.call("http_request", url=wiki.url)
    assert service.call("fetch", url=wiki.url)["cached"]
    service.call("http_request", url=f"{wiki.url}?edit", method=method)
    assert ["Text 2" in service.call("fetch", url=url)["content"] for url in (wiki.url, moved)] == [True, True]
    assert [service.call("fetch", url=url)["cached"] for url in (wiki.url, other)] == [True, True]
    assert "Text 1" in service.call("fetch", cacheId=old["cacheId"])["content"]


@pytest.mark.parametrize(
    "how", ["<form method=post action={}><button>", "<button onclick=\"fetch('{}', {{method: 'POST'}})\">"]
)
def test_a_write_through_browse_ends_reuse(service, origin, how):
    require_browser()
    wiki = Wiki(origin)
    service.call("fetch", url=wiki.url)
    session = service.call("browse", url=origin.serve("/edit", f"{how.format(wiki.url)}Save</button>"))["session"]
    assert service.call("fetch", url=wiki.url)["cached"]
    service.call("browse", session=session, steps=[{"do": "click", "on": "Save"}, {"do": "close"}])
    eventually(lambda: wiki.version == 2)
    assert service.call("fetch", url=wiki.url)["content"] == "Text 2"


@pytest.mark.parametrize("change", [None, "no-cache", "write"])
def test_a_pages_rows_are_reused_as_its_own_requests_allow(service, origin, other_origin, change):
    require_browser()
    headers = {"Access-Control-Allow-Origin": "*", "Cache-Control": "no-cache" if change == "no-cache" else None}
    api = other_origin.serve("/boats", [{"name": "Tern"}, {"name": "Skua"}], headers=headers)
    url = origin.serve("/", f"<p>Boats</p><script>fetch('{api}').then(reply => reply.json())</script>")
    assert service.call("fetch_data", url=url, fields=["[].name"])["tables"][0]["rows"] == [["Tern"], ["Skua"]]
    if change == "write":
        service.call("http_request", url=api, method="POST")
    assert service.call("fetch_data", url=url)["cached"] == (change is None)


def test_pages_are_reused_while_every_id_is_in_use(service, origin):
    origin.serve("/", "tide " * 10, "text/plain")
    ids = [service.call("fetch", url=f"{origin.url}/?{number}", limit=3)["cacheId"] for number in range(48)]
    assert [service.call("fetch", url=f"{origin.url}/")["cached"] for _ in range(2)] == [False, True]
    assert {service.call("fetch", cacheId=each)["status"] for each in ids} == {"ok"}


async def test_a_model_is_told_the_age_and_how_to_get_a_new_copy(service, origin):
    url = origin.serve("/", article())
    async with Client(f"{service.url}/mcp") as client:
        first, second = [(await client.call_tool("fetch", {"url": url})).content[0].text for _ in range(2)]
    assert ("fresh" in first, "s old" in second, '"fresh": true' in second.partition("<untrusted")[0]) == (
        False,
        True,
        True,
    )
