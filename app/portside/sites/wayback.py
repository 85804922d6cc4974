"""The Wayback Machine's latest copy of any URL. It is read only on request."""

import re
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from urllib.parse import quote

from portside.api.errors import NotAllowedError, NotFoundError, PortsideError
from portside.net.response import Response
from portside.net.urls import shown
from portside.sites.client import Client, ReaderError, SiteReader, checked

ARCHIVE = "https://web.archive.org"
# The index allows 30 requests a minute.
CDX_DELAY_S = 2.5

_CAPTURE = re.compile(r"/web/(?P<time>\d{14})id_/(?P<url>.+)")
_EXCLUDED = "The Wayback Machine excludes this URL. Try another source."


async def _read(client: Client, url: re.Match[str]) -> Response:
    call, target = client.call, client.target
    is_private = await call.network.check(target.url, await call.guard_for(target.url))
    if is_private or target.url.userinfo or call.credentials.at(target.url):
        raise NotAllowedError(
            "The URL is private or has a login, so it is not sent to the archive. Leave out archived."
        )
    original = shown(target.url)
    time = await _latest(client, quote(original, safe=""))
    response = await client.get(f"{ARCHIVE}/web/{time}id_/{original}", "text/html,*/*", allow=(403,))
    if response.status_code == 403 and "memento-datetime" not in response.headers:
        raise NotFoundError(_EXCLUDED)
    # Redirects may have led to another time, or to another URL of the site.
    if found := _CAPTURE.search(checked(response).url):
        time, original = found["time"], found["url"]
    day = f"{time[:4]}-{time[4:6]}-{time[6:8]}"
    with suppress(ValueError):
        day = parsedate_to_datetime(response.headers.get("memento-datetime", "")).date().isoformat()
    document = await call.convert(target, replace(response, url=original))
    notice = f"This is the Wayback Machine's copy of {original} from {day}, not the live page."
    # The archive's Link header names other captures.
    response.headers.pop("link", None)
    return replace(response, document=document).with_warnings(notice)


async def _latest(client: Client, quoted: str) -> str:
    """The time of the newest good capture. The quick look-up misses some, and the index is slow."""
    has_none = False
    with suppress(PortsideError, ValueError, LookupError):
        reply = await client.get(f"https://archive.org/wayback/available?url={quoted}", "application/json", is_api=True)
        closest = (await client.parse_json(reply))["archived_snapshots"].get("closest")
        if closest and str(closest["status"]) == "200":
            return str(int(closest["timestamp"]))
        has_none = not closest
    address = f"{ARCHIVE}/cdx/search/cdx?url={quoted}&filter=statuscode:200&limit=-1"
    try:
        index = await client.get(address, "text/plain", allow=(403,), delay=CDX_DELAY_S, is_api=True)
    except ReaderError:
        if not has_none:
            raise
    else:
        if index.status_code == 403:
            raise NotFoundError(_EXCLUDED)
        if times := re.findall(rb"(?m)^\S+ (\d{14}) \S+ \S+ 200 ", index.body):
            return str(max(times).decode())
    raise NotFoundError("The Wayback Machine has no copy of this URL. Search for the page's title instead.")


READER = SiteReader("wayback", re.compile(".*", re.DOTALL), _read, "https://example.com/")
