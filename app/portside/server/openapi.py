"""The OpenAPI document, made from the tools' declarations."""

from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from portside.api import entries
from portside.api.version import __version__
from portside.settings import Settings
from portside.tools.registry import TOOLS

Schema = dict[str, Any]

_STRING, _INTEGER, _BOOLEAN = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
_ENTRIES = (
    entries.FetchEntry,
    entries.HttpEntry,
    entries.SearchEntry,
    entries.DataEntry,
    entries.SitemapEntry,
    entries.DownloadEntry,
    entries.ConfigEntry,
    entries.DoctorEntry,
)


@cache
def openapi_document() -> Schema:
    inputs: list[type[BaseModel]] = [Settings, *(tool.args for tool in TOOLS.values())]
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(model, "validation") for model in inputs]
    models += [(model, "serialization") for model in _ENTRIES]
    references, definitions = models_json_schema(models, ref_template="#/components/schemas/{model}")
    schema_of = {model: reference for (model, _), reference in references.items()}
    calls = [
        _object({"tool": {"const": name}, "args": schema_of[tool.args]}, settings=schema_of[Settings])
        | {"title": name, "description": tool.description, "additionalProperties": False}
        for name, tool in TOOLS.items()
    ]
    argv_form = _object({"argv": {"type": "array", "items": _STRING}}, env={"additionalProperties": _STRING})
    results = {"type": "array", "items": {"anyOf": [schema_of[model] for model in _ENTRIES]}}
    invoke = _operation(
        "Call a tool. A job that ran and failed is a 200 with ok false",
        _object({"ok": _BOOLEAN, "results": results, "elapsedMs": _INTEGER}),
        {"400": "A malformed body, or an unknown or invalid tool, argument or setting", "413": "Over 4 MiB"},
    )
    invoke["requestBody"] = {"required": True, **_json({"anyOf": [*calls, argv_form | {"title": "argv"}]})}
    content = _operation(
        "Read a slice of a cached text",
        _object({"body": _STRING, "slice": {"$ref": "#/components/schemas/CacheSlice"}}),
        {"400": "No c, or a number that is none", "404": "An unknown id"},
    )
    content["parameters"] = [
        {"name": name, "in": "query", "required": name == "c", "schema": kind}
        for name, kind in (("c", _STRING), ("offset", _INTEGER), ("limit", _INTEGER))
    ]
    stats = _object({"size": _INTEGER, "totalChars": _INTEGER, "hits": _INTEGER})
    health = _object({"ok": _BOOLEAN, "pid": _INTEGER, "uptimeMs": _INTEGER, "version": _STRING, "cache": stats})
    return {
        "openapi": "3.1.0",
        "info": {"title": "Portside", "version": __version__},
        "security": [{}, {"token": []}],
        "paths": {
            "/invoke": {"post": invoke},
            "/content": {"get": content},
            "/health": {"get": _operation("The process and its cache", health, {})},
            "/shutdown": {"post": _operation("Stop the service", _object({"ok": _BOOLEAN}), {})},
        },
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _object(required: Schema, **optional: Schema) -> Schema:
    return {"type": "object", "properties": required | optional, "required": list(required)}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(summary: str, reply: Schema, refusals: dict[str, str]) -> Schema:
    refusals = refusals | {"401": "The token is missing or wrong", "403": "Another Host, Origin or site"}
    responses = {
        status: {"description": text, **_json(_object({"error": _STRING}))} for status, text in refusals.items()
    }
    return {"summary": summary, "responses": {"200": {"description": "The reply", **_json(reply)}, **responses}}
