"""JSON as servers send it: bare, wrapped in a call, one value to a line, or broken."""

import re
from json import JSONDecodeError
from typing import Any

from portside.api.lenient import well_formed
from portside.data.datasets import Kind, RawDataset
from portside.data.pagination import page_info
from portside.data.values import DECODER, levels, too_deep

# A JSONP call, or what some servers put in front to keep JSON from running as a script.
WRAPPER = re.compile(
    r"[\s\ufeff]*+(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);"
    r"|(?P<call>(?:/\*.{0,200}?\*/\s*+)?(?:try\s*+\{\s*+)?(?:if\s*+\([^()]{0,200}\)\s*+\{?\s*+|[^(){};]{0,200}&&\s*+)?"
    r"[\w$.\[\]'\"]{1,200}\s*+\())?\s*+(?=[\[{])"
)
_JSON_START = re.compile(r"""\{\s*(?:["'}]|\w+\s*:|$)|\[\s*(?:[\[{"\]]|-?[\d.]+\s*,|$)""")
_LAST_WORD = re.compile(r"[\w.+\\-]*\s*")


def read_json(name: str, kind: Kind, text: str, request_body: str = "") -> RawDataset | None:
    """The object or array that the text is, bare, wrapped or one to a line."""
    if not (wrapper := WRAPPER.match(text)):
        return None
    try:
        found, at = _values(text, wrapper.end())
    except ValueError:
        return None
    values, pieces = [value for value, _ in found], [piece for _, piece in found]
    if at < len(text) and not (wrapper["call"] and text[at] in ")," and len(text) - at < 100):
        return None
    value, text = (values[0], pieces[0]) if len(values) == 1 else (values, "[" + ",".join(pieces) + "]")
    arrays = [node for level in levels(value) for node in level if isinstance(node, list) and node]
    has_rows = any(isinstance(array[0], dict | list) for array in arrays)
    return RawDataset(name, kind, well_formed(text), bool(arrays), has_rows, request_body, page_info(value, name))


def json_error(text: str) -> str | None:
    """What is wrong with a text that begins as JSON, and where."""
    if not (wrapper := WRAPPER.match(text)) or not _JSON_START.match(text, wrapper.end()):
        return None
    try:
        _, at = _values(text, wrapper.end())
        if at < len(text) and not wrapper["call"]:
            raise JSONDecodeError("Other text follows the JSON", text, at)
    except JSONDecodeError as error:
        place = f"line {error.lineno:,}, column {error.colno:,}"
        if error.msg.startswith("Unterminated") or _LAST_WORD.fullmatch(text, error.pos):
            return f"is cut off: it ends after {len(text):,} characters, in the value at {place}"
        near = " ".join(text[max(error.pos - 20, 0) : error.pos + 20].split())
        return well_formed(f"is malformed at {place} ({error.msg.removesuffix(' at')}), near: {near}")
    return None


def _values(text: str, at: int) -> tuple[list[tuple[Any, str]], int]:
    """The objects and arrays that follow one another from there, each with its text, and where they end."""
    values = []
    try:
        while text.startswith(("{", "["), at):
            value, end = DECODER.raw_decode(text, at)
            values.append((value, text[at:end]))
            at = end
            while at < len(text) and text[at].isspace():
                at += 1
    except RecursionError:
        raise too_deep() from None
    return values, at
