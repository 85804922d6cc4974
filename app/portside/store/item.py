"""A stored text."""

import secrets
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from httpx2 import URL

from portside.document.model import Document
from portside.net.response import Response
from portside.store.paging import PagedText

# What the id of a page in the library starts with.
LIBRARY_ID = "lib-"
_BYTES_PER_CHARACTER = 2


class Key(NamedTuple):
    """Digests of all that decided a text, so that no store holds a secret."""

    request: str
    settings: str


@dataclass
class Provenance:
    """Where a call went, and so where a text came from. Another service checks it against its own guard."""

    # In the order in which they were first asked. A dict is an ordered set.
    origins: dict[str, None] = field(default_factory=dict)
    used_browser: bool = False
    # Credentials were sent.
    is_personal: bool = False
    # It is the reply to a write, or the site forbids shared caches.
    is_private: bool = False

    @property
    def is_shareable(self) -> bool:
        return not (self.is_personal or self.is_private)

    def add(self, url: URL) -> None:
        self.origins[f"{url.scheme}://{url.netloc.decode()}"] = None

    def include(self, other: "Provenance") -> None:
        self.origins |= other.origins
        self.used_browser |= other.used_browser
        self.is_personal |= other.is_personal
        self.is_private |= other.is_private


class Item:
    """One document under one id. Its text never changes. `Call.new_item` makes the ones that are stored."""

    def __init__(
        self, document: Document, response: Response, state: str = "", provenance: Provenance | None = None
    ) -> None:
        self.id = secrets.token_hex(8)
        self.document = document
        # Without its body.
        self.response = response
        # What the tool that made it needs to go on from it, as JSON.
        self.state = state
        # An item of unknown origin is never shared.
        self.provenance = provenance or Provenance(is_personal=True)
        self.paged = PagedText(document.text)
        self._extra_chars = len(state) + document.weight // _BYTES_PER_CHARACTER
        # What was derived from the text, such as its outline, by name. Each has a `weight` in bytes.
        self.parts: dict[str, Any] = {}

    @property
    def engine(self) -> str:
        return self.response.engine

    @property
    def size(self) -> int:
        """In characters."""
        weight: int = sum(part.weight for part in self.parts.values())
        return self.paged.length + self._extra_chars + weight // _BYTES_PER_CHARACTER
