"""Takes a page's formulas out of its characters and rules, so that the rest of the layout sees each as one thing."""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from portside.convert.glyphs import symbols
from portside.convert.pdf.extract import bulk
from portside.convert.pdf.extract.chars import Chars, ink_boxes, page_boxes
from portside.convert.pdf.extract.graphics import Graphics
from portside.convert.pdf.geometry import Box
from portside.convert.pdf.layout.formulas.detect import find_formulas
from portside.convert.pdf.layout.formulas.node import AXIS_EM, Node
from portside.convert.pdf.layout.formulas.symbols import MATH_FONT, symbol_of
from portside.convert.pdf.page import FIRST_FORMULA_CODE, DisplayFormula, PdfPage
from portside.document import markdown

# A page with more is a table or a chart.
MAX_CHARS, MAX_RULES = 12_000, 300
# A formula's rule is no further from a character.
MAX_RULE_DISTANCE_EM = 1.5

# In Times and Palatino, TeX takes brackets and plus signs from its own roman font, and letters from the text's.
_TEX_ROMAN = re.compile(r"^(?:CMR\d|r[tp]xr)")
_TEX_ITALIC = re.compile(r"NimbusRom.*Ital|URWPalladio.*Ital|Termes.*Ital|Pagella.*Ital")

X_HEIGHT_EM, MAX_BAR_WIDTH_EM = 0.52, 0.2

_CENTRED = ("large", "open", "close", "bar", "radical", "piece")
# PDFium gives a hyphen at the end of a line as this.
_LINE_END_HYPHEN = "\x02"


def take_formulas(
    page: PdfPage,
    text_page: pypdfium2.PdfTextPage,
    text: str,
    drawn: Chars,
    chars: Chars,
    fonts: list[str],
    graphics: Graphics,
) -> Chars:
    """Adds them to the page, and returns the other characters. `chars` are those of `drawn` that can be seen.

    An inline formula leaves one character with a private code, which the writer replaces.
    """
    if len(chars) > MAX_CHARS or not _has_mathematics(chars, fonts, graphics):
        return chars
    rules = list(islice(_rules_near_text(graphics.rules, chars), MAX_RULES + 1))
    unseen = drawn[~np.isin(drawn["index"], chars["index"])]
    glyphs = list(_read_glyphs(text_page, text, set(unseen["index"].tolist())))
    if not glyphs or len(rules) > MAX_RULES:
        return chars
    shapes = [*(rule for rule in graphics.rules if rule.height >= rule.width), *graphics.curves, *graphics.images]
    formulas = find_formulas(glyphs, rules, shapes)
    chars, is_kept = chars.copy(), np.ones(len(chars), bool)
    displays = []
    for formula in formulas:
        places = np.flatnonzero(np.isin(chars["index"], formula.indexes))
        if not len(places):
            continue
        is_kept[places] = False
        # A script that was too small to keep is missing from it.
        if formula.tex and not any(formula.box.contains(Box(*box)) for box in page_boxes(unseen).tolist()):
            shown = markdown.math(formula.tex, display=formula.is_display)
        else:
            shown = f"[Formula on page {page.number}] {markdown.escape(formula.text)}"
            page.problems += ["formula"] * ("formula" not in page.problems)
        if formula.is_display:
            displays.append((shown, formula.box, places[0]))
        else:
            char, is_kept[places[0]] = chars[places[0]], True
            char["code"], char["size"], char["monospace"] = (
                FIRST_FORMULA_CODE + len(page.inline_formulas),
                formula.size,
                False,
            )
            char["left"], char["right"], char["baseline"] = formula.box.left, formula.box.right, formula.baseline
            # The spaces inside it must not separate it from what follows.
            chars["spaces"][places[0] + 1 :] -= chars["spaces"][places[-1]] - char["spaces"]
            page.inline_formulas.append(shown)
    for shown, box, place in displays:
        before = page_boxes(chars[np.flatnonzero(is_kept[:place])[-1:]]).tolist()
        page.display_formulas.append(DisplayFormula(shown, box, Box(*before[0]) if before else None))
    boxes = [formula.box.expanded(0.1 * formula.size) for formula in formulas]
    graphics.rules = [
        rule for rule in graphics.rules if not any(b.contains(rule) and rule.width <= b.width for b in boxes)
    ]
    return chars[is_kept]


def _has_mathematics(chars: Chars, fonts: list[str], graphics: Graphics) -> bool:
    """By the fonts first, so that other pages pay nothing. A bullet in a font of symbols does not count."""
    has_italics = any(map(_TEX_ITALIC.search, fonts))
    for number, font in enumerate(fonts):
        if has_italics and _TEX_ROMAN.search(font):
            return True
        if MATH_FONT.search(font):
            codes = np.unique(chars["code"][chars["font"] == number]).tolist()
            symbols = (symbol_of(chr(code), font, True) for code in codes)
            if any(symbol.is_math for symbol in symbols) or any(code >> 11 == 0xD800 >> 11 for code in codes):
                return True
    return has_italics and bool(graphics.rules)


def _rules_near_text(rules: list[Box], chars: Chars) -> Iterator[Box]:
    """The horizontal ones. This leaves out most of a chart's."""
    reach = MAX_RULE_DISTANCE_EM * np.outer(chars["size"], (-1, -1, 1, 1))
    left, top, right, bottom = (page_boxes(chars) + reach).T
    for rule in dict.fromkeys(rule for rule in rules if rule.height < rule.width):
        if ((left < rule.right) & (rule.left < right) & (top < rule.y) & (rule.y < bottom)).any():
            yield rule


def _read_glyphs(text_page: pypdfium2.PdfTextPage, text: str, skipped: set[int]) -> Iterator[Node]:
    """The upright glyphs in drawing order. `text` has a character for each index of the text page."""
    page, everything = bulk.pointer(text_page.raw), range(len(text))
    unmapped = bulk.ints(raw.FPDFText_HasUnicodeMapError, page, everything)
    indexes = [at for at in everything if at not in skipped and (unmapped[at] or not text[at].isspace())]
    origins = bulk.outputs(raw.FPDFText_GetCharOrigin, len(indexes), page, indexes, parameters=2, dtype=np.float64)
    rights = bulk.outputs(raw.FPDFText_GetLooseCharBox, len(indexes), page, indexes)[:, 2]
    places = zip(origins[:, :2].tolist(), rights.tolist(), ink_boxes(text_page, indexes).tolist(), strict=True)
    previous = None
    for at, (font, size), ((x, y), right, ink) in zip(indexes, _styles(text_page, indexes), places, strict=True):
        char = text[at]
        if size <= 0:
            continue
        if previous and "\ud800" <= char < "\ue000" and (previous.left, previous.baseline) == (x, -y):
            # The second half of a character, or its repetition: Word maps a variable's glyph to its letter twice.
            previous.indexes += (at,)
            continue
        if "\ud800" <= char < "\ue000":
            char = text[at : at + 2].encode("utf-16", "surrogatepass").decode("utf-16", "replace")[0]
        elif char >= "\uf000":
            char = char.translate(symbols(font))
        # A bitmap font has no name and no mapping, but its codes are those of its letters.
        is_mapped = not unmapped[at] or not font
        char, tex, kind, style, is_math = symbol_of(
            "-" if char == _LINE_END_HYPHEN and is_mapped else char, font, is_mapped
        )
        node = Node(tex, kind, x, ink[1], right, ink[3], None, size, (at,), char, (ink[1] + ink[3]) / 2, style, is_math)
        # Ghostscript can scramble a font's mapping. An upright line that is this wide is some other bracket.
        node.is_unsure = not tex or (char == "|" and ink[2] - ink[0] > MAX_BAR_WIDTH_EM * size)
        if kind == "accent" or char == "\u0338":
            node.left, node.right = ink[0], ink[2]
        elif kind not in _CENTRED:
            node.baseline, node.axis = -y, -y - AXIS_EM * size
            node.top, node.bottom = min(node.top, -y - X_HEIGHT_EM * size), max(node.bottom, -y)
        yield (previous := node)


def _styles(text_page: pypdfium2.PdfTextPage, indexes: list[int]) -> list[tuple[str, float]]:
    """Each glyph's font and size. The size is 0 if the glyph is not upright."""
    owners = bulk.addresses(raw.FPDFText_GetTextObject, bulk.pointer(text_page.raw), indexes)
    name, matrix, styles = ctypes.create_string_buffer(128), raw.FS_MATRIX(), {}
    for owner, at in dict(zip(owners, indexes, strict=True)).items():
        name.value = b""
        raw.FPDFText_GetFontInfo(text_page.raw, at, name, len(name), None)
        raw.FPDFText_GetMatrix(text_page.raw, at, matrix)
        size = raw.FPDFText_GetFontSize(text_page.raw, at) * abs(matrix.d) if abs(matrix.b) < 0.01 * matrix.a else 0
        styles[owner] = name.value.decode(errors="replace").rpartition("+")[2], size
    # A bitmap font has no true size. It sets the text, which is as large as the formulas.
    usual = Counter(size for font, size in styles.values() if font and size).most_common(2)
    bitmap = "", max((size for size, _ in usual), default=0)
    return [styles[owner] if styles[owner][0] or not styles[owner][1] else bitmap for owner in owners]
