"""Finds a page's sign-in form and fills it in. A stored secret goes into that form, and nowhere else."""

import re
from contextlib import suppress
from typing import NamedTuple

from playwright.async_api import ElementHandle, Error, Frame

from portside.api.errors import NotAllowedError
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.pointer import ACTION_TIMEOUT_MS, click_element
from portside.browser.tab import script
from portside.logins.credentials import covers
from portside.logins.sign_in_page import SIGN_IN
from portside.settings.logins import Login

# A form with such a button asks for the password in order to do something else.
_OTHER_PURPOSE = re.compile(
    r"delet|remov|destroy|deactivat|disabl|revok|close|transfer|\bpay|change|updat|save|reset|creat|regist|sign.?up"
    r"|löschen|supprimer|eliminar|删除|注销|注册|修改",
    re.IGNORECASE,
)
_SIGN_IN_OR_UP = re.compile(rf"{SIGN_IN.pattern}(?:or\W+)?(?:sign.?up|register|注册)\W*", re.IGNORECASE)


class Form(NamedTuple):
    """What scripts/sign_in_form.js finds, as the numbers of controls."""

    frame: Frame
    name: int | None
    password: int | None
    # One field, or a box for each digit.
    code: list[int]
    button: int | None
    label: str
    # Where it may be sent, if not to its own page.
    targets: list[str]

    @property
    def is_code_prompt(self) -> bool:
        return bool(self.code) and not self.password

    @property
    def has_other_purpose(self) -> bool:
        return bool(_OTHER_PURPOSE.search(self.label)) and not _SIGN_IN_OR_UP.fullmatch(self.label)


async def find_form(session: InteractiveSession, login: Login) -> Form | None:
    """Of several, one with a password comes first, and then one that may be filled."""
    await session.take_snapshot()
    forms, frame_of = [], session.snapshotter.frame_of
    for frame in dict.fromkeys(frame_of.values()):
        with suppress(Error, TypeError):
            form = Form(frame, **await session.snapshotter.readers[frame].evaluate(script("sign_in_form")))
            # A frame can only speak for its own controls.
            if all(frame_of.get(each) is frame for each in (form.name, form.password, *form.code, form.button) if each):
                forms.append(form)
    return max(forms, key=lambda form: (bool(form.password), covers(login, form.frame.url)), default=None)


async def find_form_or_link(session: InteractiveSession, login: Login) -> Form | None:
    """Follows "Sign in", unless the page has a sign-in form already."""
    form = await find_form(session, login)
    form = None if not form or form.has_other_purpose or form.is_code_prompt else form
    page = session.tab.page.url
    named = [each for each in session.snapshot.controls if each.names and SIGN_IN.fullmatch(each.names[0])]
    links = [each for each in named if each.href.partition("?")[0] != page.partition("?")[0]] or named
    if (form and (form.password or form.button)) or not (links and covers(login, page)):
        return form
    await click_element(await session.snapshotter.element(links[0].number))
    await session.settle()
    form = await find_form(session, login)
    return None if not form or form.has_other_purpose or form.is_code_prompt else form


async def fill(session: InteractiveSession, form: Form, name: str, values: dict[int, str]) -> list[ElementHandle]:
    login = session.logins.credentials.logins[name]
    # The fields are held first: if the frame then goes elsewhere, they die with its document.
    fields = [await session.snapshotter.element(number) for number in values]
    check_origin(name, login, "The form's page", form.frame.url)
    for target in form.targets:
        check_origin(name, login, "The form's target", target)
    session.logins.filled_in = login
    for field, value in zip(fields, values.values(), strict=True):
        await field.evaluate(script("fill"), value)
    return fields


async def submit(session: InteractiveSession, form: Form, last_field: ElementHandle) -> None:
    try:
        if form.button:
            await click_element(await session.snapshotter.element(form.button))
        else:
            await last_field.press("Enter", timeout=ACTION_TIMEOUT_MS)
    except Error as error:
        # The form may leave its page before Playwright has seen the click through.
        if not re.search("closed|context was destroyed|not attached", error.message):
            raise


async def empty_passwords(session: InteractiveSession) -> None:
    """A password that stays in its field, or that the site puts back, could be uncovered and edited."""
    if not (login := session.logins.filled_in):
        return
    for frame in (frame for tab in session.tabs for frame in tab.page.frames):
        if covers(login, frame.url):
            with suppress(Error):
                await frame.locator("input[type=password], input[maxlength='1']").evaluate_all(
                    f"fields => fields.filter(field => field.value).forEach(field => ({script('fill')})(field, ''))"
                )
    session.logins.filled_in = None


def check_origin(name: str, login: Login, what: str, url: str) -> None:
    if not covers(login, url):
        raise NotAllowedError(
            f"{what}, {url.partition('?')[0][:200]}, is not among logins.{name}.origins ({', '.join(login.origins)}), "
            "so nothing was filled in."
        )
