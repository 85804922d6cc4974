"""Crawl4AI's crawlers for `bench.crawl`. It runs in Crawl4AI's own environment: one job a line in, one reply out."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

from crawl4ai import AdaptiveConfig, AdaptiveCrawler, AsyncWebCrawler, CacheMode, CrawlerRunConfig
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.deep_crawling import BestFirstCrawlingStrategy, BFSDeepCrawlStrategy
from crawl4ai.deep_crawling.filters import FilterChain, URLPatternFilter
from crawl4ai.deep_crawling.scorers import KeywordRelevanceScorer

DEPTH = 50


def within(url):
    return FilterChain([URLPatternFilter(re.compile(f"^{re.escape(url.rpartition('/')[0])}/"))])


async def deep_crawl(crawler, url, strategy):
    config = CrawlerRunConfig(deep_crawl_strategy=strategy, cache_mode=CacheMode.BYPASS, stream=True, verbose=False)
    async for result in await crawler.arun(url, config=config):
        if result.success:
            yield result


async def best_first(crawler, url, query, pages):
    """Every page, the best by its own score first."""
    scorer = KeywordRelevanceScorer([word for word in re.findall(r"\w+", query) if len(word) > 2] or [query])
    strategy = BestFirstCrawlingStrategy(DEPTH, within(url), scorer, max_pages=pages)
    results = [result async for result in deep_crawl(crawler, url, strategy)]
    results.sort(key=lambda result: -result.metadata.get("score", 0))
    return "\n\n".join(result.markdown.raw_markdown for result in results)


async def adaptive(crawler, url, query, pages):
    adapting = AdaptiveCrawler(crawler, AdaptiveConfig(max_pages=pages, max_depth=DEPTH))
    await adapting.digest(url, query)
    return "\n\n".join(each["content"] for each in adapting.get_relevant_content(pages))


async def save(crawler, url, out):
    count = 0
    async for result in deep_crawl(crawler, url, BFSDeepCrawlStrategy(DEPTH, within(url))):
        count += 1
        (Path(out) / f"{count}.md").write_text(result.markdown.raw_markdown, encoding="utf-8")
    return count


async def main():
    # The library prints its own lines.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy()) as crawler:
        print("null", file=replies, flush=True)
        for way, *arguments in map(json.loads, sys.stdin):
            job = {"best-first": best_first, "adaptive": adaptive, "save": save}[way]
            print(json.dumps(await job(crawler, *arguments)), file=replies, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
