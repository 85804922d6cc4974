"""The text and the formatting of a Word 97-2003 file, as [MS-DOC] describes them."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from portside.convert.office.binary import ArtRecord, chars_of, records

# Offsets in the File Information Block.
_STORY_LENGTHS, _STYLES, _RUNS, _PARAGRAPHS, _FONTS, _PIECES, _DRAWINGS = 0x4C, 0xA2, 0xFA, 0x102, 0x112, 0x1A2, 0x22A
_IS_NARROW = 0x40000000
_PAGE_BYTES = 512
# By the top three bits of a property's code. Where this is 0, the operand's first byte gives its length.
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
TABLE_DEFINITION, _CHARACTER_STYLE = 0xD608, 0x4A30
_PARAGRAPH_KIND, _CHARACTER_KIND = 1, 2
_FONT_NAME_AT = 40

# Each property's operand, by its code.
Properties = dict[int, bytes]


class Piece(NamedTuple):
    """A range of the stream that holds text."""

    start: int
    end: int
    char_bytes: int
    # Where it starts in the text.
    position: int


class Style(NamedTuple):
    # Its own name, then its ancestors'.
    names: tuple[str, ...] = ()
    properties: Properties = {}


class WordFile:
    def __init__(self, stream: bytearray, tables: bytes) -> None:
        self.stream, self._tables = memoryview(stream), tables
        self.pieces = _pieces(self._table(_PIECES))
        # Where the body, notes, headers, macros, comments, endnotes and text boxes start in the text, and their end.
        self.stories = list(accumulate(struct.unpack_from("<7I", stream, _STORY_LENGTHS), initial=0))

    def text(self) -> str:
        return "".join(chars_of(self.stream[piece.start : piece.end], piece.char_bytes) for piece in self.pieces)

    def ranges(self, start: int, end: int) -> Iterator[Piece]:
        """Where this part of the text is stored."""
        first = bisect_right(self.pieces, start, key=lambda piece: piece.position) - 1
        for piece in self.pieces[max(first, 0) :]:
            if piece.position >= end:
                return
            low, high = (piece.start + (at - piece.position) * piece.char_bytes for at in (start, end))
            yield Piece(max(low, piece.start), min(high, piece.end), piece.char_bytes, max(start, piece.position))

    def runs(self, start: int, end: int, paragraph: Style) -> Iterator[tuple[Piece, Properties]]:
        """The runs of this part of the text, each with all the properties that apply to it."""
        for piece in self.ranges(start, end):
            for low, high, stored in _overlapping(self._runs, piece.start, piece.end):
                own = _properties(stored)
                style = self.styles.get(int.from_bytes(own.get(_CHARACTER_STYLE, b"\xff\xff"), "little"), Style())
                position = piece.position + (low - piece.start) // piece.char_bytes
                yield Piece(low, high, piece.char_bytes, position), paragraph.properties | style.properties | own

    def paragraph(self, end: int) -> Style:
        """The style, with the paragraph's own properties, of the paragraph whose mark is before `end`."""
        for piece in self.ranges(end - 1, end):
            for _, _, stored in _overlapping(self._paragraphs, piece.start, piece.end):
                style = self.styles.get(int.from_bytes(stored[:2], "little"), Style())
                return Style(style.names, style.properties | _properties(stored[2:]))
        return Style()

    @cached_property
    def styles(self) -> dict[int, Style]:
        table, own = self._table(_STYLES), {}
        header_bytes, count, base_bytes = struct.unpack_from("<3H", table) if table else (0, 0, 0)
        entries = list(_sized(table[2 + header_bytes :]))[:count]
        for index, entry in enumerate(entries):
            if len(entry) > base_bytes + 2:
                kind, base = entry[2] & 0xF, int.from_bytes(entry[2:4], "little") >> 4
                end = base_bytes + 2 + 2 * int.from_bytes(entry[base_bytes : base_bytes + 2], "little")
                groups = [*_sized(entry[end + 2 :]), b"", b""]
                stored = {_PARAGRAPH_KIND: (groups[0][2:], groups[1]), _CHARACTER_KIND: groups[:1]}.get(kind, ())
                properties = {code: value for each in stored for code, value in _properties(each).items()}
                own[index] = base, entry[base_bytes + 2 : end].decode("utf-16-le", "replace"), properties
        styles = {}
        for index in own:
            ancestry = [index]
            while (base := own[ancestry[-1]][0]) in own and base not in ancestry:
                ancestry.append(base)
            merged = {code: value for each in reversed(ancestry) for code, value in own[each][2].items()}
            styles[index] = Style(tuple(own[each][1] for each in ancestry), merged)
        return styles

    @cached_property
    def fonts(self) -> list[str]:
        table, names = self._table(_FONTS)[4:], []
        while table:
            names.append(table[_FONT_NAME_AT : table[0] + 1].decode("utf-16-le", "replace").partition("\0")[0])
            table = table[table[0] + 1 :]
        return names

    def drawings(self) -> Iterator[ArtRecord]:
        """After the first, each has a byte before it that says whether it is the body's or the headers'."""
        data = memoryview(self._table(_DRAWINGS))
        while record := next(records(data), None):
            yield record
            data = data[len(record.whole) + 1 :]

    @cached_property
    def _runs(self) -> list[tuple[int, int, bytes]]:
        return sorted(
            (start, end, page[at + 1 :][: page[at] if at else 0]) for start, end, page, at in self._pages(_RUNS, 1)
        )

    @cached_property
    def _paragraphs(self) -> list[tuple[int, int, bytes]]:
        """A length of 0 means that the next byte has it."""
        return sorted(
            (start, end, page[at + 1 :][: 2 * page[at] - 1] if page[at] else page[at + 2 :][: 2 * page[at + 1]])
            for start, end, page, at in self._pages(_PARAGRAPHS, 13)
            if at
        )

    def _pages(self, place: int, entry_bytes: int) -> Iterator[tuple[int, int, bytes, int]]:
        """Each formatted range of the stream, the page that has its properties, and where they are in the page."""
        index = self._table(place)
        count = max(len(index) - 4, 0) // 8
        for number in dict.fromkeys(struct.unpack_from(f"<{count}I", index, 4 * (count + 1))) if count else ():
            page = bytes(self.stream[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES])
            bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
            for (start, end), half in zip(pairwise(bounds), page[4 * len(bounds) :: entry_bytes], strict=False):
                yield start, end, page, 2 * half

    def _table(self, place: int) -> bytes:
        start, length = struct.unpack_from("<II", self.stream, place)
        return self._tables[start : start + length]


def _overlapping(ranges: list[tuple[int, int, bytes]], start: int, end: int) -> Iterator[tuple[int, int, bytes]]:
    at = max(bisect_right(ranges, start, key=lambda each: each[0]) - 1, 0)
    while at < len(ranges) and ranges[at][0] < end:
        low, high, stored = ranges[at]
        if high > start:
            yield max(low, start), min(high, end), stored
        at += 1


def _sized(data: bytes) -> Iterator[bytes]:
    """Entries that each start with their length, at even offsets."""
    at = 0
    while at + 2 <= len(data):
        length = int.from_bytes(data[at : at + 2], "little")
        yield data[at + 2 : at + 2 + length]
        at += 2 + length + length % 2


def _properties(stored: bytes) -> Properties:
    properties, at = {}, 0
    while at + 2 < len(stored):
        code = int.from_bytes(stored[at : at + 2], "little")
        if length := _OPERAND_BYTES[code >> 13]:
            start = at + 2
        elif code == TABLE_DEFINITION:
            start, length = at + 4, max(int.from_bytes(stored[at + 2 : at + 4], "little") - 1, 0)
        else:
            start, length = at + 3, stored[at + 2]
        at = start + length
        properties[code] = stored[start:at]
    return properties


def _pieces(table: bytes) -> list[Piece]:
    if not table:
        return []
    at = 0
    while table[at] == 1:
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (len(table) - at - 9) // 12
    bounds = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    places = (place for (place,) in struct.iter_unpack("<2xI2x", table[at + 9 + 4 * count :][: 8 * count]))
    pieces = []
    for (first, last), place in zip(pairwise(bounds), places, strict=True):
        start, size = ((place - _IS_NARROW) // 2, 1) if place & _IS_NARROW else (place, 2)
        pieces.append(Piece(start, start + max(last - first, 0) * size, size, first))
    return pieces
