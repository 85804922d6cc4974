"""fetch with format "image": a PDF's pages, a picture, or a screenshot of a web page."""

from collections.abc import Mapping
from dataclasses import replace

from portside.api.entries import Attempt, FetchEntry
from portside.api.errors import InvalidRequestError, UnsupportedContentError
from portside.call.call import Call, Target
from portside.call.image_check import check_images
from portside.convert import errors
from portside.convert.images.image_set import ImageSet
from portside.convert.page_ranges import format_ranges
from portside.convert.sniff import Sniffer, binary_type, image_format, media_type, pdf_start
from portside.fetch.download import download, keep_file
from portside.fetch.signed_in import signed_in
from portside.fetch.sites import read_site
from portside.net.response import Response
from portside.reading.selection import next_call

_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"


async def fetch_images(
    call: Call, target: Target, backend: str, offset: int, asked: Mapping[str, object]
) -> FetchEntry:
    """`asked` holds the arguments that the next call must repeat."""
    if target.fresh:
        call.shared.freshness.record_refresh(target.url)
    # A file needs no browser, so the URL is first downloaded.
    is_for_browser = (backend == "browser" or target.wait_for) and not target.headers
    found = None if is_for_browser else await _downloaded(call, target, backend, offset)
    response, view = found or await _in_browser(call, target, offset)
    await check_images(call, view.images, await _source_text(call, response, view))
    entry = FetchEntry(
        **response.entry_fields(),
        engine=response.engine,
        cached=response.is_reused,
        age_s=int(response.age_s) if response.is_reused else None,
        summary=f"HTTP {response.status_code}, {view.place}",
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


async def _downloaded(call: Call, target: Target, backend: str, offset: int) -> tuple[Response, ImageSet] | None:
    """None for a web page, and for a refusal that the browser may get past."""
    file, _ = await read_site(call, target, backend, files_only=True)
    if file and (view := await _view_of_file(call, target, file, offset)):
        return file, view
    response = await download(call, replace(target, accept=_ACCEPT), "direct" if backend == "direct" else "auto")
    if view := await _view_of_file(call, target, response, offset):
        return response, view
    is_refused = bool(call.attempts and call.attempts[-1].error)
    if response.content_type and "html" not in response.content_type.lower() and not is_refused:
        raise _cannot_show(response)
    if target.headers:
        raise InvalidRequestError("A screenshot is taken by the browser, which sends no headers. Leave them out.")
    if call.attempts and not is_refused:
        call.attempts[-1].error = "it is a web page, which the browser must draw"
    return None


async def _in_browser(call: Call, target: Target, offset: int) -> tuple[Response, ImageSet]:
    from portside.browser.screenshot import screenshot_page

    call.attempts.append(Attempt(engine="browser"))
    response, view = await signed_in(
        call, target, lambda: screenshot_page(call, target, offset), lambda found: found[0]
    )
    response = replace(response, engine="browser")
    if view and target.pages:
        view.warnings.append('"pages" was ignored: go down a web page with "offset".')
    if not view:
        if not (view := await _view_of_file(call, target, response, offset)):
            raise _cannot_show(response)
        keep_file(call, target, response)
    return response, view


async def _view_of_file(call: Call, target: Target, response: Response, offset: int) -> ImageSet | None:
    body, content_type = response.body, response.content_type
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


async def _source_text(call: Call, response: Response, view: ImageSet) -> str | None:
    """The text that the images were drawn from, or None if they are pixels. The browser has checked a page's."""
    body = response.body
    if not call.masker or response.is_rendered:
        return ""
    if (start := pdf_start(body)) is not None:
        from portside.convert.images.frames import text_of_pages

        return await call.workers.run(text_of_pages, body[start:], [image.page or 1 for image in view.images])
    from portside.convert.decoding import decode

    return None if image_format(body) else decode(body, response.content_type)


def _cannot_show(response: Response) -> UnsupportedContentError:
    kind = media_type(response.content_type) or binary_type(response.body, "")
    return UnsupportedContentError(
        f"The answer (HTTP {response.status_code}, {kind}) is not a PDF, a web "
        'page or a picture in a format that can be shown. Fetch it without format "image", or use the download tool.'
    )
