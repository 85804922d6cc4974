"""A Crawl4AI server."""

from portside.api.document import Document
from portside.call.call import Call, Target
from portside.fetch.backend import Backend


async def read(target: Target, call: Call) -> Document:
    from portside.providers.crawl4ai import scrape

    return await scrape(call, target)


BACKEND = Backend(read, lambda settings: settings.crawl4ai.timeout_ms)
