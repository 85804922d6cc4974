import math
import time
from itertools import pairwise

import pytest
from httpx2 import URL

from portside.call.limiter import HostLimiter, LongWaitError

HOST = URL("https://example.test/a")


async def test_a_delay_spaces_the_requests_of_one_account_alone():
    limiter, times = HostLimiter(None), []
    for _ in range(3):
        async with limiter.slot(HOST, math.inf, delay=0.05):
            times.append(time.monotonic())
    assert [later - earlier > 0.03 for earlier, later in pairwise(times)] == [True, True]
    with pytest.raises(LongWaitError):
        async with limiter.slot(HOST, time.monotonic() + 10, delay=600):
            pass
    async with limiter.slot(HOST, 0, delay=600, account="other"):
        pass


def test_a_pause_that_a_fetch_is_asked_for_holds_for_a_crawl(service, origin):
    service.call("fetch", url=origin.serve("/a", "Slow down", status=429, headers={"Retry-After": "3600"}))
    assert "asks crawlers to wait" in service.call("crawl", url=origin.serve("/", "Start"))["error"]["message"]
    assert len(origin.requests) == 1
