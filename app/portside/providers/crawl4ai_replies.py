"""Crawl4AI's replies as Documents. Runs in a worker."""

from typing import Literal

from portside.api.document import Document, Link
from portside.api.errors import ProviderError
from portside.providers.fields import Fields, parse
from portside.providers.pages import Order, finish, label

NAME = "Crawl4AI"
URL_SETTING = "crawl4ai.url"


def read_crawl(body: bytes, order: Order) -> Document:
    result = _result_for(order.url, parse(body, NAME, URL_SETTING))
    cause = "".join(result.remarks("error_message")) if result.values.get("success") is False else ""
    first_status = result.status("status_code")
    # After a redirect, `status_code` and the headers are those of the first hop.
    status = result.status("redirected_status_code") or first_status
    headers = Fields({name.lower(): value for name, value in result["response_headers"].values.items()})
    was_redirected = 300 <= first_status < 400
    page = Document(
        _markdown(result, order),
        title=label(result["metadata"].text("title")),
        author=label(result["metadata"].text("author")),
        final_url=result.text("redirected_url") or result.text("url"),
        status_code=status,
        content_type="text/html" if was_redirected else label(headers.text("content-type")) or "text/html",
        warnings=(f"{NAME} reports: {cause}.",) if cause else (),
        obstacle=_obstacle(cause),
        no_store=bool(cause) or "no-store" in headers.text("cache-control").lower(),
    )
    links = (
        Link(label(link.text("text")) or "", link.text("href"))
        for group in ("internal", "external")
        for link in result["links"].objects(group)
    )
    return finish(NAME, order, page, html=result.text("html"), cause=cause, links=links)


def read_md(body: bytes, order: Order) -> Document:
    reply = parse(body, NAME, URL_SETTING)
    warning = (
        f"This {NAME} server has no /crawl, and its /md hides the page's status and final URL. "
        "The status is unknown, so this may be an error page."
    )
    page = Document(reply.text("markdown"), status_code=0, content_type="text/html", warnings=(warning,))
    return finish(NAME, order, page, cause="; ".join(reply.remarks("detail", "error")))


def read_version(body: bytes) -> str:
    return "".join(parse(body, NAME, URL_SETTING).remarks("version"))


def _result_for(url: str, reply: Fields) -> Fields:
    results = reply.objects("results")
    ours = [result for result in results if len(results) == 1 or result.text("url") == url]
    if not ours:
        raise ProviderError(f"{NAME} sent no result for the page. Check {URL_SETTING}, or try another backend.")
    return ours[0]


def _markdown(result: Fields, order: Order) -> str:
    forms = result["markdown"]
    fit = forms.text("fit_markdown") if order.scope == "main" else ""
    return fit if fit.strip() else forms.text("raw_markdown") or result.text("markdown")


def _obstacle(cause: str) -> Literal["shell", "wall"] | None:
    cause = cause.lower()
    if "anti-bot" not in cause:
        return None
    return "shell" if "structural" in cause or "near-empty" in cause else "wall"
