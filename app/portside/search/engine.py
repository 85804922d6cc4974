"""The base class of engines. `search` runs on the event loop, and hands each reply to a worker."""

from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from portside.api.errors import NotConfiguredError, ProviderError
from portside.search.engine_spec import EngineSpec
from portside.search.hits import clean_hits
from portside.search.model import Query, SearchResults
from portside.search.relevance import Relevance, check_relevance

if TYPE_CHECKING:
    from portside.search.client import EngineClient
    from portside.settings.model import Settings

# For annotations alone: workers import the engines, and must not load the network.
Client: TypeAlias = "EngineClient"


class Engine(EngineSpec):
    async def search(self, client: Client) -> SearchResults:
        raise NotImplementedError


class PaidEngine(Engine):
    """It needs a key, and each search may cost money."""

    def check_ready(self, settings: "Settings") -> None:
        if not self.settings_in(settings).api_key:
            raise NotConfiguredError(f"{self.id} needs a key. Set engines.{self.id}.api_key.")

    def needs_key(self, settings: "Settings") -> bool:
        return True


def check_results(engine: Engine, query: Query, found: SearchResults) -> tuple[SearchResults, Relevance]:
    """In a worker: the usable hits, and whether they fit the query."""
    hits = clean_hits(found.hits)
    if found.hits and not hits:
        raise ProviderError("None of its results has a usable URL. Try another engine.")
    relevance = check_relevance(query, hits, engine.home_language) if engine.checks_relevance else Relevance.RELATED
    if relevance is Relevance.TRANSLATED and engine.misleads_bots:
        relevance = Relevance.DOUBTFUL
    return replace(found, hits=hits), relevance


def warm_up() -> None:
    """Does nothing. A worker that runs it has started and imported this package."""
