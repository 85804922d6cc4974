"""The ways to get a page, by the name that `backend` gives them."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from operator import attrgetter

from portside.api.errors import DisabledError, NotConfiguredError
from portside.browser.locate import find_browser
from portside.call.call import Call, Target
from portside.fetch.direct import open_direct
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


@asynccontextmanager
async def _open_browser(target: Target, call: Call) -> AsyncIterator[Response]:
    from portside.browser.render import render

    if response := await render(call, target):
        yield replace(response, engine="browser")
        return
    # The site called a file HTML.
    async with open_direct(replace(target, validators={}), call) as response:
        yield replace(response, engine="browser")


def _provider(name: str) -> Backend:
    """Its module in `providers` is imported on first use."""
    module = f"portside.providers.{name}"

    @asynccontextmanager
    async def open_page(target: Target, call: Call) -> AsyncIterator[Response]:
        yield await import_module(module).scrape(call, target)

    return Backend(
        open_page,
        attrgetter(f"{name}.timeout_ms"),
        lambda settings, environ: import_module(module).check_ready(settings),
        is_provider=True,
    )


BACKENDS = {
    "browser": Backend(_open_browser, check_ready=lambda settings, environ: find_browser(settings.browser, environ)),
    "crawl4ai": _provider("crawl4ai"),
    "crw": _provider("crw"),
    "direct": Backend(open_direct),
}
