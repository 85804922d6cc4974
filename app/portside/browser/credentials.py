"""Stored logins in the browser: the headers that they add to a paused request, and the check of a screenshot."""

from typing import Any

from playwright.async_api import CDPSession, Error, Page

from portside.api.errors import NotAllowedError
from portside.net.logins import READING_METHODS, covers, headers_of, with_headers
from portside.settings import Settings
from portside.settings.logins import Logins
from portside.settings.secrets import shows_login

Event = dict[str, Any]

_ALL_TEXT = """function textOf(given) {
  const root = given ?? document;
  const inner = (each) => each.shadowRoot ? textOf(each.shadowRoot) : each.type === "password" ? "" : each.value;
  return [...[...root.children].map((each) => each.innerText), ...[...root.querySelectorAll("*")].map(inner)].join(" ");
}"""


async def origin_of_frame(session: CDPSession, frame_id: str) -> str | None:
    """Empty if it has none, and None if the frame is not in this page. A busy page cannot delay the answer."""
    # Older versions have only the second.
    for command in ("Storage.getStorageKey", "Storage.getStorageKeyForFrame"):
        try:
            return str((await session.send(command, {"frameId": frame_id}))["storageKey"]).partition("^")[0]
        except Error as error:
            if "opaque origin" in error.message:
                return ""
    return None


def method_of(event: Event) -> str:
    """A preflight counts as the request that it asks about, which then never follows a refusal."""
    request = event["request"]
    asked = request["headers"].get("Access-Control-Request-Method") if request["method"] == "OPTIONS" else None
    return str(asked or request["method"])


def login_headers(event: Event, logins: Logins, frame_origin: str) -> Event:
    """The overrides with which a paused request goes on. Chromium forgets these headers at a redirect."""
    request, sender = event["request"], with_headers(logins, event["request"]["url"])
    named = request["headers"].get("Origin", "null")
    initiator = frame_origin if named == "null" else named
    # Another site's script must not act in the user's name. As with a cookie, its links work.
    is_link = event["resourceType"] == "Document" and request["method"] in READING_METHODS
    if not any(is_link or covers(login, initiator) for login in sender.values()):
        return {}
    headers = {name.lower(): value for name, value in (*request["headers"].items(), *headers_of(sender).items())}
    return {"headers": [{"name": name, "value": headers[name]} for name in headers]}


async def check_shows_no_secret(page: Page, settings: Settings) -> None:
    """A text can be scrubbed, but a picture cannot."""
    for frame in page.frames if settings.logins else ():
        # A frame with no URL has not loaded, and would never answer.
        if frame.url and not frame.is_detached() and shows_login(await frame.evaluate(_ALL_TEXT), settings):
            raise NotAllowedError("The page shows a secret of a stored login, so it has no image. Read its text.")
