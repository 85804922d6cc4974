"""JSON values whose numbers stay as they were written, since a float would lose digits."""

import json
import math
import re
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, Self

from portside.api.errors import TooLargeError
from portside.api.lenient import well_formed

MAX_DEPTH = 100
# A longer integer is out of a float's range, where many parsers fail or give infinity.
_MAX_INTEGER_CHARS = 300


class Number(str):
    __slots__ = ()


class TypedText(str):
    """A sheet's cell as it is shown, with the value that the sheet stores."""

    __slots__ = ("value",)
    value: Decimal | date | time | timedelta

    @classmethod
    def of(cls, text: str, value: Decimal | date | time | timedelta) -> Self:
        cell = cls(text)
        cell.value = value
        return cell


class _Float(float):
    """It keeps its text, since a float would write 19.90 in another way."""

    def __init__(self, text: str) -> None:
        self.text = text


DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False)


def too_deep() -> TooLargeError:
    return TooLargeError(f"The JSON is nested more than {MAX_DEPTH} levels deep. Use http_request to read its text.")


def levels(value: Any) -> Iterator[list[Any]]:
    """The objects and arrays at each depth."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        if not level:
            return
        yield level
        level = [child for parent in level for child in children(parent) if isinstance(child, dict | list)]
    if level:
        raise too_deep()


def children(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def as_written(value: Any) -> str:
    """For a person, with its numbers as the source has them."""
    return value if isinstance(value, str) else to_json(value)


def to_json(value: Any) -> str:
    """Compact JSON."""
    if isinstance(value, Number):
        return str(value)
    if isinstance(value, _Float):
        return value.text
    if isinstance(value, dict):
        return "{" + ",".join(f"{to_json(key)}:{to_json(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(to_json, value)) + "]"
    return well_formed(json.dumps(value, ensure_ascii=False))


def to_plain(value: Any) -> Any:
    """With ordinary numbers. One that no float can hold stays text, as JSON has no infinity."""
    if isinstance(value, Number):
        if len(value) <= _MAX_INTEGER_CHARS and re.fullmatch(r"-?\d+", value):
            return int(value)
        return _Float(str(value)) if math.isfinite(float(value)) else str(value)
    if isinstance(value, dict):
        return {well_formed(key): to_plain(child) for key, child in value.items()}
    if isinstance(value, list):
        return [to_plain(child) for child in value]
    return well_formed(str(value)) if isinstance(value, str) else value


def is_text(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(value, Number)


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"
