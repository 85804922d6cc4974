"""Finding a heading by a name that was typed loosely."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import islice

from portside.document.blocks import TERM_SEPARATOR
from portside.document.inline import plain_text

# Between the terms of an entry that has several, such as `-n` and `--dry-run`.

_OPTIONAL_NO = re.compile(r"--\[no-?\]-?([\w-]+)")
_ARGUMENTS = re.compile(r"(?<=\w)\([^()]*+\)?|\([^()]*+\)|(?<=[\w ])<[^<>]*+>|\[[^\[\]]*+\]|=[^\s,]*+")
_NAME = re.compile(r"[-%\\$@:]{0,2}\w(?:[\w.:-]*\w)?")
_CODE = re.compile(r"^[-%\\$@:]|_|[a-z][A-Z]|[A-Za-z](?:\.|::)[A-Za-z]|^[A-Z]{2}")
_NUMBERING = re.compile(
    r"(?:(?:chapter|section|part|appendix|step|§) ?)?"
    r"(?P<number>\d+(?:\.\d+)*|[a-z](?:\.\d+)+|(?:[ivxlc]+|[a-z])(?=[.):] ))(?:[.):]? |[.、)](?!\d)|\Z)"
    r"|第?[一二三四五六七八九十百\d]+[章节節、]"
)
# A point between digits stays, since 3.11 is not 3.1.1.
_NOT_IN_KEY = re.compile(r"(?!(?<=\d)\.\d)[^\w+#\u0900-\u0e7f\u3099\u309a]|_")
_NOT_IN_SLUG = re.compile(r"[^\w\- \u0300-\u036f\u0900-\u0e7f]")
# difflib is slow, so it sees only this many titles, and this much of each.
_SHORTLIST = 200
_COMPARED_CHARS = 40


def names_in(title: str) -> list[str]:
    """What a title such as `class queue.Queue(maxsize=0)` or `-n, --dry-run` is called, as code would spell it."""
    bare = _OPTIONAL_NO.sub(r"--\1, --no-\1", title)
    for _ in range(3):  # Brackets nest.
        bare = _ARGUMENTS.sub(" ", bare)
    names = []
    for term in bare.split(TERM_SEPARATOR):
        words = _NAME.findall(term)
        names += [word for word in words if is_code(word) or f"{word}(" in title] or (words if len(words) == 1 else [])
    return list(dict.fromkeys(names))


def name_key(name: str) -> str:
    """The last part of `os.path.join`, with neither dashes nor case, unless it is a flag of one letter."""
    return name if len(name) == 2 and not name[0].isalnum() else re.split(r"\.|::", name)[-1].lstrip("-$@:").casefold()


def name_keys(title: str) -> set[str]:
    return set(map(name_key, names_in(title)))


def words_in(query: str) -> list[str]:
    return _NAME.findall(query)


def is_code(word: str) -> bool:
    """Whether it is spelled as no word of prose is: `--all`, `os.path`, `max_size`, `KeepAlive`."""
    return bool(_CODE.search(word))


def _key(title: str) -> str:
    return _NOT_IN_KEY.sub("", unicodedata.normalize("NFKD", title))


def _spellings(title: str) -> tuple[str, str, str, str]:
    """In lower case; without punctuation; without numbering or a signature's arguments too; its number alone."""
    title = title.casefold()
    numbering = _NUMBERING.match(title)
    bare = title[numbering.end() :] if numbering else title
    return title, _key(title), _key(bare.partition("(")[0]), (numbering and numbering["number"]) or ""


def _slugs(titles: Iterable[str]) -> Iterator[str]:
    """As GitHub makes them: the second "Example" is `example-1`."""
    seen: Counter[str] = Counter()
    for title in titles:
        slug = _NOT_IN_SLUG.sub("", title.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def _column(cells: Iterable[str]) -> str:
    return "\n".join(("", *cells, ""))


def _row(column: str, cell: str) -> int | None:
    at = column.find(f"\n{cell}\n") if cell else -1
    return column.count("\n", 0, at) if at >= 0 else None


class Titles:
    """Each spelling of the titles is one string, a title a line: quick to search, and to send between processes."""

    def __init__(self, titles: Sequence[str]) -> None:
        rows = [_spellings(title) for title in titles]
        self._lower, self._keys, self._bare, self._numbers = (_column(row[at] for row in rows) for at in range(4))
        self._exact = _column(titles)
        self._slugs = _column(_slugs(titles))
        self._names = _column(f" {' '.join(names_in(title))} " for title in titles)

    def by_name(self, name: str) -> int | None:
        """Case counts here, as `-x` is not `-X`."""
        at = self._names.find(f" {name} ") if _NAME.fullmatch(name) else -1
        return self._names.count("\n", 0, at) - 1 if at >= 0 else None

    def exactly(self, name: str) -> int | None:
        return _row(self._exact, " ".join(name.split()))

    def by_slug(self, name: str) -> int | None:
        return _row(self._slugs, " ".join(name.lower().split()))

    def loosely(self, name: str) -> int | None:
        lower, key, bare, number = _spellings(plain_text(name))
        tries = [(self._lower, lower), (self._slugs, lower), (self._keys, key), (self._bare, key)]
        if not bare:
            tries.append((self._numbers, number))
        elif not number or self._bare.find(f"\n{bare}\n") == self._bare.rfind(f"\n{bare}\n"):
            # A wrong number is forgiven only where no other title differs by its number alone.
            tries.append((self._bare, bare))
        return next((row for column, cell in tries if (row := _row(column, cell)) is not None), None)

    def nearest(self, name: str, count: int) -> list[int]:
        wanted = _key(name[: 4 * _COMPARED_CHARS].casefold())[:_COMPARED_CHARS]
        # Titles that share a rare piece of the name go on the shortlist before those that share a common one.
        pieces = dict.fromkeys(wanted[at : at + 3] for at in range(0, len(wanted), 1 + len(wanted) // 16))
        matched = sorted((list(islice(self._keys_with(piece), _SHORTLIST)) for piece in pieces), key=len)
        first_keys = self._keys.split("\n", _SHORTLIST)[1:-1]
        shortlist = islice(dict.fromkeys(key for keys in (*matched, first_keys) for key in keys), _SHORTLIST)
        keys = {key[:_COMPARED_CHARS]: key for key in shortlist}
        containing = [short for short, key in keys.items() if wanted and wanted in key]
        best = dict.fromkeys(containing + get_close_matches(wanted, keys, count, cutoff=0))
        return [row for short in islice(best, count) if (row := _row(self._keys, keys[short])) is not None]

    def _keys_with(self, piece: str) -> Iterator[str]:
        end = 0
        while (at := self._keys.find(piece, end)) >= 0:
            end = self._keys.index("\n", at)
            yield self._keys[self._keys.rindex("\n", 0, at) + 1 : end]
