"""A column's values as things to compare. How its numbers and dates are written is judged from the whole column."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from portside.data.values import Number, cut, to_json

_CURRENCY = r"(?:[A-Z]{0,3}[$¢-¥֏฿₠-₿]|[A-Z]{3} )"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–]?) ?(?P<before>{_CURRENCY})? ?(?P<inner_sign>[-−]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ ]{0,400}[0-9])?)(?P<power>[eE][-+]?[0-9]{1,4})?(?P<last_sign>-?)"
    rf"(?P<after> ?(?:[%‰元円]|°[CF]?|{_CURRENCY})| [^\W\d][\w/]{{0,7}})?(?(open)\))"
)
# By the decimal mark.
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}'’ ][0-9]{{2,3}})*[{group}'’ ][0-9]{{3}})(?:[{mark}][0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_TIME = r"(?P<time>[ t,]+[0-9]{1,2}:.*)?"
_DATES = [
    re.compile(pattern + _TIME)
    for pattern in (
        r"(?P<year>[0-9]{4})[-/.年](?P<month>[0-9]{1,2})[-/.月](?P<day>[0-9]{1,2})日?",
        rf"{_DAY}[ -]{_MONTH}[ ,-]+(?P<year>[0-9]{{4}})",
        rf"{_MONTH} {_DAY},? (?P<year>[0-9]{{4}})",
    )
]
# The day or the month may come first.
_OPEN_DATE = re.compile(rf"([0-9]{{1,2}})([-/.])([0-9]{{1,2}})\2(?P<year>[0-9]{{4}}){_TIME}")
# Full-width letters and digits. NFKC would also turn 2² into 22.
_NARROW = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_CLOCK = re.compile(r"([0-9]{1,2})(:[0-9:.]+) ?([ap]m)?(.*)")


class Value(NamedTuple):
    # In lower case with single spaces, and a date as 2024-02-29.
    text: str
    number: Decimal | None = None
    # Its currency or unit.
    unit: str = ""


class Column:
    def __init__(self, name: str, values: Iterable[Any]) -> None:
        self.name = name
        # The ways in which it could be misread.
        self.warnings: list[str] = []
        texts = [_normalised(value) for value in {value: None for value in values if type(value) is str}]
        self._decimal_marks = self._infer_decimal_marks(texts)
        self._is_day_first = self._infer_day_first(texts)
        self._known: dict[tuple[type, str], Value] = {}

    def read(self, value: Any) -> Value:
        key = (type(value), value if isinstance(value, str) else to_json(value))
        if key not in self._known:
            self._known[key] = self._read(value, _normalised(key[1]))
        return self._known[key]

    def _read(self, value: Any, text: str) -> Value:
        if isinstance(value, Number):
            # Decimal refuses an exponent of more than 18 digits.
            return Value(text, Decimal(float(text) if re.search("[eE].{10}", text) else text))
        if amount := _AMOUNT.fullmatch(text):
            for mark in self._decimal_marks:
                if _DIGITS[mark].fullmatch(amount["digits"]):
                    digits = re.sub(f"[^0-9{mark}]", "", amount["digits"]).replace(",", ".")
                    is_negative = (
                        amount["open"] or amount["inner_sign"] or amount["last_sign"] or amount["sign"].strip("+")
                    )
                    unit = f"{amount['before'] or ''}{amount['after'] or ''}".strip()
                    return Value(
                        text.casefold(), Decimal(f"{'-' * bool(is_negative)}{digits}{amount['power'] or ''}"), unit
                    )
        return Value(self._as_date(text.casefold()))

    def _as_date(self, text: str) -> str:
        if date := _OPEN_DATE.fullmatch(text):
            day, month = (date[1], date[3]) if self._is_day_first else (date[3], date[1])
        elif date := next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None):
            day, month = date["day"], date["month"]
        else:
            return _as_time(text)
        month_number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
        return f"{date['year']}-{month_number:02}-{int(day):02} {_as_time((date['time'] or '').lstrip(' t,'))}".strip()

    def _infer_decimal_marks(self, texts: list[str]) -> str:
        """The decimal marks, the likelier first."""
        figures = [
            amount["digits"] for text in texts if ("." in text or "," in text) and (amount := _AMOUNT.fullmatch(text))
        ]
        point, comma = ({each for each in figures if _DIGITS[mark].fullmatch(each)} for mark in ".,")
        marks = ",." if len(comma) > len(point) else ".,"
        unclear = sorted(each for each in point & comma if "." in each or "," in each)
        if point - comma and comma - point:
            examples = f"{min(point - comma)} and {min(comma - point)}"
            self.warnings.append(f"{self.name} has both decimal points and decimal commas, as in {cut(examples, 80)}.")
        elif unclear and point == comma:
            taken = f"{unclear[0]} was taken as {unclear[0].replace(',', '')}, with a point as the decimal mark"
            self.warnings.append(f"{self.name} could be read in two ways: {taken}.")
        return marks

    def _infer_day_first(self, texts: list[str]) -> bool:
        """Whether the day comes first."""
        dates = list(filter(None, map(_OPEN_DATE.fullmatch, texts)))
        day_first, month_first = (any(int(date[place]) > len(_MONTHS) for date in dates) for place in (1, 3))
        unclear = [date[0] for date in dates if date[2] != "." and int(date[1]) != int(date[3])]
        if unclear and day_first == month_first:
            self.warnings.append(
                f"{self.name} could be read in two ways: {cut(unclear[0], 40)} was taken as day, then month."
            )
        return day_first or not month_first


def _normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_NARROW).split())


def _as_time(text: str) -> str:
    if not (clock := _CLOCK.fullmatch(text)):
        return text
    hour = int(clock[1]) % 12 + 12 * (clock[3] == "pm") if clock[3] else int(clock[1])
    return f"{hour:02}{clock[2]}{clock[4]}"


def casefolded(value: Any) -> str:
    """A value's text, whatever its case and spacing."""
    return _normalised(value if isinstance(value, str) else to_json(value)).casefold()
