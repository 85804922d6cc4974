"""Services that share a real Valkey server."""

import asyncio
import signal
import ssl
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import pytest
import trustme

from portside.api.version import __version__
from portside.store import nodes
from portside.store.fleet import Fleet
from tests.support.inprocess import FakeInternet, tools
from tests.support.pages import article, long_article
from tests.support.service import LOOPBACK_ONLY, Service, eventually, run_cli
from tests.support.valkey import PASSWORD, ValkeyServer, free_port

PUBLIC = {"docs.test": ["93.184.216.34"], "cdn.test": ["93.184.216.35"]}


@pytest.fixture
def server():
    with ValkeyServer() as running:
        yield running


@pytest.fixture
def pair(server, monkeypatch):
    """Two runtimes in this process. A busy test machine must not pass for a slow server."""
    monkeypatch.setattr(nodes, "SECONDS_TO_ANSWER", 20)

    @asynccontextmanager
    async def pair(first=LOOPBACK_ONLY, second=LOOPBACK_ONLY):
        shared = {"PORTSIDE_CACHE__URL": server.url}
        async with (
            tools(FakeInternet(PUBLIC), **shared, **first) as one,
            tools(FakeInternet(PUBLIC), **shared, **second) as other,
        ):
            yield one, other

    return pair


def on_another_machine(monkeypatch):
    monkeypatch.setattr("portside.store.fleet_store.this_machine", lambda: "elsewhere")


async def test_a_page_is_fetched_once_and_its_id_reads_in_every_way(pair, origin):
    url = origin.serve("/", long_article(30_000, last="The lighthouse is painted red."))
    async with pair() as (one, other):
        first = await one("fetch", url=url)
        for way in ({"offset": 25_000}, {"query": "lighthouse"}, {"outline": True}):
            ours, theirs = [await side("fetch", cacheId=first["cacheId"], **way) for side in (one, other)]
            assert (theirs["status"], theirs) == ("ok", ours)
        again = await other("fetch", url=url)
    assert again == first | {"cached": True, "attempts": again["attempts"], "ageS": again["ageS"]}
    assert len(origin.requests) == 1


async def test_equal_calls_at_once_make_one_request(pair, origin):
    url = origin.on("/", lambda exchange: (threading.Event().wait(0.3), exchange.reply(article())))
    async with pair() as sides:
        entries = await asyncio.gather(*(side("fetch", url=url, timeoutMs=90_000) for side in sides * 2))
    assert ({entry["status"] for entry in entries}, len(origin.requests)) == ({"ok"}, 1)


async def test_keys_are_digests_values_are_packed_and_everything_expires(pair, server, origin):
    async with pair() as (one, _):
        cache_id = (await one("fetch", url=origin.serve("/harbour", long_article(30_000))))["cacheId"]
    keys = server.client.keys()
    assert len(keys) == 2
    for key in keys:
        assert 0 < server.client.ttl(key) <= 3600
        assert not [word for word in (b"harbour", b"127.0.0.1", cache_id.encode()) if word in key]
        assert (server.client.get(key)[0], __version__.encode() in key) == (2, True)
        assert server.client.strlen(key) < 10_000


@pytest.mark.parametrize("args", [{"headers": {"X-Key": "1"}}, {"user": "ada:secret@"}])
@pytest.mark.parametrize("tool", ["fetch", "http_request"])
async def test_a_call_with_credentials_is_never_stored(pair, server, origin, tool, args):
    url = origin.serve("/", "tide " * 5000, "text/plain").replace("//", f"//{args.get('user', '')}")
    async with pair() as (one, _):
        cache_id = (await one(tool, url=url, headers=args.get("headers")))["cacheId"]
        assert (await one(tool, cacheId=cache_id))["status"] == "ok"
    assert server.client.keys() == []


@pytest.mark.parametrize("control", ["private, no-store", "Private, max-age=600", "no-store"])
@pytest.mark.parametrize("tool", ["fetch", "fetch_data", "http_request", "crawl"])
async def test_what_a_site_keeps_from_shared_caches_is_never_stored(pair, server, origin, tool, control):
    url = origin.serve("/", "a,b\n" + "tide,1\n" * 5000, "text/csv", headers={"Cache-Control": control})
    async with pair() as (one, _):
        cache_id = (await one(tool, url=url))["cacheId"]
        assert (await one("fetch", cacheId=cache_id))["status"] == "ok"
        assert (await one("fetch_data", cacheId=cache_id))["status"]
    assert server.client.keys() == []


async def test_a_write_ends_reuse_on_every_service_and_its_reply_is_not_stored(pair, server, origin):
    url, form = (
        origin.serve("/", "old", "text/plain"),
        origin.redirect("/form", origin.serve("/done", "x" * 30_000), 303),
    )
    async with pair() as (one, other):
        assert [(await side("fetch", url=url))["cached"] for side in (other, one, other)] == [False, True, True]
        texts = server.client.keys("portside:text:*")
        assert (await one("http_request", url=form, method="POST"))["cacheId"]
        assert server.client.keys("portside:text:*") == texts
        origin.serve("/", "new", "text/plain")
        assert [(await side("fetch", url=url))["content"] for side in (other, one)] == ["new", "new"]


@pytest.mark.parametrize(("control", "statuses"), [("max-age=600", [200]), ("max-age=600, s-maxage=0", [200, 304])])
async def test_another_service_keeps_to_the_lifetime_for_shared_caches(pair, origin, control, statuses):
    sent = []

    def answer(exchange):
        sent.append(304 if exchange.seen.headers["If-None-Match"] else 200)
        exchange.reply(
            "" if sent[-1] == 304 else "tide", status=sent[-1], headers={"Cache-Control": control, "ETag": '"1"'}
        )

    url = origin.on("/", answer)
    async with pair() as (one, other):
        assert [(await side("fetch", url=url))["content"] for side in (one, one, other)] == ["tide"] * 3
    assert sent == statuses


async def test_a_text_read_with_a_login_is_never_stored(pair, server, origin):
    login = {"PORTSIDE_LOGINS__WORK": f'{{"origins": ["{origin.url}"], "headers": {{"X-Key": "a-long-secret"}}}}'}
    async with pair(LOOPBACK_ONLY | login) as (one, _):
        assert (await one("fetch", url=origin.serve("/", long_article(30_000))))["cacheId"]
    assert (origin.requests[0].headers["X-Key"], server.client.keys()) == ("a-long-secret", [])


async def test_a_private_text_stays_on_its_machine_and_a_public_one_does_not(pair, origin, monkeypatch):
    origin.serve("/", long_article(30_000))
    urls = (f"{origin.url}/", f"http://docs.test:{origin.port}/")
    open_to_both = {"PORTSIDE_NETWORK__ALLOW_PRIVATE": "true"}
    async with pair(open_to_both, open_to_both) as (one, other):
        ids = [(await one("fetch", url=url))["cacheId"] for url in urls]
        on_another_machine(monkeypatch)
        assert [(await other("fetch", cacheId=each))["status"] for each in ids] == ["unavailable", "ok"]
        assert [(await other("fetch", url=url))["cached"] for url in urls] == [False, True]


@pytest.mark.parametrize(
    ("start", "guard", "code"),
    [
        ("127.0.0.1", {}, "blocked_address"),
        ("docs.test", {"PORTSIDE_NETWORK__ALLOWLIST": "cdn.test"}, "not_allowed"),
        ("docs.test", {"PORTSIDE_NETWORK__ALLOWLIST": "docs.test"}, "not_allowed"),
    ],
)
async def test_no_service_reads_what_it_could_not_fetch(pair, origin, start, guard, code):
    """The host that is refused may be only a hop on the way."""
    origin.redirect("/", f"http://cdn.test:{origin.port}/hop")
    origin.redirect("/hop", f"http://docs.test:{origin.port}/end")
    origin.serve("/end", long_article(30_000))
    url = f"http://{start}:{origin.port}/"
    async with pair({"PORTSIDE_NETWORK__ALLOW_PRIVATE": "true"}, guard) as (one, other):
        cache_id = (await one("fetch", url=url))["cacheId"]
        for args in ({"url": url}, {"cacheId": cache_id}):
            assert (await other("fetch", **args))["error"]["code"] == code


@pytest.mark.parametrize(
    "damage",
    [
        lambda value: value[:-5],
        lambda value: b"\x03" + value[1:],
        lambda value: b"\x02" + zlib.compress(b'{"id": 7}'),
        lambda value: b"\x80\x04cos\nsystem\n",
    ],
    ids=["cut", "later version", "other shape", "pickle"],
)
async def test_a_damaged_value_is_a_miss(pair, server, origin, damage):
    url = origin.serve("/", "tide " * 5000, "text/plain")
    async with pair() as (one, other):
        cache_id = (await one("fetch", url=url))["cacheId"]
        [key] = server.client.keys("portside:text:*")
        server.client.set(key, damage(server.client.get(key)))
        assert (await other("fetch", cacheId=cache_id))["error"]["code"] == "cache_miss"
        assert ((await other("fetch", url=url))["status"], len(origin.requests)) == ("ok", 2)


async def test_turns_are_limited_over_all_and_a_killed_holder_frees_its_own(server, monkeypatch):
    monkeypatch.setattr(nodes, "SECONDS_TO_ANSWER", 20)
    script = f"""
import asyncio
from portside.store import fleet, nodes
nodes.SECONDS_TO_ANSWER = 20
async def hold():
    async with fleet.Fleet({server.url!r}).lease("host", 1, 60):
        print("held", flush=True)
        await asyncio.sleep(600)
asyncio.run(hold())
"""
    fleet, taken = Fleet(server.url), asyncio.Event()

    async def take():
        async with fleet.lease("host", 1, 60):
            taken.set()

    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        waiting = asyncio.create_task(take())
        await asyncio.sleep(0.3)
        was_kept_out = not taken.is_set()
        holder.kill()
    await asyncio.wait_for(waiting, 30)
    await fleet.aclose()
    assert was_kept_out


def cache_check(service):
    return next(check for check in service.call("doctor")["checks"] if check["name"] == "cache")


def test_calls_go_on_while_the_server_is_gone_hung_or_full_and_return_to_it(server, origin):
    origin.serve("/", "tide " * 5000, "text/plain")
    stop, env = threading.Event(), LOOPBACK_ONLY | {"PORTSIDE_CACHE__URL": server.url}
    faults = [
        (server.kill, server.start),
        (lambda: server.process.send_signal(signal.SIGSTOP), lambda: server.process.send_signal(signal.SIGCONT)),
        (lambda: server.client.config_set("maxmemory", 1), lambda: server.client.config_set("maxmemory", 0)),
    ]

    def keep_calling(service):
        outcomes = []
        while not stop.wait(0.02):
            entry = service.call("fetch", url=f"{origin.url}/?{len(outcomes)}")
            outcomes += [entry["status"], service.call("fetch", cacheId=entry["cacheId"])["status"]]
        return outcomes

    def shares():
        cache_id = one.call("fetch", url=f"{origin.url}/", fresh=True)["cacheId"]
        return other.http.get("/content", params={"c": cache_id}).status_code == 200

    with Service(env) as one, Service(env) as other, ThreadPoolExecutor() as threads:
        callers = [threads.submit(keep_calling, service) for service in (one, other)]
        try:
            for spoil, mend in faults:
                spoil()
                failing = cache_check(one)
                assert (failing["ok"], "cache.url" in failing["detail"]) == (False, True)
                assert PASSWORD not in f"{failing} {one.call('config')} {one.log()}"
                mend()
                eventually(shares)
        finally:
            stop.set()
        assert {outcome for caller in callers for outcome in caller.result()} == {"ok"}
        eventually(lambda: cache_check(one)["ok"])


def test_a_unix_socket_and_tls(tmp_path):
    authority, sock = trustme.CA(), tmp_path / "valkey.sock"
    authority.cert_pem.write_to_path(tmp_path / "valkey-ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "valkey.pem")
    with ValkeyServer() as taken:
        tls_port = taken.port
    files = [word for name in ("cert", "key") for word in (f"--tls-{name}-file", tmp_path / "valkey.pem")]
    with ValkeyServer("--unixsocket", sock, "--tls-port", str(tls_port), "--tls-auth-clients", "no", *files):

        def works(url, **env):
            return "ok    cache" in run_cli("doctor", env={"PORTSIDE_CACHE__URL": url, **env}).stdout

        over_tls = f"rediss://:{PASSWORD}@127.0.0.1:{tls_port}"
        eventually(lambda: works(f"unix://:{PASSWORD}@{sock}"), 60)
        eventually(lambda: works(over_tls, SSL_CERT_FILE=str(tmp_path / "valkey-ca.pem")), 60)
        assert not works(over_tls)


async def test_connections_are_few_and_share_one_tls_context(tmp_path, monkeypatch):
    monkeypatch.setattr(nodes, "SECONDS_TO_ANSWER", 20)
    authority, port, contexts = trustme.CA(), free_port(), []
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "valkey.pem")
    files = [word for name in ("cert", "key") for word in (f"--tls-{name}-file", tmp_path / "valkey.pem")]

    def tls():
        contexts.append(ssl.create_default_context())
        authority.configure_trust(contexts[-1])
        return contexts[-1]

    with ValkeyServer("--tls-port", str(port), "--tls-auth-clients", "no", *files) as server:
        fleet, wrong_name = (Fleet(f"rediss://:{PASSWORD}@{host}:{port}", tls) for host in ("127.0.0.1", "localhost"))
        assert all(await asyncio.gather(*(fleet.execute("SET", f"key{number}", "") for number in range(128))))
        assert (len(contexts), len(server.client.client_list()) <= nodes.MAX_CONNECTIONS + 1) == (2, True)
        assert await wrong_name.execute("SET", "key", "") is None
        await asyncio.gather(fleet.aclose(), wrong_name.aclose())


def test_the_client_library_is_not_imported_without_a_url():
    script = (
        "import sys; from portside.runtime.runtime import Runtime; from portside.settings.store import SettingsStore;"
        "import portside.cli.main, portside.server.lifecycle;"
        "Runtime.start(SettingsStore(None, {})); print('valkey' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


async def test_rows_are_read_by_id_on_another_service(pair, origin):
    url = origin.serve("/fleet.csv", "Fleet of 2026\nBoat;Tons\nTern;9\nSkua;70\n", "text/csv")
    async with pair() as (one, other):
        first = await one("fetch_data", url=url)
        asked = {"cacheId": first["cacheId"], "fields": ["[].Boat"], "sort": "-[].Tons"}
        ours, theirs = [await side("fetch_data", **asked) for side in (one, other)]
    assert (theirs, theirs["cacheId"]) == (ours, first["cacheId"])
    assert (theirs["tables"][0]["rows"], len(origin.requests)) == ([["Skua"], ["Tern"]], 1)
