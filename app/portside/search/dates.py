"""The date of a result, from the ways in which engines write it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ABSOLUTE = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)",
        r"(?P<month>[a-z]{3})[a-z]*\.? (?P<day>\d\d?), (?P<year>\d{4})",
        r"(?:[a-z]{3}, )?(?P<day>\d\d?)\.? (?P<month>[a-z]{3})[a-z]*\.?,? (?P<year>\d{4})",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    )
]
_RELATIVE = re.compile(r"(\d{1,3}) ?(minute|hour|day|分钟|小时|天)(?:s? ago|之?前)")
_MINUTES = {"minute": 1, "分钟": 1, "hour": 60, "小时": 60, "day": 1440, "天": 1440}
_DAYS_BACK = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1, "前天": 2}
# Engines write the epoch, or the year 1, for a date that they do not know.
_EARLIEST = date(1971, 1, 1)


def iso_date(label: str) -> str | None:
    """YYYY-MM-DD for a label that starts with a date. None for anything else, and for a date that cannot be true."""
    now = datetime.now(UTC)
    day = _read(" ".join(label[:60].lower().split()), now)
    return day.isoformat() if day and _EARLIEST <= day <= now.date() + timedelta(days=1) else None


def _read(label: str, now: datetime) -> date | None:
    if ago := _RELATIVE.match(label):
        return (now - timedelta(minutes=int(ago[1]) * _MINUTES[ago[2]])).date()
    for word, days in _DAYS_BACK.items():
        if label.startswith(word):
            return now.date() - timedelta(days=days)
    for pattern in _ABSOLUTE:
        if parts := pattern.match(label):
            with suppress(ValueError):
                month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"]) + 1
                return date(int(parts["year"]), month, int(parts["day"]))
    return None


def date_of_timestamp(seconds: int) -> str | None:
    with suppress(ValueError, OverflowError, OSError):
        return iso_date(datetime.fromtimestamp(seconds, UTC).isoformat())
    return None
