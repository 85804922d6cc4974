"""Groups requests that differ only in their paging parameters."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

# Names are compared in lower case, without punctuation.
_COUNTER = re.compile(
    r"(?:pagination)?(?:p|pn|pg|paged|current|(?:cur|current)?page(?:no|num|number|index|idx)?|(?:page)?offset|skip"
    r"|start(?:index|at)?|from)"
)
# These may as well be a product's id or a year.
_AMBIGUOUS_COUNTERS = ("p", "from", "start")
_CURSOR = re.compile(
    r".*cursor|after|before|next|(?:next)?page(?:token|key)?|nexttoken|continuation(?:token)?|offset|marker"
    r"|(?:max|min|since|last|after|before)(?:id|time)|startingafter|freshidx"
)
_IGNORED = re.compile(
    r"(?:pagination)?(?:page|per|pagination)(?:size|page|limit)|nonce|signature|wrid|callback|cb|jsonp|jsoncallback|requestid"
)
# These may also mean something, as in first=Ada or t=2, but not when they are a number of this form.
_PAGE_SIZE = re.compile(r"(?:limit|rows|take|first|ps)=[0-9]+")
_CACHE_BUSTER = re.compile(r"(?:t|ts|timestamp|r|rnd|rand|random|wts)=(?:[0-9]{9,}|0\.[0-9]{6,})")
_MAX_PARAMETER_DEPTH = 6


class RequestKey(NamedTuple):
    # Equal for all pages of one listing.
    listing: tuple[object, ...]
    # Its paging parameters.
    place: tuple[tuple[str, str], ...]
    # The page's number or offset, if it has one.
    number: int | None
    # What tells this listing from another at the same path.
    parameters: str


def request_key(url: str, body: str) -> RequestKey:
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
        elif not _is_ignored(name, word, value):
            fixed.append((name, value))
    ambiguous = [(word, value) for word, value in place if word in _AMBIGUOUS_COUNTERS]
    parameters = "&".join(f"{name}={value}" for name, value in fixed + ambiguous)
    return RequestKey((address, *sorted(fixed)), tuple(sorted(place)), number, parameters)


def are_pages(keys: Sequence[RequestKey]) -> bool:
    """Whether calls that differ only in `place` are pages. An ambiguous counter must start near zero."""
    numbers = sorted({int(value) for each in keys for word, value in each.place if word in _AMBIGUOUS_COUNTERS})
    if len(numbers) < 2:
        return True
    step = min(after - before for before, after in pairwise(numbers))
    return numbers[0] <= 2 * step and all(number % step <= 1 for number in numbers)


def _is_ignored(name: str, word: str, value: str) -> bool:
    """Whether it is a page's size, a cache buster or a signature."""
    if name in ("_", "_end") or _IGNORED.fullmatch(word) or (word == "sign" and len(value) >= 16):
        return True
    return bool(_PAGE_SIZE.fullmatch(f"{word}={value}") or _CACHE_BUSTER.fullmatch(f"{word}={value}"))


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
