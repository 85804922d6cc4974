"""The bodies of the routes, as OpenAPI shows them."""

from typing import Any, Union

from pydantic import BaseModel, create_model
from pydantic.json_schema import models_json_schema

from portside.api.entries import ENTRY_TYPES, CacheSlice, CacheStats, Wire
from portside.settings import Settings
from portside.tools import TOOLS


class Refusal(Wire):
    error: str


class Done(Wire):
    ok: bool


class Health(Done):
    pid: int
    uptime_ms: int
    version: str
    cache: CacheStats


class Content(Wire):
    body: str
    slice: CacheSlice


def describe_invoke(document: dict[str, Any]) -> None:
    """Adds the bodies of /invoke. Making every tool's models would slow the start, so FastAPI is not given them."""
    results: Any = Union[tuple(ENTRY_TYPES.values())]  # noqa: UP007
    envelope = create_model("Envelope", __base__=Done, results=list[results], elapsed_ms=int)
    models: list[type[BaseModel]] = [envelope, Settings, *(tool.args for tool in TOOLS.values())]
    inputs: list[Any] = [(model, "serialization" if model is envelope else "validation") for model in models]
    references, definitions = models_json_schema(inputs, ref_template="#/components/schemas/{model}")
    schema_of = {model: reference for (model, _), reference in references.items()}
    forms = [
        _form(name, {"tool": {"const": name}, "args": schema_of[tool.args]}, settings=schema_of[Settings])
        | {"description": tool.description, "additionalProperties": False}
        for name, tool in TOOLS.items()
    ]
    text = {"type": "string"}
    forms.append(_form("argv", {"argv": {"type": "array", "items": text}}, env={"additionalProperties": text}))
    operation = document["paths"]["/invoke"]["post"]
    operation["requestBody"] = {"required": True, "content": {"application/json": {"schema": {"anyOf": forms}}}}
    operation["responses"]["200"]["content"]["application/json"]["schema"] = schema_of[envelope]
    document["components"]["schemas"] |= definitions["$defs"]


def _form(title: str, required: dict[str, Any], **optional: object) -> dict[str, Any]:
    return {"title": title, "type": "object", "properties": required | optional, "required": list(required)}
