"""Settings from weakest to strongest: defaults, the file, the environment, the call."""

import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from portside.api.errors import InvalidRequestError
from portside.api.validation import validate
from portside.settings.model import EnginesSettings, Settings

Tree = Mapping[str, Any]

NOT_PER_CALL = ("network.proxy", "network.ca_file", "browser", "cache", "server")
SECRET_OF_ENDPOINT = {
    "crawl4ai.url": "crawl4ai.auth_header_value",
    "crw.base_url": "crw.api_key",
    **{f"engines.{engine}.endpoint": f"engines.{engine}.api_key" for engine in EnginesSettings.model_fields},
}


class Layer(NamedTuple):
    source: str
    values: Tree


def flatten(tree: Tree, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key."""
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def nest(key: str, value: object) -> Tree:
    """The tree that holds one dotted key."""
    name, _, rest = key.partition(".")
    return {name: nest(rest, value) if rest else value}


def merge(weaker: Tree, stronger: Tree) -> Tree:
    merged = dict(weaker)
    for name, value in stronger.items():
        both_trees = isinstance(value, Mapping) and isinstance(merged.get(name), Mapping)
        merged[name] = merge(merged[name], value) if both_trees else value
    return merged


def is_under(key: str, prefixes: Iterable[str]) -> bool:
    return any(key == prefix or key.startswith(f"{prefix}.") for prefix in prefixes)


def file_layer(path: Path) -> Layer:
    try:
        return Layer(str(path), tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InvalidRequestError(f"Cannot read the settings file {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InvalidRequestError(f"{path} is not UTF-8. Save it again with the UTF-8 encoding.") from None
    except tomllib.TOMLDecodeError as error:
        advice = "Correct that line; text needs quotes, and a Windows path 'single quotes'."
        raise InvalidRequestError(f"{path} is not valid TOML: {error}. {advice}") from None


def environment_layers(environ: Mapping[str, str]) -> list[Layer]:
    """One layer a variable, so that an error can name it."""
    layers = [Layer("CRW_API_KEY", nest("crw.api_key", key))] if (key := environ.get("CRW_API_KEY")) else []
    for name, text in sorted(environ.items()):
        if name.startswith("PORTSIDE_") and "__" in name:
            value: object = text
            if text.startswith(("[", "{")):
                with suppress(ValueError):
                    value = json.loads(text)
            layers.append(Layer(name, nest(name.removeprefix("PORTSIDE_").lower().replace("__", "."), value)))
    return layers


def resolve(layers: Iterable[Layer]) -> Settings:
    values: Tree = {}
    for layer in layers:
        validate(Settings, layer.values, layer.source)
        values = merge(values, layer.values)
    return Settings.model_validate(values)


def for_call(settings: Settings, patch: Tree) -> Settings:
    """`settings` under a call's override. A stored secret stays behind when the call moves its endpoint."""
    if not patch:
        return settings
    checked = validate(Settings, patch, "settings").model_dump(exclude_unset=True)
    changes = dict(flatten(checked))
    for key in changes:
        if is_under(key, NOT_PER_CALL):
            raise InvalidRequestError(f'settings: "{key}" cannot be set for one call. Set it in the settings file.')
    stored = settings.model_dump(include=set(checked))
    stored_values = dict(flatten(stored))
    for endpoint, secret in SECRET_OF_ENDPOINT.items():
        if endpoint in changes and changes[endpoint] != stored_values[endpoint]:
            stored = dict(merge(stored, nest(secret, "")))
    return Settings.model_validate({**dict(settings), **merge(stored, checked)})
