"""A page's characters in drawing order, as fragments of words that each have one style."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, repeat
from typing import NamedTuple

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from portside.convert.glyphs import symbols
from portside.convert.pdf.geometry import Box, rotated
from portside.convert.pdf.text import RIGHT_TO_LEFT

# How far a line's box reaches above and below its baseline.
ASCENT_EM = 0.9
DESCENT_EM = 0.22
# A font's stated size is wrong if it is below this, or if a letter is this much taller.
MIN_STATED_SIZE = 2
MAX_LETTER_HEIGHT_EM = 4
MIN_MEASURED_WORDS, MAX_PITCH_SPREAD = 3, 1.01

_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmb[x\d]|cmssbx|sf[bs]x|[.-]b$", re.IGNORECASE)
_MONOSPACE = re.compile(
    r"courier|mono(?!type)|monl|consol|menlo|cm\w*tt|sftt|xtt|typewriter|(?<!uni)code", re.IGNORECASE
)
# PDFium writes a hyphen at the end of a line as \x02, with no break after it.
_WORD = re.compile(r"[^\s\x02]+\x02?|\x02")
_PLAIN_WORD = re.compile("[A-Za-z]{3,}")
_LETTER = re.compile(r"[^\r\n]")
_CLEANED = dict.fromkeys([*range(32), 0xFEFF, 0xFFFE, 0xFFFF, 0x200B]) | {2: "-"}
_CLEANED |= str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
# TeX's bitmap fonts have no Unicode mapping, and put these characters at control codes.
_TEX_LETTERS = dict(zip("\x10\x11\x15\x16\x1b\x1c\x1d\x1e\x1f\x0b\x0c\x0e", "“”–—ﬀﬁﬂﬃﬄﬀﬁﬃ", strict=True))
_TEX_CODE = re.compile("[\x10\x11\x15\x16\x1b-\x1f]|[\x0b\x0c\x0e](?=[a-z]{2})")


class Style(NamedTuple):
    size: float
    # Degrees, counter-clockwise.
    angle: int
    baseline: float
    bold: bool
    monospace: bool
    font: str
    # The address of the object that draws the text.
    obj_id: bytes


class Fragment(NamedTuple):
    text: str
    # Measured with the page rotated so that the text is upright.
    left: float
    right: float
    style: Style
    after_space: bool

    @property
    def box(self) -> Box:
        size, baseline = self.style.size, self.style.baseline
        return Box(self.left, baseline - ASCENT_EM * size, self.right, baseline + DESCENT_EM * size)


def extract_fragments(letters: pypdfium2.PdfTextPage) -> Iterator[Fragment]:
    """Asking PDFium about every letter is slow, so a word that one object draws is measured by its two ends."""
    page = _Chars(letters)
    # PDFium's own order for Arabic and Hebrew is often wrong, so there each letter is given with its place.
    for word in (_LETTER if RIGHT_TO_LEFT.search(page.text) else _WORD).finditer(page.text):
        start, end = word.span()
        obj_id = page.obj_id(start)
        if word[0].isspace() and (not any(obj_id) or raw.FPDFText_IsGenerated(page.handle, start)):
            # PDFium's own guess at a space, whose place means nothing.
            continue
        if end - start == 1 or obj_id == page.obj_id(end - 1):
            yield page.fragment(start, end, obj_id)
            continue
        for obj_id, group in groupby(range(start, end), key=page.obj_id):
            places = list(group)
            yield page.fragment(places[0], places[-1] + 1, obj_id)


class _Chars:
    def __init__(self, letters: pypdfium2.PdfTextPage) -> None:
        self.handle = letters.raw
        codes = map(raw.FPDFText_GetUnicode, repeat(self.handle), range(letters.count_chars()))
        self.text = "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])
        self.text = _TEX_CODE.sub(self._tex_letter, self.text)
        self._styles: dict[bytes, Style] = {}
        self._rect = raw.FS_RECTF()

    def _tex_letter(self, code: re.Match[str]) -> str:
        return code[0] if self._font(code.start()) else _TEX_LETTERS[code[0]]

    def _font(self, index: int) -> str:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self.handle, index, name, len(name), None)
        return name.value.decode(errors="replace").rpartition("+")[2]

    def obj_id(self, index: int) -> bytes:
        """The address of the object that draws this letter."""
        return bytes(raw.FPDFText_GetTextObject(self.handle, index))

    def fragment(self, start: int, end: int, obj_id: bytes) -> Fragment:
        style = self._styles.get(obj_id) or self._styles.setdefault(obj_id, self._style(start, obj_id))
        first, last = self._box(start, style.angle), self._box(end - 1, style.angle)
        text = self.text[start:end]
        if not (text.isascii() and text.isprintable()):
            # A letter beyond the first 65,536 may come as two halves.
            text = (
                text.translate(_CLEANED)
                .translate(symbols(style.font))
                .encode("utf-16", "surrogatepass")
                .decode("utf-16", "replace")
            )
        return Fragment(
            text, min(first.left, last.left), max(first.right, last.right), style, self.text[start - 1] == " "
        )

    @cached_property
    def _fixed_pitch_fonts(self) -> set[bytes]:
        """For fonts without a name: those whose letters are equally far apart in all of their words."""
        pitches: dict[bytes, dict[str, float]] = defaultdict(dict)
        for word in _PLAIN_WORD.finditer(self.text):
            first, last = word.start(), word.end() - 1
            if (font := self._font_address(first)) == self._font_address(last):
                pitches[font][word[0]] = math.dist(self._origin(first), self._origin(last)) / (last - first)
        return {
            font
            for font, words in pitches.items()
            if len(words) >= MIN_MEASURED_WORDS and max(words.values()) < MAX_PITCH_SPREAD * min(words.values())
        }

    def _font_address(self, index: int) -> bytes:
        return bytes(raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(self.handle, index)))

    def _origin(self, index: int) -> tuple[float, float]:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self.handle, index, x, y)
        return x.value, -y.value

    def _box(self, index: int, angle: int) -> Box:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self.handle, index, rect)
        return rotated(Box(rect.left, -rect.top, rect.right, -rect.bottom), angle)

    def _style(self, index: int, obj_id: bytes) -> Style:
        matrix, origin, font = raw.FS_MATRIX(), self._origin(index), self._font(index)
        raw.FPDFText_GetMatrix(self.handle, index, matrix)
        size, along = raw.FPDFText_GetFontSize(self.handle, index), math.hypot(matrix.a, matrix.b)
        angle = round(math.degrees(math.atan2(matrix.b * size, matrix.a * size)) / 10) * 10 % 360 if along else 0
        size = abs(size * (matrix.a * matrix.d - matrix.b * matrix.c)) / (along or 1)
        height = self._box(index, angle).height
        if not font and (height > MAX_LETTER_HEIGHT_EM * size or size < MIN_STATED_SIZE):
            # A bitmap font has no name and no true size, so the tallest of the next letters stands for it.
            heights = [self._box(n, angle).height for n in range(index, min(index + 30, len(self.text)))]
            size = max(height, *heights, 1)
        elif height >= MAX_LETTER_HEIGHT_EM * size:
            size = height or 1
        baseline = rotated(Box(*origin, *origin), angle).top
        monospace = bool(_MONOSPACE.search(font)) if font else self._font_address(index) in self._fixed_pitch_fonts
        return Style(size, angle, baseline, bool(_BOLD.search(font)), monospace, font, obj_id)
