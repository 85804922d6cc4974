"""Pieces of Markdown. Those with structure carry marks, which `resolve` turns into spans once the text is final.

A marked piece can be joined and indented like any string. A mark starts with NUL, which `escape` takes out of a
source's text, so that no source can forge one.
"""

import re
from collections.abc import Sequence
from operator import attrgetter
from urllib.parse import quote

from portside.document.inline import MAX_TITLE
from portside.document.model import Span, SpanKind

_INLINE_MARKUP = re.compile(r"<(?=[A-Za-z/?])|(?<=<)!|(?<=\])\(")
_BLOCK_MARKUP = re.compile(r"^(?=#{1,6}(?: |$)|>|\||```|~~~|[-=_* ]+$)", re.MULTILINE)
_UNSAFE_IN_URL = re.compile(r"[\s()<>\\|\0]")

# A letter, and in hex what the text does not show.
MARK = re.compile("\0#([a-z])([0-9a-f]*);")
LABEL_END, END = "\0#t;", "\0#e;"
_LINK_SYNTAX = re.compile(f"\0#[li];!?[\\[<]|{LABEL_END}[^\0]*{END}")
_KINDS: dict[str, SpanKind] = {"h": "heading", "l": "link", "i": "image", "c": "code", "m": "math"}


def escape(text: str) -> str:
    """Text that cannot become a tag or a link. Stars and underscores stay, as escaping them would only cost tokens."""
    text = text.replace("\0", "")
    return _INLINE_MARKUP.sub(r"\\\g<0>", text) if "<" in text or "](" in text else text


def paragraph(escaped: str) -> str:
    """Text whose lines cannot become a heading, a quote, a table or a fence."""
    return _BLOCK_MARKUP.sub(r"\\", escaped)


def plain_text(text: str) -> str:
    """Text with no known layout, line for line."""
    return paragraph(escape("\n".join(line.strip() for line in text.splitlines())))


def one_line(text: str) -> str:
    return " ".join(text.split())


def destination(url: str) -> str:
    return _UNSAFE_IN_URL.sub(lambda match: quote(match[0]), url)


def link(label: str, url: str, *, is_quoted: bool = False) -> str:
    """`label` is Markdown, with any unpaired bracket escaped."""
    return f"\0#l;[{label}{LABEL_END}]({url if is_quoted else destination(url)}){END}"


def autolink(url: str) -> str:
    return f"\0#l;<{url}{LABEL_END}>{END}"


def image(label: str, url: str, *, is_quoted: bool = False) -> str:
    return f"\0#i;![{label}{LABEL_END}]({url if is_quoted else destination(url)}){END}"


def heading(level: int, markdown: str, title: str) -> str:
    """`title` is its words without markup."""
    return f"{mark('h', one_line(title)[:MAX_TITLE])}{'#' * level} {markdown}{END}"


def fence_for(code: str, shortest: int = 3) -> str:
    return "`" * max(shortest, max(map(len, re.findall("`+", code)), default=0) + 1)


def fenced(code: str, language: str = "") -> str:
    code, fence = code.replace("\0", ""), fence_for(code)
    return f"{mark('c', language)}{fence}{language}\n{code}\n{fence}{END}"


def math(tex: str, *, display: bool = False) -> str:
    tex = tex.replace("\0", "")
    return f"\0#m;$$\n{tex}\n$${END}" if display else f"\0#m;${tex}${END}"


def cell(text: str) -> str:
    return "<br>".join(escape(text).replace("|", "\\|").strip().splitlines())


def table_row(cells: Sequence[str], *, header: bool = False) -> str:
    row = f"| {' | '.join(cells)} |"
    return f"{row}\n|{' --- |' * len(cells)}" if header else row


def mark(letter: str, payload: str = "") -> str:
    return f"\0#{letter}{payload.encode(errors='replace').hex()};"


def unmarked(marked: str) -> str:
    return MARK.sub("", marked) if "\0" in marked else marked


def without_links(marked: str) -> str:
    """The words of its links and images in their place."""
    return _LINK_SYNTAX.sub("", marked)


def resolve(marked: str, offset: int = 0) -> tuple[str, list[Span]]:
    """The text without its marks, and its spans if it starts at `offset`."""
    pieces = MARK.split(marked)
    text = "".join(pieces[::3])
    spans = []
    opened: list[tuple[str, str, int]] = []
    at = label_end = 0
    for before, letter, payload in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        at += len(before)
        if letter == "t":
            label_end = at
        elif letter != "e":
            opened.append((letter, payload, at))
        elif opened:
            letter, payload, start = opened.pop()
            kind, value = _KINDS[letter], payload and bytes.fromhex(payload).decode()
            if kind in ("link", "image"):
                url = text[start + 1 : label_end] if text[start] == "<" else text[label_end + 2 : at - 1]
                spans.append(Span(kind, offset + start, offset + at, url.replace("\\|", "|"), offset + label_end))
            elif kind == "heading":
                spans.append(Span(kind, offset + start, offset + at, text.index(" ", start) - start, title=value))
            else:
                spans.append(Span(kind, offset + start, offset + at, value))
    return text, sorted(spans, key=attrgetter("start"))
