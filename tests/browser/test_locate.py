import pytest

from portside.api.errors import NotConfiguredError
from portside.browser.launch import _cannot_start
from portside.browser.locate import find_browser
from portside.settings.model import BrowserSettings
from tests.support.service import LOOPBACK_ONLY, Service


def program(path, script=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


def test_the_setting_comes_first_then_an_installed_browser_then_playwrights(tmp_path):
    environ = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path / "pw")}
    with pytest.raises(NotConfiguredError, match="-m playwright install chromium"):
        find_browser(BrowserSettings(), environ)
    for place in (
        "bin/chromium-browser",
        "pw/chromium-1200/chrome-linux64/chrome",
        "pw/chromium-1260/chrome-linux64/chrome",
        "bin/microsoft-edge",
    ):
        best = program(tmp_path / place)
        assert find_browser(BrowserSettings(), environ) == best
    own = program(tmp_path / "my browser")
    assert find_browser(BrowserSettings(executable=own), environ) == own
    with pytest.raises(NotConfiguredError, match=r"browser\.executable"):
        find_browser(BrowserSettings(executable=str(tmp_path / "absent")), environ)


def test_a_browser_that_does_not_start_is_named_with_what_it_said(tmp_path, origin):
    broken = program(tmp_path / "chromium", "echo 'libnss3.so is missing' >&2; exit 127")
    with Service(LOOPBACK_ONLY | {"PORTSIDE_BROWSER__EXECUTABLE": broken}) as service:
        error = service.call("fetch", url=origin.url, backend="browser")["error"]
        assert error["code"] == "not_configured"
        assert "libnss3.so is missing" in error["message"]
        assert service.children() == []
        [check] = [each for each in service.call("doctor")["checks"] if each["name"] == "browser"]
        assert (check["ok"], "libnss3.so is missing" in check["detail"]) == (False, True)


def test_a_sandbox_that_ubuntu_denies_gets_its_cures():
    """Root runs without the sandbox, so a stand-in program could not show this everywhere."""
    log = "[pid=7][err] FATAL:zygote_host_impl_linux.cc No usable sandbox! If you are running on Ubuntu 23.10+"
    for cure in ("Google Chrome", "AppArmor profile", "CHROME_DEVEL_SANDBOX"):
        assert cure in str(_cannot_start("chrome", log, sandbox=True))
        assert cure not in str(_cannot_start("chrome", log, sandbox=False))
