"""What a patch does to the values in the settings file."""

from collections.abc import Mapping
from typing import Any

from pydantic import SecretStr

from portside.api.errors import InvalidRequestError
from portside.api.validation import suggest, validate
from portside.settings.layers import Tree, flatten, is_under, merge, nest
from portside.settings.logins import check_secrets_stay
from portside.settings.model import FIELDS, SECRET_OF_ENDPOINT, Settings
from portside.settings.view import HIDDEN_USER_INFO, URL_KEYS, values_of

_TABLES = [key for key, field in FIELDS.items() if isinstance(field.default, dict)]


def apply_patch(stored: Tree, patch: Tree) -> Tree:
    """`stored` with the patch's values in their plain form. A key is dropped when its endpoint moves without it."""
    given = dict(flatten(patch))
    for key, value in given.items():
        if value is None and not is_setting(key):
            raise InvalidRequestError(f'patch: "{key[:100]}" is unknown. {suggest(key, values_of(Settings()))}')
        if key in URL_KEYS and HIDDEN_USER_INFO in str(value):
            raise InvalidRequestError(f'patch: "{key}" still holds ***. Type its user name and password again.')
    checked = validate(Settings, _without_none(patch), "patch").model_dump(exclude_unset=True)
    values = _without_none(merge(merge(stored, patch), _plain(checked)))
    for secret in _left_behind(Settings.model_validate(stored), Settings.model_validate(values)):
        if secret not in given:
            values = _without_none(merge(values, nest(secret, None)))
    return values


def check_keys_stay(before: Settings, after: Settings, patch: Tree, sources: Mapping[str, str]) -> None:
    """No save can drop a key that the environment holds, so its endpoint moves only if the patch repeats the key."""
    given, now = dict(flatten(patch)), values_of(after)
    check_secrets_stay(before.logins, after.logins, given)
    for secret in _left_behind(before, after):
        if now[secret].get_secret_value() not in ("", str(given.get(secret) or "").strip()):
            raise InvalidRequestError(
                f"{secret} comes from {sources.get(secret, 'the environment')} and would go to the new endpoint. "
                "Enter that key again to confirm, or restart Portside without the variable."
            )


def is_setting(key: str) -> bool:
    """Whether `key` names a setting, a section or an engine's option."""
    return is_under(key, _TABLES) or any(is_under(known, [key]) for known in FIELDS)


def _left_behind(before: Settings, after: Settings) -> list[str]:
    """The secrets whose endpoint differs."""
    was, now = values_of(before), values_of(after)
    return [secret for endpoint, secret in SECRET_OF_ENDPOINT.items() if was[endpoint] != now[endpoint]]


def _without_none(tree: Tree) -> Tree:
    kept = {name: value for name, value in tree.items() if value is not None}
    return {name: _without_none(value) if isinstance(value, Mapping) else value for name, value in kept.items()}


def _plain(value: Any) -> Any:
    match value:
        case Mapping():
            return {name: _plain(each) for name, each in value.items()}
        case SecretStr():
            return value.get_secret_value()
        case _:
            return list(value) if isinstance(value, tuple) else value
