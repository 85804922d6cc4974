"""From a URL to a cached document: reuse, the choice of a backend, and escalation."""

import asyncio
from dataclasses import replace

from portside.api.document import Document
from portside.api.entries import Attempt
from portside.api.errors import PortsideError
from portside.fetch.direct import fetch_direct
from portside.job import PageRequest
from portside.settings.model import Backend
from portside.store.memory import Item
from portside.tools.tool import Context

# Left over after escalation, so that the direct result still gets back in time.
_SECONDS_TO_FALL_BACK = 0.3
_OBSTACLES = {
    "shell": "the page is an empty shell that needs JavaScript rendering",
    "wall": "the page is a bot wall",
}


async def obtain(context: Context, page: PageRequest, backend: Backend, *, fresh: bool = False) -> tuple[Item, bool]:
    """The page's item, and whether it was reused. The caller hands it to `Cache.keep`."""
    cache = context.runtime.cache
    # The URL as text comes first, which makes telling two keys apart cheap.
    key = (str(page.url), page, backend, context.settings)
    if not fresh and (item := cache.reusable(key)):
        return item, True
    document, engine = await _fetch(context, page, backend)
    item = Item(document.cut_at(cache.settings.max_chars, "cache.max_chars"), engine)
    cache.forget_reuse(key)
    if document.status_code < 400 and not (document.no_store or document.obstacle):
        item.reuse_key = key
    return item, False


async def _fetch(context: Context, page: PageRequest, backend: Backend) -> tuple[Document, str]:
    if backend == "auto" and page.wait_for and not page.headers:
        backend = "browser"
    engine = "direct" if backend == "auto" or page.headers else backend
    document = await _attempt(context, page, engine)
    if page.headers and backend not in ("auto", "direct"):
        document = document.with_warnings(f"A call with headers uses the direct backend alone, not {backend}.")
    if page.wait_for and engine != "browser":
        document = document.with_warnings("waitFor was ignored: it needs the browser backend.")
    if document.obstacle not in _OBSTACLES:
        return document, engine
    problem = _OBSTACLES[document.obstacle]
    if backend == "auto" and not page.headers and context.settings.fetch.escalate:
        context.attempts[-1].error = problem
        return await _escalate(context, page, document)
    advice = "Try the browser backend, without headers." if engine == "direct" else "Try another source."
    return document.with_warnings(f"This is not the content: {problem}. {advice}"), engine


async def _escalate(context: Context, page: PageRequest, direct: Document) -> tuple[Document, str]:
    steps = context.settings.fetch.escalate
    for position, engine in enumerate(steps):
        # A step that hangs must leave time for those after it.
        seconds = (context.seconds_left() - _SECONDS_TO_FALL_BACK) / (1 if position == len(steps) - 1 else 2)
        try:
            async with asyncio.timeout(seconds):
                step = replace(context, deadline=context.deadline - context.seconds_left() + seconds)
                document = await _attempt(step, page, engine)
        except (PortsideError, TimeoutError) as error:
            context.attempts[-1].error = str(error) or "it ran out of time"
            continue
        if document.obstacle not in _OBSTACLES:
            return document, engine
        context.attempts[-1].error = _OBSTACLES[document.obstacle]
    causes = "; ".join(f"{each.engine}: {str(each.error).rstrip('.')}" for each in context.attempts[-len(steps) - 1 :])
    return direct.with_warnings(f"No backend got the content, so this is the direct result ({causes})."), "direct"


async def _attempt(context: Context, page: PageRequest, engine: str) -> Document:
    context.attempts.append(Attempt(engine=engine))
    match engine:
        case "browser":
            from portside.browser.render import render_page

            return await render_page(context, context.runtime.browser, page)
        case "crawl4ai":
            from portside.providers import crawl4ai

            return await crawl4ai.scrape(context, page)
        case "crw":
            from portside.providers import crw

            return await crw.scrape(context, page)
        case _:
            return await fetch_direct(context, page)
