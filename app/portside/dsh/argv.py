"""dsh-network's command line, read as leniently as its own parser reads it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from portside.api.errors import InvalidRequestError
from portside.api.validation import parse_json
from portside.settings.names import ToolName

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
