"""The arguments that several tools have in common."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from portside.settings.values import MAX_TIMEOUT_MS
from portside.store.paging import MAX_LIMIT

MAX_QUERY_CHARS = 2000
MAX_HEADERS = 100
MAX_HEADER_CHARS = 16_384


def checked_header(name: str, value: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        raise ValueError(f"{name[:50]!r} is not a header name. Use letters, digits and hyphens")
    if name.lower() in ("host", "content-length", "transfer-encoding") or name.lower().startswith("proxy-"):
        raise ValueError(f"The {name} header cannot be set. Remove it")
    if len(value) > MAX_HEADER_CHARS or re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value.strip()):
        raise ValueError(f"The value of {name} must be one line of at most {MAX_HEADER_CHARS:,} characters")
    return value.strip()


Headers = Annotated[
    dict[str, str],
    Field(max_length=MAX_HEADERS),
    AfterValidator(lambda headers: {name.lower(): checked_header(name, value) for name, value in headers.items()}),
]
Offset = Annotated[int, Field(ge=0, le=2**53)]
Limit = Annotated[int, Field(ge=1, le=MAX_LIMIT)]


class Args(BaseModel):
    """What a model may choose."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: object) -> object:
        return {name: value for name, value in data.items() if value is not None} if isinstance(data, dict) else data


class NetworkArgs(Args):
    timeout_ms: Annotated[int, Field(ge=1, le=MAX_TIMEOUT_MS, description="Deadline, in milliseconds")] | None = None


class UrlOrCacheArgs(NetworkArgs):
    url: str | None = Field(None, description="An http(s) URL")
    cache_id: str | None = Field(None, description="From an earlier reply, in place of url")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.url is None) == (self.cache_id is None):
            raise ValueError('Give either "url" or "cacheId"')
        return self
