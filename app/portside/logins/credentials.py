"""What the stored logins add to a request, what they forbid, and what they hide. Each hop is judged by itself."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import httpx2
from httpx2 import URL
from pydantic import SecretStr

from portside.api.errors import InvalidUrlError, NotAllowedError
from portside.logins import basic_auth, secrets
from portside.logins.masking import Masker
from portside.logins.store import OriginStorage, Record, SignIn, SignInStore
from portside.net import cookies
from portside.net.client import Send
from portside.net.guard import Guard
from portside.net.urls import origin_of, parse_url
from portside.settings.logins import Login, Logins

READING_METHODS = ("GET", "HEAD")
# Many frameworks take the method from one of these.
_METHOD_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")


def covers(login: Login, url: URL | str) -> bool:
    origin = _origin(str(url))
    return origin is not None and origin in map(_origin, login.origins)


def cookies_of(login: Login, jar: Iterable[cookies.Cookie]) -> list[cookies.Cookie]:
    """Those that go to any of its origins."""
    hosts = [origin[1] for origin in map(_origin, login.origins) if origin]
    return [cookie for cookie in jar if any(cookies.matches_host(cookie, host) for host in hosts)]


def writing_method(method: str, headers: Mapping[str, str]) -> str | None:
    methods = [method, *(value for name, value in headers.items() if name.lower() in _METHOD_OVERRIDES)]
    return next((each for each in methods if each.upper() not in READING_METHODS), None)


def write_refused(name: str, method: str, url: URL | str) -> NotAllowedError:
    return NotAllowedError(
        f'Refused {method[:30]} {str(url).partition("?")[0][:200]}: the login "{name}" is for reading. '
        f"To allow changes, a person can set logins.{name}.write to true."
    )


@dataclass(frozen=True)
class Credentials:
    logins: Logins
    store: SignInStore
    may_send_passwords: bool = True

    def at(self, url: URL | str) -> Logins:
        return {name: login for name, login in self.logins.items() if covers(login, url)}

    def sending_headers(self, url: URL | str, *, has_authorization: bool) -> Logins:
        """The first login that has headers for `url`. They include its password, if the origin took that by Basic."""
        for name, login in self.at(url).items():
            is_basic = self.may_send_passwords and login.password and not has_authorization
            if is_basic and basic_auth.is_accepted(self.store.sign_in(name, login), parse_url(str(url))):
                headers = {"Authorization": SecretStr(secrets.basic_authorization(login)), **login.headers}
                return {name: login.model_copy(update={"headers": headers})}
            if login.headers:
                return {name: login}
        return {}

    def saved_at(self, url: URL | str) -> dict[str, SignIn]:
        """The saved sign-in that is used for `url`, if there is one. Of several, it is the first."""
        saved = ((name, self.store.sign_in(name, login)) for name, login in self.at(url).items())
        return next(({name: sign_in} for name, sign_in in saved if sign_in), {})

    def sign_in_ids(self) -> list[str]:
        return [found.id for name, login in self.logins.items() if (found := self.store.sign_in(name, login))]

    def masker(self, names: Iterable[str]) -> Masker:
        logins = {name: self.logins[name] for name in names if name in self.logins}
        found = frozenset().union(*(self.store.secrets(name, login) for name, login in logins.items()))
        return Masker(found, finds_tokens=bool(logins))

    def learn_cookies(self, names: Iterable[str], jar: list[cookies.Cookie]) -> None:
        for name in names:
            own = cookies_of(self.logins[name], jar)
            self.store.learn(name, (secret for cookie in own for secret in secrets.in_cookie(cookie)))

    async def send(self, request: httpx2.Request, guard: Guard, send: Send, *, in_session: bool) -> httpx2.Response:
        """One direct hop, with its login's headers and saved cookies. A session has added its own cookies."""
        if not (here := self.at(request.url)):
            return await send(request, guard)
        saved = {} if in_session else self.saved_at(request.url)
        sender = self.sending_headers(request.url, has_authorization="authorization" in request.headers)
        in_force = [*sender, *saved] or ([] if any(login.write for login in here.values()) else here)
        for name in in_force:
            if (method := writing_method(request.method, request.headers)) and not here[name].write:
                raise write_refused(name, method, request.url)
        for sign_in in saved.values():
            cookies.add_to_request(request, sign_in.cookies)
        for login in sender.values():
            _add_headers(request, login)
        response = await send(request, guard)
        try:
            self.learn_cookies(here, renewed := cookies.set_by(response, request.url))
            for name, sign_in in saved.items() if renewed else ():
                self.learn_cookies([name], sign_in.cookies)
                await self.save_changes(name, sign_in.id, renewed)
            return await self._answer_challenge(request, response, guard, send)
        except BaseException:
            await response.aclose()
            raise

    async def _answer_challenge(
        self, request: httpx2.Request, response: httpx2.Response, guard: Guard, send: Send
    ) -> httpx2.Response:
        """The response to the request with the password, if this one asks for it and may have it."""
        realm, url = basic_auth.realm_of(response.status_code, response.headers), request.url
        if realm is None or not self.may_send_passwords:
            return response
        for name, login in self.at(url).items():
            if request.headers.get("authorization") == secrets.basic_authorization(login):
                await basic_auth.on_challenged_again(self.store, name, login, url, realm)
            elif login.password and "authorization" not in request.headers:
                if (method := writing_method(request.method, request.headers)) and not login.write:
                    raise write_refused(name, method, url)
                async with self.store.signing_in(name, login):
                    if not basic_auth.why_blocked(self.store.get(name, login)):
                        await response.aclose()
                        jar = cookies.set_by(response, url)
                        return await basic_auth.answer(
                            self.store, name, login, request, realm, lambda again: send(again, guard), jar
                        )
        return response

    async def save_changes(
        self, name: str, sign_in_id: str, renewed: list[cookies.Cookie], storage: dict[str, OriginStorage] | None = None
    ) -> None:
        """Only changes are merged in, so that no process undoes another's. A forgotten sign-in stays forgotten."""

        def change(record: Record) -> None:
            if record.sign_in and record.sign_in.id == sign_in_id:
                record.sign_in.cookies = cookies.merge(record.sign_in.cookies, renewed)
                record.sign_in.storage |= storage or {}

        await self.store.update(name, self.logins[name], change)


def _add_headers(request: httpx2.Request, login: Login) -> None:
    """The caller's own headers win, but for the defaults that every request has."""
    for name, secret in login.headers.items():
        if name.lower() == "cookie" and name in request.headers:
            # A cookie that the site has renewed replaces the stored one.
            request.headers[name] = cookies.merge_cookies(secret.get_secret_value(), request.headers[name])
        elif name.lower().startswith(("accept", "user-agent")) or name not in request.headers:
            request.headers[name] = secret.get_secret_value()


@lru_cache(maxsize=256)
def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        return origin_of(parse_url(url))
    except InvalidUrlError:
        return None
