"""Google's results, through Serper's API."""

from typing import TYPE_CHECKING

from pydantic import Field

from portside.api.lenient import LenientModel
from portside.search.dates import iso_date
from portside.search.engine import PaidEngine
from portside.search.json_replies import check_account, check_status, reply_of, rows_in
from portside.search.markets import base_language_of, market_of
from portside.search.model import EngineRequest, EngineResponse, Hit, Query, SearchResults

if TYPE_CHECKING:
    from portside.search.client import EngineClient


class Serper(PaidEngine):
    id = "serper"
    default_endpoint = "https://google.serper.dev"
    options = ("gl", "hl", "location")

    async def search(self, client: "EngineClient") -> SearchResults:
        query = client.query
        # An option beats a language that was only guessed.
        locale = client.options | _locale(query) if query.language else _locale(query) | client.options
        body = {"q": query.with_site, "num": query.count, "tbs": query.freshness and f"qdr:{query.freshness[0]}"}
        request = EngineRequest("/search", {}, {"x-api-key": client.key}, json=body | locale)
        return await client.in_worker(parse, await client.send(request))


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
    check_account(page, "serper", reply.message, is_out_of_credit="enough credits" in reply.message.lower())
    check_status(page, reply.message)
    rows = (reply.organic or []) if reply.asked else rows_in(reply.organic, "serper")
    return SearchResults([Hit(row.link, row.title, row.snippet, iso_date(row.date)) for row in rows])


ENGINE = Serper()
