"""Recognises the words of a page image, detecting its orientation and language."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from PIL import Image

from portside.api.errors import NotConfiguredError
from portside.convert.input import Ocr
from portside.convert.ocr import languages
from portside.convert.ocr.deskew import EM, deskew_and_scale, is_sideways
from portside.convert.ocr.languages import ENGLISH, MAX_TRIED_LANGUAGES
from portside.convert.ocr.morphology import Pixels
from portside.convert.ocr.preprocess import INKED, erase, remove_background, remove_rules, to_greyscale
from portside.convert.ocr.second_pass import read_fragments
from portside.convert.ocr.tesseract import BLOCK, SPARSE, OcrWord, Tesseract
from portside.convert.pdf.geometry import Box

# Tesseract's confidence in a word: below the first it is read again, and below the second it is uncertain.
MIN_KEPT, MIN_CONFIDENT = 50, 70
# With a larger share of uncertain text, other orientations and languages are tried.
MAX_UNCERTAIN = 0.15
MIN_FIGURES = 10
# Up to this share, the page is taken to be upright.
MAX_UPRIGHT_UNCERTAIN = 0.45
# Another orientation or language must lower the share by this much.
MIN_GAIN = 0.08
MIN_FOREIGN_WORDS = 6
# The size of the sample on which they are tried.
SAMPLE_HEIGHT_EM, SAMPLE_WIDTH_EM = 9, 32

_ALL_ROTATIONS: list[tuple[int, ...]] = [(0, 2), (1, 3)]

Languages = tuple[str, ...]


@dataclass
class OcrResult:
    words: list[OcrWord]
    ink: Pixels
    rules: list[Box]
    languages: Languages

    @property
    def uncertainty(self) -> float:
        return _uncertainty(self.words)

    @property
    def is_bad(self) -> bool:
        """Figures are also judged separately, because context does not reveal a wrong one."""
        figures = [word for word in self.words if any(map(str.isdigit, word.text))]
        return self.uncertainty > MAX_UNCERTAIN or (
            len(figures) >= MIN_FIGURES and _uncertainty(figures) > MAX_UNCERTAIN
        )


class Recogniser:
    """Takes the pages of one document. The languages detected on one page are tried first on the next."""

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

    def read(self, picture: Image.Image) -> OcrResult:
        picture = to_greyscale(picture)

        @cache
        def prepared(turn: int) -> tuple[list[Box], Pixels]:
            return remove_rules(remove_background(deskew_and_scale(picture.rotate(turn, expand=True))))

        @cache
        def result(turn: int, names: Languages) -> OcrResult:
            rules, ink = prepared(turn)
            return OcrResult(self.tesseract.words(ink, names, SPARSE), ink, rules, names)

        turn, names = 90 * is_sideways(picture), self.languages
        if turn:
            turn, names = self._best_orientation(prepared(turn)[1], turn, _ALL_ROTATIONS)
        if (first := result(turn, names)).words and first.uncertainty > MAX_UNCERTAIN:
            if first.uncertainty > MAX_UPRIGHT_UNCERTAIN:
                other = self._best_orientation(first.ink, turn, _ALL_ROTATIONS)
            else:
                confident = (word.box for word in first.words if word.confidence >= MIN_CONFIDENT)
                other = self._best_orientation(erase(first.ink, confident), turn, [(0,)])
                other = other if _has_foreign_words(result(*other)) else (turn, names)
            turn, names = other if result(*other).uncertainty < first.uncertainty - MIN_GAIN else (turn, names)
        detected = languages.of_words(word.text for word in result(turn, names).words)
        if detected in self.installed and detected not in names and not self._is_fixed:
            names = self._usable(detected, ENGLISH)
        self.languages = names
        return self._second_pass(result(turn, names))

    def _best_orientation(self, ink: Pixels, turn: int, rounds: list[tuple[int, ...]]) -> tuple[int, Languages]:
        """`ink` is the page rotated anticlockwise by `turn`. Each round tries some further quarter turns."""
        sample = _sample(ink)
        best, least = (turn, self.languages), np.inf
        for turns in rounds:
            for names, quarters in (
                (names, quarters) for names in self._candidate_languages(ink) for quarters in turns
            ):
                uncertainty = _uncertainty(self.tesseract.words(np.rot90(sample, quarters), names, SPARSE))
                if uncertainty < least - MIN_GAIN:
                    best, least = ((turn + 90 * quarters) % 360, names), uncertainty
                if least < MAX_UNCERTAIN:
                    return best
            if least <= MAX_UPRIGHT_UNCERTAIN:
                break
        return best

    def _candidate_languages(self, ink: Pixels) -> Iterator[Languages]:
        yield self.languages
        if self._is_fixed:
            return
        others = [name for name in self.installed if name != ENGLISH]
        if len(others) > MAX_TRIED_LANGUAGES:
            others = [name for name in languages.of_script(self.tesseract.script(ink)) if name in others]
        yield from (names for name in others if (names := self._usable(name, ENGLISH)) != self.languages)

    def _second_pass(self, result: OcrResult) -> OcrResult:
        kept = [word for word in result.words if word.confidence >= MIN_KEPT]
        read = partial(self.tesseract.words, languages=result.languages, mode=BLOCK)
        again = list(read_fragments(result.ink, [word.box for word in kept], read))
        for word in result.words:
            if word.confidence < MIN_KEPT:
                overlapping = [other for other in again if word.box.contains(other.box) or other.box.contains(word.box)]
                if all(other.confidence <= word.confidence for other in overlapping):
                    again = [other for other in again if other not in overlapping]
                    kept.append(word)
        result.words = kept + again
        return result

    def _usable(self, *names: str) -> Languages:
        return tuple(name for name in dict.fromkeys(names) if name in self.installed)


def _uncertainty(words: list[OcrWord]) -> float:
    """The share of the text that has a low confidence, or 1 if there is no text."""
    whole = sum(word.box.width for word in words)
    return sum(word.box.width for word in words if word.confidence < MIN_CONFIDENT) / whole if whole else 1


def _has_foreign_words(result: OcrResult) -> bool:
    """A chart's hatching may read better as Chinese too, but only as a few signs."""
    confident = {word.text for word in result.words if word.confidence >= MIN_CONFIDENT and word.text.isalpha()}
    return sum(not text.isascii() for text in confident) >= MIN_FOREIGN_WORDS


def _sample(ink: Pixels) -> Pixels:
    """The part with the most strokes."""
    strokes = np.diff(ink > INKED, prepend=False)

    def busiest(counts: np.ndarray, length: int) -> slice:
        start = int(np.convolve(counts, np.ones(min(length, len(counts))), "valid").argmax())
        return slice(start, start + length)

    rows = busiest(strokes.sum(axis=1), SAMPLE_HEIGHT_EM * EM)
    return np.pad(ink[rows, busiest(strokes[rows].sum(axis=0), SAMPLE_WIDTH_EM * EM)], EM)
