"""Our own Chromium."""

from portside.browser.locate import find_browser
from portside.call.call import Call, Target
from portside.document.model import Document
from portside.fetch.backend import Backend


async def read(target: Target, call: Call) -> Document:
    from portside.browser.render import render_page

    return await render_page(call, target)


BACKEND = Backend(read, check_ready=lambda settings, environ: find_browser(settings.browser, environ))
