"""Stored logins in one browser session: which requests carry them, which writes they forbid, and what they earn."""

import asyncio
import re
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx2
from httpx2 import URL
from playwright.async_api import BrowserContext, Error, Page, Request, Response

from portside.api.errors import NotAllowedError
from portside.browser import storage_state
from portside.browser.noise import host_and_path, may_be_beacon
from portside.call.call import Call
from portside.call.image_check import shows_secret
from portside.logins import basic_auth, secrets
from portside.logins.credentials import READING_METHODS, cookies_of, covers, write_refused, writing_method
from portside.logins.masking import Masker
from portside.logins.store import OriginStorage, SignIn
from portside.net import cookies
from portside.net.urls import host_of, parse_url, same_site
from portside.settings.logins import Login, Logins

Event = dict[str, Any]

# The further requests of a sign-in, such as the exchange of a code for a token.
_SIGN_IN_PATH = re.compile(
    r"/(?:o?auth2?|authn|authenticate|authorize|token|log[-_]?in|sign[-_]?in|sso|saml2?|acs|callback|idx|[m2]fa|t?otp"
    r"|challenge|session)/?$",
    re.IGNORECASE,
)
_RENEWAL_PATH = re.compile(
    r"/(?:(?:o?auth2?|token|session|jwt)[-_/]?(?:refresh|renew)|(?:refresh|renew)[-_]?(?:token|session))/?$",
    re.IGNORECASE,
)
_ALL_TEXT = """function textOf(given) {
  const root = given ?? document;
  const inner = (each) => each.shadowRoot ? textOf(each.shadowRoot) : each.type === "password" ? "" : each.value;
  const outer = [...root.children].map((each) => each.innerText ?? each.textContent);
  return [...outer, ...[...root.querySelectorAll("*")].map(inner)].join(" ");
}"""
_MAX_REPLY_BYTES = 200_000
_SECONDS_TO_LEARN = 2


def method_of(event: Event) -> str:
    """A preflight counts as the request that it asks about, which then never follows a refusal."""
    request = event["request"]
    asked = request["headers"].get("Access-Control-Request-Method") if request["method"] == "OPTIONS" else None
    return str(asked or request["method"])


@dataclass
class SigningIn:
    """While it lasts, the session sends no login's headers, and may send this login's sign-in."""

    name: str
    # Finds the password and the code, once they are filled in.
    typed: Masker = field(default_factory=Masker)
    # The password has been sent, so the site may take any further request as the user's.
    may_be_signed_in: bool = False
    # A form was just sent. Its request may hold only a hash of the password.
    awaits_submission: bool = False
    # Since the last form was filled in.
    writes: list[Request] = field(default_factory=list)
    # The secrets in its replies.
    tokens: set[str] = field(default_factory=set)
    # The URL and the realm of the last Basic challenge from its origins.
    challenge: tuple[URL, str] | None = None

    def includes(self, event: Event) -> bool:
        """Whether a write to the login's origins is part of the sign-in."""
        request = event["request"]
        if not self.may_be_signed_in or request["method"] == "OPTIONS":
            return True
        is_first = self.awaits_submission and not may_be_beacon(request["url"])
        # An identity provider hands over to the site with a form that sends itself.
        origin = request["headers"].get("Origin", "null")
        is_handover = event["resourceType"] == "Document" and not request["url"].startswith(f"{origin}/")
        is_further = request["method"] == "POST" and _SIGN_IN_PATH.search(host_and_path(request["url"])[1])
        self.awaits_submission &= not is_first
        return is_first or self.typed.finds(_sent(event)) or (is_handover and origin != "null") or bool(is_further)


class SessionLogins:
    context: BrowserContext

    def __init__(self, call: Call) -> None:
        # The logins whose origins the session has asked. Their secrets are masked.
        self.touched: set[str] = set()
        # The logins whose credentials it was given, as they then were. Their `write` applies.
        self.used: Logins = {}
        self.signing_in: SigningIn | None = None
        # By login, the page on which this session signed in.
        self.signed_in_at: dict[str, str] = {}
        # The login whose password may still stand in a field.
        self.filled_in: Login | None = None
        # The call itself starts the next navigation.
        self.expects_navigation = False
        # No step has acted on the page since the call opened it, so what it sends is its own doing.
        self.may_renew = False
        # Each saved sign-in as it was when the context and the file last agreed.
        self._synced: dict[str, SignIn] = {}
        self._own_navigation = self._deferred = ""
        # The ids of the latest requests that were given a password by HTTP Basic, with their login's name.
        self._with_password: deque[tuple[str, str]] = deque(maxlen=1000)
        self._learning: set[asyncio.Task[None]] = set()
        self.renew(call)

    def renew(self, call: Call) -> None:
        self.credentials, self._call = call.credentials, call
        call.touched_logins |= self.touched

    def watch(self, context: BrowserContext) -> None:
        self.context = context
        context.on("request", self._on_request)
        context.on("response", self._on_response)

    @property
    def masker(self) -> Masker:
        return self.credentials.masker(self.touched)

    @property
    def read_only(self) -> Logins:
        """The logins in use that forbid writes."""
        return {name: login for name, login in self.credentials.logins.items() if name in self.used and not login.write}

    def why_stale(self, call: Call) -> str | None:
        """The session must end once a login that it holds is no longer the user's."""
        for name, was in self.used.items():
            login = call.settings.logins.get(name)
            if not login or login.model_copy(update={"write": was.write}) != was:
                return f'the login "{name}", which it used, was changed'
            if name in self._synced and not call.shared.sign_ins.get(name, login).sign_in:
                return f'the sign-in of "{name}", which it used, was forgotten'
        return None

    def touch(self, url: URL | str) -> Logins:
        here = self.credentials.at(url)
        self.touched.update(here)
        self._call.touched_logins.update(here)
        return here

    async def load(self, url: URL | str, *, is_paused: bool = False) -> SignIn | None:
        """Brings the context up to date with the saved sign-in for `url`."""
        here, store = self.touch(url), self.credentials.store
        # The account that a login step chose stays.
        for name in sorted(here, key=lambda name: name not in self._synced) if not self.signing_in else ():
            saved, synced = store.get(name, here[name]).sign_in, self._synced.get(name)
            if not saved or (saved.is_empty and not synced):
                continue
            is_new = not synced or synced.id != saved.id
            if is_new and is_paused and saved.storage:
                self._deferred = str(url)
                return None
            self.used[name], self._synced[name] = here[name], saved
            if not synced or is_new:
                await storage_state.restore(self.context, saved)
            elif renewed := cookies.changes(synced.cookies, saved.cookies):
                await storage_state.write_cookies(self.context, renewed)
            return saved
        return None

    def take_deferred(self) -> URL | None:
        """A URL to open again: a redirect led to it, and storage cannot be loaded while a navigation is paused."""
        url, self._deferred = self._deferred, ""
        return parse_url(url) if url else None

    async def sync(self, pages: list[Page]) -> None:
        """Learns the secrets that the session has earned, and saves what the site has renewed."""
        logins = {name: login for name, login in self.credentials.logins.items() if name in self.touched}
        if not logins:
            return
        if self._learning:
            await asyncio.wait(self._learning, timeout=_SECONDS_TO_LEARN)
        self.credentials.learn_cookies(logins, jar := await storage_state.read_cookies(self.context))
        for name, login in logins.items():
            storage = await storage_state.read_open_pages(pages, login)
            self.credentials.store.learn(name, (secret for each in storage.values() for secret in each.secrets()))
            if name in self._synced and not self.signing_in:
                await self._save_changes(name, cookies_of(login, jar), storage)

    def begin_sign_in(self, name: str) -> SigningIn:
        """The session's cookies go, and with them any other account at the same origins."""
        login = self.credentials.logins[name]
        replaced = {other for origin in login.origins for other, each in self.touch(origin).items() if not each.headers}
        self.used = {other: each for other, each in self.used.items() if other not in replaced} | {name: login}
        self._synced.clear()
        self.may_renew = True
        self.signing_in = SigningIn(name)
        return self.signing_in

    def signed_in(self, name: str, sign_in: SignIn) -> None:
        self._synced[name], self.signed_in_at[name] = sign_in, sign_in.url

    def is_saved(self, cookie: cookies.Cookie) -> bool:
        return any(cookies.holds(sign_in.cookies, cookie) for sign_in in self._synced.values())

    def has_signed_in(self, name: str) -> bool:
        return name in self._synced

    async def authorize(
        self, event: Event, initiators: Callable[[], Awaitable[list[str]]], *, is_main_frame: bool
    ) -> Event:
        """The one check of a paused request. Returns the overrides with which it goes on, or raises.

        `initiators` gives the URLs or origins of the pages that may have started it.
        """
        request, is_own = event["request"], is_main_frame and self._is_own_navigation(event)
        here = self.touch(url := request["url"])
        headers = {key.lower(): value for key, value in request["headers"].items()}
        has_own = "authorization" in headers
        sender = {} if self.signing_in else self.credentials.sending_headers(url, has_authorization=has_own)
        if is_own and "redirectedRequestId" in event:
            await self.load(url, is_paused=True)
        if (signing_in := self.signing_in) and signing_in.name not in here and signing_in.typed.finds(_sent(event)):
            # A script can point the form elsewhere as it is sent, and a redirect can carry its body along.
            raise NotAllowedError(
                f"Refused to send the password to {url.partition('?')[0][:200]}: "
                f"it is not among logins.{signing_in.name}.origins."
            )
        await self.check_write(event, sender)
        for name in here.keys() & self.used:
            self.credentials.store.learn(name, secrets.in_request_headers(request["headers"]))
        for name, login in sender.items():
            if is_own or ((pages := await initiators()) and all(covers(login, page) for page in pages)):
                self.used[name] = here[name]
                headers |= {key.lower(): secret.get_secret_value() for key, secret in login.headers.items()}
                if headers.get("authorization") == secrets.basic_authorization(login):
                    self._with_password.append((event["requestId"], name))
                # Chromium forgets them at a redirect.
                return {"headers": [{"name": key, "value": value} for key, value in headers.items()]}
        return {}

    async def on_challenge(self, event: Event) -> None:
        challenge, url = event["authChallenge"], parse_url(event["request"]["url"])
        for name, login in self.credentials.at(url).items() if challenge["scheme"].lower() == "basic" else ():
            if (event["requestId"], name) in self._with_password:
                await basic_auth.on_challenged_again(self.credentials.store, name, login, url, challenge["realm"])
            elif self.signing_in and self.signing_in.name == name and event["request"]["method"] == "GET":
                self.signing_in.challenge = url, challenge["realm"]

    async def check_write(self, event: Event, sender: Logins | None = None) -> None:
        """Refuses a write that a read-only login's origin, cookie or token would make the user's."""
        url, method = event["request"]["url"], writing_method(method_of(event), event["request"]["headers"])
        read_only = self.read_only | {name: login for name, login in (sender or {}).items() if not login.write}
        if not (method and read_only):
            return
        here = self.credentials.at(url)
        if self.signing_in and self.signing_in.name in here and self.signing_in.includes(event):
            return
        if self._is_renewal(event, here):
            return
        # Two applications on one host share cookies, and a person may have opened one of them for writing.
        is_opened = any(login.write for login in here.values())
        for name, login in read_only.items():
            if name in here or (not is_opened and await self._acts_as(name, login, event)):
                raise write_refused(name, method, url)

    def check_orphan(self, event: Event) -> None:
        """For a request whose frame has gone, and which may be this session's. Cookies stay within a site."""
        request = event["request"]
        if method := writing_method(method_of(event), request["headers"]):
            for name, login in self.read_only.items():
                if any(same_site(parse_url(request["url"]), parse_url(origin)) for origin in login.origins):
                    raise write_refused(name, method, request["url"])

    def _is_renewal(self, event: Event, here: Logins) -> bool:
        """Many applications trade a refresh token for an access token as they load, and show nothing without."""
        request = event["request"]
        if not (self.may_renew and method_of(event) == "POST" and event["resourceType"] != "Document"):
            return False
        if writing_method("GET", request["headers"]) or not (self.signing_in or here.keys() & self._synced):
            return False
        return bool(here) and _renews_token(request["url"], request.get("postData", ""))

    async def _acts_as(self, name: str, login: Login, event: Event) -> bool:
        """Whether a request to another origin has the login's cookie or token."""
        # A socket's address may hold a ticket that we cannot recognise.
        if event["resourceType"] == "WebSocket" and any(covers(login, page.url) for page in self.context.pages):
            return True
        host, jar = host_of(parse_url(event["request"]["url"])), await storage_state.read_cookies(self.context)
        if any(cookies.matches_host(cookie, host) for cookie in cookies_of(login, jar)):
            return True
        await self.sync(self.context.pages if event["resourceType"] != "Document" else [])
        known = Masker(self.credentials.masker([name]).secrets)
        return known.finds(f"{_sent(event)} {' '.join(event['request']['headers'].values())}")

    async def check_shows_no_secret(self, page: Page) -> None:
        for frame in page.frames if self.touched else ():
            # A frame with no URL has not loaded, and would never answer.
            if frame.url and not frame.is_detached() and self.masker.finds(await frame.evaluate(_ALL_TEXT)):
                raise shows_secret()

    def check_selector(self, selector: str) -> None:
        if self.touched and re.search(r"[~|^$*](?:/\*.*\*/)?=", selector, re.DOTALL):
            raise NotAllowedError(
                "On a login's site, waitFor may not match a part of an attribute, which could spell out a secret. "
                "Use an id, a class or a whole value."
            )

    def _is_own_navigation(self, event: Event) -> bool:
        """Whether the call started it, or it is a redirect of one that the call started."""
        if "redirectedRequestId" in event:
            is_own = bool(event["redirectedRequestId"] == self._own_navigation)
        else:
            is_own, self.expects_navigation = self.expects_navigation, False
        if is_own:
            self._own_navigation = event["requestId"]
        return is_own

    async def _save_changes(self, name: str, jar: list[cookies.Cookie], open_pages: dict[str, OriginStorage]) -> None:
        synced, storage = self._synced[name], {}
        # Applications on one host share a jar, but each login keeps its own.
        jar = [cookie for cookie in jar if cookies.holds(synced.cookies, cookie) or not self.is_saved(cookie)]
        for origin, now in open_pages.items():
            was = synced.storage.get(origin, OriginStorage())
            # Another tab has no session storage of its own, which is no reason to drop the saved one.
            if (now := was.model_copy(update={"local": now.local, "session": now.session or was.session})) != was:
                storage[origin] = now
        if (renewed := cookies.changes(synced.cookies, jar)) or storage:
            self._synced[name] = synced.model_copy(update={"cookies": jar, "storage": synced.storage | storage})
            await self.credentials.save_changes(name, synced.id, renewed, storage)

    def _on_request(self, request: Request) -> None:
        is_write = request.method not in (*READING_METHODS, "OPTIONS") and not may_be_beacon(request.url)
        if self.signing_in and is_write and self.signing_in.name in self.credentials.at(request.url):
            self.signing_in.writes.append(request)

    def _on_response(self, response: Response) -> None:
        if response.request.resource_type in ("document", "xhr", "fetch") and self.credentials.at(response.url):
            self._learning.add(task := asyncio.create_task(self._learn_from(response, self.signing_in)))
            task.add_done_callback(self._learning.discard)

    async def _learn_from(self, response: Response, signing_in: SigningIn | None) -> None:
        """A cookie may be replaced before the next `sync`, and a sign-in's tokens may never be stored."""
        with suppress(Error):
            lines = [(b"Set-Cookie", line.encode()) for line in await response.header_values("set-cookie")]
            jar = cookies.set_by(httpx2.Response(200, headers=lines), parse_url(response.url))
            self.credentials.learn_cookies(self.credentials.at(response.url), jar)
            is_json = "json" in response.headers.get("content-type", "")
            request, sent = response.request, (response.request.post_data_buffer or b"").decode(errors="replace")
            if is_json and request.method not in READING_METHODS and (signing_in or _renews_token(request.url, sent)):
                found = set(secrets.in_value("", (await response.body())[:_MAX_REPLY_BYTES].decode(errors="replace")))
                for name in self.credentials.at(response.url):
                    self.credentials.store.learn(name, found)
                if signing_in:
                    signing_in.tokens |= found


def _renews_token(url: str, body: str) -> bool:
    path = host_and_path(url)[1]
    return bool(_RENEWAL_PATH.search(path) or (path.rstrip("/").endswith(("/token", "/refresh")) and "refresh" in body))


def _sent(event: Event) -> str:
    request = event["request"]
    return f"{request['url'].partition('?')[2]} {request.get('postData', '')[:_MAX_REPLY_BYTES]}"
