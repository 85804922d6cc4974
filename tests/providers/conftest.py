import time

import pytest

from portside.job import Job
from portside.settings.layers import for_call
from tests.providers.replay import Crawl4ai, Crw
from tests.support.inprocess import tools


@pytest.fixture(params=[Crawl4ai, Crw])
def provider(request, origin):
    return request.param(origin)


@pytest.fixture
async def job_with():
    """Makes a Job under some settings, as doctor does to ping a provider."""
    async with tools() as call:
        runtime = call.runtime
        yield lambda settings: Job(
            settings=for_call(runtime.initial, settings),
            network=runtime.network,
            workers=runtime.workers,
            deadline=time.monotonic() + 60,
        )
