"""crawl4ai: fetch, with Crawl4AI as the backend."""

from portside.api.entries import FetchEntry
from portside.call.tool import ToolSpec
from portside.tools.fetch import PageArgs, fetch_with, render

TOOL = ToolSpec(
    name="crawl4ai",
    description=(
        "Read a web page as Markdown through a Crawl4AI server, which renders it in its own browser. "
        "It takes the arguments of fetch, and needs crawl4ai.url in the settings."
    ),
    args=PageArgs,
    entry=FetchEntry,
    run=lambda args, call: fetch_with("crawl4ai", args, call),
    render=render,
    blank=lambda args: FetchEntry(engine="cache" if args.cache_id else "crawl4ai", url=args.url),
    default_timeout_ms=lambda args, settings: settings.crawl4ai.timeout_ms,
    rank=40,
    listed_in_mcp=False,
    safe_to_repeat=True,
)
