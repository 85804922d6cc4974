"""Where a crawl may go, and how hard it may press a host."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from portside.crawl.actions import is_action
from tests.support.browser import require_browser
from tests.support.service import LOOPBACK_ONLY, Service, next_args, run_cli
from tests.support.sites import Crowd, asked, page, paths, star


def test_it_keeps_to_the_folder_in_which_the_redirects_end(service, origin, other_origin):
    origin.serve("/v2/a", page("A"))
    origin.redirect("/v2/away", other_origin.url)
    origin.serve("/v2/", page("Start", "a", "away", "/blog/", "/v2x/", other_origin.url))
    entry = service.call("crawl", url=origin.redirect("/latest", "/v2/"))
    assert (set(asked(origin)), other_origin.requests) == ({"/latest", "/v2/", "/v2/a", "/v2/away"}, [])
    assert "outside the crawl's scope" in entry["content"]


def test_it_says_when_the_folder_leaves_nothing(service, origin):
    start = origin.serve("/a/start", page("Start", "/b/one", "/b/two", "/c/three"))
    assert "the folder /a/" in service.call("crawl", url=start)["warnings"][0]
    assert paths(service.call("crawl", url=start, include=["/b/*"], exclude=["*two"])) == ["/a/start", "/b/one"]


def test_a_page_is_visited_once(service, origin):
    origin.serve("/a", page("A", "/index.html"))
    origin.serve("/print", page("A, to print", head='<link rel="canonical" href="/a">'))
    origin.redirect("/old", "/a")
    home = page("Start", "a", "a#top", "a?utm_source=x", "./x/../a?fbclid=1", "%61", "old")
    origin.serve("/index.html", home)
    first = service.call("crawl", url=origin.serve("/", home))
    assert (paths(first), asked(origin)["/a"]) == (["/", "/a"], 1)
    assert paths(service.call("crawl", url=f"{origin.url}/print", include=["*"])) == ["/print"]


def test_a_canonical_home_page_hides_no_other(service, origin):
    head = '<link rel="canonical" href="/">'
    start = star(origin, 3, lambda exchange: exchange.reply(page(exchange.path, head=head)))
    assert len(service.call("crawl", url=start)["pages"]) == 4


def test_links_that_act_are_not_followed(service, origin):
    origin.redirect("/bye", "/logout")
    links = ["/logout", "/post?action=delete&id=1", ("/u/7", "Unsubscribe"), "/bye", "/how-to-delete-a-branch"]
    entry = service.call("crawl", url=origin.serve("/", page("Start", *links)))
    assert set(asked(origin)) == {"/", "/bye", "/how-to-delete-a-branch"}
    assert "may log out" in entry["warnings"][0]


@pytest.mark.parametrize(
    ("path", "label", "acts"),
    [
        ("/users/sign_out", "", True),
        ("/wp-login.php?action=logout", "", True),
        ("/doku.php?id=start&do=logout", "", True),
        ("/items/3/delete", "", True),
        ("/deleteAccount.do", "", True),
        ("/x?id=3", "Delete this post", True),
        ("/x", "退出登录", True),
        ("/logout.html", "", True),
        ("/sql-delete.html", "DELETE", False),
        ("/git-rm.html", "Remove files", False),
        ("/blog/why-we-never-delete-data", "Why we never delete data", False),
        ("/models/delta", "Delta", False),
    ],
)
def test_what_counts_as_acting(path, label, acts):
    assert is_action(f"http://127.0.0.1{path}", label) == acts


@pytest.mark.parametrize(
    ("path", "label", "acts"),
    [
        ("/issues/12/close", "Close issue", True),
        ("/o/x7k", "Cancel order", True),
        ("/users/bob/ban", "Ban", True),
        ("/admin?u=bob", "Ban", True),
        ("/t/41", "Delete", True),
        ("/go?to=7&csrf_token=a1", "", True),
        ("/wp-admin/post.php?_wpnonce=a1", "", True),
        ("/index.php?task=user.block&cid=2", "", True),
        ("/cart/clear", "", True),
        ("/notifications/mark-all-read", "", True),
        ("/docs/setup?do=revert", "", True),
        ("/places/del-mar", "Del Mar", False),
        ("/services/trash-collection", "Trash collection", False),
        ("/commands/delete/", "delete", False),
        ("/v2/cli/repo/delete", "Delete a repository", False),
        ("/issues/12", "Cancel button does nothing", False),
        ("/issues?state=closed&page=2", "Closed", False),
        ("/archive/2024", "Archive", False),
        ("/search?q=delete", "", False),
        ("/list?pageToken=a1", "Next", False),
    ],
)
def test_what_counts_as_acting_with_a_credential(path, label, acts):
    assert is_action(f"http://127.0.0.1{path}", label, is_signed_in=True) == acts


def test_a_credential_makes_a_crawl_more_careful(service, origin):
    body = page("Start", ("/o/x7k", "Cancel order"), ("/del-mar", "Del Mar")) + '<a href="/t" data-method="post">Go</a>'
    service.call("crawl", url=origin.serve("/", body).replace("//", "//ann:hunter2@"))
    assert set(asked(origin)) == {"/", "/del-mar"}
    service.call("crawl", url=origin.url)
    assert set(asked(origin)) == {"/", "/del-mar", "/o/x7k"}


def test_an_endless_site_ends_at_the_budget(service, origin):
    def month(exchange):
        number = int(exchange.seen.query.get("m", 0))
        exchange.reply(page(f"Month {number}", f"?m={number + 1}", f"?m={number - 1}"))

    entry = service.call("crawl", url=origin.on("/calendar", month))
    assert (entry["stopped"], asked(origin).total()) == ("max_pages", 30)


def test_robots_txt_is_obeyed_unless_a_setting_says_otherwise(service, origin):
    origin.serve("/robots.txt", "\ufeffUser-agent: *\nDisallow: /p1\nDisallow: /*.php$", "text/plain")
    start = star(origin, 3)
    origin.redirect("/p2", "/secret.php")
    assert "robots.txt forbids" in service.call("crawl", url=start)["warnings"][0]
    assert service.call("crawl", url=f"{origin.url}/p1")["error"]["code"] == "not_allowed"
    assert set(asked(origin)) == {"/", "/p0", "/p2"}
    assert "/p1" in run_cli("crawl", start, env=LOOPBACK_ONLY | {"PORTSIDE_CRAWL__OBEY_ROBOTS": "false"}).stdout


@pytest.mark.parametrize(("status", "pages"), [(403, 2), (429, 0), (500, 0)])
def test_a_robots_txt_that_fails(service, origin, status, pages):
    origin.serve("/robots.txt", "User-agent: *\nDisallow: /", status=status)
    assert len(service.call("crawl", url=star(origin, 1))["pages"]) == len(asked(origin)) == pages


@pytest.mark.parametrize("how", ["meta", "header"])
def test_nofollow_on_a_page(service, origin, how):
    head = '<meta name="robots" content="noindex, nofollow">' * (how == "meta")
    start = origin.serve("/", page("Start", "a", head=head), headers={"X-Robots-Tag": "nofollow" * (how == "header")})
    entry = service.call("crawl", url=start)
    assert (paths(entry), "nofollow" in entry["warnings"][0]) == (["/"], True)


def test_next_is_followed_whatever_the_page_tells_robots(service, origin):
    origin.serve("/2", page("Two"))
    start = origin.serve("/", page("One", head='<meta name="robots" content="nofollow"><link rel="next" href="/2">'))
    assert paths(service.call("crawl", url=start, follow="next")) == ["/", "/2"]


def test_a_robots_txt_on_another_site_is_obeyed_within_the_guard(service, origin, other_origin):
    rules = other_origin.serve("/rules", "User-agent: *\nDisallow: /p0", "text/plain")
    origin.redirect("/robots.txt", rules.replace("127.0.0.1", "localhost"))
    assert paths(service.call("crawl", url=star(origin, 2))) == ["/", "/p1"]
    narrow = {"network": {"allowlist": ["127.0.0.1"]}}
    assert service.call("crawl", narrow, url=origin.url)["error"]["code"] == "not_allowed"


def test_a_crawl_names_itself_and_a_fetch_does_not(service, origin):
    service.call("crawl", url=star(origin, 1))
    service.call("fetch", url=f"{origin.url}/other")
    assert [seen.headers["User-Agent"].endswith(" Portside") for seen in origin.requests] == [True, True, True, False]


def test_crawl_delay(service, origin):
    origin.serve("/robots.txt", "User-agent: portside\nCrawl-delay: 0.2", "text/plain")
    service.call("crawl", url=star(origin, 3, crowd := Crowd(0)))
    assert [later - earlier >= 0.2 for earlier, later in pairwise(crowd.times)] == [True, True]


def test_a_wait_past_the_deadline_ends_the_crawl_at_once(service, origin):
    start = star(origin, 9, lambda exchange: exchange.reply(status=429, headers={"Retry-After": "3600"}))
    entry = service.call("crawl", url=start)
    assert (entry["stopped"], paths(entry), asked(origin).total() <= 5) == ("deadline", ["/"], True)
    assert "asks crawlers to wait" in entry["warnings"][0]
    assert "9 known pages" in entry["warnings"][-1]


def test_four_requests_at_once_over_all_calls(service, origin):
    crowd = Crowd()
    starts = [star(origin, 8, crowd, f"/{name}/") for name in "abc"]
    with ThreadPoolExecutor() as pool:
        entries = list(pool.map(lambda start: service.call("crawl", url=start), starts))
    assert [len(entry["pages"]) for entry in entries] == [9, 9, 9]
    assert 1 < max(crowd.sizes) <= 4


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_host_gets_its_pause_and_then_fewer_requests(service, origin, status):
    crowd, refused = Crowd(0.05), []

    def busy_at_first(exchange):
        if refused:
            return exchange.reply(page("Start", *(f"p{number}" for number in range(8))))
        refused.append(time.monotonic())
        return exchange.reply(status=status, headers={"Retry-After": "1"})

    star(origin, 8, crowd)
    entry = service.call("crawl", url=origin.on("/", busy_at_first))
    assert entry["summary"] == "9 pages read, 0 failed"
    assert (crowd.times[0] - refused[0] >= 1, max(crowd.sizes) <= 2) == (True, True)


def test_it_shares_the_guard_the_reuse_and_the_switch_of_fetch(service, origin):
    start = star(origin, 1)
    assert run_cli("crawl", start, env={"PORTSIDE_NETWORK__ALLOWLIST": "127.0.0.1"}).returncode == 1
    with Service(LOOPBACK_ONLY | {"PORTSIDE_SERVER__DISABLED_TOOLS": "fetch"}) as closed:
        assert "disabled" in closed.http.post("/invoke", json={"tool": "crawl", "args": {"url": start}}).text
    assert origin.requests == []
    service.call("fetch", url=start)
    service.call("crawl", url=start)
    service.call("fetch", url=f"{start}p0")
    assert asked(origin) == {"/": 1, "/p0": 1}


def test_it_reads_as_a_session_and_no_other_call_gets_those_pages(service, origin):
    require_browser()

    def for_members(exchange):
        is_member = exchange.headers["Cookie"] == "member=ann"
        exchange.reply(page(f"Secret {exchange.path}") if is_member else "Sign in", status=200 if is_member else 401)

    start = star(origin, 3, for_members)
    door = origin.serve("/door", page("Welcome"), headers={"Set-Cookie": "member=ann"})
    session = service.call("browse", url=door)["session"]
    first = service.call("crawl", url=start, session=session, maxPages=2)
    assert "began with a session" in service.call("crawl", cacheId=first["cacheId"])["error"]["message"]
    assert service.call("crawl", **next_args(first))["content"].count("Secret") == 3
    assert service.call("crawl", url=start)["summary"] == "1 page read, 3 failed"
    service.call("browse", session=session, steps=[{"do": "close"}])


def test_a_password_in_the_url_opens_the_site_and_is_not_shown(service, origin):
    entry = service.call("crawl", url=star(origin, 1).replace("//", "//ann:hunter2@"))
    assert all(seen.headers["Authorization"] for seen in origin.requests)
    assert "hunter2" not in str([entry, service.call("fetch", cacheId=entry["cacheId"])])
