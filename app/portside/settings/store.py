"""The settings of a running process, reloaded when their file changes."""

import asyncio
import hmac
import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
from pydantic import SecretStr

from portside.api.errors import InvalidRequestError
from portside.api.validation import validate
from portside.settings.display import values_of
from portside.settings.layers import Layer, Tree, flatten, is_under, merge, nest, resolve
from portside.settings.logins import check_new_origins, secrets_in
from portside.settings.model import SECRET_OF_ENDPOINT, Settings
from portside.settings.sources import environment_layers, read_file
from portside.settings.validation import InvalidSettingsError, problems_in_file, problems_in_patch

log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    version: str
    # Leaves out the file's invalid values. Those, and the error for each, follow by dotted key.
    settings: Settings
    invalid_values: dict[str, object]
    problems: dict[str, str]


class StaleSettingsError(InvalidRequestError):
    """A change was based on values that the file no longer holds."""


class SettingsStore:
    """Raises at once if the settings are wrong. Later, a broken edit keeps the last good ones and sets `problem`."""

    def __init__(self, path: str | None, environ: Mapping[str, str]) -> None:
        named = path or environ.get("PORTSIDE_CONFIG")
        self.path = Path(os.path.expanduser(named or platformdirs.user_config_path("portside", False) / "config.toml"))
        self.data_folder = platformdirs.user_data_path("portside", False)
        self.environ = environ
        self.problem: str | None = None
        self._version_key = os.urandom(16)
        self._must_exist = bool(named)
        self._loaded_stat = self._file_stat()
        self._load()

    def current(self) -> Settings:
        if self._file_stat() != self._loaded_stat:
            self._reload()
        return self._settings

    def sources(self) -> dict[str, str]:
        """For each key that is not left to its default, the file or the variable that sets it."""
        return {key: layer.source for layer in self.layers for key, _ in flatten(layer.values)}

    def snapshot(self) -> Snapshot:
        """The file as it is now. It blocks."""
        with suppress(InvalidRequestError):
            stored = self._stored()
            problems = problems_in_file(stored)
            settings = resolve(self._layers_with(without(stored, problems)))
            wrong = {key: value for key, value in flatten(stored) if key in problems}
            return Snapshot(self._version_of(stored), settings, wrong, problems)
        # The file does not parse.
        return Snapshot("", self._settings, {}, {})

    def preview(self, patch: Tree, version: str | None = None) -> Settings:
        """The settings that saving `patch` would give."""
        return resolve(self._layers_with(self._patched(patch, version)))

    async def save(self, patch: Tree, version: str | None = None) -> None:
        """Writes `patch` into the file, whole or not at all. A None removes its key.

        With the `version` of a snapshot, it is refused if the file's values have changed since.
        """
        from portside.settings.saving import rewrite

        # The file is patched as it is once the lock is held, since another service may have saved meanwhile.
        await asyncio.to_thread(rewrite, self.path, lambda: self._patched(patch, version))
        self._reload()

    def _patched(self, patch: Tree, version: str | None) -> Tree:
        problems, given = {}, dict(flatten(patch))
        try:
            stored = self._stored()
            problems = problems_in_file(stored)
            # A patch may mend the file.
            valid = without(stored, [key for key in problems if is_under(key, given)])
            before = resolve(self._layers_with(valid))
        except InvalidRequestError as error:
            left = {key: problem for key, problem in problems.items() if not is_under(key, given)}
            message = f"Nothing was changed, because the file needs mending first. {error}"
            raise InvalidSettingsError(left, message) from None
        if version not in (None, self._version_of(stored)):
            raise StaleSettingsError("The settings were changed elsewhere. Read them again, and repeat the change.")
        values = apply_patch(valid, patch)
        _check_moved_endpoints(before, resolve(self._layers_with(values)), patch, self.sources())
        return values

    def _version_of(self, stored: Tree) -> str:
        """An HMAC, so that the file's secrets cannot be guessed from it."""
        return hmac.new(self._version_key, repr(sorted(flatten(stored), key=repr)).encode(), "sha256").hexdigest()

    def _reload(self) -> None:
        self._loaded_stat = self._file_stat()
        try:
            self._load()
            self.problem = None
        except InvalidRequestError as error:
            self.problem = f"{error} Until then the last good settings apply."
            log.warning(self.problem)

    def _load(self) -> None:
        layers = self._layers_with(self._stored())
        self._settings = resolve(layers)
        self.layers = layers

    def _stored(self) -> Tree:
        return read_file(self.path) if self._must_exist or self._file_stat() else {}

    def _layers_with(self, stored: Tree) -> list[Layer]:
        ca_file = self.environ.get("SSL_CERT_FILE", "")
        # Like OpenSSL, ignore an SSL_CERT_FILE that names no file.
        weaker = [Layer("SSL_CERT_FILE", nest("network.ca_file", ca_file))] if os.path.isfile(ca_file) else []
        layers = [*weaker, Layer(str(self.path), stored), *environment_layers(self.environ)]
        return [*layers, *map(Layer._make, secrets_in(self.environ, resolve(layers).logins))]

    def _file_stat(self) -> tuple[int, int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino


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


def _check_moved_endpoints(before: Settings, after: Settings, patch: Tree, sources: Mapping[str, str]) -> None:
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
