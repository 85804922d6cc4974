"""Who a call reads as, when it names a browser session."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from httpx2 import URL

from portside.net.client import Send


class Visitor(Protocol):
    # The call gave no URL, so it reads the session's page as it stands.
    in_place: bool

    def sending(self, send: Send) -> Send:
        """`send`, with the session's cookies and under its guard too."""

    async def visit(self, call: Any, url: URL, read: Callable[[Any], Awaitable[Any]]) -> Any:
        """As `browser.tab.visit`, in a tab of the session."""
