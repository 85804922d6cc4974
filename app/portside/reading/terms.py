"""Tokenizing, stemming and English synonyms, the same for documents and queries."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import chain

import Stemmer

# Scripts written without spaces (and Korean, whose particles are glued on). Each character is a word here, and real
# words are found as neighbouring characters, so no dictionary is needed.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc"
    "\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)
# Accents, vowel points and invisible joiners, which people leave out when they type.
_OPTIONAL_MARKS = "\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200c\u200d"
_INDIC = "\u0900-\u0963\u0970-\u0dff"
_LETTER = rf"[^\W{_UNSPACED}]"

# A flag or a placeholder of one letter. Its sign and its case count: `-x`, `-X` and `%x` are three words.
_FLAG = re.compile(r"(?<![\w)\]-])[-%\\][A-Za-z](?![\w-])")

WORD = re.compile(
    rf"{_FLAG.pattern}|{_LETTER}{{1,80}}+(?:(?:[{_OPTIONAL_MARKS}{_INDIC}]|\\_){_LETTER}{{0,80}}+){{0,20}}+(?:(?:\+\+|#)(?!\w))?"
    rf"|[{_UNSPACED}]"
)
# The same for ASCII text, at twice the speed.
_ASCII_WORD = re.compile(rf"{_FLAG.pattern}|\w{{1,80}}+(?:\\_\w{{0,80}}+){{0,20}}+(?:(?:\+\+|#)(?!\w))?", re.ASCII)
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_OPTIONAL = re.compile(rf"[{_OPTIONAL_MARKS}\\]")
_JOINT = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# More parts than this make a hash or Base64, not a name.
_MAX_PARTS = 8
_CACHED_WORDS = 20_000
# A stemmer is not thread-safe, and only the main thread of a process analyses text.
_ENGLISH, _RUSSIAN = Stemmer.Stemmer("english", 0), Stemmer.Stemmer("russian", 0)

_STOP_LIST = """
    a about also am an and any are as at be been being but by can could did do does for from had has have he her his how
    i if in into is it its many me much my of on or our s she should so some such t than that the their them then there
    these they this those to was we were what when where which who whom whose why will with would you your
    的 了 是 在 和 与 吗 呢 什 么 怎 哪 如 何 の は が を に で と も へ か す ま 은 는 이 가 을 를 의 에
"""
_STOP_WORDS = frozenset(_STOP_LIST.split())
# Comma-separated groups of words that manuals and their readers use for the same thing.
_SYNONYMS = """
    folder directory dir, delete remove erase purge discard drop, create make generate build, show display print output,
    list enumerate, get return retrieve obtain fetch, find search locate lookup, change modify alter edit update,
    run execute invoke launch, start begin launch, stop abort terminate halt kill cancel exit, enable activate,
    disable deactivate, allow permit, forbid deny refuse reject block prevent, ignore skip suppress omit exclude,
    check test verify validate, error failure fail exception, keep retain preserve remain, save store write,
    load read import, copy duplicate clone, move rename, undo revert reverse restore, convert transform translate,
    join concatenate combine merge, split separate divide, sort order, send transmit pass, add append insert,
    cut truncate shorten trim strip, replace substitute overwrite, wait block delay sleep, choose select pick specify,
    config configuration setting, option flag switch, argument parameter arg param, function method, item element entry,
    big large size, biggest largest maximum max limit highest, smallest minimum min lowest, slow fast performance speed,
    safe secure, password credential passphrase, user account, temporary temp scratch, several multiple,
    same identical equal, empty blank, whole entire full complete, old previous earlier, latest newest recent last,
    app application program, library package module, docs documentation manual, url uri address, id identifier,
    ram memory, cpu processor core, dict dictionary mapping, int integer, bool boolean, char character, db database,
    env environment, repo repository, admin administrator root superuser, login logon signin, parallel concurrent
    simultaneous, compress gzip zip, picture image photo, price cost fee, buy purchase, mail email message,
    timeout expire lifetime, require need must mandatory, example sample, see view show inspect, hide suppress exclude,
    turn switch enable, subfolder subdirectory, colour color, graph plot chart,
    slow throttle delay rate, big huge large, loop iterate, undo rollback, refuse reject rejection,
    machine host computer server, everything all, wrong incorrect invalid, broken fail corrupt, missing absent omit,
    fix repair recover, own custom, mean average,
    overwrite override, disk drive storage, job task, backup archive,
    upgrade update, uninstall remove, permission privilege right, secret key token, field attribute property member,
    row record, link reference, look appearance style theme, blank empty null
"""


def split_words(text: str) -> list[str]:
    return _ASCII_WORD.findall(text) if text.isascii() else WORD.findall(unicodedata.normalize("NFKC", text))


def is_unspaced(term: str) -> bool:
    return bool(_UNSPACED_CHARACTER.match(term))


@lru_cache(_CACHED_WORDS)
def analyze(word: str) -> tuple[str, ...]:
    """A word's stem; for an identifier, that of its whole name and then those of its parts."""
    if word[0] in "-%\\":
        return (word,)
    if not word.isascii():
        if is_unspaced(word):
            return (word,)
        word = _OPTIONAL.sub("", unicodedata.normalize("NFD", word))
    if "_" not in word and (word.islower() or word[1:].islower() or word.isdigit()):
        return (_stem(word),)
    parts = [part for part in _JOINT.split(word.replace("\\", "")) if part]
    whole = _stem("".join(parts) or "_")
    return (whole, *map(_stem, parts)) if 1 < len(parts) <= _MAX_PARTS else (whole,)


def terms_in(text: str) -> list[str]:
    return list(chain.from_iterable(map(analyze, split_words(text))))


def _stem(word: str) -> str:
    word = word.casefold()
    if word.isascii():
        return str(_ENGLISH.stemWord(word))
    stemmer = _RUSSIAN if "а" <= word[0] <= "я" else _ENGLISH
    return str(stemmer.stemWord(word.translate(_PLAIN_LETTERS))) or word


def is_stop_word(word: str) -> bool:
    """In capitals it is a name: WHO, IT, the SQL keyword IN."""
    return word.lower() in _STOP_WORDS and not (len(word) > 1 and word.isupper())


@cache
def _synonyms_by_term() -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for group in _SYNONYMS.split(","):
        terms = frozenset(analyze(word)[0] for word in group.split())
        found |= {term: (terms - {term}).union(found.get(term, ())) for term in terms}
    return found


def synonyms(term: str) -> frozenset[str]:
    return _synonyms_by_term().get(term, frozenset())
