"""Stories on Hacker News, through Algolia's API."""

from pydantic import AliasChoices, Field

from portside.api.lenient import LenientModel
from portside.search.dates import date_of_timestamp
from portside.search.engine import Client, Engine
from portside.search.json_replies import API_HEADERS, check_status, reply_of, rows_in, text_of
from portside.search.model import EngineRequest, EngineResponse, Hit, Params, SearchResults

HOST = "news.ycombinator.com"


class HackerNews(Engine):
    default_endpoint = "https://hn.algolia.com"
    options = ("tags",)
    takes_site = False
    checks_relevance = False

    async def search(self, client: Client) -> SearchResults:
        query = client.query
        client.ignore("language")
        params: Params = {
            "query": query.text,
            "tags": client.options.get("tags", "story"),
            "hitsPerPage": query.count,
            "numericFilters": f"created_at_i>{int(query.since.timestamp())}" if query.since else None,
        }
        return await client.ask(EngineRequest("/api/v1/search", params, API_HEADERS), parse, query.host == HOST)


class _Row(LenientModel):
    """A story or a comment."""

    id: str = Field(default="", alias="objectID")
    url: str = ""
    title: str = ""
    story_title: str = ""
    story_text: str = ""
    comment_text: str = ""
    points: int | None = None
    num_comments: int = 0
    created_at_i: int = 0


class _Reply(LenientModel):
    message: str = Field(default="", validation_alias=AliasChoices("message", "error"))
    hits: list[_Row] | None = None


def parse(page: EngineResponse, wants_threads: bool) -> SearchResults:
    reply = reply_of(page, _Reply)
    check_status(page, reply.message)
    return SearchResults([_hit(row, wants_threads) for row in rows_in(reply.hits, "hackernews")])


def _hit(row: _Row, wants_threads: bool) -> Hit:
    thread = row.id and f"https://{HOST}/item?id={row.id}"
    url, other = (thread, row.url) if wants_threads or not row.url else (row.url, thread)
    votes = "" if row.points is None else f"{row.points:,} points, {row.num_comments:,} comments"
    snippet = " · ".join(filter(None, (votes, other, text_of(row.story_text or row.comment_text))))
    return Hit(url, row.title or row.story_title, snippet, date_of_timestamp(row.created_at_i))
