"""What an engine is asked and what it finds. Workers import this, so it stays light."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Literal

from portside.api.errors import ProviderError

Freshness = Literal["day", "week", "month", "year"]
DAYS: dict[Freshness, int] = {"day": 1, "week": 7, "month": 31, "year": 365}
Params = Mapping[str, str | int | None]

_OPERATOR = re.compile(
    r"(?<!\S)(?:-\w\S*|(?:site|filetype|ext|lang|language|loc|before|after):\S+|(?:intitle|inurl|intext):|OR\b|AND\b)"
)


class BlockedError(ProviderError):
    """The engine's bot filter refused the request."""

    def __init__(self, message: str = "Blocked by a bot challenge.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Query:
    text: str
    count: int = 10
    # A host, perhaps with a path.
    site: str | None = None
    freshness: Freshness | None = None
    # A tag such as "en" or "zh-TW".
    language: str | None = None

    @property
    def with_site(self) -> str:
        return f"{self.text} site:{self.site}" if self.site else self.text

    @property
    def host(self) -> str:
        return (self.site or "").partition("/")[0].removeprefix("www.")

    @property
    def since(self) -> datetime | None:
        return datetime.now(UTC) - timedelta(days=DAYS[self.freshness]) if self.freshness else None

    def quoting(self, command: str) -> str:
        """`with_site`, with each word in quotes that the engine would take for such a command."""
        return re.sub(rf"(?<!\S)(?:{command})(?!\S)", lambda word: f'"{word[0]}"', self.with_site)

    @property
    def topic(self) -> str:
        """The words that a good result is about: no operators, and no excluded words."""
        return " ".join(_OPERATOR.sub(" ", self.text).split())

    @property
    def base_language(self) -> str:
        return (self.language or "").partition("-")[0]


@dataclass(frozen=True)
class EngineRequest:
    """A request, relative to the engine's endpoint. Parameters without a value are left out."""

    path: str
    params: Params
    headers: Mapping[str, str] = field(default_factory=dict)
    # Send the parameters as a form.
    post: bool = False
    # Send this as the body. Fields without a value are left out.
    json: Mapping[str, object] | None = None


@dataclass(frozen=True)
class EngineResponse:
    """An engine's reply."""

    status: int
    # By lower-case name.
    headers: Mapping[str, str]
    body: bytes
    # The base URL that was asked, without its user-info.
    endpoint: str


@dataclass(frozen=True)
class Hit:
    url: str
    title: str = ""
    snippet: str = ""
    # As the engine wrote it, and after `clean_hits` as YYYY-MM-DD.
    published: str | None = None


@dataclass
class SearchResults:
    """An engine's answer. It has no hits only when the engine itself said that there are none."""

    hits: list[Hit]
    warnings: list[str] = field(default_factory=list)
    answer: str | None = None
    truncated: bool = False
    # The request for more, from an engine that takes no count.
    next_page: EngineRequest | None = None
    # The back-off that the engine asks for.
    pause_s: float = 0
