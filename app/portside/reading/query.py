"""From a query to its clues: the words, and pairs of neighbouring words, to look for in one text."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from portside.reading.index import Index, Ints
from portside.reading.terms import WORD, Analyzer, is_stop_word, is_unspaced

MAX_QUERY_CHARS = 1000
# Of a query with more words or pairs than this, the rarest in the text are used.
MAX_CLUES = 24

# How much a clue counts beside an ordinary word.
_STOP_WORD = 0.3
_SPACED_PAIR = 0.15
_CHARACTER = 0.5
# A clue lighter than this only reorders the units that other clues found.
WEAK = 0.5


class Token(NamedTuple):
    term: str
    stop: bool
    # No space lies between it and the token before, as in `os.path`, `resizeTo` and Chinese.
    glued: bool


class Query(NamedTuple):
    text: str
    tokens: Sequence[Token]
    # The whole names of identifiers, whose parts are among the tokens.
    names: Sequence[str]


class Clue(NamedTuple):
    places: Ints
    weight: float
    # Whether finding it is enough to say that the text matches. Stop words and stray characters only help to rank.
    telling: bool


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
            tokens.append(Token(whole, is_stop_word(word[0]), glued))
        end = word.end()
    if not names and all(token.stop for token in tokens):
        tokens = [token._replace(stop=False) for token in tokens]
    return Query(query.strip()[:MAX_QUERY_CHARS], tokens, names)


def find_clues(index: Index, query: Query) -> list[Clue]:
    """Clues that the text lacks are among them, with no places."""
    places = {term: index.places(term) for term in {*query.names, *(token.term for token in query.tokens)}}
    words = {name: Clue(places[name], 1, True) for name in query.names}
    for token, alone in sorted(zip(query.tokens, _standing_alone(query.tokens), strict=True), key=lambda pair: pair[1]):
        found = places[token.term]
        if token.stop:
            words.setdefault(token.term, Clue(found, _STOP_WORD, False))
        elif is_unspaced(token.term):
            words[token.term] = Clue(found, 1 if alone else _CHARACTER, alone)
        else:
            words[token.term] = Clue(found, 1, True) if len(found) else _by_prefix(index, token.term)
    rarest = sorted(words.values(), key=lambda clue: (not len(clue.places), clue.weight < WEAK, len(clue.places)))
    return [*rarest[:MAX_CLUES], *_pairs(query.tokens, places)]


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
                return Clue(found, 1, length == len(term) or length >= 6)
    return Clue(index.postings[:0], 1, True)


def _pairs(tokens: Sequence[Token], places: dict[str, Ints]) -> Iterator[Clue]:
    pairs = {
        (first.term, second.term): (
            1 if second.glued else _SPACED_PAIR,
            second.glued and not (first.stop or second.stop),
        )
        for first, second in pairwise(tokens)
        if len(places[first.term]) and len(places[second.term]) and not (first.stop and second.stop)
    }
    for first, second in sorted(pairs, key=lambda pair: min(len(places[term]) for term in pair))[:MAX_CLUES]:
        if len(places[first]) <= len(places[second]):
            found = _common(places[first] + 1, places[second]) - 1
        else:
            found = _common(places[second] - 1, places[first])
        if len(found):
            yield Clue(found, *pairs[first, second])


def _common(few: Ints, many: Ints) -> Ints:
    common: Ints = few[many.take(many.searchsorted(few), mode="clip") == few]
    return common
