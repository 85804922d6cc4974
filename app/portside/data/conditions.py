"""`where` and `sort`: which rows, and in which order."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from portside.api.errors import InvalidRequestError
from portside.data.columns import Column, casefolded
from portside.data.paths import EACH, Path, format_path, resolve, select_all, value_at
from portside.data.structure import unknown_path
from portside.data.tables import TableRows
from portside.data.totals import TOTAL, label_of
from portside.data.values import cut

_OPERATOR = re.compile(r"[!<>=]=|[=<>~]")
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# A misspelt operator, or a second condition.
_NO_VALUE = re.compile(r"$|[=<>~!]|.*\s(?:and|or|&&|\|\|)\s.*[=<>~]", re.IGNORECASE)
_QUOTED = re.compile(r"""(["'])(.*)\1""", re.DOTALL)


class Condition(NamedTuple):
    path: Path
    operator: str
    value: str
    # A value in quotes is text, even if it looks like a number.
    is_quoted: bool

    @classmethod
    def parse(cls, text: str, root: Any) -> "Condition":
        """A key may hold an operator, so the condition's is the first with a real path before it."""
        for name, sign in _split(text):
            if (path := resolve(name, root)) is not None:
                value = text[sign.end() :].strip()
                if _NO_VALUE.match(value):
                    raise _bad_condition(text)
                quoted = _QUOTED.fullmatch(value)
                return cls(path, sign[0], quoted[2] if quoted else value, bool(quoted))
        raise unknown_path("where", _split(text)[0][0], root)


def check_condition(text: str) -> str:
    """What can be told without the data, before a page is loaded for nothing."""
    if all(_NO_VALUE.match(text[sign.end() :].strip()) for _, sign in _split(text)):
        raise _bad_condition(text)
    return text


def paths_in(where: Sequence[str], sort: str | None) -> list[str]:
    """The paths that they most likely name."""
    return [_split(text)[0][0] for text in where] + ([sort.strip().removeprefix("-")] if sort else [])


def _split(text: str) -> list[tuple[str, re.Match[str]]]:
    return [(name, sign) for sign in _OPERATOR.finditer(text) if (name := text[: sign.start()].strip())]


def _bad_condition(text: str) -> InvalidRequestError:
    return InvalidRequestError(
        f'where: "{cut(text, 100)}" is no condition. Write a path, one of = != < <= > >= ~, and a value, as in '
        '["[].Quay = north", "[].Tons > 9"]. Put a value in quotes if it is empty or holds such a sign.'
    )


class RowFilter:
    """A call's conditions and order, for one root."""

    def __init__(self, root: Any, where: Sequence[str], sort: str) -> None:
        self._root = root
        conditions = [Condition.parse(check_condition(text), root) for text in where]
        # The others come first, so that units are compared only among the rows that they keep.
        self._conditions = sorted(conditions, key=lambda each: each.operator in _ORDERINGS)
        self._order: Path | None = None
        sort = sort.strip()
        self._is_descending = sort.startswith("-")
        if sort:
            self._order = resolve(name := sort.removeprefix("-"), root)
            if self._order is None:
                raise unknown_path("sort", name, root)
        self.paths = [each.path for each in conditions] + ([] if self._order is None else [self._order])
        self.warnings: list[str] = []
        self._columns: dict[tuple[Path, Path], tuple[Column, list[list[Any]]]] = {}
        # A total is a row only for a condition that names it.
        if isinstance(root, TableRows):
            named = [each for each in conditions if self._may_name_total(each, root)]
            found = [row for row in root.totals if any(_names(each, row) for each in named)]
            root += found
            root.totals = (
                [row for row in root.totals if not any(row is each for each in found)] if found else root.totals
            )

    @staticmethod
    def _may_name_total(condition: Condition, table: TableRows) -> bool:
        """ "~ north" does not ask for "North total" if it finds ordinary rows."""
        if condition.operator not in ("=", "==", "~") or not table.totals:
            return False
        text = casefolded(condition.value)
        return bool(TOTAL.search(text)) or not any(
            text in casefolded(value_at(row, condition.path[1:])) for row in table
        )

    def rows(self, array: Path) -> list[Any]:
        """The rows of that array which match, in order."""
        nodes = select_all(self._root, array)
        kept: Sequence[int] = range(len(nodes))
        for condition in self._conditions:
            if shared_array(array, condition.path):
                column, cells = self._column(array, condition.path)
                holds = _test(condition, column, [value for at in kept for value in cells[at]])
                kept = [at for at in kept if any(map(holds, cells[at])) != (condition.operator == "!=")]
        if self._order is not None and shared_array(array, self._order):
            column, cells = self._column(array, self._order)
            firsts = [cells[at][0] if cells[at] else None for at in kept]
            kept = [kept[at] for at in column.order(firsts, is_descending=self._is_descending)]
        return [nodes[at] for at in kept]

    def _column(self, array: Path, path: Path) -> tuple[Column, list[list[Any]]]:
        """With the path's values for each row. A path into an outer array gives all its inner rows the same."""
        if (array, path) not in self._columns:
            depth = len(shared_array(array, path))
            inner, rest = array[depth:], path[depth:]
            nodes = select_all(self._root, array[:depth])
            cells = [_flat(value_at(node, rest)) for node in nodes]
            if inner:
                cells = [cell for cell, node in zip(cells, nodes, strict=True) for _ in select_all(node, inner)]
            values = [value for cell in cells for value in cell]
            self._columns[array, path] = Column(format_path(path), values, self.warnings), cells
        return self._columns[array, path]


def _test(condition: Condition, column: Column, cells: list[Any]) -> Callable[[Any], bool]:
    """For `!=` this tests equality, and the caller negates it. `cells` are those that will be tested."""
    text = casefolded(condition.value)
    if condition.operator == "~":
        return lambda cell: cell is not None and text in casefolded(cell)
    if holds := _ORDERINGS.get(condition.operator):
        compare = column.comparison(condition.value, cells, as_text=condition.is_quoted)
        return lambda cell: (position := compare(cell)) is not None and holds(position, 0)
    if condition.is_quoted:
        return lambda cell: casefolded("" if cell is None else cell) == text
    return column.equality(condition.value)


def _names(condition: Condition, total: dict[str, str]) -> bool:
    label = label_of(list(total.values()))
    return value_at(total, condition.path[1:]) == label and casefolded(condition.value) in casefolded(label)


def shared_array(first: Path, second: Path) -> Path:
    """The deepest array that both paths are under. Empty if there is none."""
    ends = (at + 1 for at, step in enumerate(first) if step is EACH and first[: at + 1] == second[: at + 1])
    return first[: max(ends, default=0)]


def _flat(value: Any) -> list[Any]:
    return [each for child in value for each in _flat(child)] if isinstance(value, list) else [value]
