"""What the engines with a JSON API share."""

import html
import re
from typing import TypeVar

from portside.api.errors import ProviderAuthError, ProviderError, ProviderQuotaError
from portside.api.lenient import LenientModel
from portside.api.version import __version__
from portside.convert.decoding import decode
from portside.search.model import EngineResponse

Model = TypeVar("Model", bound=LenientModel)

# The headers for an API that asks programs to name themselves.
API_HEADERS = {"accept": "application/json", "user-agent": f"Portside/{__version__}"}

_HIGHLIGHT = re.compile(r"</?(?:strong|b|em|i|mark|span)(?: [^<>]{0,100})?>")


def reply_of(page: EngineResponse, model: type[Model]) -> Model:
    """With every field at its default if the page is not JSON, since its status may tell more."""
    return model.parse(decode(page.body, "application/json; charset=utf-8")) or model()


def check_paid(page: EngineResponse, engine: str, detail: str, *, is_out_of_credit: bool = False) -> None:
    """`check_status`, with errors of their own for an empty balance and a refused key."""
    cause = f"HTTP {page.status}{_quoted_detail(detail)}"
    if is_out_of_credit or page.status == 402:
        raise ProviderQuotaError(f"The plan has no credit left ({cause}). Check the subscription.")
    if page.status in (401, 403):
        raise ProviderAuthError(f"It refused the key ({cause}). Check engines.{engine}.api_key.")
    check_status(page, detail)


def check_status(page: EngineResponse, detail: str) -> None:
    """Raises for any status but success. `detail` is the engine's own explanation."""
    said = _quoted_detail(detail)
    if page.status == 429:
        raise ProviderQuotaError(f"Rate-limited (HTTP 429{said}). Try again later.")
    if page.status >= 300:
        advice = "Try again later" if page.status >= 500 else "Check the query, and the engine's endpoint and options"
        raise ProviderError(f"It answered HTTP {page.status}{said}. {advice}.")


def _quoted_detail(detail: str) -> str:
    """Whole, since it may repeat a key, which must be hidden before the text is cut."""
    return f": {detail.strip().rstrip('.')}" if detail else ""


def rows_in(rows: list[Model] | None, engine: str) -> list[Model]:
    if rows is None:
        raise ProviderError(f"Its reply is not the JSON of a {engine} search. Check engines.{engine}.endpoint.")
    return rows


def plain_text(markup: str) -> str:
    """Without the tags that highlight matches. Any other angle bracket is text, as in `Vec<String>`."""
    return html.unescape(_HIGHLIGHT.sub("", markup))


def text_of(markup: str) -> str:
    """The words of a post in HTML."""
    from portside.convert.html.fragment import fragment_to_text

    return fragment_to_text(markup) if markup else ""
