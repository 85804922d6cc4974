"""From what a visit brought back to the page's JSON sources. `sift` runs in a worker process."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from portside.api.errors import TooLargeError
from portside.browser.noise import is_receipt
from portside.data.sources import Found, Source, assemble, read_json


class Body(NamedTuple):
    url: str
    content_type: str
    content: bytes
    request_body: str = ""


@dataclass
class Haul:
    # The document as it was rendered and as it was served, whichever there are, in that order.
    documents: list[Body] = field(default_factory=list)
    # The answers to the page's own requests.
    replies: list[Body] = field(default_factory=list)
    # Names on `window`, with their values as JSON.
    state: list[tuple[str, str]] = field(default_factory=list)


class Sifted(NamedTuple):
    text: str
    sources: list[Source]
    # How many replies were no data, and how many sources were too large or too deep to keep.
    left_out: int
    dropped: int
    title: str | None
    asks_for_password: bool
    is_page: bool


def sift(haul: Haul, max_bytes: int) -> Sifted:
    from portside.convert.decoding import decode
    from portside.convert.kinds import kind_of
    from portside.data.embedded_json import Embedded, find_embedded, is_data_name

    found: list[Found] = []
    refusals: list[TooLargeError] = []

    def take(name: str, kind: Literal["network", "embedded"], text: str, request_body: str = "") -> bool:
        try:
            piece = read_json(name, kind, text, request_body)
        except TooLargeError as error:
            refusals.append(error)
            return False
        # A page is full of empty placeholders, but an empty answer is an answer.
        if piece and (kind == "network" or piece.text not in ("{}", "[]")):
            found.append(piece)
            return True
        return False

    pages: list[Embedded] = []
    for document in haul.documents:
        text = decode(document.content, document.content_type, is_json=True)
        if not take(document.url, "network", text) and kind_of(document.content, document.content_type) == "html":
            pages.append(find_embedded(text))
    left_out = 0
    for reply in haul.replies:
        text = decode(reply.content, reply.content_type, is_json=True)
        left_out += is_receipt(reply.url, text) or not take(reply.url, "network", text, reply.request_body)
    # Markup comes before the live state, whose large integers JavaScript has rounded.
    for pieces in (*(page.pieces for page in pages), [(f"window.{name}", text) for name, text in haul.state]):
        known = {piece.name for piece in found}
        for name, text in pieces:
            if name not in known and is_data_name(name):
                take(name, "embedded", text)
    if refusals and not found:
        raise refusals[0]
    text, sources, unfitted = assemble(found, max_bytes)
    page = pages[0] if pages else Embedded([], None, False)
    return Sifted(text, sources, left_out, unfitted + len(refusals), page.title, page.asks_for_password, bool(pages))
