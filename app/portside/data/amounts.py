"""Numbers as people write them: with group marks, a scale such as K, and a currency or a unit."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from decimal import Context, Decimal
from functools import cache
from typing import Any, NamedTuple

from portside.data.values import cut

# A spreadsheet's precision. Rounding to it drops the noise of floats and of converted units.
ROUNDED = Context(prec=15)
# The languages whose scales and month names are read.
LOCALES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "sv", "ru", "zh", "zh_Hant", "ja", "ko")

CURRENCY_SIGN = r"[A-Z]{0,3}[$¢-¥֏฿₠-₿]"
_PREFIX = rf"{CURRENCY_SIGN}|[A-Z]{{3}} ?|Rs\.?|kr\.?|лв\.?|zł"
_WORD = r"(?:[^\W\d]{1,12}\.?|°[CF]?)"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–]?) ?(?P<before>{_PREFIX})? ?(?P<inner_sign>[-−]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ ]{0,400}[0-9])?)(?P<power>[eE][-+]?[0-9]{1,4})?(?:[.,]-|(?P<last_sign>-?))"
    rf"(?: ?(?P<first>{_WORD}))??(?: ?(?P<last>(?:[%‰]|{CURRENCY_SIGN}|(?<![^\W\d]){_WORD})?(?:/{_WORD})?))(?(open)\))"
)
# By the decimal mark.
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}'’ ][0-9]{{2,3}})*[{group}'’ ][0-9]{{3}})(?:[{mark}][0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_TO_DECIMAL = {".": str.maketrans("", "", ",'’ "), ",": str.maketrans(",", ".", ".'’ ")}
# Such as "1h 54m" or "5 ft 10 in".
_PART = re.compile(r"([0-9]{1,9}) ?([a-z]{1,7}),? ?")
_COMPOUND = re.compile(f"(?:{_PART.pattern}){{2,4}}")
_SCALES = {"k": 3, "m": 6, "mn": 6, "g": 9, "b": 9, "bn": 9, "t": 12, "tn": 12}
_SCALES |= {"thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12}
_ORDINALS = ("st", "nd", "rd", "th")
_TIME_UNITS = frozenset({"s", "h", "d", "hr", "hrs"})
_BYTES = re.compile(r"([kmgtp])(i?)b", re.IGNORECASE)
_METRIC = re.compile(r"k[gm]s?|[mc][lmg]|oz|lbs?", re.IGNORECASE)


class Amount(NamedTuple):
    number: Decimal
    unit: str = ""


class AmountParser:
    """Reads the texts of one column, which together settle the decimal mark and what "m" or "B" means."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._matches = {text: _AMOUNT.fullmatch(text) for text in texts if not _is_integer(text)}
        found = [match for match in self._matches.values() if match]
        self._suffixes = {match["first"] or match["last"] for match in found}
        self._suffixes |= {
            unit
            for text, match in self._matches.items()
            if not match and _COMPOUND.fullmatch(text)
            for _, unit in _PART.findall(text)
        }
        marked = {digits for match in found if "." in (digits := match["digits"]) or "," in digits}
        point, comma = (set(filter(_DIGITS[mark].fullmatch, marked)) for mark in ".,")
        self.has_decimal_comma = len(comma) > len(point)
        self._units: dict[tuple[str | None, ...], tuple[int, str] | None] = {}
        # The end of a sentence about the column.
        self.ambiguity = ""
        if point - comma and comma - point:
            examples = cut(f"{min(point - comma)} and {min(comma - point)}", 80)
            self.ambiguity = f"has both decimal points and decimal commas, as in {examples}"
        elif point and point == comma:
            taken = f"{min(point)} was taken as {min(point).replace(',', '')}"
            self.ambiguity = f"could be read in two ways: {taken}, with a point as the decimal mark"

    def parse(self, text: str, marks: str = "") -> Amount | None:
        """`marks` are the decimal marks to try, if not the column's."""
        if _is_integer(text):
            return Amount(Decimal(text))
        if not (match := self._matches[text] if text in self._matches else _AMOUNT.fullmatch(text)):
            return self._compound(text) if _COMPOUND.fullmatch(text) else None
        words = match.group("before", "first", "last")
        if words not in self._units:
            self._units[words] = self._scale_and_unit(*(word or "" for word in words))
        if not (scaled := self._units[words]):
            return None
        for mark in marks or (",." if self.has_decimal_comma else ".,"):
            if _DIGITS[mark].fullmatch(match["digits"]):
                is_negative = match["open"] or match["inner_sign"] or match["last_sign"] or match["sign"].strip("+")
                power = int((match["power"] or "e0")[1:]) + scaled[0]
                digits = match["digits"].translate(_TO_DECIMAL[mark])
                return Amount(Decimal(f"{'-' if is_negative else ''}{digits}e{power}"), scaled[1])
        return None

    def _scale_and_unit(self, before: str, first: str, last: str) -> tuple[int, str] | None:
        if before.strip().isalpha() and before.isupper() and not _is_currency_code(before.strip()):
            return None
        if first and not last.startswith("/"):
            power = _scale(first)
            return (power, before.strip() + last) if power else None
        word, per = (first, last) if first else (last.partition("/")[0], "".join(last.partition("/")[1:]))
        if (power := _scale(word)) and (before or (not per and self._is_scale(word))):
            return power, before.strip() + per
        if word in _ORDINALS:
            return 0, ""
        return 0, before.strip() + self._unit(word) + per

    def _is_scale(self, word: str) -> bool:
        """The letters m, g, t and B are also metres or minutes, grams, tonnes and bytes."""
        if word == "B":
            return not any(map(_BYTES.fullmatch, self._suffixes))
        if word in ("m", "b", "t", "T", "G"):
            return any(suffix in ("k", "K", "M", "bn") for suffix in self._suffixes)
        return word != "g"

    def _unit(self, word: str) -> str:
        return "min" if word == "m" and self._suffixes & _TIME_UNITS else word.rstrip(".")

    def _compound(self, text: str) -> Amount | None:
        parts = [Amount(Decimal(digits), self._unit(unit)) for digits, unit in _PART.findall(text)]
        convert = converter([part.unit for part in reversed(parts)])
        return Amount(sum(map(convert, parts), Decimal()), parts[-1].unit) if convert else None


def converter(units: Collection[str]) -> Callable[[Amount], Decimal] | None:
    """A function that gives amounts of these units in the first of them, or None if they cannot be compared."""
    if len({unit.casefold().removesuffix("s") if len(unit) > 3 else unit for unit in units}) < 2:
        return lambda amount: amount.number
    dimension, factor, zero = _in_base_units(next(iter(units)))
    scales = {"": (factor, zero)}
    for unit in units:
        other, *scale = _in_base_units(unit)
        if other != dimension:
            return None
        scales[unit] = (scale[0], scale[1])

    def convert(amount: Amount) -> Decimal:
        own_factor, own_zero = scales[amount.unit]
        return ROUNDED.divide(amount.number * own_factor + own_zero - zero, factor)

    return convert


def _is_integer(text: str) -> bool:
    return text.isdecimal() and text.isascii()


def _scale(word: str) -> int:
    """The power of ten that the word stands for, or 0."""
    word = word.casefold().rstrip(".")
    is_foreign = len(word) > 2 or not word.isascii()
    return _SCALES.get(word) or (_foreign_scales().get(word, 0) if is_foreign else 0)


@cache
def _foreign_scales() -> dict[str, int]:
    from babel.numbers import format_compact_decimal

    scales: dict[str, set[int]] = {}
    for locale in LOCALES:
        for power in range(3, 13):
            parts = re.fullmatch(r"2\s?(\D+?)\.?", format_compact_decimal(2 * 10**power, locale=locale))
            scales.setdefault(parts[1].casefold() if parts else "", set()).add(power)
    # "mil" is a thousand in Spanish, but a million in English.
    return {word: powers.pop() for word, powers in scales.items() if len(powers) == 1 and word not in ("", "mil")}


def _is_currency_code(word: str) -> bool:
    from babel.numbers import is_currency

    return is_currency(word)


def _in_base_units(unit: str) -> tuple[str, Decimal, Decimal]:
    """Its dimension, the size of one of it, and where its zero lies. A currency or an unknown unit is a dimension."""
    from babel.numbers import get_currency_symbol
    from pint import PintError

    if _is_currency_code(unit) or re.search(CURRENCY_SIGN, unit):
        return get_currency_symbol(unit, "en").replace("US$", "$"), Decimal(1), Decimal()
    if size := _BYTES.fullmatch(unit):
        unit = f"{size[1].upper()}{size[2].lower()}B".replace("KB", "kB")
    elif _METRIC.fullmatch(unit):
        unit = unit.lower()
    for spelling in (unit, unit.lower()):
        # Pint's parser has many ways to refuse a word that is no unit.
        with suppress(PintError, ValueError, TypeError, AssertionError, ArithmeticError):
            zero, one = (_registry().Quantity(Decimal(each), spelling).to_root_units() for each in (0, 1))
            return str(one.units), Decimal(one.magnitude - zero.magnitude), Decimal(zero.magnitude)
    return unit.casefold().removesuffix("s"), Decimal(1), Decimal()


@cache
def _registry() -> Any:
    """It takes half a second to load, so only a column of several units does."""
    from pint import UnitRegistry

    return UnitRegistry(non_int_type=Decimal)
