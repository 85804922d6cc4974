"""What the installed Portside offers, as one line for each fact, so that a later release can only add lines.

To record a release, run this with that release's Python: python -m tests.release.offer > tests/release/COMMIT.txt
"""

import asyncio
import inspect
import json
import sys
import types
import typing

import mcp

import portside
from portside.cli.main import build_parser
from tests.support.service import Service

# MCP lists only what can work.
EVERYTHING_ON = {
    "PORTSIDE_SERVER__DISABLED_TOOLS": "",
    "PORTSIDE_BROWSER__EXECUTABLE": sys.executable,
    "PORTSIDE_CRAWL4AI__URL": "http://127.0.0.1:9",
    "PORTSIDE_CRW__BASE_URL": "http://127.0.0.1:9",
    "PORTSIDE_ENGINES__SEARXNG__ENDPOINT": "http://127.0.0.1:9",
    "PORTSIDE_ENGINES__BRAVE__API_KEY": "key",
}


def schema_facts(schema, place, models, *, is_input):
    """Input may come to take more types, but not to be required. A reply keeps its one type."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        # Every tool takes the same settings, so they are listed once.
        place = "settings" if name == "Settings" else place
        schema = models[name]
    for choice in schema.get("anyOf", ()):
        resolved = models[choice["$ref"].rpartition("/")[2]] if "$ref" in choice else choice
        fields = resolved.get("properties", {})
        label = fields.get("tool", fields.get("kind", {})).get("const")
        yield from schema_facts(choice, f"{place}({label})" if label else place, models, is_input=is_input)
    if "type" in schema or not is_input:
        kinds = sorted({choice.get("type", "object") for choice in schema.get("anyOf", [schema])})
        yield f"{place} is {'|'.join(kinds)}"
    yield from (f"{place} may be {json.dumps(value)}" for value in schema.get("enum", ()))
    for name, field in schema.get("properties", {}).items():
        if is_input and name not in schema.get("required", ()):
            yield f"{place}.{name} is optional"
        yield from schema_facts(field, f"{place}.{name}", models, is_input=is_input)
    if is_input and "properties" in schema:
        yield f"{place} requires only {sorted(schema.get('required', ()))}"
    for key, step in (("items", "[]"), ("additionalProperties", ".*")):
        if schema.get(key) and isinstance(schema[key], dict):
            yield from schema_facts(schema[key], place + step, models, is_input=is_input)


def http_facts(service):
    document = service.http.get("/openapi.json").json()
    models = document["components"]["schemas"]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            for parameter in operation.get("parameters", ()):
                place = f"{route} ?{parameter['name']} required={parameter['required']}"
                yield from schema_facts(parameter["schema"], place, models, is_input=True)
            for status, part in {"request": operation.get("requestBody"), **operation["responses"]}.items():
                if part:
                    schema = part["content"]["application/json"]["schema"]
                    yield from schema_facts(schema, f"{route} {status}", models, is_input=status == "request")


async def mcp_facts(service):
    async with mcp.Client(f"{service.url}/mcp") as client:
        tools = (await client.list_tools()).tools
    for_each = (schema_facts(tool.input_schema, f"MCP {tool.name}", {}, is_input=True) for tool in tools)
    hints = [f"MCP {tool.name} read-only={tool.annotations.read_only_hint}" for tool in tools]
    return hints + [fact for facts in for_each for fact in facts]


def command_facts():
    def commands(words):
        return build_parser(words)._subparsers._group_actions[0].choices

    for name in commands([]):
        for action in commands([name])[name]._actions:
            takes = "no value" if action.nargs == 0 else action.nargs or "a value"
            for flag in action.option_strings or [action.metavar]:
                yield f"portside {name} {flag} takes {takes}"
                yield from (f"portside {name} {flag} may be {choice}" for choice in action.choices or ())


def accepted_types(hint):
    """A union's members and a Literal's values, each apart. Any `str` stands for the values of a Literal too."""
    if typing.get_origin(hint) in (types.UnionType, typing.Union):
        return [kind for member in typing.get_args(hint) for kind in accepted_types(member)]
    if typing.get_origin(hint) is typing.Literal:
        return ["str"]
    return [(typing.get_origin(hint) or hint).__name__]


def client_facts():
    yield from (f"portside exports {name}" for name in portside.__all__)
    for client in (portside.Client, portside.AsyncClient):
        for name, method in inspect.getmembers(client, inspect.isfunction):
            if name.startswith("_") and not name.endswith("__"):
                continue
            place, signature = f"{client.__name__}.{name}", inspect.signature(method)
            yield f"{place} async={inspect.iscoroutinefunction(method)}"
            for position, parameter in enumerate(signature.parameters.values()):
                if parameter.kind is parameter.VAR_KEYWORD:
                    options = typing.get_type_hints(typing.get_args(parameter.annotation)[0])
                    yield from (f"{place} {key}: {kind}" for key in options for kind in accepted_types(options[key]))
                else:
                    where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {position}"
                    default = "required" if parameter.default is parameter.empty else repr(parameter.default)
                    yield f"{place} {where} is {parameter.name}, {default}"


def offer():
    with Service(EVERYTHING_ON) as service:
        return {*http_facts(service), *asyncio.run(mcp_facts(service)), *command_facts(), *client_facts()}


if __name__ == "__main__":
    print(*sorted(offer()), sep="\n")
