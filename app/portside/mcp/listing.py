"""The tool list. It holds only what helps a model to make a call, since the model pays for it on every turn."""

from collections.abc import Mapping
from typing import Any

from mcp import types

from portside.call.tool import AnyTool
from portside.fetch.backends import BACKENDS
from portside.search.engines import usable
from portside.settings import Settings
from portside.tools import TOOLS

Schema = dict[str, Any]

MCP_TOOLS = {name: tool for name, tool in TOOLS.items() if tool.listed_in_mcp}
# A larger bound is only there to keep out nonsense.
_LARGEST_LISTED_MAXIMUM = 100_000


def listed_tools(settings: Settings, environ: Mapping[str, str]) -> list[types.Tool]:
    """It imports every engine and looks for the browser, so it blocks."""
    disabled = settings.server.disabled_tools
    backends = [name for name, backend in BACKENDS.items() if backend.can_work(settings, environ)]
    choices = {"backend": ["auto", *backends], "engine": usable(settings)}
    return [_listed(tool, choices) for tool in MCP_TOOLS.values() if not tool.why_off(settings, disabled)]


def _listed(tool: AnyTool, choices: Mapping[str, list[str]]) -> types.Tool:
    full = tool.args.model_json_schema()
    schema = _compact(full | {"description": ""}, full.get("$defs", {}))
    for name in choices.keys() & schema["properties"].keys():
        schema["properties"][name]["enum"] = choices[name]
    annotations = types.ToolAnnotations(read_only_hint=tool.safe_to_repeat, destructive_hint=tool.destructive)
    return types.Tool(name=tool.name, description=tool.description, input_schema=schema, annotations=annotations)


def _compact(field: Schema, models: Schema) -> Schema:
    """One plain type for each field, since strict hosts refuse references and unions. A union shows its first."""
    field = field.get("anyOf", [{}])[0] | field
    if "$ref" in field:
        field = models[field["$ref"].rpartition("/")[2]] | {"description": ""} | field
    kept = {key: field[key] for key in ("type", "enum", "description", "default", "required") if field.get(key)}
    if field.get("maximum", _LARGEST_LISTED_MAXIMUM) < _LARGEST_LISTED_MAXIMUM:
        kept["maximum"] = field["maximum"]
    if "items" in field:
        kept["items"] = _compact(field["items"], models)
    if "properties" in field:
        kept["properties"] = {name: _compact(child, models) for name, child in field["properties"].items()}
    return kept
