"""The login step: a stored name and password go into the sign-in form, and nowhere else."""

import re
from contextlib import suppress
from typing import NamedTuple

from playwright.async_api import Error, Frame

from portside.api.errors import NotAllowedError, NotConfiguredError, NotFoundError, PortsideError, ProviderAuthError
from portside.browser.policy import SigningIn
from portside.browser.sessions.actions import ACTION_TIMEOUT_MS, click_element
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.step import Step
from portside.browser.tab import script
from portside.net.logins import covers
from portside.settings.logins import Login, Logins

_SIGN_IN = re.compile(
    r"\W*(?:(?:sign|log)[ -]?(?:in|on)|anmelden|se connecter|iniciar sesión|登\s*录|ログイン)\W*", re.I
)


class Form(NamedTuple):
    """What scripts/sign_in_form.js finds, as the numbers of controls."""

    frame: Frame
    name: int | None
    password: int | None
    button: int | None
    # Where it may be sent, if not to its own page.
    targets: list[str]


def _listed(logins: Logins) -> str:
    return "; ".join(f"{name} ({', '.join(login.origins)})" for name, login in logins.items())


async def sign_in(session: InteractiveSession, step: Step) -> None:
    name, login = _chosen(session, (step.text or step.on or "").strip())
    form = await _form(session, login)
    if not (form and form.password):
        form = await _behind_link(session, login, form)
    if not form:
        _check_origin(name, login, "The page", session.tab.page.url)
        raise NotFoundError("The page has no sign-in form. Go to the sign-in page first.")
    policy, place = session.policy, form.frame.url.partition("?")[0]
    # Or any form that asks for the password again, such as "delete my account", could be sent.
    earlier = policy.signed_in.get(name, "")
    if not login.write and earlier not in (place, ""):
        raise NotAllowedError(
            f'The session has signed in as "{name}" already, and that login is for reading. To sign in anew, open a '
            f"new session. To allow changes, a person can set logins.{name}.write to true."
        )
    policy.signing_in = SigningIn(name)
    try:
        await _send(session, form, name, place)
        if not form.password:
            if not ((form := await _form(session, login)) and form.password):
                raise NotFoundError("The name was sent, but the page does not ask for a password. See what it says.")
            await _send(session, form, name, place)
    except PortsideError:
        await empty_passwords(session)
        raise
    finally:
        policy.signing_in = None
    await empty_passwords(session)
    if (again := await _form(session, login)) and again.password:
        policy.signed_in[name] = earlier
        raise session.refused_write or ProviderAuthError(
            f"The site asks for the password again. See what the page says, and check logins.{name}."
        )
    session.add_note(f'Signed in as "{name}"{"" if login.write else ", for reading"}.')


def _chosen(session: InteractiveSession, name: str) -> tuple[str, Login]:
    logins = session.policy.settings.logins
    here = [each for each, login in logins.items() if covers(login, session.tab.page.url)]
    name = name or (here[0] if len(here) == 1 else "")
    if name not in logins:
        advice = f"Give as text one of: {_listed(logins)}." if logins else "A person can add one in the settings."
        raise NotFoundError(f"There is no such login. {advice}")
    if not logins[name].password:
        variable = logins[name].password_env
        advice = f"Set {variable} where the service starts" if variable else f"Set logins.{name}.password"
        raise NotConfiguredError(f'The login "{name}" has no password. {advice}.')
    return name, logins[name]


async def _form(session: InteractiveSession, login: Login) -> Form | None:
    """Of several, one that may be filled comes first, and then one with a password."""
    await session.take_snapshot()
    forms = []
    for frame in dict.fromkeys(session.snapshotter.frame_of.values()):
        with suppress(Error, TypeError):
            form = Form(frame, **await session.snapshotter.readers[frame].evaluate(script("sign_in_form")))
            # A frame can only speak for its own controls.
            if all(
                session.snapshotter.frame_of.get(each) is frame
                for each in (form.name, form.password, form.button)
                if each
            ):
                forms.append(form)
    return max(forms, key=lambda form: (bool(form.password), covers(login, form.frame.url)), default=None)


async def _behind_link(session: InteractiveSession, login: Login, here: Form | None) -> Form | None:
    """Follows "Sign in", unless the page asks for the name already."""
    named = [each for each in session.snapshot.controls if _SIGN_IN.fullmatch(each.names[0])]
    links = [each for each in named if each.href.partition("?")[0] != session.tab.page.url.partition("?")[0]] or named
    if not links or not covers(login, session.tab.page.url) or (here and here.button):
        return here
    await click_element(await session.snapshotter.element(links[0].number))
    await session.settle()
    return await _form(session, login)


async def _send(session: InteractiveSession, form: Form, name: str, place: str) -> None:
    policy = session.policy
    login = policy.settings.logins[name]
    # The fields are held first: if the frame then goes elsewhere, they die with its document.
    values = ((form.name, login.username), (form.password, login.password.get_secret_value()))
    fields = [(await session.snapshotter.element(number), value) for number, value in values if number and value]
    _check_origin(name, login, "The form's page", form.frame.url)
    for target in form.targets:
        _check_origin(name, login, "The form's target", target)
    if not fields:
        raise NotConfiguredError(f"The page asks for a name. Set logins.{name}.username.")
    policy.used[name] = policy.filled_in = login
    policy.signed_in[name] = place
    session.activity.reset(for_action=True)
    for field, value in fields:
        await field.evaluate(script("fill"), value)
    assert policy.signing_in
    policy.signing_in.is_password_sent = bool(form.password)
    if form.button:
        await click_element(await session.snapshotter.element(form.button))
    else:
        await fields[-1][0].press("Enter", timeout=ACTION_TIMEOUT_MS)
    await session.settle()
    if session.failure:
        raise session.failure


async def empty_passwords(session: InteractiveSession) -> None:
    """A password that stays in its field, or that the site puts back, could be uncovered and edited."""
    if not (login := session.policy.filled_in):
        return
    for frame in (frame for tab in session.tabs for frame in tab.page.frames):
        if covers(login, frame.url):
            with suppress(Error):
                await frame.locator("input[type=password]").evaluate_all(
                    f"fields => fields.filter(field => field.value).forEach(field => ({script('fill')})(field, ''))"
                )
    session.policy.filled_in = None


def _check_origin(name: str, login: Login, what: str, url: str) -> None:
    if not covers(login, url):
        raise NotAllowedError(
            f"{what}, {url.partition('?')[0][:200]}, is not among logins.{name}.origins ({', '.join(login.origins)}), "
            "so nothing was filled in."
        )
