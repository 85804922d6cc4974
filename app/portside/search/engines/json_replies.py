"""What the engines with a JSON API share. A reply may have any shape, so each value is taken with its type."""

import html
import json
import re
from typing import Any

from portside.api.errors import ProviderError, ProviderQuotaError
from portside.search.hits import one_line
from portside.search.model import Page

Json = dict[str, Any]

_HIGHLIGHT = re.compile(r"</?(?:strong|b|em|i|mark|span)(?: [^<>]{0,100})?>")


def json_of(page: Page) -> Json:
    """The reply's object, or an empty one."""
    try:
        return object_in(json.loads(page.body.decode("utf-8-sig", "replace"), strict=False))
    except (ValueError, RecursionError):
        return {}


def object_in(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def text_in(row: Json, name: str) -> str:
    value = row.get(name)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def check_status(page: Page, detail: str) -> None:
    """Raises for any status but success. `detail` is the engine's own explanation."""
    said = f": {one_line(detail, 200).rstrip('.')}" if detail else ""
    if page.status == 429:
        raise ProviderQuotaError(f"Rate-limited (HTTP 429{said}). Try again later.")
    if page.status >= 300:
        advice = "Try again later" if page.status >= 500 else "Check the query, and the engine's endpoint and options"
        raise ProviderError(f"It answered HTTP {page.status}{said}. {advice}.")


def rows_in(rows: object, engine: str) -> list[Json]:
    if not isinstance(rows, list):
        raise ProviderError(f"Its reply is not the JSON of a {engine} search. Check engines.{engine}.endpoint.")
    return [object_in(row) for row in rows]


def plain_text(markup: str) -> str:
    """Without the tags that highlight matches. Any other angle bracket is text, as in `Vec<String>`."""
    return html.unescape(_HIGHLIGHT.sub("", markup))
