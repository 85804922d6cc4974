"""The smallest pieces that a passage is made of: sentences, list items, table rows, lines of code and headings."""

import re
from collections.abc import Iterator

from portside.document.blocks import Block, Kind
from portside.reading.records import RECORD

MAX_UNIT = 600

# Shorter pieces join the next one: they are list numbers, initials and closing braces.
_MIN_UNIT = 24
# Lines that run this long without ending a sentence are a log or source code, not wrapped prose.
_MAX_WRAPPED = 400
_LINE_BREAK = re.compile(r"[\r\n]+")
_SENTENCE_BREAK = re.compile(
    r"[.!?](?<!\b[A-Z]\.)(?<!\b(?:al|vs|Dr|Mr|Ms|St|No|cf|ca)\.)(?<!\b(?:Fig|Mrs|e\.g|i\.e)\.)"
    r"[\"'”’)\]*_]{0,3}+(?:\[\d{1,3}\]){0,5}+(?P<gap>\s++)(?![a-z])"
    r"|[。！？।؟][」』”’）]?+(?P<wide_gap>\s*+)"
    r"|[\r\n](?=[ \t>]*+(?:[-*+•]|\d{1,9}[.)])[ \t])"
)
_CUTS = (("; ", "；"), (", ", "，", "},"), (" ", "\t"), (",", ";", "、", "/", "&"))


def split_block(block: Block, source: str) -> Iterator[tuple[int, int]]:
    """The units of a block, as ranges of its `source`. Only white space lies between them."""
    if block.kind is Kind.PROSE:
        for start, end in _split(source, _SENTENCE_BREAK, 0, len(source), _MIN_UNIT):
            if end - start > _MAX_WRAPPED:
                yield from _lines(source, start, end)
            else:
                yield start, end
    elif block.kind is Kind.CODE:
        yield from _lines(source, 0, len(source))
    elif block.kind is Kind.TABLE:
        lines = list(_split(source, _LINE_BREAK, 0, len(source), 1))
        top = lines[: 2 + block.number]
        yield top[0][0], top[-1][1]
        for row in lines[len(top) :]:
            yield from _shorten(source, *row)
    elif block.kind is Kind.RECORDS:
        header, *rows = (record.span() for record in RECORD.finditer(source))
        yield header
        for row in rows:
            yield from _shorten(source, *row)
    elif block.kind is Kind.HEADING:
        yield 0, len(source)


def _lines(source: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for line in _split(source, _LINE_BREAK, start, end, _MIN_UNIT):
        yield from _shorten(source, *line)


def _split(source: str, breaks: re.Pattern[str], start: int, end: int, shortest: int) -> Iterator[tuple[int, int]]:
    for found in breaks.finditer(source, start, end):
        stop = found.start(found.lastgroup or 0)
        # A full stop of Chinese or Japanese is never an abbreviation, and a list item is whole however short.
        if stop - start >= (1 if breaks is _SENTENCE_BREAK and found.lastgroup != "gap" else shortest):
            yield start, stop - (source[stop - 1] == "\r" and stop - 1 > start)
            start = found.end()
    if start < end:
        yield start, end


def _shorten(source: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cuts an endless line at the best punctuation that it offers."""
    while end - start > MAX_UNIT:
        low, high = start + MAX_UNIT // 4, start + MAX_UNIT * 2 // 3
        places = (max(source.rfind(mark, low, high) for mark in marks) for marks in _CUTS)
        cut = next((place + 1 for place in places if place >= 0), high)
        cut += source[cut] in " ,"
        yield start, cut
        start = cut
    yield start, end
