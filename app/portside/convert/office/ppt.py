"""PowerPoint 97-2003 files, as [MS-PPT] describes them.

anydoc marks no slides and takes a table for loose text, so tokens are written over records that it does not need.
A stream cannot grow, so each token takes the exact room of the record that it replaces.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from anydoc import Block
from olefile import OleFileIO

from portside.convert.input import ConvertInput
from portside.convert.office.blocks import BlockWriter, parse
from portside.document.builder import DocumentBuilder
from portside.document.model import Document
from portside.document.table import trimmed

STREAM = "PowerPoint Document"
MAX_DEPTH = 32

_HEADER = struct.Struct("<HHI")
_DOCUMENT, _SLIDE, _SLIDE_LIST, _SLIDE_ENTRY, _COLOURS = 0x03E8, 0x03EE, 0x0FF0, 0x03F3, 0x07F0
_TEXT_HEADER, _WIDE_TEXT, _NARROW_TEXT = 0x0F9F, 0x0FA0, 0x0FA8
_GROUP, _SHAPE, _ANCHOR, _MORE_PROPERTIES = 0xF003, 0xF004, 0xF00F, 0xF122
_EXTENSIONS, _COMMENT, _STRING = 0x138B, 0x2EE0, 0x0FBA
_IS_TABLE, _OTHER_TEXT = 0x039F, 4
# A slide's number, date or footer is stored as a star.
_FIELD = "*"


class PptRecord(NamedTuple):
    kind: int
    instance: int
    is_container: bool
    # A view, so that writing to it changes the stream. It begins with the record's header.
    whole: memoryview

    @property
    def body(self) -> memoryview:
        return self.whole[_HEADER.size :]

    def find(self, *kinds: int, depth: int = MAX_DEPTH) -> Iterator["PptRecord"]:
        """The records of these kinds within this one, at any depth."""
        for child in _records(self.body) if self.is_container and depth else ():
            if child.kind in kinds:
                yield child
            yield from child.find(*kinds, depth=depth - 1)

    def overwrite(self, token: bytes) -> None:
        """Makes this record a text box that holds the token."""
        text_header = _HEADER.pack(0, _TEXT_HEADER, 4) + struct.pack("<I", _OTHER_TEXT)
        room = len(self.whole) - len(text_header) - _HEADER.size
        self.whole[:] = text_header + _HEADER.pack(0, _NARROW_TEXT, room) + token.ljust(room)


def read_ppt(container: OleFileIO, stream: bytearray, source: ConvertInput) -> Document:
    writer, total = BlockWriter(source), 0
    # By the slides' places in the stream, counted from 1.
    comments: dict[int, str] = {}
    for record in _records(memoryview(stream)):
        if record.kind == _DOCUMENT:
            lists = (each for each in record.find(_SLIDE_LIST) if each.instance == 0)
            total = sum(1 for each in lists for _ in each.find(_SLIDE_ENTRY))
        elif record.kind == _SLIDE:
            _patch_slide(record, len(comments) + 1, writer)
            comments[len(comments) + 1] = writer.comments.flush()
        for text in record.find(_WIDE_TEXT, _NARROW_TEXT):
            if _text(text) == _FIELD:
                text.body[0] = ord(" ")
    container.write_stream(STREAM, bytes(stream))
    slides: list[list[Block]] = [[]]
    places: list[int] = []
    for block in parse(container.fp.getvalue(), "ppt").blocks:
        if place := writer.slide_number(block):
            places.append(place)
            slides.append([])
        else:
            # A slide's notes follow its end, as a quote.
            is_notes = block.kind == "block_quote" and places and not slides[-1]
            slides[-2 if is_notes else -1].append(block)
    if places:
        slides[-2:] = [slides[-2] + slides[-1]]
    ordered = {number: comments[place] for number, place in enumerate(places, 1)}
    document = writer.write_slides(dict(enumerate(slides, 1)), len(slides), ordered)
    notice = f"{total - len(slides)} of the {total} slides are damaged, so the numbers of the others may be too low."
    return document.with_warnings(notice) if total > len(slides) else document


def _patch_slide(slide: PptRecord, place: int, writer: BlockWriter) -> None:
    for table in [group for group in slide.find(_GROUP) if _is_table(group)]:
        table.overwrite(writer.placeholders.add(_table(table)))
    for comment in slide.find(_COMMENT):
        strings = {string.instance: _text(string) for string in comment.find(_STRING)}
        writer.comments.add(author=strings.get(0, ""), text=strings.get(1, ""))
    # Every slide has its colour scheme after its shapes, so this marks its end.
    for colours in _records(slide.body):
        if colours.kind == _COLOURS:
            colours.overwrite(writer.placeholders.add(place))
            break


def _records(data: memoryview) -> Iterator[PptRecord]:
    at = 0
    while at + _HEADER.size <= len(data):
        flags, kind, length = _HEADER.unpack_from(data, at)
        is_container = flags & 0xF == 0xF or kind == _EXTENSIONS
        yield PptRecord(kind, flags >> 4, is_container, data[at : at + _HEADER.size + length])
        at += _HEADER.size + length


def _is_table(group: PptRecord) -> bool:
    """A group's first shape describes the group."""
    return any(
        name == _IS_TABLE and value & 1
        for shape in list(_records(group.body))[:1]
        for properties in shape.find(_MORE_PROPERTIES)
        for name, value in struct.iter_unpack("<HI", properties.body[: 6 * properties.instance])
    )


def _table(group: PptRecord) -> Document:
    """Each cell is a shape, whose corner gives its row and its column."""
    cells = {
        struct.unpack_from("<ii", anchor.body): _text(text).replace("\r", "\n").replace("\v", "\n")
        for shape in group.find(_SHAPE)
        for anchor in shape.find(_ANCHOR)
        for text in shape.find(_WIDE_TEXT, _NARROW_TEXT)
    }
    lefts, tops = sorted({left for left, _ in cells}), sorted({top for _, top in cells})
    builder = DocumentBuilder()
    builder.table(trimmed([cells.get((left, top), "") for left in lefts] for top in tops), header_rows=0)
    return builder.build()


def _text(record: PptRecord) -> str:
    return str(record.body, "latin-1" if record.kind == _NARROW_TEXT else "utf-16-le", "replace")
