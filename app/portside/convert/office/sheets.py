"""A sheet as its name and one table, without the empty rows and columns."""

from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from portside.convert import markdown
from portside.convert.office.inserts import Comments
from portside.convert.office.package import MIB
from portside.convert.parts import Part

# From a column's number to the Markdown of its cell, for filled cells only.
Row = dict[int, str]
_Cells = TypeVar("_Cells", bound=Sized)

MAX_COLUMNS = 16_384
MAX_ROW_BYTES = 16 * MIB
# This many cells are read ahead to find which columns are in use.
LOOK_AHEAD_CELLS = 20_000
MAX_TITLE_ROWS = 5


def sheet_parts(name: str, rows: Iterable[Row], comments: Comments, *, hidden: bool = False) -> Iterator[Part]:
    name = markdown.one_line(name)
    yield Part(f"## {markdown.escape(name)}{' (hidden)' * hidden}", f'the name of sheet "{name}"')
    header: Row = {}
    columns: list[int] = []
    count = 0
    for batch in batches(filter(None, rows), LOOK_AHEAD_CELLS):
        titles = 0 if header else _title_rows(batch)
        filled = sorted({*columns, *(column for row in batch[titles:] for column in row)})
        for n, row in enumerate(batch):
            count += 1
            place = f'filled row {count:,} of sheet "{name}"'
            if n < titles:
                yield Part(markdown.paragraph("".join(row.values())), place)
                continue
            if filled != columns:
                # The table starts here. If a long sheet gains a column, it starts again under the same header.
                columns, header = filled, header or row
                yield Part(markdown.table_row([header.get(column, "") for column in columns], header=True), place)
                if count == titles + 1:
                    continue
            yield Part(markdown.table_row([row.get(column, "") for column in columns]), place, "\n")
    if notes := comments.take_notes():
        yield Part(notes, f'the comments of sheet "{name}"')


def struck(text: str) -> str:
    """Text that is crossed out. If a part of it already is, that part's own font has decided."""
    core = text.strip()
    return text.replace(core, f"~~{core}~~") if core and "~~" not in core else text


def batches(rows: Iterable[_Cells], max_cells: int) -> Iterator[list[_Cells]]:
    batch, cells = [], 0
    for row in rows:
        batch.append(row)
        cells += len(row) or 1
        if cells >= max_cells:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


def _title_rows(rows: list[Row]) -> int:
    """How many lone cells stand above the header."""
    return next((n for n, row in enumerate(rows[: MAX_TITLE_ROWS + 1]) if len(row) > 1), 0)
