"""A table's text as phrases: words that only a space parts, and that therefore are in one cell."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from portside.convert.pdf.page import Box, Run, Word, around
from portside.convert.pdf.paragraphs import BULLET

# The widest space in a phrase: between two figures, between other words, in a typewriter font, and after a bullet.
FIGURE_SPACE_EM, SPACE_EM, TYPED_SPACE_EM, BULLET_SPACE_EM = 0.4, 0.55, 0.9, 2.5
# Phrases whose middles differ by more are on two lines, as a wrapped label and the figure centred beside it are.
MAX_LINE_SHIFT_EM = 0.3

_LEADER = re.compile(r"(?:[.·] ?){5,}|…{2,}")
_TYPED_RULE = re.compile(r"(?=.{5})(?:[-=_─━═+]{3,}+ ?)+")
_FIGURE = re.compile(
    r"\W*+\d[\W\d]*(?<![,–-])(?: ?(?!to$|or$)[^\W\d]{1,2}\W?|\^\{.*\})?|[-–—†‡*#:.]{1,3}|[nN][/.]?[aA]\.?"
)
# Digits that go on with the figure before them: the thousands of "12 500", and the bracket of "12 (3%)".
_SEQUEL = re.compile(r"(?:.* )?\W?\d{1,3} \d{3}(?:[.,]\d{1,2})?\W?|.* [(\[].*")


def is_figure(text: str) -> bool:
    """A number with its signs and a short unit, or a mark that stands for a missing one."""
    return bool(_FIGURE.fullmatch(text))


def is_typed_rule(run: Run) -> bool:
    return bool(_TYPED_RULE.fullmatch(run.text))


def without_fillers(runs: Iterable[Run]) -> list[Run]:
    """Without the dots that lead from a label to its figures, and the rules that are typed as dashes."""
    kept = []
    for run in runs:
        if _LEADER.search(run.text):
            words = (_without_dots(word) for word in run.words)
            kept += [
                part_of(run, list(group)) for has_text, group in groupby(words, lambda w: bool(w.text)) if has_text
            ]
        elif not is_typed_rule(run):
            kept.append(run)
    return kept


def _without_dots(word: Word) -> Word:
    text = word.text.rstrip(".·…")
    if text and len(word.text) - len(text) < 2:
        return word
    # A dot is about half as wide as a letter.
    share = 2 * len(text) / (len(text) + len(word.text) or 1)
    return replace(word, text=text, box=word.box._replace(right=word.box.left + share * word.box.width))


def part_of(run: Run, words: list[Word]) -> Run:
    return replace(run, text=" ".join(word.text for word in words), box=around(w.box for w in words), words=words)


def phrase_lines(runs: Iterable[Run], down: Sequence[Box] = ()) -> list[list[Run]]:
    """The lines from the top, each from the left. No phrase reaches across one of the strokes that run `down`."""
    lines: list[list[Run]] = []
    for run in sorted(without_fillers(runs), key=lambda run: run.box.y):
        if lines and run.box.y - lines[-1][0].box.y < MAX_LINE_SHIFT_EM * run.size:
            lines[-1].append(run)
        else:
            lines.append([run])
    return [_phrases(line, [rule.x for rule in down if rule.top < line[0].box.y < rule.bottom]) for line in lines]


def _phrases(line: list[Run], walls: list[float]) -> list[Run]:
    words = [(word, run) for run in sorted(line, key=lambda run: run.box.left) for word in run.words]
    phrases = [(words[0][1], [words[0][0]])]
    for (before, _), (word, run) in pairwise(words):
        is_walled = any(before.box.x < wall < word.box.x for wall in walls)
        if is_walled or run.is_turned or word.box.left - before.box.right > _widest_space(before, word) * run.size:
            phrases.append((run, []))
        phrases[-1][1].append(word)
    return [run if words == run.words else part_of(run, words) for run, words in phrases]


def _widest_space(before: Word, word: Word) -> float:
    if BULLET.fullmatch(before.text) and not is_figure(word.text):
        return BULLET_SPACE_EM
    if is_figure(before.text) and is_figure(word.text) and not _SEQUEL.fullmatch(f"{before.text} {word.text}"):
        return FIGURE_SPACE_EM
    return TYPED_SPACE_EM if before.typed or word.typed else SPACE_EM


def box_of(runs: Iterable[Run]) -> Box:
    return around(run.box for run in runs)
