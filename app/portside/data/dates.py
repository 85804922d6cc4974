"""Dates and times as people write them. Each is a period: a day is the whole day, and a time is an instant."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from dateutil.parser import parser, parserinfo
from dateutil.relativedelta import relativedelta

from portside.data.amounts import LOCALES
from portside.data.values import cut

MAX_DATE_CHARS = 80

_DAY = timedelta(days=1)
# A time without a date is put on this day.
_NO_DAY = datetime(2, 1, 1)
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?P<time>[T ][0-9]{2}:[0-9:.]+(?:Z|[-+][0-9:]+)?)?")
_TIME = re.compile(
    r"(?:^|,? (?:at |um |à |- )?|(?<=[0-9])t)(?P<hour>[0-9]{1,2})"
    r"(?::(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?|(?= ?[ap]\.?m))(?: ?(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>[a-z]{1,4})? ?(?:(?P<sign>[-+−])(?P<hours>[0-9]{1,2}):?(?P<minutes>[0-9]{2})?)?(?: \([a-z ]+\))?"
    r"(?P<year> [0-9]{4})?$"
)
# Hours from UTC. Names with two common meanings, such as IST, are left out.
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "msk": 3}
_ZONES |= {"sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13}
_YEAR_FIRST = re.compile(
    r"(?P<year>[12][0-9]{3})(?:[-/.]|[年년] ?)([0-9]{1,2})(?:(?:[-/.]|[月월] ?)([0-9]{1,2})[日일]?|[月월])?"
)
_MONTH_FIRST = re.compile(r"([0-9]{1,2})[-/](?P<year>[12][0-9]{3})")
_QUARTER = re.compile(r"q([1-4])[-/ ]?([0-9]{4})|([0-9]{4})[-/ ]?q([1-4])")
# With points and a short year it needs two digits in each part, or it is a version such as 1.2.10.
_THREE_NUMBERS = re.compile(
    r"(?:[^\W\d]{2,9},? )?(?=[^.]*$|.*[0-9]{4}|[0-9.]{8})([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{4}|[0-9]{2})"
)
# Where the year, the month and the day stand.
_DAY_FIRST, _MONTH_THEN_DAY, _SHORT_YEAR_FIRST = (2, 1, 0), (2, 0, 1), (0, 1, 2)
_HALF_DAY = re.compile(r"[0-9] ?[ap]\.?m\b")
_AGO = re.compile(r"([0-9]{1,3}|an? ) ?(s|sec|second|m|min|minute|h|hr|hour|d|day|w|week|mo|month|y|yr|year)s? ago")
_UNITS = ("seconds", "minutes", "hours", "days", "weeks", "months", "years")
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_WORDS = re.compile(r"[^\W\d]+")
_FILLERS = frozenset({"st", "nd", "rd", "th", "of", "de", "er", "г"})
_ENGLISH = parserinfo()
_PARSER = parser(_ENGLISH)


class Period(NamedTuple):
    # As written, without its zone.
    start: datetime
    # The first moment after it. For an instant it is `start`.
    end: datetime
    offset: timedelta | None = None

    @property
    def utc(self) -> datetime:
        return self.start - self.offset if self.offset else self.start

    @classmethod
    def at(cls, moment: datetime) -> "Period":
        naive = moment.replace(tzinfo=None)
        return cls(naive, naive, moment.utcoffset())


class DateParser:
    """Reads the texts of one column, which together settle whether the day comes before the month."""

    def __init__(self, texts: Collection[str]) -> None:
        split = [_split(text) for text in texts if len(text) <= MAX_DATE_CHARS and not _ISO.fullmatch(text)]
        self.has_texts = bool(texts)
        triples = [match for day in {day for day, _ in split} if (match := _THREE_NUMBERS.fullmatch(day))]
        orders = (_DAY_FIRST, _MONTH_THEN_DAY, _SHORT_YEAR_FIRST)
        valid = {order: sum(bool(_from_numbers(each, order)) for each in triples) for order in orders}
        self._orders = sorted(orders, key=lambda order: -valid[order])
        self.knows_order = valid[_DAY_FIRST] != valid[_MONTH_THEN_DAY]
        # The end of a sentence about the column.
        self.ambiguity = ""
        unclear = sorted(each[0] for each in triples if is_ambiguous(each[0]))
        if unclear and not (self.knows_order and valid[self._orders[0]] == len(triples)):
            taken = "month, then day" if self._orders[0] == _MONTH_THEN_DAY else "day, then month"
            self.ambiguity = f"could be read in two ways: {cut(unclear[0], 40)} was taken as {taken}"
        # Beside 1:02:03, 12:30 is minutes and seconds.
        times = [time for day, time in split if time and not day]
        self._are_durations = any(time["second"] for time in times) and not any(time["half"] for time in times)
        if self._are_durations and (short := next((time[0] for time in times if not time["second"]), None)):
            self.ambiguity = f"could be read in two ways: {short} was taken as minutes and seconds"
        self._now = datetime.now()

    def parse(self, text: str) -> Period | None:
        if len(text) > MAX_DATE_CHARS:
            return None
        with suppress(ValueError, OverflowError):
            if iso := _ISO.fullmatch(text):
                moment = datetime.fromisoformat(text)
                period = Period.at(moment) if iso["time"] else Period(moment, moment + _DAY)
            else:
                day, time = _split(text)
                if not (found := self._day(day) if day or not time else Period(_NO_DAY, _NO_DAY)):
                    return None
                period = self._at(found.start, time) if time else found
            # A time at the edge of the calendar has no UTC.
            return period if period.utc else None
        return None

    def _day(self, text: str) -> Period | None:
        if numbers := _THREE_NUMBERS.fullmatch(text):
            return next(filter(None, (_from_numbers(numbers, order) for order in self._orders)), None)
        if ago := _AGO.fullmatch(text):
            count = int(ago[1]) if ago[1].isdigit() else 1
            unit = next(unit for unit in _UNITS if unit.startswith(ago[2].removesuffix("r")))
            return Period.at(self._now - relativedelta(**{unit: count}))  # type: ignore[arg-type]
        if text in _NAMED_DAYS:
            start = datetime.combine(self._now, datetime.min.time()) + _NAMED_DAYS[text] * _DAY
            return Period(start, start + _DAY)
        if numbers := _YEAR_FIRST.fullmatch(text):
            start = datetime(int(numbers["year"]), int(numbers[2]), int(numbers[3] or 1))
            return Period(start, start + _DAY) if numbers[3] else months(start, 1)
        if numbers := _MONTH_FIRST.fullmatch(text):
            return months(datetime(int(numbers["year"]), int(numbers[1]), 1), 1)
        if quarter := _QUARTER.fullmatch(text):
            return months(datetime(int(quarter[2] or quarter[3]), 3 * int(quarter[1] or quarter[4]) - 2, 1), 3)
        period, has_year = _from_words(text)
        if period and not has_year and not self.ambiguity:
            self.ambiguity = f'has dates without a year, such as "{text}", which were taken as of this year'
        return period

    def _at(self, day: datetime, time: re.Match[str]) -> Period:
        hour, minute, second = int(time["hour"]), int(time["minute"] or 0), float(time["second"] or 0)
        if time["half"]:
            hour = hour % 12 + 12 * (time["half"] == "p")
        elif day == _NO_DAY and self._are_durations and not time["second"]:
            hour, minute, second = 0, hour, minute
        offset = None
        if time["sign"]:
            offset = timedelta(hours=int(time["hours"]), minutes=int(time["minutes"] or 0))
            offset = offset if time["sign"] == "+" else -offset
        elif time["zone"] not in (None, "uhr", "h"):
            if time["zone"] not in _ZONES:
                raise ValueError(time["zone"])
            offset = timedelta(hours=_ZONES[time["zone"]])
        moment = day + timedelta(hours=hour, minutes=minute, seconds=second)
        return Period(moment, moment, offset)


def months(start: datetime, count: int) -> Period:
    return Period(start, start + relativedelta(months=count))


def has_day(period: Period) -> bool:
    return period.start.year != _NO_DAY.year


def time_of_day(since_midnight: timedelta) -> Period:
    return Period.at(_NO_DAY + since_midnight)


def is_ambiguous(text: str) -> bool:
    """Whether its day and month could change places. With points, the day always comes first."""
    numbers = _THREE_NUMBERS.match(text)
    if not numbers or "." in numbers[0]:
        return False
    return int(numbers[1]) != int(numbers[2]) and max(int(numbers[1]), int(numbers[2])) <= 12


def _split(text: str) -> tuple[str, re.Match[str] | None]:
    """The date in lower case, and the time that follows it."""
    text = text.lower()
    time = _TIME.search(text) if ":" in text or _HALF_DAY.search(text) else None
    return (text[: time.start()] + (time["year"] or ""), time) if time else (text, None)


def _from_numbers(numbers: re.Match[str], order: tuple[int, int, int]) -> Period | None:
    year, month, day = (numbers[at + 1] for at in order)
    with suppress(ValueError, OverflowError):
        start = datetime(_ENGLISH.convertyear(int(year), len(year) > 2), int(month), int(day))
        return Period(start, start + _DAY)
    return None


@lru_cache(maxsize=50_000)
def _from_words(text: str) -> tuple[Period | None, bool]:
    """A date with its month's name, and whether it has a year."""
    numbers = re.findall("[0-9]+", text)
    if not 0 < len(numbers) < 3 or any(len(number) not in (1, 2, 4) for number in numbers):
        return None, False
    words = [word for word in _WORDS.findall(text) if word not in _FILLERS]
    # Any word before the month is a weekday.
    if not 0 < len(words) < 3 or (words[1:] and _ENGLISH.weekday(words[0]) is None and words[0] not in _names()):
        return None, False
    if not (month := _ENGLISH.month(words[-1]) or _names().get(words[-1])):
        return None, False
    # Spreadsheets write January 2024 as Jan-24.
    if not numbers[1:] and (len(numbers[0]) == 4 or re.search(r"\D[-'’][0-9]{2}$", text)):
        return months(datetime(_ENGLISH.convertyear(int(numbers[0]), len(numbers[0]) > 2), month, 1), 1), True
    start = _PARSER.parse(" ".join([numbers[0], _ENGLISH.MONTHS[month - 1][0], *numbers[1:]]))
    return Period(start, start + _DAY), bool(numbers[1:])


@cache
def _names() -> dict[str, int]:
    """Months by their numbers, and weekdays as 0."""
    from babel.dates import get_day_names, get_month_names

    return {
        name.lower().rstrip("."): number if get_names is get_month_names else 0
        for get_names in (get_day_names, get_month_names)
        for locale in LOCALES
        for width in ("abbreviated", "wide")
        for context in ("format", "stand-alone")
        for number, name in get_names(width, context, locale).items()
    }
