"""From a query to its clues: the words, and pairs of neighbouring words, to look for in one text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from portside.reading.index import Index, Ints
from portside.reading.synonyms import ASKS_AMOUNT, ASKS_HOW, FILLERS, synonyms
from portside.reading.terms import WORD, Analyzer, is_stop_word, is_unspaced
from portside.reading.titles import is_code, name_key, words_in

MAX_QUERY_CHARS = 1000
# Of a query with more words or pairs than this, the rarest in the text are used.
MAX_CLUES = 24

# How much a clue counts beside an ordinary word.
_STOP_WORD = 0.7
_SPACED_PAIR = 0.7
_FILLER = 0.4
_CHARACTER = 0.5
_SYNONYM = 0.6
# An operator such as `&>` or `$?`, or one sign in quotes. It has no word in it, so it is looked for as it is.
_SYMBOLS = re.compile(r"""(?<=['"`])[^\w\s](?=['"`])|(?<![^\s'"`])[^\w\s'"`]{2,}(?![^\s'"`])""")
_MAX_SYMBOL_PLACES = 1500
_NOWHERE: Ints = np.zeros(0, np.int64)


class Token(NamedTuple):
    term: str
    stop: bool
    # No space lies between it and the token before, as in `os.path`, `resizeTo` and Chinese.
    glued: bool
    is_filler: bool = False


class Query(NamedTuple):
    text: str
    tokens: Sequence[Token]
    # The whole names of identifiers, whose parts are among the tokens.
    names: Sequence[str]
    symbols: Sequence[str]
    # Its words as the names of headings are spelled.
    words: Sequence[str]
    asks_how: bool
    asks_amount: bool


class Clue(NamedTuple):
    # In order, and each as often as it holds the clue.
    units: Ints
    weight: float
    # Whether finding it is enough to say that the text matches. Stop words and stray characters only help to rank.
    telling: bool
    # A weak clue only reorders the units that other clues found.
    is_weak: bool = False
    is_pair: bool = False
    # It is spelled as code, so it is meant to the letter.
    is_name: bool = False
    synonyms: Ints = _NOWHERE

    @property
    def synonym_weight(self) -> float:
        return self.weight * _SYNONYM


def parse_query(query: str) -> Query:
    text = unicodedata.normalize("NFKC", query.strip()[:MAX_QUERY_CHARS])[:MAX_QUERY_CHARS]
    analyzer = Analyzer()
    tokens: list[Token] = []
    names: list[str] = []
    end = 0
    for word in WORD.finditer(text):
        whole, *parts = analyzer.terms(word[0])
        glued = bool(tokens) and text[end : word.start()] in ("", ".", "::", "-", "->", "/")
        if parts:
            names.append(whole)
            tokens += (Token(part, is_stop_word(part), glued or nth > 0) for nth, part in enumerate(parts))
        else:
            tokens.append(Token(whole, is_stop_word(word[0]), glued, word[0].lower() in FILLERS and not glued))
        end = word.end()
    if not names and all(token.stop for token in tokens):
        tokens = [token._replace(stop=False) for token in tokens]
    typed = query.strip()[:MAX_QUERY_CHARS]
    symbols = _SYMBOLS.findall(typed) if tokens else [typed] * bool(typed)
    words = [word for word in words_in(text) if is_code(word) or not (is_stop_word(word) or word.lower() in FILLERS)]
    asks = (bool(asks.search(text)) for asks in (ASKS_HOW, ASKS_AMOUNT))
    return Query(typed, tokens, names, symbols[:MAX_CLUES], list(map(name_key, words)), *asks)


def find_clues(index: Index, text: str, query: Query) -> list[Clue]:
    """Clues that the text lacks are among them, with no units."""
    places = {term: index.places(term) for term in {*query.names, *(token.term for token in query.tokens)}}
    words = {name: Clue(index.units_of(places[name]), 1, True, is_name=True) for name in query.names}
    for token, alone in sorted(zip(query.tokens, _standing_alone(query.tokens), strict=True), key=lambda pair: pair[1]):
        found = index.units_of(places[token.term])
        if token.stop:
            words.setdefault(token.term, Clue(found, _STOP_WORD, False, is_weak=True))
        elif is_unspaced(token.term):
            words[token.term] = Clue(found, 1 if alone else _CHARACTER, alone)
        else:
            clue = Clue(found, 1, True, is_name=is_code(token.term)) if len(found) else _by_prefix(index, token.term)
            others = np.sort(np.concatenate([_NOWHERE, *map(index.places, synonyms(token.term))]))
            words[token.term] = clue._replace(weight=_FILLER if token.is_filler else 1, synonyms=index.units_of(others))
    rarest = sorted(words.values(), key=lambda clue: (not len(clue.units), clue.is_weak, len(clue.units)))
    symbols = (_as_typed(index, text, symbols) for symbols in query.symbols)
    return [*rarest[:MAX_CLUES], *_pairs(index, query.tokens, places), *symbols]


def _as_typed(index: Index, text: str, symbols: str) -> Clue:
    places = [found.start() for found in islice(re.finditer(re.escape(symbols), text), _MAX_SYMBOL_PLACES)]
    units = index.ends.searchsorted(places, "right")
    return Clue(units[np.append(index.starts, len(text))[units] <= places], 1, True, is_name=True)


def _standing_alone(tokens: Sequence[Token]) -> Iterator[bool]:
    """For each token, whether no neighbouring character could make a longer word with it."""
    joined = [
        second.glued and all(is_unspaced(token.term) and not token.stop for token in (first, second))
        for first, second in pairwise(tokens)
    ]
    return (not (before or after) for before, after, _ in zip([False, *joined], [*joined, False], tokens, strict=False))


def _by_prefix(index: Index, term: str) -> Clue:
    """For a word that the text lacks: longer words that start with it, or else words that end differently."""
    if len(term) >= 4 and term.isalpha():
        for length in range(len(term), max(len(term) - 4, min(len(term) - 1, 4)), -1):
            if len(found := index.places_of_prefix(term[:length])):
                return Clue(index.units_of(found), 1, length == len(term) or length >= 6)
    return Clue(_NOWHERE, 1, True)


def _pairs(index: Index, tokens: Sequence[Token], places: dict[str, Ints]) -> Iterator[Clue]:
    pairs = {
        (first.term, second.term): (second.glued, second.glued and not (first.stop or second.stop))
        for first, second in pairwise(tokens)
        if len(places[first.term]) and len(places[second.term]) and not (first.stop and second.stop)
    }
    for first, second in sorted(pairs, key=lambda pair: min(len(places[term]) for term in pair))[:MAX_CLUES]:
        if len(places[first]) <= len(places[second]):
            found = _common(places[first] + 1, places[second]) - 1
        else:
            found = _common(places[second] - 1, places[first])
        if len(found):
            is_glued, telling = pairs[first, second]
            yield Clue(
                index.units_of(found), 1 if is_glued else _SPACED_PAIR, telling, is_weak=not is_glued, is_pair=True
            )


def _common(few: Ints, many: Ints) -> Ints:
    common: Ints = few[many.take(many.searchsorted(few), mode="clip") == few]
    return common
