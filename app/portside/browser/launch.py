"""One run of Chromium and of Playwright's driver, which ends it and removes its profile if we are killed."""

import asyncio
import json
import os
import re
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error, Page, Playwright, async_playwright

from portside import timeouts
from portside.api.errors import NotConfiguredError, UnreachableError
from portside.browser.locate import find_browser, install_command
from portside.settings.model import BrowserSettings

MAX_SCRIPT_HEAP_MIB = 1024
# A browser that takes longer than this to start, or to open or close a page, has hung, and is replaced.
SECONDS_TO_ANSWER = 20
_SECONDS_TO_CLOSE = 0.05

_UNWANTED_FEATURES = (
    # For each context, Chromium would render its address bar's menus and start a spare process.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,SpareRendererForSitePerProcess",
    # Our list replaces Playwright's. These of its entries change how a page loads.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,AvoidCorsURLLoaderRestartOnRedirect,PaintHolding",
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,ThirdPartyStoragePartitioning",
    "TcpPortRandomizationWin,msForceBrowserSignIn,msEdgeUpdateLaunchServicesPreferredVersion",
    # These would ask for Google's hosts through a call's proxy, or look for devices.
    "OptimizationHints,AimEnabled,PreconnectToSearch,AutofillServerCommunication,Translate,LensOverlay,MediaRouter",
)
FEATURES_OFF = f"--disable-features={','.join(_UNWANTED_FEATURES)}"
_FLAGS = (
    FEATURES_OFF,
    # Chromium resolves no name itself, and its own traffic goes to a proxy that therefore cannot be found.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--proxy-server=http://no-way-out.invalid",
    "--proxy-bypass-list=<-loopback>",
    # UDP would go around the proxy. The headless shell knows the first flag by its second name.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    # The first lets us ask where the profile is. The second keeps pages from being told.
    "--enable-automation",
    "--disable-blink-features=AutomationControlled",
    f"--js-flags=--max-old-space-size={MAX_SCRIPT_HEAP_MIB}",
)
# A mouse, so that pages take their desktop form. Tiny text keeps its size, so that it can be told from small text.
_DESKTOP = (
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4,"
    "minimumLogicalFontSize=0"
)
_TEXT_ONLY = (f"{_DESKTOP},imagesEnabled=false", "--disable-remote-fonts")
# All that a browser needs of the environment. The rest may hold secrets, ours or the host's.
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TE?MP|XDG_\w+|FONTCONFIG_\w+|LD_LIBRARY_PATH"
    r"|CHROME_DEVEL_SANDBOX|SYSTEM(?:ROOT|DRIVE)|WINDIR|USERPROFILE|(?:LOCAL)?APPDATA|PROGRAM(?:DATA|FILES.*)",
    re.IGNORECASE,
)
_DISPLAY = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "GTK_IM_MODULE", "XMODIFIERS")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([^-]+)-----END")


def crashed() -> UnreachableError:
    return UnreachableError("The browser crashed, or the page ran out of memory. Try again, or use the direct backend.")


async def close_quietly(target: Page | BrowserContext) -> None:
    with suppress(Error):
        await target.close()


class Chromium:
    browser: Browser

    def __init__(self, *, images: bool, headless: bool = True) -> None:
        self._headless = headless
        self._flags = (*_FLAGS, _DESKTOP) if images else (*_FLAGS, *_TEXT_ONLY)
        self._driver: Playwright | None = None
        self._profile: tempfile.TemporaryDirectory[str] | None = None
        self.is_alive = False

    async def start(self, settings: BrowserSettings, environ: Mapping[str, str], ca_file: str) -> None:
        # Chromium refuses to run its sandbox as root.
        sandbox = settings.sandbox and (sys.platform == "win32" or os.geteuid() != 0)
        executable = find_browser(settings, environ)
        options: dict[str, Any] = {
            "executable_path": executable,
            "args": self._flags,
            "headless": self._headless,
            "ignore_default_args": ["--disable-popup-blocking"],
            "chromium_sandbox": sandbox,
            "env": {
                name: value
                for name, value in environ.items()
                if _INHERITED.fullmatch(name) or (name in _DISPLAY and not self._headless)
            },
            # Ctrl-C reaches the whole process group, and it is ours to act on.
            "handle_sigint": False,
            "timeout": SECONDS_TO_ANSWER * 1000,
        }
        try:
            self._driver = await async_playwright().start()
            if ca_file:
                context = await self._driver.chromium.launch_persistent_context(self._trusting(ca_file), **options)
                assert context.browser
                self.browser = context.browser
            else:
                self.browser = await self._driver.chromium.launch(**options)
        except Error as error:
            raise _cannot_start(executable, error.message, sandbox) from None
        self.is_alive = True
        self.browser.on("disconnected", lambda _: setattr(self, "is_alive", False))
        # If it has died already, opening a page finds that out and replaces it.
        with suppress(Error, TimeoutError):
            async with self.answering():
                await self._remove_singleton_socket()

    @asynccontextmanager
    async def answering(self) -> AsyncIterator[None]:
        """Raises TimeoutError if the browser hangs or dies. Playwright never answers some requests to a dead one."""
        async with asyncio.timeout(SECONDS_TO_ANSWER if self.browser.is_connected() else 0) as deadline:

            def give_up(_: Browser) -> None:
                if not deadline.expired():
                    deadline.reschedule(0)

            self.browser.on("disconnected", give_up)
            try:
                yield
            finally:
                self.browser.remove_listener("disconnected", give_up)

    async def stop(self) -> None:
        """The driver kills a Chromium that is still closing when it is told to stop. There is nothing to save."""
        self.is_alive = False
        if hasattr(self, "browser"):
            with suppress(Error, TimeoutError):
                await timeouts.wait_for(self.browser.close(), _SECONDS_TO_CLOSE)
        if self._driver:
            await self._driver.stop()
        if self._profile:
            self._profile.cleanup()

    async def _remove_singleton_socket(self) -> None:
        """It is for a second Chromium on this profile. It lies in a folder of its own, which a killed one leaves."""
        session = await self.browser.new_browser_cdp_session()
        with suppress(Error, OSError):
            for word in (await session.send("Browser.getBrowserCommandLine"))["arguments"]:
                if word.startswith("--user-data-dir="):
                    folder = Path(word.partition("=")[2], "SingletonSocket").readlink().parent
                    for name in ("SingletonSocket", "SingletonCookie"):
                        (folder / name).unlink()
                    folder.rmdir()
        await session.detach()

    def _trusting(self, ca_file: str) -> str:
        """A profile whose extra trust anchors are the file's. Chains, names and dates are verified as ever."""
        anchors = ["".join(body.split()) for body in _CERTIFICATE.findall(Path(ca_file).read_text("latin-1"))]
        self._profile = tempfile.TemporaryDirectory(prefix="portside-profile-", ignore_cleanup_errors=True)
        preferences = Path(self._profile.name, "Default", "Preferences")
        preferences.parent.mkdir()
        preferences.write_text(json.dumps({"certificates": {"ca_certificates": anchors}}))
        return self._profile.name


def _cannot_start(executable: str, log: str, sandbox: bool) -> NotConfiguredError:
    if sandbox and re.search(r"sandboxing failed|no usable sandbox|SUID sandbox|new namespace", log, re.IGNORECASE):
        return NotConfiguredError(
            f"{executable} cannot start its sandbox, which needs unprivileged user namespaces. On Ubuntu, AppArmor "
            "denies them to a downloaded Chromium: install Google Chrome, give this program an AppArmor profile, or "
            "set CHROME_DEVEL_SANDBOX to a setuid chrome-sandbox. Inside a container that you trust to hold it, set "
            "browser.sandbox to false."
        )
    said = re.findall(r"\[err\] (.+)", log) or log.splitlines()[:1]
    return NotConfiguredError(
        f"{executable} did not start ({said[-1][:200].strip()}). Set browser.executable to a working Chromium, "
        f"or install one with: {install_command()}"
    )
