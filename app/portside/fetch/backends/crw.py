"""fastCRW, in the cloud or self-hosted."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from portside.call.call import Call, Target
from portside.fetch.backend import Backend
from portside.net.response import Response
from portside.settings import Settings


@asynccontextmanager
async def _open(target: Target, call: Call) -> AsyncIterator[Response]:
    from portside.providers.crw import scrape

    yield await scrape(call, target)


def check_ready(settings: Settings, environ: object) -> None:
    from portside.providers import crw

    crw.check_ready(settings)


BACKEND = Backend(_open, lambda settings: settings.crw.timeout_ms, check_ready, is_provider=True)
