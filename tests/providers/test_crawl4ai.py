import pytest

from portside.api.errors import ProviderAuthError, ProviderError
from portside.providers import crawl4ai
from tests.providers.replay import PAGE, TARGET, Crawl4ai, code_of, recordings, sent

# Each recording, and the status, the final path and the start of the text that it gives.
PAGES = {
    "crawl_fit": (200, "/ok", "# Tide pools"),
    "crawl_ok": (200, "/ok", "[Home]"),
    "crawl_js": (200, "/js", "# Rendered"),
    "crawl_redirect": (200, "/ok", "[Home]"),
    "crawl_redirect_to_404": (404, "/missing", "[Home]"),
    "crawl_target_404": (404, "/missing", "[Home]"),
    "crawl_target_500": (500, "/error", "[Home]"),
    "crawl_mixed": (403, "/forbidden", "[Home]"),
    "md_ok": (0, "/ok", "# Tide pools"),
    "md_raw": (0, "/ok?a=b%26c", "[Home]"),
    "md_target_404": (0, "/missing", "# Not found"),
}
# Each recording, and the code and some words of its error.
FAILURES = {
    "crawl_no_token": ("provider_auth", "crawl4ai.auth_header_value"),
    "crawl_x_api_key": ("provider_auth", "Authorization"),
    "crawl_blocked_url": ("provider_error", "SSRF protection"),
    "md_blocked_url": ("provider_error", "SSRF protection"),
    "crawl_empty_urls": ("provider_error", "at least 1 item"),
    "crawl_forbidden_config": ("provider_error", "js_code"),
    "md_bad_scheme": ("provider_error", "Invalid URL format"),
    **dict.fromkeys(
        ("crawl_refused", "crawl_target_403", "crawl_target_404_tiny", "crawl_target_429", "crawl_tiny_200"),
        ("provider_error", "usually the page"),
    ),
    "md_target_403": ("provider_error", "usually the page"),
}


@pytest.fixture
def server(origin):
    return Crawl4ai(origin)


def play(origin, name):
    """Serves a recording, and returns the URL that it is about."""
    recording = recordings("crawl4ai")[name]
    origin.serve(recording["request"]["path"], recording["body"], recording["content_type"], recording["status"])
    asked = recording["request"].get("json") or {}
    return next((url for url in (*asked.get("urls", ()), asked.get("url", "")) if url.startswith("http")), PAGE)


def test_every_recording_is_replayed():
    assert recordings("crawl4ai").keys() == {*PAGES, *FAILURES, "health"}


@pytest.mark.parametrize("name", PAGES)
def test_recorded_page(service, server, name):
    entry = service.call("crawl4ai", server.settings(), url=play(server.origin, name))
    status, path, start = PAGES[name]
    assert (entry["status"], entry["engine"]) == ("ok", "crawl4ai")
    assert (entry["statusCode"], entry["finalUrl"]) == (status, TARGET + path)
    assert entry["content"].startswith(start)
    assert any("status is unknown" in warning for warning in entry["warnings"]) == name.startswith("md_")
    assert any("bot wall" in warning for warning in entry["warnings"]) == (name == "crawl_mixed")


@pytest.mark.parametrize("name", FAILURES)
def test_recorded_failure(service, server, name):
    entry = service.call("crawl4ai", server.settings(), url=play(server.origin, name))
    assert code_of(entry) == FAILURES[name][0]
    assert FAILURES[name][1] in entry["error"]["message"]
    assert len(server.origin.requests) == (2 if name.startswith("md_") else 1)


def test_main_content_is_asked_for_as_recorded(service, server):
    entry = service.call("crawl4ai", server.settings(), url=play(server.origin, "crawl_fit"))
    assert sent(server.origin) == [recordings("crawl4ai")["crawl_fit"]["request"]["json"]]
    assert entry["title"] == "Tide pools"
    assert entry["links"] == [{"text": "Next page", "url": f"{TARGET}/next"}, {"text": "Home", "url": f"{TARGET}/"}]


@pytest.mark.parametrize(("args", "start"), [({"scope": "page"}, "[Home]"), ({"format": "raw"}, "<!DOCTYPE html>")])
def test_scope_and_format(service, server, args, start):
    entry = service.call("crawl4ai", server.settings(), url=play(server.origin, "crawl_fit"), **args)
    assert entry["content"].startswith(start)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("Authorization", "Bearer t", {"Authorization": "Bearer t"}),
        ("X-Key", "t", {"X-Key": "t"}),
        ("", "t", {}),
        ("Authorization", "", {}),
    ],
)
def test_the_header_needs_both_its_name_and_its_value(service, server, name, value, expected):
    server.page()
    service.call("crawl4ai", server.settings(key=value, auth_header_name=name), url=PAGE)
    headers = server.origin.requests[0].headers
    assert {name: headers[name] for name in ("Authorization", "X-Key") if name in headers} == expected


@pytest.mark.parametrize("status", [404, 405])
def test_md_is_tried_once_with_a_url_that_survives_its_decoding(service, server, status):
    server.answer({"detail": "No"}, status)
    server.origin.serve("/md", {"markdown": "Text"})
    entry = service.call("crawl4ai", server.settings(), url=f"{PAGE}?a=b%26c", scope="page", format="raw")
    assert sent(server.origin)[1:] == [{"url": f"{PAGE}?a=b%2526c", "f": "raw"}]
    assert entry["content"] == "Text"
    assert any("sent no HTML" in warning for warning in entry["warnings"])


def test_a_server_with_neither_route_names_the_setting(service, server):
    assert "crawl4ai.url" in service.call("crawl4ai", server.settings(), url=PAGE)["error"]["message"]
    assert [seen.path for seen in server.origin.requests] == ["/crawl", "/md"]


def test_newer_servers_tell_the_cause(service, server):
    server.page("", None, success=False, error_message="net::ERR_CONNECTION_REFUSED")
    entry = service.call("crawl4ai", server.settings(), url=PAGE)
    assert code_of(entry) == "provider_error"
    assert "ERR_CONNECTION_REFUSED" in entry["error"]["message"]

    server.answer({}, 404)
    server.origin.serve("/md", {"detail": "Blocked by anti-bot protection"}, status=502)
    assert "anti-bot" in service.call("crawl4ai", server.settings(), url=PAGE)["error"]["message"]


@pytest.mark.parametrize(("status", "is_shell"), [(200, True), (404, False)])
def test_a_near_empty_page_is_a_shell_unless_it_is_missing(service, server, status, is_shell):
    server.page("Hm", status, success=False, error_message="Blocked by anti-bot protection: Structural: minimal_text")
    entry = service.call("crawl4ai", server.settings(), url=PAGE)
    assert (entry["statusCode"], entry["content"]) == (status, "Hm")
    assert any("empty shell" in warning for warning in entry["warnings"]) == is_shell


def test_without_a_server_it_is_not_configured(service):
    entry = service.call("crawl4ai", url=PAGE)
    assert code_of(entry) == "not_configured"
    assert "crawl4ai.url" in entry["error"]["message"]


async def test_ping(job_with, server):
    job = job_with(server.settings(key="Bearer token"))
    with pytest.raises(ProviderError, match=r"crawl4ai\.url"):
        await crawl4ai.ping(job)
    play(server.origin, "health")
    play(server.origin, "crawl_no_token")
    with pytest.raises(ProviderAuthError):
        await crawl4ai.ping(job)
    play(server.origin, "crawl_empty_urls")
    assert await crawl4ai.ping(job) == "Crawl4AI 0.9.2 answers and accepts the key."
