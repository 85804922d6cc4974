import pytest

from tests.support.browser import STORY, app, require_browser
from tests.support.service import LOOPBACK_ONLY, Service

WALL = "<title>Just a moment...</title><p>Checking your browser before you go on.</p>"


def route(entry):
    return [(attempt["engine"], "error" in attempt) for attempt in entry["attempts"]]


def test_a_shell_goes_to_the_browser(service, origin):
    require_browser()
    entry = service.call("fetch", url=origin.serve("/", app("show(STORY)")))
    assert (entry["content"], entry["engine"], entry["uncertainty"]) == (STORY, "browser", [])
    assert route(entry) == [("direct", True), ("browser", False)]


def test_a_wall_that_a_script_passes_gives_the_page_behind_it(service, origin):
    require_browser()
    challenge = WALL + "<script>setTimeout(() => { document.cookie = 'ok=1'; location.reload() }, 700)</script>"
    url = origin.on(
        "/", lambda ask: ask.reply(STORY) if ask.seen.headers["Cookie"] else ask.reply(challenge, status=403)
    )
    entry = service.call("fetch", url=url)
    assert (entry["content"], entry["statusCode"], entry["engine"]) == (STORY, 200, "browser")


@pytest.mark.parametrize(
    ("page", "status"),
    [(f"<p>{STORY * 20}</p><script src=/app.js></script>", 200), ("<p>OK</p>", 200), (app("show(STORY)"), 404)],
    ids=["ordinary", "short", "404"],
)
def test_other_pages_never_escalate(service, origin, page, status):
    assert route(service.call("fetch", url=origin.serve("/", page, status=status))) == [("direct", False)]
    assert len(origin.requests) == 1


@pytest.mark.parametrize(
    ("settings", "args"),
    [({"fetch": {"escalate": []}}, {}), (None, {"backend": "direct"}), (None, {"headers": {"X-Key": "1"}})],
)
def test_a_shell_stays_direct_when_the_call_says_so(service, origin, settings, args):
    entry = service.call("fetch", settings, url=origin.serve("/", app("show(STORY)")), **args)
    assert route(entry) == [("direct", False)]
    assert "shell" in entry["warnings"][-1]


def test_steps_go_in_order_and_a_provider_may_answer(service, origin, other_origin):
    require_browser()
    other_origin.on("/v1/scrape", lambda ask: ask.reply({"success": True, "data": {"markdown": STORY}}))
    other_origin.routes["/v2/scrape"] = other_origin.routes["/v1/scrape"]
    settings = {"fetch": {"escalate": ["crawl4ai", "browser", "crw"]}, "crw": {"base_url": other_origin.url}}
    entry = service.call("fetch", settings, url=origin.serve("/", WALL, status=403), timeoutMs=60_000)
    assert route(entry) == [*((way, True) for way in ("direct", "handshake", "crawl4ai", "browser")), ("crw", False)]
    assert entry["content"] == STORY


def test_a_browser_that_hangs_leaves_time_for_the_direct_result(service, origin):
    require_browser()
    service.call("fetch", url=origin.serve("/warm-up", f"<p>{STORY}</p>"))
    entry = service.call("fetch", url=origin.serve("/", app("for (;;);", "<div id=app>Loading…</div>")), timeoutMs=4000)
    assert (entry["status"], entry["engine"], entry["content"]) == ("ok", "direct", "Loading…")
    assert "direct result" in entry["warnings"][-1]


def test_without_a_browser_the_direct_result_names_the_install_command(origin, tmp_path):
    with Service(LOOPBACK_ONLY | {"PORTSIDE_BROWSER__EXECUTABLE": str(tmp_path / "absent")}) as service:
        url = origin.serve("/", app("show(STORY)"))
        entry = service.call("fetch", url=url)
        assert (entry["status"], route(entry)) == ("ok", [("direct", True), ("browser", True)])
        assert "playwright install chromium" in entry["warnings"][-1]
        assert service.call("fetch", url=url, backend="browser")["error"]["code"] == "not_configured"
