"""Splits a table's text into phrases: words separated only by a space, and so in one cell."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from portside.convert.pdf.geometry import Box, union
from portside.convert.pdf.page import Run, Word
from portside.convert.pdf.text import BULLET, is_number

# The widest space in a phrase: between numbers, between other words, in monospace, and after a bullet.
NUMBER_SPACE_EM, SPACE_EM, MONOSPACE_SPACE_EM, BULLET_SPACE_EM = 0.4, 0.55, 0.9, 2.5
# Phrases whose centres differ by more are on two lines, like a wrapped label and the number centred beside it.
MAX_LINE_SHIFT_EM = 0.3

_LEADER = re.compile(r"(?:[.·] ?){5,}|…{2,}")
_TEXT_RULE = re.compile(r"(?=.{5})(?:[-=_─━═+]{3,}+ ?)+")
# Two words that form one value, as in "12 500" and "12 (3%)".
_ONE_NUMBER = re.compile(r"(?:.* )?\W?\d{1,3} \d{3}(?:[.,]\d{1,2})?\W?|.* [(\[].*")


def is_text_rule(run: Run) -> bool:
    return bool(_TEXT_RULE.fullmatch(run.text))


def without_leaders(runs: Iterable[Run]) -> list[Run]:
    """Removes dot leaders, and rules typed as dashes."""
    kept = []
    for run in runs:
        if _LEADER.search(run.text):
            words = (_without_dots(word) for word in run.words)
            kept += [subrun(run, list(group)) for has_text, group in groupby(words, lambda w: bool(w.text)) if has_text]
        elif not is_text_rule(run):
            kept.append(run)
    return kept


def _without_dots(word: Word) -> Word:
    text = word.text.rstrip(".·…")
    if text and len(word.text) - len(text) < 2:
        return word
    # A dot is about half as wide as a letter.
    share = 2 * len(text) / (len(text) + len(word.text) or 1)
    return replace(word, text=text, box=word.box._replace(right=word.box.left + share * word.box.width))


def subrun(run: Run, words: list[Word]) -> Run:
    return replace(run, text=" ".join(word.text for word in words), box=union(w.box for w in words), words=words)


def phrase_lines(runs: Iterable[Run], vertical: Sequence[Box] = ()) -> list[list[Run]]:
    """Lines of phrases, top to bottom and left to right. No phrase crosses a `vertical` rule."""
    lines: list[list[Run]] = []
    for run in sorted(without_leaders(runs), key=lambda run: run.box.y):
        if lines and run.box.y - lines[-1][0].box.y < MAX_LINE_SHIFT_EM * run.size:
            lines[-1].append(run)
        else:
            lines.append([run])
    return [_phrases(line, [rule.x for rule in vertical if rule.top < line[0].box.y < rule.bottom]) for line in lines]


def _phrases(line: list[Run], dividers: list[float]) -> list[Run]:
    words = [(word, run) for run in sorted(line, key=lambda run: run.box.left) for word in run.words]
    phrases = [(words[0][1], [words[0][0]])]
    for (before, _), (word, run) in pairwise(words):
        is_divided = any(before.box.x < divider < word.box.x for divider in dividers)
        if is_divided or run.is_rotated or word.box.left - before.box.right > _widest_space(before, word) * run.size:
            phrases.append((run, []))
        phrases[-1][1].append(word)
    return [run if words == run.words else subrun(run, words) for run, words in phrases]


def _widest_space(before: Word, word: Word) -> float:
    if BULLET.fullmatch(before.text) and not is_number(word.text):
        return BULLET_SPACE_EM
    if is_number(before.text) and is_number(word.text) and not _ONE_NUMBER.fullmatch(f"{before.text} {word.text}"):
        return NUMBER_SPACE_EM
    return MONOSPACE_SPACE_EM if before.monospace or word.monospace else SPACE_EM
