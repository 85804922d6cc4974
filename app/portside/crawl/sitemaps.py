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
from portside.crawl.analysis import PageAnalysis, analyze_links
from portside.crawl.crawler import Crawler
from portside.crawl.dupefilter import canonicalize
from portside.crawl.frontier import MAX_KNOWN
from portside.crawl.links import Outlink, lines_of, outlinks
from portside.crawl.scope import Plan
from portside.document.parse import parse
from portside.net.urls import parse_url

MAX_SITEMAP_BYTES = 50 * 1024 * 1024
MAX_SITEMAPS = 200

_GZIP = b"\x1f\x8b"
# No XML parser: a sitemap that is cut short or has a bare `&` still gives its URLs, and no entity is ever expanded.
_ENTRY = re.compile(r"<(?:\w{1,20}:)?(url|sitemap)[\s>]|<(?!image:|video:)(?:\w{1,20}:)?loc>\s*+(<!\[CDATA\[)?([^<]*+)")
_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\w+);")


@dataclass
class _Sitemap:
    analysis: PageAnalysis
    nested: list[str]
    # Why it is not whole.
    problem: str = ""


class SitemapReader:
    """Adds the pages that they name to a crawler's frontier."""

    def __init__(self, call: Call, crawler: Crawler, unread: list[str] | None = None) -> None:
        self._call, self._crawler = call, crawler
        self._default_urls = {
            f"{crawler.plan.origin}{folder}{name}": None
            for name in ("llms.txt", "sitemap.xml")
            for folder in (crawler.plan.folder, "/")
        }
        self.unread = unread
        self.warnings: list[str] = []
        self._seen: set[str] = set()

    async def read(self, max_requests: int = MAX_SITEMAPS) -> None:
        """Whatever is `unread` afterwards, or after a cancellation, is for a later call."""
        if self.unread is None:
            origin = self._crawler.plan.origin
            named = robots.sitemaps(await self._crawler.downloader.robots_txt(parse_url(origin)), origin)
            self.unread = list(dict.fromkeys([*named, *self._default_urls]))
        self._seen.update(self.unread)
        while self.unread and max_requests > 0 and not self._crawler.frontier.is_overfull:
            self._call.progress(f"{len(self._crawler.frontier):,} URLs found")
            batch = self.unread[: min(CONCURRENCY, max_requests)]
            max_requests -= len(batch)
            for failure in await asyncio.gather(
                *(self._read(url, self.unread) for url in batch), return_exceptions=True
            ):
                if failure:
                    raise failure

    async def _read(self, url: str, unread: list[str]) -> None:
        try:
            status, body = await self._crawler.downloader.file(url, MAX_SITEMAP_BYTES + 1)
            if status < 300:
                sitemap = await self._call.workers.run(_parse, body, url, self._crawler.plan)
                self._crawler.add_links(sitemap.analysis, depth=1)
                unread += [nested for nested in sitemap.nested if nested not in self._seen]
                self._seen.update(sitemap.nested)
                problem = sitemap.problem
            else:
                problem = "" if url in self._default_urls else f"It answered HTTP {status}."
        except LongWaitError:
            raise
        except PortsideError as error:
            problem = str(error)
        unread.remove(url)
        if problem:
            self.warnings.append(f"URLs of {url} are missing. {problem}")


def _parse(body: bytes, url: str, plan: Plan) -> _Sitemap:
    problem = ""
    if body.startswith(_GZIP):
        unpacker = zlib.decompressobj(wbits=31)
        try:
            body = unpacker.decompress(body, MAX_SITEMAP_BYTES + 1)
        except zlib.error:
            body = b""
        problem = "" if unpacker.eof else "Its gzip data is damaged."
    if len(body) > MAX_SITEMAP_BYTES:
        problem = f"Only its first {MAX_SITEMAP_BYTES:,} bytes are read."
    encoding = "utf-16" if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    text = body[:MAX_SITEMAP_BYTES].decode(encoding, "replace").strip()
    links, nested = [], []
    if text.startswith("<"):
        is_nested = False
        for entry in islice(_ENTRY.finditer(text), 2 * MAX_KNOWN + 2):
            if entry[1]:
                is_nested = entry[1] == "sitemap"
                continue
            address = entry[3].partition("]]>")[0] if entry[2] else _ESCAPE.sub(lambda e: html.unescape(e[0]), entry[3])
            if is_nested:
                nested.append(canonicalize(address, url))
            else:
                links.append(Outlink(address.strip(), ""))
    else:
        links += [Outlink(line, "") for line in re.findall(r"(?m)^https?://\S+", text)]
        document = parse(text)
        links += outlinks(document, list(lines_of(document)))
    analysis = analyze_links(links[: MAX_KNOWN + 1], url, plan, plan.query_terms())
    return _Sitemap(analysis, list(dict.fromkeys(filter(None, nested))), problem)
