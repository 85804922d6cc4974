"""Markdown as a flat list of events from which the page builds its nodes, so that no fetched text is ever markup.

An event is a text, `[tag, attributes]` to open an element, or None to close one. This runs in a worker.
"""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING

from portside.document.blocks import blocks_of
from portside.document.model import Document
from portside.document.parse import parse
from portside.server.console.formulas import Event, Formulas

if TYPE_CHECKING:
    from markdown_it.token import Token

# A line that a part cuts is shown whole, unless that adds more than this.
_MAX_REST_OF_LINE = 1000


def to_events(text: str) -> list[Event]:
    return parts_to_events(parse(text), [(0, len(text))])[0]


def parts_to_events(
    document: Document, parts: Sequence[tuple[int, int]], whole_lines: bool = True
) -> list[list[Event]]:
    """Each part as it reads in the whole text: what begins inside a code block is code, and rows keep their header.

    A slice may end in the middle of a link or a row, so it needs `whole_lines`. A passage does not.
    """
    formulas = Formulas(document)
    text = formulas.text
    markers = {text[span.start : span.end].strip() for span in document.spans_of("page")}
    # Nothing stays open across a block that starts at the margin, so what is before it need not be parsed.
    starts = [0, *(block.start for block in blocks_of(document) if text[block.start] not in " \t>")]
    events = []
    for start, end in parts:
        top = starts[bisect_right(starts, start) - 1]
        part = _part(text[top:], start - top, end - top, _MAX_REST_OF_LINE if whole_lines else 0, markers)
        events.append(formulas.restored(part))
    return events


def _part(text: str, start: int, end: int, most_added: int, markers: Container[str]) -> list[Event]:
    from markdown_it import MarkdownIt

    start, end = (at - text.count("\r\n", 0, at + 1) for at in (start, end))
    text = re.sub(r"\r\n?", "\n", text)
    if start >= end:
        return []
    *before, head = text[:start].split("\n")
    tail, *after = text[end - 1 :].split("\n", 2)
    if len(head.strip()) > most_added:
        head = head.removesuffix(head.lstrip(" \t>|")) + "…"
    if len(tail[1:].strip()) > most_added:
        tail = tail[0] + "…"
    shown = (head + text[start : end - 1] + tail).split("\n")
    # The line after it may be what makes the last one a table's header.
    source = "\n".join([*before, *shown, *after[:1]])
    links: dict[str, object] = {}
    parser = MarkdownIt("js-default")
    blocks = MarkdownIt("js-default").disable("inline").parse(source, links)
    tokens = list(_on_lines(blocks, len(before), len(before) + len(shown)))
    for token in tokens:
        if token.type == "inline":
            token.children = parser.parseInline(token.content, links)[0].children
    return list(_events(tokens, markers))


def _on_lines(tokens: Sequence["Token"], first: int, stop: int) -> Iterator["Token"]:
    """The blocks that reach into these lines, cut to them. A table's header stays whatever its line."""
    skipped_depth, is_in_header = 0, False
    for token in tokens:
        if skipped_depth:
            skipped_depth += token.nesting
            continue
        is_in_header = token.nesting > 0 if token.tag == "thead" else is_in_header
        if token.map and not is_in_header:
            if token.map[1] <= first or token.map[0] >= stop:
                skipped_depth = token.nesting
                continue
            top = token.map[0] + (token.type == "fence")
            token.content = "\n".join(token.content.split("\n")[max(first - top, 0) : max(stop - top, 0)])
        yield token


def _events(tokens: Sequence["Token"], markers: Container[str]) -> Iterator[Event]:
    for token in tokens:
        if token.hidden:
            continue
        match token.type:
            case "inline":
                yield from _events(token.children or (), markers)
            case "text" if token.content in markers:
                yield from (("mark", {}), token.content.strip("<!-> "), None)
            case "text":
                first, *others = token.content.replace("<br/>", "<br>").replace("<br />", "<br>").split("<br>")
                yield first
                for line in others:
                    yield from (("br", {}), None, line)
            case "softbreak":
                yield "\n"
            case "code_inline":
                yield from (("code", {}), token.content, None)
            case "fence" | "code_block":
                yield from (("pre", {}), token.content, None)
            case "image":
                # A link to it, since showing it would be a request that the page chose.
                yield from (("a", {"href": str(token.attrs["src"])}), f"[{token.content or 'image'}]", None)
            case "list_item_open" if token.info:
                # Its own number, since the items before it may be in another part.
                yield "li", {"value": token.info}
            case _:
                if token.nesting >= 0:
                    yield token.tag, {"href": str(token.attrs["href"])} if "href" in token.attrs else {}
                if token.nesting <= 0:
                    yield None
