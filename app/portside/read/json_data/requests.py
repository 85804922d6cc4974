"""Which requests ask for pages of one listing."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

# Names are compared in lower case, without punctuation.
_COUNTER = re.compile(
    r"p|pn|pg|paged|(?:cur|current)?page(?:no|num|number|index|idx)?|(?:page)?offset|skip|start(?:index|at)?|from"
)
_CURSOR = re.compile(
    r".*cursor|after|before|next|(?:next)?page(?:token|key)?|nexttoken|continuation(?:token)?|offset|marker"
    r"|(?:max|min|since|last|after|before)(?:id|time)|startingafter|freshidx"
)
_INCIDENTAL = re.compile(
    r"(?:page|per)(?:size|page|limit)|nonce|signature|wrid|callback|cb|jsonp|jsoncallback|requestid"
)
# These may also mean something, as in t=news or size=XL, but not when they are a number.
_INCIDENTAL_NUMBER = re.compile(r"limit|size|count|num|rows|take|first|ps|t|ts|timestamp|r|rnd|rand|random|wts")
_MAX_PARAMETER_DEPTH = 6


class Identity(NamedTuple):
    # Equal for all pages of one listing.
    listing: tuple[object, ...]
    # Which page it is.
    place: tuple[tuple[str, str], ...]
    # The page's number or offset, if it has one.
    number: int | None
    # What tells this listing from another at the same path.
    parameters: str


def identify(url: str, body: str) -> Identity:
    address, _, query = url.partition("#")[0].partition("?")
    is_form = "=" in body and not body.startswith(("{", "["))
    given = [*parse_qsl(query, keep_blank_values=True), *(parse_qsl(body) if is_form else [("", body or None)])]
    pairs = [pair for name, value in given for pair in _flat(name, value, 0)]
    fixed, place, number = [], [], None
    for name, value in pairs:
        word = re.sub(r"[^a-z0-9]", "", name.lower())
        if _COUNTER.fullmatch(word) and re.fullmatch(r"[0-9]{1,7}", value):
            place.append((word, value))
            number = int(value)
        elif _CURSOR.fullmatch(word):
            place += [(word, value)] if value else []
        elif not _is_incidental(name, word, value):
            fixed.append((name, value))
    parameters = "&".join(f"{name}={value}" for name, value in fixed)
    return Identity((address, *sorted(fixed)), tuple(sorted(place)), number, parameters)


def _is_incidental(name: str, word: str, value: str) -> bool:
    """Whether it is a page's size, a cache buster or a signature."""
    if name == "_" or _INCIDENTAL.fullmatch(word) or (word == "sign" and len(value) >= 16):
        return True
    return bool(_INCIDENTAL_NUMBER.fullmatch(word) and re.fullmatch(r"[0-9.]+", value))


def _flat(name: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    """Each plain value under its own key, also where a parameter holds JSON, as GraphQL's `variables` does."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if depth > _MAX_PARAMETER_DEPTH or value is None:
        return
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _flat(key, child, depth + 1)
    elif isinstance(value, list):
        for child in value:
            yield from _flat(name, child, depth + 1)
    else:
        yield name, str(value)
