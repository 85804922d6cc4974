"""Recognises the words of a page image, detecting its orientation and language."""

import locale
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from portside.api.errors import NotConfiguredError
from portside.convert.input import Ocr
from portside.convert.ocr.preprocess import (
    EM,
    INKED,
    Pixels,
    closing,
    connected_components,
    deskew_and_scale,
    erase,
    is_sideways,
    remove_background,
    remove_rules,
    slices_of,
    to_greyscale,
)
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

# Letters this close are one fragment. Anything lower or higher is no line of text.
MAX_LETTER_GAP_EM = 0.45
MIN_HEIGHT_EM, MAX_HEIGHT_EM = 0.35, 1.6
# A letter that is nearer to a word than a space is part of it.
MAX_LETTER_EM, MIN_SPACE_EM = 1.2, 0.2
# A dash stands for a missing figure.
MIN_DASH_EM, MAX_DASH_EM, MAX_DASH_HEIGHT_EM = 0.2, 1.3, 0.17
# A bullet is a solid dot.
MIN_DOT_EM, MAX_DOT_EM, MAX_DOT_ASPECT, MIN_DOT_FILL = 0.2, 0.55, 1.35, 0.72
# More than this is the grain of a photograph.
MAX_FRAGMENTS = 400
# The montage: its width, the gap between its words, and its line pitch.
MONTAGE_WIDTH_EM, GAP_EM, PITCH_EM = 50, 0.6, 2.5
SIGN_CONFIDENCE = 80

_REFERENCE_WORD = "had"

ENGLISH = "eng"
# With up to this many installed besides English, each is tried. With more, the page's script selects them.
MAX_TRIED_LANGUAGES = 3
# The share of a text that its language's commonest words make up, at least.
MIN_COMMON_SHARE, MIN_COMMON_WORDS = 0.04, 3

_LOCALES = """
ar:ara bg:bul bn:ben cs:ces da:dan de:deu el:ell es:spa fa:fas fi:fin fr:fra he:heb hi:hin hu:hun id:ind it:ita
ja:jpn ko:kor nb:nor nl:nld pl:pol pt:por ro:ron ru:rus sv:swe ta:tam th:tha tr:tur uk:ukr vi:vie
zh:chi_sim zh_TW:chi_tra zh_HK:chi_tra
"""
_BY_LOCALE = dict(pair.split(":") for pair in _LOCALES.split())
_BY_SCRIPT = {
    "Han": "chi_sim chi_tra jpn",
    "Japanese": "jpn",
    "Katakana": "jpn",
    "Hiragana": "jpn",
    "Korean": "kor",
    "Hangul": "kor",
    "Cyrillic": "rus ukr bul srp",
    "Arabic": "ara fas urd",
    "Greek": "ell",
    "Hebrew": "heb",
    "Devanagari": "hin mar",
    "Bengali": "ben",
    "Tamil": "tam",
    "Thai": "tha",
}
# These come out right when read as English, which loses only the accents of other words.
_COMMON_WORDS = {
    ENGLISH: "the and of that with is for",
    "deu": "der die und das ist nicht mit von",
    "fra": "le les des et est une dans du",
    "spa": "el los las y del una por",
    "ita": "il di che della per sono gli",
    "por": "os da do uma em dos com",
    "nld": "het een van niet zijn voor",
    "swe": "och att som av inte till",
    "pol": "w z nie jest oraz przez",
    "tur": "ve bir bu ile olarak",
}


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
        wanted = settings.languages if self._is_fixed else (ENGLISH, *languages_of_system(os.environ))
        self.languages = self._usable(*wanted) or self._usable(*self.installed[:1])
        if not self.languages:
            raise NotConfiguredError(
                "Tesseract has no languages. Install its data for English, or set TESSDATA_PREFIX."
            )

    def read(self, picture: Image.Image, *, may_be_upside_down: bool = True) -> OcrResult:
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
                other = self._best_orientation(first.ink, turn, _ALL_ROTATIONS if may_be_upside_down else [(0,)])
            else:
                confident = (word.box for word in first.words if word.confidence >= MIN_CONFIDENT)
                other = self._best_orientation(erase(first.ink, confident), turn, [(0,)])
                other = other if _has_foreign_words(result(*other)) else (turn, names)
            turn, names = other if result(*other).uncertainty < first.uncertainty - MIN_GAIN else (turn, names)
        detected = language_of_words(word.text for word in result(turn, names).words)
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
            others = [name for name in _BY_SCRIPT.get(self.tesseract.script(ink), "").split() if name in others]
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


def fragments_of(ink: Pixels) -> list[Box]:
    return connected_components(closing(ink, 0.15 * EM, MAX_LETTER_GAP_EM * EM) > INKED)


def read_fragments(ink: Pixels, words: list[Box], read: Callable[[Pixels], list[OcrWord]]) -> Iterator[OcrWord]:
    """The words outside the boxes in `words`. An unreadable fragment gives an empty word.

    Tesseract misses an isolated figure, but reads it in a line.
    """
    ink = erase(ink, words)
    # A word's box may be too short, and leave out its last letter.
    padded = [box.with_sides(left=box.left - MIN_SPACE_EM * EM, right=box.right + MIN_SPACE_EM * EM) for box in words]
    fragments = [
        box for box in fragments_of(ink) if box.width > MAX_LETTER_EM * EM or not any(map(box.intersects, padded))
    ]
    for box in fragments:
        if (sign := dash_or_bullet(box, ink)) and any(word.top < box.y < word.bottom for word in words):
            yield OcrWord(sign, box, SIGN_CONFIDENCE)
    fragments = [
        box for box in fragments if MIN_HEIGHT_EM < box.height / EM < MAX_HEIGHT_EM and not dash_or_bullet(box, ink)
    ]
    if not 0 < len(fragments) <= MAX_FRAGMENTS:
        return
    montage, places = _montage(sorted(fragments, key=lambda box: box.height), ink)
    found = read(montage)
    for place, box in places.items():
        inside = [word for word in found if place.expanded(EM / 4).contains(word.box)]
        for word in inside:
            left, _, right, _ = word.box.clipped(place)
            shift = box.left - place.left
            yield word._replace(box=box.with_sides(left=left + shift, right=right + shift))
        if not inside:
            yield OcrWord("", box, 0)


def dash_or_bullet(box: Box, ink: Pixels) -> str:
    """A dash or a bullet, if the box holds just that. Tesseract skips dashes and cannot read bullets."""
    if MIN_DASH_EM < box.width / EM < MAX_DASH_EM and box.height < min(MAX_DASH_HEIGHT_EM * EM, box.width / 2):
        return "-"
    short, long = sorted((box.width / EM, box.height / EM))
    is_dot = MIN_DOT_EM < short <= long < min(MAX_DOT_EM, MAX_DOT_ASPECT * short)
    return "•" if is_dot and (ink[slices_of(box)] > INKED).mean() > MIN_DOT_FILL else ""


def _montage(fragments: list[Box], ink: Pixels) -> tuple[Pixels, dict[Box, Box]]:
    """The fragments set in lines, each after a word that shows the line's height, and where each was put."""
    font, pitch = ImageFont.load_default(EM), round(PITCH_EM * EM)
    lead = round(font.getlength(_REFERENCE_WORD) + GAP_EM * EM)
    places, left, bottom = {}, EM, pitch
    for fragment in fragments:
        if left + fragment.width > MONTAGE_WIDTH_EM * EM:
            left, bottom = EM, bottom + pitch
        place = Box(left + lead, bottom - fragment.height, left + lead + fragment.width, bottom)
        places[place], left = fragment, round(place.right + GAP_EM * EM)
    picture = Image.new("L", (round(max(place.right for place in places)) + EM, bottom + EM))
    for place, fragment in places.items():
        ImageDraw.Draw(picture).text((place.left - lead, place.bottom), _REFERENCE_WORD, 255, font, anchor="ls")
        # With the soft edges of its letters.
        picture.paste(
            Image.fromarray(ink[slices_of(fragment.expanded(2))]), (round(place.left) - 2, round(place.top) - 2)
        )
    return np.asarray(picture), places


def languages_of_system(environ: Mapping[str, str]) -> list[str]:
    names = [environ.get(name, "") for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")]
    if sys.platform == "win32":
        import ctypes

        with suppress(KeyError):
            names.append(locale.windows_locale[ctypes.windll.kernel32.GetUserDefaultUILanguage()])
    return [found for name in names if (found := _BY_LOCALE.get(name[:5]) or _BY_LOCALE.get(name.split("_")[0]))][:1]


def language_of_words(words: Iterable[str]) -> str | None:
    counts = Counter(map(str.lower, words))
    hits = {name: sum(counts[word] for word in common.split()) for name, common in _COMMON_WORDS.items()}
    best = max(hits, key=lambda name: hits[name])
    return best if hits[best] >= max(MIN_COMMON_WORDS, MIN_COMMON_SHARE * counts.total()) else None
