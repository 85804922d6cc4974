"""fastCRW, in the cloud or self-hosted."""

from portside.call.call import Call, Target
from portside.document.model import Document
from portside.fetch.backend import Backend
from portside.settings import Settings


async def read(target: Target, call: Call) -> Document:
    from portside.providers.crw import scrape

    return await scrape(call, target)


def check_ready(settings: Settings, environ: object) -> None:
    from portside.providers import crw

    crw.check_ready(settings)


BACKEND = Backend(read, lambda settings: settings.crw.timeout_ms, check_ready, is_provider=True)
