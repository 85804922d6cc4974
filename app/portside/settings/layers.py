"""Settings from weakest to strongest: defaults, the file, the environment, the call."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from portside.api.errors import InvalidRequestError
from portside.api.validation import validate
from portside.settings.model import AT_START, FIXED, SECRET_OF_ENDPOINT, Settings, keys_with

Tree = Mapping[str, Any]

_NOT_PER_CALL = keys_with(FIXED, AT_START)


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


def resolve(layers: Iterable[Layer]) -> Settings:
    values: Tree = {}
    for layer in layers:
        validate(Settings, layer.values, layer.source)
        values = merge(values, layer.values)
    return Settings.model_validate(values)


def for_call(settings: Settings, patch: Tree) -> Settings:
    """`settings` under a call's override. A stored secret is dropped when the call changes its endpoint."""
    if not patch:
        return settings
    checked = validate(Settings, patch, "settings").model_dump(exclude_unset=True)
    changes = dict(flatten(checked))
    # An empty table has no key of its own, but would add a login.
    for key in (*changes, *(name for name, section in checked.items() if section)):
        if is_under(key, _NOT_PER_CALL):
            raise InvalidRequestError(f'settings: "{key}" cannot be set for one call. Set it in the settings file.')
    # Defaults stay unset, so that `model_fields_set` still tells what the user chose.
    stored = settings.model_dump(include=set(checked), exclude_unset=True)
    stored_values = dict(flatten(settings.model_dump(include=set(checked))))
    for endpoint, secret in SECRET_OF_ENDPOINT.items():
        if endpoint in changes and changes[endpoint] != stored_values[endpoint]:
            stored = dict(merge(stored, nest(secret, "")))
    return Settings.model_validate({**dict(settings), **merge(stored, checked)})
