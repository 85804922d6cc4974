"""Stories on Hacker News, through Algolia's API."""

from typing import TYPE_CHECKING

from pydantic import AliasChoices, Field

from portside.api.lenient import LenientModel
from portside.search.dates import date_of_timestamp
from portside.search.engine import Engine
from portside.search.json_replies import PROGRAM, check_status, reply_of, rows_in, text_of
from portside.search.model import Ask, EnginePage, Found, Hit, Params

if TYPE_CHECKING:
    from portside.search.session import Session

HOST = "news.ycombinator.com"


class HackerNews(Engine):
    id = "hackernews"
    default_endpoint = "https://hn.algolia.com"
    options = ("tags",)
    takes_site = False
    is_judged = False

    async def search(self, session: "Session") -> Found:
        query = session.query
        session.ignore("language")
        params: Params = {
            "query": query.text,
            "tags": session.options.get("tags", "story"),
            "hitsPerPage": query.count,
            "numericFilters": f"created_at_i>{int(query.since.timestamp())}" if query.since else None,
        }
        page = await session.send(Ask("/api/v1/search", params, PROGRAM))
        return await session.in_worker(parse, page, query.host == HOST)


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


def parse(page: EnginePage, wants_threads: bool) -> Found:
    reply = reply_of(page, _Reply)
    check_status(page, reply.message)
    return Found([_hit(row, wants_threads) for row in rows_in(reply.hits, "hackernews")])


def _hit(row: _Row, wants_threads: bool) -> Hit:
    thread = row.id and f"https://{HOST}/item?id={row.id}"
    url, other = (thread, row.url) if wants_threads or not row.url else (row.url, thread)
    votes = "" if row.points is None else f"{row.points:,} points, {row.num_comments:,} comments"
    snippet = " · ".join(filter(None, (votes, other, text_of(row.story_text or row.comment_text))))
    return Hit(url, row.title or row.story_title, snippet, date_of_timestamp(row.created_at_i))


ENGINE = HackerNews()
