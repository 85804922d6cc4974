"""fastCRW's replies, in the cloud's shape and the self-hosted one. Runs in a worker."""

from dataclasses import dataclass
from typing import Literal

from pydantic import AliasChoices, AliasPath, Field

from portside.api.errors import ProviderError
from portside.api.lenient import LenientModel
from portside.document import edit
from portside.document.model import Document, Metadata, Notices
from portside.net.response import Response
from portside.providers.replies import (
    ScrapeRequest,
    Status,
    Texts,
    messages,
    page_headers,
    page_response,
    parse_reply,
    short_line,
)

NAME = "fastCRW"
URL_SETTING = "crw.base_url"

_REDIRECTED = "redirected_to:"


class CrwRow(LenientModel):
    url: str = ""
    title: str = ""
    snippet: str = ""
    description: str = ""
    published: str = Field(default="", alias="publishedDate")


@dataclass(frozen=True)
class CrwResults:
    rows: tuple[CrwRow, ...]
    answer: str | None = None
    # The answer was cut at `crw.max_chars`.
    truncated: bool = False
    warnings: tuple[str, ...] = ()


class _Notes(LenientModel):
    """What may stand in the reply or in its `data`."""

    warning: Texts = []
    warnings: Texts = []
    answer: str = ""


class _Data(_Notes):
    markdown: str = ""
    html: str = Field(default="", alias="rawHtml")
    content_type: str = Field(default="", alias="contentType")
    title: str = Field(default="", validation_alias=AliasPath("metadata", "title"))
    status: Status = Field(default=0, validation_alias=AliasPath("metadata", "statusCode"))
    source_url: str = Field(default="", validation_alias=AliasPath("metadata", "sourceURL"))
    block: dict[str, object] = {}
    block_reason: Texts = Field(default=[], validation_alias=AliasPath("block", "reason"))
    rows: list[CrwRow] | None = Field(
        default=None, validation_alias=AliasChoices(AliasPath("results", "web"), "web", "results")
    )


class _Reply(_Notes):
    success: bool = True
    error: Texts = []
    code: str = Field(default="", validation_alias=AliasChoices("errorCode", "error_code"))
    data: _Data = _Data()
    rows: list[CrwRow] | None = Field(default=None, alias="data")

    @property
    def all_warnings(self) -> list[str]:
        return [*self.data.warning, *self.data.warnings, *self.warning, *self.warnings]


def read_scrape(body: bytes, request: ScrapeRequest) -> Response:
    reply = parse_reply(_Reply, body, NAME, URL_SETTING)
    data = reply.data
    causes = messages(reply.error or data.block_reason)
    # `sourceURL` stays the URL that was asked for. A redirect shows only as a warning.
    redirects = [text.removeprefix(_REDIRECTED) for text in reply.all_warnings if text.startswith(_REDIRECTED)]
    page = Document(
        data.markdown,
        metadata=Metadata(title=short_line(data.title)),
        notices=Notices(
            warnings=_reported([text for text in (*messages(reply.all_warnings), *causes) if _REDIRECTED not in text]),
            obstacle=_obstacle(reply),
        ),
    )
    response = Response(redirects[0] if redirects else data.source_url, data.status, page_headers(data.content_type))
    return page_response(NAME, request, response, page, html=data.html, cause="; ".join(causes))


def read_search(body: bytes, count: int, max_chars: int) -> CrwResults:
    reply = parse_reply(_Reply, body, NAME, URL_SETTING)
    rows = reply.data.rows if reply.rows is None else reply.rows
    if rows is None or not reply.success:
        cause = "; ".join(messages(reply.error)) or "its reply holds no list of results"
        raise ProviderError(f"{NAME} could not search ({cause}). Try again, or try another engine.")
    answer = edit.truncate(Document(reply.data.answer or reply.answer), max_chars, "crw.max_chars")
    warnings = (*_reported(messages(reply.all_warnings)), *answer.notices.warnings)
    return CrwResults(
        tuple(row for row in rows if row.url.strip())[:count], answer.text or None, answer.notices.truncated, warnings
    )


def is_unreachable_target(body: bytes) -> bool:
    """The cloud sends no code, so the message counts too."""
    reply = _Reply.parse(body) or _Reply()
    return reply.code == "target_unreachable" or "".join(reply.error).lower().startswith("target unreachable")


def _reported(texts: list[str]) -> tuple[str, ...]:
    return tuple(f"{NAME} reports: {text}." for text in dict.fromkeys(texts))


def _obstacle(reply: _Reply) -> Literal["shell", "wall"] | None:
    if reply.data.block.get("vendor") == "structural_failure" or reply.code == "no_usable_content":
        return "shell"
    return "wall" if reply.data.block or reply.code == "anti_bot" else None
