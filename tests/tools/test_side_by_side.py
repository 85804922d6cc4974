"""One call must not hurt another, and a call that fails still says what it has done."""

import asyncio
import os
import threading
import time

import psutil
import pytest

from portside.workers import pool
from portside.workers.pool import Workers
from tests.support.documents import pdf_bytes
from tests.support.inprocess import tools
from tests.support.pages import article
from tests.support.service import LOOPBACK_ONLY, eventually, running


def held_back(origin, body=None):
    """A URL that answers once the event is set."""
    release = threading.Event()
    return origin.on("/", lambda exchange: (release.wait(60), exchange.reply(body or article()))), release


async def until(condition):
    await asyncio.to_thread(eventually, condition)


async def test_equal_calls_share_one_download_whoever_leaves(origin):
    url, release = held_back(origin)
    async with tools(**LOOPBACK_ONLY) as call:
        hasty = asyncio.create_task(call("fetch", url=url, timeoutMs=300))
        leaving, *patient = (asyncio.create_task(call("fetch", url=url, timeoutMs=60_000)) for _ in range(5))
        await until(lambda: origin.requests)
        leaving.cancel()
        assert (await hasty)["error"]["code"] == "timeout"
        release.set()
        entries = await asyncio.gather(*patient)
    assert [(entry["status"], entry["attempts"]) for entry in entries] == [("ok", [{"engine": "direct"}])] * 4
    assert len(origin.requests) == 1


async def test_a_shared_download_ends_with_its_last_caller(origin):
    dropped = threading.Event()
    url = origin.on("/", lambda exchange: (exchange.stall(), dropped.set()))
    async with tools(**LOOPBACK_ONLY) as call:
        await asyncio.gather(call("fetch", url=url, timeoutMs=300), call("fetch", url=url, timeoutMs=600))
        assert await asyncio.to_thread(dropped.wait, 20)


async def test_a_document_that_the_deadline_cut_is_converted_again_from_the_same_download(origin, monkeypatch):
    url = origin.serve("/", pdf_bytes(*(f"Page {number} of the log." for number in range(1, 6))), "application/pdf")
    async with tools(**LOOPBACK_ONLY) as call:
        with monkeypatch.context() as patch:
            patch.setattr("portside.call.call._CONVERSION_SHARE", 0)
            hurried = await call("fetch", url=url)
        whole = await call("fetch", url=url)
    assert (hurried["truncated"], whole["truncated"], len(origin.requests)) == (True, False, 1)


@pytest.mark.parametrize("slow", [True, False], ids=["known to be slow", "found to be slow"])
async def test_small_work_goes_on_beside_long_work(slow):
    workers = Workers(2, os.environ)
    long_jobs = [asyncio.create_task(workers.run(time.sleep, 600, slow=slow)) for _ in range(4)]
    try:
        await asyncio.sleep(0)
        for lane_is_slow in (False, True):
            assert await asyncio.wait_for(workers.run(abs, -1, slow=lane_is_slow), 60) == 1
        assert not any(job.done() for job in long_jobs)
    finally:
        for job in long_jobs:
            job.cancel()
        await asyncio.gather(*long_jobs, return_exceptions=True)
        await workers.aclose()


async def test_idle_workers_leave_but_for_the_warm_ones(monkeypatch):
    monkeypatch.setattr(pool, "IDLE_S", 0)
    monkeypatch.setattr(pool, "LONG_JOB_S", 60)
    workers = Workers(1, os.environ)
    try:
        quick, slow = [psutil.Process(await workers.run(os.getpid, slow=each)) for each in (False, True)]
        workers.dismiss_idle()
        await until(lambda: running([quick, slow]) == [quick])
        monkeypatch.setattr(pool, "LONG_JOB_S", 0.01)
        await workers.run(time.sleep, 0.05)
        workers.dismiss_idle()
        await until(lambda: not running([quick]))
    finally:
        await workers.aclose()


@pytest.mark.parametrize("stage", ["body", "worker"])
async def test_once_a_reply_has_come_its_status_reaches_the_caller(origin, monkeypatch, stage):
    def created(exchange):
        exchange.reply("half", status=201, headers={"Content-Length": 4 if stage == "worker" else 99})
        exchange.stall()

    monkeypatch.setattr(Workers, "run", lambda *args, **options: asyncio.sleep(60))
    async with tools(**LOOPBACK_ONLY) as call:
        entry = await call("http_request", url=origin.on("/", created), body="order", timeoutMs=1500)
    message = entry["error"]["message"]
    assert (entry["statusCode"], entry["error"]["code"]) == (201, "timeout")
    assert ("HTTP 201" in message, "try again" in message.lower()) == (True, False)


@pytest.mark.parametrize(("method", "is_warned"), [("POST", True), ("DELETE", True), ("GET", False)])
def test_a_timeout_after_sending_says_that_it_may_have_taken_effect(service, origin, method, is_warned):
    url = origin.on("/", lambda exchange: exchange.stall())
    message = service.call("http_request", url=url, method=method, timeoutMs=500)["error"]["message"]
    assert ("may have taken effect" in message, "Try again" in message) == (is_warned, not is_warned)


def test_a_refused_redirect_after_a_post_keeps_the_status(service, origin):
    entry = service.call("http_request", url=origin.redirect("/", "http://127.0.0.2:1/", 303), body="order")
    assert (entry["error"]["code"], entry["statusCode"]) == ("not_allowed", 303)
    assert "do not send the POST again" in entry["error"]["message"]
