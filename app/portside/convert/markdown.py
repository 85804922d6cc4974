"""Unmarked Markdown, for the converters that do not write through `document.builder` yet."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from portside.document.markdown import cell, destination, escape, one_line, paragraph, plain_text, table_row

__all__ = ["cell", "destination", "escape", "fenced", "one_line", "paragraph", "plain_text", "table", "table_row"]


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def table(rows: Sequence[Sequence[str]]) -> str:
    """Without the empty rows and columns. The first row is the header."""
    columns = [column for column in zip_longest(*filter(any, rows), fillvalue="") if any(column)]
    return "\n".join(table_row(row, header=n == 0) for n, row in enumerate(zip(*columns, strict=True)))
