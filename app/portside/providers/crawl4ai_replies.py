"""Crawl4AI's replies as Documents. Runs in a worker."""

from typing import Literal

from pydantic import AliasChoices, AliasPath, Field

from portside.api.errors import ProviderError
from portside.api.lenient import LenientModel
from portside.document.model import Document, Link, Metadata, Notices
from portside.providers.pages import Order, finish, label
from portside.providers.replies import Status, Texts, parse, remarks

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


def read_crawl(body: bytes, order: Order) -> Document:
    results = parse(_Reply, body, NAME, URL_SETTING).results
    result = next((each for each in results if len(results) == 1 or each.url == order.url), None)
    if not result:
        raise ProviderError(f"{NAME} sent no result for the page. Check {URL_SETTING}, or try another backend.")
    cause = "" if result.success else "".join(remarks(result.error_message))
    # After a redirect, `status_code` and the headers are those of the first hop.
    was_redirected = 300 <= result.status_code < 400
    headers = {name.lower(): value for name, value in result.response_headers.items() if isinstance(value, str)}
    page = Document(
        result.fit_markdown if order.scope == "main" and result.fit_markdown.strip() else result.markdown,
        metadata=Metadata(title=label(result.title), author=label(result.author)),
        final_url=result.redirected_url or result.url,
        status_code=result.redirected_status_code or result.status_code,
        content_type="text/html" if was_redirected else label(headers.get("content-type", "")) or "text/html",
        notices=Notices(warnings=(f"{NAME} reports: {cause}.",) if cause else (), obstacle=_obstacle(cause)),
        no_store=bool(cause) or "no-store" in headers.get("cache-control", "").lower(),
    )
    links = (Link(label(link.text) or "", link.href) for link in (*result.internal_links, *result.external_links))
    return finish(NAME, order, page, html=result.html, cause=cause, links=links)


def read_md(body: bytes, order: Order) -> Document:
    reply = parse(_Reply, body, NAME, URL_SETTING)
    warning = (
        f"This {NAME} server has no /crawl, and its /md hides the page's status and final URL. "
        "The status is unknown, so this may be an error page."
    )
    page = Document(reply.markdown, status_code=0, content_type="text/html").with_warnings(warning)
    return finish(NAME, order, page, cause="; ".join(remarks(reply.detail + reply.error)))


def read_version(body: bytes) -> str:
    return "".join(remarks(parse(_Reply, body, NAME, URL_SETTING).version))


def _obstacle(cause: str) -> Literal["shell", "wall"] | None:
    cause = cause.lower()
    if "anti-bot" not in cause:
        return None
    return "shell" if "structural" in cause or "near-empty" in cause else "wall"
