"""What the engines with a JSON API share."""

import html
import re
from typing import TypeVar

from portside.api.errors import ProviderError, ProviderQuotaError
from portside.api.foreign import Foreign
from portside.convert.decoding import decode
from portside.search.hits import one_line
from portside.search.model import EnginePage

Model = TypeVar("Model", bound=Foreign)

_HIGHLIGHT = re.compile(r"</?(?:strong|b|em|i|mark|span)(?: [^<>]{0,100})?>")


def reply_of(page: EnginePage, model: type[Model]) -> Model:
    """With every field at its default if the page is not JSON, since its status may tell more."""
    return model.parse(decode(page.body, "application/json; charset=utf-8")) or model()


def check_status(page: EnginePage, detail: str) -> None:
    """Raises for any status but success. `detail` is the engine's own explanation."""
    said = f": {one_line(detail, 200).rstrip('.')}" if detail else ""
    if page.status == 429:
        raise ProviderQuotaError(f"Rate-limited (HTTP 429{said}). Try again later.")
    if page.status >= 300:
        advice = "Try again later" if page.status >= 500 else "Check the query, and the engine's endpoint and options"
        raise ProviderError(f"It answered HTTP {page.status}{said}. {advice}.")


def rows_in(rows: list[Model] | None, engine: str) -> list[Model]:
    if rows is None:
        raise ProviderError(f"Its reply is not the JSON of a {engine} search. Check engines.{engine}.endpoint.")
    return rows


def plain_text(markup: str) -> str:
    """Without the tags that highlight matches. Any other angle bracket is text, as in `Vec<String>`."""
    return html.unescape(_HIGHLIGHT.sub("", markup))
