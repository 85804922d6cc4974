"""Tavily's search API, with a key or in its free keyless mode."""

from typing import TYPE_CHECKING

from pydantic import AliasChoices, AliasPath, Field

from portside.api.errors import ProviderAuthError, RateLimitedError
from portside.api.lenient import LenientModel
from portside.search.engine import Client, Engine

if TYPE_CHECKING:
    from portside.settings import Settings
from portside.search.json_replies import check_paid, reply_of, rows_in
from portside.search.model import EngineRequest, EngineResponse, Hit, SearchResults

# Its own statuses, for the limit of the plan and for that of pay-as-you-go.
_OUT_OF_CREDIT = (432, 433)


class Tavily(Engine):
    default_endpoint = "https://api.tavily.com"
    options = ("searchDepth", "topic", "country")
    checks_relevance = False

    def needs_key(self, settings: "Settings") -> bool:
        return bool(self.settings_in(settings).api_key)

    async def search(self, client: Client) -> SearchResults:
        query, option = client.query, client.options.get
        client.ignore("language")
        body = {
            "query": query.text,
            "max_results": query.count,
            "include_domains": query.site and [query.site],
            "time_range": query.freshness,
            "search_depth": option("searchDepth"),
            "topic": option("topic"),
            "country": option("country"),
        }
        headers = {"authorization": f"Bearer {client.key}"} if client.key else {"x-tavily-access-mode": "keyless"}
        return await client.ask(EngineRequest("/search", {}, headers, json=body), parse, bool(client.key))


class _Row(LenientModel):
    url: str = ""
    title: str = ""
    content: str = ""
    published_date: str = ""


class _Reply(LenientModel):
    problem: str = Field(
        default="",
        validation_alias=AliasChoices(
            AliasPath("error", "message"), AliasPath("detail", "error"), AliasPath("detail", 0, "msg"), "detail"
        ),
    )
    code: str = Field(default="", validation_alias=AliasPath("error", "code"))
    wait_s: float = Field(default=0, validation_alias=AliasPath("error", "retry_after_seconds"))
    results: list[_Row] | None = None


def parse(page: EngineResponse, has_key: bool) -> SearchResults:
    reply = reply_of(page, _Reply)
    said = reply.problem.rstrip(".") or reply.code or f"HTTP {page.status}"
    if reply.wait_s > 0 or (not has_key and page.status in (429, *_OUT_OF_CREDIT)):
        advice = "Try again later" if has_key else "Try again later, or set engines.tavily.api_key"
        raise RateLimitedError(f"Rate-limited: {said}. {advice}.", reply.wait_s or None)
    if not has_key and page.status in (401, 402, 403):
        raise ProviderAuthError(f"It refused the search without a key: {said}. Set engines.tavily.api_key.")
    check_paid(page, "tavily", reply.problem, is_out_of_credit=page.status in _OUT_OF_CREDIT)
    rows = rows_in(reply.results, "tavily")
    return SearchResults([Hit(row.url, row.title, row.content, row.published_date) for row in rows])
