"""dsh-network's DSH_NETWORK_* variables, as an override of our own settings."""

from collections.abc import Mapping
from functools import reduce

from portside.api.errors import NotConfiguredError
from portside.dsh.argv import as_strings, json_object, number
from portside.settings.layers import Tree, merge, nest
from portside.settings.model import EnginesSettings
from portside.settings.names import ENGINE_IDS, ToolName
from portside.settings.values import MAX_TIMEOUT_MS

PREFIX = "DSH_NETWORK_"

_NUMBERS = {
    "FETCH_TIMEOUT_MS": ("fetch.timeout_ms", 1, MAX_TIMEOUT_MS),
    "HTTP_TIMEOUT_MS": ("http.timeout_ms", 1, MAX_TIMEOUT_MS),
    "SEARCH_TIMEOUT_MS": ("search.engine_timeout_ms", 1, MAX_TIMEOUT_MS),
    "MAX_BODY_CHARS": ("fetch.max_chars", 1, 2**53),
    "MAX_REDIRECTS": ("network.max_redirects", 0, 100),
    "SEARCH_MAX_RESULTS": ("search.max_results", 1, 20),
    "DOWNLOAD_MAX_BYTES": ("download.max_bytes", 1, 2**53),
}
_TEXTS = {
    "USER_AGENT": "network.user_agent",
    "ALLOWLIST": "network.allowlist",
    "WORKSPACE_DIR": "download.workspace_dir",
}
_SEARCH_TEXTS = {
    "SEARXNG_URL": "engines.searxng.endpoint",
    "BRAVE_API_KEY": "engines.brave.api_key",
    "GITHUB_TOKEN": "engines.github.api_key",
    "GITHUB_INDEXES": "engines.github.options.indexes",
    "GITHUB_SORT": "engines.github.options.sort",
}


def settings_from(environ: Mapping[str, str], tool: ToolName) -> Tree:
    """An empty variable, or an invalid number, is ignored."""
    given = {name.removeprefix(PREFIX): text.strip() for name, text in environ.items() if name.startswith(PREFIX)}
    values: dict[str, object] = {key: given[name] for name, key in _TEXTS.items() if given.get(name)}
    for name, (key, lowest, highest) in _NUMBERS.items():
        if (value := number(given.get(name), 0, highest)) is not None and value >= lowest:
            values[key] = value
    # A mistake in an engine's settings should not stop a fetch.
    if tool in ("search", "doctor"):
        values |= _search_values(given)
    return reduce(merge, (nest(key, value) for key, value in values.items()), {})


def _search_values(given: Mapping[str, str]) -> dict[str, object]:
    values: dict[str, object] = {key: given[name] for name, key in _SEARCH_TEXTS.items() if given.get(name)}
    if named := given.get("SEARCH_ENGINES"):
        values["search.engines"] = [name for name in named.lower().replace(",", " ").split() if name in ENGINE_IDS]
        if not values["search.engines"]:
            raise NotConfiguredError(
                f"{PREFIX}SEARCH_ENGINES names no engine that exists. Use some of: {', '.join(ENGINE_IDS)}."
            )
    keys = as_strings(json_object(given.get("SEARCH_ENGINE_API_KEYS"), f"{PREFIX}SEARCH_ENGINE_API_KEYS"))
    options = json_object(given.get("ENGINE_OPTIONS"), f"{PREFIX}ENGINE_OPTIONS")
    for engine in EnginesSettings.model_fields:
        if keys.get(engine):
            values[f"engines.{engine}.api_key"] = keys[engine]
        if isinstance(own := options.get(engine), dict):
            values[f"engines.{engine}.options"] = {name: text for name, text in as_strings(own).items() if text}
    if keys.get("crw"):
        values["crw.api_key"] = keys["crw"]
    return values
