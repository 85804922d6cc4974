"""Validation of outside input, with errors that name the field and suggest the nearest real one."""

import codecs
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, from_json

from portside.api.errors import InvalidRequestError

Model = TypeVar("Model", bound=BaseModel)

# An escaped backslash, a surrogate pair, or (captured) a surrogate on its own.
_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def validate(model: type[Model], data: object, where: str) -> Model:
    """`data` as a `model`. The error never repeats a string from the input, which may be a secret."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = [_describe(model, problem) for problem in error.errors()[:3]]
        raise InvalidRequestError(f"{where}: {' '.join(problems)}") from None


def parse_json(data: bytes) -> Any:
    """Raises ValueError. Half an emoji, which JavaScript writes when it cuts a string, becomes U+FFFD."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\\ud" in data or b"\\uD" in data:
        data = _ESCAPES.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], data)
    return from_json(data, allow_inf_nan=False)


def suggest(name: str, known: Iterable[str]) -> str:
    """The next step after an unknown name."""
    names = list(known)
    if nearest := get_close_matches(name[:100], names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Use one of: {', '.join(names)}." if names else "Remove it."


def _describe(model: type[BaseModel], problem: ErrorDetails) -> str:
    location = [str(part)[:100] for part in problem["loc"] if part != "[key]"]
    path = ".".join(location)
    if problem["type"] == "extra_forbidden":
        return f'"{path}" is unknown. {suggest(location[-1], _keys_at(model, location[:-1]))}'
    if problem["type"] == "missing":
        return f'"{path}" is required.'
    reason = "Input should be an object" if problem["type"] == "model_type" else problem["msg"]
    reason = reason.removeprefix("Value error, ").rstrip(".")
    return f'"{path}" is not valid. {reason}.' if path else f"{reason}."


def _keys_at(model: Any, path: Sequence[str]) -> list[str]:
    fields = {field.alias or name: field.annotation for name, field in getattr(model, "model_fields", {}).items()}
    return _keys_at(fields.get(path[0]), path[1:]) if path else list(fields)
