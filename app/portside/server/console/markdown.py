"""Markdown as a flat list of events from which the page builds its nodes, so that no fetched text is ever markup.

An event is a text, `[tag, attributes]` to open an element, or None to close one. This runs in a worker.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it.token import Token

Event = str | tuple[str, dict[str, str]] | None

# The only HTML that the converters write: a line break in a table's cell, and the mark of a page or a slide.
_LINE_BREAK = re.compile(r"<br ?/?>")
_PART = re.compile(r"<!-- ((?:page|slide) \d+) -->")


def to_events(text: str) -> list[Event]:
    from markdown_it import MarkdownIt

    return list(_events(MarkdownIt("js-default").parse(text)))


def _events(tokens: Sequence["Token"]) -> Iterator[Event]:
    for token in tokens:
        if token.hidden:
            continue
        match token.type:
            case "inline":
                yield from _events(token.children or ())
            case "text" if part := _PART.fullmatch(token.content):
                yield from (("mark", {}), part[1], None)
            case "text":
                first, *others = _LINE_BREAK.split(token.content)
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
            case _:
                if token.nesting >= 0:
                    yield token.tag, {name: str(token.attrs[name]) for name in ("href", "start") if name in token.attrs}
                if token.nesting <= 0:
                    yield None
