"""Where in a stored text each source lies. It travels in the document's `state`, so any service can read by id."""

from contextlib import suppress
from typing import Self

from pydantic import BaseModel, ValidationError

from portside.api.document import Document
from portside.data.sources import Source


class Catalogue(BaseModel):
    sources: list[Source]
    left_out: int
    # The source that a call without `api` reads.
    default: Source

    @classmethod
    def of(cls, document: Document) -> Self | None:
        """None for a text that another tool stored."""
        with suppress(ValidationError):
            return cls.model_validate_json(document.state)
        return None
