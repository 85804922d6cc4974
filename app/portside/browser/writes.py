"""Ends the reuse of an origin's pages when a browse session writes to it."""

from playwright.async_api import Page, Request, WebSocket

from portside.net.client import SAFE_METHODS
from portside.store.freshness import Freshness


def watch_writes(first_page: Page, freshness: Freshness) -> None:
    """The page's own origin counts too, since an application's API often has another."""

    async def on_request(request: Request) -> None:
        if request.method not in SAFE_METHODS:
            await freshness.record_write(
                request.url, request.headers.get("origin", ""), *(page.url for page in context.pages)
            )

    def watch_sockets(page: Page) -> None:
        def on_socket(socket: WebSocket) -> None:
            socket.on("framesent", lambda _: freshness.record_write(page.url))

        page.on("websocket", on_socket)

    context = first_page.context
    context.on("request", on_request)
    # A fetch between the request and its reply may have stored the old page.
    context.on("requestfinished", on_request)
    context.on("page", watch_sockets)
    watch_sockets(first_page)
