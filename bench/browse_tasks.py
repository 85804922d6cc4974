"""Ten tasks in three applications, written once for both servers.

A task is a list of rounds. A round holds what an agent can do with one look at the page.
"""

from collections.abc import Callable
from typing import NamedTuple

from tests.support import berths, dokuwiki, gitea

PASSWORDS = {"gitea": gitea.PASSWORD, "wiki": dokuwiki.PASSWORD, "berths": berths.PASSWORD}


class Act(NamedTuple):
    do: str
    # The control's role and label. For a login, the labels of each of its pages: the fields, and then the button.
    role: str = ""
    on: str | list[list[str]] = ""
    text: str = ""


class Task(NamedTuple):
    name: str
    site: str
    rounds: list[list[Act]]
    # What the last look must show, and what the application must then hold.
    answer: str
    check: Callable[..., object] = lambda sites: True


def go(path):
    return Act("go", text=path)


def click(role, on):
    return Act("click", role, on)


def write(on, text):
    return Act("type", "textbox", on, text)


GITEA_LOGIN = [go("/user/login"), Act("login", on=[["Username or Email Address", "Password", "Sign In"]])]
WIKI_LOGIN = [Act("login", on=[["Username", "Password", "Log In"]])]
ENTER, SCROLL = Act("press", text="Enter"), Act("scroll")

TASKS = [
    Task(
        "Gitea: file an issue",
        "gitea",
        [
            GITEA_LOGIN,
            [go("/ada/tides/issues/new")],
            [write("Title", "Fog horn is mute"), click("button", "Create Issue")],
        ],
        "Fog horn is mute",
        lambda sites: sites.gitea.api("GET", "issues/1")["title"] == "Fog horn is mute",
    ),
    Task(
        "Gitea: search the issues",
        "gitea",
        [
            [go("/ada/tides/issues")],
            [Act("type", "searchbox", "Search", "horn"), ENTER],
            [click("link", "Fog horn is mute")],
        ],
        "No description provided",
    ),
    Task(
        "Gitea: comment and close",
        "gitea",
        [
            GITEA_LOGIN,
            [go("/ada/tides/issues/1")],
            [write("Leave a comment", "A gull sat in it.")],
            [click("button", "Close with Comment")],
        ],
        "closed this issue",
        lambda sites: sites.gitea.api("GET", "issues/1/comments")[0]["body"] == "A gull sat in it.",
    ),
    Task(
        "Gitea: make a private repository",
        "gitea",
        [
            GITEA_LOGIN,
            [click("link", "New Repository")],
            [
                write("Repository Name", "charts"),
                click("checkbox", "Make repository private"),
                click("button", "Create Repository"),
            ],
        ],
        "Quick Guide",
        lambda sites: sites.gitea.api("GET", "/repos/ada/charts")["private"],
    ),
    Task("DokuWiki: search", "wiki", [[go("/doku.php")], [write("Search", "lantern"), ENTER]], "every 7 seconds"),
    Task(
        "DokuWiki: read a private page",
        "wiki",
        [[go("/doku.php?do=login"), *WIKI_LOGIN], [click("link", "rota")]],
        "Ingrid",
    ),
    Task(
        "DokuWiki: edit a page",
        "wiki",
        [
            [go("/doku.php?id=lights&do=login"), *WIKI_LOGIN],
            [click("link", "Edit this page")],
            [write("wikitext", "The lantern is red now."), click("button", "Save")],
        ],
        "The lantern is red now",
        lambda sites: "red now" in (sites.wiki.pages / "lights.txt").read_text(),
    ),
    Task(
        "Application: a form and its modal",
        "berths",
        [
            [go("/book")],
            [write("Vessel", "Maud"), write("Arrival", "2031-05-06"), click("combobox", "Quay")],
            [click("option", "Fish dock"), click("button", "Review")],
            [click("button", "Confirm")],
        ],
        "Booked as B-401",
        lambda sites: sites.bookings == [{"vessel": "Maud", "arrival": "2031-05-06", "quay": "Fish dock"}],
    ),
    Task("Application: an endless list", "berths", [[go("/ships")], [SCROLL], [SCROLL]], "Ship 57, 699 tons"),
    Task(
        "Application: a sign-in on two pages",
        "berths",
        [[go("/account"), Act("login", on=[["User name", "Next"], ["Password", "Sign in"]])]],
        "218 crowns",
    ),
]
