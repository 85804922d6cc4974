"""PowerPoint 97-2003 files, as [MS-PPT] describes them.

anydoc marks no slides and takes a table for loose text, so tokens are written over records that it does not need.
A stream cannot grow, so each token takes the exact room of the record that it replaces.
"""

import re
import secrets
import struct
from collections.abc import Iterator
from typing import NamedTuple

from olefile import OleFileIO

from portside.convert import markdown
from portside.convert.input import ConvertInput
from portside.convert.office import engine
from portside.convert.office.inserts import Inserts
from portside.convert.parts import assemble, numbered
from portside.document.model import Document

STREAM = "PowerPoint Document"
MAX_DEPTH = 32

_HEADER = struct.Struct("<HHI")
_DOCUMENT, _SLIDE, _SLIDE_LIST, _SLIDE_ENTRY, _COLOURS = 0x03E8, 0x03EE, 0x0FF0, 0x03F3, 0x07F0
_TEXT_HEADER, _WIDE_TEXT, _NARROW_TEXT = 0x0F9F, 0x0FA0, 0x0FA8
_GROUP, _SHAPE, _ANCHOR, _MORE_PROPERTIES = 0xF003, 0xF004, 0xF00F, 0xF122
_EXTENSIONS, _COMMENT, _STRING = 0x138B, 0x2EE0, 0x0FBA
_IS_TABLE, _OTHER_TEXT = 0x039F, 4
# A slide's number, date or footer is stored as a star.
_FIELD = re.compile(r"(?:^>\n)?^(?:> )?\\\*$", re.MULTILINE)


class Record(NamedTuple):
    kind: int
    instance: int
    is_container: bool
    # A view, so that writing to it changes the stream. It begins with the record's header.
    whole: memoryview

    @property
    def body(self) -> memoryview:
        return self.whole[_HEADER.size :]

    def find(self, *kinds: int, depth: int = MAX_DEPTH) -> Iterator["Record"]:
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
    inserts, end, total = Inserts(), secrets.token_hex(8), 0
    for record in _records(memoryview(stream)):
        if record.kind == _DOCUMENT:
            lists = (each for each in record.find(_SLIDE_LIST) if each.instance == 0)
            total = sum(1 for each in lists for _ in each.find(_SLIDE_ENTRY))
        elif record.kind == _SLIDE:
            _retouch(record, end, inserts)
    container.write_stream(STREAM, bytes(stream))
    text = _FIELD.sub("", inserts.filled(engine.converted(container.fp.getvalue(), "ppt", source.url)))
    # A slide's notes follow its end, as a quote.
    pieces = re.split(rf"^.*{end}.*\n*((?:>.*\n?)*)", text, flags=re.MULTILINE)
    slides = [f"{body.strip()}\n\n{notes}" for body, notes in zip(pieces[::2], pieces[1::2], strict=False)] or [""]
    slides[-1] += pieces[-1]
    parts = (numbered("slide", n, len(slides), re.sub(r"\n{3,}", "\n\n", each)) for n, each in enumerate(slides, 1))
    document = assemble(parts, source)
    notice = f"{total - len(slides)} of the {total} slides are damaged, so the numbers of the others may be too low."
    return document.with_warnings(notice) if total > len(slides) else document


def _retouch(slide: Record, end: str, inserts: Inserts) -> None:
    for table in [group for group in slide.find(_GROUP) if _is_table(group)]:
        table.overwrite(inserts.token(_table(table)))
    for comment in slide.find(_COMMENT):
        strings = {string.instance: _text(string) for string in comment.find(_STRING)}
        inserts.comments.mark(author=strings.get(0, ""), text=strings.get(1, ""))
    # Every slide has its colour scheme after its shapes.
    for colours in _records(slide.body):
        if colours.kind == _COLOURS:
            colours.overwrite(inserts.token(f"{inserts.comments.take_notes()}\n\n{end}"))
            break


def _records(data: memoryview) -> Iterator[Record]:
    at = 0
    while at + _HEADER.size <= len(data):
        flags, kind, length = _HEADER.unpack_from(data, at)
        is_container = flags & 0xF == 0xF or kind == _EXTENSIONS
        yield Record(kind, flags >> 4, is_container, data[at : at + _HEADER.size + length])
        at += _HEADER.size + length


def _is_table(group: Record) -> bool:
    """A group's first shape describes the group."""
    return any(
        name == _IS_TABLE and value & 1
        for shape in list(_records(group.body))[:1]
        for properties in shape.find(_MORE_PROPERTIES)
        for name, value in struct.iter_unpack("<HI", properties.body[: 6 * properties.instance])
    )


def _table(group: Record) -> str:
    """Each cell is a shape, whose corner gives its row and its column."""
    cells = {
        struct.unpack_from("<ii", anchor.body): markdown.cell(_text(text))
        for shape in group.find(_SHAPE)
        for anchor in shape.find(_ANCHOR)
        for text in shape.find(_WIDE_TEXT, _NARROW_TEXT)
    }
    lefts, tops = sorted({left for left, _ in cells}), sorted({top for _, top in cells})
    return markdown.table([[cells.get((left, top), "") for left in lefts] for top in tops])


def _text(record: Record) -> str:
    return str(record.body, "latin-1" if record.kind == _NARROW_TEXT else "utf-16-le", "replace")
