"""`where` and `sort`: which rows, and in which order."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from portside.api.errors import InvalidRequestError
from portside.data.columns import Column, Value, casefolded
from portside.data.paths import EACH, Path, format_path, resolve, select_all, value_at
from portside.data.structure import unknown_path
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
_LETTERS = re.compile(r"\w+")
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
        self._conditions = [Condition.parse(check_condition(text), root) for text in where]
        self._order: Path | None = None
        sort = sort.strip()
        self._is_descending = sort.startswith("-")
        if sort:
            self._order = resolve(name := sort.removeprefix("-"), root)
            if self._order is None:
                raise unknown_path("sort", name, root)
        self.paths = [each.path for each in self._conditions] + ([] if self._order is None else [self._order])
        self.warnings: list[str] = []
        self._columns: dict[Path, Column] = {}

    def rows(self, array: Path) -> list[Any]:
        """The rows of that array which match, in order."""
        nodes = select_all(self._root, array)
        kept: Sequence[int] = range(len(nodes))
        for condition in self._conditions:
            if shared_array(array, condition.path):
                cells = self._cells(array, condition.path)
                holds = self._test(condition, [value for cell in cells for value in cell])
                kept = [at for at in kept if any(map(holds, cells[at])) != (condition.operator == "!=")]
        if self._order is not None and shared_array(array, self._order):
            cells = self._cells(array, self._order)
            kept = self._sorted(self._order, kept, [cell[0] if cell else None for cell in cells])
        return [nodes[at] for at in kept]

    def _cells(self, array: Path, path: Path) -> list[list[Any]]:
        """The path's values for each row. A path into an outer array gives all its inner rows the same."""
        depth = len(shared_array(array, path))
        cells, inner, rest = [], array[depth:], path[depth:]
        for node in select_all(self._root, array[:depth]):
            cells += [_flat(value_at(node, rest))] * (len(select_all(node, inner)) if inner else 1)
        return cells

    def _column(self, path: Path, values: list[Any]) -> Column:
        if path not in self._columns:
            self._columns[path] = Column(format_path(path), values)
        return self._columns[path]

    def _test(self, condition: Condition, values: list[Any]) -> Callable[[Any], bool]:
        """For `!=` this tests equality, and the caller negates it."""
        if condition.operator == "~":
            part = casefolded(condition.value)
            return lambda value: value is not None and part in casefolded(value)
        if condition.is_quoted and condition.operator not in _ORDERINGS:
            whole = casefolded(condition.value)
            return lambda value: casefolded("" if value is None else value) == whole
        column = self._column(condition.path, values)
        wanted = column.read(condition.value)
        if condition.operator not in _ORDERINGS:
            self.warnings += [*column.warnings, *_near_misses(column, values, wanted)]
            return lambda value: _are_equal(column.read(value), wanted)
        compare = _ORDERINGS[condition.operator]
        numbers, others = self._count_numbers(column, values)
        if wanted.number is not None and numbers:
            return lambda value: (number := column.read(value).number) is not None and compare(number, wanted.number)
        if numbers > others and not condition.is_quoted:
            raise InvalidRequestError(
                f'where: {column.name} holds numbers, and "{cut(condition.value, 100)}" is none. '
                f'Write, for example, "{column.name} {condition.operator} 9".'
            )
        if wanted.number is not None and others:
            self.warnings.append(f"{column.name} holds no numbers, so it was compared as text.")
        return lambda value: not _is_empty(value) and compare(column.read(value).text, wanted.text)

    def _sorted(self, path: Path, rows: Sequence[int], values: list[Any]) -> list[int]:
        """Numbers, then other text, then empty cells, in either direction."""
        column = self._column(path, values)
        self._count_numbers(column, values)
        read = {at: column.read(values[at]) for at in rows if not _is_empty(values[at])}
        numbers = {at: value.number for at, value in read.items() if value.number is not None}
        texts = {at: value.text for at, value in read.items() if value.number is None}
        return [
            *sorted(numbers, key=numbers.__getitem__, reverse=self._is_descending),
            *sorted(texts, key=texts.__getitem__, reverse=self._is_descending),
            *(at for at in rows if at not in read),
        ]

    def _count_numbers(self, column: Column, values: list[Any]) -> tuple[int, int]:
        """How many of the values are numbers and how many are not. Warns of what may make their order wrong."""
        read = [column.read(value) for value in values if not _is_empty(value)]
        others = [value.text for value in read if value.number is None]
        self.warnings += column.warnings
        if others and len(others) < len(read):
            example = cut(others[0], 40)
            self.warnings.append(f'{len(others):,} value(s) of {column.name} are not numbers, such as "{example}".')
        if len(units := sorted({value.unit for value in read} - {""})) > 1:
            self.warnings.append(f"{column.name} mixes units ({', '.join(units[:5])}). Only its figures were compared.")
        return len(read) - len(others), len(others)


def shared_array(first: Path, second: Path) -> Path:
    """The deepest array that both paths are under. Empty if there is none."""
    ends = (at + 1 for at, step in enumerate(first) if step is EACH and first[: at + 1] == second[: at + 1])
    return first[: max(ends, default=0)]


def _flat(value: Any) -> list[Any]:
    return [each for child in value for each in _flat(child)] if isinstance(value, list) else [value]


def _is_empty(value: Any) -> bool:
    return value is None or value == ""


def _near_misses(column: Column, values: list[Any], wanted: Value) -> list[str]:
    """Values such as "north." beside "north" would drop out without a word."""
    letters = _LETTERS.findall(wanted.text)
    if wanted.number is not None or not letters:
        return []
    texts = {column.read(value).text for value in values} - {wanted.text}
    near = sorted(text for text in texts if _LETTERS.findall(text) == letters)
    return [f'{column.name} also has "{cut(text, 40)}", which is not equal.' for text in near[:1]]


def _are_equal(value: Value, wanted: Value) -> bool:
    if value.number is None or wanted.number is None:
        return value.text == wanted.text
    return value.number == wanted.number and (value.unit == wanted.unit or not (value.unit and wanted.unit))
