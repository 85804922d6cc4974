import json
import socket
from contextlib import suppress

import pytest

from tests.support.browser import STORY, app
from tests.support.inprocess import FakeInternet, tools
from tests.support.origin import Origin
from tests.support.proxies import MockProxy

WAYS = """
    const add = (tag, fields) => document.body.append(Object.assign(document.createElement(tag), fields));
    const ways = [
        () => fetch(TARGET + "/fetch", {mode: "no-cors"}),
        () => fetch("/bounce", {mode: "no-cors"}),
        () => { const xhr = new XMLHttpRequest(); xhr.open("POST", TARGET + "/xhr"); xhr.send("x") },
        () => navigator.sendBeacon(TARGET + "/beacon", "x"),
        () => new WebSocket(TARGET.replace("http", "ws")),
        () => new EventSource(TARGET + "/events"),
        () => new Worker(URL.createObjectURL(new Blob([`fetch("${TARGET}/worker"); new WebSocket("${TARGET}")`]))),
        () => new SharedWorker("/shared.js"),
        () => import(TARGET + "/module.js"),
        () => add("script", {src: TARGET + "/script.js"}),
        () => add("iframe", {src: TARGET + "/frame"}),
        () => add("object", {data: TARGET + "/object"}),
        () => add("img", {src: TARGET + "/image"}),
        () => ["stylesheet", "prefetch", "preconnect"].forEach(rel => add("link", {rel, href: TARGET + "/" + rel})),
        () => add("script", {type: "speculationrules", text: `{"prefetch": [{"urls": ["${TARGET}/soon"]}]}`}),
        () => fetch(TARGET.replace("http", "https")),
        () => fetch(TARGET.replace("127.0.0.1", "localhost")),
        () => open(TARGET + "/pop-up"),
        () => new WebTransport(TARGET.replace("http", "https")).ready,
        async () => {
            const at = TARGET.slice(7), login = {username: "a", credential: "b"};
            const iceServers = [{urls: "stun:" + at}, {urls: `turn:${at}?transport=tcp`, ...login}];
            window.peer = new RTCPeerConnection({iceServers});
            peer.createDataChannel("x");
            await peer.setLocalDescription();
        },
    ];
    ways.forEach(async way => { try { await way() } catch {} });
    setTimeout(() => show(STORY), 1500);
"""


def only(origin, **network):
    return {"network": {"allow_private": False, "private_hosts": [f"127.0.0.1:{origin.port}"], **network}}


def contacts(tcp, udp):
    found = []
    for kind, listener, take in (("tcp", tcp, tcp.accept), ("udp", udp, lambda: udp.recv(100))):
        listener.setblocking(False)
        with suppress(BlockingIOError):
            take()
            found.append(kind)
    return found


@pytest.mark.parametrize("is_open", [False, True], ids=["refused", "control"])
def test_a_page_cannot_reach_a_refused_port_in_any_way(render, origin, is_open):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        port = tcp.getsockname()[1]
        udp.bind(("127.0.0.1", port))
        target = f"http://127.0.0.1:{port}"
        origin.redirect("/bounce", target)
        origin.serve("/shared.js", f"fetch('{target}/shared')", "text/javascript")
        url = origin.serve("/", app(f"const TARGET = {json.dumps(target)};" + WAYS))
        entry = render(url, None if is_open else only(origin), waitFor="#app p")
        assert STORY in entry["content"]
        assert contacts(tcp, udp) == (["tcp"] if is_open else [])
    assert any(f"Refused 127.0.0.1:{port}" in warning for warning in entry["warnings"]) != is_open


def test_the_allowlist_and_the_own_port_hold_for_what_a_page_loads(render, service, origin, other_origin):
    script = f"""Promise.allSettled([
        fetch("{service.url}/health", {{mode: "no-cors"}}),
        fetch("http://localhost:{other_origin.port}/"),
    ]).then(results => show(results.map(result => result.status)))"""
    entry = render(origin.serve("/", app(script)), {"network": {"allowlist": ["127.0.0.1"]}})
    assert entry["content"] == "rejected,rejected"
    assert "own port" in str(entry["warnings"])
    assert "not on the allowlist" in str(entry["warnings"])
    assert other_origin.requests == []


@pytest.mark.parametrize("by_script", [False, True])
def test_a_refused_redirect_of_the_page_fails_the_call(render, origin, other_origin, by_script):
    target = other_origin.serve("/secret", STORY)
    url = origin.serve("/", app(f"location = '{target}'")) if by_script else origin.redirect("/", target)
    error = render(url, only(origin))["error"]
    assert error["code"] == "blocked_address"
    assert target in error["message"]
    assert other_origin.requests == []


def test_redirect_rules_refuse_a_hop_before_it_is_sent(render, origin, other_origin):
    away = origin.redirect("/away", f"http://localhost:{other_origin.port}/")
    assert render(away, {"network": {"redirect_protection": True}})["error"]["code"] == "blocked_redirect"
    assert other_origin.requests == []
    assert (
        render(origin.redirect("/loop", "/loop"), {"network": {"max_redirects": 3}})["error"]["code"]
        == "blocked_redirect"
    )
    assert [seen.path for seen in origin.requests].count("/loop") == 4


def test_a_redirect_to_a_local_file_is_refused(render, origin, tmp_path):
    (file := tmp_path / "private.txt").write_text("private")
    assert render(origin.redirect("/", file.as_uri()))["error"]["code"] == "blocked_redirect"


def test_a_closed_port_and_an_unknown_ca_get_their_own_errors(render, tls_origin):
    with Origin() as closed:
        pass
    assert render(closed.url)["error"]["code"] == "unreachable"
    error = render(tls_origin.serve("/", STORY))["error"]
    assert error["code"] == "tls"
    assert "network.ca_file" in error["message"]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_the_browser_takes_the_upstream_proxy_and_trusts_the_ca_file(tls_origin, origin, scheme):
    tls_origin.serve("/", app("show(STORY)"))
    tls_origin.redirect("/down", "http://docs.test/")
    with MockProxy(scheme, tls_origin.port) as proxy:
        async with tools(FakeInternet(), ALL_PROXY=proxy.url, SSL_CERT_FILE=tls_origin.ca_file) as call:
            entry = await call("fetch", url="https://docs.test/", backend="browser")
            assert entry["content"] == STORY
            assert set(proxy.targets) == {"docs.test:443"}
            if scheme == "http":
                wrong_name = await call("fetch", url="https://other.test/", backend="browser")
                assert wrong_name["error"]["code"] == "tls"
                downgrade = await call("fetch", url="https://docs.test/down", backend="browser")
                assert "network.protocol_lock" in downgrade["error"]["message"]
