"""What is known of an engine before it is asked: its traits, its settings and its account."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from portside.api.errors import DisabledError, InvalidRequestError, NotConfiguredError
from portside.search.model import EngineResponse, Query

if TYPE_CHECKING:
    from portside.settings.model import EngineSettings, Settings


class EngineSpec:
    default_endpoint: ClassVar[str] = ""
    # The names that `engines.<id>.options` may hold.
    options: ClassVar[tuple[str, ...]] = ()
    takes_site: ClassVar[bool] = True
    # Whether its results must share words with the query. Not if it matches by meaning, or in text that it hides.
    checks_relevance: ClassVar[bool] = True
    # It answers some bots with unrelated results, or with a false notice that there are none.
    misleads_bots: ClassVar[bool] = False
    # The least time between two requests.
    spacing_s: ClassVar[float] = 0
    # The language in which it answers, whatever the query's.
    home_language: ClassVar[str | None] = None
    needs_browser_tls: ClassVar[bool] = False
    # The host of its bot challenge, to which it redirects.
    challenge_host: ClassVar[str | None] = None

    @property
    def id(self) -> str:
        return type(self).__module__.rpartition(".")[2]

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

    def retry_after(self, page: EngineResponse) -> str:
        """When to ask again after a failure, in the form of the Retry-After header."""
        return page.headers.get("retry-after", "")

    def check_length(self, text: str, limit: int) -> str:
        if len(text) > limit:
            raise InvalidRequestError(
                f"The query is longer than the {limit} characters that {self.id} takes. Shorten it."
            )
        return text
