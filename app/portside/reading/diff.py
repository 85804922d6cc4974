"""What differs between two documents: the changed lines under their headings, with the changed words marked.

This runs in a worker.
"""

import posixpath
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple
from urllib.parse import urlsplit

from portside.document import edit
from portside.document.blocks import Kind
from portside.document.model import Document
from portside.reading.records import blocks_with_records

# Unchanged words that are shown on each side of a change.
CONTEXT_WORDS = 12
# Lines that share less than this are not one line changed, but one removed and one added.
MIN_SIMILARITY = 0.4
# The most pairs that are compared one by one.
_MAX_PAIRS = 250_000
_MAX_LINE_PAIRS = 2500
_MAX_CONTEXT_CHARS = 150

_HAN = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
# A figure with its separators, a word, or any other sign, and the spaces after it.
_WORD = re.compile(rf"(\d+(?:[.,:]\d+)*(?![^\W{_HAN}])|[^\W{_HAN}]+(?:['’]\w+)?|\S)(\s*)")
_LINE = re.compile(r"[^\r\n]*\S[^\r\n]*")

# The ranges of the old and of the new sequence that differ.
_Gap = tuple[range, range]


class _Line(NamedTuple):
    text: str
    kind: Kind
    # The headings above it, and its page.
    place: str
    # The header of its table, if it is a row below that.
    header: str

    @property
    def key(self) -> str:
        """Spacing counts only at the start of a line of code."""
        indent = len(self.text) - len(self.text.lstrip()) if self.kind is Kind.CODE else 0
        return " " * indent + " ".join(self.text.split())


class _Word(NamedTuple):
    text: str
    space: str
    line: _Line


class _Change(NamedTuple):
    line: _Line
    text: str
    # How many characters are marked.
    size: int


class Differences(NamedTuple):
    text: str
    # Of changed lines.
    lines: int


def differences(old: Document, new: Document, *, links: bool = True) -> Differences:
    """Removed words are in `[-` and `-]`, and added ones in `{+` and `+}`, as git marks them."""
    shared = {span.value for span in old.spans_of("link", "image")} & {span.value for span in new.spans}
    before, after = (_lines(_with_comparable_links(each, shared, links=links)) for each in (old, new))
    changed = [
        change
        for gone, come in _gaps([line.key for line in before], [line.key for line in after])
        for change in _changes(before[gone.start : gone.stop], after[come.start : come.stop])
    ]
    blocks = []
    for place, group in groupby(changed, key=lambda change: change.line.place):
        blocks += [f"## {place}"] if place else []
        for header, rows in groupby(group, key=lambda change: change.line.header):
            blocks.append("\n".join([header, *(row.text for row in rows)]).lstrip("\n"))
    return Differences("\n\n".join(blocks), len(changed))


def _with_comparable_links(document: Document, shared: set[str | int], *, links: bool) -> Document:
    """Two versions of a manual link to their own pages, which is no difference. So those addresses become relative."""
    edits = []
    for span in document.spans_of("link", "image"):
        if document.text[span.start] == "<" or (links and span.value in shared):
            continue
        address = _relative(str(span.value), document.metadata.url)
        edits.append((span.label_end + 1, span.end, f"({address})" if links else ""))
    return edit.splice(document, edits)


def _relative(url: str, base_url: str) -> str:
    with suppress(ValueError):
        target, base = urlsplit(url), urlsplit(base_url)
        if target.netloc and target.netloc == base.netloc:
            path = posixpath.relpath(target.path or "/", posixpath.dirname(base.path) or "/")
            return target._replace(scheme="", netloc="", path="" if target.path == base.path else path).geturl()
    return url


def _lines(document: Document) -> list[_Line]:
    """Without page markers, since text moves from page to page."""
    lines, page = [], ""
    headings: dict[int, str] = {}
    for block in blocks_with_records(document):
        if block.kind is Kind.MARKER:
            page = f"(page {block.number})"
            continue
        if block.kind is Kind.HEADING:
            headings = {level: title for level, title in headings.items() if level < block.number}
        place = f"{' > '.join(list(headings.values())[-3:])} {page}".strip()
        texts = _LINE.findall(document.text, block.start, block.end)
        header = texts[0][: 4 * _MAX_CONTEXT_CHARS] if texts and block.kind in (Kind.TABLE, Kind.RECORDS) else ""
        lines += [_Line(text.rstrip(), block.kind, place, header if at else "") for at, text in enumerate(texts)]
        if block.kind is Kind.HEADING:
            headings[block.number] = block.title[:_MAX_CONTEXT_CHARS]
    return lines


def _gaps(old: Sequence[str], new: Sequence[str]) -> list[_Gap]:
    """Patience diff: what occurs once in each is matched first. Unlike difflib, it takes about linear time."""
    gaps, stack = [], [(0, len(old), 0, len(new), 0)]
    while stack:
        a, a_end, b, b_end, depth = stack.pop()
        while a < a_end and b < b_end and old[a] == new[b]:
            a, b = a + 1, b + 1
        while a < a_end and b < b_end and old[a_end - 1] == new[b_end - 1]:
            a_end, b_end = a_end - 1, b_end - 1
        if a == a_end and b == b_end:
            continue
        matches = _matches(old[a:a_end], new[b:b_end]) if a < a_end and b < b_end and depth < 20 else []
        if not matches:
            gaps.append((range(a, a_end), range(b, b_end)))
            continue
        starts, ends = [(-1, -1), *matches], [*matches, (a_end - a, b_end - b)]
        pairs = zip(starts, ends, strict=True)
        stack += reversed([(a + i + 1, a + k, b + j + 1, b + m, depth + 1) for (i, j), (k, m) in pairs])
    return gaps


def _matches(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Places of equal entries, in the order of both."""
    if len(old) * len(new) <= _MAX_LINE_PAIRS:
        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        return [(a + at, b + at) for a, b, size in blocks for at in range(size)]
    # Where nothing is unique, runs of entries may be.
    for width in (1, 8):
        runs = [list(zip(*(each[at:] for at in range(width)), strict=False)) for each in (old, new)]
        counts = Counter(runs[0]), Counter(runs[1])
        places = {run: at for at, run in enumerate(runs[1]) if counts[0][run] == counts[1][run] == 1}
        if pairs := [(at, places[run]) for at, run in enumerate(runs[0]) if run in places]:
            return _longest_increasing(pairs)
    if len(old) * len(new) <= _MAX_PAIRS:
        return [SequenceMatcher(None, old, new, autojunk=False).find_longest_match()[:2]] * bool(set(old) & set(new))
    return [(at, at) for at, (a, b) in enumerate(zip(old, new, strict=False)) if a == b]


def _longest_increasing(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    tops: list[int] = []
    lengths = []
    for _, place in pairs:
        length = bisect_left(tops, place)
        tops[length : length + 1] = [place]
        lengths.append(length)
    chosen: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tops) - len(chosen) - 1:
            chosen.append(pair)
    return chosen[::-1]


def _changes(old: list[_Line], new: list[_Line]) -> list[_Change]:
    """In the way that marks least: similar lines paired, lines paired in order, or prose as one text."""
    ways = [list(_paired(old, new))]
    if len(old) == len(new) > 1:
        pairs = [([a], [b]) for a, b in zip(old, new, strict=True)]
        if all(_similarity(*pair) >= MIN_SIMILARITY for pair in pairs):
            ways.append([change for pair in pairs for change in _marked(*pair)])
    is_prose = all(line.kind is Kind.PROSE for line in (*old, *new))
    if is_prose and len(old) + len(new) > 2 and _similarity(old, new) > 2 * MIN_SIMILARITY:
        ways.append(list(_marked(old, new)))
    return min(ways, key=lambda changes: sum(change.size for change in changes))


def _paired(old: list[_Line], new: list[_Line]) -> Iterator[_Change]:
    done = 0
    for at, line in enumerate(old):
        # Rows mostly keep their order, so only the next few may be this one.
        ahead = range(done, min(done + max(_MAX_LINE_PAIRS // len(old), 3), len(new)))
        score, best = max(((_similarity([line], [new[other]]), -other) for other in ahead), default=(0, 0))
        is_next_closer = score and any(_similarity([later], [new[-best]]) > score for later in old[at + 1 : at + 4])
        if (score < MIN_SIMILARITY and len(old) + len(new) > 2) or not score or is_next_closer:
            yield _Change(line, f"[-{line.text}-]", len(line.text))
            continue
        yield from (_Change(added, f"{{+{added.text}+}}", len(added.text)) for added in new[done:-best])
        yield from _marked([line], [new[-best]])
        done = -best + 1
    yield from (_Change(added, f"{{+{added.text}+}}", len(added.text)) for added in new[done:])


def _similarity(old: list[_Line], new: list[_Line]) -> float:
    a, b = (
        Counter(word for line in lines for word, _ in _WORD.findall(line.text) if word != "|") for lines in (old, new)
    )
    return 2 * (a & b).total() / (a.total() + b.total() or 1)


def _words(lines: list[_Line]) -> list[_Word]:
    words = []
    for line in lines:
        found = _WORD.findall(line.text + "\n")
        if line.kind is Kind.CODE and (indent := line.text.removesuffix(line.text.lstrip())):
            found.insert(0, (indent, ""))
        words += [_Word(text, space, line) for text, space in found]
    return words


def _marked(old: list[_Line], new: list[_Line]) -> Iterator[_Change]:
    before, after = _words(old), _words(new)
    # Each word of the result, with "-", "+" or "=".
    merged: list[tuple[str, _Word]] = []
    done = 0
    for gone, come in _gaps([word.text for word in before], [word.text for word in after]):
        merged += [("=", word) for word in after[done : come.start]]
        merged += [*(("-", before[at]) for at in gone), *(("+", after[at]) for at in come)]
        done = come.stop
    merged += [("=", word) for word in after[done:]]
    start = 0
    for at, (sign, word) in enumerate(merged, 1):
        is_replaced = sign == "-" and at < len(merged) and merged[at][0] == "+"
        if at == len(merged) or ("\n" in word.space and not is_replaced):
            if size := sum(len(each.text + each.space) for sign, each in merged[start:at] if sign != "="):
                yield _Change(word.line, _written(merged[start:at]), size)
            start = at


def _written(line: list[tuple[str, _Word]]) -> str:
    runs = [
        (sign, [word.text + word.space for _, word in run]) for sign, run in groupby(line, key=lambda each: each[0])
    ]
    pieces = []
    for at, (sign, words) in enumerate(runs):
        text = "".join(words)
        core = text.rstrip() or text
        if sign != "=":
            is_replaced = sign == "-" and at + 1 < len(runs) and runs[at + 1][0] == "+"
            pieces.append((f"[-{core}-]" if sign == "-" else f"{{+{core}+}}") + text[len(core) :] * (not is_replaced))
        elif len(text) > 2 * _MAX_CONTEXT_CHARS and len(words) > 2 * CONTEXT_WORDS:
            # A line's first words say what it is about.
            head, tail = words[: CONTEXT_WORDS if at else CONTEXT_WORDS // 2], words[-CONTEXT_WORDS:]
            pieces.append(f"{''.join(head).rstrip()} … {''.join(tail) if at + 1 < len(runs) else ''}")
        else:
            pieces.append(text)
    return "".join(pieces).rstrip()
