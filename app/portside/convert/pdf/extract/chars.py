"""A page's characters in drawing order, as an array with one record each."""

import ctypes
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pypdfium2  # type: ignore[import-untyped]
from numpy.typing import NDArray
from pypdfium2 import raw

from portside.convert.glyphs import symbols
from portside.convert.pdf.extract import bulk
from portside.convert.pdf.extract.bulk import Floats, Ints, Mask
from portside.convert.pdf.extract.font_names import font_name
from portside.convert.pdf.text import RIGHT_TO_LEFT

# How far a line's box reaches above and below its baseline.
ASCENT_EM, DESCENT_EM = 0.9, 0.22
# A font's stated size is wrong if it is below this, or if a letter is this much taller.
MIN_STATED_SIZE, MAX_LETTER_HEIGHT_EM = 2, 4
MIN_MEASURED_WORDS, MAX_PITCH_SPREAD = 3, 1.01
# In a stretch of letters: the difference of tops and bottoms in points, the gap against the height, and the count.
SAME_EXTENT, MAX_KERN, MAX_STRETCH = 0.02, 0.1, 16
MAX_EXTRA_LOOKUPS = 1_000
MIN_INK_HEIGHT = 0.2
# An accent's baseline is at most this far from its letter's, and a dot's at least this far under it.
MAX_ACCENT_SHIFT_EM, MIN_DOT_DROP_EM = 0.6, 0.1
MAX_ACCENTS, MAX_LINE_CHARS = 2_000, 150

CHAR = np.dtype(
    [
        ("code", "u4"),
        # Its index in PDFium's text page, and the number of spaces and of all separators before it there.
        ("index", "i4"),
        ("spaces", "i4"),
        ("separators", "i4"),
        # Measured with the page rotated by `angle` degrees, so that the text is upright.
        ("left", "f8"),
        ("right", "f8"),
        ("baseline", "f8"),
        ("size", "f8"),
        ("angle", "i4"),
        # Its index in `PageText.fonts`.
        ("font", "i4"),
        ("bold", "?"),
        ("monospace", "?"),
        # The address of the text object that draws it.
        ("object", "i8"),
    ],
    align=True,
)
Chars = NDArray[Any]

_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmb[x\d]|cmssbx|sf[bs]x|[.-]b$", re.IGNORECASE)
_MONOSPACE = re.compile(
    r"courier|mono(?!type)|monl|consol|menlo|cm\w*tt|sftt|xtt|typewriter|(?<!uni)code", re.IGNORECASE
)
_PLAIN_WORD = re.compile("[A-Za-z]{3,}")
# PDFium gives a hyphen at the end of a line as \x02, with no line break after it.
_LINE_END_HYPHEN = 2
# TeX's bitmap fonts have no Unicode mapping, and put these characters at control codes.
_TEX_LETTERS = dict(zip("\x10\x11\x15\x16\x1b\x1c\x1d\x1e\x1f\x0b\x0c\x0e", "“”–—ﬀﬁﬂﬃﬄﬀﬁﬃ", strict=True))
_TEX_CODE = re.compile("[\x0b\x0c\x0e\x10\x11\x15\x16\x1b-\x1f](?:(?<![\x0b\x0c\x0e])|(?=[a-z]{2}))")
_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯ˉ˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_DOTTED = str.maketrans("ıȷ", "ij")


class PageText(NamedTuple):
    # Without white space, unless the page has right-to-left text.
    chars: Chars
    # The names without their subset tags. A bitmap font has none.
    fonts: list[str]


def read_text(text_page: pypdfium2.PdfTextPage) -> str:
    """One character for each index of the text page, including the spaces and line breaks that PDFium adds."""
    count, handle = max(text_page.count_chars(), 0), bulk.pointer(text_page.raw)
    units = np.zeros(2 * count + 1, np.uint16)
    written = raw.FPDFText_GetText(text_page, 0, count, units.ctypes.data_as(ctypes.POINTER(ctypes.c_ushort)))
    # The bulk call leaves out control codes, and has one placeholder for hyphens and unmapped glyphs.
    codes = units[:count].astype(np.uint32)
    unsure = np.flatnonzero(codes == 0xFFFE).tolist() if written == count + 1 else list(range(count))
    codes[unsure] = np.array(bulk.ints(raw.FPDFText_GetUnicode, handle, unsure), np.int64)
    codes[codes > 0x10FFFF] = 0xFFFD
    return _TEX_CODE.sub(
        lambda code: (
            code[0] if raw.FPDFText_GetFontInfo(text_page, code.start(), None, 0, None) > 1 else _TEX_LETTERS[code[0]]
        ),
        to_text(codes),
    )


def extract_chars(text_page: pypdfium2.PdfTextPage, text: str, *, exact: bool = False) -> PageText:
    """Unless `exact`, a letter inside a word may be given the text object of an earlier one. See `_text_objects`."""
    handle, codes = bulk.pointer(text_page.raw), np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    is_separator, is_hyphen = np.strings.isspace(codes.view("U1")), codes == _LINE_END_HYPHEN
    is_space = is_separator & (codes != ord("\r")) & (codes != ord("\n"))
    is_kept = (
        ~is_separator & ((codes >= 32) | is_hyphen) & (codes != 0x200B) & (codes != 0xFEFF) & (codes >> 1 != 0x7FFF)
    )
    if (unmapped := np.flatnonzero((codes < 32) & ~is_kept & (codes != 9) & (codes != 10) & (codes != 13))).size:
        # A glyph that shows something must not vanish, or "3 µL" would read "3 L".
        _, top, _, bottom = ink_boxes(text_page, unmapped.tolist()).T
        shown, codes = unmapped[bottom - top > MIN_INK_HEIGHT], codes.copy()
        codes[shown], is_kept[shown], is_separator[shown], is_space[shown] = 0xFFFD, True, False, False
    if RIGHT_TO_LEFT.search(text):
        # Such text is sorted by position, so its spaces are needed too. Those that PDFium adds have no position.
        spaces = np.flatnonzero(is_space).tolist()
        has_object = np.array(bulk.addresses(raw.FPDFText_GetTextObject, handle, spaces)) != 0
        is_kept[spaces] = has_object & (np.array(bulk.ints(raw.FPDFText_IsGenerated, handle, spaces)) == 0)
    index = np.flatnonzero(is_kept)
    chars = np.zeros(len(index), CHAR)
    if not len(chars):
        return PageText(chars, [])
    chars["code"], chars["index"] = np.where(is_hyphen, ord("-"), codes)[index], index
    chars["spaces"] = np.cumsum(is_space)[index]
    chars["separators"] = (np.cumsum(is_separator | is_hyphen) - is_hyphen)[index]
    boxes = bulk.outputs(raw.FPDFText_GetLooseCharBox, len(index), handle, index.tolist())[:, :4]
    boxes[:, 1::2] *= -1
    chars["object"], starts_style = _text_objects(chars, boxes, handle, exact=exact)
    fonts = _measure(chars, boxes, np.flatnonzero(starts_style), handle)
    is_monospace = np.array([bool(_MONOSPACE.search(name)) for name in fonts])
    if not all(fonts):
        is_monospace[[n for n in _fixed_pitch_fonts(chars, text_page, text) if not fonts[n]]] = True
    chars["bold"] = np.array([bool(_BOLD.search(name)) for name in fonts])[chars["font"]]
    chars["monospace"] = is_monospace[chars["font"]]
    for at in np.flatnonzero(chars["code"] >> 8 == 0xF0).tolist():
        chars["code"][at] = ord(chr(chars["code"][at]).translate(symbols(fonts[chars["font"][at]])))
    return PageText(chars, fonts)


def _text_objects(chars: Chars, boxes: Floats, handle: Iterator[Any], *, exact: bool) -> tuple[Ints, Mask]:
    """Each character's text object, and where the style may change.

    Adjacent letters with the same top and bottom are one stretch. PDFium is asked about the first of each, and about
    the rest only if the next stretch has another object. A page that draws each letter as an object has too many of
    those, so there a stretch has the style of its first letter. The end of a number is asked about in any case, since
    tables align their numbers with white digits and brackets.
    """
    left, top, right, bottom = boxes.T
    is_first = changes(chars["separators"])
    is_first[1:] |= abs(top[1:] - top[:-1]) + abs(bottom[1:] - bottom[:-1]) > SAME_EXTENT
    is_first[1:] |= abs(left[1:] - right[:-1]) > MAX_KERN * (bottom - top)[1:]
    is_first[::MAX_STRETCH] = True
    found = np.array([*bulk.addresses(raw.FPDFText_GetTextObject, handle, chars["index"][is_first].tolist()), 0])
    stretch = is_first.cumsum() - 1
    objects, is_unsure = found[stretch], ~is_first & (found[:-1] != found[1:])[stretch]
    if is_sampled := not exact and np.count_nonzero(is_unsure) > MAX_EXTRA_LOOKUPS:
        is_unsure[:-1] &= is_first[1:] & (chars["code"][:-1] <= ord("9"))
    objects[is_unsure] = bulk.addresses(raw.FPDFText_GetTextObject, handle, chars["index"][is_unsure].tolist())
    return objects, changes(objects) & is_first if is_sampled else changes(objects)


def _measure(chars: Chars, boxes: Floats, firsts: Ints, handle: Iterator[Any]) -> list[str]:
    """Fills in positions, sizes and fonts from the characters at `firsts`, and returns the fonts' names."""
    objects, counts = bulk.pointers(chars["object"][firsts].tolist()), lengths(firsts, len(chars))
    addresses = bulk.addresses(raw.FPDFTextObj_GetFont, objects)
    numbers = {address: n for n, address in enumerate(dict.fromkeys(addresses))}
    fonts, font = list(map(font_name, numbers)), np.array(list(map(numbers.__getitem__, addresses)))
    a, b, c, d, x, y = bulk.outputs(raw.FPDFText_GetMatrix, len(firsts), handle, chars["index"][firsts].tolist()).T
    stated = bulk.outputs(raw.FPDFTextObj_GetFontSize, len(objects), objects)[:, 0]

    along = np.hypot(a, b)
    angle = np.round(np.degrees(np.arctan2(b * stated, a * stated)) / 10).astype(int) * 10 % 360
    size = abs(stated * (a * d - b * c)) / np.where(along, along, 1)
    chars["left"], top, chars["right"], bottom = rotated_boxes(boxes, angle.repeat(counts)).T
    height, is_bitmap = bottom - top, np.array([not name for name in fonts])[font]
    is_too_small = height[firsts] >= MAX_LETTER_HEIGHT_EM * size
    for n in np.flatnonzero(is_bitmap & (is_too_small | (size < MIN_STATED_SIZE))).tolist():
        # A bitmap font has no true size, so the tallest of the next letters stands for it.
        size[n] = max(height[firsts[n] : firsts[n] + 25].max(), 1)
    size = np.where(is_too_small & ~is_bitmap, np.where(height[firsts], height[firsts], 1), size)
    baseline = x * np.sin(np.radians(angle)) - y * np.cos(np.radians(angle))
    for name, values in ("size", size), ("angle", angle), ("baseline", baseline), ("font", font):
        chars[name] = values.repeat(counts)
    return fonts


def _fixed_pitch_fonts(chars: Chars, text_page: pypdfium2.PdfTextPage, text: str) -> list[int]:
    """The fonts whose letters are equally far apart in all of their words."""
    fonts = dict(zip(chars["index"].tolist(), chars["font"].tolist(), strict=True))
    pitches: dict[int | None, dict[str, float]] = defaultdict(dict)
    x, y = ctypes.c_double(), ctypes.c_double()

    def origin(index: int) -> complex:
        raw.FPDFText_GetCharOrigin(text_page.raw, index, x, y)
        return complex(x.value, y.value)

    for word in _PLAIN_WORD.finditer(text):
        first, last = word.start(), word.end() - 1
        if fonts.get(first) == fonts.get(last):
            pitches[fonts.get(first)][word[0]] = abs(origin(first) - origin(last)) / (last - first)
    return [
        font
        for font, words in pitches.items()
        if font is not None
        and len(words) >= MIN_MEASURED_WORDS
        and max(words.values()) < MAX_PITCH_SPREAD * min(words.values())
    ]


def with_accents_joined(chars: Chars) -> Chars:
    """TeX draws an accent as a character of its own, over or under its letter. PDFium may move it in the line."""
    text = to_text(chars["code"])
    # A dot under a letter is a lowered full stop.
    stops = np.flatnonzero(chars["code"][1:] == ord(".")) + 1
    drops = (chars["baseline"][stops] - chars["baseline"][stops - 1]) / chars["size"][stops]
    dots = stops[(drops > MIN_DOT_DROP_EM) & (drops < MAX_ACCENT_SHIFT_EM)].tolist()
    if not (accents := [*(match.start() for match in _ACCENT.finditer(text)), *dots][:MAX_ACCENTS]):
        return chars
    chars, order, after_space = chars.copy(), np.arange(len(chars), dtype=float), changes(chars["spaces"])
    code, left, right, size, baseline = (chars[name] for name in ("code", "left", "right", "size", "baseline"))
    for at in accents:
        x, near = (left[at] + right[at]) / 2, slice(max(at - MAX_LINE_CHARS, 0), at + MAX_LINE_CHARS)
        is_under = (
            (left[near] < x)
            & (x < right[near])
            & (abs(baseline[near] - baseline[at]) < MAX_ACCENT_SHIFT_EM * size[near])
        )
        under = (near.start + np.flatnonzero(is_under)).tolist()
        if not (letters := [n for n in under if text[n].isalpha() and text[n] not in _ACCENTS]):
            continue
        n = min(letters, key=lambda n: abs(left[n] + right[n] - 2 * x))
        joined = unicodedata.normalize("NFC", chr(code[n]).translate(_DOTTED) + _ACCENTS.get(text[at], "\u0323"))
        code[n], order[at] = ord(joined[0]), n + 0.5 if joined[1:] else -1
        # PDFium takes the moves to the accent and back for spaces, so there only the gaps count.
        after_space[at : at + 2] = after_space[n : n + 2] = False
        if joined[1:]:
            chars[at] = chars[n]
            code[at] = ord(joined[1])
    kept = np.argsort(order, kind="stable")[np.count_nonzero(order < 0) :]
    chars = chars[kept]
    chars["spaces"] = np.cumsum(after_space[kept])
    return chars


def ink_boxes(text_page: pypdfium2.PdfTextPage, indexes: list[int]) -> Floats:
    """The left, top, right and bottom of what each glyph paints, on the unrotated page."""
    handle = bulk.pointer(text_page.raw)
    left, right, bottom, top = bulk.outputs(
        raw.FPDFText_GetCharBox, len(indexes), handle, indexes, parameters=4, dtype=np.float64
    ).T
    return np.array([left, -top, right, -bottom]).T


def to_text(codes: NDArray[np.uint32]) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def matches(pattern: re.Pattern[str], text: str) -> Mask:
    """Which characters match a pattern of one character."""
    mask = np.zeros(len(text), bool)
    mask[[match.start() for match in pattern.finditer(text)]] = True
    return mask


def changes(*columns: NDArray[Any]) -> Mask:
    """Which items differ from the one before in any column. The first one does."""
    mask = np.zeros(len(columns[0]), bool)
    mask[:1] = True
    for column in columns:
        mask[1:] |= column[1:] != column[:-1]
    return mask


def lengths(starts: Ints, total: int) -> Ints:
    """Those of the ranges that begin at `starts`."""
    return np.concatenate((starts[1:], (total,))) - starts


def page_boxes(chars: Chars) -> Floats:
    """Each character's left, top, right and bottom on the unrotated page."""
    top, bottom = chars["baseline"] - ASCENT_EM * chars["size"], chars["baseline"] + DESCENT_EM * chars["size"]
    return rotated_boxes(np.array([chars["left"], top, chars["right"], bottom]).T, -chars["angle"])


def rotated_boxes(boxes: Floats, angles: Ints) -> Floats:
    """`geometry.rotated` for each row."""
    if not angles.any():
        return boxes
    cos, sin = np.cos(np.radians(angles)), np.sin(np.radians(angles))
    x, y = boxes.T[[0, 0, 2, 2]], boxes.T[[1, 3, 1, 3]]
    x, y = x * cos - y * sin, x * sin + y * cos
    return np.stack([x.min(axis=0), y.min(axis=0), x.max(axis=0), y.max(axis=0)], axis=1)
