import httpx2
import pytest

from portside.net import cookies


def set_at(url, *lines):
    return cookies.set_by(httpx2.Response(200, headers=[("Set-Cookie", line) for line in lines]), httpx2.URL(url))


def sent_to(url, jar, **headers):
    cookies.add_to_request(request := httpx2.Request("GET", url, headers=headers), jar)
    return request.headers.get("cookie", "")


@pytest.mark.parametrize(
    ("attributes", "url", "is_sent"),
    [
        ("", "https://git.example.com/user/x", True),
        ("", "https://git.example.com/username", False),
        ("; Path=/", "https://sub.git.example.com/", False),
        ("; Path=/; Domain=example.com", "https://wiki.example.com/", True),
        ("; Path=/; Domain=com", "https://git.example.com/", False),
        ("; Path=/; Domain=other.com", "https://other.com/", False),
        ("; Path=/; Secure", "http://git.example.com/", False),
        ("; Path=/; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "https://git.example.com/", False),
        ("; Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT; Max-Age=60", "https://git.example.com/", True),
        ("; Path=/; Expires=soon", "https://git.example.com/", True),
    ],
)
def test_a_cookie_goes_where_a_browser_would_send_it(attributes, url, is_sent):
    assert sent_to(url, set_at("https://git.example.com/user/login", f"a=b{attributes}")) == "a=b" * is_sent


def test_attributes_are_kept_in_any_case():
    [cookie] = set_at("https://a.example/", "a=b; samesite=STRICT; HTTPONLY; secure; Partitioned")
    assert (cookie["sameSite"], cookie["httpOnly"], cookie["secure"]) == ("Strict", True, True)
    assert cookie["partitionKey"] == "https://a.example"


def test_two_writers_changes_are_merged():
    url = "https://a.example/"
    start = set_at(url, "a=1", "b=1", "c=1")
    saved = cookies.merge(start, set_at(url, "a=2"))
    saved = cookies.merge(saved, cookies.changes(start, set_at(url, "a=1", "b=2")))
    assert sent_to(url, saved, cookie="a=mine; own=1") == "own=1; a=2; b=2"
