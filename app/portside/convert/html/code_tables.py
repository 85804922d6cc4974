"""Code that is drawn as a table with a row for each line, as code hosts draw files and diffs."""

from collections.abc import Iterator
from itertools import groupby

from turbohtml import Element

from portside.convert.html.code_languages import language_of
from portside.convert.html.code_lines import source_of
from portside.convert.html.dom import attr, holding
from portside.convert.html.tables import rows_of

CODE_CELLS = "td:is(.blob-code, .hljs-ln-code, .code-line, .line-content, .line_content, .lines-code, .diff-text-cell)"


def join_code_rows(body: Element) -> None:
    """Whatever else the table holds, such as a reviewer's comment, stands between the blocks of code."""
    for table in dict.fromkeys(cell.closest("table") for cell in reversed(body.select(CODE_CELLS))):
        if table is None:
            continue
        is_diff = table.select_one("[md-sign]") is not None
        attrs = {"data-language": "diff" if is_diff else language_of(table)}
        parts = [part for row in rows_of(table) for part in _parts(row, is_diff)]
        blocks = []
        for is_code, run in groupby(parts, lambda part: isinstance(part, str)):
            if is_code:
                blocks.append(holding("pre", "\n".join(map(str, run)), attrs))
            else:
                blocks += [Element("div", {"md-remark": ""}, list(cell)) for cell in run if isinstance(cell, Element)]
        table.replace_with(*blocks)


def _parts(row: list[Element], is_diff: bool) -> Iterator[str | Element]:
    """The row's lines of code, and its other cells that say more than a number or a sign."""
    lines = []
    for cell in row:
        if cell.matches(CODE_CELLS):
            cell.remove("button")
            source = source_of(cell.select_one("code, .blob-code-inner") or cell)
            lines.append((attr(cell, "md-sign") or " " * (is_diff and not source.startswith("@@"))) + source)
        elif any(map(str.isalpha, cell.text)):
            yield cell
    # Side by side, an unchanged line shows twice, and a blank faces a line that was added or removed.
    yield from [line for line in dict.fromkeys(lines) if line.strip()] or [""] * bool(lines)
