import time

import pytest

from portside.call.call import Call
from portside.settings.layers import for_call
from tests.providers.replay import Crawl4ai, Crw
from tests.support.inprocess import tools


@pytest.fixture(params=[Crawl4ai, Crw])
def provider(request, origin):
    return request.param(origin)


@pytest.fixture
async def job_with():
    """Makes a Call under some settings, as doctor does to ping a provider."""
    async with tools() as call:
        runtime = call.runtime
        yield lambda settings: Call(
            settings=for_call(runtime.initial, settings),
            shared=runtime,
            deadline=time.monotonic() + 60,
        )
