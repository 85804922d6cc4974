"""Signs in with a stored password: start signed out, send the form and the code, check the result, save it."""

import asyncio
import re
import time
from contextlib import suppress
from functools import partial

import httpx2
from httpx2 import URL
from playwright.async_api import Error, Request
from playwright.async_api import Response as BrowserResponse

from portside import timeouts
from portside.api.errors import (
    NotConfiguredError,
    NotFoundError,
    PortsideError,
    ProviderAuthError,
    UnsupportedContentError,
)
from portside.browser import storage_state
from portside.browser.sessions import login_form as forms
from portside.browser.sessions.interactive import InteractiveSession
from portside.browser.sessions.login_form import Form
from portside.browser.sessions.snapshot import shortened
from portside.logins import basic_auth, secrets
from portside.logins.credentials import cookies_of, covers
from portside.logins.masking import Masker
from portside.logins.sign_in_page import SIGN_IN, SIGN_OUT, by_hand, is_sign_in_url, not_retried
from portside.logins.store import MAX_UNFINISHED, Record, SignIn
from portside.net.cookies import Cookie
from portside.net.urls import parse_url
from portside.settings.logins import VARIABLE_OF_SECRET, Login, totp_of

_REJECTED = re.compile(
    r"(?:wrong|invalid|incorrect|bad|unknown) (?:user|pass|cred|log|e-?mail|code)|could(?: not|n.t) (?:sign|log) "
    r"|(?:password|code|credentials?|log.?in|sign.?in|authentication)\b.{0,20}(?:wrong|invalid|incorrect|failed)\b"
    r"|account.{0,20}(?:locked|disabled|suspended)|too many (?:\w+ )?attempts|access denied|密码(?:错误|不正确)",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"check your (?:e-?mail|inbox|phone)|approve (?:the|this|it)|security key|passkey|two.?(?:factor|step)"
    r"|second factor|verify (?:your identity|it.s you)|captcha"
    r"|password (?:has )?expired|(?:must|need to) change your password",
    re.IGNORECASE,
)
_ADVICE = re.compile(r"(?<!must )(?<!to )\b(?:tip|add|enable|set up|turn on|consider|recommend)\b[^.!]*", re.IGNORECASE)
# The words of a longer page are its content, and not a verdict on the sign-in.
_MAX_VERDICT_CHARS = 500
# These do not judge the password.
_NO_VERDICT = (404, 405, 408, 429)
_NOT_REACHED = (408, 429, 502, 503, 504)
_LABELS = "() => [...document.querySelectorAll('a, button')].map((each) => each.textContent.trim().slice(0, 40))"
_SECONDS_TO_MOVE_ON = 6
_POLL_S = 0.3

# The names and values of a login's cookies, and its storage by origin.
_State = tuple[list[tuple[str, str]], dict[str, object]]


class _RejectedError(ProviderAuthError):
    """The site refused the password or the code."""


class _UnfinishedError(ProviderAuthError):
    """The site asks for something that only a person can give."""


class SignInFlow:
    def __init__(self, session: InteractiveSession, name: str) -> None:
        self._session = session
        self._name = name
        self._store = session.logins.credentials.store
        self._login = session.logins.credentials.logins[name]
        self._form_url = ""
        # The answer to the form that was sent last.
        self._reply: BrowserResponse | None = None

    async def run(self, page: str) -> None:
        """`page` is where the caller stands, or landed."""
        session, name, login = self._session, self._name, self._login
        if not (login.url or covers(login, page) or covers(login, str(session.start_url))):
            form = await forms.find_form(session, login)
            forms.check_origin(name, login, "The page", form.frame.url if form else page)
        jar = await storage_state.read_cookies(session.context)
        is_clean = not jar and name not in session.logins.used and await self._state() == ([], {})
        # Saved sign-ins are loaded again when they are needed.
        jar = [cookie for cookie in jar if not session.logins.is_saved(cookie)]
        self._signing_in = session.logins.begin_sign_in(name)
        try:
            if not is_clean:
                await self._sign_out()
            form = await self._open_form(page)
            sign_in = await self._send_and_check(form) if form else None
        except (_RejectedError, _UnfinishedError) as error:
            await self._remember(error)
            raise ProviderAuthError(str(error)) from None
        except asyncio.CancelledError:
            if self._signing_in.may_be_signed_in:
                await asyncio.shield(self._store.update(name, login, self._count_unfinished))
            raise
        finally:
            session.logins.signing_in = None
            with suppress(Error, TimeoutError):
                await timeouts.wait_for(self._tidy(jar), 2)

        warning = None
        if sign_in:
            warning = await self._store.save(name, login, sign_in)
            session.logins.signed_in(name, sign_in)
        elif challenge := self._signing_in.challenge:
            await self._answer(*challenge)
        session.add_note(f'Signed in as "{name}"{"" if login.write else ", for reading"}. {warning or ""}')

    async def _answer(self, url: URL, realm: str) -> None:
        """A Basic challenge. The request is a direct one, so that the password is sent once and not by every frame."""
        session, name, login = self._session, self._name, self._login
        if not (failure := self._store.get(name, login).basic_failure):
            request = httpx2.Request("GET", url, headers={"User-Agent": session.policy.settings.network.user_agent})
            send = partial(session.network.send, guard=session.policy.guard)
            jar = await storage_state.read_cookies(session.context)
            response = await basic_auth.answer(self._store, name, login, request, realm, send, jar)
            await response.aclose()
            failure = self._store.get(name, login).basic_failure
            if response.is_server_error or not basic_auth.is_accepted(self._store.sign_in(name, login), url):
                failure = failure or f"The site answered the sign-in with HTTP {response.status_code}."
        if failure:
            raise ProviderAuthError(failure)
        session.begin_action()
        await session.goto(parse_url(self._form_url))

    async def _sign_out(self) -> None:
        """Signed in, a form that asks for the password may be one that deletes the account."""
        session = self._session
        await session.replace_tabs()
        await session.context.clear_cookies()
        await session.tab.cdp.send("Network.clearBrowserCache")
        for origin in self._login.origins:
            await session.tab.cdp.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})

    async def _tidy(self, earlier: list[Cookie]) -> None:
        """Other sites get their cookies back."""
        own = cookies_of(self._login, earlier)
        await storage_state.write_cookies(self._session.context, [each for each in earlier if each not in own])
        await forms.empty_passwords(self._session)

    async def _open_form(self, page: str) -> Form | None:
        """None if the site asks by a Basic challenge."""
        session, login = self._session, self._login
        saved, asked = self._store.get(self._name, login).sign_in, str(session.start_url)
        others = [url for url in (asked, *login.origins[:1]) if covers(login, url)]
        # The current address of the sign-in page may say where to go next.
        known = login.url or (saved.url if saved else "")
        candidates = [page, known] if is_sign_in_url(page, known) else [known, page]
        for url in dict.fromkeys(filter(None, (*candidates, *others))):
            response = session.tab.navigation.response
            if url != session.tab.page.url or not response or response.status_code == 401:
                session.begin_action()
                with suppress(UnsupportedContentError):
                    await session.goto(parse_url(url))
            if form := await forms.find_form_or_link(session, login):
                self._form_url = session.tab.page.url
                return form
            if self._signing_in.challenge:
                self._form_url = url
                return None
        raise NotFoundError(
            f"No sign-in form was found, so nothing was filled in. Set logins.{self._name}.url to the sign-in page. "
            f"{by_hand(self._name)}"
        )

    async def _send_and_check(self, form: Form) -> SignIn:
        session, login = self._session, self._login
        if not form.password:
            await self._send(form)
            if not ((found := await forms.find_form(session, login)) and found.password) or found.has_other_purpose:
                raise ProviderAuthError(await self._explained("The name was sent, but no password is asked for."))
            form = found
        before, password_page = await self._state(), session.tab.page.url
        await self._send(form)
        # A site refuses a code that was used already, and accepts the next one a little early.
        for steps_ahead in (0, 1):
            after = await self._next_form(form, before)
            if not (after and after.is_code_prompt) or after.has_other_purpose or self._status >= 500:
                break
            if not (login.totp_secret or login.totp_secret_env):
                asks = f"The site asks for a code. Set logins.{self._name}.totp_secret if it comes from an app."
                raise _UnfinishedError(await self._explained(asks))
            form = after
            await self._send(form, steps_ahead)
        else:
            after = await self._next_form(form, before)
        await self._check_no_refusal(after, password_page)
        await self._check_is_signed_in(before)
        open_pages = await storage_state.read_open_pages(session.context.pages, login)
        jar = cookies_of(login, await storage_state.read_cookies(session.context))
        storage = await storage_state.read_storage(session.context, login, open_pages)
        return SignIn.new(jar, storage, self._signing_in.tokens, self._form_url.partition("?")[0])

    async def _next_form(self, sent: Form, before: _State) -> Form | None:
        """A script that got a cookie or a token may keep its form on show for a moment."""
        ends, reply = time.monotonic() + _SECONDS_TO_MOVE_ON, self._reply
        while (form := await forms.find_form(self._session, self._login)) and time.monotonic() < ends:
            is_same = (form.password, form.code) == (sent.password, sent.code)
            if not (is_same and reply and reply.ok) or _REJECTED.search(self._verdict):
                break
            if not self._signing_in.tokens and await self._state() == before:
                break
            await asyncio.sleep(_POLL_S)
            await self._session.settle()
        return form

    async def _send(self, form: Form, steps_ahead: int = 0) -> None:
        session, login, signing_in = self._session, self._login, self._signing_in
        values = {form.name: login.username} if form.name and login.username else {}
        typed = {login.password.get_secret_value()}
        if form.password:
            values[form.password] = login.password.get_secret_value()
        if form.code and (login.totp_secret or login.totp_secret_env):
            require_secret(self._name, login, "totp_secret")
            totp = totp_of(login.totp_secret.get_secret_value())
            code = totp.at(int(time.time()) + steps_ahead * totp.interval)
            if len(form.code) not in (1, len(code)):
                raise _UnfinishedError(await self._explained(f"The site asks for a code of {len(form.code)} digits."))
            values |= dict(zip(form.code, code if len(form.code) > 1 else [code], strict=False))
            typed.add(code)
            self._store.learn(self._name, [code])
        if not values:
            raise NotConfiguredError(f"The page asks for a name. Set logins.{self._name}.username.")
        session.begin_action()
        signing_in.typed, signing_in.writes = Masker(frozenset(typed)), []
        signing_in.may_be_signed_in |= bool(form.password)
        signing_in.awaits_submission, page = True, session.tab.navigation.response
        fields = await forms.fill(session, form, self._name, values)
        if form.is_code_prompt:
            # Many prompts send themselves at the last digit.
            await session.settle()
        if not signing_in.writes and page is session.tab.navigation.response:
            await forms.submit(session, form, fields[-1])
            await session.settle()
        carrying = [each for each in signing_in.writes if signing_in.typed.finds(_body_of(each))]
        sent = next(iter(carrying[-1:] or signing_in.writes), None)
        was_slow = sent in session.activity.pending
        self._reply = await sent.response() if sent else None
        if was_slow:
            await session.settle()
        signing_in.awaits_submission = False
        if failure := session.failure or (None if self._reply else session.refused_write):
            raise failure

    @property
    def _status(self) -> int:
        """Of the answer to the form, or of the page that this led to, if that is a refusal."""
        status, landed = self._reply.status if self._reply else 0, self._session.tab.navigation.response
        is_refused = landed and 300 <= status < 400 and (landed.status_code in (401, 403) or landed.status_code >= 500)
        return landed.status_code if landed and (is_refused or not status) else status

    async def _check_no_refusal(self, form: Form | None, password_page: str) -> None:
        session, status = self._session, self._status
        if status >= 500 or status in _NO_VERDICT:
            cause = f"The site answered the sign-in with HTTP {status}."
            if _REJECTED.search(await self._said()):
                raise await self._rejected(cause)
            if status not in _NOT_REACHED:
                await self._store.update(self._name, self._login, self._count_unfinished)
            raise ProviderAuthError(await self._explained(cause))
        if form and not form.has_other_purpose and form.is_code_prompt:
            raise await self._rejected("The site refused the one-time code. Check its key and this machine's clock.")
        if status >= 400:
            raise await self._rejected(f"The site answered the sign-in with HTTP {status}.")
        has_sign_out = self._shows(SIGN_OUT)
        is_same_page = session.tab.page.url.partition("?")[0] == password_page.partition("?")[0]
        # A lone password field on another page confirms something else.
        is_asked_again = form and (SIGN_IN.fullmatch(form.label) or (form.password and (form.name or is_same_page)))
        if form and is_asked_again and not (form.has_other_purpose or has_sign_out):
            if not (self._reply or session.tab.page.url != password_page):
                raise ProviderAuthError(await self._explained("The form could not be sent."))
            raise await self._rejected("The site asks for the password again.")
        if _REJECTED.search(self._verdict) and not has_sign_out:
            raise await self._rejected("The site refused the sign-in.")
        if _UNFINISHED.search(_ADVICE.sub("", self._verdict) if has_sign_out else self._verdict) and self._is_short:
            raise _UnfinishedError(await self._explained("The site asks for a further step."))

    async def _check_is_signed_in(self, before: _State) -> None:
        """A refusal may set a cookie, and a success may keep the visitor's. In doubt, the form must be gone."""
        session, landed, offers_sign_in = self._session, self._session.tab.page.url, self._shows(SIGN_IN)
        if self._shows(SIGN_OUT) or (not offers_sign_in and (self._signing_in.tokens or await self._state() != before)):
            return
        if offers_sign_in:
            jar = cookies_of(self._login, await storage_state.read_cookies(session.context))
            new = [each for each in jar if (each["name"], each["value"]) not in before[0]]
            # A landing page may have the same links for everybody.
            if not self._is_short and (self._signing_in.tokens or any(any(secrets.in_cookie(each)) for each in new)):
                return
            failure: PortsideError = await self._rejected("The site still offers to sign in.")
        # "Sign out" may be in a closed menu.
        elif any(SIGN_OUT.fullmatch(str(label)) for label in await session.tab.page.evaluate(_LABELS)):
            return
        else:
            failure = _UnfinishedError(
                await self._explained("The site gave no cookie or token, and still has its form.")
            )
        await session.goto(parse_url(self._form_url))
        if await forms.find_form_or_link(session, self._login):
            raise failure
        await session.goto(parse_url(landed))

    def _shows(self, label: re.Pattern[str]) -> bool:
        return any(each.names and label.fullmatch(each.names[0]) for each in self._session.snapshot.controls)

    async def _state(self) -> _State:
        context, login = self._session.context, self._login
        jar = cookies_of(login, await storage_state.read_cookies(context))
        storage = await storage_state.read_open_pages(context.pages, login)
        items: dict[str, object] = {origin: each for origin, each in storage.items() if each.local or each.session}
        return sorted((each["name"], each["value"]) for each in jar), items

    @property
    def _is_short(self) -> bool:
        return sum(len(line.text) for line in self._session.snapshot.lines) <= _MAX_VERDICT_CHARS

    @property
    def _verdict(self) -> str:
        """The page's alerts, or all its words if they are few."""
        lines = self._session.snapshot.lines
        chosen = [line for line in lines if line.is_alert] or (lines if self._is_short else [])
        return " ".join(" ".join(part for line in chosen for part in line.parts if isinstance(part, str)).split())

    async def _said(self) -> str:
        said = self._verdict
        if self._reply and self._status >= 400 and "html" not in self._reply.headers.get("content-type", ""):
            with suppress(Error):
                answer = (await self._reply.body())[:20_000].decode(errors="replace")
                said = " ".join(dict.fromkeys((" ".join(answer.split()), said))).strip()
        return said

    async def _explained(self, cause: str) -> str:
        said = shortened(self._session.logins.masker.mask_text(await self._said()), 300)
        return " ".join(filter(None, (cause, said and f'It says: "{said}"', by_hand(self._name))))

    async def _rejected(self, cause: str) -> _RejectedError:
        return _RejectedError(f"{await self._explained(cause)} {not_retried(self._name)}")

    def _count_unfinished(self, record: Record) -> None:
        """A site may answer a wrong password late or with an error, which is no reason to send it for ever."""
        record.unfinished += 1
        if record.unfinished >= MAX_UNFINISHED:
            record.is_rejected = True
            record.failure = (
                f"The password was sent twice with no verdict. {not_retried(self._name)} {by_hand(self._name)}"
            )

    async def _remember(self, error: PortsideError) -> None:
        def change(record: Record) -> None:
            record.failure, record.is_rejected = str(error), isinstance(error, _RejectedError)

        await self._store.update(self._name, self._login, change)


def _body_of(request: Request) -> str:
    return (request.post_data_buffer or b"").decode(errors="replace")


def require_secret(name: str, login: Login, key: str) -> None:
    if not getattr(login, key):
        variable = getattr(login, VARIABLE_OF_SECRET[key])
        advice = f"Set {variable} where the service starts" if variable else f"Set logins.{name}.{key}"
        raise NotConfiguredError(f'The login "{name}" has no {key}. {advice}. {by_hand(name)}')
