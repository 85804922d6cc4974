"""One file for each tool, named after it. Each declares a `TOOL`."""

from importlib import import_module

from portside.call.tool import AnyTool
from portside.settings.names import TOOL_NAMES

_FOUND: list[AnyTool] = [import_module(f"{__name__}.{name}").TOOL for name in TOOL_NAMES]
TOOLS = {tool.name: tool for tool in sorted(_FOUND, key=lambda tool: tool.rank)}
