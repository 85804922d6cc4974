"""A SearXNG instance's JSON API. Its ancestor searx has the same one."""

from typing import TYPE_CHECKING

from pydantic import Field

from portside.api.errors import NotConfiguredError, ProviderAuthError, ProviderError
from portside.api.lenient import LenientModel
from portside.search.engine import Client, Engine
from portside.search.json_replies import check_status, reply_of, rows_in
from portside.search.model import EngineRequest, EngineResponse, Hit, SearchResults

if TYPE_CHECKING:
    from portside.settings.model import Settings

# It would take these out of the query: !engine, :language and <timeout. Its ancestor also has ?engine.
_COMMAND = r"[!?]\S+|:[\w-]+|<\d+"
_SAFE_SEARCH = {"off": "0", "moderate": "1", "strict": "2"}


class Searxng(Engine):
    options = ("language", "safesearch", "timeRange", "categories", "pageno")

    def check_ready(self, settings: "Settings") -> None:
        if not self.settings_in(settings).endpoint:
            raise NotConfiguredError("searxng has no endpoint. Set engines.searxng.endpoint to your instance's URL.")

    async def search(self, client: Client) -> SearchResults:
        query, option = client.query, client.options.get
        params = {
            "q": query.quoting(_COMMAND),
            "format": "json",
            "language": query.language or option("language"),
            "time_range": query.freshness or option("timeRange"),
            "safesearch": _SAFE_SEARCH.get(option("safesearch", "").lower(), option("safesearch")),
            "categories": option("categories"),
            "pageno": option("pageno"),
        }
        headers = {"accept": "application/json"} | ({"authorization": f"Bearer {client.key}"} if client.key else {})
        # People paste the address of the search page as often as the instance's.
        path = "" if client.endpoint.endswith("/search") and client.endpoint.count("/") > 2 else "/search"
        found = await client.ask(EngineRequest(path, params, headers), parse)
        if params["time_range"] and not found.hits:
            found.warnings.append("With a time range, searxng skips its engines that have none. Try without freshness.")
        return found


class _Row(LenientModel):
    url: str = ""
    title: str = ""
    content: str = ""
    published: str = Field(default="", alias="publishedDate")


class _Reply(LenientModel):
    error: str = ""
    results: list[_Row] | None = None
    unresponsive_engines: list[object] = []


def parse(page: EngineResponse) -> SearchResults:
    reply = reply_of(page, _Reply)
    if page.status == 401:
        raise ProviderAuthError(
            "It wants credentials (HTTP 401). Check engines.searxng.api_key, or the endpoint's user-info."
        )
    if page.status == 403:
        raise ProviderError('It refuses JSON (HTTP 403). Add "json" to search.formats in the instance\'s settings.yml.')
    check_status(page, reply.error)
    hits = [Hit(row.url, row.title, row.content, row.published) for row in rows_in(reply.results, "searxng")]
    unresponsive = reply.unresponsive_engines
    pairs = [pair for pair in unresponsive if isinstance(pair, list) and pair]
    causes = "; ".join(": ".join(map(str, pair)) for pair in pairs)
    if unresponsive and not hits:
        raise ProviderError(f"The instance's own engines did not answer ({causes}). Try again later.")
    return SearchResults(hits, [f"Some of searxng's own engines did not answer ({causes})."] if causes else [])
