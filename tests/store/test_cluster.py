"""Services that share a real cluster of three nodes, or a server with a restricted user."""

import asyncio
from contextlib import ExitStack, contextmanager

import pytest

from portside.store import nodes as nodes_module
from tests.support.inprocess import tools
from tests.support.service import LOOPBACK_ONLY, eventually
from tests.support.valkey import PASSWORD, ValkeyServer, free_port


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A busy test machine must not pass for a slow server."""
    monkeypatch.setattr(nodes_module, "SECONDS_TO_ANSWER", 20)


@contextmanager
def cluster(folder, *options, size=3):
    """The first three nodes share the slots."""
    with ExitStack() as stack:
        servers, ports = [], [str(free_port()) for _ in range(size)]
        for port in ports:
            own = ("--cluster-enabled", "yes", "--cluster-port", port, "--dir", folder, "--masterauth", PASSWORD)
            servers.append(stack.enter_context(ValkeyServer(*own, "--cluster-config-file", f"{port}.conf", *options)))
        for server, (first, last) in zip(servers, [(0, 5460), (5461, 10922), (10923, 16383)], strict=False):
            server.client.execute_command("CLUSTER", "ADDSLOTSRANGE", first, last)
        for server, port in zip(servers[1:], ports[1:], strict=True):
            servers[0].client.execute_command("CLUSTER", "MEET", "127.0.0.1", server.port, port)
        eventually(lambda: all(len(each.client.execute_command("CLUSTER", "SLOTS")) == 3 for each in servers), 60)
        eventually(lambda: all(b"state:ok" in each.client.execute_command("CLUSTER", "INFO") for each in servers), 60)
        yield servers


def member(url):
    return tools(PORTSIDE_CACHE__URL=url, **LOOPBACK_ONLY)


async def cache_check(call):
    return next(check for check in (await call("doctor"))["checks"] if check["name"] == "cache")


async def ids_shared(one, other, origin, count=24):
    """Of so many new texts. Every call must succeed."""
    url = origin.serve("/", "tide " * 10, "text/plain")
    ids = [(await one("fetch", url=url, limit=3, fresh=True))["cacheId"] for _ in range(count)]
    return sum([(await other("fetch", cacheId=each))["status"] == "ok" for each in ids])


async def until(condition):
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.1)


async def test_a_cluster_shares_all_and_goes_on_without_the_node_in_the_url(tmp_path, origin):
    with cluster(tmp_path, "--cluster-require-full-coverage", "no") as servers:
        async with member(servers[0].url) as one, member(servers[0].url) as other:
            assert await ids_shared(one, other, origin, 40) == 40
            assert all(server.client.dbsize() for server in servers)
            assert ((await other("fetch", url=f"{origin.url}/"))["cached"], len(origin.requests)) == (True, 40)
            assert "a cluster of 3 nodes" in (await cache_check(one))["detail"]
            servers[0].kill()
            assert 0 < await ids_shared(one, other, origin, 40) < 40
            check = await cache_check(one)
            assert (check["ok"], f"node 127.0.0.1:{servers[0].port}" in check["detail"]) == (False, True)
            servers[0].start()

            async def is_whole():
                return await ids_shared(one, other, origin) == 24

            await until(is_whole)
            assert (await cache_check(one))["ok"]


async def test_a_replica_takes_the_place_of_a_killed_node(tmp_path, origin):
    with cluster(tmp_path, "--repl-diskless-sync-delay", "0", size=4) as servers:
        replica = servers[3].client
        replica.execute_command("CLUSTER", "REPLICATE", servers[0].client.execute_command("CLUSTER", "MYID"))
        async with member(servers[0].url) as one, member(servers[1].url) as other:
            assert await ids_shared(one, other, origin) == 24
            servers[0].kill()
            replica.execute_command("CLUSTER", "FAILOVER", "TAKEOVER")

            async def is_whole():
                return await ids_shared(one, other, origin) == 24 and (await cache_check(one))["ok"]

            await until(is_whole)


@pytest.mark.parametrize(
    ("commands", "works"),
    [("+@all -@scripting", True), ("+get +mget +set +del +pexpire +pttl", True), ("+@all -pexpire", False)],
)
async def test_a_user_needs_six_commands_and_doctor_tries_each(origin, commands, works):
    with ValkeyServer() as server:
        server.client.execute_command("ACL", "SETUSER", "agent", "on", f">{PASSWORD}", "~portside:*", *commands.split())
        url = server.url.replace("//", "//agent")
        async with member(url) as one, member(url) as other:
            check = await cache_check(one)
            assert (check["ok"], "pexpire" in check["detail"]) == (works, not works)
            page = origin.serve("/page", "tide", "text/plain")
            await asyncio.gather(*(side("fetch", url=page, timeoutMs=90_000) for side in (one, other)))
            assert (len(origin.requests) == 1) == works
