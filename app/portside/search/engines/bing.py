"""Bing's result page."""

import base64
import time
from collections.abc import Iterator
from urllib.parse import parse_qs, urlsplit

from turbohtml import Document

from portside.convert.html.dom import attr, words
from portside.search.engine import Client
from portside.search.html_engine import HtmlEngine, dated_hit, navigation_headers, text_at
from portside.search.markets import base_language_of, market_of
from portside.search.model import DAYS, EngineRequest, Freshness, Hit, SearchResults


class Bing(HtmlEngine):
    default_endpoint = "https://www.bing.com"
    misleads_bots = True
    challenge = "div.captcha, #turnstile-widget"
    empty_marker = "li.b_no"

    async def search(self, client: Client) -> SearchResults:
        query = client.query
        market = market_of(query)
        params = {
            "q": query.with_site,
            "count": query.count if query.count > 10 else None,
            "mkt": market,
            "setlang": base_language_of(query) or None,
            "filters": query.freshness and f'ex1:"{_period(query.freshness)}"',
        }
        return await client.ask(
            EngineRequest("/search", params, navigation_headers(client.endpoint, market or query.language)), self.parse
        )

    def hits(self, document: Document) -> Iterator[Hit]:
        for card in document.select("#b_results > li.b_algo:not(.b_ad)"):
            link = card.select_one("h2 a[href]")
            if link is not None and "bing.com/aclick?" not in (url := _unwrapped(attr(link, "href"))):
                card.remove(".algoSlug_icon")
                snippet = text_at(card, ".b_caption p") or text_at(card, "p")
                yield dated_hit(url, words(link), snippet, text_at(card, ".news_dt"))


def _period(freshness: Freshness) -> str:
    today = int(time.time() // 86_400)
    return {"day": "ez1", "week": "ez2", "month": "ez3"}.get(freshness, f"ez5_{today - DAYS[freshness]}_{today}")


def _unwrapped(href: str) -> str:
    """The target of a click-counting link, or "" if it has none."""
    try:
        parts = urlsplit(href)
        if parts.path != "/ck/a":
            return href
        packed = parse_qs(parts.query).get("u", [""])[0].removeprefix("a1")
        return base64.urlsafe_b64decode(f"{packed}==").decode()
    except ValueError:
        return ""
