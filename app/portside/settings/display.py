"""Settings as they may be shown: a secret is only "set" or "not set", and a URL has no user-info."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import SecretStr

from portside.settings.layers import flatten
from portside.settings.model import AT_START, SECRET_OF_ENDPOINT, Settings, keys_with

HIDDEN_USER_INFO = "***@"
URL_KEYS = ("network.proxy", "cache.url", *SECRET_OF_ENDPOINT)


def masked(settings: Settings) -> dict[str, Any]:
    return {name: _masked(name, section) for name, section in settings.model_dump().items()}


def masked_url(url: str) -> str:
    # Up to the last @, since people leave a / or a # in a password unescaped.
    return re.sub(r"(?<=//).*@", HIDDEN_USER_INFO, url, count=1)


def values_of(settings: Settings) -> dict[str, Any]:
    """Each value, unmasked, under its dotted key."""
    return dict(flatten(settings.model_dump()))


def restart_notes(initial: Settings, current: Settings) -> list[str]:
    was, now = values_of(initial), values_of(current)
    waiting = [key for key in keys_with(AT_START) if now[key] != was[key]]
    return [f"Restart Portside to apply {', '.join(waiting)}."] if waiting else []


def _masked(key: str, value: Any) -> Any:
    match value:
        case Mapping():
            return {name: _masked(f"{key}.{name}", each) for name, each in value.items()}
        case SecretStr():
            return "set" if value.get_secret_value() else "not set"
        case tuple():
            return list(value)
        case _:
            return masked_url(value) if key in URL_KEYS else value
