"""Patterns in the text of a page that several stages look for."""

import re

CJK = re.compile("[\u2e80-\u9fff\uf900-\ufaff\ufe10-\ufe4f\uff00-\uffef]")
# Word's bullets are private-use characters of the Symbol and Wingdings fonts.
BULLET = re.compile(r"[•◦▪▫■□●○‣⁃·∙➢➤⮚►▶❖\uf000-\uf0ff]\s*|[-–*]\s+")
LEADER = re.compile(r"(?:\. ?){5,}")
_NUMBERED = r"\.? ?(?:[\d:]|(?-i:[A-Z]{1,3})[-.]?\d)"
FIGURE_CAPTION = re.compile(f"(?:fig(?:ur[ea])?|abb(?:ildung)?|chart|diagram|图){_NUMBERED}", re.IGNORECASE)
TABLE_CAPTION = re.compile(f"(?:tab(?:le|leau|elle|la)?|exhibit|表){_NUMBERED}", re.IGNORECASE)
CAPTION = re.compile(f"{FIGURE_CAPTION.pattern}|{TABLE_CAPTION.pattern}|(?:source|note)s?:", re.IGNORECASE)
_NUMBER = re.compile(
    r"\W*+\d[\W\d]*(?<![,–-])(?: ?(?!to$|or$)[^\W\d]{1,2}\W?|\^\{.*\})?|[-–—†‡*#:.]{1,3}|[nN][/.]?[aA]\.?"
)


def is_number(text: str) -> bool:
    """A number with its signs and a short unit, or a placeholder for a missing one."""
    return bool(_NUMBER.fullmatch(text))
