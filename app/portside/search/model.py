"""What an engine is asked and what it finds. Workers import this, so it stays light."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from portside.api.errors import ProviderError

Freshness = Literal["day", "week", "month", "year"]
DAYS: dict[Freshness, int] = {"day": 1, "week": 7, "month": 31, "year": 365}
Params = Mapping[str, str | int | None]

_OPERATOR = re.compile(
    r"(?<!\S)(?:-\w\S*|(?:site|filetype|ext|lang|language|loc|before|after):\S+|(?:intitle|inurl|intext):|OR\b|AND\b)"
)


class BlockedError(ProviderError):
    """The engine took us for a bot."""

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
    def without_bangs(self) -> str:
        """`with_site`, with each !word in quotes: bare, it would send the query on to another site."""
        return re.sub(r"(?<!\S)!\S+", lambda bang: f'"{bang[0]}"', self.with_site)

    @property
    def topic(self) -> str:
        """The words that a good result is about: no operators, and no excluded words."""
        return " ".join(_OPERATOR.sub(" ", self.text).split())

    @property
    def base_language(self) -> str:
        return (self.language or "").partition("-")[0]

    @property
    def region(self) -> str | None:
        """The language tag's country, or the one that its Chinese script stands for."""
        subtags = (self.language or "").split("-")[1:]
        by_script = "TW" if "Hant" in subtags else None
        return next((subtag for subtag in subtags if len(subtag) == 2), by_script)


@dataclass(frozen=True)
class Ask:
    """A request, relative to the engine's endpoint. Parameters without a value are left out."""

    path: str
    params: Params
    headers: Mapping[str, str] = field(default_factory=dict)
    # Send the parameters as a form.
    post: bool = False


@dataclass(frozen=True)
class EnginePage:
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
    # As YYYY-MM-DD.
    published: str | None = None


@dataclass
class Found:
    """An engine's answer. It has no hits only when the engine itself said that there are none."""

    hits: list[Hit]
    warnings: list[str] = field(default_factory=list)
    answer: str | None = None
    truncated: bool = False
    # The request for more, from an engine that takes no count.
    next_page: Ask | None = None
