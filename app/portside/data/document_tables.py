"""The tables of a converted page or document, each named by its caption, its sheet or its heading."""

import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt

from portside.data.grids import Grid, without_titles
from portside.document.model import Document

# A longer paragraph before a table is no caption.
MAX_CAPTION_CHARS = 120

_BLOCK = re.compile(
    r"^(?P<fence>`{3,})[^\n]*\n(?s:.*?)^(?P=fence)$"
    r"|^#{1,6} (?P<heading>.*)"
    r"|^[ >]*(?P<header>\|.*\|)\n[ >]*\|(?: ?:?-+:? ?\|)+(?P<rows>(?:\n[ >]*\|.*\|$)*)",
    re.MULTILINE,
)
_CELL_END = re.compile(r"(?<!\\)\|")
_NUMBERED_CAPTION = re.compile(r"(?:tab(?:le|elle|leau|la|ela|ella|\.)|таблица|表)\s*[A-Z]?[\d.]+", re.IGNORECASE)
_PAGE_MARKER = re.compile(r"<!-- page \d+ -->")
_NOTE_REFERENCE = re.compile(r"\[\^[\w-]+\]")
_MARKUP = re.compile(r"[\\*_`\[<&]")
_SHEET_MARKUP = re.compile(r"\\([|<(!])|(<br>)|\[([^\[\]]*)\]\(https?://\S*\)")


def tables_of(document: Document) -> list[Grid]:
    # A text that was cut ends in the middle of a row.
    text = document.text.rpartition("\n")[0] if document.notices.truncated else document.text
    plain = _sheet_text if document.is_workbook else _plain_text
    grids: list[Grid] = []
    heading, end, follows_table = "", 0, False
    for block in _BLOCK.finditer(text):
        between, end = text[end : block.start()].strip(), block.end()
        if block["header"] is None:
            heading, follows_table = plain(block["heading"] or heading), False
            continue
        rows = [_cells(line, plain) for line in (block["header"], *block["rows"].split("\n")[1:])]
        before = plain(between.rpartition("\n")[2][:1000])
        # A table goes on over a page, or a long sheet gains a column.
        is_adjacent = _PAGE_MARKER.search(between) or (document.is_workbook and not between)
        if follows_table and is_adjacent and rows[0][: len(grids[-1].rows[0])] == grids[-1].rows[0]:
            grids[-1].rows[0] = rows[0]
            grids[-1].rows += rows[1:]
            continue
        after = plain(text[end : end + MAX_CAPTION_CHARS].strip().partition("\n")[0])
        caption = "" if document.is_workbook else _caption(before, after, grids)
        grids.append(Grid(caption or heading or f"Table {len(grids) + 1}", rows, f"{heading} {before[-200:]}"))
        follows_table = True
    return [without_titles(grid) for grid in grids] if document.is_workbook else grids


def _caption(before: str, after: str, earlier: list[Grid]) -> str:
    is_free = not _PAGE_MARKER.match(before) and not (earlier and earlier[-1].name == before)
    if is_free and _NUMBERED_CAPTION.match(before):
        return before[:MAX_CAPTION_CHARS]
    if is_free and 0 < len(before) <= MAX_CAPTION_CHARS and not before.endswith((".", ":", "。", "：")):
        return before
    return after if _NUMBERED_CAPTION.match(after) else ""


def _cells(line: str, plain: Callable[[str], str]) -> list[str]:
    return [plain(cell.strip()) for cell in (_CELL_END.split(line) if "\\" in line else line.split("|"))[1:-1]]


def _sheet_text(cell: str) -> str:
    """A sheet has no emphasis, so its stars and underscores are its own."""
    if not _MARKUP.search(cell):
        return cell
    return _SHEET_MARKUP.sub(lambda mark: mark[1] or mark[3] or "\n", _NOTE_REFERENCE.sub("", cell))


def _plain_text(cell: str) -> str:
    """Without emphasis, link addresses and note references. Text that is struck out keeps its marks."""
    if not _MARKUP.search(cell):
        return cell
    tokens = _parser().parseInline(_NOTE_REFERENCE.sub("", cell).replace("\\|", "|"))[0].children or []
    return "".join(
        "\n" if (token.type, token.content) == ("html_inline", "<br>") else token.content for token in tokens
    ).strip()


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark")
