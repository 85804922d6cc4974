"""The Markdown that every document format shares."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from urllib.parse import quote

from portside.api.document import MAX_LINKS, Link

_INLINE_MARKUP = re.compile(r"<(?=[A-Za-z/?])|(?<=<)!|(?<=\])\(")
_BLOCK_MARKUP = re.compile(r"^(?=#{1,6}(?: |$)|>|\||```|~~~|[-=_* ]+$)", re.MULTILINE)
_LINK = re.compile(r"(?<![!\\])\[((?:\\.|[^\\\[\]\n]){1,500})\]\(<?(https?://(?:[^\s()<>]|\([^\s()<>]*\))+)>?\)")


def escape(text: str) -> str:
    """Text that cannot become a tag or a link. Stars and underscores stay, as escaping them would only cost tokens."""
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
    return re.sub(r"[\s()<>\\|]", lambda match: quote(match[0]), url)


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def cell(text: str) -> str:
    return "<br>".join(escape(text).replace("|", "\\|").strip().splitlines())


def table_row(cells: Sequence[str], *, header: bool = False) -> str:
    row = f"| {' | '.join(cells)} |"
    return f"{row}\n|{' --- |' * len(cells)}" if header else row


def table(rows: Sequence[Sequence[str]]) -> str:
    """Without the empty rows and columns. The first row is the header."""
    columns = [column for column in zip_longest(*filter(any, rows), fillvalue="") if any(column)]
    return "\n".join(table_row(row, header=n == 0) for n, row in enumerate(zip(*columns, strict=True)))


def links_in(markdown: str) -> tuple[Link, ...]:
    return tuple(islice(_distinct_links(markdown), MAX_LINKS))


def _distinct_links(markdown: str) -> Iterator[Link]:
    seen = set()
    for match in _LINK.finditer(markdown):
        if match[2] not in seen:
            seen.add(match[2])
            yield Link(re.sub(r"\\(.)", r"\1", match[1]).strip("*` "), match[2])
