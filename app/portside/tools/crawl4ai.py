"""crawl4ai: fetch, with Crawl4AI as the backend."""

from portside.api.entries import FetchEntry
from portside.reading import ways as reading
from portside.tools.fetch import PageArgs, fetch_with
from portside.tools.tool import Tool

TOOL = Tool(
    name="crawl4ai",
    description=(
        "Read a web page as Markdown through a Crawl4AI server, which renders it in its own browser. "
        "It takes the arguments of fetch, and needs crawl4ai.url in the settings."
    ),
    args=PageArgs,
    run=lambda args, context: fetch_with("crawl4ai", args, context),
    render=reading.render,
    blank=lambda args: FetchEntry(engine="cache" if args.cache_id else "crawl4ai", url=args.url),
    default_timeout_ms=lambda args, settings: settings.crawl4ai.timeout_ms,
)
