"""Google's results, through Serper's API."""

from pydantic import Field

from portside.api.lenient import LenientModel
from portside.search.engine import Client, PaidEngine
from portside.search.json_replies import check_paid, reply_of, rows_in
from portside.search.markets import base_language_of, market_of
from portside.search.model import EngineRequest, EngineResponse, Hit, Query, SearchResults


class Serper(PaidEngine):
    default_endpoint = "https://google.serper.dev"
    options = ("gl", "hl", "location")

    async def search(self, client: Client) -> SearchResults:
        query = client.query
        # An option beats a language that was only guessed.
        locale = client.options | _locale(query) if query.language else _locale(query) | client.options
        body = {"q": query.with_site, "num": query.count, "tbs": query.freshness and f"qdr:{query.freshness[0]}"}
        return await client.ask(EngineRequest("/search", {}, {"x-api-key": client.key}, json=body | locale), parse)


def _locale(query: Query) -> dict[str, str]:
    language, country = base_language_of(query), (market_of(query) or "").partition("-")[2].lower()
    if language == "zh":
        language = "zh-tw" if country in ("tw", "hk", "mo") else "zh-cn"
    return {name: value for name, value in {"hl": language, "gl": country}.items() if value}


class _Row(LenientModel):
    link: str = ""
    title: str = ""
    snippet: str = ""
    date: str = ""


class _Reply(LenientModel):
    message: str = ""
    asked: object = Field(default=None, alias="searchParameters")
    organic: list[_Row] | None = None


def parse(page: EngineResponse) -> SearchResults:
    reply = reply_of(page, _Reply)
    # An empty balance is a 400, as a bad parameter is.
    check_paid(page, "serper", reply.message, is_out_of_credit="enough credits" in reply.message.lower())
    rows = (reply.organic or []) if reply.asked else rows_in(reply.organic, "serper")
    return SearchResults([Hit(row.link, row.title, row.snippet, row.date) for row in rows])
