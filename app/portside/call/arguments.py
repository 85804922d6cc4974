"""The arguments that several tools have in common."""

import re
from functools import cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from portside.settings.values import MAX_TIMEOUT_MS
from portside.store.paging import MAX_LIMIT

MAX_QUERY_CHARS = 2000
MAX_PATTERNS = 50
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
    Field(max_length=MAX_HEADERS, description="Request headers"),
    AfterValidator(lambda headers: {name.lower(): checked_header(name, value) for name, value in headers.items()}),
]
Offset = Annotated[int, Field(ge=0, le=2**53, description="Characters to skip")]
Limit = Annotated[int, Field(ge=1, le=MAX_LIMIT, description="Most characters to return")]
Patterns = Annotated[
    list[Annotated[str, Field(min_length=1, max_length=500)]],
    Field(max_length=MAX_PATTERNS),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]
Terms = Annotated[
    str,
    Field(max_length=MAX_QUERY_CHARS, description="With query, always give: names and jargon the answer likely uses"),
    # Models often send a list.
    BeforeValidator(lambda given: " ".join(map(str, given)) if isinstance(given, list) else given),
]


class Args(BaseModel):
    """What a model may choose."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: object) -> object:
        """Some models fill every optional argument, with "", [], false or 0."""
        if not isinstance(data, dict):
            return data
        given = {name: value for name, value in data.items() if value is not None}
        return {name: value for name, value in given.items() if value not in ("", [], 0) or cls.is_meant(name, given)}

    @classmethod
    def is_meant(cls, name: str, given: dict[str, Any]) -> bool:
        """Whether a blank says something. One for an unknown or a required argument stays, to be refused."""
        schema = _schema_of(cls)
        if name not in schema["properties"] or name in schema.get("required", ()):
            return True
        field = schema["properties"][name]
        kind = field.get("anyOf", [field])[0]
        takes_zero = kind.get("type") == "integer" and kind.get("minimum", 0) <= 0
        return given[name] == 0 and (kind.get("type") == "boolean" or (takes_zero and given[name] is not False))


@cache
def _schema_of(args: type[Args]) -> dict[str, Any]:
    return args.model_json_schema()


class NetworkArgs(Args):
    timeout_ms: Annotated[int, Field(ge=1, le=MAX_TIMEOUT_MS, description="Deadline, in ms")] | None = None


class UrlOrCacheArgs(NetworkArgs):
    url: str | None = Field(None, description="An http(s) URL")
    cache_id: str | None = Field(None, description="From an earlier reply, in place of url")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.url is None) == (self.cache_id is None):
            raise ValueError('Give either "url" or "cacheId"')
        return self


class SessionArgs(UrlOrCacheArgs):
    session: str | None = Field(None, max_length=100, description="Read as this browse session; without url, its page")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.url is not None and self.cache_id is not None) or not (self.url or self.cache_id or self.session):
            raise ValueError('Give either "url" or "cacheId"')
        return self
