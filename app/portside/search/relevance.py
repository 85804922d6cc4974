"""Whether results have anything to do with their query. Bing answers some bots with well-formed, unrelated pages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from enum import Enum, auto
from itertools import groupby, pairwise
from urllib.parse import unquote

from portside.reading.terms import analyze, is_stop_word, is_unspaced, split_words, terms_in
from portside.search.model import Hit, Query

_MAX_TERMS = 32
_SHARE_OF_HITS, _SHARE_WITH_LATER_WORDS = 0.2, 0.25
# Shorter words are found inside, or one letter away from, too many others.
_DISTINCTIVE = 5
_FUNCTION_LIST = """
    der das und ist nicht wie für von mit ein eine auf den zu im le la les des une est et pour dans du sur qui que quel
    quelle el los las una por para cómo como qué del il di che della um uma não het een voor hoe wat och att är jak się
"""
# Frequent in other languages that have the Latin script, and rare in English.
_FOREIGN_WORDS = frozenset(_FUNCTION_LIST.split())
# They say which kind of page is wanted, and that page seldom says them of itself.
_PAGE_TYPE_WORDS = re.compile(
    r"\b(?:official|web ?site|home ?page|docs|documentation|latest|news|today)\b|官方网站|官网|首页|公式サイト",
    re.IGNORECASE,
)
# As in k8s and i18n.
_NUMERONYM = re.compile(r"([a-z])([1-9][0-9]?)([a-z])")


class Relevance(Enum):
    RELATED = auto()
    # In another language that was to be expected, so that shared words cannot be asked for.
    TRANSLATED = auto()
    # Worth having only if no other engine does better.
    DOUBTFUL = auto()
    UNRELATED = auto()


def check_relevance(query: Query, hits: Sequence[Hit], home_language: str | None = None) -> Relevance:
    """`home_language` is the one in which the engine answers any query."""
    terms = _terms(_PAGE_TYPE_WORDS.sub(" ", query.topic)) or _terms(query.topic)
    if not terms or not hits:
        return Relevance.RELATED
    shared = [_shared(terms, hit) for hit in hits]
    words = set(terms.values())
    with_later_words = sum(any(terms[term] > min(words) for term in each) for each in shared)
    first_word_only = len(words) > 1 and any(shared) and not with_later_words
    # One row in a page of junk may hold a later word by chance.
    goes_beyond_first = len(words) == 1 or with_later_words >= _SHARE_WITH_LATER_WORDS * len(hits)
    widespread = sum(map(bool, shared)) >= _SHARE_OF_HITS * len(hits)
    # The longer the query, the more of its words any page holds by chance.
    substantial = max(map(len, shared)) >= (1 if len(terms) < 3 else 2 if len(terms) < 7 else 3)
    if widespread and substantial and goes_beyond_first:
        return Relevance.RELATED
    asked = _language(query.topic, any_trace=True)
    answered = _language(" ".join(f"{hit.title} {hit.snippet}" for hit in hits))
    if asked != answered:
        expected = answered == "english" or home_language or query.base_language not in ("", "en")
        return Relevance.TRANSLATED if expected else Relevance.DOUBTFUL
    if not any(shared) or not (widespread or substantial) or (first_word_only and len(words) > 2 and len(hits) > 2):
        return Relevance.UNRELATED
    return Relevance.DOUBTFUL


def _terms(topic: str) -> dict[str, int]:
    """The words that carry meaning, each with its place in the query. Unspaced scripts give pairs of characters."""
    terms: dict[str, int] = {}
    for place, chunk in enumerate(topic.split()):
        for (unspaced, empty), group in groupby(
            split_words(chunk), lambda word: (is_unspaced(word), is_stop_word(word))
        ):
            run = list(group)
            if not empty:
                found = map("".join, pairwise(run)) if unspaced and len(run) > 1 else run
                terms |= {term: place for term in found if term not in terms}
    # A year, a version or a lone letter says little about the subject.
    significant = [term for term in terms if len(term) > 1 and not term.isdigit()]
    return {term: terms[term] for term in (significant or [term for term in terms if is_unspaced(term)])[:_MAX_TERMS]}


def _shared(terms: dict[str, int], hit: Hit) -> set[str]:
    text = f"{hit.title} {hit.snippet} {unquote(hit.url).partition('//')[2]}"
    stems = set(terms_in(text))
    # Without spaces, so that a word is also found in a host name or a compound.
    joined = "".join(split_words(text)).casefold()

    def occurs(term: str) -> bool:
        # Only in a short query: among many words, some would always pass for an abbreviation.
        if len(terms) < 3 and _abbreviates(term.casefold(), split_words(hit.title.casefold())):
            return True
        if is_unspaced(term):
            return term in joined
        own = analyze(term)
        if stems.intersection(own):
            return True
        # Engines correct spelling, and most languages have no stemmer here.
        return len(term) >= _DISTINCTIVE and (
            term.casefold() in joined or bool(get_close_matches(own[0], stems, 1, 0.8))
        )

    return set(filter(occurs, terms))


def _abbreviates(term: str, words: Sequence[str]) -> bool:
    """Such as k8s for Kubernetes, NYT for New York Times and 北大 for 北京大学."""
    if is_unspaced(term):
        return bool(re.search(".{0,2}".join(map(re.escape, term)), "".join(words)))
    if short := _NUMERONYM.fullmatch(term):
        return any((word[0], len(word) - 2, word[-1]) == (short[1], int(short[2]), short[3]) for word in words)
    return len(term) > 2 and term in "".join(word[0] for word in words if not is_stop_word(word))


def _language(text: str, *, any_trace: bool = False) -> str:
    """A script's name, or for the Latin one "english" or "latin". With `any_trace`, one foreign word decides."""
    scripts: Counter[str] = Counter()
    for letter in filter(str.isalpha, unicodedata.normalize("NFKC", text)):
        script = unicodedata.name(letter, "LATIN").split()[0]
        scripts["KANA" if script.startswith(("HIRAGANA", "KATAKANA")) else script] += 3 if is_unspaced(letter) else 1
    latin = scripts.pop("LATIN", 0)
    if scripts and (any_trace or scripts.total() > latin):
        return "KANA" if scripts["KANA"] * 10 > scripts["CJK"] else scripts.most_common(1)[0][0]
    words = re.findall(r"[^\W\d_]+", text.lower())
    foreign = sum(word in _FOREIGN_WORDS or not word.isascii() for word in words)
    return (
        "latin"
        if foreign > sum(len(word) > 2 and is_stop_word(word) for word in words) + len(words) / 20
        else "english"
    )
