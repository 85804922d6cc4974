"""Word 97-2003 files, as [MS-DOC] describes them.

anydoc gives hidden text, joins raised digits to the number before them, and drops comments and text boxes. The stream
cannot grow and may hold one byte a letter, so each letter to be changed is overwritten with one that the text does not
use, and that substitute is replaced in anydoc's output.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise, repeat
from typing import NamedTuple

from olefile import OleFileIO

from portside.convert import errors
from portside.convert.glyphs import shifted
from portside.convert.input import ConvertInput
from portside.convert.office.blocks import BlockWriter, parse
from portside.convert.office.docx import hidden_warnings
from portside.document import markdown
from portside.document.model import Document

STREAM = "WordDocument"

# Offsets in the File Information Block.
_VERSION, _FLAGS, _STORY_LENGTHS, _RUN_INDEX, _PIECES = 0x02, 0x0A, 0x4C, 0xFA, 0x1A2
_LANGUAGES, _ENGLISH = (0x06, 0x3C), 0x0409
_WORD_97, _IS_ENCRYPTED, _USES_TABLE_1 = 0xC0, 0x0100, 0x0200
_IS_NARROW = 0x40000000
_PAGE_BYTES = 512
_HIDDEN, _POSITION, _SYMBOL = 0x083C, 0x2A48, 0x6A09
_SUPERSCRIPT, _SUBSCRIPT = 1, 2
# By the top three bits of a property's code. Where this is 0, the operand's first byte gives its length.
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_COMMENT_MARK, _FIELD_START, _OPTIONAL_HYPHEN = "\x05", 0x13, 0x1F
# A comment is placed by quoting this much of the text before it.
_QUOTED_CHARS = 40
_FIELD_CODE = re.compile("\x13[^\x13-\x15]*|[\x00-\x08\x14\x15]")


class Piece(NamedTuple):
    """A range of the stream that holds text: an entry of the piece table."""

    start: int
    end: int
    char_bytes: int


def read_doc(container: OleFileIO, stream: bytearray, source: ConvertInput) -> Document:
    version, flags = (struct.unpack_from("<H", stream, at)[0] for at in (_VERSION, _FLAGS))
    if flags & _IS_ENCRYPTED:
        raise errors.locked("doc file")
    if version < _WORD_97:
        raise errors.unsupported("a Word file from before 1997")
    tables = container.openstream("1Table" if flags & _USES_TABLE_1 else "0Table").read()
    pieces = _pieces(_table(stream, tables, _PIECES))
    if sum(piece.end - piece.start for piece in pieces) > len(stream):
        raise errors.damaged("doc file")
    text = "".join(_chars(stream, piece) for piece in pieces)
    bounds = accumulate(struct.unpack_from("<7I", stream, _STORY_LENGTHS), initial=0)
    body, _, _, _, comments, _, boxes = (text[start:end] for start, end in pairwise(bounds))

    substitutes, hidden = _overwrite_runs(stream, tables, sorted(pieces), text)
    # anydoc chooses the code page of one-byte text by these, and the substitutes are Western letters.
    for at in _LANGUAGES if substitutes else ():
        struct.pack_into("<H", stream, at, _ENGLISH)
    container.write_stream(STREAM, bytes(stream))
    writer = BlockWriter(source)
    writer.translation |= substitutes
    quoted = [before[-_QUOTED_CHARS:].rpartition("\r")[2] for before in body.split(_COMMENT_MARK)[:-1]]
    for comment, before in zip(comments.split(_COMMENT_MARK)[1:], chain(quoted, repeat("")), strict=False):
        writer.comments.add("", _plain(comment), f'"{_plain(before).strip()}"' if before else "")
    boxes = markdown.plain_text(_plain(boxes).replace("\r", "\r\r")).strip()
    return writer.write_document(parse(container.fp.getvalue(), "doc"), boxes).with_warnings(*hidden_warnings(hidden))


def _overwrite_runs(stream: bytearray, tables: bytes, pieces: list[Piece], text: str) -> tuple[dict[int, str], int]:
    """Returns what each substitute stands for, and the number of hidden runs."""
    unused = [code for code in range(0xC0, 0x100) if chr(code) not in text]
    # anydoc drops an optional hyphen.
    codes = {"": _OPTIONAL_HYPHEN}
    hidden = 0
    for start, end, properties in _runs(stream, _table(stream, tables, _RUN_INDEX)) if pieces else ():
        is_hidden, position = properties.get(_HIDDEN, 0) & 1, properties.get(_POSITION)
        if not is_hidden and position not in (_SUPERSCRIPT, _SUBSCRIPT):
            continue
        piece = pieces[bisect_right(pieces, start, key=lambda piece: piece.start) - 1]
        run = Piece(max(start, piece.start), min(end, piece.end), piece.char_bytes)
        if _SYMBOL in properties or stream[run.start - run.char_bytes] == _FIELD_START:
            continue
        chars = _chars(stream, run)
        hidden += bool(is_hidden and _plain(chars).strip())
        for n, replacement in enumerate([""] * len(chars) if is_hidden else _shifted(chars, position)):
            # Control characters hold the structure: paragraphs, cells and fields.
            if chars[n] >= " " and replacement != chars[n] and (replacement in codes or unused):
                code = codes[replacement] = codes.get(replacement) or unused.pop()
                at = run.start + n * run.char_bytes
                stream[at : at + run.char_bytes] = code.to_bytes(run.char_bytes, "little")
    return {code: replacement for replacement, code in codes.items() if replacement}, hidden


def _shifted(chars: str, position: int | None) -> list[str]:
    """What each letter of a raised or lowered run is to become."""
    replacement = shifted(chars, raised=position == _SUPERSCRIPT)
    if len(replacement) == len(chars):
        return list(replacement)
    # The run is now in braces, which go with its first and last characters.
    each, core = list(chars), chars.strip()
    first = chars.index(core)
    each[first] = replacement.lstrip()[:3]
    each[first + len(core) - 1] += "}"
    return each


def _table(stream: bytearray, tables: bytes, place: int) -> bytes:
    start, length = struct.unpack_from("<II", stream, place)
    return tables[start : start + length]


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
        pieces.append(Piece(start, start + max(last - first, 0) * size, size))
    return pieces


def _runs(stream: bytearray, index: bytes) -> Iterator[tuple[int, int, dict[int, int]]]:
    """Where each run lies in the stream, and the first byte of each of its own properties."""
    count = (len(index) - 4) // 8
    for number in dict.fromkeys(struct.unpack_from(f"<{count}I", index, 4 * (count + 1))):
        page = stream[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES]
        bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for (start, end), half in zip(pairwise(bounds), page[4 * len(bounds) :], strict=False):
            properties, rest = {}, page[2 * half + 1 :][: page[2 * half] if half else 0]
            while len(rest) > 2:
                code = int.from_bytes(rest[:2], "little")
                properties[code] = rest[2]
                rest = rest[2 + (_OPERAND_BYTES[code >> 13] or 1 + rest[2]) :]
            yield start, end, properties


def _chars(stream: bytearray, piece: Piece) -> str:
    """One character for each stored unit, so that positions hold: the halves of a surrogate pair stay apart."""
    data = stream[piece.start : piece.end]
    if piece.char_bytes == 1:
        return data.decode("cp1252", "replace")
    return "".join(map(chr, struct.unpack_from(f"<{len(data) // 2}H", data)))


def _plain(chars: str) -> str:
    return _FIELD_CODE.sub("", chars.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace"))
