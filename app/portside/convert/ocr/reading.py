"""Reads pictures of pages, and finds out which way up they are and in which language."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from PIL import Image

from portside.api.errors import NotConfiguredError
from portside.convert.ocr import languages
from portside.convert.ocr.filters import Pixels
from portside.convert.ocr.geometry import EM, is_sideways, levelled
from portside.convert.ocr.ink import INKED, in_grey, ink_of, take_rules, without
from portside.convert.ocr.languages import ENGLISH, MAX_HAND_PICKED
from portside.convert.ocr.leftovers import read_scraps
from portside.convert.ocr.tesseract import BLOCK, SPARSE, Found, Tesseract
from portside.convert.pdf.page import Box
from portside.convert.source import Ocr

# Tesseract's confidence in a word: below the first it is read again, and below the second it is in doubt.
MIN_KEPT, MIN_SURE = 50, 70
# With more of its text in doubt, a page reads badly, and other ways to read it are tried.
MAX_DOUBT = 0.15
MIN_FIGURES = 10
# With no more than this, the page is the right way up.
MAX_UPRIGHT_DOUBT = 0.45
# Another way must lower the doubt by this much.
MIN_GAIN = 0.08
MIN_FOREIGN_WORDS = 6
# They are tried on this much of the page.
SAMPLE_HEIGHT_EM, SAMPLE_WIDTH_EM = 9, 32

_ANY_WAY_UP: list[tuple[int, ...]] = [(0, 2), (1, 3)]

Languages = tuple[str, ...]


@dataclass
class Reading:
    words: list[Found]
    ink: Pixels
    rules: list[Box]
    languages: Languages

    @property
    def doubt(self) -> float:
        return _doubt(self.words)

    @property
    def is_bad(self) -> bool:
        """Figures are judged by themselves too, since no reader can tell a wrong one from its sense."""
        figures = [word for word in self.words if any(map(str.isdigit, word.text))]
        return self.doubt > MAX_DOUBT or (len(figures) >= MIN_FIGURES and _doubt(figures) > MAX_DOUBT)


class Recogniser:
    """Takes the pages of one document, and keeps to the languages that it has found."""

    def __init__(self, settings: Ocr) -> None:
        if not settings.enabled:
            raise NotConfiguredError("Text recognition is switched off. To use it, set ocr.enabled.")
        self.tesseract = Tesseract(settings.executable)
        self.installed = sorted(self.tesseract.installed - {"osd", "equ", "snum"})
        self.missing = [name for name in settings.languages if name not in self.installed]
        self._is_fixed = len(self.missing) < len(settings.languages)
        wanted = settings.languages if self._is_fixed else (ENGLISH, *languages.of_system(os.environ))
        self.languages = self._usable(*wanted) or self._usable(*self.installed[:1])
        if not self.languages:
            raise NotConfiguredError(
                "Tesseract has no languages. Install its data for English, or set TESSDATA_PREFIX."
            )

    def read(self, picture: Image.Image) -> Reading:
        picture = in_grey(picture)

        @cache
        def prepared(turn: int) -> tuple[list[Box], Pixels]:
            return take_rules(ink_of(levelled(picture.rotate(turn, expand=True))))

        @cache
        def reading(turn: int, names: Languages) -> Reading:
            rules, ink = prepared(turn)
            return Reading(self.tesseract.words(ink, names, SPARSE), ink, rules, names)

        turn, names = 90 * is_sideways(picture), self.languages
        if turn:
            turn, names = self._best_way(prepared(turn)[1], turn, _ANY_WAY_UP)
        if (first := reading(turn, names)).words and first.doubt > MAX_DOUBT:
            if first.doubt > MAX_UPRIGHT_DOUBT:
                other = self._best_way(first.ink, turn, _ANY_WAY_UP)
            else:
                sure = (word.box for word in first.words if word.confidence >= MIN_SURE)
                other = self._best_way(without(first.ink, sure), turn, [(0,)])
                other = other if _has_foreign_words(reading(*other)) else (turn, names)
            turn, names = other if reading(*other).doubt < first.doubt - MIN_GAIN else (turn, names)
        spoken = languages.of_words(word.text for word in reading(turn, names).words)
        if spoken in self.installed and spoken not in names and not self._is_fixed:
            names = self._usable(spoken, ENGLISH)
        self.languages = names
        return self._completed(reading(turn, names))

    def _best_way(self, ink: Pixels, turn: int, rounds: list[tuple[int, ...]]) -> tuple[int, Languages]:
        """`ink` is the page after that turn against the clock. Each round tries some further quarter turns."""
        sample = _sample(ink)
        best, least = (turn, self.languages), np.inf
        for turns in rounds:
            for names, quarters in ((names, quarters) for names in self._choices(ink) for quarters in turns):
                doubt = _doubt(self.tesseract.words(np.rot90(sample, quarters), names, SPARSE))
                if doubt < least - MIN_GAIN:
                    best, least = ((turn + 90 * quarters) % 360, names), doubt
                if least < MAX_DOUBT:
                    return best
            if least <= MAX_UPRIGHT_DOUBT:
                break
        return best

    def _choices(self, ink: Pixels) -> Iterator[Languages]:
        yield self.languages
        if self._is_fixed:
            return
        others = [name for name in self.installed if name != ENGLISH]
        if len(others) > MAX_HAND_PICKED:
            others = [name for name in languages.of_script(self.tesseract.script(ink)) if name in others]
        yield from (names for name in others if (names := self._usable(name, ENGLISH)) != self.languages)

    def _completed(self, reading: Reading) -> Reading:
        kept = [word for word in reading.words if word.confidence >= MIN_KEPT]
        read = partial(self.tesseract.words, languages=reading.languages, mode=BLOCK)
        again = list(read_scraps(reading.ink, [word.box for word in kept], read))
        for word in reading.words:
            if word.confidence < MIN_KEPT:
                rivals = [other for other in again if word.box.holds(other.box) or other.box.holds(word.box)]
                if all(other.confidence <= word.confidence for other in rivals):
                    again = [other for other in again if other not in rivals]
                    kept.append(word)
        reading.words = kept + again
        return reading

    def _usable(self, *names: str) -> Languages:
        return tuple(name for name in dict.fromkeys(names) if name in self.installed)


def _doubt(words: list[Found]) -> float:
    """The share of the text that Tesseract is not sure of. With no text, it is all."""
    whole = sum(word.box.width for word in words)
    return sum(word.box.width for word in words if word.confidence < MIN_SURE) / whole if whole else 1


def _has_foreign_words(reading: Reading) -> bool:
    """A chart's hatching may read better as Chinese too, but only as a few signs."""
    sure = {word.text for word in reading.words if word.confidence >= MIN_SURE and word.text.isalpha()}
    return sum(not text.isascii() for text in sure) >= MIN_FOREIGN_WORDS


def _sample(ink: Pixels) -> Pixels:
    """The part with the most strokes."""
    strokes = np.diff(ink > INKED, prepend=False)

    def busiest(counts: np.ndarray, length: int) -> slice:
        start = int(np.convolve(counts, np.ones(min(length, len(counts))), "valid").argmax())
        return slice(start, start + length)

    rows = busiest(strokes.sum(axis=1), SAMPLE_HEIGHT_EM * EM)
    return np.pad(ink[rows, busiest(strokes[rows].sum(axis=0), SAMPLE_WIDTH_EM * EM)], EM)
