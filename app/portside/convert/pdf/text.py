"""Patterns in a page's text that several stages look for, and the logical order of right-to-left text."""

import re
import unicodedata
from functools import lru_cache

CJK = re.compile("[\u2e80-\u9fff\uf900-\ufaff\ufe10-\ufe4f\uff00-\uffef]")
# Word's bullets are private-use characters of the Symbol and Wingdings fonts.
BULLET = re.compile(r"[•◦▪▫■□●○‣⁃·∙➢➤⮚►▶❖\uf000-\uf0ff]\s*|[-–*]\s+")
LEADER = re.compile(r"\.(?: ?\.){4}")
_NUMBERED = r"\.? ?(?:[\d:]|(?-i:[A-Z]{1,3})[-.]?\d)"
FIGURE_CAPTION = re.compile(f"(?:fig(?:ur[ea])?|abb(?:ildung)?|chart|diagram|图){_NUMBERED}", re.IGNORECASE)
TABLE_CAPTION = re.compile(f"(?:tab(?:le|leau|elle|la)?|exhibit|表){_NUMBERED}", re.IGNORECASE)
CAPTION = re.compile(f"{FIGURE_CAPTION.pattern}|{TABLE_CAPTION.pattern}|(?:source|note)s?:", re.IGNORECASE)
_NUMBER = re.compile(
    r"\W*+\d[\W\d]*(?<![,–-])(?: ?(?!to$|or$)[^\W\d]{1,2}\W?|\^\{.*\})?|[$£€¥]?[-–—†‡*#:.]{1,3}|[nN][/.]?[aA]\.?"
)
_LETTERS = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")

_LATIN = rf"[^\W\d_{_LETTERS}]"
_DIGITS = r"[$€£]?\d+(?:[.,:/\u066b\u066c-]\d+)*%?"
_LEFT_TO_RIGHT_STRETCH = re.compile(rf"{_LATIN}(?:[^{_LETTERS}()]*(?:{_LATIN}|\d))?|{_DIGITS}")
_RIGHT_TO_LEFT_STRETCH = re.compile(rf"[{_LETTERS}](?:[\W\d{_LETTERS}]*[{_LETTERS}])?")
_STOP_AT_LEFT = re.compile(f"[.!:][{_LETTERS}]")
_PRESENTATION_FORM = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]")
# Some files encode a bracket by its shape and others by its meaning, so its neighbours decide.
_OPENING, _CLOSING = re.compile(r"(?<!\S)[()](?:(?=\w)| (?=[^()]{1,80}\S[()]))"), re.compile(r"(?<=\S)[()](?!\w)")


@lru_cache(maxsize=4_096)
def is_number(text: str) -> bool:
    """A number with its signs and a short unit, or a placeholder for a missing one."""
    return bool(_NUMBER.fullmatch(text))


def is_right_to_left(text: str) -> bool:
    count = 0 if text.isascii() else len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and 2 * count > sum(map(str.isalpha, text))


def in_reading_order(shown: str) -> str:
    """Converts a line from visual order, which is all that a PDF records of Arabic and Hebrew, to logical order."""
    if shown.isascii() or not RIGHT_TO_LEFT.search(shown):
        return shown
    if is_right_to_left(shown) or _STOP_AT_LEFT.match(shown):
        return _reversed(shown)
    return _RIGHT_TO_LEFT_STRETCH.sub(lambda stretch: _reversed(stretch[0]), shown)


def _reversed(shown: str) -> str:
    text = _LEFT_TO_RIGHT_STRETCH.sub(lambda stretch: stretch[0][::-1], shown)[::-1]
    text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    return _CLOSING.sub(")", _OPENING.sub("(", re.sub(r"%(\d[\d.,]*)", r"\1%", text)))
