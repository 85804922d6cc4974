"""GitHub's search API: repositories, code, issues and users."""

import asyncio
import re
import time
from itertools import zip_longest

from pydantic import AliasChoices, AliasPath, Field

from portside.api.errors import NotConfiguredError, PortsideError, ProviderAuthError, ProviderQuotaError
from portside.api.lenient import LenientModel
from portside.search.engine import Client, Engine
from portside.search.json_replies import API_HEADERS, check_status, reply_of, rows_in
from portside.search.model import EngineRequest, EngineResponse, Hit, Params, SearchResults

MAX_QUERY_CHARS = 256
INDEXES = ("repositories", "code", "issues", "users")
# With no `indexes` option, a qualifier that only one index knows chooses that index.
_QUALIFIERS = {
    "issues": r"is:(?:issue|pr|pull-request|open|closed|merged)\b|type:(?:issue|pr)\b|label:|author:|assignee:|state:",
    "code": r"path:|filename:|extension:|in:file\b",
    "users": r"type:(?:user|org)\b|location:|fullname:",
}
# The index of issues refuses a query that does not say which kind it wants.
_KIND = re.compile(r"(?<![^\s(])(?:is|type):(?:issue|pr|pull-request)\b", re.IGNORECASE)
_ONLY_OF_PULL_REQUESTS = re.compile(r"\b(?:is:(?:(?:un)?merged|draft)\b|(?:draft|merged|head|base|review[\w-]*):)")
_DATE_QUALIFIERS = {"repositories": "pushed", "issues": "updated"}
_SORTS = {"best": (), "stars": ("repositories",), "updated": ("repositories", "issues")}


class GitHub(Engine):
    default_endpoint = "https://api.github.com"
    options = ("indexes", "sort")
    takes_site = False
    checks_relevance = False

    async def search(self, client: Client) -> SearchResults:
        self.check_length(client.query.text, MAX_QUERY_CHARS)
        indexes = _indexes(client)
        client.ignore("language", *(() if set(indexes) <= set(_DATE_QUALIFIERS) else ("freshness",)))
        if (sort := client.options.get("sort", "best").lower()) not in _SORTS:
            client.warnings.append(f'github cannot sort by "{sort[:50]}". Use one of: {", ".join(_SORTS)}.')
        answers = await asyncio.gather(*(_search_index(client, index, sort) for index in indexes))
        found = [answer for answer in answers if isinstance(answer, SearchResults)]
        failures = {
            index: each for index, each in zip(indexes, answers, strict=True) if not isinstance(each, SearchResults)
        }
        hits = [hit for rank in zip_longest(*(each.hits for each in found)) for hit in rank if hit]
        if failures and not hits:
            raise next(iter(failures.values()))
        client.warnings += [f"github's {index} were not searched: {error}" for index, error in failures.items()]
        return SearchResults(hits, [warning for each in found for warning in each.warnings])

    def retry_after(self, page: EngineResponse) -> str:
        reset = page.headers.get("x-ratelimit-reset", "")
        if "retry-after" not in page.headers and _is_out_of_rate(page) and reset.isdecimal():
            return str(max(int(reset[:12]) - int(time.time()), 1))
        return super().retry_after(page)


def _indexes(client: Client) -> list[str]:
    named = list(dict.fromkeys(client.options.get("indexes", "").lower().replace(",", " ").split()))
    if unknown := [name for name in named if name not in INDEXES]:
        client.warnings.append(f'github has no index "{unknown[0][:50]}". Use some of: {", ".join(INDEXES)}.')
    implied = [
        index for index, pattern in _QUALIFIERS.items() if re.search(rf"(?<!\S)(?:{pattern})", client.query.text)
    ]
    return [name for name in named if name in INDEXES] or implied[:1] or ["repositories"]


async def _search_index(client: Client, index: str, sort: str) -> SearchResults | PortsideError:
    if index == "code" and not client.key:
        return NotConfiguredError("Searching code needs a token. Set engines.github.api_key.")
    query, text = client.query, client.query.text
    if index == "issues" and not _KIND.search(text):
        text += " is:pull-request" if _ONLY_OF_PULL_REQUESTS.search(text) else " is:issue"
    if query.since and index in _DATE_QUALIFIERS:
        text += f" {_DATE_QUALIFIERS[index]}:>={query.since.date()}"
    params: Params = {"q": text, "per_page": query.count, "sort": sort if index in _SORTS.get(sort, ()) else None}
    headers = {**API_HEADERS, "accept": "application/vnd.github.text-match+json"}
    if client.key:
        headers["authorization"] = f"Bearer {client.key}"
    try:
        return await client.ask(EngineRequest(f"/search/{index}", params, headers), parse, index)
    except PortsideError as error:
        return error


def _is_out_of_rate(page: EngineResponse) -> bool:
    """Every reply names the time of the next reset, so that alone means nothing."""
    remaining = page.headers.get("x-ratelimit-remaining", "0" if "x-ratelimit-reset" in page.headers else "")
    return page.status in (403, 429) and remaining == "0"


class _Match(LenientModel):
    fragment: str = ""


class _Row(LenientModel):
    """The fields of all four indexes."""

    html_url: str = ""
    name: str = Field(default="", validation_alias=AliasChoices("full_name", "title", "path", "login"))
    repository: str = Field(default="", validation_alias=AliasPath("repository", "full_name"))
    description: str = Field(default="", validation_alias=AliasChoices("description", "state", "type"))
    language: str = ""
    body: str = ""
    stargazers_count: int | None = None
    pushed_at: str = ""
    updated_at: str = ""
    created_at: str = ""
    text_matches: list[_Match] = []


class _Reply(LenientModel):
    message: str = ""
    first_error: str = Field(default="", validation_alias=AliasPath("errors", 0, "message"))
    items: list[_Row] | None = None
    incomplete_results: bool = False


def parse(page: EngineResponse, index: str) -> SearchResults:
    reply = reply_of(page, _Reply)
    detail = reply.first_error or reply.message
    slowed_down = page.status == 403 and ("retry-after" in page.headers or "rate limit" in detail.lower())
    if slowed_down or _is_out_of_rate(page):
        raise ProviderQuotaError("Rate-limited. Try again in a minute; a token in engines.github.api_key allows more.")
    if page.status in (401, 403):
        raise ProviderAuthError(
            f"It refused the request (HTTP {page.status}). Check the token in engines.github.api_key."
        )
    check_status(page, detail)
    hits = [_hit(row, index) for row in rows_in(reply.items, "github")]
    return SearchResults(
        hits, [f"github ran out of time, so its {index} are incomplete."] if reply.incomplete_results else []
    )


def _hit(row: _Row, index: str) -> Hit:
    fragments = " … ".join(match.fragment for match in row.text_matches)
    title, date, facts = row.name, "", [row.description, fragments]
    match index:
        case "repositories":
            stars = "" if row.stargazers_count is None else f"{row.stargazers_count:,} stars"
            date, facts = row.pushed_at or row.updated_at, [row.description, row.language, stars]
        case "issues":
            date, facts = row.created_at, [row.description, row.body or fragments]
        case "code":
            title, facts = ": ".join(filter(None, (row.repository, row.name))), [fragments]
    return Hit(row.html_url, title, " · ".join(filter(None, facts)), date)
