"""Detects a font whose Unicode mapping names other letters than its glyphs show.

In any typeface, the letters of one group below reach equally high and none goes under the baseline. A wrong mapping
deals out glyphs at random, which breaks that. The test needs no dictionary, so it holds for any language in Latin or
Cyrillic letters.
"""

import re

import numpy as np
import pypdfium2  # type: ignore[import-untyped]

from portside.convert.pdf.extract.chars import Chars, ink_boxes

# A font is judged if a page has this many of its characters, and this many distinct letters of a group.
MIN_CHARS, MIN_LETTERS = 12, 4
# How far a letter's top may be from its group's, and its bottom from the baseline, against the group's height.
MAX_TOP_SHIFT, MAX_BOTTOM_SHIFT = 0.17, 0.2
# Ornate typefaces have an odd letter or two.
MIN_ODD_LETTERS, MIN_ODD_SHARE = 3, 0.25

_GROUPS = ("acemnorsuvwxавгежиклмнопстхчшыьэюя", "bdhkl", "ABCDEFGHIKLMNOPRSTUVWXYZАБВГЕЖИКЛМНОПРСТХЧШЭЮЯ")
_GROUP_OF = {ord(letter): n for n, letters in enumerate(_GROUPS) for letter in letters}
_IS_TESTED = np.isin(np.arange(max(_GROUP_OF) + 2), list(_GROUP_OF))
# These put symbols or swashes at the codes of letters on purpose.
_SYMBOLIC = re.compile(
    r"math|sym|dings|dingb|script|hand|zapf|cmex|cmsy|ms[ab]m|[tp]x(?:ex|sy)|mt\w*(?:ex|sy)|rsfs|eu[fs]", re.IGNORECASE
)


def names_wrong_letters(chars: Chars, fonts: list[str], text_page: pypdfium2.PdfTextPage) -> bool:
    counts = np.bincount(chars["font"], minlength=len(fonts))
    is_judged = (counts >= MIN_CHARS) & np.array([not _SYMBOLIC.search(name) for name in fonts], bool)
    font, code = chars["font"], chars["code"]
    at = np.flatnonzero(is_judged[font] & _IS_TESTED.take(code, mode="clip") & (chars["angle"] == 0))
    # One example of each letter of each font. The letters of a ligature share its box, so those are left out.
    left = chars["left"]
    at = at[(left[at] != left[at - 1]) & (left[at] != left.take(at + 1, mode="clip"))]
    examples = np.full(len(fonts) * len(_IS_TESTED), -1)
    examples[font[at] * len(_IS_TESTED) + code[at]] = at
    letters = chars.take(examples[examples >= 0])
    _, top, _, bottom = ink_boxes(text_page, letters["index"].tolist()).T
    heights, depths = (letters["baseline"] - top) / letters["size"], (bottom - letters["baseline"]) / letters["size"]
    groups: dict[tuple[int, int], list[tuple[float, float]]] = {}
    for n, letter, *extent in zip(
        *(each.tolist() for each in (letters["font"], letters["code"], heights, depths)), strict=True
    ):
        groups.setdefault((n, _GROUP_OF[letter]), []).append((extent[0], extent[1]))
    tested, odd = [0] * len(fonts), [0] * len(fonts)
    for (n, _), extents in groups.items():
        if len(extents) >= MIN_LETTERS:
            usual = sorted(extents)[len(extents) // 2][0]
            tested[n] += len(extents)
            odd[n] += sum(
                abs(height - usual) > MAX_TOP_SHIFT * usual or abs(depth) > MAX_BOTTOM_SHIFT * usual
                for height, depth in extents
            )
    return any(count >= max(MIN_ODD_LETTERS, MIN_ODD_SHARE * total) for count, total in zip(odd, tested, strict=True))
