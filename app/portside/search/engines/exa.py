"""Exa's search API."""

from pydantic import Field

from portside.api.lenient import LenientModel
from portside.search.engine import Client, PaidEngine
from portside.search.hits import MAX_SNIPPET_CHARS
from portside.search.json_replies import check_paid, reply_of, rows_in
from portside.search.model import EngineRequest, EngineResponse, Hit, SearchResults


class Exa(PaidEngine):
    default_endpoint = "https://api.exa.ai"
    options = ("type", "category")
    checks_relevance = False

    async def search(self, client: Client) -> SearchResults:
        query = client.query
        client.ignore("language")
        body = {
            "query": query.text,
            "numResults": query.count,
            "includeDomains": query.site and [query.site],
            "startPublishedDate": query.since and f"{query.since:%Y-%m-%dT%H:%M:%S}.000Z",
            # Without this a result has no text at all.
            "contents": {"highlights": {"maxCharacters": MAX_SNIPPET_CHARS}},
            **client.options,
        }
        return await client.ask(EngineRequest("/search", {}, {"x-api-key": client.key}, json=body), parse)


class _Row(LenientModel):
    url: str = ""
    title: str = ""
    highlights: list[str] = []
    text: str = ""
    published: str = Field(default="", alias="publishedDate")


class _Reply(LenientModel):
    error: str = ""
    results: list[_Row] | None = None


def parse(page: EngineResponse) -> SearchResults:
    reply = reply_of(page, _Reply)
    check_paid(page, "exa", reply.error)
    rows = rows_in(reply.results, "exa")
    return SearchResults(
        [Hit(row.url, row.title, " … ".join(row.highlights) or row.text, row.published) for row in rows]
    )
