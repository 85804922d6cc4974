"""Random pages with tables: what they say and how they are to look."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from bench.document_metrics import Cell

STYLES = ["grid", "three rules", "header rule", "row rules", "columns", "stripes", "shaded header", "none"]
NOUNS = """harbour cargo tide berth manifest pilot channel crane vessel freight customs tonnage insurance fuel crew dock
    passenger container warehouse inspection revenue maintenance dredging fee permit route terminal weather delay
    timber grain steel salt region district capacity emissions training equipment rate share income cost age"""
LINKS = "of and for in with per from the by to"
UNITS = ["(%)", "(tonnes)", "(n)", "2019", "per year", "(in thousands)"]
FIGURES: list[Callable[[Random], str]] = [
    lambda chance: str(chance.randrange(10 ** chance.randint(1, 3))),
    lambda chance: f"{chance.randrange(10 ** chance.randint(3, 6)):,}",
    lambda chance: f"{chance.randrange(10 ** chance.randint(3, 6)):,}".replace(",", " "),
    lambda chance: f"{chance.uniform(-9, 99):.2f}",
    lambda chance: f"{chance.uniform(0, 99):.1f}%",
    lambda chance: f"${chance.randrange(9000):,}",
    lambda chance: f"{chance.uniform(0, 50):.1f} ({chance.uniform(0, 9):.1f})",
    lambda chance: f"{chance.randrange(900)} kg",
    lambda chance: chance.choice(["Yes", "No", "n/a"]),
]


@dataclass
class Table:
    caption: str
    note: str
    cells: list[Cell]
    header_rows: int
    # For each column: its width in font sizes, and "left", "center" or "right".
    widths: list[float]
    aligns: list[str]
    style: str
    size: int
    # Above and below the text of a cell, in points.
    padding: float
    vertical: str
    bold_header: bool
    typewriter: bool

    def rows(self) -> list[list[Cell]]:
        return [[cell for cell in self.cells if cell[0] == row] for row in range(self.cells[-1][1] + 1)]

    def truth(self) -> list[Cell]:
        """The title of a group of rows is set across the table, but is a cell of the first column."""
        return [(top, bottom, left, right if left else 0, text) for top, bottom, left, right, text in self.cells]

    def has_rule_under(self, row: int) -> bool:
        """Row -1 stands for the top of the table."""
        is_outer, ends_header = row in (-1, self.cells[-1][1]), row == self.header_rows - 1
        if self.style in ("three rules", "columns"):
            return is_outer or ends_header
        return self.style in ("grid", "row rules") or (self.style == "header rule" and ends_header)

    @property
    def has_column_rules(self) -> bool:
        return self.style in ("grid", "columns")

    def is_shaded(self, row: int) -> bool:
        if row < self.header_rows:
            return self.style in ("stripes", "shaded header")
        return self.style == "stripes" and (row - self.header_rows) % 2 == 1


@dataclass
class Sheet:
    # Paragraphs and tables.
    parts: list[str | Table]
    landscape: bool
    serif: bool


def invent_sheet(chance: Random) -> Sheet:
    landscape = chance.random() < 0.15
    count = 1 if landscape else chance.choice([1, 1, 2])
    parts: list[str | Table] = [_paragraph(chance)]
    for number in range(1, count + 1):
        parts.append(_table(chance, number, 680 if landscape else 480, 7 if landscape or count > 1 else 16))
        parts += [_paragraph(chance)] * (chance.random() < 0.7)
    return Sheet(parts, landscape, serif=chance.random() < 0.5)


def _words(chance: Random, fewest: int, most: int) -> str:
    count = chance.randint(fewest, most)
    kinds = [LINKS if 0 < n < count - 1 and chance.random() < 0.3 else NOUNS for n in range(count)]
    words = [chance.choice(kind.split()) for kind in kinds]
    return " ".join(word.title() if n == 0 or chance.random() < 0.08 else word for n, word in enumerate(words))


def _paragraph(chance: Random) -> str:
    return " ".join(f"{_words(chance, 6, 16)}." for _ in range(chance.randint(1, 4)))


def _table(chance: Random, number: int, room: float, most_rows: int) -> Table:
    size, typewriter, is_text = chance.choice([8, 9, 10]), chance.random() < 0.08, chance.random() < 0.25
    is_text &= not typewriter
    label_width, width = chance.uniform(8, 14), chance.uniform(11, 15) if is_text else chance.uniform(6.5, 8)
    width *= 1.2 if typewriter else 1
    count = chance.randint(1 if is_text else 2, max(2, int((room / size - label_width - 1) / (width + 1))))
    grouped = count > 2 and not is_text and chance.random() < 0.45
    cells = _header(chance, count, grouped=grouped)
    makers = [chance.choice(FIGURES) for _ in range(count)]
    if is_text:
        makers = [lambda chance: _words(chance, 1, 9)] * count
    longest_label, sections, gaps = chance.choice([1, 2, 2, 6]), chance.random() < 0.25, chance.choice([0, 0, 0.15])
    in_pairs = not sections and count > 2 and chance.random() < 0.15
    row = 1 + grouped
    for n in range(chance.randint(3, min(most_rows, 7) if is_text else most_rows) // (1 + in_pairs) * (1 + in_pairs)):
        if sections and n % 4 == 0:
            cells.append((row, row, 0, count, _words(chance, 1, 3)))
            row += 1
        if not (in_pairs and n % 2):
            cells.append((row, row + in_pairs, 0, 0, _words(chance, 1, 2 if in_pairs else longest_label)))
        for column, make in enumerate(makers, 1):
            cells.append(
                (row, row, column, column, chance.choice(["", "–"]) if chance.random() < gaps else make(chance))
            )
        row += 1
    return Table(
        caption=chance.choice([f"Table {number}. ", f"Table {number}: ", ""]) + _words(chance, 3, 12),
        note=chance.choice(["", f"Source: {_words(chance, 2, 14)}."]),
        cells=cells,
        header_rows=1 + grouped,
        widths=[label_width] + [width] * count,
        aligns=["left"] + ["left" if is_text else chance.choice(["right", "right", "center", "left"])] * count,
        style=chance.choice(STYLES),
        size=size,
        padding=chance.choice([0, 1, 2, 4]),
        vertical=chance.choice(["top", "top", "center", "bottom"]),
        bold_header=chance.random() < 0.7,
        typewriter=typewriter,
    )


def _header(chance: Random, count: int, *, grouped: bool) -> list[Cell]:
    """Names for the columns. If they are grouped, a row of names for the groups stands above."""
    row, years = int(grouped), chance.random() < 0.2
    cells: list[Cell] = [(0, row, 0, 0, chance.choice(["", _words(chance, 1, 2), _words(chance, 1, 1)]))]
    first = 1
    while grouped and first <= count:
        last = count if count - first < 3 else first + chance.randint(1, 2 if count - first > 3 else 1)
        cells.append((0, 0, first, last, _words(chance, 1, 3)))
        first = last + 1
    for column in range(1, count + 1):
        name = f"{_words(chance, 1, 2)} {chance.choice(UNITS) * (chance.random() < 0.3)}".strip()
        cells.append((row, row, column, column, str(2010 + column) if years else name))
    return cells
