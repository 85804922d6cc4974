"""DuckDuckGo's page for browsers without JavaScript."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from turbohtml import Document

from portside.api.errors import PortsideError
from portside.convert.html.dom import attr, words
from portside.search.dates import iso_date
from portside.search.engine import Client
from portside.search.html_engine import HtmlEngine, navigation_headers, parse_html, text_at
from portside.search.markets import market_of
from portside.search.model import EngineRequest, EngineResponse, Hit, SearchResults

MAX_QUERY_CHARS = 499
_PAGE_SIZE = 10
_SECONDS_FOR_MORE = 3
_REGION_LIST = """
    ar-es at-de au-en be-fr be-nl bg-bg br-pt ca-en ca-fr ch-de ch-fr ch-it cl-es cn-zh co-es cz-cs de-de dk-da ee-et
    es-es fi-fi fr-fr gr-el hr-hr hu-hu id-en id-id ie-en il-he in-en it-it lt-lt lv-lv mx-es my-en my-ms nl-nl no-no
    nz-en pe-es ph-en ph-tl pl-pl pt-pt ro-ro ru-ru se-sv sg-en sk-sk th-th tr-tr ua-uk us-en ve-es vn-vi za-en
"""
# By market. Most regions are the market backwards.
_REGIONS = {f"{region[3:]}-{region[:2].upper()}": region for region in _REGION_LIST.split()} | {
    "ar-SA": "xa-ar",
    "ca-ES": "ct-ca",
    "en-GB": "uk-en",
    "es-US": "ue-es",
    "ja-JP": "jp-jp",
    "ko-KR": "kr-kr",
    "nb-NO": "no-no",
    "sl-SI": "sl-sl",
    "zh-HK": "hk-tzh",
    "zh-TW": "tw-tzh",
}
# It would send the query on to another site.
_BANG = r"!\S+"


class DuckDuckGo(HtmlEngine):
    default_endpoint = "https://html.duckduckgo.com"
    challenge = "form#challenge-form"
    empty_marker = ".no-results"
    blocking_statuses = (202, 403, 429)

    async def search(self, client: Client) -> SearchResults:
        query = client.query
        market, usual = market_of(query), market_of(replace(query, language=query.base_language))
        if not (region := _REGIONS.get(market or "") or _REGIONS.get(usual or "")):
            client.ignore("language")
        filters = {"kl": region or "wt-wt"} | ({"df": query.freshness[0]} if query.freshness else {})
        headers = navigation_headers(client.endpoint, market)
        headers["cookie"] = "; ".join(f"{name}={value}" for name, value in filters.items())
        form = {"q": self.check_length(query.quoting(_BANG), MAX_QUERY_CHARS), "b": "", **filters}
        found = await client.ask(EngineRequest("/html/", form, headers, post=True), self.parse)
        if found.next_page and query.count > max(len(found.hits), _PAGE_SIZE):
            found.hits += await self._more(client, replace(found.next_page, headers=headers))
        return found

    async def _more(self, client: Client, request: EngineRequest) -> list[Hit]:
        try:
            async with asyncio.timeout(min(_SECONDS_FOR_MORE, client.call.seconds_left() / 2)):
                page = await client.send(request)
            return (await client.in_worker(self.parse, page)).hits
        except (PortsideError, TimeoutError) as error:
            client.warnings.append(f"duckduckgo gave only its first page. {str(error) or 'The second was too slow.'}")
            return []

    def parse(self, page: EngineResponse) -> SearchResults:
        document = parse_html(page)
        found = self.read(page, document)
        fields = {
            attr(field, "name"): attr(field, "value") for field in document.select(".nav-link form [type=hidden]")
        }
        # Paging without this token invites a block.
        if fields.get("vqd"):
            found.next_page = EngineRequest("/html/", fields, post=True)
        return found

    def hits(self, document: Document) -> Iterator[Hit]:
        for card in document.select("#links .web-result:not(.result--ad)"):
            link = card.select_one("a.result__a[href]")
            if link is not None and "duckduckgo.com/y.js?" not in (url := _unwrapped(attr(link, "href"))):
                published = iso_date(text_at(card, ".result__url + span"))
                yield Hit(url, words(link), text_at(card, ".result__snippet"), published)


def _unwrapped(href: str) -> str:
    address, _, query = href.partition("?")
    if address != "/l/" and not address.endswith("duckduckgo.com/l/"):
        return href
    return next((unquote(pair[5:]) for pair in query.split("&") if pair.startswith("uddg=")), "")
