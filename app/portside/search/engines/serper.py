"""Google's results, through Serper's API."""

from collections.abc import Iterator

from pydantic import Field

from portside.api.lenient import LenientModel
from portside.search.engine import Client, PaidEngine
from portside.search.json_replies import check_paid, reply_of, rows_in
from portside.search.markets import base_language_of, market_of
from portside.search.model import EngineRequest, EngineResponse, Hit, Query, SearchResults

_FREE_COUNT = 10


class Serper(PaidEngine):
    default_endpoint = "https://google.serper.dev"
    options = ("gl", "hl", "location")

    async def search(self, client: Client) -> SearchResults:
        query = client.query
        # An option beats a language that was only guessed.
        locale = client.options | _locale(query) if query.language else _locale(query) | client.options
        body = {"q": query.with_site, "num": query.count, "tbs": query.freshness and f"qdr:{query.freshness[0]}"}
        for simpler, warning in _simplifications(query):
            page = await client.send(
                EngineRequest("/search", {}, {"x-api-key": client.key}, json=body | locale | simpler)
            )
            if not (page.status == 400 and b"not allowed for free accounts" in page.body):
                client.warnings += [warning] if warning else []
                break
        return await client.in_worker(parse, page)


def _simplifications(query: Query) -> Iterator[tuple[dict[str, object], str]]:
    """The free plan refuses some operators, and others with more than ten results."""
    yield {}, ""
    count = min(query.count, _FREE_COUNT)
    if count < query.count:
        yield {"num": count}, f"serper's free plan refused this query, so it was asked for {count} results only."
    plain = " ".join(query.topic.replace('"', " ").split())
    if plain and plain != query.with_site:
        notice = "serper's free plan refused this query, so it was sent without its operators, quotes and site"
        yield {"num": count, "q": plain}, f"{notice}{f', for {count} results only' if count < query.count else ''}."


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
