"""The spelling of a word that is drawn in several pieces."""

import re
import unicodedata
from itertools import pairwise
from statistics import median

from portside.convert.pdf.letters import Piece
from portside.convert.signs import shifted

# TeX draws an accent as a letter of its own, over the next one.
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
_ACCENTED = re.compile(r"([ˆ˜¯˘˙¨˚˝ˇ¸]|´(?=[aeiouyıAEIOU])|(?<=[a-z])`(?=[aeiouı]))([^\W\d])")


def spelt(word: list[Piece], main: Piece) -> str:
    if len(word) > 1 and main.style.size < word[0].style.size < 1.7 * main.style.size:
        main = word[0]
    stretches: list[tuple[int, str]] = []
    for piece in word:
        rise = (main.style.baseline - piece.style.baseline) / main.style.size
        # The mark of a footnote in small type may be no smaller than its text.
        is_script = piece.style.size < 0.9 * main.style.size or (rise > 0.25 and piece.text.isdecimal())
        shift = (rise > 0.15) - (rise < -0.08) if is_script else 0
        before = stretches.pop()[1] if stretches and stretches[-1][0] == shift else ""
        stretches.append((shift, before + piece.text))
    text = ""
    for shift, stretch in stretches:
        text += shifted(stretch, raised=shift > 0) if shift else stretch
    return text if text.isascii() and "`" not in text else _ACCENTED.sub(_composed, text)


def _composed(match: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])
    return letter if len(letter) == 1 else match[0]


def unspaced(words: list[list[Piece]]) -> list[list[Piece]]:
    """A title whose letters are S P A C E D out. Only its widest gaps part words."""
    texts = ["".join(piece.text for piece in word) for word in words[:60]]
    if len(words) < 5 or not all(len(text) < 3 and text.isupper() for text in texts) or words[0][0].style.typed:
        return words
    gaps = [word[0].left - before[-1].right for before, word in pairwise(words)]
    joined, widest = [words[0]], 1.4 * median(gaps)
    for word, gap in zip(words[1:], gaps, strict=True):
        joined.append(word if gap > widest else joined.pop() + word)
    return joined if widest < (0.6 if len(joined) > 1 else 0.35) * words[0][0].style.size else words
