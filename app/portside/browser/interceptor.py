"""Pauses every request of one Chromium until the session that owns it has decided on it.

It covers the whole browser, since a page's own interception misses redirects, pop-ups and some workers.
"""

from contextlib import suppress
from typing import Protocol

from playwright.async_api import CDPSession, Error

from portside.api.errors import PortsideError
from portside.browser.credentials import Event, SessionLogins
from portside.browser.policy import RequestPolicy
from portside.net.forward_proxy import ForwardProxy

_PATTERNS = [{"requestStage": "Request"}, {"resourceType": "Document", "requestStage": "Response"}]


class RequestOwner(Protocol):
    context_id: str
    # The CDP target type of each frame or worker that has made a request. A tab's main frame is a "page".
    frames: dict[str, str]
    proxy: ForwardProxy
    policy: RequestPolicy
    logins: SessionLogins

    async def origin_of(self, frame_id: str) -> str | None: ...

    async def on_paused(self, event: Event, cdp: CDPSession) -> Event | None: ...


class Interceptor:
    def __init__(self, cdp: CDPSession, owners: set[RequestOwner]) -> None:
        self._cdp = cdp
        self._owners = owners

    async def enable(self) -> None:
        self._cdp.on("Fetch.requestPaused", self._on_paused)
        self._cdp.on("Fetch.authRequired", self._on_auth_required)
        await self._cdp.send("Fetch.enable", {"patterns": _PATTERNS, "handleAuthRequests": True})

    async def _on_paused(self, event: Event) -> None:
        with suppress(Error):
            try:
                owner = await self._owner_of(event["frameId"])
                # A beacon's frame may have gone. It could be any session's, so every policy applies.
                for each in () if owner else self._owners:
                    each.logins.check_orphan(event)
                overrides = await owner.on_paused(event, self._cdp) if owner else {}
            except PortsideError:
                overrides = None
            if overrides is None:
                await self._cdp.send("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": "Aborted"})
            else:
                command = "Fetch.fulfillRequest" if "responseCode" in overrides else "Fetch.continueRequest"
                await self._cdp.send(command, {"requestId": event["requestId"], **overrides})

    async def _owner_of(self, frame_id: str) -> RequestOwner | None:
        if known := next((owner for owner in self._owners if frame_id in owner.frames), None):
            return known
        try:
            target = (await self._cdp.send("Target.getTargetInfo", {"targetId": frame_id}))["targetInfo"]
        except Error:
            # A frame in its parent's process is not a target.
            target = {}
        for owner in list(self._owners):
            if (
                target["browserContextId"] == owner.context_id
                if target
                else await owner.origin_of(frame_id) is not None
            ):
                owner.frames[frame_id] = target.get("type", "iframe")
                return owner
        return None

    async def _on_auth_required(self, event: Event) -> None:
        """Each proxy gets its own password. A site gets none here, since Chromium would reuse it for any page."""
        challenge, answer = event["authChallenge"], {"response": "CancelAuth"}
        for proxy in (owner.proxy for owner in self._owners):
            if (challenge.get("source"), challenge["origin"]) == ("Proxy", proxy.url):
                answer = {"response": "ProvideCredentials", "username": proxy.username, "password": proxy.password}
        with suppress(Error):
            if challenge.get("source") != "Proxy" and (owner := await self._owner_of(event["frameId"])):
                await owner.logins.on_challenge(event)
        with suppress(Error):
            await self._cdp.send(
                "Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": answer}
            )
