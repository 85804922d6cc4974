"""Inside a block of Markdown: its links, and its words without their markup."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from portside.document.model import MAX_LINKS, Document, Link, Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_TITLE = 300

_LEAD_TERM = re.compile(r"(?:[-*] )?\*\*([^*\n]{1,80})\*\*(?: \([^\n]{0,80}\))? [–—-]")
_REFERENCE_TARGET = re.compile(r"\]: ((?:https?:/|\.{0,2})/\S++)")
_TAG = re.compile(r"</?(?:a|b|i|em|strong|code|span|small|sub|sup|(br)|img|kbd)(?:\s[^<>]*+)?/?>")
_REFERENCE_LINK = re.compile(r"(?<![\w\\])\[([^\[\]]++)\]\[[^\[\]]*+\]")
_MARKUP = re.compile(r"[\\`*_~\[<&]")
_PERMALINKS = ("#", "¶", "§", "🔗")
_CODE_SPAN = r"(?<!`)(?P<ticks>`{1,9}+)(?!`)(?:[^`\n]++|(?!(?P=ticks)(?!`))`++)*+(?P=ticks)(?!`)"
_DESTINATION = r"""\((?P<address><[^<>\n]*+>|(?:[^\s()]++|\([^\s()]*+\))*+)(?: "[^"\n]*+"| '[^'\n]*+')?\)"""
_MATH = r"(?P<math>\$\$[^$]++\$\$)"
_AUTOLINK = r"<(?P<url>https?://[^\s<>]++)>"
_TOKEN = re.compile(rf"\\.|{_CODE_SPAN}|{_MATH}|{_AUTOLINK}|(?P<opening>!?\[)|(?P<closing>\])(?:{_DESTINATION})?")
_SCHEME = re.compile(r"<?(?:[a-z][a-z0-9+.-]{1,20}://|mailto:|tel:|data:)", re.IGNORECASE)
# What source code has before an index, as in `handlers[0](event)`.
_INDEXED = re.compile(r"[A-Za-z0-9_)\]]")
_NOTE_REFERENCE = re.compile(r"\[\^[\w-]+\]")
_ESCAPE = re.compile(r"\\(.)")


def scan_inline(text: str, start: int, end: int) -> Iterator[Span]:
    """The links, images and displayed formulas of one block. What is in backticks is none of them."""
    openings: list[re.Match[str]] = []
    has_any = any(text.find(sign, start, end) >= 0 for sign in ("](", "<http", "$$"))
    for token in _TOKEN.finditer(text, start, end) if has_any else ():
        if token["math"]:
            yield Span("math", *token.span())
        elif token["url"]:
            yield Span("link", *token.span(), token["url"], token.end() - 1)
        elif token["opening"]:
            openings.append(token)
        elif token["closing"] and openings:
            opening = openings.pop()
            if token["address"] is None:
                continue
            at, url = opening.start(), token["address"].strip("<>")
            if opening[0] == "![":
                yield Span("image", at, token.end(), url, token.start())
            elif _SCHEME.match(url) or not (at and _INDEXED.match(text, at - 1)):
                yield Span("link", at, token.end(), url, token.start())


def links_of(document: Document) -> tuple[Link, ...]:
    """The first distinct web links."""
    links: dict[str, Link] = {}
    for kind, start, _, url, label_end, _ in document.spans:
        if kind == "link" and isinstance(url, str) and url not in links and url.startswith(("http://", "https://")):
            label = document.text[start + 1 : label_end]
            if label and not label.startswith("!["):
                links[url] = Link(_ESCAPE.sub(r"\1", label).strip("*` "), url)
            if len(links) == MAX_LINKS:
                break
    return tuple(links.values())


def plain_cell(markdown: str) -> str:
    """Without emphasis, link addresses and note references. Text that is struck out keeps its marks."""
    return _words(_NOTE_REFERENCE.sub("", markdown).replace("\\|", "|")).strip()


def lead_term(paragraph: str) -> str:
    """The name in a paragraph that starts as "**name** – meaning", as manuals list parameters. Else empty."""
    return found[1] if (found := _LEAD_TERM.match(paragraph)) else ""


def plain_text(markdown: str) -> str:
    """One short line without link targets, emphasis or escapes."""
    return without_marks(markdown)[:MAX_TITLE].rstrip("¶\u200b ").lstrip("\u200b ")


def without_marks(markdown: str) -> str:
    """The start of the text, on one line."""
    return " ".join(_words(_REFERENCE_LINK.sub(r"\1", markdown[: 10 * MAX_TITLE])).replace("~~", "").split())


def _words(markdown: str) -> str:
    if not _MARKUP.search(markdown):
        return markdown
    words = []
    for before, token in pairwise([None, *(_parser().parseInline(markdown)[0].children or ())]):
        if token and token.type == "html_inline" and (tag := _TAG.fullmatch(token.content)):
            words.append("\n" if tag[1] else "")
        elif token and not (before and before.type == "link_open" and token.content.strip() in _PERMALINKS):
            words.append("\n" if token.tag == "br" else token.content)
    return "".join(words)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")


def link_targets(document: Document) -> Iterator[tuple[int, int]]:
    """The ranges of the addresses of links and images, and of those in reference definitions."""
    yield from ((link.label_end + 1, link.end) for link in document.spans_of("link", "image"))
    yield from (target.span(1) for target in _REFERENCE_TARGET.finditer(document.text))
