"""Which browser to run: the one in the settings, else an installed Chromium, Chrome or Edge, else Playwright's own."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from portside.api.errors import NotConfiguredError
from portside.settings.model import BrowserSettings

_COMMANDS = ("chromium", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
# On Ubuntu this is a stub that fails without the snap, so any other browser comes first.
_LAST_RESORT = "chromium-browser"
_MAC_APPS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_PROGRAMS = ("Chromium/*/chrome.exe", "Google/Chrome/*/chrome.exe", "Microsoft/Edge/*/msedge.exe")
_PLAYWRIGHT_PROGRAMS = (
    "chromium-*/chrome-*/chrome",
    "chromium-*/chrome-*/chrome.exe",
    "chromium-*/chrome-*/*.app/Contents/MacOS/*",
    "chromium_headless_shell-*/chrome-*/*headless?shell",
    "chromium_headless_shell-*/chrome-*/*headless?shell.exe",
)


def find_browser(settings: BrowserSettings, environ: Mapping[str, str]) -> str:
    """The path of the executable."""
    path = environ.get("PATH", "")
    if settings.executable:
        # On Windows, `which` takes no Path before Python 3.12.
        if found := shutil.which(os.path.expanduser(settings.executable), path=path):
            return found
        raise NotConfiguredError(
            f"{settings.executable} is not a program. Correct browser.executable, or clear it and install a browser "
            f"with: {install_command()}"
        )
    for candidate in (*_candidates(environ), _LAST_RESORT):
        if found := shutil.which(str(candidate), path=path):
            return found
    raise NotConfiguredError(
        f"No Chromium, Chrome or Edge was found. Set browser.executable, or install one with: {install_command()}"
    )


def install_command() -> str:
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m playwright install chromium"


def _candidates(environ: Mapping[str, str]) -> Iterator[Path | str]:
    yield from _COMMANDS
    # The installers of macOS and Windows put a browser where PATH does not lead.
    home = Path(environ.get("HOME") or Path.home())
    for folder in (Path("/Applications"), home / "Applications"):
        yield from (folder / f"{name}.app/Contents/MacOS/{name}" for name in _MAC_APPS)
    folders = [environ[name] for name in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA") if name in environ]
    for pattern in _WINDOWS_PROGRAMS:
        yield from (found for folder in folders for found in Path(folder).glob(pattern))
    # What `playwright install` fetched, newest first. Asking Playwright would cost the start of its driver.
    caches = {"darwin": home / "Library/Caches", "win32": environ.get("LOCALAPPDATA")}
    cache = caches.get(sys.platform) or environ.get("XDG_CACHE_HOME") or home / ".cache"
    folder = Path(environ.get("PLAYWRIGHT_BROWSERS_PATH") or Path(cache, "ms-playwright"))
    for pattern in _PLAYWRIGHT_PROGRAMS:
        yield from sorted(folder.glob(pattern), reverse=True)
