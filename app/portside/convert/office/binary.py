"""What doc and ppt files share: text that is patched in place, and the OfficeArt records of [MS-ODRAW]."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from portside.convert.glyphs import shifted
from portside.convert.office.visibility import TRANSPARENT, UNKNOWN, WHITE, Paint

MAX_DEPTH = 32

HEADER = struct.Struct("<HHI")
GROUP, SHAPE, SHAPE_HEADER, PROPERTIES, MORE_PROPERTIES = 0xF003, 0xF004, 0xF00A, 0xF00B, 0xF122
IS_BACKGROUND = 0x400

# PowerPoint's extensions hold records, but are not marked as containers.
_EXTENSIONS = 0x138B
_PICTURE, _FILL_TYPE, _FILL_COLOUR, _FILL_OPACITY, _FILL_FLAGS = 0x104, 0x180, 0x181, 0x182, 0x1BF
_IS_FILLED, _SAYS_IF_FILLED, _FROM_SCHEME, _OPAQUE = 0x10, 0x100000, 0x08, 0x10000


class Substitutes:
    """A stream cannot grow and may hold one byte a letter, so a letter that must change is overwritten with one that
    the text does not use. `translation` turns those into their replacements in anydoc's output."""

    def __init__(self, text: str, translation: dict[int, str]) -> None:
        self._unused = [code for code in range(0xC0, 0x100) if chr(code) not in text]
        self._translation, self._codes = translation, dict[str, int]()

    def overwrite(self, data: memoryview, char_bytes: int, replacements: Sequence[str]) -> None:
        """Control characters stay, as they hold the structure: paragraphs, cells and fields."""
        for at, (char, replacement) in enumerate(zip(chars_of(data, char_bytes), replacements, strict=False)):
            if (char >= " " or char in "\t\v") and replacement != char:
                is_narrow = len(replacement) == 1 and replacement.isascii()
                code = ord(replacement) if is_narrow else self._code(replacement)
                data[at * char_bytes : (at + 1) * char_bytes] = (code or ord(char)).to_bytes(char_bytes, "little")

    def _code(self, replacement: str) -> int | None:
        # The last is kept for hiding text. With none at all, a space hides it.
        if replacement not in self._codes and len(self._unused) > bool(replacement):
            self._codes[replacement] = self._unused.pop()
            self._translation[self._codes[replacement]] = replacement
        return self._codes.get(replacement, None if replacement else ord(" "))


def chars_of(data: memoryview, char_bytes: int) -> str:
    """One character for each stored unit, so that positions hold: the halves of a surrogate pair stay apart."""
    if char_bytes == 1:
        return str(data, "cp1252", "replace")
    return "".join(map(chr, struct.unpack_from(f"<{len(data) // 2}H", data)))


def shifted_chars(chars: str, *, raised: bool) -> list[str]:
    """What each character of a raised or lowered run is to become."""
    replacement = shifted(chars, raised=raised)
    if len(replacement) == len(chars):
        return list(replacement)
    # The run is now in braces, which go with its first and last characters.
    each, core = list(chars), chars.strip()
    first = chars.index(core)
    each[first] = replacement.lstrip()[:3]
    each[first + len(core) - 1] += "}"
    return each


class ArtRecord(NamedTuple):
    kind: int
    instance: int
    is_container: bool
    # A view, so that writing to it changes the stream. It begins with the record's header.
    whole: memoryview

    @property
    def body(self) -> memoryview:
        return self.whole[HEADER.size :]

    def children(self, *kinds: int) -> list["ArtRecord"]:
        return [child for child in records(self.body) if child.kind in kinds] if self.is_container else []

    def find(self, *kinds: int, depth: int = MAX_DEPTH) -> Iterator["ArtRecord"]:
        """The records of these kinds within this one, at any depth."""
        for child in records(self.body) if self.is_container and depth else ():
            if child.kind in kinds:
                yield child
            yield from child.find(*kinds, depth=depth - 1)

    @property
    def flags(self) -> int:
        """Of a shape."""
        return sum(int.from_bytes(each.body[4:8], "little") for each in self.children(SHAPE_HEADER))

    @property
    def properties(self) -> dict[int, int]:
        """Of a shape."""
        tables = self.children(PROPERTIES, MORE_PROPERTIES)
        pairs = (pair for each in tables for pair in struct.iter_unpack("<HI", each.body[: 6 * each.instance]))
        return {name & 0x3FFF: value for name, value in pairs}

    def fill(self, scheme: Sequence[Paint] = ()) -> Paint:
        """Of a shape."""
        properties = self.properties
        if _PICTURE in properties:
            return UNKNOWN
        if properties.get(_FILL_FLAGS, 0) & (_SAYS_IF_FILLED | _IS_FILLED) == _SAYS_IF_FILLED:
            return TRANSPARENT
        if properties.get(_FILL_TYPE) or properties.get(_FILL_OPACITY, _OPAQUE) != _OPAQUE:
            return UNKNOWN
        if _FILL_COLOUR not in properties:
            return WHITE if self.flags & IS_BACKGROUND or not scheme else UNKNOWN
        *colour, flags = properties[_FILL_COLOUR].to_bytes(4, "little")
        if flags == _FROM_SCHEME:
            return scheme[colour[0]] if colour[0] < len(scheme) else UNKNOWN
        return UNKNOWN if flags else [tuple(colour)]


def records(data: memoryview) -> Iterator[ArtRecord]:
    at = 0
    while at + HEADER.size <= len(data):
        flags, kind, length = HEADER.unpack_from(data, at)
        yield ArtRecord(
            kind, flags >> 4, flags & 0xF == 0xF or kind == _EXTENSIONS, data[at : at + HEADER.size + length]
        )
        at += HEADER.size + length
