import asyncio
import gc
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from playwright.async_api import Browser, BrowserContext

from portside.browser.pool import BrowserPool
from tests.support.browser import STORY, app
from tests.support.inprocess import tools
from tests.support.needs import program
from tests.support.service import LOOPBACK_ONLY, Service, eventually, named, running


def browsers(processes):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            words = " ".join(process.cmdline())
            found += [process] if "--remote-debugging-pipe" in words and "--type=" not in words else []
    return found


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


@pytest.fixture
async def _driver_may_die():
    """Playwright leaves a killed driver's error in a future that nobody reads, which asyncio reports once freed."""
    loop, reported = asyncio.get_running_loop(), []
    usual = loop.get_exception_handler()
    loop.set_exception_handler(lambda _, context: reported.append(str(context.get("exception", context["message"]))))
    yield
    gc.collect()
    loop.set_exception_handler(usual)
    assert set(reported) <= {"Connection closed while reading from the driver"}


@pytest.mark.usefixtures("_driver_may_die")
async def test_nothing_piles_up_after_timeouts_cancellations_loops_and_crashes(origin):
    good = origin.serve("/", app("show(STORY)"))
    stalled = origin.on("/stalled", lambda exchange: exchange.stall())
    looping = origin.serve("/loop", app("for (;;);"))
    me = psutil.Process()
    others = me.children(recursive=True)
    async with tools(**LOOPBACK_ONLY) as call:
        browser = call.runtime.part(BrowserPool)

        async def render(url, **args):
            entry = await call("fetch", url=url, backend="browser", fresh=True, **args)
            return entry["error"]["code"] if "error" in entry else entry["content"]

        async def stalled_call():
            origin.requests.clear()
            task = asyncio.create_task(render(stalled))
            await until(lambda: origin.requests)
            return task

        assert await render(good) == STORY
        await until(lambda: not browser.open_contexts)
        tasks, descriptors = len(asyncio.all_tasks()), me.num_fds()

        timeouts = [render(looping, timeoutMs=3000), *(render(stalled, timeoutMs=ms) for ms in (1, 30, 150, 1500))]
        assert await asyncio.gather(*timeouts) == ["timeout"] * 5
        (await stalled_call()).cancel()
        assert await render(good) == STORY

        for victim in (lambda chromium: chromium, lambda chromium: chromium.parent()):
            interrupted = await stalled_call()
            (chromium,) = browsers(set(me.children(recursive=True)) - set(others))
            victim(chromium).kill()
            assert await interrupted == "unreachable"
            assert await render(good) == STORY

        await until(lambda: not browser.open_contexts and len(asyncio.all_tasks()) <= tasks)
        await call.runtime.network.aclose()
        await until(lambda: me.num_fds() <= descriptors)
    eventually(lambda: not running(set(me.children(recursive=True)) - set(others)))


def test_twenty_pages_leave_no_process_when_idle_and_max_pages_holds(origin):
    at_once, open_now = [], set()

    def page(exchange):
        open_now.add(exchange.seen.target)
        at_once.append(len(open_now))
        exchange.reply(app("fetch('/done' + location.search).then(() => show(STORY))"))

    def done(exchange):
        open_now.discard(exchange.seen.target.replace("/done", "/"))
        exchange.reply("ok")

    origin.on("/", page)
    origin.on("/done", done)
    stalled = origin.on("/stalled", lambda exchange: exchange.stall())
    calls = [(f"{origin.url}/?n={at}", 120_000) if at % 4 else (stalled, 1000) for at in range(20)]
    with Service(LOOPBACK_ONLY | {"PORTSIDE_BROWSER__IDLE_S": "1", "PORTSIDE_BROWSER__MAX_PAGES": "3"}) as service:
        assert service.children() == []
        with ThreadPoolExecutor(8) as pool:
            entries = pool.map(lambda c: service.call("fetch", url=c[0], timeoutMs=c[1], backend="browser"), calls)
            outcomes = [entry["content"] or entry["error"]["code"] for entry in entries]
        assert outcomes == ["timeout", STORY, STORY, STORY] * 5
        assert max(at_once) <= 3
        eventually(lambda: not named(service.children(), lambda name: "python" not in name))
        assert service.call("fetch", url=f"{origin.url}/?again", backend="browser")["content"] == STORY
        assert "Traceback" not in service.log()


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_the_browser_has_no_secrets_and_goes_with_the_service_even_mid_loop(origin, tmp_path_factory, ending):
    folder = tmp_path_factory.mktemp("t")
    secrets = {"PORTSIDE_ENGINES__BRAVE__API_KEY": "secret-one", "CRW_API_KEY": "secret-two"}
    url = origin.serve("/", app("fetch('/started'); setTimeout(() => { for (;;); }, 200)"))
    with Service(LOOPBACK_ONLY | secrets | {"TMPDIR": str(folder)}) as service, ThreadPoolExecutor(1) as pool:
        pool.submit(service.call, "fetch", url=url, backend="browser", waitFor="#never")
        eventually(lambda: any(seen.path == "/started" for seen in origin.requests), 60)
        children = service.children()
        (chromium,) = browsers(children)
        assert "secret-" not in str(chromium.environ()) + str(chromium.cmdline())
        assert ("--no-sandbox" in " ".join(chromium.cmdline())) == (os.geteuid() == 0)
        assert list(folder.glob("playwright*"))
        getattr(service.process, ending)()
        eventually(lambda: not running(children))
        assert list(folder.iterdir()) == []


@pytest.mark.parametrize(("owner", "step"), [(Browser, "new_browser_cdp_session"), (BrowserContext, "new_page")])
async def test_a_browser_that_dies_while_a_page_opens_is_replaced_within_the_call(origin, monkeypatch, owner, step):
    me = psutil.Process()
    others = set(me.children(recursive=True))
    usual = getattr(owner, step)

    async def die_unanswered(_):
        """What Playwright does when the browser dies at the wrong moment."""
        monkeypatch.setattr(owner, step, usual)
        (chromium,) = browsers(set(me.children(recursive=True)) - others)
        chromium.kill()
        await asyncio.Event().wait()

    monkeypatch.setattr(owner, step, die_unanswered)
    monkeypatch.setattr("portside.browser.launch.SECONDS_TO_ANSWER", 600)
    async with tools(**LOOPBACK_ONLY) as call:
        entry = await call("fetch", url=origin.serve("/", app("show(STORY)")), backend="browser", timeoutMs=60_000)
    assert entry["content"] == STORY
    assert getattr(owner, step) is usual


@pytest.mark.skipif(psutil.WINDOWS, reason="the browser is wrapped in a shell script")
async def test_a_browser_that_dies_as_it_starts_gets_a_second_try(origin, tmp_path):
    wrapper = tmp_path / "dies-once"
    wrapper.write_text(f'#!/bin/sh\nmkdir "$0.died" && kill -9 $$\nexec "{program("chromium")}" "$@"\n')
    wrapper.chmod(0o755)
    async with tools(**LOOPBACK_ONLY, PORTSIDE_BROWSER__EXECUTABLE=str(wrapper)) as call:
        entry = await call("fetch", url=origin.serve("/", app("show(STORY)")), backend="browser", timeoutMs=60_000)
    assert entry["content"] == STORY
    assert (tmp_path / "dies-once.died").exists()
