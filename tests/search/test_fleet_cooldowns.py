"""Cool-downs between services that share a real Valkey server."""

import pytest

from portside.search.engines import ENGINES
from portside.store import nodes
from tests.search.stand_ins import QUERY, results
from tests.support.inprocess import FakeInternet, tools
from tests.support.service import LOOPBACK_ONLY
from tests.support.valkey import ValkeyServer


@pytest.fixture
def server(monkeypatch):
    # A busy test machine must not pass for a slow server.
    monkeypatch.setattr(nodes, "SECONDS_TO_ANSWER", 20)
    with ValkeyServer() as running:
        yield running


def member(server, origin, engine):
    own = {"PORTSIDE_CACHE__URL": server.url, f"PORTSIDE_ENGINES__{engine.upper()}__ENDPOINT": origin.url}
    return tools(FakeInternet({}), **own, **LOOPBACK_ONLY)


async def test_a_limit_that_one_service_meets_holds_for_the_other(server, origin):
    origin.serve("/search", {"error": f"No more {QUERY}"}, status=429, headers={"retry-after": "900"})
    async with member(server, origin, "searxng") as one, member(server, origin, "searxng") as other:
        await one("search", query=QUERY, engine="searxng")
        error = (await other("search", query=QUERY, engine="searxng"))["error"]
    assert (error["code"], "cooling down" in error["message"], len(origin.requests)) == ("provider_quota", True, 1)
    (key,) = server.client.keys("portside:cooldown:*")
    assert (800 < server.client.ttl(key) <= 900, b"tide" in server.client.get(key)) == (True, False)
    origin.serve("/search", results("searxng"))
    server.client.set(key, b"\x01{damaged", ex=900)
    async with member(server, origin, "searxng") as third:
        assert (await third("search", query=QUERY, engine="searxng"))["items"]
        server.kill()
        assert (await third("search", query=QUERY, engine="searxng"))["items"]


async def test_the_spacing_of_requests_holds_over_the_fleet(server, origin, monkeypatch):
    monkeypatch.setattr(type(ENGINES["arxiv"]), "spacing_s", 600)
    origin.serve("/api/query", results("arxiv"))
    async with member(server, origin, "arxiv") as one, member(server, origin, "arxiv") as other:
        assert (await one("search", query=QUERY, engine="arxiv"))["items"]
        error = (await other("search", query=QUERY, engine="arxiv"))["error"]
    assert (error["code"], len(origin.requests)) == ("provider_quota", 1)
