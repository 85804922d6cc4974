"""The units of one text that hold a query's words, word pairs and symbols."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from portside.reading.index import Index, Ints
from portside.reading.query import MAX_TERMS, Query, Token
from portside.reading.synonyms import synonyms
from portside.reading.terms import is_unspaced
from portside.reading.titles import is_code

# Weights, where an ordinary word has 1.
_STOP_WORD = 0.7
_SPACED_PAIR = 0.7
_SYNONYM = 0.6
_MAX_SYMBOL_PLACES = 1500
_NOWHERE: Ints = np.zeros(0, np.int64)


class Postings(NamedTuple):
    # In order, once for each occurrence.
    units: Ints
    weight: float
    # One occurrence makes the text a match. Stop words and single characters only help to rank.
    is_significant: bool
    # It only reorders the units that other terms matched.
    is_weak: bool = False
    is_pair: bool = False
    # It is spelled as code, so the reply should quote it.
    is_name: bool = False
    synonyms: Ints = _NOWHERE

    @property
    def synonym_weight(self) -> float:
        return self.weight * _SYNONYM


def find_postings(index: Index, text: str, query: Query) -> list[Postings]:
    """A word that the text lacks has postings with no units. Of a long query, the rarest words are used."""
    places = {term: index.places(term) for term in {*query.names, *(token.term for token in query.tokens)}}
    words = {name: Postings(index.units_of(places[name]), 1, True, is_name=True) for name in query.names}
    for token, alone in sorted(zip(query.tokens, _standing_alone(query.tokens), strict=True), key=lambda pair: pair[1]):
        found = index.units_of(places[token.term])
        if token.stop:
            words.setdefault(token.term, Postings(found, _STOP_WORD, False, is_weak=True))
        elif is_unspaced(token.term):
            words[token.term] = Postings(found, 1 if alone else token.weight, alone)
        else:
            exact = (
                Postings(found, 1, True, is_name=is_code(token.term)) if len(found) else _by_prefix(index, token.term)
            )
            others = np.sort(np.concatenate([_NOWHERE, *map(index.places, synonyms(token.term))]))
            words[token.term] = exact._replace(weight=token.weight, synonyms=index.units_of(others))
    rarest = sorted(words.values(), key=lambda word: (not len(word.units), word.is_weak, len(word.units)))
    symbols = (_literal(index, text, symbols) for symbols in query.symbols)
    return [*rarest[:MAX_TERMS], *_pairs(index, query.tokens, places), *symbols]


def _literal(index: Index, text: str, symbols: str) -> Postings:
    places = [found.start() for found in islice(re.finditer(re.escape(symbols), text), _MAX_SYMBOL_PLACES)]
    units = index.ends.searchsorted(places, "right")
    return Postings(units[np.append(index.starts, len(text))[units] <= places], 1, True, is_name=True)


def _standing_alone(tokens: Sequence[Token]) -> Iterator[bool]:
    """For each token, whether no neighbouring character could make a longer word with it."""
    joined = [second.continues(first) for first, second in pairwise(tokens)]
    return (not (before or after) for before, after, _ in zip([False, *joined], [*joined, False], tokens, strict=False))


def _by_prefix(index: Index, term: str) -> Postings:
    """For a word that the text lacks: longer words that start with it, or else words that end differently."""
    if len(term) >= 4 and term.isalpha():
        for length in range(len(term), max(len(term) - 4, min(len(term) - 1, 4)), -1):
            if len(found := index.places_of_prefix(term[:length])):
                return Postings(index.units_of(found), 1, length == len(term) or length >= 6)
    return Postings(_NOWHERE, 1, True)


def _pairs(index: Index, tokens: Sequence[Token], places: dict[str, Ints]) -> Iterator[Postings]:
    pairs = {
        (first.term, second.term): (second.glued, second.glued and not (first.stop or second.stop))
        for first, second in pairwise(tokens)
        if len(places[first.term]) and len(places[second.term]) and not (first.stop and second.stop)
    }
    for first, second in sorted(pairs, key=lambda pair: min(len(places[term]) for term in pair))[:MAX_TERMS]:
        if len(places[first]) <= len(places[second]):
            found = _common(places[first] + 1, places[second]) - 1
        else:
            found = _common(places[second] - 1, places[first])
        if len(found):
            is_glued, is_significant = pairs[first, second]
            yield Postings(
                index.units_of(found),
                1 if is_glued else _SPACED_PAIR,
                is_significant,
                is_weak=not is_glued,
                is_pair=True,
            )


def _common(few: Ints, many: Ints) -> Ints:
    common: Ints = few[many.take(many.searchsorted(few), mode="clip") == few]
    return common
