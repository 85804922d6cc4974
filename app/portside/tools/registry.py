"""Every tool, by name."""

from importlib import import_module
from importlib.util import find_spec
from typing import get_args

from portside.settings.model import ToolName
from portside.tools.tool import AnyTool

TOOLS: dict[str, AnyTool] = {
    name: import_module(f"portside.tools.{name}").TOOL
    for name in get_args(ToolName)
    if find_spec(f"portside.tools.{name}")
}
