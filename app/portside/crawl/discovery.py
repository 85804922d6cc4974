"""Finding pages without links: from a manual's own indexes, from sitemaps and from llms.txt."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from portside.api.errors import BlockedRedirectError, NotAllowedError, PortsideError
from portside.call.call import Call
from portside.call.limiter import CONCURRENCY, LongWaitError
from portside.crawl import manuals, robots
from portside.crawl.analysis import PageAnalysis, analyze_links
from portside.crawl.crawler import Crawler, Pipeline, Stop
from portside.crawl.dupefilter import canonicalize
from portside.crawl.frontier import MAX_KNOWN
from portside.crawl.links import Outlink
from portside.crawl.scope import Plan
from portside.crawl.sitemaps import MAX_SITEMAP_BYTES, parse_sitemap
from portside.net.urls import parse_url
from portside.urls import fingerprint

MAX_LISTINGS = 200
# A question turns to sitemaps after so many pages, and gives them so many requests and this share of its time.
_PAGES_BY_LINKS_ALONE, _LISTINGS_FOR_A_QUERY, _LISTINGS_SHARE = 12, 8, 0.25
_NAMED_IN_A_WARNING = 3

# For a page's fingerprint, the fragment and the words of each entry that points to it.
IndexEntries = dict[str, list[tuple[str, str]]]


class _Listing(NamedTuple):
    analysis: PageAnalysis
    nested: list[str]
    entries: IndexEntries
    # Why it is not whole.
    problem: str


class Discovery:
    """Reads listings, the files that name a site's pages, into a crawler's frontier."""

    def __init__(self, call: Call, crawler: Crawler, unread: list[str] | None = None) -> None:
        """`unread` are the listings that an earlier call left, or None if it looked for none."""
        self._call, self._crawler = call, crawler
        self.unread = unread
        self.entries: IndexEntries = {}
        self._max_requests = MAX_LISTINGS
        self._problems: list[str] = []
        self._seen: set[str] = set(unread or ())
        # That one of these is missing is no news.
        self._guessed: set[str] = set()

    @property
    def is_complete(self) -> bool:
        return not (self.unread or self._problems)

    async def crawl(self, pipeline: Pipeline[Any], max_pages: int, *, eager: bool = False) -> Stop:
        """Sitemaps are read when links run out or do not soon answer the query. With `eager`, all is read first."""
        crawler, has_looked = self._crawler, self.unread is not None
        self._max_requests = _LISTINGS_FOR_A_QUERY if crawler.plan.query else min(max_pages + CONCURRENCY, MAX_LISTINGS)
        await crawler.begin(pipeline)
        plan = crawler.plan
        if plan.follow == "next" or (plan.max_depth is not None and not plan.starts_at_listing):
            return await crawler.run(pipeline, max_pages)
        if plan.starts_at_sitemap and not has_looked:
            await self._read_in_time([plan.start])
        elif eager and not plan.starts_at_listing:
            # An llms.txt comes last, since it may only list the Markdown twins of pages.
            guessed = [url for url in self._guess(manual=not plan.indexes) if not url.endswith("/llms.txt")]
            await self._read_in_time([*plan.indexes, *self._sitemaps(), *guessed])
        elif plan.query:
            await self._read_in_time(plan.indexes)
        stopped = await crawler.run(pipeline, min(max_pages, _PAGES_BY_LINKS_ALONE) if plan.query else max_pages)
        if stopped in ("answered", "deadline") or (stopped == "max_pages" and crawler.fetched >= max_pages):
            return stopped
        if not (has_looked or plan.starts_at_listing):
            may_guess = eager or (plan.query and not await pipeline.is_answered())
            guessed = self._guess(manual=not plan.indexes) if may_guess else []
            await self._read_in_time([*plan.indexes, *self._sitemaps(), *guessed])
        elif self.unread:
            await self._read_in_time([])
        stopped = await crawler.run(pipeline, max_pages)
        return "max_pages" if stopped == "exhausted" and self.unread else stopped

    async def read_all(self) -> None:
        """For a map. Whatever is `unread` afterwards, or after a cancellation, is for a later call."""
        plan = self._crawler.plan
        if self.unread is None:
            rules = await self._crawler.downloader.robots_txt(parse_url(plan.origin))
            start = [plan.start] * plan.starts_at_sitemap
            self._add([*start, *robots.sitemaps(rules, plan.origin), *plan.indexes, *self._guess(manual=False)])
        await self._read()

    def warnings(self) -> list[str]:
        others = len(self._problems) - _NAMED_IN_A_WARNING
        return self._problems[:_NAMED_IN_A_WARNING] + [f"URLs of {others:,} more sitemaps are missing."] * (others > 0)

    def _sitemaps(self) -> list[str]:
        return robots.sitemaps(self._crawler.plan.robots or "", self._crawler.plan.origin)

    def _guess(self, *, manual: bool) -> list[str]:
        origin, folder = self._crawler.plan.origin, self._crawler.plan.folder
        paths = [f"{place}{name}" for name in ("llms.txt", "sitemap.xml") for place in (folder, "/")]
        paths += [f"{folder}objects.inv", f"{folder}search/search_index.json"] * manual
        urls = [origin + path for path in paths]
        self._guessed.update(url for url in urls if url not in self._sitemaps())
        return urls

    def _add(self, urls: Sequence[str]) -> None:
        self.unread = self.unread if self.unread is not None else []
        self.unread += [url for url in dict.fromkeys(urls) if url not in self._seen]
        self._seen.update(urls)
        self._guessed.update(self._crawler.plan.indexes)

    async def _read_in_time(self, urls: Sequence[str]) -> None:
        self._add(urls)
        is_query, seconds = self._crawler.plan.query, self._crawler.seconds_left()
        with suppress(TimeoutError, LongWaitError):
            async with asyncio.timeout(min(seconds * _LISTINGS_SHARE if is_query else seconds, 2**31)):
                await self._read()

    async def _read(self) -> None:
        max_requests = self._max_requests
        while self.unread and max_requests > 0 and not self._crawler.frontier.is_overfull:
            self._call.progress(f"{len(self._crawler.frontier):,} URLs found")
            batch = self.unread[: min(CONCURRENCY, max_requests)]
            max_requests -= len(batch)
            results = await asyncio.gather(*map(self._download, batch), return_exceptions=True)
            for url, result in zip(batch, results, strict=True):
                if isinstance(result, BaseException):
                    raise result
                self.unread.remove(url)
                self._accept(url, result)

    async def _download(self, url: str) -> _Listing:
        try:
            status, body = await self._crawler.downloader.file(url, MAX_SITEMAP_BYTES + 1)
            if status < 300:
                return await self._call.workers.run(_parse, body, url, self._crawler.plan)
            problem = "" if url in self._guessed and status < 500 else f"It answered HTTP {status}."
        except LongWaitError:
            raise
        except PortsideError as error:
            problem = (
                ""
                if url in self._guessed and isinstance(error, NotAllowedError | BlockedRedirectError)
                else self._call.scrub(str(error))
            )
        return _Listing(PageAnalysis(), [], {}, problem)

    def _accept(self, url: str, listing: _Listing) -> None:
        listing.analysis.entries = [entry for entry in listing.analysis.entries if not self._is_twin(entry.url)]
        self._crawler.add_links(listing.analysis, depth=1)
        self._add(listing.nested)
        for key, entries in listing.entries.items():
            self.entries.setdefault(key, []).extend(entries)
        if listing.problem:
            self._problems.append(f"URLs of {url} are missing. {listing.problem}")

    def _is_twin(self, url: str) -> bool:
        """Whether it is the Markdown version of a page that is known."""
        page = url.removesuffix(".md")
        return page != url and any(self._crawler.frontier.knows(page + ending) for ending in ("", "/", ".html"))


def _parse(body: bytes, url: str, plan: Plan) -> _Listing:
    terms, entries = plan.query_terms(), defaultdict(list)
    links: list[Outlink] = []
    nested: list[str] = []
    problem = ""
    if reader := manuals.reader_for(url):
        # Many sites answer any unknown path with a page, and links still lead through a manual without its index.
        with suppress(*manuals.DAMAGED):
            links = list(reader(body, terms))
    else:
        links, nested, problem = parse_sitemap(body, url)
    for link in links if reader and not terms else ():
        if link.label and (page := canonicalize(link.address.partition("#")[0] or "./", url)):
            entries[fingerprint(plan.on_site(page) or page)].append((link.address.partition("#")[2], link.label))
    analysis = analyze_links(links if reader else links[: MAX_KNOWN + 1], url, plan, terms)
    return _Listing(analysis, nested, dict(entries), problem)
