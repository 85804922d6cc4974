"""Joins characters into words and runs.

A fragment is the part of a word that has one style. Nearly every word is one fragment, so the arrays decide where
fragments, words and runs start, and Python looks only at the words and runs of mixed style.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise, repeat
from statistics import median

import numpy as np

from portside.convert.glyphs import shifted
from portside.convert.pdf.extract.bulk import Floats, Ints, Mask
from portside.convert.pdf.extract.chars import ASCENT_EM, DESCENT_EM, Chars, changes, lengths, matches, to_text
from portside.convert.pdf.extract.graphics import Graphics
from portside.convert.pdf.extract.marks import find_struck, find_underscores, with_bullets
from portside.convert.pdf.geometry import Box, rotated, union
from portside.convert.pdf.page import Run, Word
from portside.convert.pdf.text import CJK, RIGHT_TO_LEFT

# Minimum gaps between words. In some scripts a character's box is only as wide as its ink, so more is needed.
WORD_GAP_EM, RIGHT_TO_LEFT_WORD_GAP_EM, CJK_WORD_GAP_EM = 0.14, 0.21, 0.45
# A run ends at a gap this wide, or at a step back this long.
RUN_GAP_EM, MAX_OVERLAP_EM = 0.9, 1.5
# Financial tables put the currency sign at the left of the column, far from its number.
CURRENCY_GAP_EM = 9
MAX_MARK_GAP_EM = 2
MIN_UNDERSCORE_EM = 0.3
MAX_SHADOW_EM = 0.2
# Superscripts and subscripts stay on their line.
MAX_RISE_EM = 0.6
# Vertical text: the step between characters, and the width of a column.
MIN_STEP_EM, MAX_STEP_EM, MAX_COLUMN_EM = 0.7, 1.12, 1.5
# Relative to the line's size: scripts are smaller, and a drop cap is larger.
MAX_SCRIPT_SIZE, MAX_INITIAL_SIZE = 0.9, 1.7
# Baseline shifts of a superscript, a subscript, and a full-size footnote mark.
RAISED_EM, LOWERED_EM, MARK_RISE_EM = 0.15, -0.08, 0.25
# Letter-spaced text: minimum letters, ratio of word gap to letter gap, and maximum gap in several words or one.
MIN_SPACED_LETTERS, WORD_GAP_RATIO = 5, 1.4
MAX_SPACING_EM, MAX_LONE_SPACING_EM = 0.6, 0.35

_CURRENCY = re.compile(r"[$£¥](?=[-−–—(\d])")
_CURRENCY_AFTER = re.compile(r"[$£¥](?<=[\d)].)")
# Tables put it in a cell of its own, so that it hangs beside the digits.
_CLOSING_BRACKET = re.compile(r"\)(?<=\d.)")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}


def main_angle(chars: Chars) -> int:
    """The rotation of the page, in right angles, that makes most of its text upright."""
    return 90 * int(np.bincount(chars["angle"], minlength=360)[::90].argmax()) if chars["angle"].any() else 0


def build_runs(chars: Chars, angle: int, page_box: Box, graphics: Graphics) -> list[Run]:
    """The runs in drawing order. `page_box` is rotated by `angle` already."""
    if not len(chars):
        return []
    starts_line = _line_starts(chars)
    if RIGHT_TO_LEFT.search(to_text(chars["code"])) or (chars["code"] == ord(" ")).any():
        chars, starts_line = _in_visual_order(chars, starts_line)
    rules = [box for rule in graphics.rules if (box := rotated(rule, angle)).height < 1 < box.width]
    runs: list[Run] = []
    for run, own_angle in _runs(chars, starts_line, rules) if len(chars) else ():
        if own_angle != angle:
            runs.append(_as_rotated(run, (angle - own_angle) % 360))
        elif len(run.text) > 1 or not _extends_vertical_text(runs, run):
            runs.append(run)
    if graphics.dots:
        runs = with_bullets(runs, [rotated(dot, angle) for dot in graphics.dots])
    runs = [
        run
        for run in _deduplicated(runs)
        if run.box.overlaps_x(page_box) and page_box.top < run.box.y < page_box.bottom
    ]
    for order, run in enumerate(runs):
        run.order = order
    return runs


def _line_starts(chars: Chars) -> Mask:
    """A line is consecutive characters near the baseline of its largest text."""
    starts_line = changes(chars["angle"])
    at = np.flatnonzero(changes(chars["baseline"], chars["size"]) | starts_line)
    starts, main_baseline, main_size = starts_line[at].tolist(), 0.0, 0.0
    for n, (baseline, size) in enumerate(zip(chars["baseline"][at].tolist(), chars["size"][at].tolist(), strict=True)):
        starts[n] = starts[n] or abs(baseline - main_baseline) > MAX_RISE_EM * max(size, main_size)
        if starts[n] or size >= main_size:
            main_baseline, main_size = baseline, size
    starts_line[at] = starts
    return starts_line


def _in_visual_order(chars: Chars, starts_line: Mask) -> tuple[Chars, Mask]:
    """Sorts each line that has Arabic or Hebrew by x, since PDFium's order is often wrong there, and drops spaces."""
    text, line = to_text(chars["code"]), np.cumsum(starts_line)
    is_sorted = np.isin(line, line[matches(RIGHT_TO_LEFT, text)])
    is_letter = np.array([not unicodedata.combining(char) for char in text])
    x = chars["left"] + chars["right"]
    # A vowel mark goes before its letter, since the line will be reversed.
    for at in np.flatnonzero(is_sorted & ~is_letter).tolist():
        near = slice(max(at - 200, 0), at + 200)
        if (letters := x[near][is_letter[near] & (line[near] == line[at])]).size:
            x[at] = letters[abs(letters - x[at]).argmin()]
    chars = chars[np.lexsort((is_letter & is_sorted, np.where(is_sorted, x, 0), line))]
    is_space = np.strings.isspace(np.ascontiguousarray(chars["code"]).view("U1"))
    chars["spaces"] = np.cumsum(np.where(is_sorted, is_space, changes(chars["spaces"])))
    chars["separators"] = np.cumsum(is_sorted | changes(chars["separators"]))
    return chars[~is_space], changes(line[~is_space])


def _word_and_run_starts(chars: Chars, starts_line: Mask) -> tuple[Mask, Mask, Floats]:
    """And the gap before each character, in em."""
    text, size, after_space = to_text(chars["code"]), chars["size"], changes(chars["spaces"])
    gap = np.zeros(len(chars))
    gap[1:] = (chars["left"][1:] - chars["right"][:-1]) / np.maximum(size[1:], size[:-1])
    # Within one text object, only PDFium's spaces separate words.
    gap[~changes(chars["object"], chars["separators"])] = 0
    starts_word = (gap > WORD_GAP_EM) | (after_space & (gap > -0.5))
    if chars["code"].max() >= 0x590:
        is_cjk, is_right_to_left = matches(CJK, text), matches(RIGHT_TO_LEFT, text)
        at = np.flatnonzero(is_right_to_left[1:] | is_right_to_left[:-1]) + 1
        starts_word[at] = after_space[at] | (gap[at] > RIGHT_TO_LEFT_WORD_GAP_EM)
        at = np.flatnonzero(is_cjk[1:] & is_cjk[:-1]) + 1
        starts_word[at] = gap[at] > CJK_WORD_GAP_EM
    starts_run = starts_line | (gap <= -MAX_OVERLAP_EM) | (gap >= RUN_GAP_EM)
    # A note's mark belongs to the number before it, though it may have a cell of its own.
    at = np.flatnonzero(starts_run & ~starts_line & (gap > 0) & (gap < MAX_MARK_GAP_EM))
    is_mark = (size[at] < MAX_SCRIPT_SIZE * size[at - 1]) & (chars["code"][at - 1] <= ord("9"))
    starts_run[at[is_mark & (chars["baseline"][at - 1] - chars["baseline"][at] > RAISED_EM * size[at - 1])]] = False
    starts_word &= ~matches(_CLOSING_BRACKET, text)
    starts_word |= starts_run
    at = _amounts(text, starts_line)
    at = at[~chars["monospace"][at] & (gap[at] > -MAX_OVERLAP_EM) & (gap[at] < CURRENCY_GAP_EM)]
    # A sign that stands far from its number is at the left of a column, and may touch the column before.
    signs = [n for n in (at[starts_run[at]] - 1).tolist() if not text[n - 1].isalpha()]
    starts_word[signs] = starts_run[signs] = True
    at = at[starts_word[at - 1]]
    starts_word[at] = starts_run[at] = False
    return starts_word, starts_run, gap


def _amounts(text: str, starts_line: Mask) -> Ints:
    """Where a number follows a currency sign. There are none if the page puts the sign last, as in French."""
    ends = [sign.end() for sign in _CURRENCY_AFTER.finditer(text)]
    at = np.flatnonzero(matches(_CURRENCY, text)) + 1
    return at[:0] if 10 * np.append(starts_line, True)[ends].sum() > len(at) else at[~starts_line[at]]


def _runs(chars: Chars, starts_line: Mask, rules: list[Box]) -> Iterator[tuple[Run, int]]:
    """Each run, with the angle of its text."""
    starts_word, starts_run, gap = _word_and_run_starts(chars, starts_line)
    starts_fragment = starts_word | changes(chars["size"], chars["baseline"], chars["font"])
    underscores = find_underscores(chars, np.flatnonzero((gap > MIN_UNDERSCORE_EM) & starts_word & ~starts_run), rules)
    starts_word[underscores] = False
    struck = find_struck(chars, starts_line, rules)
    starts_fragment[[at for span in struck for at in span if at < len(chars)]] = True

    starts = np.flatnonzero(starts_fragment)
    fragments, texts = chars.take(starts), _fragment_texts(chars, starts)
    fragments["left"] = np.minimum.reduceat(chars["left"], starts)
    fragments["right"] = np.maximum.reduceat(chars["right"], starts)
    for n in np.searchsorted(starts, underscores).tolist():
        texts[n] = f"_{texts[n]}"
    for first, end in np.searchsorted(starts, struck).tolist():
        texts[first] = f"~~{texts[first]}"
        texts[end - 1] += "~~"
    has_letter = np.logical_or.reduceat(np.strings.isalpha(np.ascontiguousarray(chars["code"]).view("U1")), starts)

    word_starts, run_starts = np.flatnonzero(starts_word[starts]), np.flatnonzero(starts_run[starts])
    run_of = np.cumsum(starts_run[starts]) - 1
    main = fragments.take(_main_fragments(fragments["size"], lengths(starts, len(chars)), run_starts, run_of))
    size, monospace = main["size"], fragments["monospace"]
    top, bottom = main["baseline"] - ASCENT_EM * size, main["baseline"] + DESCENT_EM * size
    fits_bold = fragments["bold"] | monospace | ~has_letter | (fragments["size"] < size[run_of])

    left, right = fragments["left"][word_starts], np.maximum.reduceat(fragments["right"], word_starts)
    is_monospace = monospace[word_starts] & np.logical_and.reduceat(monospace | ~has_letter, word_starts)
    texts = _word_texts(texts, fragments, word_starts, size[run_of], main["baseline"][run_of])
    fields = left, top[run_of[word_starts]], right, bottom[run_of[word_starts]], is_monospace
    words = list(map(partial(tuple.__new__, Word), zip(texts, *(field.tolist() for field in fields), strict=True)))

    firsts = np.searchsorted(word_starts, run_starts)
    gaps = np.concatenate(((0,), left[1:] - right[:-1]))
    gaps[firsts] = 0
    spans = [slice(*span) for span in pairwise([*firsts.tolist(), len(words)])]
    sides = np.minimum.reduceat(left, firsts), top, np.maximum.reduceat(right, firsts), bottom
    runs = map(
        Run,
        map(" ".join, map(texts.__getitem__, spans)),
        map(Box, *(side.tolist() for side in sides)),
        size.tolist(),
        (main["bold"] & np.logical_and.reduceat(fits_bold, run_starts)).tolist(),
        np.logical_and.reduceat(monospace, run_starts).tolist(),
        map(words.__getitem__, spans),
        repeat(0),
        repeat(False),
        np.maximum.reduceat(gaps, firsts).tolist(),
    )
    return zip(map(_with_spaced_letters_joined, runs), main["angle"].tolist(), strict=True)


def _fragment_texts(chars: Chars, starts: Ints) -> list[str]:
    # A character beyond the first 65,536 may come as two surrogates.
    text = to_text(np.insert(chars["code"], starts[1:], ord("\n")))
    if chars["code"].max() >= 0xD800:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    for ligature, letters in _LIGATURES.items():
        text = text.replace(ligature, letters)
    return text.split("\n")


def _main_fragments(sizes: Floats, char_counts: Ints, run_starts: Ints, run_of: Ints) -> Ints:
    """The index of each run's longest fragment of its usual size."""
    usual, ends = np.maximum.reduceat(sizes, run_starts), [*run_starts[1:].tolist(), len(sizes)]
    # The largest size that a quarter of the letters have, since an exponent may have more letters than its base.
    in_largest = np.add.reduceat(char_counts * (sizes == usual[run_of]), run_starts)
    for n in np.flatnonzero(4 * in_largest < np.add.reduceat(char_counts, run_starts)).tolist():
        counts, span = Counter[float](), slice(run_starts[n], ends[n])
        for size, length in zip(sizes[span].tolist(), char_counts[span].tolist(), strict=True):
            counts[size] += length
        usual[n] = max((4 * count >= counts.total(), size) for size, count in counts.items())[1]
    return np.lexsort((-char_counts * (sizes == usual[run_of]), run_of))[run_starts]


def _word_texts(
    texts: list[str], fragments: Chars, starts: Ints, line_size: Floats, line_baseline: Floats
) -> list[str]:
    """Joins each word's fragments, writing superscripts and subscripts as such."""
    words, counts = list(map(texts.__getitem__, starts.tolist())), lengths(starts, len(texts))
    size, baseline, first = fragments["size"], fragments["baseline"], np.repeat(starts, counts)
    # A word that starts with a somewhat larger letter is measured by that.
    has_initial = (
        (np.repeat(counts, counts) > 1) & (line_size < size[first]) & (size[first] < MAX_INITIAL_SIZE * line_size)
    )
    line_size = np.where(has_initial, size[first], line_size)
    rise = (np.where(has_initial, baseline[first], line_baseline) - baseline) / line_size
    is_script = size < MAX_SCRIPT_SIZE * line_size
    # The mark of a footnote in small type may be no smaller than its text.
    is_script[[n for n in np.flatnonzero(rise > MARK_RISE_EM).tolist() if texts[n].isdecimal()]] = True
    shift = is_script * (1 * (rise > RAISED_EM) - (rise < LOWERED_EM))
    mixed, shifts = np.flatnonzero((counts > 1) | (shift[starts] != 0)), shift.tolist()
    for n, start, count in zip(mixed.tolist(), starts[mixed].tolist(), counts[mixed].tolist(), strict=True):
        words[n] = ""
        for level, group in groupby(range(start, start + count), key=shifts.__getitem__):
            text = "".join(map(texts.__getitem__, group))
            words[n] += shifted(text, raised=level > 0) if level else text
    return words


def _with_spaced_letters_joined(run: Run) -> Run:
    """Joins the letters of a S P A C E D title. Only its widest gaps separate words."""
    words = run.words
    if len(words) < MIN_SPACED_LETTERS or len(words[0].text) > 2 or words[0].monospace:
        return run
    if not all(len(word.text) < 3 and word.text.isupper() for word in words[:60]):
        return run
    gaps = [word.left - before.right for before, word in pairwise(words)]
    groups, widest = [words[:1]], WORD_GAP_RATIO * median(gaps)
    for word, gap in zip(words[1:], gaps, strict=True):
        groups.append([word] if gap > widest else [*groups.pop(), word])
    if widest >= (MAX_SPACING_EM if len(groups) > 1 else MAX_LONE_SPACING_EM) * run.size:
        return run
    joined = [Word.at("".join(word.text for word in group), union(word.box for word in group)) for group in groups]
    return replace(run, text=" ".join(word.text for word in joined), words=joined)


def _deduplicated(runs: list[Run]) -> Iterator[Run]:
    """Drops text that is drawn twice in nearly the same place, for a bold or shadow effect."""
    places: dict[str, Box] = {}
    for run in runs:
        previous, places[run.text] = places.get(run.text), run.box
        if not previous or abs(previous.x - run.box.x) + abs(previous.y - run.box.y) > MAX_SHADOW_EM * run.size:
            yield run


def _as_rotated(run: Run, turn: int) -> Run:
    """Gives text at an angle to the page, such as a stamp or a narrow column's header, a small box at its centre."""
    place = rotated(run.box, turn)
    box = Box(place.x - 2, place.y - 2, place.x + 2, place.y + 2)
    return replace(run, box=box, words=[Word.at(run.text, box)], is_rotated=True)


def _extends_vertical_text(runs: list[Run], run: Run) -> bool:
    """Vertical Chinese or Japanese has one character a line. Appends such a character to its column."""
    if not runs or len(run.text) != 1 or not CJK.match(run.text):
        return False
    column = runs[-1]
    pitch = (run.box.y - column.box.y) / run.size / len(column.text)
    is_in_line = column.box.width <= MAX_COLUMN_EM * run.size and abs(run.box.x - column.box.x) <= run.size / 2
    if not (is_in_line and MIN_STEP_EM < pitch < MAX_STEP_EM):
        return False
    column.text += run.text
    column.words[0] = column.words[0]._replace(text=column.words[0].text + run.text)
    column.is_rotated = True
    return True
