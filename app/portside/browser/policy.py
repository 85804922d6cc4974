"""Which requests a session may send, under the settings that opened it and those of the current call."""

from collections.abc import Sequence
from dataclasses import dataclass

from httpx2 import URL

from portside.api.errors import NotAllowedError
from portside.browser.credentials import Event, method_of
from portside.net.client import check_redirect
from portside.net.guard import Guard
from portside.net.logins import check_reads_only, covers, with_headers
from portside.net.urls import Address
from portside.settings import Settings
from portside.settings.logins import Login
from portside.settings.secrets import shows_login

_HARMLESS_METHODS = ("GET", "HEAD", "OPTIONS")


@dataclass(frozen=True, kw_only=True)
class BothGuards(Guard):
    """Admits what it would admit alone, if `other` does too."""

    other: Guard

    @classmethod
    def of(cls, first: Guard, second: Guard) -> Guard:
        return first if first == second else cls(**vars(first), other=second)

    def check_host(self, host: str, port: int) -> None:
        super().check_host(host, port)
        self.other.check_host(host, port)

    def admit(self, host: str, port: int, addresses: Sequence[Address]) -> list[Address]:
        return self.other.admit(host, port, super().admit(host, port, addresses))


@dataclass
class SigningIn:
    """While it lasts, a login that is for reading may send its form."""

    name: str
    is_password_sent: bool = False
    # The page behind the form has come, and what its scripts send is no part of signing in.
    has_landed: bool = False


class RequestPolicy:
    def __init__(self, settings: Settings, guard: Guard, *, limits_methods: bool) -> None:
        """A page that is only rendered may POST whatever `http.methods` says, as many load their content so."""
        self._limits_methods = limits_methods
        self.settings = self._first_settings = settings
        self.guard = self.first_guard = guard
        # The logins whose password or headers the session has been given, as they then were.
        self.used: dict[str, Login] = {}
        # By login, the page on which it signed in, or "" if it was turned away.
        self.signed_in: dict[str, str] = {}
        self.signing_in: SigningIn | None = None
        # The login whose password may still stand in a field.
        self.filled_in: Login | None = None

    def renew(self, settings: Settings, guard: Guard) -> None:
        self.settings, self.guard = settings, BothGuards.of(self.first_guard, guard)

    def changed_login(self, settings: Settings) -> str | None:
        """One that is no longer what the session was given. Its old secrets would not be hidden."""
        for name, was in self.used.items():
            if name not in settings.logins or settings.logins[name].model_copy(update={"write": was.write}) != was:
                return name
        return None

    def check(self, event: Event) -> None:
        """Raises if a paused request may not go on."""
        request, method = event["request"], method_of(event)
        url, logins = request["url"], self.settings.logins
        is_limited = self._limits_methods and method not in _HARMLESS_METHODS
        if is_limited and any(method not in each.http.methods for each in self._both):
            raise NotAllowedError(f"Refused a {method[:20]} request. To allow it, add the method to http.methods.")
        in_force = {name: logins[name] for name in self.signed_in} | with_headers(logins, url)
        if self.signing_in:
            login = logins[self.signing_in.name]
            if not covers(login, url):
                self._check_carries_no_password(event, self.signing_in.name)
            # An identity provider hands over to the site with a form that sends itself.
            elif not self.signing_in.has_landed or _is_handover(event):
                in_force = {}
        check_reads_only(in_force, method, url, request["headers"])
        self.used |= with_headers(logins, url)

    def check_orphan(self, event: Event) -> None:
        """For a request whose frame has gone, and which may be this session's."""
        check_reads_only(self.settings.logins, method_of(event), event["request"]["url"], event["request"]["headers"])

    def on_new_page(self) -> None:
        if self.signing_in:
            self.signing_in.has_landed = self.signing_in.is_password_sent

    def check_redirect(self, source: URL, target: URL, count: int) -> None:
        for settings in self._both:
            check_redirect(source, target, count, settings.network)

    @property
    def _both(self) -> tuple[Settings, Settings]:
        return self._first_settings, self.settings

    def _check_carries_no_password(self, event: Event, name: str) -> None:
        """A script can point the form elsewhere as it is sent, and a redirect can carry its body along."""
        request = event["request"]
        sent = f"{request['url'].partition('?')[2]} {request.get('postData', '')}"
        if shows_login(sent, self.settings.model_copy(update={"logins": {name: self.settings.logins[name]}})):
            raise NotAllowedError(
                f"Refused to send the password to {request['url'].partition('?')[0][:200]}: "
                f"it is not among logins.{name}.origins."
            )


def _is_handover(event: Event) -> bool:
    request = event["request"]
    return event["resourceType"] == "Document" and not request["url"].startswith(f"{request['headers'].get('Origin')}/")
