"""A tool's command, generated from its declaration."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Mapping
from functools import partial
from typing import Any

from portside.api.errors import InvalidRequestError
from portside.api.validation import parse_json
from portside.call.tool import AnyTool
from portside.dsh.argv import VALUE_FLAGS, as_strings, parse_argv, settings_from
from portside.settings.layers import merge

# Short flags, and dsh-network's spellings.
_ALIASES = {
    "url": ["-u"],
    "query": ["-q"],
    "method": ["-X"],
    "body": ["-d"],
    "timeoutMs": ["-t", "--timeout"],
    "count": ["--max-results"],
    "category": ["-c"],
    "minPriority": ["-p"],
    "domain": ["--sitemap-domain"],
    "followRedirects": ["--follow"],
}
_MAY_START_WITH_A_DASH = ("--sort", "--find", "--section", "--terms")
_GUARD_FLAGS = {
    "--allow-private-network": ("allow_private", True, "allow private and loopback addresses"),
    "--no-redirect-protection": ("redirect_protection", False, "follow redirects to other sites"),
    "--no-protocol-lock": ("protocol_lock", False, "follow redirects from https to http"),
}


def command_first(words: list[str]) -> list[str]:
    """dsh-network lets the mode word stand anywhere or nowhere, and lets a flag's value start with a dash."""
    if words[:1] == ["--config"] and len(words) > 2:
        return [*command_first(words[2:]), *words[:2]]
    argv = parse_argv(words)
    if not words or not argv.mode or not (words[0].startswith("-") or argv.mode_at == 0):
        return words
    rest = iter(word for position, word in enumerate(words) if position != argv.mode_at)
    ordered: list[str] = [argv.mode]
    for word in rest:
        value = next(rest, None) if word in VALUE_FLAGS else None
        ordered += [word] if value is None else [f"{word}={value}"] if value.startswith("-") else [word, value]
    return ordered


def join_dash_values(words: list[str]) -> list[str]:
    """argparse takes a value that starts with a dash for a flag, unless it is joined to its own by "="."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in _MAY_START_WITH_A_DASH and word.startswith("-"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def add_flags(command: ArgumentParser, tool: AnyTool) -> None:
    fields = tool.args.model_json_schema()["properties"]
    # A command keeps no cache, so it has no id to read from.
    fields.pop("cacheId", None)
    if tool.positional:
        command.add_argument("positional", nargs="*", metavar=tool.positional.upper())
    for name, schema in fields.items():
        flag = "--" + "".join(f"-{letter.lower()}" if letter.isupper() else letter for letter in name)
        command.add_argument(
            *_ALIASES.get(name, ()), flag, dest=f"arg:{name}", default=SUPPRESS, **_options(name, schema)
        )
    if "headers" in fields:
        command.add_argument(
            "-H", "--header", action="append", type=_header, metavar='"NAME: VALUE"', help="repeatable"
        )
    if "timeoutMs" in fields:
        for flag, (key, value, text) in _GUARD_FLAGS.items():
            command.add_argument(
                flag, dest=f"guard:{key}", action="store_const", const=value, default=SUPPRESS, help=text
            )
        command.add_argument("--max-bytes", type=int, metavar="N", help="refuse a larger body")
    command.add_argument("--json", action="store_true", help="print the whole envelope")


def invoke_body(tool: AnyTool, options: Namespace, environ: Mapping[str, str]) -> dict[str, Any]:
    """The parsed flags as the body that /invoke would take."""

    def given(prefix: str) -> dict[str, Any]:
        return {name.removeprefix(prefix): value for name, value in vars(options).items() if name.startswith(prefix)}

    args = given("arg:")
    if words := getattr(options, "positional", None):
        if tool.positional in args or (tool.positional != "query" and len(words) > 1):
            raise InvalidRequestError(f"Give one {tool.positional}. If it holds spaces, put it in quotes.")
        args[str(tool.positional)] = " ".join(words)
    if tool.positional == "url" and not args.keys() & {"url", "query"}:
        raise InvalidRequestError(f"Give a URL, as in: portside {options.command} https://example.com")
    if "headers" in args or getattr(options, "header", None):
        args["headers"] = as_strings(args.get("headers", {})) | dict(options.header or ())
    settings: dict[str, Any] = {"network": given("guard:")}
    if (max_bytes := getattr(options, "max_bytes", None)) is not None:
        settings["download" if tool.name == "download" else "fetch"] = {"max_bytes": max_bytes}
    variables = settings_from(environ, tool.name)
    return {"tool": tool.name, "args": args, "settings": merge(variables, settings)}


def _options(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    """How argparse takes one argument. Values stay text where they can: the tool's own model validates them."""
    first = schema.get("anyOf", [schema])[0]
    text = schema.get("description") or first.get("description", "")
    options: dict[str, Any] = {"help": text.replace("%", "%%")}
    match first.get("type"):
        case "boolean":
            return options | {"action": BooleanOptionalAction if schema.get("default") else "store_true"}
        case "array" if schema.get("x-repeated"):
            return options | {"action": "append", "metavar": "TEXT"}
        case "array" if first["items"].get("type") != "string":
            return options | {"type": _json, "metavar": "JSON"}
        case "array":
            return options | {"action": "extend", "type": lambda items: items.split(","), "metavar": "A,B"}
        case "object":
            return options | {"type": partial(_json, expected=dict), "metavar": "JSON"}
        case "integer":
            return options | {"metavar": "N"}
        case _:
            return options | {"metavar": "|".join(first.get("enum", ())) or name.upper()}


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise ArgumentTypeError('write a header as "Name: value"')
    return name.strip(), value.strip()


def _json(text: str, expected: type = object) -> Any:
    try:
        value = parse_json(text.encode())
    except ValueError as error:
        raise ArgumentTypeError(f"not JSON ({error})") from None
    if not isinstance(value, expected):
        raise ArgumentTypeError("write a JSON object")
    return value
