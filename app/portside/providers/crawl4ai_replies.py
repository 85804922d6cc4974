"""Crawl4AI's replies as Responses. Runs in a worker."""

from typing import Literal

from pydantic import AliasChoices, AliasPath, Field

from portside.api.errors import ProviderError
from portside.api.lenient import LenientModel
from portside.document.model import Document, Link, Metadata, Notices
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

NAME = "Crawl4AI"
URL_SETTING = "crawl4ai.url"


class _Link(LenientModel):
    text: str = ""
    href: str = ""


class _Result(LenientModel):
    url: str = ""
    redirected_url: str = ""
    success: bool = True
    error_message: Texts = []
    status_code: Status = 0
    redirected_status_code: Status = 0
    response_headers: dict[str, object] = {}
    html: str = ""
    markdown: str = Field(default="", validation_alias=AliasChoices(AliasPath("markdown", "raw_markdown"), "markdown"))
    fit_markdown: str = Field(default="", validation_alias=AliasPath("markdown", "fit_markdown"))
    title: str = Field(default="", validation_alias=AliasPath("metadata", "title"))
    author: str = Field(default="", validation_alias=AliasPath("metadata", "author"))
    internal_links: list[_Link] = Field(default=[], validation_alias=AliasPath("links", "internal"))
    external_links: list[_Link] = Field(default=[], validation_alias=AliasPath("links", "external"))


class _Reply(LenientModel):
    """Of /crawl, /md or /health."""

    results: list[_Result] = []
    markdown: str = ""
    detail: Texts = []
    error: Texts = []
    version: Texts = []


def read_crawl(body: bytes, request: ScrapeRequest) -> Response:
    results = parse_reply(_Reply, body, NAME, URL_SETTING).results
    result = next((each for each in results if len(results) == 1 or each.url == request.url), None)
    if not result:
        raise ProviderError(f"{NAME} sent no result for the page. Check {URL_SETTING}, or try another backend.")
    cause = "" if result.success else "".join(messages(result.error_message))
    # After a redirect, `status_code` and the headers are those of the first hop.
    was_redirected = 300 <= result.status_code < 400
    headers = {name.lower(): value for name, value in result.response_headers.items() if isinstance(value, str)}
    page = Document(
        result.fit_markdown if request.scope == "main" and result.fit_markdown.strip() else result.markdown,
        metadata=Metadata(title=short_line(result.title), author=short_line(result.author)),
        notices=Notices(warnings=(f"{NAME} reports: {cause}.",) if cause else (), obstacle=_obstacle(cause)),
    )
    response = Response(
        result.redirected_url or result.url,
        result.redirected_status_code or result.status_code,
        page_headers("" if was_redirected else headers.get("content-type", ""), headers.get("cache-control", "")),
    )
    links = (Link(short_line(link.text) or "", link.href) for link in (*result.internal_links, *result.external_links))
    return page_response(NAME, request, response, page, html=result.html, cause=cause, links=links)


def read_md(body: bytes, request: ScrapeRequest) -> Response:
    reply = parse_reply(_Reply, body, NAME, URL_SETTING)
    warning = (
        f"This {NAME} server has no /crawl, and its /md hides the page's status and final URL. "
        "The status is unknown, so this may be an error page."
    )
    page = Document(reply.markdown).with_warnings(warning)
    return page_response(
        NAME, request, Response("", 0, page_headers()), page, cause="; ".join(messages(reply.detail + reply.error))
    )


def read_version(body: bytes) -> str:
    return "".join(messages(parse_reply(_Reply, body, NAME, URL_SETTING).version))


def _obstacle(cause: str) -> Literal["shell", "wall"] | None:
    cause = cause.lower()
    if "anti-bot" not in cause:
        return None
    return "shell" if "structural" in cause or "near-empty" in cause else "wall"
