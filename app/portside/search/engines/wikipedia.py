"""Wikipedia's search API, or that of any MediaWiki."""

import re
from typing import TYPE_CHECKING
from urllib.parse import quote

from pydantic import AliasPath, Field

from portside.api.errors import ProviderError, ProviderQuotaError
from portside.api.lenient import LenientModel
from portside.api.version import __version__
from portside.search.engine import Client, Engine
from portside.search.json_replies import check_status, plain_text, reply_of, rows_in
from portside.search.markets import base_language_of
from portside.search.model import BlockedError, EngineRequest, EngineResponse, Hit, Params, Query, SearchResults

if TYPE_CHECKING:
    from portside.settings.model import Settings


class Wikipedia(Engine):
    default_endpoint = "https://en.wikipedia.org"
    options = ("contact",)
    takes_site = False
    checks_relevance = False

    def account(self, settings: "Settings", query: Query) -> tuple[str, str]:
        # Two or three letters can name an edition, and no other host.
        on_site = re.fullmatch(r"([a-z]{2,3})\.wikipedia\.org", query.host)
        edition = on_site[1] if on_site else base_language_of(query)
        if not self.settings_in(settings).endpoint and re.fullmatch("[a-z]{2,3}", edition):
            return f"https://{edition}.wikipedia.org", ""
        return super().account(settings, query)[0], ""

    async def search(self, client: Client) -> SearchResults:
        query = client.query
        is_that_edition = client.endpoint == f"https://{query.base_language}.wikipedia.org"
        client.ignore("freshness", *(() if is_that_edition else ("language",)))
        params: Params = {
            "action": "query",
            "list": "search",
            "format": "json",
            "srsearch": query.text,
            "srlimit": query.count,
        }
        # Wikimedia refuses a program that poses as a browser, and asks for a way to reach whoever runs it.
        contact = re.sub(r"[^ -~]|[()]", "", client.options.get("contact", ""))[:200]
        about = "; ".join(filter(None, ("web search for an AI agent, run by its user", contact)))
        headers = {"accept": "application/json", "user-agent": f"Portside/{__version__} ({about})"}
        return await client.ask(EngineRequest("/w/api.php", params, headers), parse)


class _Row(LenientModel):
    title: str = ""
    snippet: str = ""
    timestamp: str = ""


class _Reply(LenientModel):
    code: str = Field(default="", validation_alias=AliasPath("error", "code"))
    problem: str = Field(default="", validation_alias=AliasPath("error", "info"))
    rows: list[_Row] | None = Field(default=None, validation_alias=AliasPath("query", "search"))


def parse(page: EngineResponse) -> SearchResults:
    reply = reply_of(page, _Reply)
    advice = "Put an e-mail address or a URL in engines.wikipedia.options.contact"
    if page.status == 403:
        raise BlockedError(f"Blocked with HTTP 403. {advice}.")
    if page.status == 429 or reply.code == "ratelimited":
        raise ProviderQuotaError(f"Rate-limited (HTTP {page.status}). {advice}: a known client is allowed more.")
    check_status(page, reply.problem)
    if problem := reply.problem:
        raise ProviderError(f"It refused the search: {problem.rstrip('.')}. Check the query.")
    hits = []
    for row in rows_in(reply.rows, "wikipedia"):
        title = row.title
        url = title and f"{page.endpoint}/wiki/{quote(title.replace(' ', '_'), safe='/:(),')}"
        hits.append(Hit(url, title, plain_text(row.snippet), row.timestamp))
    return SearchResults(hits)
