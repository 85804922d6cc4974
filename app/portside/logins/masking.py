"""Finds secrets in text and masks them. A page may repeat one escaped, encoded or split by markup."""

import html
import re
from base64 import b64encode, urlsafe_b64encode
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, is_dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import unquote

from pydantic import BaseModel

from portside.api.entries import Image
from portside.document import edit
from portside.document.model import Document
from portside.logins.secrets import tokens_in
from portside.settings.secrets import MARK

Value = TypeVar("Value")

# A shorter secret, or one of digits, is masked only as a whole word.
_MIN_INSIDE_WORDS = 6
# The start of a long secret is masked too, because a page may have shortened it.
PREFIX_CHARS = 16
_REST_OF_TOKEN = re.compile(r"[\w.~+/=-]*", re.ASCII)
_WORD_CHARACTER = re.compile(r"[^\W_]")
# Fields that callers depend on, and that no page can fill.
_OWN_FIELDS = ("kind", "status", "code", "engine", "session", "cache_id", "obstacle")
# Text recognition confuses these.
_LOOK_ALIKES = str.maketrans("01i5289", "ollszbg")
_MIN_MISREAD, _GRAM, _SHARE_OF_GRAMS = 12, 4, 0.6


class _Rewrite(NamedTuple):
    pattern: re.Pattern[str]
    # None deletes the match.
    decode: Callable[[re.Match[str]], str] | None = None


def _decode(match: re.Match[str]) -> str:
    escape = match[0]
    if escape[0] == "%":
        return unquote(escape)
    if escape[0] == "&":
        return html.unescape(escape)
    units = "".join(digits.zfill(4) for digits in re.findall(r"[0-9a-f]+", escape, re.IGNORECASE))
    return bytes.fromhex(units).decode("utf-16-be", "replace")


_ESCAPE = re.compile(
    r"%[0-7][0-9a-f]|%[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3}|&#?\w{1,31};"
    r"|\\ud[89ab][0-9a-f]{2}\\+ud[c-f][0-9a-f]{2}|\\u[0-9a-f]{4}|\\x[0-9a-f]{2}",
    re.IGNORECASE,
)
# Three times, for nested escapes such as %2526 and \u0026amp;.
_UNESCAPE = (*[_Rewrite(_ESCAPE, _decode)] * 3, _Rewrite(re.compile(r"\\+")))
_DROP_TAGS = _Rewrite(re.compile(r"<[^<>]{0,500}>|\]\([^()\s]{0,2000}\)"))
_DROP_MARKUP = _Rewrite(re.compile(r"[*_`~^\[\]<>\xad\u200b-\u200f\u2060\ufeff]+"))
_DROP_SPACES = _Rewrite(re.compile(r"[\s|]+"))
# The normalisations under which a text is searched, each with the shortest secret that is looked for in it.
_VIEWS: tuple[tuple[tuple[_Rewrite, ...], int], ...] = (
    ((), 4),
    (_UNESCAPE, 4),
    ((_DROP_TAGS, *_UNESCAPE, _DROP_MARKUP), 6),
    ((_DROP_TAGS, *_UNESCAPE, _DROP_MARKUP, _DROP_SPACES), 12),
)


@dataclass(frozen=True)
class Masker:
    """It can be sent to a worker. A mask is as long as what it hides, so every offset in the text still holds."""

    secrets: frozenset[str] = frozenset()
    # Also mask what the text itself labels as a token.
    finds_tokens: bool = False

    def __bool__(self) -> bool:
        return bool(self.secrets) or self.finds_tokens

    def finds(self, text: str) -> bool:
        return bool(self) and next(self._spans(text), None) is not None

    def finds_misread(self, text: str) -> bool:
        """In text that was recognised in an image: most of the start of a long secret."""
        seen = _skeleton(text)
        for start in (_skeleton(secret)[: 3 * PREFIX_CHARS] for secret in self.secrets):
            grams = [start[at : at + _GRAM] for at in range(len(start) - _GRAM + 1)]
            places = (match.start() for gram in grams for match in re.finditer(gram, seen))
            windows = (seen[max(at - len(start), 0) : at + len(start)] for at in places)
            needed = len(grams) * _SHARE_OF_GRAMS
            if len(start) >= _MIN_MISREAD and any(sum(gram in each for gram in grams) >= needed for each in windows):
                return True
        return False

    def mask_text(self, text: str) -> str:
        parts, done = [], 0
        for start, end in sorted(self._spans(text), key=lambda span: (span[0], -span[1])):
            if end > done:
                stars = re.sub(r"[^\n]", "*", text[max(start, done) : end])
                is_marked = start >= done and stars.startswith("*" * len(MARK))
                parts += [text[done:start], MARK + stars[len(MARK) :] if is_marked else stars]
                done = end
        return "".join((*parts, text[done:]))

    def mask(self, value: Value) -> Value:
        """Masks every string in a value. They are searched as one text, since a secret may span cells or lines."""
        if not self:
            return value
        strings: list[str] = []

        def collect(text: str) -> str:
            strings.append(text)
            return text

        _map_strings(value, collect)
        if (masked := self.mask_text(joined := "\n".join(strings))) == joined:
            return value
        replacements = _split_like(masked, strings)
        return cast(Value, _map_strings(value, lambda _: next(replacements)))

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        views = [_View(text, rewrites) for rewrites, _ in _VIEWS]
        for secret in self.secrets.union(tokens_in(views[1].text) if self.finds_tokens else ()):
            for view, needles in zip(views, _needles(secret), strict=True):
                for needle in needles:
                    yield from view.find(needle)


class _View:
    """A text after some rewrites, with the way back to positions in the original."""

    def __init__(self, text: str, rewrites: Iterable[_Rewrite]) -> None:
        self._steps: list[tuple[str, _Rewrite]] = []
        # The rewrite that has just changed nothing.
        idle = None
        for rewrite in rewrites:
            before, text = text, text if rewrite is idle else rewrite.pattern.sub(rewrite.decode or "", text)
            if text == before:
                idle = rewrite
            else:
                self._steps.append((before, rewrite))
                idle = None
        self.text = text
        # İ is the one letter whose lower case is longer.
        self.folded = text.replace("İ", "I").lower()
        self._shifts: list[tuple[list[int], list[int]]] | None = None

    def find(self, needle: str) -> Iterator[tuple[int, int]]:
        text, prefix = self.folded, needle[:PREFIX_CHARS]
        needs_boundaries = len(needle) < _MIN_INSIDE_WORDS or needle.isdigit()
        start = -1
        while (start := text.find(prefix, start + 1)) >= 0:
            end = start + len(needle)
            if not text.startswith(needle, start):
                # The whole word and not the matching part, or echoed guesses would reveal the secret letter by letter.
                end = cast(re.Match[str], _REST_OF_TOKEN.match(text, start + len(prefix))).end()
            neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
            if not (needs_boundaries and _WORD_CHARACTER.search(neighbours)):
                yield self._original(start, end)

    def _original(self, start: int, end: int) -> tuple[int, int]:
        if self._shifts is None:
            self._shifts = [_shifts(*step) for step in reversed(self._steps)]
        for deletions, shifts in self._shifts:
            # Text that was deleted just before the start or just after the end stays outside the span.
            start += shifts[bisect_right(deletions, 2 * start + 1)]
            end += shifts[bisect_right(deletions, 2 * end)]
        return start, end


def _shifts(text: str, rewrite: _Rewrite) -> tuple[list[int], list[int]]:
    """For each match: twice its end in the rewritten text, plus one for a deletion; and the characters lost so far."""
    places, shifts = [], [0]
    for match in rewrite.pattern.finditer(text):
        kept = len(rewrite.decode(match)) if rewrite.decode else 0
        shifts.append(shifts[-1] + len(match[0]) - kept)
        places.append(2 * (match.end() - shifts[-1]) + (not kept))
    return places, shifts


@lru_cache(maxsize=512)
def _needles(secret: str) -> list[set[str]]:
    """What to look for in each view."""
    forms = set(_encodings(secret)) if len(secret) >= _VIEWS[0][1] else set()
    return [
        {needle for form in forms if len(needle := _View(form, _without_tags(rewrites)).folded) >= shortest}
        for rewrites, shortest in _VIEWS
    ]


def _without_tags(rewrites: Iterable[_Rewrite]) -> list[_Rewrite]:
    """What looks like a tag in a secret is text, and a page escapes it."""
    return [rewrite for rewrite in rewrites if rewrite is not _DROP_TAGS]


def _encodings(secret: str) -> Iterator[str]:
    """As it is, form-encoded, misread as Windows-1252, in hex, and in base64 at each of its three alignments."""
    data = secret.encode(errors="replace")
    yield from (secret, secret.replace(" ", "+"), data.decode("cp1252", "replace"), data.hex())
    for encode in (b64encode, urlsafe_b64encode):
        yield encode(data).decode().rstrip("=")
        for shift in range(3):
            # The letters at both ends also hold bits of the neighbouring bytes.
            yield encode(bytes(shift) + data).decode()[(0, 2, 3)[shift] : (shift + len(data)) * 4 // 3]


def _skeleton(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower()).translate(_LOOK_ALIKES)


def _split_like(joined: str, strings: Iterable[str]) -> Iterator[str]:
    start = 0
    for string in strings:
        yield joined[start : start + len(string)]
        start += len(string) + 1


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    match value:
        case str():
            return change(value)
        case Image():
            return value
        case BaseModel():
            return value.model_copy(update=_map_strings_of_fields(value, change))
        case Document():
            others = {"metadata": _map_strings(value.metadata, change), "notices": _map_strings(value.notices, change)}
            return replace(edit.masked(value, change), **others)
        case _ if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **_map_strings_of_fields(value, change))
        case dict():
            return {_map_strings(name, change): _map_strings(each, change) for name, each in value.items()}
        case list() | tuple():
            return getattr(value, "_make", type(value))(_map_strings(each, change) for each in value)
        case _:
            return value


def _map_strings_of_fields(value: object, change: Callable[[str], str]) -> dict[str, Any]:
    return {name: _map_strings(each, change) for name, each in vars(value).items() if name not in _OWN_FIELDS}
