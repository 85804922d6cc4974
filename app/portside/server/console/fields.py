"""The settings as a flat list of form fields, made from their model so that a new one appears by itself."""

import hmac
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic import SecretStr

from portside.search.engines import ENGINES
from portside.settings.display import masked, masked_url, values_of
from portside.settings.layers import flatten
from portside.settings.logins import Login, secrets_in
from portside.settings.model import AT_START, SECRET_OF_ENDPOINT, Settings, keys_with
from portside.settings.sources import environment_layers
from portside.settings.store import SettingsStore, Snapshot

Field = dict[str, Any]

_ENDPOINT_OF_SECRET = {secret: endpoint for endpoint, secret in SECRET_OF_ENDPOINT.items()}
# The page puts the name of a new login, or of its new header, in the place of this.
_ANY = "*"
_REVISION_KEY = os.urandom(16)


def settings_fields(store: SettingsStore, snapshot: Snapshot) -> list[Field]:
    logins = snapshot.settings.logins
    layers = [*environment_layers(store.environ), *secrets_in(store.environ, logins)]
    variables = {key: source for source, values in layers for key, _ in flatten(values)}
    fields, values = _fields(snapshot.settings), values_of(snapshot.settings) | snapshot.invalid_values
    for field in fields:
        key = field["key"]
        field |= {"variable": variables.get(key), "problem": snapshot.problems.get(key)}
        field["revision"] = _revision(values.get(key))
        if key in snapshot.invalid_values:
            field["value"] = "set" if field["endpoint"] else _masked(snapshot.invalid_values[key])
    return fields


def login_template() -> list[Field]:
    login = Login.model_construct(headers={_ANY: Login().password})
    return [field for field in _fields(Settings.model_construct(logins={_ANY: login})) if _ANY in field["key"]]


def _revision(value: object) -> str:
    """Tells the page that a value has changed, though it is masked. An HMAC, so that it gives no secret away."""
    plain = value.get_secret_value() if isinstance(value, SecretStr) else value
    return hmac.new(_REVISION_KEY, repr(plain).encode(), "sha256").hexdigest()[:16]


def _masked(wrong: object) -> object:
    """A wrong value can be of any kind, and a URL in it may lack its //, or have its password after a ?."""
    if isinstance(wrong, list):
        return list(map(_masked, wrong))
    address, mark, _ = masked_url(f"//{wrong}").removeprefix("//").partition("?")
    return f"{address}?***" if mark else address


def _fields(settings: Settings) -> list[Field]:
    values, defaults = dict(flatten(masked(settings))), dict(flatten(masked(Settings())))
    defaults |= {f"engines.{name}.endpoint": engine.default_endpoint for name, engine in ENGINES.items()}
    at_start = keys_with(AT_START)
    return [
        {
            "key": key,
            "schema": schema,
            "value": values.get(key),
            "default": defaults.get(key),
            "needsRestart": key in at_start,
            # Only a secret has one.
            "endpoint": _endpoint_of(key, schema),
        }
        for key, schema in _leaves(_schema(), settings)
    ]


def _endpoint_of(key: str, schema: Field) -> str | None:
    if key.startswith("logins.") and schema.get("writeOnly"):
        return f"logins.{key.split('.')[1]}.origins"
    return _ENDPOINT_OF_SECRET.get(key)


@cache
def _schema() -> Field:
    return Settings.model_json_schema()


def _leaves(schema: Field, settings: Settings, prefix: str = "") -> Iterator[tuple[str, Field]]:
    models = _schema()["$defs"]
    for name, field in schema["properties"].items():
        if "$ref" in field:
            yield from _leaves(models[field["$ref"].rpartition("/")[2]], settings, f"{prefix}{name}.")
        elif name == "logins":
            for login in settings.logins:
                yield from _leaves(models[Login.__name__], settings, f"logins.{login}.")
        elif name == "headers":
            headers = settings.logins[prefix.split(".")[1]].headers
            yield from ((f"{prefix}headers.{header}", field["additionalProperties"]) for header in headers)
        elif name == "options":
            engine = ENGINES[prefix.split(".")[1]]
            yield from ((f"{prefix}options.{option}", {"type": "string"}) for option in engine.options)
        else:
            yield prefix + name, {word: value for word, value in field.items() if word != "default"}
