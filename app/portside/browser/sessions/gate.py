"""The sessions' browser, which holds every request until its session has decided on it.

It is done for the whole browser, since a page's own interception misses redirects, pop-ups and some workers.
"""

import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from playwright.async_api import CDPSession, Error

from portside.api.errors import PortsideError
from portside.browser.credentials import method_of
from portside.browser.launch import Chromium
from portside.browser.policy import Event
from portside.browser.pool import Browser
from portside.call.shared import Shared
from portside.net.logins import check_reads_only
from portside.settings.model import BrowserSettings

if TYPE_CHECKING:
    from portside.browser.sessions.session import Session

# So that sessions which follow each other closely do not each start a browser.
_LINGER_S = 1
_HELD = [{"requestStage": "Request"}, {"resourceType": "Document", "requestStage": "Response"}]


class SessionBrowser(Browser):
    def __init__(self, shared: Shared) -> None:
        super().__init__(shared, max_pages=sys.maxsize, idle_s=_LINGER_S)
        self.sessions: set[Session] = set()

    def _new_chromium(self) -> Chromium:
        return _GatedChromium(self.sessions)


class _GatedChromium(Chromium):
    _gate: CDPSession

    def __init__(self, sessions: set["Session"]) -> None:
        super().__init__(pictures=True)
        self._sessions = sessions

    async def start(self, settings: BrowserSettings, environ: Mapping[str, str], ca_file: str) -> None:
        await super().start(settings, environ, ca_file)
        try:
            async with self.answering():
                self._gate = await self.browser.new_browser_cdp_session()
                self._gate.on("Fetch.requestPaused", self._on_held)
                self._gate.on("Fetch.authRequired", self._on_challenge)
                await self._gate.send("Fetch.enable", {"patterns": _HELD, "handleAuthRequests": True})
        except (Error, TimeoutError):
            # No page may open without the gate.
            await self.stop()

    async def _on_held(self, event: Event) -> None:
        with suppress(Error):
            try:
                session = await self._owner(event["frameId"])
                onward = await session.decide(event) if session else self._decide_for_nobody(event)
            except PortsideError:
                onward = None
            if onward:
                await self._gate.send("Fetch.continueRequest", onward)
            else:
                await self._gate.send("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": "Aborted"})

    def _decide_for_nobody(self, event: Event) -> Event:
        """Its frame has gone, as with a beacon. It could be any session's, so every one's logins hold."""
        request = event["request"]
        for session in self._sessions:
            check_reads_only(session.rules.settings.logins, method_of(event), request["url"], request["headers"])
        return {"requestId": event["requestId"]}

    async def _owner(self, frame_id: str) -> "Session | None":
        if known := next((session for session in self._sessions if frame_id in session.frames), None):
            return known
        try:
            target = (await self._gate.send("Target.getTargetInfo", {"targetId": frame_id}))["targetInfo"]
        except Error:
            target = {}
        for session in list(self._sessions):
            if (
                target["browserContextId"] == session.context_id
                if target
                else await session.origin_of(frame_id) is not None
            ):
                session.frames[frame_id] = target.get("type", "iframe")
                return session
        return None

    async def _on_challenge(self, event: Event) -> None:
        """Each proxy gets its own password. A site that asks for one gets none."""
        challenge, answer = event["authChallenge"], {"response": "CancelAuth"}
        for proxy in (session.proxy for session in self._sessions):
            if (challenge.get("source"), challenge["origin"]) == ("Proxy", proxy.url):
                answer = {"response": "ProvideCredentials", "username": proxy.username, "password": proxy.password}
        with suppress(Error):
            await self._gate.send(
                "Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": answer}
            )
