"""The fields of a value, and the overview that a first call returns: one structure and the list of sources."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from portside.api.errors import InvalidRequestError
from portside.api.lenient import well_formed
from portside.data.datasets import Catalogue, Dataset, Stored, parse_stored
from portside.data.paths import EACH, Path, format_path
from portside.data.tables import MAX_NOTES, TableRows
from portside.data.totals import label_of
from portside.data.values import cut, is_text, to_json

MAX_PATHS = 5000
# An object with this many values, all of them objects with a key in common, is a table keyed by id.
_KEYED_ROWS = 12
_EXAMPLE_CHARS = 30
_SUGGESTED_FIELDS = 4
_NOTE_CHARS, _OVERVIEW_NOTES_CHARS = 300, 400
NOTES_HEADING = "Beside the rows, not sorted or counted:"
# A suggestion is shown outside the untrusted tag, so it must be too short to hold a sentence of the page.
_PLAIN_PATH = re.compile(r"(?=.{1,80}\Z)(?:[\w@$ ()%/£€-]{0,24}+(?:[.\[\]*]|\Z))+")
_NAMES = ("title", "name", "headline", "label", "text")
MAX_OVERVIEW_CHARS = 1990
# What the structure may take however long the menu is.
_STRUCTURE_CHARS = 950
# A long menu shows only the ends of its paths, which `api` finds as well.
_PATH_WIDTHS = (120, 60, 40, 30, 22)


class Field(NamedTuple):
    path: Path
    # Its value in every row that has it.
    values: list[Any]

    @property
    def example(self) -> Any:
        return next((value for value in self.values if value not in (None, "", [], {})), self.values[0])


class Structure:
    def __init__(self, root: Any) -> None:
        self.fields = list(_fields(root))
        self._parents = {field.path[:-1] for field in self.fields if field.path}
        self.rows = self._main_array()

    def describe(self, limit: int) -> str:
        """Two levels and the main array's fields, with as much detail as fits in `limit` characters."""
        rows = self.rows.path if self.rows else None
        top = [field for field in self.fields if 0 < len(field.path) <= 2 and EACH not in field.path]
        top = [field for field in top if len(field.path) == 2 or not self._is_expanded(field)]
        top = [field for field in top if (*field.path, EACH) != rows]
        inner = self._leaves(rows) if rows else [leaf for leaf in self._leaves(()) if len(leaf.path) > 2]
        heading = [f"{format_path(rows)}: {len(self.rows.values):,} rows"] if self.rows and rows else []
        detailed = "\n".join([*map(_line, top), *heading, *map(_line, inner)]) or _line(self.fields[0])
        if len(detailed) <= limit:
            return detailed
        above = listed([_line(field) for field in top], "\n", limit // 3 if inner else limit)
        label = f"{cut(heading[0], 200)}, each with: " if heading else "Deeper: "
        # The shallowest come first, so that a long list loses only details.
        names = [format_path(leaf.path[len(rows or ()) :]) for leaf in sorted(inner, key=lambda leaf: len(leaf.path))]
        below = label + listed(names, ", ", limit - len(above) - len(label) - 1) if inner else ""
        return "\n".join(filter(None, (above, below)))

    def suggested(self) -> list[str]:
        """A few fields to begin with: those that name a row, and then the first."""
        leaves = self._leaves(self.rows.path if self.rows else ())
        leaves.sort(key=lambda leaf: (len(leaf.path), leaf.path[-1] not in _NAMES))
        paths = [leaf.path for leaf in leaves] or [self.rows.path if self.rows else ()]
        return [name for path in paths if _PLAIN_PATH.fullmatch(name := format_path(path))][:_SUGGESTED_FIELDS]

    def columns(self, array: Path) -> list[str]:
        """Every field of that array's rows."""
        return [format_path(leaf.path) for leaf in self._leaves(array)] or [format_path(array)]

    def nearest(self, field: str, count: int = 5) -> list[str]:
        def similarity(name: str) -> float:
            last = SequenceMatcher(None, wanted.rpartition(".")[2], name.lower().rpartition(".")[2]).ratio()
            return last + SequenceMatcher(None, wanted, name.lower()).ratio()

        wanted = field.lower()[-100:]
        names = [name for each in self.fields if len(name := format_path(each.path)) <= 200]
        letters = set(wanted)
        likely = sorted(names, key=lambda name: len(letters ^ set(name.lower())))[:500]
        return sorted(likely, key=similarity, reverse=True)[:count]

    def _is_expanded(self, field: Field) -> bool:
        return isinstance(field.example, dict) and bool(field.example) and not _is_keyed(field.values)

    def _leaves(self, under: Path) -> list[Field]:
        below = (field for field in self.fields if len(field.path) > len(under) and field.path[: len(under)] == under)
        return [field for field in below if field.path not in self._parents]

    def _main_array(self) -> Field | None:
        """The one that holds the most text, among those that do not lie in the rows of another."""
        lengths = {field.path: len(field.values) for field in self.fields}

        def is_outermost(path: Path) -> bool:
            return all(lengths[path[: at + 1]] == 1 for at, step in enumerate(path[:-1]) if step is EACH)

        def score(field: Field) -> tuple[bool, int]:
            sample = field.values[:20]
            size = len(to_json(sample)) * len(field.values) // len(sample)
            # An array of one is mostly a wrapper, and loses to an array inside it that is most of its size.
            return isinstance(field.example, dict | list), size if len(field.values) > 1 else size // 2

        arrays = [field for field in self.fields if field.path[-1:] == (EACH,) and is_outermost(field.path)]
        return max(arrays, key=score, default=None)


def unknown_path(argument: str, field: str, root: Any) -> InvalidRequestError:
    nearest = ", ".join(Structure(root).nearest(field))
    return InvalidRequestError(f'{argument}: nothing is at "{well_formed(field)}". The nearest paths are: {nearest}.')


def _fields(root: Any) -> Iterator[Field]:
    """Every path, in the order of the text. If there are too many, the deepest are left out."""
    found: list[tuple[tuple[int, ...], Field]] = [((), Field((), [root]))]
    for order, (path, values) in found:
        below: dict[Any, list[Any]] = {}
        is_keyed = _is_keyed(values)
        for value in values:
            if isinstance(value, dict) and not is_keyed:
                for key, child in value.items():
                    below.setdefault(key, []).append(child)
            elif isinstance(value, dict | list) and value:
                below.setdefault(EACH, []).extend(value.values() if isinstance(value, dict) else value)
        room = min(MAX_PATHS - len(found), MAX_PATHS // 5)
        found += [((*order, at), Field((*path, step), below[step])) for at, step in enumerate(list(below)[:room])]
    return (field for _, field in sorted(found, key=lambda pair: pair[0]))


def _is_keyed(values: list[Any]) -> bool:
    first = values[0]
    if len(values) > 1 or not isinstance(first, dict) or len(first) < _KEYED_ROWS:
        return False
    rows = list(first.values())
    return all(isinstance(row, dict) for row in rows) and bool(set(rows[0]).intersection(*rows))


def _line(field: Field) -> str:
    example = field.example
    if isinstance(example, list):
        shown = f"array of {len(example):,}"
    elif isinstance(example, dict):
        shown = f"object of {len(example):,}"
    else:
        # Half a number would be a wrong number.
        shown = cut(to_json(example), _EXAMPLE_CHARS if is_text(example) else 100)
    return f"{cut(format_path(field.path), 200)}: {shown}"


def listed(items: list[str], separator: str, limit: int) -> str:
    if len(whole := separator.join(items)) <= limit:
        return whole
    kept, room = [], limit - len(f"… and {len(items):,} more")
    for item in items:
        if (room := room - len(item) - len(separator)) < 0:
            break
        kept.append(item)
    return separator.join([*kept, f"… and {len(items) - len(kept):,} more"])


def overview(stored: Stored, selected: Dataset, catalogue: Catalogue) -> tuple[str, str, list[str]]:
    """The reply's content, the structure alone, and a few fields to begin with."""
    sources, left_out = catalogue.sources, catalogue.left_out
    pages, root = stored.pages, parse_stored(stored)
    shape, notes = Structure(root), listed(notes_of(root), "\n", _OVERVIEW_NOTES_CHARS)
    beside = f"\n\n{NOTES_HEADING}\n{notes}" if notes else ""
    paging = f", {len(pages)} pages joined" if len(pages) > 1 else ""
    heading = f"Structure of {cut(selected.path, 120)} ({size_label(selected.size)}{paging}):"
    skipped = f"; {left_out} static or tracking request(s) left out" if left_out else ""
    menu_heading = f"Sources ({len(sources)}; [] has an array{skipped}):"
    room = MAX_OVERVIEW_CHARS - len(heading) - len(beside) - len(menu_heading) - 4
    menus = [[_menu_line(source, sources, width) for source in sources] for width in _PATH_WIDTHS]
    structure = shape.describe(max(_STRUCTURE_CHARS, room - len("\n".join(menus[0]))))
    room -= len(structure)
    lines = next((menu for menu in menus if len("\n".join(menu)) <= room), menus[-1])
    content = "\n".join([heading, structure + beside, "", menu_heading, listed(lines, "\n", room)])
    return content, structure, shape.suggested()


def notes_of(root: Any) -> list[str]:
    """A table's totals and notes, a line for each."""
    if not isinstance(root, TableRows):
        return []
    lines = []
    for total in root.totals[-MAX_NOTES:]:
        label = label_of(list(total.values()))
        figures = ", ".join(f"{name}: {cell}" for name, cell in total.items() if cell and cell != label)
        lines.append(f"{label or 'Total'} ({figures})")
    if len(root.totals) > MAX_NOTES:
        lines.append(f"… and {len(root.totals) - MAX_NOTES:,} more totals")
    return [well_formed(cut(" ".join(line.split()), _NOTE_CHARS)) for line in (*lines, *root.notes)]


def size_label(size: int) -> str:
    if size < 1024:
        return f"{size}B"
    return f"{round(size / 1024)}KB" if size < 1024**2 else f"{size / 1024**2:.1f}MB"


def _menu_line(source: Dataset, sources: Sequence[Dataset], width: int) -> str:
    path = source.path if len(source.path) <= width else f"…{source.path[1 - width :]}"
    has_twin = "#" in source.path or any(other.path == f"{source.path}#2" for other in sources)
    detail = f" ({cut(source.parameters or source.host, width // 2)})" if has_twin and source.host else ""
    return f"{path}{detail} {size_label(source.size)}{' []' if source.has_array else ''}"
