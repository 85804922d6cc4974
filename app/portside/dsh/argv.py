"""dsh-network's command line and its DSH_NETWORK_* variables, read as leniently as its own parser reads them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

from portside.api.errors import InvalidRequestError, NotConfiguredError
from portside.api.validation import parse_json
from portside.settings.layers import Tree, merge, nest
from portside.settings.model import EnginesSettings
from portside.settings.names import ENGINE_IDS, ToolName
from portside.settings.values import MAX_TIMEOUT_MS

_MODES: dict[str, ToolName] = {
    "search": "search",
    "fetch": "fetch",
    "http": "http_request",
    "sitemap": "sitemap",
    "web_sitemap": "sitemap",
    "download": "download",
    "web_download": "download",
    "doctor": "doctor",
}
# Each spelling of a flag that takes a value, and the name that the value is kept under.
VALUE_FLAGS = {
    spelling: name
    for name, spellings in {
        "query": "-q --query",
        "url": "-u --url",
        "method": "-X --method",
        "timeout": "-t --timeout",
        "count": "--max-results --count",
        "body": "-d --body",
        "category": "-c --category",
        "priority": "-p --min-priority",
        "domain": "--domain --sitemap-domain",
        "engine": "--engine",
        "format": "--format",
        "content_type": "--content-type",
        "headers": "--headers",
        "cache_id": "--cache-id",
        "offset": "--offset",
        "limit": "--limit",
        "dest": "--dest",
        "filename": "--filename",
        "max_bytes": "--max-bytes",
        "json_schema": "--json-schema",
    }.items()
    for spelling in spellings.split()
}
_IMPLIED_MODES: dict[str, ToolName] = {
    "method": "http_request",
    "cache_id": "http_request",
    "url": "fetch",
    "query": "search",
}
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


@dataclass
class Argv:
    mode: ToolName | None = None
    # The position of the mode word, if there was one.
    mode_at: int | None = None
    values: dict[str, str] = field(default_factory=dict)
    switches: set[str] = field(default_factory=set)
    positionals: list[str] = field(default_factory=list)


def parse_argv(words: Sequence[str]) -> Argv:
    argv = Argv()
    numbered = enumerate(words)
    for position, word in numbered:
        if word in VALUE_FLAGS:
            _, argv.values[VALUE_FLAGS[word]] = next(numbered, (0, ""))
        elif word.startswith("-"):
            argv.switches.add(word)
        elif word in _MODES and not argv.mode:
            argv.mode, argv.mode_at = _MODES[word], position
        else:
            argv.positionals.append(word)
    argv.mode = argv.mode or next((mode for name, mode in _IMPLIED_MODES.items() if name in argv.values), None)
    return argv


def number(text: str | None, lowest: int, highest: int = 2**53) -> int | None:
    """Clamped to the range. None, which means the default, for anything that is no number."""
    try:
        return min(max(int(float(text or "")), lowest), highest)
    except (ValueError, OverflowError):
        return None


def json_object(text: str | None, name: str) -> dict[str, object]:
    try:
        value = parse_json((text or "{}").encode())
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise InvalidRequestError(f'{name} is not a JSON object. Write it as {{"name": "value"}}.')
    return value


def as_strings(values: Mapping[str, object]) -> dict[str, str]:
    """Numbers and booleans as JavaScript would write them, and nulls left out."""
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in values.items()
        if value is not None
    }


def settings_from(environ: Mapping[str, str], tool: ToolName) -> Tree:
    """The variables as an override of our settings. An empty one, or an invalid number, is ignored."""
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
