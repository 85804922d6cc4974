"""PowerPoint 97-2003 files, as [MS-PPT] describes them.

anydoc marks no slides and takes a table for loose text, so placeholders are written over records that it does not need.
A stream cannot grow, so each takes the exact room of the record that it replaces.
"""

import struct
from collections.abc import Iterable, Iterator
from itertools import pairwise

from anydoc import Block
from olefile import OleFileIO

from portside.convert.input import ConvertInput
from portside.convert.office.binary import (
    GROUP,
    HEADER,
    IS_BACKGROUND,
    SHAPE,
    ArtRecord,
    Substitutes,
    chars_of,
    records,
    shifted_chars,
)
from portside.convert.office.blocks import BlockWriter, numeral, parse
from portside.convert.office.ppt_text import (
    NARROW_TEXT,
    TEXT_STYLES,
    WIDE_TEXT,
    Numbering,
    TextRun,
    read_numberings,
    read_runs,
)
from portside.convert.office.slide_order import Shape, reading_order
from portside.convert.office.visibility import (
    TRANSPARENT,
    UNKNOWN,
    WHITE,
    Layer,
    Paint,
    behind,
    hidden_warnings,
    is_invisible,
)
from portside.convert.pdf.geometry import Box
from portside.document.builder import DocumentBuilder
from portside.document.model import Document
from portside.document.table import trimmed

STREAM = "PowerPoint Document"

_DOCUMENT, _SLIDE, _SLIDE_INFO, _MASTER, _COLOURS, _DIRECTORY = 0x03E8, 0x03EE, 0x03EF, 0x03F8, 0x07F0, 0x1772
_NOTES, _SLIDE_LIST, _SLIDE_ENTRY, _TEXT_HEADER, _TEXT_REFERENCE = 0x03F0, 0x0FF0, 0x03F3, 0x0F9F, 0x0F9E
_NUMBERINGS, _NUMBERINGS_OWNER, _COMMENT, _STRING = 0x0FAC, 0x0FAF, 0x2EE0, 0x0FBA
_TEXT_BOX, _CHILD_ANCHOR, _ANCHOR = 0xF00D, 0xF00F, 0xF010
_IS_TABLE, _OTHER_TEXT, _TITLES = 0x039F, 4, (b"\0\0\0\0", b"\6\0\0\0")
_FOLLOWS_MASTER_BACKGROUND, _IS_GROUP, _RGB = 4, 1, 0xFE
# A slide's number, date or footer is stored as a star.
_FIELD = "*"

# A text's header, its characters and its formatting, by the records' kinds.
_Text = dict[int, ArtRecord]


def read_ppt(container: OleFileIO, stream: bytearray, source: ConvertInput) -> Document:
    writer = BlockWriter(source)
    patcher = _Patcher(memoryview(stream), writer)
    # By the slides' places in the stream, counted from 1.
    comments: dict[int, str] = {}
    at = 0
    for record in records(memoryview(stream)):
        if record.kind == _SLIDE:
            patcher.patch_slide(record, at, len(comments) + 1)
            comments[len(comments) + 1] = writer.comments.flush()
        elif record.kind == _NOTES:
            for text_box in record.find(_TEXT_BOX):
                for notes in _texts(records(text_box.body)):
                    patcher.patch_text(notes, None, [], WHITE)
        for text in record.find(WIDE_TEXT, NARROW_TEXT):
            if _text(text) == _FIELD:
                text.body[0] = ord(" ")
        at += len(record.whole)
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
    total, warnings = len(patcher.outlines), hidden_warnings(patcher.hidden)
    notice = f"{total - len(slides)} of the {total} slides are damaged, so the numbers of the others may be too low."
    return document.with_warnings(*warnings, *[notice] * (total > len(slides)))


class _Patcher:
    def __init__(self, stream: memoryview, writer: BlockWriter) -> None:
        self.hidden, self._writer = 0, writer
        top = list(records(stream))
        texts = (_text(each) for record in top for each in record.find(WIDE_TEXT, NARROW_TEXT))
        self._substitutes = Substitutes("".join(texts), writer.translation)
        offsets = dict(pair for record in top if record.kind == _DIRECTORY for pair in _directory(record))
        # By where each slide is in the stream: its id, and its placeholders' texts, which PowerPoint keeps apart.
        self.outlines: dict[int, tuple[int, list[_Text]]] = {}
        self._masters: dict[int, ArtRecord] = {}
        self._numberings: dict[tuple[int, int], ArtRecord] = {}
        for document in [record for record in top if record.kind == _DOCUMENT][-1:]:
            for listing in document.find(_SLIDE_LIST):
                for entry, *rest in _split(records(listing.body), _SLIDE_ENTRY):
                    reference, slide_id = struct.unpack_from("<I8xI", entry.body)
                    at = offsets.get(reference, len(stream) + reference)
                    if listing.instance == 0:
                        self.outlines[at] = slide_id, _texts(rest)
                    elif listing.instance == 1 and (master := next(records(stream[at:]), None)):
                        self._masters[slide_id] = master
            for owner, numberings in pairwise(document.find(_NUMBERINGS_OWNER, _NUMBERINGS)):
                if owner.kind == _NUMBERINGS_OWNER:
                    self._numberings[int.from_bytes(owner.body[:4], "little"), owner.instance] = numberings

    def patch_slide(self, slide: ArtRecord, at: int, place: int) -> None:
        slide_id, outline = self.outlines.get(at, (0, []))
        info = bytes(b"".join(each.body for each in slide.children(_SLIDE_INFO))).ljust(24, b"\0")
        master = self._masters.get(int.from_bytes(info[12:16], "little"))
        schemes = b"".join(each.body for each in slide.children(_COLOURS))
        scheme: list[Paint] = [[tuple(schemes[at : at + 3])] for at in range(0, len(schemes) - 3, 4)]
        shapes = [*(master.find(SHAPE) if master else ()), *slide.find(SHAPE)]
        pages = [shape.fill(scheme) for shape in shapes if shape.flags & IS_BACKGROUND] or [UNKNOWN]
        page = pages[0 if info[20] & _FOLLOWS_MASTER_BACKGROUND else -1] or WHITE
        layers, first_own = [], len(shapes) - len(list(slide.find(SHAPE)))
        for index, shape in enumerate(shapes):
            # A group's shapes have coordinates of their own, so they may be anywhere.
            box = _box(shape, _ANCHOR)
            layers.append(Layer(box, TRANSPARENT if shape.flags & (IS_BACKGROUND | _IS_GROUP) else shape.fill(scheme)))
            for text_box in shape.children(_TEXT_BOX) if index >= first_own else ():
                texts, numberings = _texts(records(text_box.body)), next(shape.find(_NUMBERINGS), None)
                for reference in text_box.children(_TEXT_REFERENCE):
                    number = int.from_bytes(reference.body, "little")
                    texts, numberings = outline[number : number + 1], self._numberings.get((slide_id, number))
                for text in texts:
                    self.patch_text(text, numberings, scheme, layers[-1].paint or list(behind(box, layers, page)))
        for top in list(slide.find(GROUP))[:1]:
            _sort_shapes(top, outline)
            for table in [group for group in top.find(GROUP) if _is_table(group)]:
                _overwrite(table, self._writer.placeholders.add(self._table(table)))
        for comment in slide.find(_COMMENT):
            strings = {string.instance: _text(string) for string in comment.find(_STRING)}
            self._writer.comments.add(author=strings.get(0, ""), text=strings.get(1, ""))
        # Every slide has its colour scheme after its shapes, so this marks its end.
        for colours in slide.children(_COLOURS)[:1]:
            _overwrite(colours, self._writer.placeholders.add(place))

    def patch_text(self, text: _Text, numberings: ArtRecord | None, scheme: list[Paint], background: Paint) -> None:
        if not (record := text.get(WIDE_TEXT) or text.get(NARROW_TEXT)) or TEXT_STYLES not in text:
            return
        width = 2 if record.kind == WIDE_TEXT else 1
        chars = chars_of(record.body, width)
        levels, runs = read_runs(text[TEXT_STYLES], len(chars))
        for run in runs:
            if not (words := chars[run.start : run.end]).strip():
                continue
            index = run.colour[3] if len(run.colour) == 4 else None
            paint = None if index is None else [tuple(run.colour[:3])] if index == _RGB else [*scheme[index:], None][0]
            if is_invisible(run.size, paint, background):
                self.hidden += 1
                self._substitutes.overwrite(record.body[run.start * width :], width, [""] * len(words))
            elif run.position:
                replacements = shifted_chars(words, raised=run.position > 0)
                self._substitutes.overwrite(record.body[run.start * width :], width, replacements)
        if numberings:
            paragraphs = chars_of(record.body, width).split("\r")
            for paragraph, label in _labels(paragraphs, levels, runs, list(read_numberings(numberings))):
                self._writer.list_labels.setdefault("".join(paragraph.split()), []).append(label)

    def _table(self, group: ArtRecord) -> Document:
        """Each cell is a shape, whose corner gives its row and its column."""
        cells = {
            (box.left, box.top): _text(text).translate(self._writer.translation).replace("\r", "\n").replace("\v", "\n")
            for shape in group.find(SHAPE)
            if (box := _box(shape, _CHILD_ANCHOR))
            for text in shape.find(WIDE_TEXT, NARROW_TEXT)
        }
        lefts, tops = sorted({left for left, _ in cells}), sorted({top for _, top in cells})
        builder = DocumentBuilder()
        builder.table(trimmed([cells.get((left, top), "") for left in lefts] for top in tops), header_rows=0)
        return builder.build()


def _labels(
    paragraphs: list[str], levels: list[tuple[int, int]], runs: list[TextRun], numberings: list[Numbering | None]
) -> Iterator[tuple[str, str]]:
    """Each paragraph with its number as shown, or with nothing."""
    counts: dict[int, tuple[Numbering | None, int]] = {}
    at = 0
    for paragraph in paragraphs:
        level = next((level for end, level in levels if at < end), 0)
        index = next((run.numbering for run in runs if at < run.end), 0)
        at += len(paragraph) + 1
        if paragraph.strip():
            numbering = [*numberings[index:], None][0]
            earlier, count = counts.get(level, (None, 0))
            counts = {each: state for each, state in counts.items() if each < level}
            counts[level] = numbering, count + 1 if earlier == numbering else 0
            if numbering:
                shown, kind = numbering.numerals
                yield paragraph, numbering.pattern.replace(shown, numeral(numbering.start + counts[level][1], kind))
            else:
                yield paragraph, ""


def _sort_shapes(group: ArtRecord, outline: list[_Text]) -> None:
    """Puts the records of a slide's top group in reading order. The first describes the group."""
    children, shapes = list(records(group.body)), []
    for child in children[1:]:
        headers = [bytes(each.body) for each in child.find(_TEXT_HEADER)]
        for reference in child.find(_TEXT_REFERENCE):
            number = int.from_bytes(reference.body, "little")
            headers += [bytes(text[_TEXT_HEADER].body) for text in outline[number : number + 1]]
        box = _box(next(child.find(SHAPE), child), _ANCHOR)
        shapes.append(Shape(box, bool(headers), any(header in _TITLES for header in headers)))
    ordered = b"".join(child.whole for child in [*children[:1], *(children[at + 1] for at in reading_order(shapes))])
    group.body[: len(ordered)] = ordered


def _directory(record: ArtRecord) -> Iterator[tuple[int, int]]:
    """The references by which slides are listed, each with its offset in the stream."""
    numbers = (number for (number,) in struct.iter_unpack("<I", record.body[: len(record.body) // 4 * 4]))
    for entry in numbers:
        yield from zip(range(entry & 0xFFFFF, (entry & 0xFFFFF) + (entry >> 20)), numbers, strict=False)


def _split(siblings: Iterable[ArtRecord], kind: int) -> list[list[ArtRecord]]:
    """Each record of this kind, with those that follow it."""
    groups: list[list[ArtRecord]] = [[]]
    for record in siblings:
        groups += [[]] if record.kind == kind else []
        groups[-1].append(record)
    return groups[1:]


def _texts(siblings: Iterable[ArtRecord]) -> list[_Text]:
    return [{record.kind: record for record in group} for group in _split(siblings, _TEXT_HEADER)]


def _box(shape: ArtRecord, kind: int) -> Box | None:
    for anchor in shape.children(kind):
        first, second, right, bottom = struct.unpack_from("<4h" if len(anchor.body) < 16 else "<4i", anchor.body)
        return Box(second, first, right, bottom) if kind == _ANCHOR else Box(first, second, right, bottom)
    return None


def _overwrite(record: ArtRecord, token: bytes) -> None:
    """Makes the record a text box that holds the token."""
    text_header = HEADER.pack(0, _TEXT_HEADER, 4) + struct.pack("<I", _OTHER_TEXT)
    room = len(record.whole) - len(text_header) - HEADER.size
    record.whole[:] = text_header + HEADER.pack(0, NARROW_TEXT, room) + token.ljust(room)


def _is_table(group: ArtRecord) -> bool:
    """A group's first shape describes the group."""
    return any(shape.properties.get(_IS_TABLE, 0) & 1 for shape in group.children(SHAPE)[:1])


def _text(record: ArtRecord) -> str:
    return str(record.body, "latin-1" if record.kind == NARROW_TEXT else "utf-16-le", "replace")
