"""Writes a sheet as its name and one table, without the empty rows and columns."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Literal, NamedTuple, TypeVar

from portside.convert.office.inlines import Comments, wrapped
from portside.convert.office.package import MIB
from portside.document import markdown
from portside.document.builder import DocumentBuilder, cell_markdown
from portside.document.table import Cell
from portside.workers.memory import gc_paused

MAX_COLUMNS = 16_384
MAX_ROW_BYTES = 16 * MIB
# This many cells are read ahead to find which columns are in use.
LOOK_AHEAD_CELLS = 20_000
MAX_TITLE_ROWS = 5

_T = TypeVar("_T")
# A row's number, and its filled cells by their columns' numbers.
Row = tuple[int, dict[int, _T]]


class CellRange(NamedTuple):
    """With both of its ends."""

    top: int
    left: int
    bottom: int
    right: int

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right


@gc_paused()
def write_sheet(
    builder: DocumentBuilder,
    name: str,
    rows: Iterable[Row[Cell | str]],
    merges: Mapping[int, list[CellRange]],
    comments: Comments,
    *,
    hidden: bool = False,
) -> None:
    """`merges` are by their top rows. Those of a row must be there when the row is yielded."""
    name = markdown.one_line(name)
    title = name + " (hidden)" * hidden
    builder.heading(2, title)
    start, grid = builder.length + len("\n\n"), _Grid(merges)
    header: dict[int, Cell | str] = {}
    columns: list[int] = []
    count = 0
    for batch in batches((row for row in rows if row[1]), LOOK_AHEAD_CELLS):
        titles = 0 if header else _title_rows(batch)
        filled = sorted({*columns, *(column for _, cells in batch[titles:] for column in cells)})
        grid.add_columns({*filled, *(column for _, cells in batch[:titles] for column in cells)})
        for index, (number, cells) in enumerate(batch):
            count += 1
            if not (has_room := builder.has_room(f'filled row {count:,} of sheet "{name}"')):
                break
            grid.add_row(number, cells)
            if index < titles:
                builder.add(markdown.paragraph("".join(map(cell_markdown, cells.values()))))
                continue
            if filled != columns:
                # The table starts here. If a long sheet gains a column, it starts again under the same header.
                columns, is_header, header = filled, not header, header or cells
                builder.add(_line(header, columns, is_header=True))
                if is_header:
                    continue
            builder.add(_line(cells, columns), "\n")
        if not has_room:
            break
    if grid.rows:
        builder.record_table(start, grid.rows, caption=title, sheet=name)
    if (notes := comments.flush()) and builder.has_room(f'the comments of sheet "{name}"'):
        builder.add(notes)


def by_top_row(merges: Iterable[CellRange]) -> dict[int, list[CellRange]]:
    return {top: list(group) for top, group in groupby(sorted(merges), key=lambda merge: merge.top)}


class _Grid:
    """The cells that are recorded: every filled row, and one empty row for each gap between stacked tables."""

    def __init__(self, merges: Mapping[int, list[CellRange]]) -> None:
        self.rows: list[list[Cell | str]] = []
        self._merges = merges
        self._columns: list[int] = []
        self._open: list[CellRange] = []
        self._last_row = 0

    def add_columns(self, columns: set[int]) -> None:
        """Late columns go last, so that the earlier rows stay aligned."""
        self._columns += sorted(columns.difference(self._columns))

    def add_row(self, number: int, cells: dict[int, Cell | str]) -> None:
        if self.rows and number > self._last_row + 1:
            self.rows.append([])
        row = [cells.get(column, "") for column in self._columns]
        self._last_row = max(self._last_row, number)
        if self._open or number in self._merges:
            self._open = [merge for merge in self._open if merge.bottom >= number]
            self._open += [merge for merge in self._merges.get(number, ()) if merge.left in cells]
            for merge in self._open:
                self._last_row = max(self._last_row, merge.bottom)
                side: Literal["left", "up"] = "left" if merge.top == number else "up"
                for at, column in enumerate(self._columns):
                    if merge.left <= column <= merge.right and column not in cells:
                        row[at] = Cell("", merged=side)
        self.rows.append(row)


def struck(text: str) -> str:
    """Crossed-out text. If a part of it is already marked, that part's own font has decided."""
    return text if "~~" in text else wrapped(text, "~~")


def with_references(cell: Cell | str, references: str) -> Cell:
    """The cell, shown with the references to its comments."""
    return (Cell(cell) if isinstance(cell, str) else cell)._replace(markdown=cell_markdown(cell) + references)


def batches(rows: Iterable[Row[_T]], max_cells: int) -> Iterator[list[Row[_T]]]:
    batch, cells = [], 0
    for row in rows:
        batch.append(row)
        cells += len(row[1]) or 1
        if cells >= max_cells:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


def _line(cells: dict[int, Cell | str], columns: list[int], *, is_header: bool = False) -> str:
    return markdown.table_row([cell_markdown(cells[at]) if at in cells else "" for at in columns], header=is_header)


def _title_rows(rows: list[Row[Cell | str]]) -> int:
    """How many lone cells stand above the header."""
    return next((index for index, (_, cells) in enumerate(rows[: MAX_TITLE_ROWS + 1]) if len(cells) > 1), 0)
