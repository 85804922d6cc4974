"""Writes the files that follow from the tools and the settings. Run it after changing either; a test checks them."""

import json
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from textwrap import wrap
from typing import Any, get_args

from pydantic import SecretStr

from portside.call.tool import AnyTool
from portside.settings.model import AT_START, FIELDS, FIXED, GUARD
from portside.tools import TOOLS

ROOT = Path(__file__).parents[1]
PYTHON_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
# The default of the one depends on the machine, and writing the other down changes what it binds.
COMMENTED_OUT = {"server.workers": 4, "server.disabled_tools": ["download"]}
EXAMPLE_ENGINE = "engines.searxng."
EXAMPLE_HEAD = """\
# Portside's settings, each at its default. Keep only the lines that you change.
# Name this file with --config or PORTSIDE_CONFIG, or save it where `portside doctor` says.
# An empty string means "not set". Write a Windows path in 'single quotes'.
# * No call can override it.  ! It can loosen a guard.
# Every search engine has a table like [engines.searxng].
"""
EXAMPLE_LOGIN = """
# * ! A table for each stored login. Its password and its headers go to its origins alone, and never to a model.
# [logins.work]
# origins = ["https://git.example"]
# url = "https://git.example/user/login"
# username = "ada"
# password_env = "GIT_PASSWORD"  # or password = "..."
# totp_secret_env = "GIT_TOTP"  # or totp_secret = "..."
# headers = { Authorization = "token ..." }
# write = false
"""


def python_type(schema: dict[str, Any]) -> str:
    match schema:
        case {"anyOf": choices}:
            return " | ".join(map(python_type, choices))
        case {"enum": values}:
            return f"Literal{json.dumps(values)}"
        case {"type": "array"}:
            return f"list[{python_type(schema.get('items', {}))}]"
        case {"type": "object", "additionalProperties": dict(values)}:
            return f"dict[str, {python_type(values)}]"
        case {"type": "object"} | {"$ref": _}:
            return "dict[str, Any]"
        case _:
            return PYTHON_TYPES.get(schema.get("type"), "Any")


def argument_types(tool: AnyTool) -> dict[str, str]:
    schemas = tool.args.model_json_schema(by_alias=False)["properties"]
    return {name: python_type(schema) for name, schema in schemas.items()}


def options_name(tool: AnyTool) -> str:
    return f"{tool.name.title().replace('_', '')}Options"


def keywords(tool: AnyTool) -> dict[str, str]:
    return {name: kind for name, kind in argument_types(tool).items() if name != tool.positional}


def options_class(tool: AnyTool, earlier: list[AnyTool]) -> str:
    """It extends the last of the earlier tools whose options it has too."""
    own = keywords(tool)
    base = next((other for other in reversed(earlier) if keywords(other).items() <= own.items()), None)
    lines = [f"    {name}: {kind}" for name, kind in own.items() if not base or name not in keywords(base)]
    head = f"class {options_name(tool)}({options_name(base) if base else 'Options'}, total=False):"
    return "\n".join([head, *(lines or ["    pass"])])


def method(tool: AnyTool, *, is_async: bool) -> str:
    entry = " | ".join(f"entries.{kind.__name__}" for kind in get_args(tool.entry) or [tool.entry])
    leading, options = "", "options"
    if name := tool.positional:
        field, kind = tool.args.model_fields[name], argument_types(tool)[name]
        if not field.is_required():
            kind += f" = {field.default!r}" if field.default else " = None" if "None" in kind else " | None = None"
        leading, options = f"{name}: {kind}, ", f'{{"{name}": {name}, **options}}'
    prefix, wait = ("async ", "await ") if is_async else ("", "")
    return (
        f"    {prefix}def {tool.name}(self, {leading}**options: Unpack[{options_name(tool)}]) -> {entry}:\n"
        f'        return cast({entry}, {wait}self._invoke("{tool.name}", {options}))'
    )


def client_methods() -> str:
    by_size = sorted(TOOLS.values(), key=lambda tool: len(keywords(tool)))
    parts = [
        '"""A method for each tool, for both clients. Written by scripts/generate.py: do not edit."""',
        "from collections.abc import Mapping\nfrom typing import Any, Literal, TypedDict, Unpack, cast",
        "from portside.api import entries",
        f"SAFE_TO_REPEAT = {tuple(name for name, tool in TOOLS.items() if tool.safe_to_repeat)}",
        "class Options(TypedDict, total=False):\n"
        "    # The host's override of the settings, for this call.\n    settings: dict[str, Any]",
        *(options_class(tool, by_size[:at]) for at, tool in enumerate(by_size)),
    ]
    for name, prefix in (("Methods", ""), ("AsyncMethods", "async ")):
        invoke = f"{prefix}def _invoke(self, tool: str, options: Mapping[str, Any]) -> Any:"
        parts.append(f"class {name}:\n    {invoke}\n        raise NotImplementedError")
        parts += [method(tool, is_async=bool(prefix)) for tool in TOOLS.values()]
    formatter = [sys.executable, "-m", "ruff", "format", "-"]
    return subprocess.check_output(formatter, input="\n\n".join(parts), encoding="utf-8", cwd=ROOT)


def example_settings() -> str:
    lines = [EXAMPLE_HEAD.rstrip()]
    keys = [key for key in FIELDS if key.startswith(EXAMPLE_ENGINE) or not key.startswith(("engines.", "logins"))]
    for section, members in groupby(keys, lambda key: key.rpartition(".")[0]):
        lines.append(f"\n[{section}]")
        for key in members:
            field = FIELDS[key]
            marks = "* " * (FIXED in field.metadata or AT_START in field.metadata) + "! " * (GUARD in field.metadata)
            comment = f"{marks}{field.title}. {field.description or ''}"
            lines += wrap(comment, 120, initial_indent="# ", subsequent_indent="# ")
            value = json.dumps(COMMENTED_OUT.get(key, field.default), default=SecretStr.get_secret_value)
            lines.append(f"{'# ' * (key in COMMENTED_OUT)}{key.rpartition('.')[2]} = {value}")
    return "\n".join([*lines, EXAMPLE_LOGIN])


FILES = {"app/portside/client/methods.py": client_methods, "config.example.toml": example_settings}

if __name__ == "__main__":
    for path, write in FILES.items():
        (ROOT / path).write_text(write(), encoding="utf-8", newline="\n")
