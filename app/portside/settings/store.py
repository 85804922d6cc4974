"""The settings of a running process, kept in step with their file."""

import asyncio
import logging
import os
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from portside.api.errors import InvalidRequestError
from portside.settings.layers import Layer, Tree, flatten, nest, resolve
from portside.settings.logins import passwords_in
from portside.settings.model import Settings
from portside.settings.patching import apply_patch, check_keys_stay
from portside.settings.sources import environment_layers, read_file

log = logging.getLogger(__name__)


class SettingsStore:
    """Raises at once if the settings are wrong. Later, a broken edit keeps the last good ones and sets `problem`."""

    def __init__(self, path: str | None, environ: Mapping[str, str]) -> None:
        named = path or environ.get("PORTSIDE_CONFIG")
        self.path = Path(os.path.expanduser(named or platformdirs.user_config_path("portside", False) / "config.toml"))
        self.environ = environ
        self.problem: str | None = None
        self._must_exist = bool(named)
        self._stamp = self._file_stamp()
        self._load()

    def current(self) -> Settings:
        if self._file_stamp() != self._stamp:
            self._reload()
        return self._settings

    def sources(self) -> dict[str, str]:
        """For each key that is not left to its default, the file or the variable that has the last word."""
        return {key: layer.source for layer in self.layers for key, _ in flatten(layer.values)}

    def preview(self, patch: Tree) -> Settings:
        """The settings that saving `patch` would give."""
        return resolve(self._layers_around(self._patched(patch)))

    async def save(self, patch: Tree) -> None:
        """Writes `patch` into the file, whole or not at all. A None removes its key."""
        await asyncio.to_thread(self._save, patch)
        self._reload()

    def _save(self, patch: Tree) -> None:
        from portside.settings.saving import rewrite

        # The file is patched as it is once the lock is held, since another service may have saved meanwhile.
        rewrite(self.path, lambda: self._patched(patch))

    def _patched(self, patch: Tree) -> Tree:
        try:
            stored = self._stored()
            before = resolve(self._layers_around(stored))
        except InvalidRequestError as error:
            raise InvalidRequestError(f"Nothing was changed, because the file needs mending first. {error}") from None
        values = apply_patch(stored, patch)
        check_keys_stay(before, resolve(self._layers_around(values)), patch, self.sources())
        return values

    def _reload(self) -> None:
        self._stamp = self._file_stamp()
        try:
            self._load()
            self.problem = None
        except InvalidRequestError as error:
            self.problem = f"{error} Until then the last good settings apply."
            log.warning(self.problem)

    def _load(self) -> None:
        layers = self._layers_around(self._stored())
        self._settings = resolve(layers)
        self.layers = layers

    def _stored(self) -> Tree:
        return read_file(self.path) if self._must_exist or self._file_stamp() else {}

    def _layers_around(self, stored: Tree) -> list[Layer]:
        ca_file = self.environ.get("SSL_CERT_FILE", "")
        # Like OpenSSL, pass over a stale SSL_CERT_FILE: it was not set with this program in mind.
        weaker = [Layer("SSL_CERT_FILE", nest("network.ca_file", ca_file))] if os.path.isfile(ca_file) else []
        layers = [*weaker, Layer(str(self.path), stored), *environment_layers(self.environ)]
        return [*layers, *map(Layer._make, passwords_in(self.environ, resolve(layers).logins))]

    def _file_stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino
