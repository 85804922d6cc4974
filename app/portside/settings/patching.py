"""What a patch does to the values in the settings file."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import SecretStr

from portside.api.validation import validate
from portside.settings.display import values_of
from portside.settings.layers import Tree, flatten, merge, nest
from portside.settings.logins import check_new_origins
from portside.settings.model import SECRET_OF_ENDPOINT, Settings
from portside.settings.validation import InvalidSettingsError, problems_in_patch


def apply_patch(stored: Tree, patch: Tree) -> Tree:
    """`stored` with the patch's values in their plain form. A key is dropped when its endpoint moves without it."""
    given = dict(flatten(patch))
    if problems := problems_in_patch(patch):
        raise InvalidSettingsError(problems)
    checked = validate(Settings, _without_none(patch), "patch").model_dump(exclude_unset=True)
    values = _without_none(merge(merge(stored, patch), _plain(checked)))
    for secret in _secrets_of_moved_endpoints(Settings.model_validate(stored), Settings.model_validate(values)):
        if secret not in given:
            values = without(values, [secret])
    return values


def check_moved_endpoints(before: Settings, after: Settings, patch: Tree, sources: Mapping[str, str]) -> None:
    """A key from the environment cannot be dropped, so a patch that changes its endpoint must repeat it."""
    given, now = dict(flatten(patch)), values_of(after)
    check_new_origins(before.logins, after.logins, given)
    for secret in _secrets_of_moved_endpoints(before, after):
        if now[secret].get_secret_value() not in ("", str(given.get(secret) or "").strip()):
            problem = (
                f"{secret} comes from {sources.get(secret, 'the environment')} and would go to the new endpoint. "
                "Enter that key again to confirm, or restart Portside without the variable."
            )
            raise InvalidSettingsError({secret: problem}, problem)


def without(tree: Tree, keys: Iterable[str]) -> Tree:
    for key in keys:
        tree = merge(tree, nest(key, None))
    return _without_none(tree)


def _secrets_of_moved_endpoints(before: Settings, after: Settings) -> list[str]:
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
