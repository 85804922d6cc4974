"""fastCRW's replies, in the cloud's shape and the self-hosted one. Runs in a worker."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from portside.api.document import Document
from portside.api.errors import ProviderError
from portside.providers.fields import Fields, parse
from portside.providers.pages import Order, finish, label

NAME = "fastCRW"
URL_SETTING = "crw.base_url"

_REDIRECTED = "redirected_to:"


class CrwRow(NamedTuple):
    url: str
    title: str
    snippet: str
    published: str | None


@dataclass(frozen=True)
class CrwResults:
    rows: tuple[CrwRow, ...]
    answer: str | None = None
    # The answer was cut at `crw.max_chars`.
    truncated: bool = False
    warnings: tuple[str, ...] = ()


def read_scrape(body: bytes, order: Order) -> Document:
    reply = parse(body, NAME, URL_SETTING)
    data = reply["data"]
    metadata = data["metadata"]
    causes = reply.remarks("error") or data["block"].remarks("reason")
    remarks = [*_warnings(reply), *_reported(causes)]
    page = Document(
        data.text("markdown"),
        title=label(metadata.text("title")),
        final_url=_final_url(reply),
        status_code=metadata.status("statusCode"),
        content_type=label(data.text("contentType")) or "text/html",
        warnings=tuple(dict.fromkeys(remark for remark in remarks if _REDIRECTED not in remark)),
        obstacle=_obstacle(reply),
        no_store=bool(causes),
    )
    return finish(NAME, order, page, html=data.text("rawHtml"), cause="; ".join(causes))


def read_search(body: bytes, count: int, max_chars: int) -> CrwResults:
    reply = parse(body, NAME, URL_SETTING)
    data = reply["data"]
    places = ((reply, "data"), (data, "results"), (data, "web"), (data["results"], "web"))
    lists = [parent.objects(name) for parent, name in places if isinstance(parent.values.get(name), list)]
    if not lists or reply.values.get("success") is False:
        cause = "; ".join(reply.remarks("error")) or "its reply holds no list of results"
        raise ProviderError(f"{NAME} could not search ({cause}). Try again, or try another engine.")
    rows = [
        CrwRow(url, row.text("title"), row.text("snippet") or row.text("description"), label(row.text("publishedDate")))
        for row in lists[0]
        if (url := row.text("url").strip())
    ]
    answer = Document(data.text("answer") or reply.text("answer")).cut_at(max_chars, "crw.max_chars")
    return CrwResults(tuple(rows[:count]), answer.text or None, answer.truncated, (*_warnings(reply), *answer.warnings))


def is_unreachable_target(body: bytes) -> bool:
    """The cloud sends no code, so the message counts too."""
    try:
        reply = parse(body, NAME, URL_SETTING)
    except ProviderError:
        return False
    return _code(reply) == "target_unreachable" or reply.text("error").lower().startswith("target unreachable")


def _code(reply: Fields) -> str:
    return reply.text("errorCode") or reply.text("error_code")


def _warnings(reply: Fields) -> list[str]:
    return _reported([*reply["data"].remarks("warning", "warnings"), *reply.remarks("warning", "warnings")])


def _reported(remarks: list[str]) -> list[str]:
    return [f"{NAME} reports: {remark}." for remark in dict.fromkeys(remarks)]


def _final_url(reply: Fields) -> str:
    """`sourceURL` stays the URL that was asked for. A redirect shows only as a warning, which is read uncut here."""
    for warning in (*reply["data"].texts("warnings", "warning"), *reply.texts("warnings", "warning")):
        if warning.startswith(_REDIRECTED):
            return warning.removeprefix(_REDIRECTED)
    return reply["data"]["metadata"].text("sourceURL")


def _obstacle(reply: Fields) -> Literal["shell", "wall"] | None:
    block = reply["data"]["block"]
    if block.text("vendor") == "structural_failure" or _code(reply) == "no_usable_content":
        return "shell"
    return "wall" if block.values or _code(reply) == "anti_bot" else None
