import gzip
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from portside.runtime.runtime import parse_call
from tests.support.inprocess import tools
from tests.support.service import LOOPBACK_ONLY, Service, eventually, run_cli

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 1000
SWITCHED_ON = LOOPBACK_ONLY | {"PORTSIDE_SERVER__DISABLED_TOOLS": "[]"}


@pytest.fixture(scope="module")
def downloader(tmp_path_factory):
    temp = tmp_path_factory.mktemp("temp")
    with Service(SWITCHED_ON | {"TMPDIR": str(temp)}) as service:
        service.temp = temp
        yield service


@pytest.fixture
def download(downloader, tmp_path):
    """Downloads to a workspace at `tmp_path`."""

    def call(url, own=(), network=(), **args):
        settings = {"download": {"workspace_dir": str(tmp_path), **dict(own)}, "network": dict(network)}
        return downloader.call("download", settings, url=url, dest="workspace", **args)

    return call


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def half_then(origin, finish):
    def handler(exchange):
        exchange.reply(PNG, "image/png", headers={"Content-Length": 2 * len(PNG)})
        exchange.close_connection = True
        finish(exchange)

    return origin.on("/a.png", handler)


def test_it_is_off_by_default(service, origin):
    assert service.call("download", url=origin.url)["error"]["code"] == "disabled"


def test_a_file_goes_to_an_owner_only_temp_folder(downloader, origin):
    final = origin.serve("/photo", PNG, "image/png")
    entry = downloader.call("download", url=origin.redirect("/old", final))
    path = Path(entry["path"])
    assert (path.read_bytes(), path.parent.parent, path.parent.stat().st_mode & 0o077) == (PNG, downloader.temp, 0)
    assert not path.stat().st_mode & 0o111
    expected = {"filename": "photo.png", "dest": "tmp", "bytes": len(PNG), "statusCode": 200, "statusText": "OK"}
    assert entry.items() >= (expected | {"finalUrl": final, "contentType": "image/png", "warnings": []}).items()


def test_the_argument_names_it_before_the_server_does(download, origin, tmp_path):
    url = origin.serve("/url.png", PNG, headers={"Content-Disposition": 'attachment; filename="../../server.png"'})
    assert download(url)["path"] == str(tmp_path / "downloads" / "server.png")
    assert download(url, filename="../mine")["path"] == str(tmp_path / "downloads" / "mine.png")
    assert download(origin.serve("/", b"\1\2", None))["filename"] == "download.bin"


def test_downloads_of_one_name_at_once_all_survive(download, origin, tmp_path):
    together = threading.Barrier(8)

    def handler(exchange):
        together.wait(20)
        exchange.reply(PNG + exchange.seen.query["n"].encode(), "image/png")

    url = origin.on("/a.png", handler)
    with ThreadPoolExecutor(8) as pool:
        entries = list(pool.map(download, (f"{url}?n={n}" for n in range(8))))
    assert [Path(entry["path"]).read_bytes() for entry in entries] == [PNG + b"%d" % n for n in range(8)]
    assert files_in(tmp_path) == [*(f"a-{n}.png" for n in range(1, 8)), "a.png"]


def test_a_link_with_the_same_name_is_not_written_through(download, origin, tmp_path):
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads" / "a.tar.gz").symlink_to(tmp_path / "outside")
    assert download(origin.serve("/a.tar.gz", gzip.compress(b"x"), None))["filename"] == "a-1.tar.gz"
    assert not (tmp_path / "outside").exists()


def test_a_folder_that_is_a_link_is_refused(download, origin, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "downloads").symlink_to(tmp_path / "outside")
    assert download(origin.serve("/a.png", PNG))["error"]["code"] == "not_allowed"
    assert not files_in(tmp_path)


def test_the_workspace_must_be_set_and_usable(download, origin, tmp_path):
    (tmp_path / "file").touch()
    for folder in ("", str(tmp_path / "file"), "a\0b"):
        error = download(origin.serve("/a.png", PNG), {"workspace_dir": folder})["error"]
        assert error["code"] == "not_configured"
        assert "download.workspace_dir" in error["message"]


def test_an_error_page_is_saved_with_warnings(download, origin):
    entry = download(origin.serve("/report.pdf", "<html>Gone</html>", status=404))
    assert (entry["status"], entry["statusCode"], entry["filename"]) == ("ok", 404, "report.html")
    assert "404" in entry["warnings"][0]
    assert ".pdf" in entry["warnings"][1]


@pytest.mark.parametrize(
    ("path", "body", "headers", "code"),
    [
        ("/a.png", b"", {}, "unsupported_content"),
        ("/a.png", PNG, {}, "too_large"),
        ("/a.png", gzip.compress(PNG * 20), {"Content-Encoding": "gzip"}, "too_large"),
        ("/a.png", b"MZ\x90\0" * 20, {}, "not_allowed"),
        ("/install.sh", b"echo", {}, "not_allowed"),
        ("/a", b"echo", {"Content-Disposition": "attachment; filename=a.bat"}, "not_allowed"),
    ],
    ids=["empty", "declared size", "inflated size", "executable", "script", "named by the server"],
)
def test_a_refused_body_leaves_nothing(download, origin, tmp_path, path, body, headers, code):
    entry = download(origin.serve(path, body, None, headers=headers), {"max_bytes": len(PNG) - 1})
    assert (entry["error"]["code"], entry["path"], files_in(tmp_path)) == (code, "", [])


def test_refusals_that_need_no_request(download, origin):
    assert download(origin.url, filename="a.exe")["error"]["code"] == "not_allowed"
    assert download(origin.url, network={"allow_private": False})["error"]["code"] == "blocked_address"
    assert not origin.requests


@pytest.mark.parametrize(("finish", "code"), [(lambda _: None, "unreachable"), (lambda each: each.stall(), "timeout")])
def test_half_a_body_leaves_nothing(download, origin, tmp_path, finish, code):
    entry = download(half_then(origin, finish), {"timeout_ms": 1000} if code == "timeout" else {})
    assert (entry["error"]["code"], files_in(tmp_path)) == (code, [])


@pytest.mark.parametrize("ending", ["hang up", "stop the service"])
def test_it_streams_to_a_hidden_file_that_goes_when_the_call_is_cancelled(origin, tmp_path, ending):
    body = json.dumps({"tool": "download", "args": {"url": half_then(origin, lambda each: each.stall())}})
    with (
        Service(SWITCHED_ON | {"TMPDIR": str(tmp_path)}) as service,
        socket.create_connection(("127.0.0.1", service.port)) as caller,
    ):
        caller.sendall(f"POST /invoke HTTP/1.1\r\nHost: 127.0.0.1:{service.port}\r\n".encode())
        caller.sendall(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        eventually(lambda: any(path.stat().st_size > len(PNG) / 2 for path in tmp_path.glob("*/.*.part")))
        assert len(files_in(tmp_path)) == 1
        if ending == "hang up":
            caller.close()
        else:
            service.process.terminate()
        eventually(lambda: not files_in(tmp_path))


async def test_progress_counts_up_to_the_size(origin, tmp_path):
    reports = []
    args = {"url": origin.serve("/a.png", PNG, "image/png"), "dest": "workspace"}
    async with tools(**SWITCHED_ON, PORTSIDE_DOWNLOAD__WORKSPACE_DIR=str(tmp_path)) as call:
        parsed = parse_call({"tool": "download", "args": args}, call.runtime.initial)
        await call.runtime.invoke(*parsed, progress=lambda *report: reports.append(report))
    assert len(reports) > 2
    assert reports[-1] == ("Saving a.png", len(PNG), len(PNG))


def test_the_command_line_prints_the_path(origin, tmp_path):
    done = run_cli("download", origin.serve("/a.png", PNG, "image/png"), env=LOOPBACK_ONLY | {"TMPDIR": str(tmp_path)})
    assert Path(done.stdout.strip()).read_bytes() == PNG
