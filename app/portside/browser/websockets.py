"""Checks the messages that a session's pages and workers send on WebSockets. Chromium pauses none of them."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import CDPSession, Error, WebSocketRoute

from portside import timeouts
from portside.api.errors import PortsideError
from portside.browser.credentials import Event, SessionLogins
from portside.logins.credentials import write_refused

_METHOD = "a WebSocket message to"
_NO_STREAMS = "delete globalThis.WebSocketStream"
_DROP_MESSAGES = f"""{_NO_STREAMS};
globalThis.firstMessage = new Promise((sent) => (WebSocket.prototype.send = function () {{ sent(this.url); }}));"""
_PATCHED, _SENT = 1, 2
_SECONDS_TO_PATCH = 2


class WebSocketGuard:
    def __init__(self, logins: SessionLogins, on_refused: Callable[[Event, PortsideError], None]) -> None:
        self._logins = logins
        self._on_refused = on_refused
        self._is_installed = False
        self._cdp: CDPSession | None = None
        self._workers: set[str] = set()
        self._lock = asyncio.Lock()
        self._patched = asyncio.Event()

    async def install(self) -> None:
        """Before a navigation, since a redirect may lead to a login's origin. It applies to later documents."""
        if not self._is_installed and any(not login.write for login in self._logins.credentials.logins.values()):
            self._is_installed, context = True, self._logins.context
            await context.route_web_socket(lambda _: True, self._route)
            await context.add_init_script(_NO_STREAMS)

    async def patch_workers(self, context_id: str) -> None:
        """Before a tunnel opens. Playwright does not route a worker's sockets, so a worker sends nothing."""
        if not (self._logins.read_only and (browser := self._logins.context.browser)):
            return
        async with self._lock:
            with suppress(Error, TimeoutError):
                if not self._cdp:
                    self._cdp = await browser.new_browser_cdp_session()
                    self._cdp.on("Target.receivedMessageFromTarget", self._on_worker_reply)
                kinds = [{"type": "worker"}, {"type": "shared_worker"}]
                for target in (await self._cdp.send("Target.getTargets", {"filter": kinds}))["targetInfos"]:
                    if target.get("browserContextId") == context_id and target["targetId"] not in self._workers:
                        self._workers.add(target["targetId"])
                        await self._patch(self._cdp, target["targetId"])

    async def aclose(self) -> None:
        if self._cdp:
            with suppress(Error, TimeoutError):
                await timeouts.wait_for(self._cdp.detach(), _SECONDS_TO_PATCH)

    def _route(self, socket: WebSocketRoute) -> None:
        server, in_order = socket.connect_to_server(), asyncio.Lock()

        async def on_message(message: str | bytes) -> None:
            event = _event(socket.url, message if isinstance(message, str) else message.decode(errors="replace"))
            async with in_order:
                try:
                    await self._logins.check_write(event)
                except PortsideError as error:
                    self._on_refused(event, error)
                except Error:
                    return
                else:
                    server.send(message)

        tasks: set[asyncio.Task[None]] = set()

        def start(message: str | bytes) -> None:
            tasks.add(task := asyncio.create_task(on_message(message)))
            task.add_done_callback(tasks.discard)

        socket.on_message(start)

    async def _patch(self, cdp: CDPSession, target_id: str) -> None:
        session = await cdp.send("Target.attachToTarget", {"targetId": target_id})
        self._patched.clear()
        for number, expression in ((_PATCHED, f"{_DROP_MESSAGES} 0"), (_SENT, "firstMessage")):
            params = {"expression": expression, "awaitPromise": True}
            message = json.dumps({"id": number, "method": "Runtime.evaluate", "params": params})
            await cdp.send("Target.sendMessageToTarget", {**session, "message": message})
        await timeouts.wait_for(self._patched.wait(), _SECONDS_TO_PATCH)

    def _on_worker_reply(self, event: Event) -> None:
        reply = json.loads(event["message"])
        url = reply.get("result", {}).get("result", {}).get("value")
        if reply.get("id") == _PATCHED:
            self._patched.set()
        elif reply.get("id") == _SENT and isinstance(url, str):
            for name in self._logins.read_only:
                self._on_refused(_event(url, ""), write_refused(name, _METHOD, url))


def _event(url: str, message: str) -> Event:
    """A message in the form of a paused request. ws: becomes http:, and wss: https:."""
    request = {"method": _METHOD, "url": f"http{url.removeprefix('ws')}", "headers": {}, "postData": message}
    return {"resourceType": "WebSocket", "request": request}
