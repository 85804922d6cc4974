"""The pages of one listing: which requests ask for them, how their rows join, and whether any are missing."""

import json
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from portside.data.values import Number, to_json

# Names are compared in lower case, without punctuation.
_COUNTER = re.compile(
    r"(?:pagination)?(?:p|pn|pg|paged|current|(?:cur|current)?page(?:no|num|number|index|idx)?|(?:page)?offset|skip"
    r"|start(?:index|at|row)?|from)"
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
_PAGE_SIZE = re.compile(r"(?:limit|rows|take|first|ps|endrow)=[0-9]+")
_CACHE_BUSTER = re.compile(r"(?:t|ts|timestamp|r|rnd|rand|random|wts)=(?:[0-9]{9,}|0\.[0-9]{6,})")
_MAX_PARAMETER_DEPTH = 6
_TOTAL = re.compile(
    r"(?:total|num|nb)(?:count|results?|items?|elements|records|rows|entries|hits|found|size)|(?:row|record|odata)count|lastrow|recordsfiltered"
)
# These may as well be a sum of money or the length of one page, so they count only beside another paging key.
_AMBIGUOUS_TOTALS = ("total", "count")
_HAS_MORE = re.compile(r"has(?:more|next)(?:page)?|next(?:cursor|pagetoken|token|page)")
_PAGING = re.compile(r"page.*|.*pages?|limit|offset|skip|start|next.*|previous|has(?:more|next).*|.*cursor")
_PAGING_OBJECT = re.compile(r"meta(?:data)?|pag(?:ination|ing|einfo)|page|info")
_ID_KEYS = ("id", "_id", "uuid", "key", "url")

Row = TypeVar("Row")


class PageInfo(NamedTuple):
    """What a page of JSON says of its listing."""

    rows: int = 0
    total: int = 0
    has_more: bool = False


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
        word = _word(name)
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


def _word(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def page_info(value: Any, url: str) -> PageInfo:
    """It is read from the objects around the longest array of rows."""
    count, path = max(_arrays(value, ()), key=lambda found: found[0], default=(0, ()))
    nearby = [child for node in path for key, child in node.items() if _PAGING_OBJECT.fullmatch(_word(key))]
    facts = {_word(key): child for node in (*path, *nearby) if isinstance(node, dict) for key, child in node.items()}
    is_paged = any(map(_PAGING.fullmatch, facts)) or bool(request_key(url, "").place)
    totals = [
        int(fact)
        for word, fact in facts.items()
        if isinstance(fact, Number) and fact.isdecimal() and len(fact) < 12
        if _TOTAL.fullmatch(word) or (is_paged and word in _AMBIGUOUS_TOTALS)
    ]
    has_more = any(
        _HAS_MORE.fullmatch(word) and fact not in (None, False, "", "0", "-1") for word, fact in facts.items()
    )
    total = int(facts["recordsfiltered"]) if totals and "recordsfiltered" in facts else max(totals, default=0)
    return PageInfo(count, total, has_more) if count else PageInfo()


def _arrays(value: Any, path: tuple[dict[str, Any], ...]) -> Iterator[tuple[int, tuple[dict[str, Any], ...]]]:
    """The length of each array of rows near the top, with the objects above it."""
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield len(value), path
    elif isinstance(value, dict) and len(path) < 5:
        for child in value.values():
            yield from _arrays(child, (*path, value))


def joined(pages: list[Any]) -> Any:
    """The pages of one listing as one value: arrays run on, and anything else is as on the first page."""
    present = [page for page in pages if page is not None]
    if len(present) < 2:
        return present[0] if present else None
    first = present[0]
    if isinstance(first, dict):
        by_key: dict[str, list[Any]] = {}
        for page in present:
            for key, value in page.items() if isinstance(page, dict) else ():
                by_key.setdefault(key, []).append(value)
        return {key: joined(values) for key, values in by_key.items()}
    if not isinstance(first, list):
        return first
    # An array that every page repeats, such as the names of the columns, is not more rows.
    arrays = [first, *(page for page in present[1:] if isinstance(page, list) and page != first)]
    if not all(isinstance(row, dict | list) for array in arrays for row in array[:1]):
        return [row for array in arrays for row in array]
    return without_overlap(arrays, _id_of, _are_same)


def _id_of(row: Any) -> str | None:
    return next((to_json(row[key]) for key in _ID_KEYS if key in row), None) if isinstance(row, dict) else None


def _are_same(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """For rows with one id. A counter may have changed between two pages."""
    return 2 * sum(second.get(key) == value for key, value in first.items()) > len(first)


def without_overlap(
    pages: Sequence[list[Row]], id_of: Callable[[Row], Hashable], are_same: Callable[[Row, Row], bool]
) -> list[Row]:
    """Where each page's rows have different ids, any row that comes again is dropped, such as a pinned one.

    Otherwise equal rows may be real, and only those with which one page ends and the next begins are.
    """
    ids = [list(map(id_of, page)) for page in pages]
    has_ids = all(len(set(each) - {None}) == len(each) for each in ids)
    rows: list[Row] = []
    known: dict[Hashable, Row] = {}
    for page, page_ids in zip(pages, ids, strict=True):
        if has_ids:
            pairs = list(zip(page_ids, page, strict=True))
            rows += [row for key, row in pairs if key not in known or not are_same(known[key], row)]
            known.update(pairs)
        else:
            lengths = range(min(len(rows), len(page)), 0, -1)
            rows += page[next((n for n in lengths if rows[-n] == page[0] and rows[-n:] == page[:n]), 0) :]
    return rows
