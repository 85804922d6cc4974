"""fastCRW's search. The provider makes the call; it is imported late because workers import this file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from portside.search.dates import iso_date
from portside.search.engine import Engine
from portside.search.model import Hit, Query, SearchResults

if TYPE_CHECKING:
    from portside.search.client import EngineClient
    from portside.settings.model import Settings


class Crw(Engine):
    id = "crw"

    def check_ready(self, settings: "Settings") -> None:
        from portside.providers import crw

        crw.check_search_ready(settings)

    def needs_key(self, settings: "Settings") -> bool:
        return bool(settings.crw.api_key)

    def account(self, settings: "Settings", query: Query) -> tuple[str, str]:
        return settings.crw.base_url, settings.crw.api_key.get_secret_value()

    def options_in(self, settings: "Settings") -> Mapping[str, str]:
        return {}

    async def search(self, client: "EngineClient") -> SearchResults:
        from portside.providers import crw
        from portside.providers.endpoint import RateLimitedError

        call, query = client.call, client.query
        try:
            async with client.waiting():
                results = await crw.search(
                    call, query=query.with_site, count=query.count, freshness=query.freshness, language=query.language
                )
        except RateLimitedError as error:
            client.retry_after = error.retry_after
            raise
        hits = [
            Hit(row.url, row.title, row.snippet or row.description, iso_date(row.published)) for row in results.rows
        ]
        return SearchResults(hits, list(results.warnings), results.answer, results.truncated)


ENGINE = Crw()
