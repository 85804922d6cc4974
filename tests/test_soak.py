"""A short run of bench/soak.py."""

import psutil
import pytest

from bench import soak
from bench.origin import HUGE
from tests.support.needs import program

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="reads Linux's figures for memory")


async def test_every_call_gets_its_own_answer_and_nothing_piles_up():
    program("chromium")
    program("tesseract")
    report = await soak.soak(calls=800, callers=32)
    assert (report.wrong, report.left) == ([], [])
    assert report.kills["worker"] and report.kills["Valkey"]
    assert all(report.outcomes[kind, "ok"] for kind in soak.LIGHT)
    early, late = report.levels
    assert late.other_children == 0
    assert late.descriptors <= early.descriptors + 2
    assert late.megabytes < early.megabytes * 1.3


async def test_many_huge_bodies_at_once_take_turns():
    callers = 32
    outcomes, peak_megabytes = await soak.flood(callers)
    assert outcomes == {"ok": callers}
    assert peak_megabytes * 1e6 < callers * HUGE * 0.75
