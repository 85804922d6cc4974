"""Requests and replies, as both clients make and read them."""

import json
import re
from collections.abc import Mapping
from typing import Any

import httpx2
from pydantic.alias_generators import to_camel, to_snake

from portside.api import entries
from portside.api.errors import InvalidRequestError, NotAllowedError, TooLargeError, UnreachableError, error_for

HTTP_OPTIONS: dict[str, Any] = {
    # Past the longest deadline that a call can have.
    "timeout": 130,
    "limits": httpx2.Limits(max_connections=None),
    # Plain HTTP on loopback: no proxy may see it, and there is no certificate store to load.
    "trust_env": False,
    "verify": False,
}

_ERRORS_BY_STATUS = {401: NotAllowedError, 403: NotAllowedError, 413: TooLargeError}


def body_of(tool: str, options: Mapping[str, Any]) -> bytes:
    args = {to_camel(name): value for name, value in options.items() if name != "settings"}
    return json.dumps({"tool": tool, "args": args, "settings": options.get("settings")}).encode()


def entry_of(response: httpx2.Response) -> Any:
    """The reply's entry, as the model of its kind. A failure is raised."""
    try:
        reply = response.json()
        if response.status_code != 200:
            raise _ERRORS_BY_STATUS.get(response.status_code, InvalidRequestError)(reply["error"])
        result = reply["results"][0]
        entry = entries.ENTRY_TYPES[result["kind"]].model_validate(result)
    except (ValueError, LookupError, TypeError):
        raise UnreachableError(f"What answers at {response.url} is not Portside. Check the port.") from None
    if entry.error:
        raise error_for(entry.error.code, entry.error.message)
    return entry


def text_of(entry: entries.FetchEntry | entries.HttpEntry) -> str:
    return entry.content if isinstance(entry, entries.FetchEntry) else entry.body


def next_call(entry: entries.FetchEntry | entries.HttpEntry) -> tuple[str, dict[str, Any]] | None:
    """The tool and the options that read the next slice, if there is one."""
    # Only the hint knows where a section or a range of pages ends. No page can forge it, since it holds the id.
    hint = re.search(rf'Next: (\w+) (\{{"cacheId": "{entry.cache_id}".*)', "".join(entry.warnings[-1:]))
    if not (entry.cache_id and hint):
        return None
    return hint[1], {to_snake(name): value for name, value in json.loads(hint[2]).items()} | {"limit": 20_000}
