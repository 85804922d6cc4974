"""Our own Chromium."""

from dataclasses import replace

from portside.browser.locate import find_browser
from portside.call.call import Call, Target
from portside.document.model import Document
from portside.fetch.backend import Backend
from portside.net.client import Request
from portside.net.headers import described
from portside.net.response import Response
from portside.net.urls import shown


async def read(target: Target, call: Call) -> Document:
    from portside.browser.render import render

    response = await render(call, target)
    if not response:
        async with call.open(Request(target.url), await call.guard_for(target.url)) as reply:
            body = await reply.read(call.settings.fetch.max_bytes, "fetch.max_bytes")
        response = Response(shown(reply.url), reply.status_code, reply.headers, body)
    document = await call.convert(target, response.body, response.body_type, response.url, response.status_code)
    no_store = (
        document.no_store or response.is_incomplete or "no-store" in response.headers.get("cache-control", "").lower()
    )
    document = replace(document, content_type=response.content_type, no_store=no_store)
    return described(document, response.headers).with_warnings(*response.warnings)


BACKEND = Backend(read, check_ready=lambda settings, environ: find_browser(settings.browser, environ))
