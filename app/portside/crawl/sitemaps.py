"""The files in which a site lists its own pages: sitemaps and llms.txt."""

import asyncio
import codecs
import html
import re
import zlib
from dataclasses import dataclass
from itertools import islice

from portside.api.errors import PortsideError
from portside.call.call import Call
from portside.call.limiter import CONCURRENCY, LongWaitError
from portside.crawl import robots
from portside.crawl.analysis import Study, study_links
from portside.crawl.clues import Clues
from portside.crawl.crawler import Crawler
from portside.crawl.dupefilter import absolute
from portside.crawl.frontier import MAX_KNOWN
from portside.crawl.links import Mention, mentions_in
from portside.crawl.scope import Plan
from portside.document.model import Document
from portside.net.urls import parse_url

MAX_LISTING_BYTES = 50 * 1024 * 1024
MAX_LISTINGS = 200

_GZIP = b"\x1f\x8b"
# No XML parser: a sitemap that is cut short or has a bare `&` still gives its URLs, and no entity is ever expanded.
_ENTRY = re.compile(r"<(?:\w{1,20}:)?(url|sitemap)[\s>]|<(?!image:|video:)(?:\w{1,20}:)?loc>\s*+(<!\[CDATA\[)?([^<]*+)")
_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\w+);")


@dataclass
class _Listing:
    study: Study
    nested: list[str]
    # Why it is not whole.
    problem: str = ""


class Listings:
    """Adds the pages that they name to a walk's frontier."""

    def __init__(self, call: Call, walk: Crawler, unread: list[str] | None = None) -> None:
        self._call, self._walk = call, walk
        self._usual = {
            f"{walk.plan.origin}{folder}{name}": None
            for name in ("llms.txt", "sitemap.xml")
            for folder in (walk.plan.folder, "/")
        }
        self.unread = unread
        self.warnings: list[str] = []
        self._seen: set[str] = set()

    async def read(self, most: int = MAX_LISTINGS) -> None:
        """Whatever is `unread` afterwards, or after a cancellation, is for a later call."""
        if self.unread is None:
            origin = self._walk.plan.origin
            named = named_sitemaps(await self._walk.site.robots_txt(parse_url(origin)), origin)
            self.unread = list(dict.fromkeys([*named, *self._usual]))
        self._seen.update(self.unread)
        while self.unread and most > 0 and not self._walk.frontier.is_overfull:
            self._call.progress(f"{len(self._walk.frontier):,} URLs found")
            batch = self.unread[: min(CONCURRENCY, most)]
            most -= len(batch)
            for failure in await asyncio.gather(
                *(self._read(url, self.unread) for url in batch), return_exceptions=True
            ):
                if failure:
                    raise failure

    async def _read(self, url: str, unread: list[str]) -> None:
        try:
            status, body = await self._walk.site.file(url, MAX_LISTING_BYTES + 1)
            if status < 300:
                listing = await self._call.workers.run(_parse, body, url, self._walk.plan)
                self._walk.learn(listing.study, depth=1)
                unread += [nested for nested in listing.nested if nested not in self._seen]
                self._seen.update(listing.nested)
                problem = listing.problem
            else:
                problem = "" if url in self._usual else f"It answered HTTP {status}."
        except LongWaitError:
            raise
        except PortsideError as error:
            problem = str(error)
        unread.remove(url)
        if problem:
            self.warnings.append(f"URLs of {url} are missing. {problem}")


def named_sitemaps(robots_txt: str, origin: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (absolute(url, origin) for url in robots.sitemaps_in(robots_txt)))))


def _parse(body: bytes, url: str, plan: Plan) -> _Listing:
    problem = ""
    if body.startswith(_GZIP):
        unpacker = zlib.decompressobj(wbits=31)
        try:
            body = unpacker.decompress(body, MAX_LISTING_BYTES + 1)
        except zlib.error:
            body = b""
        problem = "" if unpacker.eof else "Its gzip data is damaged."
    if len(body) > MAX_LISTING_BYTES:
        problem = f"Only its first {MAX_LISTING_BYTES:,} bytes are read."
    encoding = "utf-16" if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    text = body[:MAX_LISTING_BYTES].decode(encoding, "replace").strip()
    mentions, nested = [], []
    if text.startswith("<"):
        is_nested = False
        for entry in islice(_ENTRY.finditer(text), 2 * MAX_KNOWN + 2):
            if entry[1]:
                is_nested = entry[1] == "sitemap"
                continue
            address = entry[3].partition("]]>")[0] if entry[2] else _ESCAPE.sub(lambda e: html.unescape(e[0]), entry[3])
            if is_nested:
                nested.append(absolute(address, url))
            else:
                mentions.append(Mention(address.strip(), ""))
    else:
        mentions += [Mention(line, "") for line in re.findall(r"(?m)^https?://\S+", text)]
        mentions += mentions_in(Document(text))
    study = study_links(mentions[: MAX_KNOWN + 1], url, plan, Clues(plan.query) if plan.query else None)
    return _Listing(study, list(dict.fromkeys(filter(None, nested))), problem)
