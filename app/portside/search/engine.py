"""What every engine has. `search` runs on the event loop, and hands each reply to a worker."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from portside.api.errors import DisabledError, InvalidRequestError, NotConfiguredError, ProviderError
from portside.search.hits import tidy
from portside.search.model import EnginePage, Found, Query
from portside.search.relevance import Verdict, judge

if TYPE_CHECKING:
    from portside.search.session import Session
    from portside.settings.model import EngineSettings, Settings


class Engine:
    id: ClassVar[str]
    default_endpoint: ClassVar[str] = ""
    # The names that `engines.<id>.options` may hold.
    options: ClassVar[tuple[str, ...]] = ()
    takes_site: ClassVar[bool] = True
    # Whether its results must share words with the query. Not if it matches by meaning, or in text that it hides.
    is_judged: ClassVar[bool] = True
    # The least time between two requests.
    spacing_s: ClassVar[float] = 0
    # The language in which it answers, whatever the query's.
    home_language: ClassVar[str | None] = None
    needs_browser_tls: ClassVar[bool] = False
    # Where it redirects those whom it takes for bots.
    challenge_host: ClassVar[str | None] = None

    async def search(self, session: "Session") -> Found:
        raise NotImplementedError

    def check_ready(self, settings: "Settings") -> None:
        """Raises NotConfiguredError or DisabledError if it cannot be asked."""

    def can_work(self, settings: "Settings") -> bool:
        try:
            self.check_ready(settings)
        except (NotConfiguredError, DisabledError):
            return False
        return True

    def needs_key(self, settings: "Settings") -> bool:
        return False

    def account(self, settings: "Settings", query: Query) -> tuple[str, str]:
        """Its base URL and its key."""
        own = self.settings_in(settings)
        return own.endpoint or self.default_endpoint, own.api_key.get_secret_value()

    def options_in(self, settings: "Settings") -> Mapping[str, str | int | list[str]]:
        return self.settings_in(settings).options

    def settings_in(self, settings: "Settings") -> "EngineSettings":
        own: EngineSettings = getattr(settings.engines, self.id)
        return own

    @property
    def endpoint_setting(self) -> str:
        return f"engines.{self.id}.endpoint"

    def retry_after(self, page: EnginePage) -> str:
        """When to ask again after a failure, in the form of the Retry-After header."""
        return page.headers.get("retry-after", "")

    def check_length(self, text: str, limit: int) -> str:
        if len(text) > limit:
            raise InvalidRequestError(
                f"The query is longer than the {limit} characters that {self.id} takes. Shorten it."
            )
        return text


class PaidEngine(Engine):
    """It needs a key, and each search may cost money."""

    def check_ready(self, settings: "Settings") -> None:
        if not self.settings_in(settings).api_key:
            raise NotConfiguredError(f"{self.id} needs a key. Set engines.{self.id}.api_key.")

    def needs_key(self, settings: "Settings") -> bool:
        return True


def inspect(engine: Engine, query: Query, found: Found) -> tuple[Found, Verdict]:
    """In a worker: the usable hits, and whether they fit the query."""
    hits = tidy(found.hits)
    if found.hits and not hits:
        raise ProviderError("None of its results has a usable URL. Try another engine.")
    verdict = judge(query, hits, engine.home_language) if engine.is_judged else Verdict.RELATED
    return replace(found, hits=hits), verdict


def warm_up() -> None:
    """In a worker: nothing, but to get here it has imported every engine."""
