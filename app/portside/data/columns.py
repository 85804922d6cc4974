"""A column's type, settled once from all its cells, and the comparisons and the order that follow from it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from portside.api.errors import InvalidRequestError
from portside.data.amounts import ROUNDED, Amount, AmountParser, converter
from portside.data.dates import DateParser, Period, has_day, is_ambiguous, months, time_of_day
from portside.data.values import Number, TypedText, cut, to_json

# Whether a cell is below (-1), at (0) or above (1) a value. None if they cannot be compared.
Comparison = Callable[[Any], int | None]

# A column is taken for text if none of this many different cells is a date. Trying one is slow.
_DATE_SAMPLE = 200
# Full-width letters and digits. NFKC would also turn 2² into 22.
_NARROW = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_DIGIT = re.compile("[0-9]")
_MAY_BE_TYPED = re.compile("[0-9]| ago$|day$|morrow$")
_YEAR = re.compile("[12][0-9]{3}")
_LETTERS = re.compile(r"\w+")


class _Types(NamedTuple):
    # The value of each different text that has the column's type.
    values: dict[str, Amount] | dict[str, Period]
    is_dates: bool
    # Whether at least half of the different cells have that type.
    is_typed: bool
    amounts: AmountParser
    dates: DateParser
    ambiguity: str


class Column:
    def __init__(self, name: str, cells: Sequence[Any], warnings: list[str]) -> None:
        self.name = name
        self._cells = cells
        self._warnings = warnings

    @cached_property
    def _types(self) -> _Types:
        texts = {cell: normalised(cell) for cell in dict.fromkeys(self._cells_of(str)) if cell}
        figures = {cell: text for cell, text in texts.items() if _MAY_BE_TYPED.search(text)}
        stored = set(self._cells_of(TypedText))
        amounts = AmountParser([*figures.values(), *map(normalised, stored)])
        if stored:
            amounts.ambiguity = AmountParser(figures.values()).ambiguity
        numbers = {cell: amount for cell, text in figures.items() if (amount := amounts.parse(text))}
        # "3 May" is also an amount with a unit.
        others = {cell: text for cell, text in figures.items() if cell not in numbers or numbers[cell].unit}
        sample = list(others.values())[:: len(others) // _DATE_SAMPLE + 1]
        dates = DateParser(others.values() if any(map(DateParser(sample).parse, sample)) else ())
        periods = {cell: period for cell, text in others.items() if dates.has_texts and (period := dates.parse(text))}
        stored_dates = sum(not isinstance(cell.value, Decimal) for cell in stored)
        stored_numbers = len(stored) - stored_dates + len(set(self._cells_of(Number)))
        years = {cell: _year(text) for cell, text in figures.items() if cell in numbers and _YEAR.fullmatch(text)}
        date_count = len(periods) + stored_dates
        number_count = len(numbers.keys() - periods.keys()) + stored_numbers
        count = len(texts) + stored_dates + stored_numbers
        if date_count and date_count >= max(number_count - len(years), count / 4):
            return _Types(
                periods | years, True, 2 * (date_count + len(years)) >= count, amounts, dates, dates.ambiguity
            )
        if 2 * number_count < count or _are_codes(numbers):
            # In a column of text, "12 Monkeys" is no amount.
            numbers = {cell: amount for cell, amount in numbers.items() if not amount.unit[:1].isalpha()}
            number_count = len(numbers) + stored_numbers
        return _Types(numbers, False, 2 * number_count >= count > 0, amounts, dates, amounts.ambiguity)

    def _cells_of(self, kind: type) -> list[Any]:
        return [cell for cell in self._cells if type(cell) is kind]

    def value(self, cell: Any) -> Any:
        """Its `Amount` or its `Period`, whichever the column holds, or None."""
        types = self._types
        if type(cell) is str:
            return types.values.get(cell)
        if isinstance(cell, TypedText) and isinstance(cell.value, Decimal) != types.is_dates:
            return self._stored(cell, cell.value)
        if isinstance(cell, Number) and not types.is_dates:
            # Decimal refuses an exponent of more than 18 digits.
            return Amount(Decimal(float(cell) if len(cell) > 11 and re.search("[eE].{10}", cell) else cell))
        return None

    def _stored(self, text: str, value: Decimal | date | time | timedelta) -> Amount | Period:
        match value:
            case Decimal():
                shown = self._types.amounts.parse(normalised(text))
                unit = shown.unit if shown else ""
                return Amount(ROUNDED.multiply(value, 100 if unit == "%" else 1), unit)
            case datetime():
                return Period.at(value)
            case date():
                return Period.at(datetime.combine(value, time()))
            case time():
                return time_of_day(datetime.combine(date.min, value) - datetime.min)
            case _:
                return time_of_day(value)

    def equality(self, literal: str) -> Callable[[Any], bool]:
        text = casefolded(literal)
        wanted = self._literal(literal) if _DIGIT.search(text) else None
        if wanted is None:
            self._warn_of_punctuation(text)
            return lambda cell: casefolded(cell) == text
        self._warn(self._types.ambiguity)
        if isinstance(wanted, Period):
            compare = self._period_comparison(wanted, self._cells)
            return lambda cell: compare(cell) == 0
        units = self._units(self._cells)
        if not wanted.unit and len(units) > 1 and converter(units):
            self._amount_comparison(wanted, self._cells)
        converters = {unit: converter([wanted.unit or unit, unit or wanted.unit]) for unit in ("", *units)}

        def is_equal(cell: Any) -> bool:
            amount = self.value(cell)
            convert = converters[amount.unit] if amount else None
            return convert is not None and convert(amount) == wanted.number

        if rounded := next((c for c in self._cells_of(TypedText) if casefolded(c) == text and not is_equal(c)), None):
            self._warn(f'also shows "{rounded}" for the stored value {rounded.value}, which is not equal')
        return is_equal

    def comparison(self, literal: str, cells: Sequence[Any], *, as_text: bool) -> Comparison:
        """`cells` are those that will be compared."""
        wanted = self._literal(literal)
        self._warn_of_untyped(cells)
        if isinstance(wanted, Period):
            return self._period_comparison(wanted, cells)
        if wanted:
            return self._amount_comparison(wanted, cells)
        if self._types.is_typed and not as_text:
            kind, example = ("dates", "2024-02-29") if self._types.is_dates else ("numbers", "9")
            raise InvalidRequestError(
                f'where: {self.name} holds {kind}, and "{cut(literal, 100)}" is none. '
                f'Write, for example, "{self.name} > {example}".'
            )
        if _DIGIT.search(literal) and not as_text and not all(map(is_empty, cells)):
            self._warn("holds no numbers or dates, so it was compared as text")
        key = _collated(literal)
        return lambda cell: None if is_empty(cell) else _sign(_collated(cell), key)

    def order(self, cells: Sequence[Any], *, is_descending: bool) -> list[int]:
        """The positions of the cells: numbers or dates, then other text, then empty cells, in either direction."""
        self._warn_of_untyped(cells)
        values = {at: value for at, value in enumerate(map(self.value, cells)) if value}
        keys: dict[int, Any]
        if self._types.is_dates:
            self._warn_of_zones(values.values())
            keys = {at: period.utc for at, period in values.items()}
        else:
            convert = self._converter("sort", values.values())
            keys = {at: convert(amount) for at, amount in values.items()}
        texts = {at: _collated(cell) for at, cell in enumerate(cells) if at not in keys and not is_empty(cell)}
        return [
            *sorted(keys, key=keys.__getitem__, reverse=is_descending),
            *sorted(texts, key=texts.__getitem__, reverse=is_descending),
            *(at for at in range(len(cells)) if at not in keys and at not in texts),
        ]

    def _literal(self, literal: str) -> Amount | Period | None:
        """A condition's value, in the column's type."""
        types, text = self._types, normalised(literal)
        if types.is_dates:
            period = _year(text) if _YEAR.fullmatch(text) else types.dates.parse(text)
            if period and is_ambiguous(text) and not types.dates.knows_order and not types.ambiguity:
                self._warn(f"does not show how to read {text}, so it was taken as day, then month")
            sample = next(filter(None, map(self.value, self._cells)))
            return period if period and has_day(period) == has_day(sample) else None
        if not any(map(self.value, self._cells)):
            return None
        if literal in types.values:
            return types.values[literal]
        amount = types.amounts.parse(text)
        with_point, with_comma = (types.amounts.parse(text, mark) for mark in ".,")
        if types.amounts.has_decimal_comma and with_point and with_comma and with_point != with_comma:
            smaller, amount = sorted((with_point, with_comma), key=lambda each: abs(each.number))
            readings = f"{amount.number.normalize():f}, not {smaller.number.normalize():f}"
            self._warn(f"has decimal commas, so {text} could be read in two ways. It was taken as {readings}")
        is_fraction = amount and not amount.unit and 0 < abs(amount.number) < 1
        if amount and is_fraction and any(cell.endswith("%") for cell in self._cells_of(TypedText)):
            amount = Amount(amount.number * 100, "%")
            self._warn(f"stores its percentages as fractions, so {text} was taken as {amount.number.normalize():f}%")
        return amount

    def _amount_comparison(self, wanted: Amount, cells: Sequence[Any]) -> Comparison:
        amounts = list(filter(None, map(self.value, cells)))
        if wanted.unit and amounts and not any(amount.unit for amount in amounts):
            self._warn(f'has no unit, so the "{wanted.unit}" of the condition was ignored')
        convert = self._converter("where", [wanted, *amounts])
        number = convert(wanted)
        return lambda cell: _sign(convert(amount), number) if (amount := self.value(cell)) else None

    def _period_comparison(self, wanted: Period, cells: Sequence[Any]) -> Comparison:
        """A value without a zone is compared with the date and the time that each cell shows."""

        def position(moment: datetime) -> int:
            moment += wanted.offset or timedelta()
            return 0 if wanted.start <= moment < wanted.end else _sign(moment, wanted.start)

        periods = list(filter(None, map(self.value, cells)))
        if wanted.offset is not None:
            self._warn_of_zones([wanted, *periods])
            return lambda cell: position(period.utc) if (period := self.value(cell)) else None
        has_many_zones = len({period.offset for period in periods}) > 1
        if has_many_zones and any(position(period.start) != position(period.utc) for period in periods):
            self._warn(
                "has several time zones, and each cell was compared in its own. To use one, give it, as in 10:00Z"
            )
        return lambda cell: position(period.start) if (period := self.value(cell)) else None

    def _units(self, cells: Iterable[Any]) -> list[str]:
        return list(dict.fromkeys(amount.unit for amount in map(self.value, cells) if amount and amount.unit))

    def _converter(self, argument: str, amounts: Iterable[Amount]) -> Callable[[Amount], Decimal]:
        """Zero needs no unit."""
        examples = {amount.unit: amount for amount in amounts if amount.unit or amount.number}
        units = [unit for unit in examples if unit]
        names = ", ".join(units[:5])
        if not (convert := converter(units)):
            raise InvalidRequestError(
                f"{argument}: the units of {self.name} cannot be compared ({names}). "
                f'Keep the rows of one unit with a condition such as "{self.name} ~ {units[-1]}", and use that unit.'
            )
        if "" in examples and len({convert(Amount(Decimal(1), unit)) for unit in units}) > 1:
            bare = f"{examples[''].number.normalize():f}"
            raise InvalidRequestError(
                f"{argument}: {self.name} has several units ({names}), and {cut(bare, 40)} has none. "
                f'Give a condition its unit, as in "{self.name} > 9 {units[0]}", or leave such rows out.'
            )
        return convert

    def _warn(self, problem: str) -> None:
        if problem:
            self._warnings.append(f"{self.name} {problem}.")

    def _warn_of_untyped(self, cells: Sequence[Any]) -> None:
        self._warn(self._types.ambiguity)
        untyped = [cell for cell in cells if not self.value(cell) and not is_empty(cell)]
        figures = [cell for cell in untyped[:20] if isinstance(cell, str) and re.match(r"\W{0,2}[0-9]", cell)]
        if untyped and any(map(self.value, self._cells)):
            kind, example = "dates" if self._types.is_dates else "numbers", cut(casefolded(untyped[0]), 40)
            self._warnings.append(f'{len(untyped):,} value(s) of {self.name} are not {kind}, such as "{example}".')
        elif 2 * len(figures) > len(untyped[:20]):
            self._warn(f'was ordered as text, since "{cut(figures[0], 40)}" is no number or date')

    def _warn_of_zones(self, periods: Iterable[Period]) -> None:
        if len({period.offset is None for period in periods if period.start == period.end}) > 1:
            self._warn("was compared across times with and without a zone. Those without were taken as UTC")

    def _warn_of_punctuation(self, text: str) -> None:
        """A value such as "north." beside "north" would drop out silently."""
        if letters := _LETTERS.findall(text):
            texts = set(map(casefolded, set(self._cells_of(str)))) - {text}
            near = sorted(each for each in texts if letters[0] in each and _LETTERS.findall(each) == letters)
            self._warn(f'also has "{cut(near[0], 40)}", which is not equal' if near else "")


def is_empty(cell: Any) -> bool:
    return cell is None or cell == ""


def normalised(text: str) -> str:
    return " ".join((text if text.isascii() else unicodedata.normalize("NFC", text).translate(_NARROW)).split())


def casefolded(cell: Any) -> str:
    """A cell's text, whatever its case and spacing."""
    return normalised(cell if isinstance(cell, str) else to_json(cell)).casefold()


def _collated(cell: Any) -> str:
    """With its accents split off, É sorts beside E."""
    return unicodedata.normalize("NFD", casefolded(cell))


def _sign(first: Any, second: Any) -> int:
    return int(first > second) - int(first < second)


def _year(text: str) -> Period:
    return months(datetime(int(text), 1, 1), 12)


def _are_codes(amounts: dict[str, Amount]) -> bool:
    """Such as the seats 12A and 7C."""
    letters = {text[-1] for text in amounts if not text.isdigit()}
    return all(re.fullmatch("[0-9]+[A-Z]?", text) for text in amounts) and len(letters - set("KMGBT")) > 1
