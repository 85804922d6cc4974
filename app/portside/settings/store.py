"""The settings of a running process, kept in step with their file."""

import logging
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from portside.errors import InvalidRequestError
from portside.settings.layers import Layer, environment_layers, file_layer, nest, resolve
from portside.settings.model import Settings

log = logging.getLogger(__name__)


class SettingsStore:
    """Raises at once if the settings are wrong. Later, a broken edit keeps the last good ones and sets `problem`."""

    def __init__(self, path: str | None, environ: Mapping[str, str]) -> None:
        named = path or environ.get("PORTSIDE_CONFIG")
        self.path = (
            Path(named).expanduser() if named else platformdirs.user_config_path("portside", False) / "config.toml"
        )
        self.environ = environ
        self.problem: str | None = None
        self._must_exist = bool(named)
        self._stamp = self._file_stamp()
        self._load()

    def current(self) -> Settings:
        if (stamp := self._file_stamp()) != self._stamp:
            self._stamp = stamp
            try:
                self._load()
                self.problem = None
            except InvalidRequestError as error:
                self.problem = f"{error} Until then the last good settings apply."
                log.warning(self.problem)
        return self._settings

    def _load(self) -> None:
        ca_file = self.environ.get("SSL_CERT_FILE", "")
        # Like OpenSSL, pass over a stale SSL_CERT_FILE: it was not set with this program in mind.
        layers = [Layer("SSL_CERT_FILE", nest("network.ca_file", ca_file))] if Path(ca_file).is_file() else []
        if self._must_exist or self._stamp:
            layers.append(file_layer(self.path))
        layers += environment_layers(self.environ)
        self._settings = resolve(layers)
        self.layers = layers

    def _file_stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino
