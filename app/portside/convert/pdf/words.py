"""The spelling of a word that is drawn in several pieces."""

import re
import unicodedata
from itertools import pairwise
from statistics import median

from portside.convert.pdf.letters import Piece
from portside.convert.signs import shifted

# Against the size of its line: raised or lowered text is smaller, and an initial is larger.
MAX_SCRIPT_SIZE = 0.9
MAX_INITIAL_SIZE = 1.7
# Above the baseline: small raised text, small lowered text, and a footnote mark of full size.
RAISED_EM, LOWERED_EM, MARK_RISE_EM = 0.15, -0.08, 0.25
# Spaced-out text: its fewest letters, a word gap against a letter gap, and the widest gap in several words and in one.
MIN_SPACED_LETTERS = 5
WORD_GAP_RATIO = 1.4
MAX_SPACING_EM, MAX_LONE_SPACING_EM = 0.6, 0.35

# TeX draws an accent as a letter of its own, over the next one.
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
_ACCENTED = re.compile(r"([ˆ˜¯˘˙¨˚˝ˇ¸]|´(?=[aeiouyıAEIOU])|(?<=[a-z])`(?=[aeiouı]))([^\W\d])")


def spelt(word: list[Piece], main: Piece) -> str:
    if len(word) > 1 and main.style.size < word[0].style.size < MAX_INITIAL_SIZE * main.style.size:
        main = word[0]
    stretches: list[tuple[int, str]] = []
    for piece in word:
        rise = (main.style.baseline - piece.style.baseline) / main.style.size
        # The mark of a footnote in small type may be no smaller than its text.
        is_script = piece.style.size < MAX_SCRIPT_SIZE * main.style.size or (
            rise > MARK_RISE_EM and piece.text.isdecimal()
        )
        shift = (rise > RAISED_EM) - (rise < LOWERED_EM) if is_script else 0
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
    if len(words) < MIN_SPACED_LETTERS or not all(len(t) < 3 and t.isupper() for t in texts) or words[0][0].style.typed:
        return words
    gaps = [word[0].left - before[-1].right for before, word in pairwise(words)]
    joined, widest = [words[0]], WORD_GAP_RATIO * median(gaps)
    for word, gap in zip(words[1:], gaps, strict=True):
        joined.append(word if gap > widest else joined.pop() + word)
    limit = MAX_SPACING_EM if len(joined) > 1 else MAX_LONE_SPACING_EM
    return joined if widest < limit * words[0][0].style.size else words
