"""Our own Chromium."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from portside.browser.locate import find_browser
from portside.call.call import Call, Target
from portside.fetch.backend import Backend
from portside.fetch.backends import direct
from portside.net.response import Response


@asynccontextmanager
async def _open(target: Target, call: Call) -> AsyncIterator[Response]:
    from portside.browser.render import render

    if response := await render(call, target):
        yield replace(response, engine="browser")
        return
    # The site called a file HTML.
    async with direct.BACKEND.open(replace(target, validators={}), call) as response:
        yield replace(response, engine="browser")


BACKEND = Backend(_open, check_ready=lambda settings, environ: find_browser(settings.browser, environ))
