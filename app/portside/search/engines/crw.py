"""fastCRW's search. The provider makes the call; it is imported late because workers import this file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from portside.search.engine import Client, Engine
from portside.search.model import Hit, Query, SearchResults

if TYPE_CHECKING:
    from portside.settings.model import Settings


class Crw(Engine):
    def check_ready(self, settings: "Settings") -> None:
        from portside.providers import crw

        crw.check_search_ready(settings)

    def needs_key(self, settings: "Settings") -> bool:
        return bool(settings.crw.api_key)

    def account(self, settings: "Settings", query: Query) -> tuple[str, str]:
        return settings.crw.base_url, settings.crw.api_key.get_secret_value()

    def options_in(self, settings: "Settings") -> Mapping[str, str]:
        return {}

    async def search(self, client: Client) -> SearchResults:
        from portside.providers import crw

        call, query = client.call, client.query
        async with client.waiting():
            results = await crw.search(
                call, query=query.with_site, count=query.count, freshness=query.freshness, language=query.language
            )
        hits = [Hit(row.url, row.title, row.snippet or row.description, row.published) for row in results.rows]
        return SearchResults(hits, list(results.warnings), results.answer, results.truncated)
