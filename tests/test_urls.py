import pytest

from portside.urls import fingerprint


@pytest.mark.parametrize(
    ("url", "stored"),
    [
        ("https://www.example.test/", "example.test/"),
        ("http://example.test:8080/a/?b=2&&a=1", "example.test:8080/a/?a=1&b=2"),
        ("https://example.test/caf%C3%A9/a%2Fb", "example.test/cafÃ©/a%2Fb"),
    ],
)
def test_a_fingerprint_is_what_saved_crawls_hold(url, stored):
    assert fingerprint(url) == stored


def test_trackers_and_anchors_do_not_count_and_routes_do():
    assert fingerprint("https://Example.test/a?utm_source=x&msockid=1#top") == fingerprint("http://example.test/a")
    assert len({fingerprint(f"https://example.test/a{end}") for end in ("", "/", "#/b", "#!c", "?ref=v2")}) == 5


def test_a_trailing_slash_is_merged_on_request():
    assert len({fingerprint(f"https://example.test/a{end}", merge_trailing_slash=True) for end in ("", "/")}) == 1
