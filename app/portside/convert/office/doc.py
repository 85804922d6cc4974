"""Word 97-2003 files.

anydoc gives text that nobody sees, joins raised digits to the number before them, and drops comments, text boxes and
code's indentation. The text is patched in place before it reads the file.
"""

import re
import struct
from collections.abc import Iterator
from itertools import chain, pairwise, repeat

from olefile import OleFileIO

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office.binary import IS_BACKGROUND, SHAPE, Substitutes, chars_of, shifted_chars
from portside.convert.office.blocks import BlockWriter, parse
from portside.convert.office.code_blocks import NOT_CODE, Paragraph, code_blocks, evidence_of
from portside.convert.office.doc_format import TABLE_DEFINITION, Properties, Style, WordFile
from portside.convert.office.visibility import TRANSPARENT, UNKNOWN, WHITE, Paint, hidden_warnings, is_invisible, solid
from portside.document import markdown
from portside.document.model import Document

STREAM = "WordDocument"

# Offsets in the File Information Block.
_VERSION, _FLAGS, _LANGUAGES = 0x02, 0x0A, (0x06, 0x3C)
_WORD_97, _IS_ENCRYPTED, _USES_TABLE_1, _ENGLISH = 0xC0, 0x0100, 0x0200, 0x0409
# The codes of properties. Colours and shading have a form with RGB, and an older one with a palette.
_HIDDEN, _POSITION, _SYMBOL, _SIZE, _FONT = 0x083C, 0x2A48, 0x6A09, 0x4A43, 0x4A4F
_COLOUR, _OLD_COLOUR, _HIGHLIGHT = 0x6870, 0x2A42, 0x2A0C
_RUN_SHADING, _PARAGRAPH_SHADING, _CELL_SHADING = (0xCA71, 0x4866), (0xC64D, 0x442D), (0xD612, 0xD609)
_IN_TABLE, _ENDS_ROW, _STORED_ELSEWHERE, _IN_LIST, _OUTLINE_LEVEL = 0x2416, 0x2417, 0x6646, 0x460B, 0x2640
_SUPERSCRIPT, _SUBSCRIPT, _BODY_LEVEL = b"\1", b"\2", b"\x09"
_PALETTE = "auto black blue cyan green magenta red yellow white".split()  # noqa: SIM905
_SHAPE_FLAGS, _IS_BEHIND_TEXT = 0x3BF, 0x20
_COMMENT_MARK, _CELL_END, _FIELD_START = "\x05", "\x07", "\x13"
# A comment is placed by quoting this much of the text before it.
_QUOTED_CHARS = 40
_FIELD_CODE = re.compile("\x13[^\x13-\x15]*|[\x00-\x08\x14\x15]")
_PARAGRAPH = re.compile("[^\r\x07]*[\r\x07]")


def read_doc(container: OleFileIO, stream: bytearray, source: ConvertInput) -> Document:
    version, flags = (struct.unpack_from("<H", stream, at)[0] for at in (_VERSION, _FLAGS))
    if flags & _IS_ENCRYPTED:
        raise errors.locked("doc file")
    if version < _WORD_97:
        raise errors.unsupported("a Word file from before 1997")
    file = WordFile(stream, container.openstream("1Table" if flags & _USES_TABLE_1 else "0Table").read())
    if sum(piece.end - piece.start for piece in file.pieces) > len(stream):
        raise errors.damaged("doc file")
    writer = BlockWriter(source)
    patcher = _Patcher(file, writer)
    patcher.patch()
    # anydoc chooses the code page of one-byte text by these, and the substitutes are Western letters.
    for at in _LANGUAGES if writer.translation else ():
        struct.pack_into("<H", stream, at, _ENGLISH)
    container.write_stream(STREAM, bytes(stream))

    text = file.text()
    body, _, _, _, comments, _, boxes = (
        text[start:end].translate(writer.translation) for start, end in pairwise(file.stories)
    )
    quoted = [before[-_QUOTED_CHARS:].rpartition("\r")[2] for before in body.split(_COMMENT_MARK)[:-1]]
    for comment, before in zip(comments.split(_COMMENT_MARK)[1:], chain(quoted, repeat("")), strict=False):
        writer.comments.add("", _plain(comment), f'"{_plain(before).strip()}"' if before else "")
    boxes = markdown.plain_text(_plain(boxes).replace("\r", "\r\r")).strip()
    document = writer.write_document(parse(container.fp.getvalue(), "doc"), boxes)
    return document.with_warnings(*hidden_warnings(patcher.hidden))


class _Patcher:
    def __init__(self, file: WordFile, writer: BlockWriter) -> None:
        self.hidden = 0
        self._file, self._writer, self._text = file, writer, file.text()
        self._substitutes = Substitutes(self._text, writer.translation)
        # A doc has no positions, so a shape that lies behind any text may be behind all of it.
        shapes = [shape for drawing in file.drawings() for shape in drawing.find(SHAPE)]
        self._page = [*next((shape.fill() or WHITE for shape in shapes if shape.flags & IS_BACKGROUND), WHITE)]
        self._page += chain(*(s.fill() for s in shapes if s.properties.get(_SHAPE_FLAGS, 0) & _IS_BEHIND_TEXT))
        self._boxes = [*self._page, *chain(*(shape.fill() for shape in shapes if shape.properties))]

    def patch(self) -> None:
        ranges = [match.span() for match in _PARAGRAPH.finditer(self._text)]
        paragraphs, cells, cell = [], list[Paint](), TRANSPARENT
        # Backwards, since a row's shading is stored at its end.
        for start, end in reversed(ranges):
            style = self._file.paragraph(end)
            own = style.properties
            if _STORED_ELSEWHERE in own:
                cells, cell = [], UNKNOWN
            elif _ENDS_ROW in own:
                count = int.from_bytes(own.get(TABLE_DEFINITION, b"")[:1])
                cells, cell = [*_shadings(own, _CELL_SHADING), *[TRANSPARENT] * count][:count], UNKNOWN
            elif self._text[end - 1] == _CELL_END and cells:
                cell = cells.pop()
            page = self._boxes if start >= self._file.stories[6] else self._page
            background = next(_shadings(own, _PARAGRAPH_SHADING), TRANSPARENT) or (_IN_TABLE in own and cell) or page
            fonts = set(self._patch_runs(start, end, style, background))
            text = "".join(self._chars(start, end - 1)).translate(self._writer.translation)
            is_structure = own.get(_IN_LIST, b"\0\0") != b"\0\0" or own.get(_OUTLINE_LEVEL, _BODY_LEVEL) != _BODY_LEVEL
            if is_structure or _IN_TABLE in own or end > self._file.stories[1] or _FIELD_CODE.search(text):
                paragraphs.append(NOT_CODE)
            else:
                evidence = evidence_of(style.names, fonts, is_custom=False)
                paragraphs.append(Paragraph(_plain(text).replace("\v", "\n"), evidence, (start, end - 1)))
        for code, places in code_blocks(reversed(paragraphs)):
            token, (start, end) = self._writer.placeholders.add(code).decode(), max(places, key=lambda p: p[1] - p[0])
            if len(token) <= end - start:
                self._overwrite(
                    places[0][0], [""] * (start - places[0][0]) + [*token] + [""] * (places[-1][1] - start - len(token))
                )

    def _patch_runs(self, start: int, end: int, style: Style, background: Paint) -> Iterator[str]:
        """Yields the font of each run that shows words."""
        is_header = self._file.stories[2] <= start < self._file.stories[3]
        for run, properties in self._file.runs(start, end, style):
            chars = chars_of(self._file.stream[run.start : run.end], run.char_bytes)
            if not _plain(chars).strip() or _SYMBOL in properties or self._text[run.position - 1] == _FIELD_START:
                continue
            if _is_hidden(properties, background):
                self.hidden += not is_header
                self._overwrite(run.position, [""] * len(chars))
                continue
            if (position := properties.get(_POSITION)) in (_SUPERSCRIPT, _SUBSCRIPT):
                self._overwrite(run.position, shifted_chars(chars, raised=position == _SUPERSCRIPT))
            yield "".join(self._file.fonts[int.from_bytes(properties.get(_FONT, b""), "little") :][:1])

    def _chars(self, start: int, end: int) -> Iterator[str]:
        return (chars_of(self._file.stream[p.start : p.end], p.char_bytes) for p in self._file.ranges(start, end))

    def _overwrite(self, start: int, replacements: list[str]) -> None:
        for piece in self._file.ranges(start, start + len(replacements)):
            data = self._file.stream[piece.start : piece.end]
            self._substitutes.overwrite(data, piece.char_bytes, replacements[piece.position - start :])


def _is_hidden(properties: Properties, background: Paint) -> bool:
    if int.from_bytes(properties.get(_HIDDEN, b"")) & 1:
        return True
    paint = (
        _rgb(properties[_COLOUR])
        if _COLOUR in properties
        else _indexed(int.from_bytes(properties.get(_OLD_COLOUR, b"")))
    )
    own = _indexed(int.from_bytes(properties.get(_HIGHLIGHT, b""))) or next(
        _shadings(properties, _RUN_SHADING), TRANSPARENT
    )
    size = int.from_bytes(properties.get(_SIZE, b"\x14"), "little") / 2
    return is_invisible(size, paint or None, own or background)


def _shadings(properties: Properties, codes: tuple[int, int]) -> Iterator[Paint]:
    """One for a run or a paragraph, and one for each cell of a row."""
    if stored := properties.get(codes[0]):
        for at in range(0, len(stored) - 9, 10):
            yield {0: _rgb(stored[at + 4 :]), 1: _rgb(stored[at:]), 0xFF: TRANSPARENT}.get(stored[at + 8], UNKNOWN)
    elif stored := properties.get(codes[1]):
        for (bits,) in struct.iter_unpack("<H", stored[: len(stored) // 2 * 2]):
            yield {0: _indexed(bits >> 5 & 31), 1: _indexed(bits & 31), 63: TRANSPARENT}.get(bits >> 10, UNKNOWN)


def _rgb(stored: bytes) -> Paint:
    """Empty for the automatic colour."""
    return TRANSPARENT if stored[3:4] != b"\0" else [tuple(stored[:3])]


def _indexed(index: int) -> Paint:
    return TRANSPARENT if not index else solid("".join(_PALETTE[index : index + 1]))


def _plain(chars: str) -> str:
    return _FIELD_CODE.sub("", chars.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace"))
