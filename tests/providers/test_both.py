"""What holds for Crawl4AI and fastCRW alike."""

import asyncio
import json
import threading

import pytest

from tests.providers.replay import PAGE, code_of
from tests.support.inprocess import FakeInternet, tools
from tests.support.origin import Origin
from tests.support.service import LOOPBACK_ONLY, Service, run_cli

PUBLIC = ["93.184.216.34"]
NAMES = {"a.test": PUBLIC, "b.test": PUBLIC, "provider.test": PUBLIC, "wiki.test": ["10.0.0.5"]}


def read(service, provider, **own):
    return service.call(provider.name, provider.settings(**own), url=PAGE)


async def guarded(provider, url, network=(), public=False):
    """A call whose names are resolved by the test. A `public` provider is the same server under a public address."""
    settings = provider.settings(f"http://provider.test:{provider.origin.port}" if public else None)
    async with tools(FakeInternet(NAMES)) as call:
        return await call(provider.name, settings | {"network": dict(network)}, url=url)


@pytest.mark.parametrize("text", ["Not found", ""])
def test_a_missing_page_is_a_result_and_is_not_reused(service, provider, text):
    provider.page(text, 404)
    entries = [read(service, provider), read(service, provider)]
    assert [(each["status"], each["statusCode"], each["cached"]) for each in entries] == [("ok", 404, False)] * 2


def test_pages_are_cached_and_paged(service, provider):
    text = "Tide 🌊 pools.\n\n" * 2000
    provider.page(text)
    first = read(service, provider)
    rest = service.call(provider.name, cacheId=first["cacheId"], offset=first["cacheSlice"]["end"], limit=20_000)
    assert first["content"] + rest["content"] == text
    assert service.call("fetch", provider.settings(), url=PAGE, backend=provider.name)["cached"]
    assert len(provider.origin.requests) == 1


def test_text_over_max_chars_is_truncated(service, provider):
    provider.page("x" * 500)
    entry = read(service, provider, max_chars=100)
    assert (entry["content"], entry["truncated"]) == ("x" * 100, True)
    assert f"{provider.name}.max_chars" in entry["warnings"][0]


def test_a_reply_over_max_bytes_is_refused(service, provider):
    provider.page("x" * 5000)
    settings = provider.settings() | {"fetch": {"max_bytes": 1000}}
    assert code_of(service.call(provider.name, settings, url=PAGE)) == "too_large"


@pytest.mark.parametrize("status", [200, 502])
@pytest.mark.parametrize(
    "body",
    [
        "<html>Gateway</html>",
        b"\xff\xfe\x00",
        "",
        "[]",
        "null",
        "[" * 5000,
        {},
        {"results": [7], "data": {"markdown": 7}},
    ],
    ids=lambda body: str(body)[:20],
)
def test_a_reply_that_is_not_theirs(service, provider, body, status):
    provider.answer(body, status)
    assert code_of(read(service, provider)) == "provider_error"


def test_half_a_surrogate_pair_does_no_harm(service, provider):
    provider.page("a\ud83cb")
    assert read(service, provider)["content"] == "a?b"


@pytest.mark.parametrize(("status", "code"), [(401, "provider_auth"), (403, "provider_auth"), (500, "provider_error")])
@pytest.mark.parametrize("padding", [0, 290])
def test_an_echoed_key_stays_secret(service, provider, status, code, padding):
    provider.answer({"error": "x" * padding + "=MARKER-0123456789 is wrong"}, status)
    entry = read(service, provider, key="MARKER-0123456789")
    assert code_of(entry) == code
    assert (f"{provider.name}.{provider.secret_key}" in entry["error"]["message"]) == (code == "provider_auth")
    assert "MARKER" not in json.dumps(entry) + service.log()
    assert "=[secret]" in entry["error"]["message"]


def test_timeouts_ours_and_theirs(service, provider):
    provider.origin.on(provider.route, lambda exchange: exchange.stall())
    assert code_of(read(service, provider, timeout_ms=200)) == "timeout"
    provider.answer({"error": "deadline"}, 504)
    assert code_of(read(service, provider)) == "timeout"


async def test_a_cancelled_call_is_aborted_and_hangs_up(provider):
    asked, hung_up = threading.Event(), threading.Event()
    provider.origin.on(provider.route, lambda exchange: (asked.set(), exchange.stall(), hung_up.set()))
    async with tools(**LOOPBACK_ONLY) as call:
        task = asyncio.create_task(call(provider.name, provider.settings(), url=PAGE))
        assert await asyncio.to_thread(asked.wait, 20)
        task.cancel()
        assert await asyncio.to_thread(hung_up.wait, 20)
        await asyncio.wait([task])
        assert call.runtime.recent[-1].outcome == "aborted"


def test_a_provider_that_is_down_names_its_setting(service, provider):
    provider.origin.on(provider.route, lambda exchange: setattr(exchange, "close_connection", True))
    entry = read(service, provider)
    assert code_of(entry) == "unreachable"
    assert f"{provider.name}.{provider.url_key}" in entry["error"]["message"]


def test_a_redirect_of_the_provider_is_not_followed(service, provider, other_origin):
    provider.origin.redirect(provider.route, other_origin.url + provider.route, 307)
    assert code_of(read(service, provider, key="k3y")) == "provider_error"
    assert not other_origin.requests


def test_a_changed_setting_applies_to_the_next_call(provider):
    with Service() as service, Origin() as moved:
        for origin, text in ((provider.origin, "First"), (moved, "The second")):
            type(provider)(origin).page(text)
            service.config.write_text(f'# {text}\n[{provider.name}]\n{provider.url_key} = "{origin.url}"\n')
            assert service.call(provider.name, url=PAGE)["content"] == text


def test_it_is_a_step_of_escalation(service, provider, other_origin):
    provider.page("Rendered")
    shell = other_origin.serve("/", '<div id="root"></div><script src="/app.js"></script>')
    entry = service.call("fetch", provider.settings() | {"fetch": {"escalate": [provider.name]}}, url=shell)
    assert (entry["engine"], entry["content"]) == (provider.name, "Rendered")


def test_on_the_command_line(provider):
    provider.page("# Page")
    env = LOOPBACK_ONLY | {f"PORTSIDE_{provider.name}__{provider.url_key}".upper(): provider.origin.url}
    assert run_cli(provider.name, PAGE, env=env).stdout == "# Page\n"


def test_user_info_stays_here_and_a_fragment_goes(service, provider):
    provider.page()
    entry = service.call(provider.name, provider.settings(), url=PAGE.replace("//", "//ann:pw@") + "#/route")
    assert provider.targets() == [f"{PAGE}#/route"]
    assert entry["finalUrl"] == PAGE
    assert "password were not handed" in entry["warnings"][0]


@pytest.mark.parametrize(
    ("url", "network", "public", "code"),
    [
        ("http://wiki.test/", {}, False, "blocked_address"),
        (PAGE, {}, False, "blocked_address"),
        ("http://a.test/", {"allowlist": ["b.test"]}, False, "not_allowed"),
        ("http://wiki.test/", {"allow_private": True}, True, "blocked_address"),
        ("http://wiki.test/", {"private_hosts": ["wiki.test"]}, True, "blocked_address"),
        ("http://tracker/", {}, True, "blocked_address"),
        ("http://tracker.internal/", {}, True, "blocked_address"),
        ("http://wiki.test/", {"private_hosts": ["wiki.test"]}, False, None),
        ("http://a.test/", {"allowlist": ["a.test"]}, False, None),
        ("http://a.test/", {}, True, None),
    ],
)
async def test_the_target_is_checked_before_it_is_handed_over(provider, url, network, public, code):
    provider.page()
    assert code_of(await guarded(provider, url, network, public)) == code
    assert provider.targets() == ([] if code else [url])


@pytest.mark.parametrize(
    ("final", "network", "code"),
    [
        ("https://wiki.test/", {}, "blocked_address"),
        ("https://wiki.test/" + "long/" * 100, {}, "blocked_address"),
        ("https://wiki.test/", {"private_hosts": ["wiki.test"]}, "blocked_address"),
        ("https://b.test/", {"allowlist": ["a.test"]}, "not_allowed"),
        ("https://b.test/", {"redirect_protection": True}, "blocked_redirect"),
        ("http://a.test/", {}, "blocked_redirect"),
        ("file:///notes.txt", {}, "blocked_redirect"),
        ("https://a.test/moved", {"max_redirects": 0}, "blocked_redirect"),
        ("https://a.test/", {"max_redirects": 0}, None),
        ("https://b.test/", {}, None),
    ],
)
async def test_the_final_url_is_checked_before_the_text_is_shown(provider, final, network, code):
    provider.page("The text", final=final)
    entry = await guarded(provider, "https://a.test", network)
    assert (code_of(entry), entry["content"], entry["finalUrl"]) == (
        (code, "", "") if code else (None, "The text", final)
    )
