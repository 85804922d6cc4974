"""A part of a body never passes for the whole, in any tool."""

import gzip
import json
import random

import pytest

from tests.net.test_limits import COMPRESS
from tests.support.browser import STORY, require_browser
from tests.support.service import LOOPBACK_ONLY, Service

ROWS = json.dumps([{"id": random.Random(number).random()} for number in range(2000)]).encode()
PAGE = f"<title>Harbour</title><p>{STORY}</p><pre>".encode() + ROWS


@pytest.fixture(scope="module")
def service():
    with Service(LOOPBACK_ONLY | {"PORTSIDE_SERVER__DISABLED_TOOLS": "[]"}) as running:
        yield running


def halved(coding, body):
    packed = COMPRESS[coding](body)
    return {"body": packed[: len(packed) // 2], "headers": {"Content-Encoding": coding}}


def part(body):
    return {"body": body[:500], "status": 206, "headers": {"Content-Range": f"bytes 0-499/{len(body)}"}}


def breaking_off(content_type):
    def answer(exchange):
        exchange.close_connection = True
        exchange.reply(b"", content_type, headers={"Content-Length": None, "Transfer-Encoding": "chunked"})
        exchange.wfile.write(b"%x\r\n%b\r\n" % (len(PAGE), PAGE))

    return answer


def shorter_than_stated(exchange):
    exchange.close_connection = True
    exchange.reply(ROWS, "text/plain", headers={"Content-Length": str(len(ROWS) + 1)})


@pytest.mark.parametrize("tool", ["fetch", "http_request", "fetch_data", "download"])
@pytest.mark.parametrize("fault", [*COMPRESS, "206"])
def test_a_part_is_an_error(service, origin, tmp_path, tool, fault):
    url = origin.serve("/rows.json", **(part(PAGE) if fault == "206" else halved(fault, PAGE)))
    where = {"dest": "workspace"} if tool == "download" else {}
    error = service.call(tool, {"download": {"workspace_dir": str(tmp_path)}}, url=url, **where)["error"]
    assert error["code"] == "unreachable"
    assert ("only a part" if fault == "206" else "is damaged") in error["message"]
    assert len(origin.requests) == 1
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("fault", ["chunked page", "chunked text", "206", "gzip", "br"])
def test_a_part_is_an_error_in_the_browser(service, origin, fault):
    require_browser()
    if fault.startswith("chunked"):
        url = origin.on("/", breaking_off("text/html" if "page" in fault else "text/plain"))
    else:
        url = origin.serve("/", **(part(PAGE) if fault == "206" else halved(fault, PAGE)))
    assert service.call("fetch", url=url, backend="browser")["error"]["code"] == "unreachable"


def test_over_https_the_browser_notices_a_break_and_a_part(tls_origin):
    require_browser()
    with Service(LOOPBACK_ONLY | {"SSL_CERT_FILE": tls_origin.ca_file}) as service:
        for url, words in (
            (tls_origin.on("/page", breaking_off("text/html")), "broke off"),
            (tls_origin.on("/short", shorter_than_stated), "broke off"),
            (tls_origin.serve("/part", **part(PAGE)), "only a part"),
        ):
            assert words in service.call("fetch", url=url, backend="browser")["error"]["message"]
        unsure = service.call("fetch", url=tls_origin.on("/text", breaking_off("text/plain")), backend="browser")
        assert "cannot tell whether" in unsure["warnings"][0]


def test_a_206_is_fine_when_it_was_asked_for_or_is_the_whole(service, origin, other_origin):
    moved = origin.redirect("/moved", other_origin.serve("/", **part(ROWS)))
    entry = service.call("http_request", url=moved, headers={"Range": "bytes=0-499"})
    assert (entry["statusCode"], other_origin.requests[0].headers["Range"]) == (206, "bytes=0-499")
    whole = origin.serve("/whole", "all", "text/plain", 206, {"Content-Range": "bytes 0-2/3"})
    assert service.call("fetch", url=whole)["content"] == "all"


@pytest.mark.parametrize(
    ("coding", "body"), [("x-gzip", gzip.compress(b"text", mtime=0)), ("utf-8", b"text"), ("br", b"")]
)
def test_odd_codings_are_read_as_a_browser_reads_them(service, origin, coding, body):
    url = origin.serve("/", body, "text/plain", headers={"Content-Encoding": coding})
    assert service.call("http_request", url=url)["body"] == ("text" if body else "")


@pytest.mark.parametrize("layers", [1, 2])
def test_a_gzip_file_is_saved_as_it_was_packed(service, origin, tmp_path, layers):
    def download(body):
        url = origin.serve("/a.tar.gz", body, "application/x-tar", headers={"Content-Encoding": "gzip"})
        return service.call("download", {"download": {"workspace_dir": str(tmp_path)}}, url=url, dest="workspace")

    packed = gzip.compress(ROWS * 60)
    served = gzip.compress(packed) if layers == 2 else packed
    assert download(served[:-100])["error"]["code"] == "unreachable"
    assert download(served)["warnings"] == []
    assert {path.name: path.read_bytes() for path in (tmp_path / "downloads").iterdir()} == {"a.tar.gz": packed}


@pytest.mark.parametrize(
    ("path", "body", "content_type", "saved"),
    [
        ("/mrdoob/three.js", "<!doctype html><p>A library", "text/html", "three.js.html"),
        ("/whois/example.com", "Registered in 1995", "text/plain", "example.com.txt"),
        ("/packages/vue.js", "{}", "application/json", "vue.js.json"),
        ("/app.js", "alert(1)", "text/javascript", None),
        ("/app.js", "alert(1)", "text/plain", None),
        ("/dos.com", b"\xb4\x09\xcd\x21", "application/octet-stream", None),
    ],
)
def test_the_end_of_a_url_alone_makes_no_program(service, origin, tmp_path, path, body, content_type, saved):
    url = origin.serve(path, body, content_type)
    entry = service.call("download", {"download": {"workspace_dir": str(tmp_path)}}, url=url, dest="workspace")
    assert (entry["filename"] == saved) if saved else entry["error"]["code"] == "not_allowed"
