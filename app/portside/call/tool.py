"""How a tool is declared. Validation, OpenAPI, the command line, MCP, the console and the clients follow from it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from types import UnionType
from typing import Any, Generic, TypeVar

from portside.api.entries import Entry
from portside.call.arguments import Args
from portside.call.call import Call
from portside.settings import Settings

ToolArgs = TypeVar("ToolArgs", bound=Args)
ToolEntry = TypeVar("ToolEntry", bound=Entry)


@dataclass(frozen=True, kw_only=True)
class ToolSpec(Generic[ToolArgs, ToolEntry]):
    # The name of its file in `tools/`.
    name: str
    # For a model, in about 300 characters. Its first sentence is the command's help.
    description: str
    args: type[ToolArgs]
    entry: type[ToolEntry] | UnionType
    run: Callable[[ToolArgs, Call], Awaitable[ToolEntry]]
    # The result as plain text, without its warnings.
    render: Callable[[ToolEntry], str]
    # The entry, with its fields empty, that carries a failure.
    blank: Callable[[ToolArgs], ToolEntry]
    default_timeout_ms: Callable[[ToolArgs, Settings], int] = lambda args, settings: settings.fetch.timeout_ms
    # Lists of tools are sorted by this.
    rank: int = 100
    # Other names of its command.
    aliases: tuple[str, ...] = ()
    # The argument that the command line and the clients take without its name.
    positional: str | None = "url"
    listed_in_mcp: bool = True
    # It changes nothing, so a client may send it again after a crash, and MCP calls it read-only.
    safe_to_repeat: bool = False
    destructive: bool = False

    @property
    def summary(self) -> str:
        return self.description.partition(". ")[0].rstrip(".")


AnyTool = ToolSpec[Any, Any]
