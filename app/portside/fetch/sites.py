"""Give a target to its site's reader, if it has one. When that fails, the plain page is fetched."""

import asyncio
import re
from dataclasses import replace
from functools import partial

from portside.api.entries import Attempt
from portside.api.errors import PortsideError, UnreadableDocumentError
from portside.call.call import Call, Target
from portside.fetch.download import download
from portside.net.response import Response
from portside.sites import READERS, wayback
from portside.sites.client import Client, NotApplicable, ReaderError, SiteReader

# A reader leaves this much of the call's time for the plain page.
_SHARE_LEFT, _MAX_SECONDS_LEFT = 0.3, 8
_REDDIT = re.compile(r"(?:.+\.)?reddit\.com")
_REDDIT_NOTICE = "Reddit gives its threads only to signed-in users and approved apps, so this may lack the comments."


async def read_site(
    call: Call, target: Target, backend: str, *, files_only: bool = False
) -> tuple[Response | None, tuple[str, ...]]:
    """The reader's response, or else the warnings for the plain page."""
    if target.archived:
        return await _run(wayback.READER, call, target, files_only=False), ()
    if not (reader := reader_for(call, target, backend)):
        return None, (_REDDIT_NOTICE,) * bool(_REDDIT.fullmatch(target.url.host) and not call.session)
    # The URL that was asked for must be allowed too, though it is never requested.
    await call.guard_for(target.url)
    seconds = call.seconds_left() - min(_SHARE_LEFT * call.seconds_left(), _MAX_SECONDS_LEFT)
    try:
        async with asyncio.timeout(seconds):
            return await _run(reader, call.step(seconds), target, files_only=files_only), ()
    except NotApplicable:
        call.attempts.pop()
        return None, ()
    except UnreadableDocumentError:
        raise
    except (PortsideError, TimeoutError) as error:
        cause = call.attempts[-1].error = str(error) or "It ran out of time."
        return None, (f"The {reader.name} reader failed, so this is the plain page, which may lack parts. {cause}",)


def reader_for(call: Call, target: Target, backend: str) -> SiteReader | None:
    """A call that says how to get the page, or as whom, means the page."""
    if backend != "auto" or target.format == "raw" or target.wait_for:
        return None
    if target.headers or target.url.userinfo or call.session:
        return None
    return next((reader for reader in READERS if reader.matches(target.url)), None)


async def _run(reader: SiteReader, call: Call, target: Target, *, files_only: bool) -> Response:
    match = reader.matches(target.url)
    assert match
    call.attempts.append(Attempt(engine=reader.name))
    call = replace(call, before_request=call.check_robots)
    client = Client(call, target, partial(download, backend="direct"), files_only)
    try:
        return replace(await reader.read(client, match), engine=reader.name)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise ReaderError("The site's reply is not in the form that its API documents.") from error
