"""Whether a field holds what was typed. A mask may add and drop its own punctuation, but never change the meaning."""

import re
from decimal import Decimal

# With a currency or a percent sign around it.
_AMOUNT = re.compile(r"[$€£¥₹\s]*([-−]?)[$€£¥₹\s]*(\d[\d.,'\s]*?)\s*[$€£¥₹%]?\s*")
_GROUPED = {
    ".": re.compile(r"(\d+|\d{1,3}(?:[,'\s]\d{2,3})*[,'\s]\d{3})(?:\.(\d*))?"),
    ",": re.compile(r"(\d+|\d{1,3}(?:[.'\s]\d{3})+)(?:,(\d*))?"),
}
_SEPARATORS = set(" -()/.:")
_DATE_OR_TIME = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){1,2}|\d\d?(?::\d\d){1,2}")


def holds(value: str, typed: str) -> bool:
    if value.split() == typed.split():
        return True
    held, wanted = _amounts(value), _amounts(typed)
    if held and wanted:
        # A code such as 007 is not the number 7. What was typed is read with a decimal point first.
        return wanted[0] in held and not re.match(r"0\d", typed.strip())
    # A field that keeps only digits drops the separators of a date or a phone number, but not a number's.
    if wanted and set(typed) & set(".,-"):
        return False
    # With its separators in other places, 2031-12-24 is another date, such as 20/31/1224.
    if _DATE_OR_TIME.fullmatch(typed.strip()) and (groups := re.findall(r"\d+", value))[1:]:
        return groups == re.findall(r"\d+", typed) and not any(map(str.isalpha, value))
    # Letters and digits stand at the odd places, and what lies between them at the even ones.
    mine, theirs = re.split(r"([^\W_])", typed.strip()), re.split(r"([^\W_])", value.strip())
    if mine[1::2] != theirs[1::2]:
        return False
    return all(_is_kept(mine, at, theirs[at]) for at in range(0, len(mine), 2))


def _is_kept(parts: list[str], at: int, held: str) -> bool:
    """Whether the punctuation that was typed at a place is still there, or may go."""
    typed = set(parts[at])
    is_among_digits = all(each.isdigit() for each in parts[max(at - 1, 0) : at + 2] if each.isalnum())
    return typed <= set(held) or (is_among_digits and typed <= _SEPARATORS)


def _amounts(text: str) -> list[Decimal]:
    """The number that the text is, with a decimal point and with a decimal comma."""
    if not (amount := _AMOUNT.fullmatch(text)):
        return []
    readings = filter(None, (pattern.fullmatch(amount[2]) for pattern in _GROUPED.values()))
    sign = "-" if amount[1] else ""
    return [Decimal(f"{sign}{''.join(filter(str.isdigit, each[1]))}.{each[2] or 0}") for each in readings]
