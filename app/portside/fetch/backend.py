"""What every backend has."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from portside.api.errors import DisabledError, NotConfiguredError
from portside.call.call import Call, Target
from portside.net.response import Response
from portside.settings import Settings


@dataclass(frozen=True)
class Backend:
    # The response's body counts against the bound on memory until the block is left.
    open: Callable[[Target, Call], AbstractAsyncContextManager[Response]]
    # The deadline of a call that names this backend and gives none.
    timeout_ms: Callable[[Settings], int] = lambda settings: settings.fetch.timeout_ms
    # Given the settings and the environment, it raises NotConfiguredError or DisabledError if something is missing.
    check_ready: Callable[[Settings, Mapping[str, str]], object] = lambda settings, environ: None
    # Another service gets the page. Its timeout also caps its step of an escalation.
    is_provider: bool = False

    def can_work(self, settings: Settings, environ: Mapping[str, str]) -> bool:
        try:
            self.check_ready(settings, environ)
        except (NotConfiguredError, DisabledError):
            return False
        return True
