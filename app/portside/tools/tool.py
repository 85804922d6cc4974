"""How a tool is declared. Validation, OpenAPI, the command line and MCP all come from this one declaration."""

import re
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from portside.api.entries import Entry
from portside.api.errors import DisabledError
from portside.job import Job
from portside.runtime.runtime import Runtime
from portside.settings.model import Settings, ToolName
from portside.settings.values import MAX_TIMEOUT_MS
from portside.store.paging import MAX_LIMIT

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


@dataclass(frozen=True, kw_only=True)
class Context(Job):
    runtime: Runtime
    disabled_tools: Collection[ToolName] = ()
    # The command line has no later call to page with, so it takes the whole text.
    whole_text: bool = False

    def require(self, tool: ToolName) -> None:
        if tool in self.disabled_tools:
            raise DisabledError(
                f'The {tool} tool is switched off. To use it, remove "{tool}" from server.disabled_tools.'
            )


ToolArgs = TypeVar("ToolArgs", bound=Args)
ToolEntry = TypeVar("ToolEntry", bound=Entry)


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[ToolArgs, ToolEntry]):
    name: ToolName
    # For a model, in about 300 characters. Its first sentence is the command's help.
    description: str
    args: type[ToolArgs]
    run: Callable[[ToolArgs, Context], Awaitable[ToolEntry]]
    # The result as plain text, without its warnings.
    render: Callable[[ToolEntry], str]
    # The entry, with its fields empty, that carries a failure.
    blank: Callable[[ToolArgs], ToolEntry]
    default_timeout_ms: Callable[[ToolArgs, Settings], int] = lambda args, settings: settings.fetch.timeout_ms
    # The argument that the command line takes without a flag.
    positional: str | None = "url"
    read_only: bool = True
    destructive: bool = False


AnyTool = Tool[Any, Any]
