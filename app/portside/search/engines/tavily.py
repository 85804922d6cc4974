"""Tavily's search API."""

from pydantic import AliasChoices, AliasPath, Field

from portside.api.lenient import LenientModel
from portside.search.engine import Client, PaidEngine
from portside.search.json_replies import check_paid, reply_of, rows_in
from portside.search.model import EngineRequest, EngineResponse, Hit, SearchResults

# Its own statuses, for the limit of the plan and for that of pay-as-you-go.
_OUT_OF_CREDIT = (432, 433)


class Tavily(PaidEngine):
    default_endpoint = "https://api.tavily.com"
    options = ("searchDepth", "topic", "country")
    checks_relevance = False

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
        return await client.ask(
            EngineRequest("/search", {}, {"authorization": f"Bearer {client.key}"}, json=body), parse
        )


class _Row(LenientModel):
    url: str = ""
    title: str = ""
    content: str = ""
    published_date: str = ""


class _Reply(LenientModel):
    problem: str = Field(
        default="",
        validation_alias=AliasChoices(AliasPath("detail", "error"), AliasPath("detail", 0, "msg"), "detail"),
    )
    results: list[_Row] | None = None


def parse(page: EngineResponse) -> SearchResults:
    reply = reply_of(page, _Reply)
    check_paid(page, "tavily", reply.problem, is_out_of_credit=page.status in _OUT_OF_CREDIT)
    rows = rows_in(reply.results, "tavily")
    return SearchResults([Hit(row.url, row.title, row.content, row.published_date) for row in rows])
