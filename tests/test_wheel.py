"""The wheel as a user installs it: outside the checkout, with no pinned versions. `.ci/run` makes that install."""

import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.support.documents import pdf_bytes
from tests.support.needs import absent, program
from tests.support.pages import SENTENCE, article
from tests.support.proxies import MockProxy
from tests.support.service import LOOPBACK_ONLY, Service


@pytest.fixture
def installed(tmp_path, monkeypatch):
    folder = Path(os.environ.get("WHEEL_ENV") or absent("needs WHEEL_ENV, an environment with the wheel installed"))
    monkeypatch.chdir(tmp_path)
    return folder


def test_it_serves_and_converts_with_nothing_on_path(installed, origin):
    packages = sorted(installed.glob("lib/*/site-packages/*.dist-info"))
    with MockProxy("socks5", origin.port) as proxy:
        env = LOOPBACK_ONLY | {"PATH": "", "ALL_PROXY": proxy.url}
        with Service(env, (installed / "bin/portside", "server")) as service:
            assert SENTENCE in service.call("fetch", url=origin.serve("/", article()), query="cargo")["content"]
            assert (
                "Tonnage rose." in service.call("fetch", url=origin.serve("/a", pdf_bytes("Tonnage rose.")))["content"]
            )
            assert service.call("sitemap", domain="github.com")["entries"]
            assert "Portside" in service.http.get("/").text
            assert [
                check for check in service.call("doctor")["checks"] if not check["ok"] and check["name"] != "browser"
            ] == []
    assert proxy.targets[0] == f"127.0.0.1:{origin.port}"
    assert sorted(installed.glob("lib/*/site-packages/*.dist-info")) == packages


def test_its_launcher_finds_its_python(installed):
    launcher = subprocess.check_output([installed / "bin/portside", "launcher"], text=True).strip()
    with Service({"PATH": ""}, (program("node"), launcher, "server")) as service:
        assert str(installed) in " ".join(service.children()[0].cmdline())


def test_it_is_small_and_holds_no_pickle(installed):
    [wheel] = installed.glob("portside-*.whl")
    members = zipfile.ZipFile(wheel).infolist()
    assert max(member.file_size for member in members) < 2_000_000
    assert not [member for member in members if member.filename.endswith((".pkl", ".pickle", ".xz"))]
