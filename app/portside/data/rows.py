"""Rows selected by field path: as tables for a program, and as compact text for a model."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from portside.api.entries import Table
from portside.api.errors import InvalidRequestError
from portside.api.lenient import well_formed
from portside.data.conditions import RowFilter, shared_array
from portside.data.datasets import Stored, parse_stored
from portside.data.paths import EACH, Path, format_path, resolve, select_all, value_at
from portside.data.structure import NOTES_HEADING, Structure, notes_of, unknown_path
from portside.data.values import Number, cut, is_text, to_json, to_plain
from portside.workers.memory import gc_paused

MAX_FIELDS = 50
MAX_CONTENT_CHARS = 50_000
MAX_TABLE_CHARS = 1_000_000
MAX_STRING_CHARS = 200
# For a cell that is an object, an array or a number.
MAX_JSON_CHARS = 600

_ESCAPES = str.maketrans({"|": "\\|", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


class QueryResult(NamedTuple):
    tables: list[Table]
    content: str
    # Where the next call goes on, if rows are left.
    next_offset: int | None
    warnings: list[str]


@gc_paused()
def query_rows(
    stored: Stored,
    fields: Sequence[str],
    offset: int,
    limit: int,
    where: Sequence[str] = (),
    sort: str = "",
    max_bytes: float = math.inf,
) -> QueryResult:
    """`max_bytes` bounds the text in UTF-8."""
    root = parse_stored(stored)
    row_filter = RowFilter(root, where, sort)
    fields = fields or _all_fields(root, row_filter)
    groups = [RowSet(root, members, row_filter) for members in _grouped(root, fields)]
    for path in row_filter.paths:
        if not any(shared_array(group.array, path) for group in groups):
            raise InvalidRequestError(
                f"{format_path(path)} is not in the rows of these fields. Give where and sort a path under the "
                'same array, as in fields ["list[].name"] with where ["list[].price > 9"].'
            )
    for group in groups:
        if not group.array:
            group.add(0, MAX_TABLE_CHARS // len(fields))
    total = max((group.total for group in groups if group.array), default=0)
    end = offset
    # Every table stops at the same row, so that one offset continues them all.
    while end < min(total, offset + limit):
        for group in groups:
            if group.array and end < group.total:
                group.add(end, MAX_TABLE_CHARS // len(fields))
        end += 1
        if sum(group.text_size for group in groups) > MAX_CONTENT_CHARS:
            break
        if sum(group.table_size for group in groups) > MAX_TABLE_CHARS:
            break
        # With room for two more rows of the usual length.
        if sum(group.text_bytes for group in groups) * (end - offset + 2) / (end - offset) > max_bytes:
            break
    if len(fields) == 1 and (not groups[0].array or min(total - offset, limit) == 1):
        groups[0].show_whole()
    warnings = list(dict.fromkeys(row_filter.warnings))
    if any(group.has_cut_text for group in groups):
        warnings.append("Long values end in … in the text. To read one whole, ask for one field of one row.")
    if shortened := dict.fromkeys(column for group in groups for column in group.shortened):
        warnings.append(f"Values of {', '.join(shortened)} are too large, and were cut in the table too.")
    texts, notes = [group.text(offset) for group in groups], notes_of(root)
    if notes:
        texts.append("\n".join([NOTES_HEADING, *notes]))
    return QueryResult(
        [Table(columns=group.columns, rows=group.rows, total=group.total, notes=notes or None) for group in groups],
        "\n\n".join(texts),
        end if end < total else None,
        warnings,
    )


def first_with_fields(sources: Sequence[Stored], fields: Sequence[str]) -> int | None:
    """The position of the first source that has a value for all of the fields."""

    def has(root: Any, path: Path | None) -> bool:
        return path is not None and value_at(root, path) != []

    roots = enumerate(map(parse_stored, sources))
    return next((at for at, root in roots if all(has(root, resolve(name, root)) for name in fields)), None)


def _all_fields(root: Any, row_filter: RowFilter) -> list[str]:
    """Those of the rows that the conditions and the order are about."""
    array = max((shared_array(path, path) for path in row_filter.paths), key=len, default=())
    fields = Structure(root).columns(array)
    if len(fields) > MAX_FIELDS:
        row_filter.warnings.append(
            f"These are the first {MAX_FIELDS} of {len(fields):,} fields. Name others in fields."
        )
    return fields[:MAX_FIELDS]


def _grouped(root: Any, fields: Sequence[str]) -> list[list[tuple[str, Path]]]:
    """The fields with their paths, by the outermost array that they are under."""
    groups: dict[Path, list[tuple[str, Path]]] = {}
    for name in fields:
        path = resolve(name, root)
        if path is None:
            raise unknown_path("fields", name, root)
        if EACH not in path and isinstance(value_at(root, path), list):
            path = (*path, EACH)
        groups.setdefault(path[: path.index(EACH) + 1] if EACH in path else (), []).append((name, path))
    return list(groups.values())


class RowSet:
    """One table. Its rows are those of the deepest array that all of its fields are under."""

    def __init__(self, root: Any, members: list[tuple[str, Path]], row_filter: RowFilter) -> None:
        array = min((shared_array(members[0][1], path) for _, path in members), key=len)
        self._nodes = row_filter.rows(array)
        self._unfiltered = len(select_all(root, array))
        self._paths = [path[len(array) :] for _, path in members]
        self._lines: list[str] = []
        # The array is empty for the fields that are under none, which make one row.
        self.array, self.columns, self.total = array, [name for name, _ in members], len(self._nodes)
        self.rows: list[list[Any]] = []
        self.text_size = self.text_bytes = self.table_size = 0
        self.shortened: list[str] = []
        self.has_cut_text = False
        self._last_text = ""

    def add(self, index: int, cell_limit: int) -> None:
        row, cells = [], []
        for column, path in zip(self.columns, self._paths, strict=True):
            value = value_at(self._nodes[index], path)
            text = well_formed(value) if isinstance(value, str) else to_json(value)
            if len(text) > cell_limit:
                self.shortened.append(column)
            row.append(cut(text, cell_limit) if len(text) > cell_limit else to_plain(value))
            cells.append(_cell(value, text))
            self.has_cut_text |= len(text) > (MAX_STRING_CHARS if is_text(value) else MAX_JSON_CHARS)
            self._last_text = cut(text, cell_limit)
            self.table_size += min(len(text), cell_limit) + 3
        self.rows.append(row)
        self._lines.append(" | ".join(cells))
        self.text_size += len(self._lines[-1]) + 1
        self.text_bytes += len(self._lines[-1].encode()) + 1

    def show_whole(self) -> None:
        """For a table of one value."""
        if self.has_cut_text:
            self._lines, self.has_cut_text = [self._last_text], False

    def text(self, offset: int) -> str:
        header = " | ".join(format_path(path) if path else "value" for path in self._paths)
        if not self.array:
            return f"{header}\n{self._lines[0]}"
        matching = f" that match, of {self._unfiltered} in all" if self.total < self._unfiltered else ""
        if not self.rows:
            beyond = f", none from offset {offset}" if offset else ""
            return f"{format_path(self.array)}: {self.total:,} rows{matching}{beyond}"
        heading = f"{format_path(self.array)}: rows {offset + 1}-{offset + len(self.rows)} of {self.total}{matching}"
        return "\n".join([heading, header, *self._lines])


def _cell(value: Any, text: str) -> str:
    if is_text(value):
        return cut(text, MAX_STRING_CHARS).translate(_ESCAPES) or '""'
    if len(text) > MAX_JSON_CHARS and not isinstance(value, Number):
        # Half a number would be a wrong number.
        text = re.sub(r"[-+\d.eE]{1,100}$", "", text[:MAX_JSON_CHARS]) + "…"
    return cut(text, MAX_JSON_CHARS).replace("|", "\\|")
