"""Which requests a session may send, under the settings that opened it and those of the current call."""

from collections.abc import Sequence
from dataclasses import dataclass

from httpx2 import URL

from portside.api.errors import NotAllowedError
from portside.net.client import check_redirect
from portside.net.guard import Guard
from portside.net.urls import Address
from portside.settings import Settings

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


class RequestPolicy:
    def __init__(self, settings: Settings, guard: Guard, *, limits_methods: bool) -> None:
        """A page that is only rendered may POST whatever `http.methods` says, as many load their content so."""
        self._limits_methods = limits_methods
        self.settings = self._first_settings = settings
        self.guard = self.first_guard = guard

    def renew(self, settings: Settings, guard: Guard) -> None:
        self.settings, self.guard = settings, BothGuards.of(self.first_guard, guard)

    def check_method(self, method: str) -> None:
        is_limited = self._limits_methods and method not in _HARMLESS_METHODS
        if is_limited and any(method not in each.http.methods for each in self._both):
            raise NotAllowedError(f"Refused a {method[:20]} request. To allow it, add the method to http.methods.")

    def check_redirect(self, source: URL, target: URL, count: int) -> None:
        for settings in self._both:
            check_redirect(source, target, count, settings.network)

    @property
    def _both(self) -> tuple[Settings, Settings]:
        return self._first_settings, self.settings
