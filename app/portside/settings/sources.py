"""The settings file and the environment, as pydantic-settings reads them."""

import json
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple, cast

from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, TomlConfigSettingsSource

from portside.api.errors import InvalidRequestError
from portside.settings.layers import Layer, Tree, nest
from portside.settings.model import Settings


class _SourceModel(BaseSettings, Settings):
    """Separate from `Settings`, because instantiating a `BaseSettings` reads this process's environment."""

    model_config = SettingsConfigDict(env_prefix="PORTSIDE_", env_nested_delimiter="__", defer_build=True)


class _Utf8File(NamedTuple):
    """The library would fail on a byte-order mark, and silently skip a missing file."""

    path: Path

    def is_file(self) -> bool:
        return True

    def open(self, mode: str) -> BytesIO:
        return BytesIO(self.path.read_text(encoding="utf-8-sig").encode())


class _VariableSource(EnvSettingsSource):
    def __init__(self, name: str, text: str) -> None:
        super().__init__(_SourceModel)
        self.env_vars = {name.lower(): text}

    def decode_complex_value(self, field_name: str, field: FieldInfo, value: Any) -> Any:
        """Text that is not JSON is passed through, since a list may also be written with commas."""
        with suppress(ValueError):
            return json.loads(value) if value.startswith(("[", "{")) else value
        return value


def read_file(path: Path) -> Tree:
    try:
        return TomlConfigSettingsSource(_SourceModel, [cast(Path, _Utf8File(path))]).toml_data
    except OSError as error:
        raise InvalidRequestError(f"Cannot read the settings file {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InvalidRequestError(f"{path} is not UTF-8. Save it again with the UTF-8 encoding.") from None
    except tomllib.TOMLDecodeError as error:
        advice = "Correct that line; text needs quotes, and a Windows path 'single quotes'."
        raise InvalidRequestError(f"{path} is not valid TOML: {error}. {advice}") from None


def environment_layers(environ: Mapping[str, str]) -> list[Layer]:
    """One layer for each variable, so that an error can name it."""
    layers = [Layer("CRW_API_KEY", nest("crw.api_key", key))] if (key := environ.get("CRW_API_KEY")) else []
    for name, text in sorted(environ.items()):
        if name.startswith("PORTSIDE_") and "__" in name:
            # The library ignores a misspelt section. Under its own name, it is refused with the nearest real one.
            section = name.removeprefix("PORTSIDE_").partition("__")[0].lower()
            layers.append(Layer(name, _VariableSource(name, text)() or {section: text}))
    return layers
