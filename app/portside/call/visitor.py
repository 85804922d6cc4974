"""Who a call reads as, when it names a browser session."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import httpx2
from httpx2 import URL

from portside.net.guard import Guard


class Visitor(Protocol):
    # The call gave no URL, so it reads the session's page as it stands.
    in_place: bool

    async def send(self, request: httpx2.Request, guard: Guard) -> httpx2.Response:
        """One hop, with the session's cookies."""

    async def visit(self, call: Any, url: URL, read: Callable[[Any], Awaitable[Any]]) -> Any:
        """As `browser.tab.visit`, in a tab of the session."""
