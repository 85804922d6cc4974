"""How a tool is declared. Validation, OpenAPI, the command line, MCP, the console and the clients follow from it."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from types import UnionType
from typing import Any, Generic, TypeVar

from portside.api.entries import Entry
from portside.call.arguments import Args
from portside.call.call import Call, switched_off_message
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
    # It is off whenever one of these tools is, or when `closed_by` gives a reason.
    needs: tuple[str, ...] = ()
    closed_by: Callable[[Settings, Collection[str]], str | None] = lambda settings, disabled: None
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

    def why_off(self, settings: Settings, disabled: Collection[str]) -> str | None:
        """The error for a call of this tool, if the settings have switched it off."""
        switched_off = next((name for name in (self.name, *self.needs) if name in disabled), None)
        return switched_off_message(switched_off) if switched_off else self.closed_by(settings, disabled)

    @property
    def summary(self) -> str:
        return self.description.partition(". ")[0].rstrip(".")


AnyTool = ToolSpec[Any, Any]
