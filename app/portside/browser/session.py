"""A browser context with its proxy, its request policy and its tabs. A render is a session of one call."""

from base64 import b64encode
from collections import Counter
from contextlib import AsyncExitStack, suppress
from functools import partial

from httpx2 import URL
from playwright.async_api import BrowserContext, CDPSession, Error, Page, Request

from portside.api.errors import InvalidUrlError, PortsideError, UnreachableError
from portside.browser import storage_state
from portside.browser.credentials import Event, SessionLogins, method_of
from portside.browser.navigation import Navigation, OnEnd
from portside.browser.network_activity import NetworkActivity
from portside.browser.policy import RequestPolicy
from portside.browser.pool import BrowserPool
from portside.browser.tab import Tab, script
from portside.browser.websockets import WebSocketGuard
from portside.browser.writes import watch_writes
from portside.call.call import Call
from portside.logins.credentials import READING_METHODS
from portside.net.forward_proxy import ForwardProxy
from portside.net.guard import Guard
from portside.net.urls import authority, host_of, parse_url, port_of

# In one call a session may load this many times `fetch.max_bytes`, and never less than the floor.
TRAFFIC_FACTOR = 4
TRAFFIC_FLOOR = 32 * 1024 * 1024
MAX_REFUSALS_SHOWN = 10
# Chromium would leave the URL for an error page of its own, where no sign-in could start.
_EMPTY_CHALLENGE = {
    "responseCode": 401,
    "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
    "body": b64encode(b"Unauthorized").decode(),
}


class BrowserSession:
    is_interactive = False
    context: BrowserContext

    def __init__(self, call: Call, guard: Guard) -> None:
        self.policy = RequestPolicy(call.settings, guard, limits_methods=self.is_interactive)
        max_bytes = max(TRAFFIC_FACTOR * call.settings.fetch.max_bytes, TRAFFIC_FLOOR)
        self.proxy = ForwardProxy(call.network, guard, max_bytes)
        self.context_id = ""
        self.logins = SessionLogins(call)
        self._websockets = WebSocketGuard(self.logins, self._on_refused)
        self.proxy.before_tunnel = lambda: self._websockets.patch_workers(self.context_id)
        self.activity = NetworkActivity()
        self.frames: dict[str, str] = {}
        self._shared = call.shared
        self.network = call.network
        # By the id of the main frame. A pop-up navigates before it is a tab.
        self._tabs: dict[str, Tab] = {}
        self._navigations: dict[str, Navigation] = {}
        self._refusals: dict[str, None] = {}
        self._resources = AsyncExitStack()

    async def open(self, *, images: bool) -> Page:
        """Returns the first page, to `add_tab`."""
        await self._resources.enter_async_context(self.proxy)
        opening = self._shared.part(BrowserPool).page(self, images=images, interactive=self.is_interactive)
        page = await self._resources.enter_async_context(opening)
        self.context = page.context
        self.activity.watch(self.context)
        if self.is_interactive:
            watch_writes(page, self._shared.freshness)
        self.context.on("request", partial(self._count_write, 1))
        self.context.on("requestfinished", partial(self._count_write, -1))
        self.context.on("requestfailed", partial(self._count_write, -1))
        self.logins.watch(self.context)
        self._resources.push_async_callback(self._websockets.aclose)
        await self.context.add_init_script(f"({script('monitor')})({int(self.is_interactive)})")
        return page

    async def aclose(self) -> None:
        await self._resources.aclose()

    async def add_tab(self, page: Page, on_end: OnEnd, *, interactive: bool = False) -> Tab:
        cdp = await self.context.new_cdp_session(page)
        target = (await cdp.send("Target.getTargetInfo"))["targetInfo"]
        self.context_id, frame_id = target["browserContextId"], target["targetId"]
        self.frames[frame_id] = "page"
        navigation = self._navigation_of(frame_id, on_end, interactive)
        tab = self._tabs[frame_id] = Tab(page, cdp, frame_id, navigation, self.activity)
        page.on("close", lambda _: self._remove_tab(frame_id))
        return tab

    async def before_navigation(self, tab: Tab, url: URL | None) -> None:
        """For a navigation that the call itself starts: to a URL, or back."""
        await self._websockets.install()
        if url and (sign_in := await self.logins.load(url)):
            await storage_state.restore_session_storage(tab.page, sign_in)
        self.logins.expects_navigation = self.logins.may_renew = True

    def take_warnings(self) -> list[str]:
        """What the pages were not given since this was last called."""
        refusals = list(dict.fromkeys([*self._refusals, *self.proxy.refusals()]))
        self._refusals.clear()
        self.proxy.failures.clear()
        warnings = [f"A request of the page was blocked. {refusal}" for refusal in refusals[:MAX_REFUSALS_SHOWN]]
        if len(refusals) > MAX_REFUSALS_SHOWN:
            warnings.append(f"Requests to {len(refusals) - MAX_REFUSALS_SHOWN} more hosts were blocked.")
        if self.proxy.is_spent:
            warnings.append("The page loads too much, and was cut off. To allow more, raise fetch.max_bytes.")
        return warnings

    async def origin_of(self, frame_id: str) -> str | None:
        """None if the frame is in none of its tabs."""
        for tab in list(self._tabs.values())[::-1]:
            if (origin := await _origin_of_frame(tab.cdp, frame_id)) is not None:
                return origin
        return None

    async def on_paused(self, event: Event, cdp: CDPSession) -> Event | None:
        """The overrides with which a paused request goes on, a response to give in its place, or None to abort it."""
        kind, url, frame_id = event["resourceType"], event["request"]["url"], event["frameId"]
        navigation = None
        if kind == "Document" and self.frames[frame_id] == "page":
            navigation = self._navigations.get(frame_id) or self._popup_navigation(frame_id)
            if not navigation:
                return None
        try:
            if "responseStatusCode" in event or "responseErrorReason" in event:
                return await self._on_response(navigation, event, cdp) if navigation else {}
            if navigation:
                await navigation.check_request(event)
            self.policy.check_method(method_of(event))
            initiators = partial(self._initiators, event, is_main_frame=bool(navigation))
            overrides = await self.logins.authorize(event, initiators, is_main_frame=bool(navigation))
        except PortsideError as error:
            if navigation:
                navigation.on_end(error)
            self._on_refused(event, error)
            return None
        if kind == "Media" or (kind == "Other" and url.endswith("/favicon.ico")):
            return None
        if kind == "Other":
            self.activity.ignore(url)
        return overrides

    async def _initiators(self, event: Event, *, is_main_frame: bool) -> list[str]:
        """The URLs or origins of the pages that may have started a request, and of the page that holds them."""
        headers, frame_id, tabs = event["request"]["headers"], event["frameId"], list(self._tabs.values())[::-1]
        named = [headers[name] for name in ("Origin", "Referer") if headers.get(name, "null") != "null"]
        for tab in tabs:
            if (origin := await _origin_of_frame(tab.cdp, frame_id)) is not None:
                break
        else:
            # A pop-up or a worker, which the newest tab has started.
            tab, origin = tabs[0], None
        # With no referrer, any frame of the page may have navigated it.
        frames = [
            frame.url for frame in tab.page.frames if frame.url.startswith("http") and is_main_frame and not named
        ]
        is_unknown = origin is None or (not origin and named and event["resourceType"] == "Document")
        top = origin if frame_id == tab.frame_id else await _origin_of_frame(tab.cdp, tab.frame_id)
        return [*named, *frames, *([] if is_unknown else [origin or ""]), top or ""]

    async def _on_response(self, navigation: Navigation, event: Event, cdp: CDPSession) -> Event | None:
        previous, is_accepted = navigation.response, await navigation.accepts_response(event, cdp)
        if (response := navigation.response) and response is not previous:
            self._on_new_page(event["frameId"])
            if response.status_code == 401 and response.headers.get("content-length") == "0":
                return _EMPTY_CHALLENGE
        return {} if is_accepted else None

    def _on_new_page(self, frame_id: str) -> None:
        if tab := self._tabs.get(frame_id):
            tab.finished_requests.clear()

    def _popup_navigation(self, frame_id: str) -> Navigation | None:
        """None blocks the pop-up."""
        return None

    def _on_refused(self, event: Event, error: PortsideError) -> None:
        if len(self._refusals) <= MAX_REFUSALS_SHOWN and not isinstance(error, UnreachableError):
            self._refusals[str(error)] = None

    def _navigation_of(self, frame_id: str, on_end: OnEnd, interactive: bool) -> Navigation:
        new = Navigation(self._shared.network, self.policy, self.proxy, on_end, interactive=interactive)
        return self._navigations.setdefault(frame_id, new)

    def _count_write(self, change: int, request: Request) -> None:
        if request.method not in READING_METHODS:
            with suppress(InvalidUrlError):
                url = parse_url(request.url)
                self.proxy.pending_writes += Counter({authority(host_of(url), port_of(url)): change})

    def _remove_tab(self, frame_id: str) -> None:
        del self._tabs[frame_id], self._navigations[frame_id]


async def _origin_of_frame(session: CDPSession, frame_id: str) -> str | None:
    """Empty if it has none, and None if the frame is not in this page. A busy page cannot delay the answer."""
    # Older versions have only the second.
    for command in ("Storage.getStorageKey", "Storage.getStorageKeyForFrame"):
        try:
            return str((await session.send(command, {"frameId": frame_id}))["storageKey"]).partition("^")[0]
        except Error as error:
            if "opaque origin" in error.message:
                return ""
    return None
