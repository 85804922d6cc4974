"""Questions on Stack Overflow, or on another site of Stack Exchange."""

import html
import re
import time

from portside.api.errors import ProviderAuthError, RateLimitedError
from portside.api.lenient import LenientModel
from portside.search.dates import date_of_timestamp
from portside.search.engine import Client, Engine
from portside.search.json_replies import API_HEADERS, check_status, reply_of, rows_in, text_of
from portside.search.model import EngineRequest, EngineResponse, Hit, Params, SearchResults

SITES = (
    r"(?:\w+\.)*(?:(?:stackoverflow|\w+\.stackexchange|superuser|serverfault|askubuntu|stackapps)\.com"
    r"|mathoverflow\.net)"
)
_DAY_S = 86_400


class StackExchange(Engine):
    default_endpoint = "https://api.stackexchange.com"
    options = ("site", "tagged")
    takes_site = False
    checks_relevance = False

    async def search(self, client: Client) -> SearchResults:
        query, option = client.query, client.options.get
        client.ignore("language")
        params: Params = {
            "q": query.text,
            # The API takes a site's domain as well as its short name.
            "site": query.host if re.fullmatch(SITES, query.host) else option("site", "stackoverflow"),
            "sort": "relevance",
            "order": "desc",
            "pagesize": query.count,
            "fromdate": int(query.since.timestamp()) if query.since else None,
            "tagged": option("tagged", "").replace(",", ";") or None,
            "filter": "withbody",
            "key": client.key or None,
        }
        return await client.ask(EngineRequest("/2.3/search/advanced", params, API_HEADERS), parse)


class _Row(LenientModel):
    link: str = ""
    title: str = ""
    body: str = ""
    tags: list[str] = []
    score: int = 0
    answer_count: int = 0
    accepted_answer_id: int | None = None
    creation_date: int = 0


class _Reply(LenientModel):
    items: list[_Row] | None = None
    # Seconds in which it must not be asked again. A good reply may have it too.
    backoff: int = 0
    quota_remaining: int | None = None
    error_name: str = ""
    error_message: str = ""


def parse(page: EngineResponse) -> SearchResults:
    reply = reply_of(page, _Reply)
    more_quota = "A key in engines.stackexchange.api_key allows more"
    # Every failure is a 400, whatever its cause.
    if reply.error_name == "throttle_violation":
        wait = re.search(r"(\d{1,9}) seconds", reply.error_message)
        raise RateLimitedError(
            f"Rate-limited: {reply.error_message}. {more_quota}.", int(wait[1]) if wait else reply.backoff
        )
    if re.search(r"\bkey\b", reply.error_message):
        raise ProviderAuthError(f"It refused the key: {reply.error_message}. Check engines.stackexchange.api_key.")
    check_status(page, reply.error_message)
    found = SearchResults([_hit(row) for row in rows_in(reply.items, "stackexchange")], pause_s=reply.backoff)
    if reply.quota_remaining == 0:
        found.pause_s = _DAY_S - time.time() % _DAY_S
        found.warnings.append(f"stackexchange's quota for today is used up. {more_quota}.")
    return found


def _hit(row: _Row) -> Hit:
    answers = f"{row.answer_count} answer(s){', one accepted' if row.accepted_answer_id else ''}"
    facts = [f"score {row.score}", answers, ", ".join(row.tags), text_of(row.body)]
    return Hit(
        row.link, html.unescape(row.title), " · ".join(filter(None, facts)), date_of_timestamp(row.creation_date)
    )
