"""From the cells of an Excel sheet to their Markdown."""

from collections.abc import Container, Iterable, Iterator, Mapping

from portside.convert.office.numbers import NumberFormats
from portside.convert.office.sheets import Row, batches, struck

# Numbers are formatted many at a time.
BATCH_CELLS = 20_000

# The row and the column, counted from 1.
Place = tuple[int, int]
# Its place, its Markdown or its number, and the index of its style.
Cell = tuple[Place, str | float, str]


def shown_rows(
    rows: Iterable[list[Cell]], formats: NumberFormats, struck_styles: Container[str], marks: Mapping[Place, str]
) -> Iterator[Row]:
    """`marks` are the references to the cells' comments."""
    for batch in batches(rows, BATCH_CELLS):
        numbers = [(str(value), style) for cells in batch for _, value, style in cells if not isinstance(value, str)]
        shown = iter(formats.shown(numbers))
        for cells in batch:
            row: Row = {}
            for place, value, style in cells:
                if text := value if isinstance(value, str) else next(shown):
                    row[place[1]] = (struck(text) if style in struck_styles else text) + marks.get(place, "")
            yield row
