"""A request's body, from the text or the value that a caller gave."""

import json
import secrets
from typing import Any

import httpx2

from portside.api.errors import InvalidRequestError

_FORM, _MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


def encode_body(body: str | dict[str, Any] | list[Any] | None, content_type: str) -> tuple[bytes | None, str]:
    """The bytes, and their content type. A value is sent as the form that `content_type` names, or else as JSON."""
    media_type = content_type.partition(";")[0].strip().lower()
    if isinstance(body, dict | list) and media_type in (_FORM, _MULTIPART):
        return _form(body, content_type) if media_type == _FORM else _multipart(body)
    text = body if isinstance(body, str | None) else json.dumps(body, ensure_ascii=False)
    if not text:
        return None, content_type
    usual = "application/json" if text.lstrip().startswith(("{", "[")) else "text/plain; charset=utf-8"
    # On the command line, bytes that are not UTF-8 arrive as escapes, and are sent as they were typed.
    return text.encode(errors="surrogateescape"), content_type or usual


def _form(body: object, content_type: str) -> tuple[bytes, str]:
    return str(httpx2.QueryParams(tuple(_fields(body)))).encode(), content_type


def _multipart(body: object) -> tuple[bytes, str]:
    content_type = f"{_MULTIPART}; boundary={secrets.token_hex(16)}"
    parts = [(name, (None, value)) for name, value in _fields(body)]
    return httpx2.Request("POST", "/", headers={"content-type": content_type}, files=parts).read(), content_type


def _fields(body: object) -> list[tuple[str, str]]:
    """A list repeats its name. Whatever is not text is written as JSON, and a null is empty."""
    if not isinstance(body, dict):
        raise InvalidRequestError('A form has named fields. Give "body" as an object, or as text that is encoded.')
    return [
        (name, item if isinstance(item, str) else "" if item is None else json.dumps(item, ensure_ascii=False))
        for name, value in body.items()
        for item in (value if isinstance(value, list) else [value])
    ]
