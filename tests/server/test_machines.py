"""The service under the limits and the load of a user's machine."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.documents import pdf_bytes
from tests.support.service import PORTSIDE, Service

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has neither limit")


def test_the_soft_limit_on_open_files_is_raised_so_that_every_call_runs_at_once(origin):
    all_arrived = threading.Barrier(128, timeout=90)
    url = origin.on("/", lambda it: it.reply(f"Call {all_arrived.wait()}", "text/plain"))
    assert _burst("ulimit -Sn 256", url) == ["ok"] * 128


def test_under_a_hard_limit_on_open_files_calls_wait_and_all_succeed(origin):
    url = origin.on("/", lambda it: threading.Event().wait(1) or it.reply("Here", "text/plain"))
    assert _burst("ulimit -n 256", url) == ["ok"] * 128


def _burst(limit, url):
    with (
        Service(command=("sh", "-c", f'{limit} && exec "$0" server', PORTSIDE)) as service,
        ThreadPoolExecutor(128) as pool,
    ):
        return list(
            pool.map(lambda n: service.call("http_request", url=f"{url}?{n}", timeoutMs=100_000)["status"], range(128))
        )


def test_workers_do_not_yield_to_other_programs(origin):
    with Service() as service:
        assert (
            "Tide" in service.call("fetch", url=origin.serve("/a.pdf", pdf_bytes("Tide"), "application/pdf"))["content"]
        )
        assert {child.nice() for child in service.children()} == {os.nice(0)}
