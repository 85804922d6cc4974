"""Joins fragments into words and runs."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median

from portside.convert.glyphs import shifted
from portside.convert.pdf.extract.chars import Fragment
from portside.convert.pdf.extract.graphics import Graphics
from portside.convert.pdf.geometry import Box, rotated, union
from portside.convert.pdf.page import Run, Word
from portside.convert.pdf.text import CJK, RIGHT_TO_LEFT

# Minimum gaps between words. In some scripts a character's box is only as wide as its ink, so more is needed.
WORD_GAP_EM, RIGHT_TO_LEFT_WORD_GAP_EM, CJK_WORD_GAP_EM = 0.14, 0.21, 0.45
# A run ends at a gap this wide, or at a step back this long.
RUN_GAP_EM = 0.9
MAX_OVERLAP_EM = 1.5
# Financial tables put the currency sign at the left of the column, far from its number.
CURRENCY_GAP_EM = 9
MIN_UNDERSCORE_EM = 0.3
MAX_SHADOW_EM = 0.2
# Superscripts and subscripts stay on their line.
MAX_RISE_EM = 0.6
# Vertical text: the step between characters, and the width of a column.
MIN_STEP_EM, MAX_STEP_EM = 0.7, 1.12
MAX_COLUMN_EM = 1.5

_NUMBER_START = re.compile(r"[-−–—(\d]")
# Relative to the line's size: scripts are smaller, and a drop cap is larger.
MAX_SCRIPT_SIZE = 0.9
MAX_INITIAL_SIZE = 1.7
# Baseline shifts of a superscript, a subscript, and a full-size footnote mark.
RAISED_EM, LOWERED_EM, MARK_RISE_EM = 0.15, -0.08, 0.25
# Letter-spaced text: minimum letters, ratio of word gap to letter gap, and maximum gap in several words or one.
MIN_SPACED_LETTERS = 5
WORD_GAP_RATIO = 1.4
MAX_SPACING_EM, MAX_LONE_SPACING_EM = 0.6, 0.35

# TeX draws an accent as a letter of its own, over the next one.
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
_ACCENTED = re.compile(r"([ˆ˜¯˘˙¨˚˝ˇ¸]|´(?=[aeiouyıAEIOU])|(?<=[a-z])`(?=[aeiouı]))([^\W\d])")
# Shapes are indexed by y, in buckets of this many points.
LEVEL = 4
MAX_PER_LEVEL = 50
# A strikethrough line: its height above the baseline, and how much longer than the text it may be.
MIN_STRIKE_EM, MAX_STRIKE_EM = 0.15, 0.45
MAX_OVERHANG_EM = 0.7
MAX_BULLET_GAP_EM = 1.2
MAX_BULLET_EM = 0.5


def build_runs(fragments: Iterable[Fragment], page_box: Box, graphics: Graphics) -> tuple[list[Run], int]:
    """The runs in drawing order, and the page rotation that makes most of them upright."""
    lines = list(_lines(fragment for fragment in fragments if fragment.text))
    angles = Counter({0: 0})
    for line in lines:
        if line[0].style.angle % 90 == 0:
            angles[line[0].style.angle] += sum(len(fragment.text) for fragment in line)
    angle = angles.most_common(1)[0][0]
    page_box = rotated(page_box, angle)
    strokes = index_by_y(box for rule in graphics.rules if (box := rotated(rule, angle)).height < 1 < box.width)
    dots = index_by_y(rotated(dot, angle) for dot in graphics.dots)
    runs: list[Run] = []
    for line in lines:
        for run in _runs(with_strikethrough(line, strokes) if strokes else line, strokes):
            if turn := (angle - line[0].style.angle) % 360:
                runs.append(_as_rotated(run, turn))
            elif not _extends_vertical_text(runs, run):
                runs.append(with_bullet(run, dots) if dots else run)
    shown = [run for run in runs if run.box.overlaps_x(page_box) and page_box.top < run.box.y < page_box.bottom]
    return [replace(run, order=order) for order, run in enumerate(_deduplicated(shown))], angle


def _deduplicated(runs: list[Run]) -> Iterator[Run]:
    """Drops text that is drawn twice in nearly the same place, for a bold or shadow effect."""
    places: dict[str, Box] = {}
    for run in runs:
        previous, places[run.text] = places.get(run.text), run.box
        if not previous or abs(previous.x - run.box.x) + abs(previous.y - run.box.y) > MAX_SHADOW_EM * run.size:
            yield run


def _lines(fragments: Iterable[Fragment]) -> Iterator[list[Fragment]]:
    """Groups consecutive fragments that share a baseline."""
    lines: list[list[Fragment]] = []
    main = None
    for fragment in fragments:
        style = fragment.style
        if style is not main:
            if (
                not main
                or main.angle != style.angle
                or abs(style.baseline - main.baseline) > MAX_RISE_EM * max(style.size, main.size)
            ):
                lines.append([])
                main = style
            elif style.size >= main.size:
                main = style
        lines[-1].append(fragment)
    for line in lines:
        yield _sorted_by_x(line) if RIGHT_TO_LEFT.search("".join([fragment.text for fragment in line])) else line


def _sorted_by_x(line: list[Fragment]) -> list[Fragment]:
    """Sorts single characters by x. A vowel mark goes before its letter, since the line will be reversed."""
    letters = [fragment for fragment in line if not unicodedata.combining(fragment.text[0])] or line

    def place(fragment: Fragment) -> tuple[float, bool]:
        if not unicodedata.combining(fragment.text[0]):
            return fragment.left + fragment.right, True
        middle = fragment.left + fragment.right
        return min((each.left + each.right for each in letters[:500]), key=lambda x: abs(x - middle)), False

    return [fragment._replace(after_space=False) for fragment in sorted(line, key=place)]


def _runs(line: list[Fragment], strokes: dict[int, list[Box]]) -> Iterator[Run]:
    words: list[list[Fragment]] = []
    right, size, spaced = 0.0, 0.0, False
    for fragment in line:
        if fragment.text.isspace():
            spaced = True
            continue
        gap = (fragment.left - right) / max(size, fragment.style.size)
        if words and not -MAX_OVERLAP_EM < gap < (
            CURRENCY_GAP_EM if _is_lone_currency(words, fragment) else RUN_GAP_EM
        ):
            yield _run(words)
            words = []
        if words and _is_lone_currency(words, fragment):
            words[-1].append(fragment)
        elif words and strokes and gap > MIN_UNDERSCORE_EM and has_underscore(right, fragment, strokes):
            words[-1] += [fragment._replace(text="_"), fragment]
        elif not words or spaced or _starts_word(words[-1][-1], fragment, gap):
            words.append([fragment])
        else:
            words[-1].append(fragment)
        right, size, spaced = fragment.right, fragment.style.size, False
    if words:
        yield _run(words)


def _is_lone_currency(words: list[list[Fragment]], fragment: Fragment) -> bool:
    return (
        words[-1][0].text in ("$", "£", "¥")
        and len(words[-1]) == 1
        and not fragment.style.monospace
        and bool(_NUMBER_START.match(fragment.text))
    )


def _starts_word(before: Fragment, fragment: Fragment, gap: float) -> bool:
    if CJK.match(fragment.text) and CJK.match(before.text[-1]):
        return gap > CJK_WORD_GAP_EM
    if RIGHT_TO_LEFT.match(fragment.text) or RIGHT_TO_LEFT.match(before.text):
        return gap > RIGHT_TO_LEFT_WORD_GAP_EM
    return gap > WORD_GAP_EM or (fragment.after_space and gap > -0.5)


def _run(words: list[list[Fragment]]) -> Run:
    words = join_spaced_letters(words) if len(words[0][0].text) < 3 else words
    fragments = [fragment for word in words for fragment in word]
    sizes: Counter[float] = Counter()
    for fragment in fragments:
        sizes[fragment.style.size] += len(fragment.text)
    # The largest size that a quarter of the letters have, since an exponent may have more letters than its base.
    usual = max(sizes, key=lambda size: (4 * sizes[size] >= sizes.total(), size))
    main = max(
        (fragment for fragment in fragments if fragment.style.size == usual), key=lambda fragment: len(fragment.text)
    )
    _, top, _, bottom = main.box
    made = [
        Word(
            word_text(word, main),
            Box(word[0].left, top, max(word[0].right, word[-1].right), bottom),
            _is_monospace(word),
        )
        for word in words
    ]
    bold = main.style.bold and all(
        p.style.bold or p.style.monospace or not any(map(str.isalpha, p.text)) or p.style.size < usual
        for p in fragments
    )
    monospace = all(fragment.style.monospace for fragment in fragments)
    return Run(" ".join([word.text for word in made]), union([word.box for word in made]), usual, bold, monospace, made)


def _is_monospace(word: list[Fragment]) -> bool:
    return word[0].style.monospace and all(fragment.style.monospace or not fragment.text.isalpha() for fragment in word)


def _as_rotated(run: Run, turn: int) -> Run:
    """Gives text at an angle to the page, such as a stamp or a narrow column's header, a small box at its centre."""
    place = rotated(run.box, turn)
    box = Box(place.x - 2, place.y - 2, place.x + 2, place.y + 2)
    return replace(run, box=box, words=[Word(run.text, box)], is_rotated=True)


def _extends_vertical_text(runs: list[Run], run: Run) -> bool:
    """Vertical Chinese or Japanese has one character a line. Appends such a character to its column."""
    if not runs or len(run.text) != 1 or not CJK.match(run.text):
        return False
    column = runs[-1]
    pitch = (run.box.y - column.box.y) / run.size / len(column.text)
    is_in_line = column.box.width <= MAX_COLUMN_EM * run.size and abs(run.box.x - column.box.x) <= run.size / 2
    if not (is_in_line and MIN_STEP_EM < pitch < MAX_STEP_EM):
        return False
    column.text = column.words[0].text = column.text + run.text
    column.is_rotated = True
    return True


def word_text(word: list[Fragment], main: Fragment) -> str:
    if len(word) > 1 and main.style.size < word[0].style.size < MAX_INITIAL_SIZE * main.style.size:
        main = word[0]
    stretches: list[tuple[int, str]] = []
    for fragment in word:
        rise = (main.style.baseline - fragment.style.baseline) / main.style.size
        # The mark of a footnote in small type may be no smaller than its text.
        is_script = fragment.style.size < MAX_SCRIPT_SIZE * main.style.size or (
            rise > MARK_RISE_EM and fragment.text.isdecimal()
        )
        shift = (rise > RAISED_EM) - (rise < LOWERED_EM) if is_script else 0
        before = stretches.pop()[1] if stretches and stretches[-1][0] == shift else ""
        stretches.append((shift, before + fragment.text))
    text = ""
    for shift, stretch in stretches:
        text += shifted(stretch, raised=shift > 0) if shift else stretch
    return text if text.isascii() and "`" not in text else _ACCENTED.sub(_composed, text)


def _composed(match: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])
    return letter if len(letter) == 1 else match[0]


def join_spaced_letters(words: list[list[Fragment]]) -> list[list[Fragment]]:
    """Joins the letters of a S P A C E D title. Only its widest gaps separate words."""
    texts = ["".join(fragment.text for fragment in word) for word in words[:60]]
    if (
        len(words) < MIN_SPACED_LETTERS
        or not all(len(t) < 3 and t.isupper() for t in texts)
        or words[0][0].style.monospace
    ):
        return words
    gaps = [word[0].left - before[-1].right for before, word in pairwise(words)]
    joined, widest = [words[0]], WORD_GAP_RATIO * median(gaps)
    for word, gap in zip(words[1:], gaps, strict=True):
        joined.append(word if gap > widest else joined.pop() + word)
    limit = MAX_SPACING_EM if len(joined) > 1 else MAX_LONE_SPACING_EM
    return joined if widest < limit * words[0][0].style.size else words


def index_by_y(boxes: Iterable[Box]) -> dict[int, list[Box]]:
    """Each box in its own bucket and the two adjacent ones."""
    levels: dict[int, list[Box]] = defaultdict(list)
    for box in boxes:
        for level in range(round(box.y / LEVEL) - 1, round(box.y / LEVEL) + 2):
            if len(levels[level]) < MAX_PER_LEVEL:
                levels[level].append(box)
    return levels


def with_strikethrough(line: list[Fragment], strokes: dict[int, list[Box]]) -> list[Fragment]:
    """Wraps struck text in ~~. A line much longer than the text belongs to a chart."""
    for stroke in strokes.get(round(line[0].box.y / LEVEL), ()):
        under = [n for n, fragment in enumerate(line) if stroke.left < fragment.box.x < stroke.right]
        if under and all(
            MIN_STRIKE_EM < (line[n].style.baseline - stroke.y) / line[n].style.size < MAX_STRIKE_EM for n in under
        ):
            first, last = line[under[0]], line[under[-1]]
            if stroke.width < last.right - first.left + MAX_OVERHANG_EM * first.style.size and first.text[:2] != "~~":
                line[under[0]] = first._replace(text=f"~~{first.text}")
                line[under[-1]] = line[under[-1]]._replace(text=f"{line[under[-1]].text}~~")
    return line


def has_underscore(left: float, fragment: Fragment, strokes: dict[int, list[Box]]) -> bool:
    """Whether a rule lies in the gap before this fragment, which is how TeX draws an underscore."""
    level = strokes.get(round(fragment.style.baseline / LEVEL), ())
    return any(
        left - 1 < dash.left and dash.right < fragment.left + 1 and abs(dash.y - fragment.style.baseline) < 1
        for dash in level
    )


def checkbox_run(box: Box, runs: list[Run], *, checked: bool) -> Run:
    """A form's checkbox as a run, ordered with the nearest text."""
    sign = "☒" if checked else "☐"
    near = min(runs, key=lambda run: 20 * abs(run.box.y - box.y) + abs(run.box.left - box.right), default=None)
    place = box._replace(right=box.left + 1)
    return Run(sign, place, near.size if near else 10, False, False, [Word(sign, place)], near.order if near else 0)


def with_bullet(run: Run, dots: dict[int, list[Box]]) -> Run:
    """Browsers draw a list's bullets as shapes."""
    for dot in dots.get(round(run.box.y / LEVEL), ()):
        if 0 < run.box.left - dot.right < MAX_BULLET_GAP_EM * run.size and dot.width < MAX_BULLET_EM * run.size:
            box = run.box._replace(left=dot.left)
            return replace(
                run, text=f"• {run.text}", box=box, words=[Word("•", box._replace(right=dot.right)), *run.words]
            )
    return run
