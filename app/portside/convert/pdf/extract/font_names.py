"""The name of a font, which tells whether it is bold, monospace or for mathematics."""

import ctypes
import re
import struct
from contextlib import suppress
from typing import Any

from pypdfium2 import raw  # type: ignore[import-untyped]

# Some printer drivers number their fonts: "CIDFont+F2".
_NUMBERED = re.compile(r"F\d+")


def font_name(address: int) -> str:
    """Without its subset tag. A bitmap font has none."""
    font, buffer = ctypes.cast(address, raw.FPDF_FONT), ctypes.create_string_buffer(128)
    raw.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
    name = buffer.value.decode(errors="replace").rpartition("+")[2]
    if not (_NUMBERED.fullmatch(name) and raw.FPDFFont_GetIsEmbedded(font)):
        return name
    raw.FPDFFont_GetFamilyName(font, buffer, len(buffer))
    return (buffer.value.decode(errors="replace").replace(" ", "") or name) + "-Bold" * _is_bold(font)


def _is_bold(font: Any) -> bool:
    """By the style flags in the `head` table of a TrueType or OpenType font."""
    size = ctypes.c_size_t()
    raw.FPDFFont_GetFontData(font, None, 0, size)
    data = (ctypes.c_uint8 * size.value)()
    raw.FPDFFont_GetFontData(font, data, len(data), size)
    with suppress(struct.error):
        for n in range(struct.unpack_from(">4xH", data)[0]):
            tag, offset = struct.unpack_from(">4s4xI", data, 12 + 16 * n)
            if tag == b"head":
                return bool(struct.unpack_from(">44xH", data, offset)[0] & 1)
    return False
