"""The settings of the crawl tool."""

from portside.settings.fields import Section, Trait, setting
from portside.settings.values import Positive, TimeoutMs


class CrawlSettings(Section):
    # Many MCP clients give up after a minute.
    timeout_ms: TimeoutMs = setting(55_000, "Timeout (ms)", None, Trait.OPEN)
    max_pages: Positive = setting(1000, "Most pages of one call", "A larger maxPages is lowered to this.")
    max_saved_pages: Positive = setting(20_000, "Most pages to save", "For --out, unless --max-pages is given.")
    obey_robots: bool = setting(True, "Obey robots.txt", "Its rules and its Crawl-delay.", Trait.GUARD)
