"""A sign-in page is not the page: a call that lands on one signs in once and reads again, or fails."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any, TypeVar

from cachetools import TTLCache
from httpx2 import URL

from portside.api.errors import PortsideError, ProviderAuthError
from portside.call.call import Call, why_browse_is_off
from portside.logins import basic_auth, sign_in_page
from portside.logins.credentials import covers
from portside.logins.sign_in_page import SignedOut, asks_for_sign_in_page, by_hand, is_sign_in_url
from portside.net.response import Response
from portside.settings.logins import Login

Result = TypeVar("Result")
# Signs in as the login of that name, starting at that page.
SignInAt = Callable[[str, str], Awaitable[object]]

# For so long after a new sign-in did not open a page, a like refusal starts no other.
_NO_RETRY_S = 60


class _Renewals:
    def __init__(self, shared: object) -> None:
        self._running: set[asyncio.Task[None]] = set()
        self.no_retry: TTLCache[tuple[str, SignedOut], None] = TTLCache(256, _NO_RETRY_S, time.monotonic)

    async def shielded(self, renewal: Coroutine[Any, Any, None]) -> None:
        self._running.add(task := asyncio.create_task(renewal))
        task.add_done_callback(self._running.discard)
        # Nobody may be left to take its error.
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        await asyncio.shield(task)

    async def aclose(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)


async def read_signed_in(
    call: Call,
    url: URL,
    read: Callable[[], Awaitable[Result]],
    response_of: Callable[[Result], Response],
    sign_in: SignInAt,
    *,
    outlives_call: bool = False,
) -> Result:
    """With `outlives_call`, a sign-in goes on past the deadline, and the next call gets its outcome."""
    before = call.credentials.sign_in_ids()
    response = response_of(result := await read())
    here = call.credentials.at(url) or call.credentials.at(response.url)
    if not here or call.in_place:
        return result
    name = next(iter(call.credentials.saved_at(url)), None) or max(here, key=lambda name: bool(here[name].password))
    if not (state := await _state_of(call, url, here[name], response)):
        return result
    try:
        page = response.url if covers(here[name], response.url) else str(url)
        renewal = _renew(call, name, state, before, partial(sign_in, name, page))
        await (call.shared.part(_Renewals).shielded(renewal) if outlives_call else renewal)
    except PortsideError as error:
        return _give_up(call, name, state, response, str(error), result)
    response = response_of(result := await read())
    if not (state := await _state_of(call, url, here[name], response)):
        return result
    call.shared.part(_Renewals).no_retry[_id_of(call, name), state] = None
    return _give_up(call, name, state, response, _no_help(name), result)


async def _state_of(call: Call, url: URL, login: Login, response: Response) -> SignedOut | None:
    """Whoever asks for the sign-in page gets it. A provider's document was read with no login."""
    is_page = "html" in response.body_type.lower() and len(response.body) <= sign_in_page.MAX_BYTES
    has_moved = URL(response.url).path.rstrip("/") != url.path.rstrip("/")
    is_asked_for = asks_for_sign_in_page(str(url), login.url) and not has_moved
    if response.document or (is_asked_for and response.status_code < 400):
        return None
    state = SignedOut.DENIED if response.status_code == 401 else None
    if is_page:
        page = (response.body, response.body_type, response.status_code)
        is_there = is_sign_in_url(response.url, login.url) and (has_moved or not is_sign_in_url(str(url), login.url))
        state = await call.workers.run(sign_in_page.detect, *page, is_there)
    is_challenge = basic_auth.realm_of(response.status_code, response.headers) is not None
    if is_challenge and state is not SignedOut.SIGN_IN_PAGE and login.password and covers(login, response.url):
        return SignedOut.CHALLENGED
    return state


async def _renew(
    call: Call, name: str, state: SignedOut, before: list[str], sign_in: Callable[[], Awaitable[object]]
) -> None:
    login, store = call.settings.logins[name], call.shared.sign_ins
    if not login.password:
        missing = f"{login.password_env} is not set where Portside runs. " if login.password_env else ""
        raise ProviderAuthError(f"{missing}{'Check its headers. ' if login.headers else ''}{by_hand(name)}")
    if reason := why_browse_is_off(call.settings, call.disabled_tools):
        raise ProviderAuthError(f"No password is sent while browse is off. {reason} {by_hand(name)}")
    async with store.signing_in(name, login):
        # Another call may have signed in while this one read, or waited.
        if (current := _id_of(call, name)) and current not in before:
            return
        record = store.get(name, login)
        if failure := basic_auth.why_blocked(record) if state is SignedOut.CHALLENGED else record.failure:
            raise ProviderAuthError(failure)
        if (current, state) in call.shared.part(_Renewals).no_retry:
            raise ProviderAuthError(_no_help(name))
        await sign_in()


def _give_up(call: Call, name: str, state: SignedOut, response: Response, reason: str, result: Result) -> Result:
    """An HTTP error stays a result, since it may be what a signed-in person gets too."""
    if state is SignedOut.SIGN_IN_PAGE:
        raise ProviderAuthError(
            f"The site gave its sign-in page ({response.url.partition('?')[0][:200]}) in place of the page, so the "
            f'login "{name}" is not signed in. {reason}'
        )
    if state is SignedOut.CHALLENGED:
        raise ProviderAuthError(
            f'The site asks for a password (HTTP 401), so the login "{name}" is not signed in. {reason}'
        )
    warning = f'HTTP {response.status_code} may mean that the login "{name}" is not signed in. {reason}'
    if warning not in call.warnings:
        call.warnings.append(warning)
    return result


def _id_of(call: Call, name: str) -> str:
    saved = call.shared.sign_ins.sign_in(name, call.settings.logins[name])
    return saved.id if saved else ""


def _no_help(name: str) -> str:
    return f"A new sign-in did not open this page. {by_hand(name)}"
