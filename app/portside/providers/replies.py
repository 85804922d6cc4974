"""What the providers' replies have in common. Runs in a worker."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypeVar
from urllib.parse import urljoin

from httpx2 import Headers
from pydantic import BeforeValidator, Field

from portside.api.errors import ProviderError
from portside.api.lenient import LenientModel, well_formed
from portside.document import edit
from portside.document.markdown import one_line
from portside.document.model import MAX_LINKS, Document, Link
from portside.document.parse import parse
from portside.net.response import Response

MAX_LABEL_CHARS = 500

_GONE = (404, 410)
Reply = TypeVar("Reply", bound=LenientModel)

MAX_MESSAGE_CHARS = 300
_MAX_CAUSE_CHARS = 10_000
_MAX_MESSAGES = 10


def _strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [well_formed(item) for item in items if isinstance(item, str) and item.strip()]


# One string, or a list of them.
Texts = Annotated[list[str], BeforeValidator(_strings)]
Status = Annotated[int, Field(ge=100, le=999)]


class _Problem(LenientModel):
    msg: Texts = []


class _Refusal(LenientModel):
    detail: Texts = []
    error: Texts = []
    message: Texts = []
    problems: list[_Problem] = Field(default=[], alias="detail")


def parse_reply(model: type[Reply], body: bytes, service: str, url_setting: str) -> Reply:
    if reply := model.parse(body):
        return reply
    raise ProviderError(f"The reply of {service} is not a JSON object. Check that {url_setting} points at its API.")


def cause_in(body: bytes) -> str:
    """What the body of a failed request says, if it is JSON. It is still to be scrubbed and cut."""
    detail = _Refusal.parse(body) or _Refusal()
    problems = [text for problem in detail.problems for text in problem.msg]
    return _whole_words(next(iter([*detail.detail, *detail.error, *detail.message, *problems]), ""), _MAX_CAUSE_CHARS)


def messages(texts: list[str]) -> list[str]:
    """The service's own messages, few and short enough to pass on."""
    return [_whole_words(text, MAX_MESSAGE_CHARS).rstrip(".") for text in list(dict.fromkeys(texts))[:_MAX_MESSAGES]]


def _whole_words(text: str, max_chars: int) -> str:
    """A worker does not know the secrets, and half of one would not be recognised and hidden later."""
    words = text[:max_chars].split()
    return " ".join(words if len(text) <= max_chars else [*words[:-1], "…"])


@dataclass(frozen=True)
class ScrapeRequest:
    """What was asked of the provider."""

    url: str
    format: Literal["markdown", "raw"]
    scope: Literal["main", "page"]
    max_chars: int
    max_chars_setting: str


def short_line(text: str) -> str | None:
    """A title, an author or a link's text."""
    return one_line(text[:MAX_LABEL_CHARS]) or None


def page_response(
    service: str,
    request: ScrapeRequest,
    response: Response,
    page: Document,
    *,
    html: str = "",
    cause: str = "",
    links: Iterable[Link] = (),
) -> Response:
    """With the Markdown `page`, in the format and size requested. `cause` is why the provider gave up, if it did."""
    text, url = html if request.format == "raw" and html else page.text, response.url or request.url
    if not text.strip() and response.status_code < 400:
        raise ProviderError(
            f"{service} got no text from the page{f' ({cause})' if cause else ''}. Try another backend."
        )
    if request.format == "raw" and text and not html:
        page = page.with_warnings(
            f"{service} sent no HTML, so this is Markdown. For the source, use the direct backend."
        )
    parsed = parse(page.text, url)
    page = replace(page, text=text) if text != page.text else replace(page, spans=parsed.spans, tables=parsed.tables)
    page = page.with_metadata(links=_links(parsed.metadata.links, url, links))
    # Both providers take any short page for a block, a plain "Not found" included.
    page = page.with_notices(obstacle=None) if response.status_code in _GONE else page
    document = edit.truncate(page, request.max_chars, request.max_chars_setting)
    return replace(response, document=document, is_incomplete=bool(cause))


def page_headers(content_type: str = "", cache_control: str = "") -> Headers:
    fields = {"content-type": short_line(content_type) or "text/html", "cache-control": cache_control}
    return Headers({name.encode(): value.encode(errors="replace") for name, value in fields.items()})


def _links(own: Iterable[Link], base_url: str, others: Iterable[Link]) -> tuple[Link, ...]:
    """The text's own links come first."""
    found = {link.url: link for link in own}
    for link in others:
        with suppress(ValueError):
            url = urljoin(base_url, link.url)
            if len(found) < MAX_LINKS and link.url and url.startswith(("http://", "https://")):
                found.setdefault(url, Link(link.text, url))
    return tuple(found.values())
