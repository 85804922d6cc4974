"""fetch with format "image": a PDF's pages, a picture, or a screenshot of a web page."""

from collections.abc import Mapping

from portside.api.entries import Attempt, FetchEntry
from portside.api.errors import InvalidRequestError, UnsupportedContentError
from portside.call.call import Call, Target
from portside.convert import errors
from portside.convert.images import image_format
from portside.convert.images.image_set import ImageSet
from portside.convert.page_ranges import format_ranges
from portside.convert.sniff import Sniffer, binary_type, media_type, pdf_start
from portside.net.client import Request
from portside.net.urls import shown
from portside.reading.selection import next_call

_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"


async def fetch_images(
    call: Call, target: Target, backend: str, offset: int, asked: Mapping[str, object]
) -> FetchEntry:
    """`asked` holds the arguments that the next call must repeat."""
    # A file needs no browser, so the URL is first asked directly.
    is_for_browser = (backend == "browser" or target.wait_for) and not target.headers
    found = None if is_for_browser else await _directly(call, target, offset)
    url, status_code, content_type, view = found or await _in_browser(call, target, offset)
    entry = FetchEntry(
        engine=call.attempts[-1].engine,
        summary=f"HTTP {status_code}, {view.place}",
        final_url=url,
        status_code=status_code,
        content_type=content_type,
        title=view.title,
        images=view.images,
        warnings=view.warnings,
    )
    if backend not in ("auto", "direct", "browser"):
        entry.warnings.append(f"Images come from our own request or browser, not from {backend}.")
    name, value = (
        ("pages", format_ranges(view.next_pages).replace(" ", "")) if view.next_pages else ("offset", view.next_offset)
    )
    if value and call.whole_text:
        entry.warnings.append(f"This shows {view.place}. Go on with --{name} {value}")
    elif value:
        reminder = "Send the same headers again. " if target.headers else ""
        entry.hint = f"This shows {view.place}. {reminder}{next_call('fetch', **asked, **{name: value})}"
    return entry


async def _directly(call: Call, target: Target, offset: int) -> tuple[str, int, str, ImageSet] | None:
    """None for a web page."""
    call.attempts.append(Attempt(engine="direct"))
    call.progress(f"Fetching {target.url.host}")
    request = Request(target.url, headers={"accept": _ACCEPT, **target.headers})
    async with call.open(request, await call.guard_for(target.url)) as reply:
        body = await reply.read(call.settings.fetch.max_bytes, "fetch.max_bytes")
        if view := await _view_of_file(call, target, body, reply.content_type, offset):
            return shown(reply.url), reply.status_code, reply.content_type, view
    if reply.content_type and "html" not in reply.content_type.lower():
        raise _has_no_look(body, reply.content_type, reply.status_code)
    if target.headers:
        raise InvalidRequestError("A screenshot is taken by the browser, which sends no headers. Leave them out.")
    call.attempts[-1].error = "it is a web page, which the browser must draw"
    return None


async def _in_browser(call: Call, target: Target, offset: int) -> tuple[str, int, str, ImageSet]:
    from portside.browser.screenshot import screenshot_page

    call.attempts.append(Attempt(engine="browser"))
    response, view = await screenshot_page(call, target, offset)
    if view and target.pages:
        view.warnings.append('"pages" was ignored: go down a web page with "offset".')
    view = view or await _view_of_file(call, target, response.body, response.content_type, offset)
    if not view:
        raise _has_no_look(response.body, response.content_type, response.status_code)
    return response.url, response.status_code, response.content_type, view


async def _view_of_file(call: Call, target: Target, body: bytes, content_type: str, offset: int) -> ImageSet | None:
    if pdf_start(body) is not None or image_format(body):
        from portside.convert.images.render import render_images

        call.progress("Drawing")
        return await call.workers.run(render_images, body, target.pages, offset)
    if "html" not in content_type.lower() and Sniffer(body, content_type).root == "svg":
        from portside.browser.screenshot import screenshot_svg

        if not (view := await screenshot_svg(call, target, body)):
            raise errors.damaged("drawing")
        return view
    return None


def _has_no_look(body: bytes, content_type: str, status_code: int) -> UnsupportedContentError:
    return UnsupportedContentError(
        f"The answer (HTTP {status_code}, {media_type(content_type) or binary_type(body, '')}) is not a PDF, a web "
        'page or a picture in a format that can be shown. Fetch it without format "image", or use the download tool.'
    )
