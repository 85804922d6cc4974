"""Parsing a query into weighted terms."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from portside.reading.terms import WORD, analyze, is_stop_word, is_unspaced
from portside.reading.titles import is_code, name_key, words_in

# One text is ranked by so many of a query's words, the rarest in it.
MAX_TERMS = 24
# Pages are scored before it is known which words are rare, so by the first so many. Prose has fewer within the limit.
MAX_WORDS = 256

# Weights, where an ordinary word has 1.
FILLER_WEIGHT = 0.4
CHARACTER_WEIGHT = 0.5

# An operator such as `&>` or `$?`, or one quoted sign. It has no word, so it is matched literally.
_SYMBOLS = re.compile(r"""(?<=['"`])[^\w\s](?=['"`])|(?<![^\s'"`])[^\w\s'"`]{2,}(?![^\s'"`])""")
# Questions that a command answers, and those that a number answers.
_ASKS_HOW = re.compile(r"\bhow (?:do|can|to|should|would)\b|\bexample|怎么|怎样|如何|には|方法", re.IGNORECASE)
_ASKS_AMOUNT = re.compile(
    r"\b(?:how (?:many|much|long|large|big|old|often|far)|what year|default|limit|percent|m(?:ax|in)imum"
    r"|(?:larg|bigg|small)est)|^when\b|多少|默认|いくつ|デフォルト",
    re.IGNORECASE,
)

# Words that frame a question and rarely name its subject.
_FILLER_LIST = """
    get gets getting got make makes use uses using mean means meaning want need give gives happen happens work works
    way ways know tell let put go come comes don doesn didn isn aren haven hasn won m ve ll just too already still
    possible difference something anything someone please
"""
_FILLERS = frozenset(_FILLER_LIST.split())


class Token(NamedTuple):
    term: str
    stop: bool
    # No space separates it from the previous token, as in `os.path`, `resizeTo` and Chinese.
    glued: bool
    is_filler: bool = False

    @property
    def weight(self) -> float:
        return CHARACTER_WEIGHT if is_unspaced(self.term) else FILLER_WEIGHT if self.is_filler else 1

    def continues(self, previous: "Token") -> bool:
        """Whether the two may be characters of one word, in a script without spaces."""
        return self.glued and all(is_unspaced(token.term) and not token.stop for token in (previous, self))


class Query(NamedTuple):
    text: str
    tokens: Sequence[Token]
    # Whole identifiers. Their parts are among the tokens.
    names: Sequence[str]
    symbols: Sequence[str]
    # The words, spelled as `titles.name_key` spells the names of headings.
    words: Sequence[str]
    asks_how: bool
    asks_amount: bool
    # The caller's `terms`: words that the answer probably uses. They may be wrong.
    expansion: "Query | None" = None

    def weights(self) -> dict[str, float]:
        """The terms, without stop words."""
        return {token.term: token.weight for token in self.tokens if not token.stop} | dict.fromkeys(self.names, 1.0)

    def bigrams(self) -> list[str]:
        """Pairs of characters, which stand in for the words of a script without spaces."""
        return [first.term + second.term for first, second in pairwise(self.tokens) if second.continues(first)]


def parse_query(query: str, terms: str | None = None) -> Query:
    """The tools' arguments bound the length of both."""
    typed = query.strip()
    text = unicodedata.normalize("NFKC", typed)
    tokens: list[Token] = []
    names: list[str] = []
    end = 0
    for word in WORD.finditer(text):
        whole, *parts = analyze(word[0])
        glued = bool(tokens) and text[end : word.start()] in ("", ".", "::", "-", "->", "/")
        if parts:
            names.append(whole)
            tokens += (Token(part, is_stop_word(part), glued or nth > 0) for nth, part in enumerate(parts))
        else:
            tokens.append(Token(whole, is_stop_word(word[0]), glued, word[0].lower() in _FILLERS and not glued))
        end = word.end()
    if not names and all(token.stop for token in tokens):
        tokens = [token._replace(stop=False) for token in tokens]
    symbols = _SYMBOLS.findall(typed) if tokens else [typed] * bool(typed)
    words = [word for word in words_in(text) if is_code(word) or not (is_stop_word(word) or word.lower() in _FILLERS)]
    expansion = parse_query(terms) if terms and terms.strip() else None
    asks = bool(_ASKS_HOW.search(text)), bool(_ASKS_AMOUNT.search(text))
    return Query(typed, tokens, names, symbols[:MAX_TERMS], list(map(name_key, words)), *asks, expansion)
