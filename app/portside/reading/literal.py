"""Where a text has some words exactly, whatever their case, their spacing or the Markdown marks among them."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from portside.document.inline import without_marks
from portside.document.model import Document
from portside.reading.terms import is_unspaced
from portside.reading.view import WHOLE, TextView, masked

# No reply can show more matches than this.
_MAX_SPANS = 20_001

# Emphasis, code and escapes, and characters that draw nothing. The star of 2*3 and the bar of a_b are no marks.
_MARK = r"[`\\\u00ad\u200b-\u200d\u2060]|~~|(?<![0-9])\*|\*(?![0-9])|(?<!\w)_|_(?![^\W_])"
_SPACE = r"\n[ >]*+|\s|<br>"
# What may stand in the text between two characters that were asked for. No run of marks is longer than these allow.
_JOINED = rf"(?:{_MARK}){{0,8}}"
_WRAPPED = rf"(?:{_MARK}|\r?\n[ >]*+){{0,8}}"
_MAYBE_APART = rf"(?:{_MARK}|(?:{_SPACE})++){{0,12}}"
_APART = rf"{_JOINED}(?:{_SPACE})++{_MAYBE_APART}"
# Typography's ways to write what a keyboard types.
_SPELLINGS = {"'": "’‘ʼ", '"': "“”„", "-": "‐‑‒–—−", "...": "…", "ss": "ß", "i": "İ"}
# Longest first, as a pattern tries them in order.
_LIGATURES = {unicodedata.normalize("NFKC", sign): sign for sign in "ﬃﬄﬀﬁﬂﬆĳ"}
_AS_TYPED = {ord(sign): typed for typed, signs in (_SPELLINGS | _LIGATURES).items() for sign in signs}
_PIECE = re.compile(rf"(\s*)({'|'.join(map(re.escape, _LIGATURES | _SPELLINGS))}|\S)")
_TO_FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}


class Matches(NamedTuple):
    total: int
    # Those from some position on.
    spans: list[tuple[int, int]]


def find_literal(document: Document, shown: TextView, words: str, start: int = 0) -> Matches:
    """`shown` hides the links' addresses. It runs in a worker."""
    text = masked(document.text, (marker[1:3] for marker in document.spans_of("page")), " ")
    for view, wanted in _attempts(shown, words):
        found = (match.span() for match in _pattern(wanted).finditer(view.text(text)))
        earlier = 0
        spans: list[tuple[int, int]] = []
        for first, last in found:
            if view.to_whole(first) < start:
                earlier += 1
            elif len(spans) < _MAX_SPANS:
                spans.append((view.to_whole(first), view.to_whole(last - 1) + 1))
            else:
                return Matches(earlier + len(spans) + 1 + sum(1 for _ in found), spans)
        if earlier or spans:
            return Matches(earlier + len(spans), spans)
    return Matches(0, [])


def _attempts(shown: TextView, words: str) -> Iterator[tuple[TextView, str]]:
    """Words that were copied with their marks are first looked for without. Addresses are searched last."""
    is_marked = re.search(r"\*|`|~~|\]\(|\\", words)
    if is_marked and (plain := without_marks(words)) not in ("", words) and not re.search(r"\\[^\W_]", words):
        yield shown, plain
    yield shown, words
    if "/" in words:
        yield WHOLE, words


def _pattern(words: str) -> re.Pattern[str]:
    pattern, previous = "", ""
    for space, piece in _PIECE.findall(unicodedata.normalize("NFC", words.strip()).translate(_AS_TYPED).lower()):
        pattern += (_between(previous[-1], piece[0], bool(space)) if previous else "") + _spelled(piece)
        previous = piece
    return re.compile(pattern, re.IGNORECASE)


def _between(before: str, after: str, has_space: bool) -> str:
    """Spacing counts only where it makes other words: "a tone" is not "atone", and "3. 1" is not "3.1"."""
    pair = before + after
    if is_unspaced(before) or is_unspaced(after):
        return _MAYBE_APART
    if has_space:
        return _APART if pair.isalpha() or pair.isdigit() else _MAYBE_APART
    if before == "-":
        return _WRAPPED
    return _JOINED if re.fullmatch(r"[\w.'-]+|.*[^\x00-\x7f].*", pair) else _MAYBE_APART


def _spelled(piece: str) -> str:
    forms = {piece, piece.translate(_TO_FULL_WIDTH), *_SPELLINGS.get(piece, "")}
    forms |= {piece.replace(letters, sign) for letters, sign in _LIGATURES.items()}
    forms |= {unicodedata.normalize(form, piece) for form in ("NFD", "NFKC")}
    return f"(?:{'|'.join(_JOINED.join(map(re.escape, form)) for form in sorted(forms))})"
