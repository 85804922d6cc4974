"""Pieces of words joined into words and runs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from portside.convert.pdf.bidi import RIGHT_TO_LEFT
from portside.convert.pdf.drawing import Drawing
from portside.convert.pdf.letters import Piece
from portside.convert.pdf.marks import by_height, has_underscore, with_bullet, with_struck_marked
from portside.convert.pdf.page import CJK, Box, Run, Word, around, turned
from portside.convert.pdf.words import spelt, unspaced

# The gaps that part words. In some scripts a letter's box is only as wide as its ink, so the gap must be wider.
WORD_GAP_EM, RIGHT_TO_LEFT_WORD_GAP_EM, CJK_WORD_GAP_EM = 0.14, 0.21, 0.45
# The gap that parts runs, and the step back that does.
RUN_GAP_EM = 0.9
MAX_OVERLAP_EM = 1.5
# Accounts set the currency at the left of its column, far from the figure.
CURRENCY_GAP_EM = 9
MIN_UNDERSCORE_EM = 0.3
MAX_SHADOW_EM = 0.2
# Raised and lowered text stays on its line.
MAX_RISE_EM = 0.6
# Text that is set downwards: from one letter to the next, and the width of its column.
MIN_STEP_EM, MAX_STEP_EM = 0.7, 1.12
MAX_COLUMN_EM = 1.5

_FIGURE = re.compile(r"[-−–—(\d]")


def runs_of(pieces: Iterable[Piece], paper: Box, drawing: Drawing) -> tuple[list[Run], int]:
    """The runs in the order of drawing, and the angle by which the page is turned so that most of them are upright."""
    lines = list(_lines(piece for piece in pieces if piece.text))
    angles = Counter({0: 0})
    for line in lines:
        if line[0].style.angle % 90 == 0:
            angles[line[0].style.angle] += sum(len(piece.text) for piece in line)
    angle = angles.most_common(1)[0][0]
    paper = turned(paper, angle)
    strokes = by_height(box for rule in drawing.rules if (box := turned(rule, angle)).height < 1 < box.width)
    dots = by_height(turned(dot, angle) for dot in drawing.dots)
    runs: list[Run] = []
    for line in lines:
        for run in _runs(with_struck_marked(line, strokes) if strokes else line, strokes):
            if turn := (angle - line[0].style.angle) % 360:
                runs.append(_laid_flat(run, turn))
            elif not _continues_downwards(runs, run):
                runs.append(with_bullet(run, dots) if dots else run)
    shown = [run for run in runs if run.box.shares_columns_with(paper) and paper.top < run.box.y < paper.bottom]
    return [replace(run, rank=rank) for rank, run in enumerate(_once_each(shown))], angle


def _once_each(runs: list[Run]) -> Iterator[Run]:
    """Text may be drawn again almost in the same place, to look bold or to cast a shadow."""
    places: dict[str, Box] = {}
    for run in runs:
        twin, places[run.text] = places.get(run.text), run.box
        if not twin or abs(twin.x - run.box.x) + abs(twin.y - run.box.y) > MAX_SHADOW_EM * run.size:
            yield run


def _lines(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    """Pieces that are drawn one after another on one line."""
    lines: list[list[Piece]] = []
    main = None
    for piece in pieces:
        style = piece.style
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
        lines[-1].append(piece)
    for line in lines:
        yield _by_place(line) if RIGHT_TO_LEFT.search("".join([piece.text for piece in line])) else line


def _by_place(line: list[Piece]) -> list[Piece]:
    """Single letters from left to right. A vowel mark goes before its letter, since the line will be reversed."""
    letters = [piece for piece in line if not unicodedata.combining(piece.text[0])] or line

    def place(piece: Piece) -> tuple[float, bool]:
        if not unicodedata.combining(piece.text[0]):
            return piece.left + piece.right, True
        middle = piece.left + piece.right
        return min((each.left + each.right for each in letters[:500]), key=lambda x: abs(x - middle)), False

    return [piece._replace(after_space=False) for piece in sorted(line, key=place)]


def _runs(line: list[Piece], strokes: dict[int, list[Box]]) -> Iterator[Run]:
    words: list[list[Piece]] = []
    right, size, spaced = 0.0, 0.0, False
    for piece in line:
        if piece.text.isspace():
            spaced = True
            continue
        gap = (piece.left - right) / max(size, piece.style.size)
        if words and not -MAX_OVERLAP_EM < gap < (CURRENCY_GAP_EM if _is_lone_currency(words, piece) else RUN_GAP_EM):
            yield _run(words)
            words = []
        if words and _is_lone_currency(words, piece):
            words[-1].append(piece)
        elif words and strokes and gap > MIN_UNDERSCORE_EM and has_underscore(right, piece, strokes):
            words[-1] += [piece._replace(text="_"), piece]
        elif not words or spaced or _is_parted(words[-1][-1], piece, gap):
            words.append([piece])
        else:
            words[-1].append(piece)
        right, size, spaced = piece.right, piece.style.size, False
    if words:
        yield _run(words)


def _is_lone_currency(words: list[list[Piece]], piece: Piece) -> bool:
    return (
        words[-1][0].text in ("$", "£", "¥")
        and len(words[-1]) == 1
        and not piece.style.typed
        and bool(_FIGURE.match(piece.text))
    )


def _is_parted(before: Piece, piece: Piece, gap: float) -> bool:
    if CJK.match(piece.text) and CJK.match(before.text[-1]):
        return gap > CJK_WORD_GAP_EM
    if RIGHT_TO_LEFT.match(piece.text) or RIGHT_TO_LEFT.match(before.text):
        return gap > RIGHT_TO_LEFT_WORD_GAP_EM
    return gap > WORD_GAP_EM or (piece.after_space and gap > -0.5)


def _run(words: list[list[Piece]]) -> Run:
    words = unspaced(words) if len(words[0][0].text) < 3 else words
    pieces = [piece for word in words for piece in word]
    sizes: Counter[float] = Counter()
    for piece in pieces:
        sizes[piece.style.size] += len(piece.text)
    # The largest size that a quarter of the letters have, since an exponent may have more letters than its base.
    usual = max(sizes, key=lambda size: (4 * sizes[size] >= sizes.total(), size))
    main = max((piece for piece in pieces if piece.style.size == usual), key=lambda piece: len(piece.text))
    _, top, _, bottom = main.box
    made = [
        Word(spelt(word, main), Box(word[0].left, top, max(word[0].right, word[-1].right), bottom), _is_typed(word))
        for word in words
    ]
    bold = main.style.bold and all(
        p.style.bold or p.style.typed or not any(map(str.isalpha, p.text)) or p.style.size < usual for p in pieces
    )
    typed = all(piece.style.typed for piece in pieces)
    return Run(" ".join([word.text for word in made]), around([word.box for word in made]), usual, bold, typed, made)


def _is_typed(word: list[Piece]) -> bool:
    return word[0].style.typed and all(piece.style.typed or not piece.text.isalpha() for piece in word)


def _laid_flat(run: Run, turn: int) -> Run:
    """Text at an angle to the rest, such as a stamp or the name of a narrow column, gets a small box at its middle."""
    place = turned(run.box, turn)
    box = Box(place.x - 2, place.y - 2, place.x + 2, place.y + 2)
    return replace(run, box=box, words=[Word(run.text, box)], is_turned=True)


def _continues_downwards(runs: list[Run], run: Run) -> bool:
    """Chinese and Japanese may be set in columns, a letter to a line. If so, the letter is added to its column."""
    if not runs or len(run.text) != 1 or not CJK.match(run.text):
        return False
    column = runs[-1]
    pitch = (run.box.y - column.box.y) / run.size / len(column.text)
    is_in_line = column.box.width <= MAX_COLUMN_EM * run.size and abs(run.box.x - column.box.x) <= run.size / 2
    if not (is_in_line and MIN_STEP_EM < pitch < MAX_STEP_EM):
        return False
    column.text = column.words[0].text = column.text + run.text
    column.is_turned = True
    return True
