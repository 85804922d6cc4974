"""The settings as a flat list of form fields, made from their model so that a new one appears by itself."""

from collections.abc import Iterator
from typing import Any

from portside.search.engines import ENGINES
from portside.settings.layers import flatten
from portside.settings.model import AT_START, SECRET_OF_ENDPOINT, Settings, keys_with
from portside.settings.sources import environment_layers
from portside.settings.store import SettingsStore
from portside.settings.view import masked

_ENDPOINT_OF_SECRET = {secret: endpoint for endpoint, secret in SECRET_OF_ENDPOINT.items()}


def settings_fields(store: SettingsStore) -> list[dict[str, Any]]:
    values, defaults = dict(flatten(masked(store.current()))), dict(flatten(masked(Settings())))
    defaults |= {f"engines.{name}.endpoint": engine.default_endpoint for name, engine in ENGINES.items()}
    variables = {key: layer.source for layer in environment_layers(store.environ) for key, _ in flatten(layer.values)}
    schema = Settings.model_json_schema()
    return [
        {
            "key": key,
            "schema": field,
            "value": values.get(key),
            "default": defaults.get(key),
            "variable": variables.get(key),
            "needsRestart": key in keys_with(AT_START),
            # Only a secret has one.
            "endpoint": _ENDPOINT_OF_SECRET.get(key),
        }
        for key, field in _leaves(schema, schema["$defs"])
    ]


def _leaves(schema: dict[str, Any], models: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    for name, field in schema["properties"].items():
        if "$ref" in field:
            yield from _leaves(models[field["$ref"].rpartition("/")[2]], models, f"{prefix}{name}.")
        elif name == "logins":
            continue
        elif name == "options":
            engine = ENGINES[prefix.split(".")[1]]
            yield from ((f"{prefix}options.{option}", {"type": "string"}) for option in engine.options)
        else:
            yield prefix + name, {word: value for word, value in field.items() if word != "default"}
