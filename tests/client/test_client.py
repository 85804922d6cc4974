import asyncio
import inspect
import os
import signal
import subprocess
import sys
import typing

import httpx2
import psutil
import pytest

import portside
from portside import AsyncClient, Client
from portside.tools import TOOLS
from tests.support.pages import long_article
from tests.support.service import LOOPBACK_ONLY, Service, clean_environment, running


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", clean_environment(tmp_path, **LOOPBACK_ONLY))


def spawned():
    [process] = [
        child for child in running(psutil.Process().children()) if child.cmdline()[1:4] == ["-P", "-m", "portside"]
    ]
    return process


def test_it_spawns_a_guarded_service_reads_a_long_text_and_stops_it(origin):
    text = "😀 harbour\n" * 5000
    with Client() as client:
        process = spawned()
        [port] = {each.laddr.port for each in process.net_connections() if each.status == "LISTEN"}
        assert httpx2.post(f"http://127.0.0.1:{port}/shutdown", trust_env=False).status_code == 401
        url = origin.serve("/", text, "text/plain; charset=utf-8")
        assert "".join(client.iter_text(client.fetch(url))) == text
        assert "".join(client.iter_text(client.http_request(url, method="POST", follow_redirects=False))) == text
    with pytest.raises(RuntimeError, match="closed"):
        client.fetch(url)
    assert not running([process])


@pytest.mark.parametrize("limit", [100, 20_000])
def test_reading_on_ends_with_the_section_or_the_pages(service, origin, limit):
    pages = [f"<!-- page {number} -->\n\n# Part {number}\n\n{f'Text {number}. ' * 50}\n\n" for number in (1, 2, 3, 4)]
    url = origin.serve("/", "".join(pages), "text/markdown")
    with Client(port=service.port) as client:
        assert "".join(client.iter_text(client.fetch(url, pages="1,3", limit=limit))) == pages[0] + pages[2]
        section = "".join(client.iter_text(client.fetch(url, section="Part 2", limit=limit)))
        assert (section.count("Text 2."), section.count("Text 3.")) == (50, 0)


def test_failures_are_exceptions(service, origin):
    with Client(port=service.port) as client:
        with pytest.raises(portside.BlockedAddressError, match="private_hosts") as raised:
            client.fetch(origin.url, settings={"network": {"allow_private": False}})
        assert isinstance(raised.value, portside.PortsideError)
        assert raised.value.code == "blocked_address"
        with pytest.raises(portside.InvalidRequestError, match="limit"):
            client.fetch(origin.url, limit=-1)
    assert service.http.get("/health").status_code == 200, "a service that was joined is left running"


def test_joining_needs_the_token_and_a_real_service(origin):
    with Service({"PORTSIDE_TOKEN": "open-sesame"}) as service:
        with Client(port=service.port, token="open-sesame") as client:
            assert client.config().config["network"]["allow_private"] is False
        with Client(port=service.port) as client, pytest.raises(portside.NotAllowedError):
            client.config()
    for port in (service.port, origin.port):
        with Client(port=port) as client, pytest.raises(portside.UnreachableError):
            client.config()


def test_a_dead_service_is_respawned_and_a_deaf_one_is_killed(origin):
    url = origin.serve("/", "alive", "text/plain")
    with Client() as client:
        first = spawned()
        client.fetch(url)
        first.kill()
        assert client.fetch(url).content == "alive"
        second = spawned()
        second.send_signal(signal.SIGSTOP)
    assert not running([second])


def test_a_service_that_cannot_start_says_why(tmp_path):
    with pytest.raises(portside.InvalidRequestError, match=r"absent\.toml"), Client(config=tmp_path / "absent.toml"):
        pass


async def test_the_async_client(origin):
    url = origin.serve("/", long_article(50_000, last="Fin."))
    async with AsyncClient() as client:
        process = spawned()
        pages = await asyncio.gather(client.fetch(url), client.fetch(url, query="Fin"))
        assert "".join([part async for part in client.iter_text(pages[0])]).rstrip().endswith("Fin.")
        assert "Fin." in pages[1].passages[0].text
        process.kill()
        with pytest.raises(portside.CacheMissError):
            await client.fetch(cache_id=pages[0].cache_id)
        process = spawned()
    assert not running([process])


@pytest.mark.parametrize("client", [Client, AsyncClient])
@pytest.mark.parametrize("tool", TOOLS)
def test_each_tool_has_a_method_with_exactly_its_arguments(client, tool):
    _, *positional, options = inspect.signature(getattr(client, tool)).parameters.values()
    keywords = typing.get_type_hints(typing.get_args(options.annotation)[0])
    assert {*(each.name for each in positional), *keywords} == {*TOOLS[tool].args.model_fields, "settings"}


def test_every_error_is_exported():
    assert {error.__name__ for error in portside.PortsideError.__subclasses__()} <= set(portside.__all__)


def test_importing_it_does_not_import_the_server():
    script = "import sys; from portside import AsyncClient, Client; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not modules & {"fastapi", "starlette", "uvicorn", "portside.server", "portside.tools"}
