"""Moves a sign-in's cookies and storage between a browser context and its saved form."""

import json
from contextlib import suppress
from typing import Any, cast

from playwright.async_api import BrowserContext, Error, Page
from pydantic import TypeAdapter, ValidationError

from portside import timeouts
from portside.logins.credentials import covers
from portside.logins.store import OriginStorage, SignIn
from portside.net.cookies import Cookie
from portside.settings.logins import Login

# A larger database is the application's cache, and too slow to load for each page.
_MAX_INDEXED_DB_CHARS = 1_000_000
_SECONDS_TO_READ = 2
_ITEMS = TypeAdapter(tuple[str, dict[str, str], dict[str, str]])
_READ = (
    "() => [location.origin, ...[localStorage, sessionStorage].map(each => Object.fromEntries(Object.entries(each)))]"
)
_RESTORE_SESSION = """(all) => {
  for (const [name, value] of Object.entries(all[location.origin] ?? {})) sessionStorage[name] ??= value;
}"""


async def read_cookies(context: BrowserContext) -> list[Cookie]:
    found = [{key: value for key, value in each.items() if value is not None} for each in await context.cookies()]
    return [cast(Cookie, {key: each[key] for key in Cookie.__annotations__ if key in each}) for each in found]


async def write_cookies(context: BrowserContext, cookies: list[Cookie]) -> None:
    """An expired cookie deletes its namesake."""
    try:
        await context.add_cookies(cast(Any, cookies))
    except Error:
        # Chromium refuses all for the sake of one that it finds invalid.
        for cookie in cookies:
            with suppress(Error):
                await context.add_cookies(cast(Any, [cookie]))


async def read_open_pages(pages: list[Page], login: Login) -> dict[str, OriginStorage]:
    """The local and session storage of the login's frames. A page that does not answer is left out."""
    found = {}
    for frame in (frame for page in pages for frame in page.frames if covers(login, frame.url)):
        with suppress(Error, TimeoutError, ValidationError):
            answer = await timeouts.wait_for(frame.evaluate(_READ), _SECONDS_TO_READ)
            origin, local, session = _ITEMS.validate_python(answer)
            if covers(login, origin):
                found[origin] = OriginStorage(local=local, session=session)
    return found


async def read_storage(
    context: BrowserContext, login: Login, open_pages: dict[str, OriginStorage]
) -> dict[str, OriginStorage]:
    """With the origins that no page shows any more, and IndexedDB. Session storage comes from `open_pages`."""
    storage = {origin: each.model_copy() for origin, each in open_pages.items()}
    # It fails on a value that IndexedDB cannot export.
    with suppress(Error):
        for each in cast(Any, await context.storage_state(indexed_db=True))["origins"]:
            if covers(login, each["origin"]):
                own = storage.setdefault(each["origin"], OriginStorage())
                own.local = {item["name"]: item["value"] for item in each["localStorage"]}
                databases = each.get("indexedDB", [])
                own.indexed_db = [one for one in databases if len(json.dumps(one)) <= _MAX_INDEXED_DB_CHARS]
    return {origin: each for origin, each in storage.items() if each != OriginStorage()}


async def restore(context: BrowserContext, sign_in: SignIn) -> None:
    """All but the session storage, which belongs to a page."""
    origins = [
        {
            "origin": origin,
            "localStorage": [{"name": name, "value": value} for name, value in each.local.items()],
            "indexedDB": each.indexed_db,
        }
        for origin, each in sign_in.storage.items()
        if each.local or each.indexed_db
    ]
    if origins:
        # Setting a state clears the rest of the context.
        state: Any = await context.storage_state(indexed_db=True)
        state["origins"] = [each for each in state["origins"] if each["origin"] not in sign_in.storage] + origins
        await context.set_storage_state(state)
    await write_cookies(context, sign_in.cookies)


async def restore_session_storage(page: Page, sign_in: SignIn) -> None:
    """For the next document alone: an application that drops a stale token must not get it back."""
    if items := {origin: each.session for origin, each in sign_in.storage.items() if each.session}:
        added = await page.add_init_script(f"({_RESTORE_SESSION})({json.dumps(items)})")

        async def remove(_: Page) -> None:
            with suppress(Error):
                await added.__aexit__(None, None, None)

        page.once("domcontentloaded", remove)
