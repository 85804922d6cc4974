"""Which of the installed languages the system or a document suggests, by Tesseract's names."""

import locale
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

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


def of_system(environ: Mapping[str, str]) -> list[str]:
    names = [environ.get(name, "") for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")]
    if sys.platform == "win32":
        import ctypes

        with suppress(KeyError):
            names.append(locale.windows_locale[ctypes.windll.kernel32.GetUserDefaultUILanguage()])
    return [found for name in names if (found := _BY_LOCALE.get(name[:5]) or _BY_LOCALE.get(name.split("_")[0]))][:1]


def of_script(script: str) -> list[str]:
    return _BY_SCRIPT.get(script, "").split()


def of_words(words: Iterable[str]) -> str | None:
    counts = Counter(map(str.lower, words))
    hits = {name: sum(counts[word] for word in common.split()) for name, common in _COMMON_WORDS.items()}
    best = max(hits, key=lambda name: hits[name])
    return best if hits[best] >= max(MIN_COMMON_WORDS, MIN_COMMON_SHARE * counts.total()) else None
