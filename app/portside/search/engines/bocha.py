"""Bocha's web search API."""

from dataclasses import replace

from pydantic import AliasChoices, AliasPath, Field

from portside.api.lenient import LenientModel
from portside.search.engine import Client, PaidEngine
from portside.search.json_replies import check_paid, reply_of, rows_in
from portside.search.model import EngineRequest, EngineResponse, Hit, SearchResults


class Bocha(PaidEngine):
    default_endpoint = "https://api.bochaai.com"
    home_language = "zh"

    async def search(self, client: Client) -> SearchResults:
        query = client.query
        client.ignore("language")
        body = {
            "query": query.text,
            "count": query.count,
            "include": query.host or None,
            "freshness": f"one{query.freshness.title()}" if query.freshness else "noLimit",
            "summary": True,
        }
        return await client.ask(
            EngineRequest("/v1/web-search", {}, {"authorization": f"Bearer {client.key}"}, json=body), parse
        )


class _Row(LenientModel):
    url: str = ""
    name: str = ""
    snippet: str = ""
    summary: str = ""
    published: str = Field(default="", alias="datePublished")
    # Despite its name, this is the date of publication too.
    crawled: str = Field(default="", alias="dateLastCrawled")


class _Reply(LenientModel):
    code: int | str = ""
    message: str = Field(default="", validation_alias=AliasChoices("message", "msg"))
    kind: str = Field(default="", validation_alias=AliasPath("data", "_type"))
    rows: list[_Row] | None = Field(default=None, validation_alias=AliasPath("data", "webPages", "value"))


def parse(page: EngineResponse) -> SearchResults:
    reply = reply_of(page, _Reply)
    # A failure may show only in the body.
    if page.status < 300 and str(reply.code) in map(str, range(400, 600)):
        page = replace(page, status=int(reply.code))
    check_paid(page, "bocha", reply.message, is_out_of_credit=page.status == 403)
    rows = (reply.rows or []) if reply.kind else rows_in(reply.rows, "bocha")
    return SearchResults(
        [Hit(row.url, row.name, row.summary or row.snippet, row.published or row.crawled) for row in rows]
    )
