"""The ways to start a sign-in: the login step, a visit that lands on the sign-in page, and a session of its own."""

from contextlib import aclosing, suppress

from httpx2 import URL
from playwright.async_api import Error

from portside.api.errors import (
    NotAllowedError,
    NotConfiguredError,
    NotFoundError,
    ProviderAuthError,
    TimedOutError,
)
from portside.browser.launch import crashed
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.sign_in_flow import SignInFlow, require_secret
from portside.browser.sessions.step import Step
from portside.browser.wait import race
from portside.call.call import Call
from portside.call.signed_out import read_signed_in
from portside.logins.sign_in_page import by_hand
from portside.net.response import Response
from portside.net.urls import parse_url


async def login_step(session: InteractiveSession, step: Step) -> None:
    logins, page = session.logins.credentials.logins, session.tab.page.url
    here = list(session.logins.credentials.at(page))
    name = (step.text or step.on or "").strip() or (here[0] if len(here) == 1 else "")
    if name not in logins:
        listed = "; ".join(f"{each} ({', '.join(login.origins)})" for each, login in logins.items())
        advice = f"Give as text one of: {listed}." if logins else "A person can add one in the settings."
        raise NotFoundError(f"There is no such login. {advice}")
    if not logins[name].password and session.logins.credentials.store.sign_in(name, logins[name]):
        raise NotConfiguredError(f'"{name}" has a saved sign-in and no password. Give a url, without a login step.')
    require_secret(name, logins[name], "password")
    is_elsewhere = session.logins.signed_in_at.get(name) not in (None, page.partition("?")[0])
    if is_elsewhere and not logins[name].write and any(each.role == "password" for each in session.snapshot.controls):
        raise NotAllowedError(
            f'The session has signed in as "{name}" already, so this form is for something else, and that login is for '
            f"reading. To sign in anew, open a new session. To allow changes, a person can set logins.{name}.write."
        )
    async with session.logins.credentials.store.signing_in(name, logins[name]):
        if (record := session.logins.credentials.store.get(name, logins[name])).is_rejected:
            raise ProviderAuthError(record.failure)
        await SignInFlow(session, name).run(page)


async def visit_signed_in(call: Call, session: InteractiveSession, url: URL) -> None:
    """Opens a URL for browse, under the rule for sign-in pages."""
    is_there = False

    async def sign_in(name: str, page: str) -> None:
        nonlocal is_there
        await SignInFlow(session, name).run(page)
        # Loading it again would lose a token that the page keeps in a variable.
        is_there = session.tab.page.url == str(url)

    async def read() -> Response:
        if not is_there:
            session.begin_action()
            await session.goto(url)
            if deferred := session.logins.take_deferred():
                await session.goto(deferred)
        page, response = session.tab.page, session.tab.navigation.response
        if session.failure or not (response and session.logins.touched):
            return Response()
        with suppress(Error):
            body = (await page.content()).encode(errors="replace")
            return Response(page.url, response.status_code, response.headers, body, is_rendered=True)
        return Response()

    await read_signed_in(call, url, read, lambda found: found, sign_in)


async def sign_in_alone(call: Call, name: str, page: str) -> str:
    """In a session of its own, with browse's timeout. Returns where it landed. The caller holds the store's lock."""
    require_secret(name, call.settings.logins[name], "password")
    guard, seconds = await call.guard_for(url := parse_url(page)), call.settings.browse.timeout_ms / 1000
    await call.network.check(url, guard)
    call.progress(f'Signing in as "{name}"')
    try:
        async with aclosing(InteractiveSession(call, url, guard)) as session:
            await session.start()
            await race(SignInFlow(session, name).run(page), session.stopped.wait(), seconds)
            if session.stopped.is_set():
                raise ProviderAuthError(f"A dialog or a crash stopped the sign-in. {by_hand(name)}")
            return session.snapshot.url + (f' ("{session.snapshot.title}")' if session.snapshot.title else "")
    except TimeoutError:
        raise TimedOutError(f"The sign-in did not finish within {seconds:g} s (browse.timeout_ms).") from None
    except Error:
        raise crashed() from None
