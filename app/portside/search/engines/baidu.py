"""Baidu's result page."""

import re
import time
from collections.abc import Iterator

from turbohtml import Document

from portside.convert.html.dom import attr, words
from portside.search.engine import Client
from portside.search.html_engine import HtmlEngine, dated_hit, navigation_headers, text_at
from portside.search.model import DAYS, EngineRequest, Hit, Params, SearchResults

# Baidu's own filler cards, and links that hide their target.
_NO_PAGE = re.compile(
    r"https?://(?:nourl\.ubs\.baidu\.com|[\w.-]*recommend_list\.baidu\.com|[\w.]*baidu\.com/(?:link|baidu\.php)\?)"
)


class Baidu(HtmlEngine):
    default_endpoint = "https://www.baidu.com"
    home_language = "zh"
    challenge_host = "wappass.baidu.com"
    empty_marker = ".content_none, .nors"

    async def search(self, client: Client) -> SearchResults:
        query = client.query
        client.ignore("language")
        now = int(time.time())
        params: Params = {
            "wd": query.with_site,
            "ie": "utf-8",
            "rn": max(query.count, 10),
            "gpc": query.freshness and f"stf={now - DAYS[query.freshness] * 86_400},{now}|stftype=1",
        }
        return await client.ask(EngineRequest("/s", params, navigation_headers(client.endpoint)), self.parse)

    def is_challenge(self, document: Document) -> bool:
        return text_at(document, "title") == "百度安全验证"

    def hits(self, document: Document) -> Iterator[Hit]:
        for card in document.select("#content_left > .c-container:not([data-tuiguang])"):
            link = card.select_one("h3 a")
            if link is None or card.select_one("[data-tuiguang]") is not None:
                continue
            if not _NO_PAGE.match(url := attr(card, "mu") or attr(link, "href")):
                snippet = text_at(card, "[data-module=abstract], .c-abstract, .c-color-text")
                label = text_at(card, "[data-module=abstract] .cos-color-text-minor, .c-color-gray2")
                yield dated_hit(url, words(link), snippet, label)
