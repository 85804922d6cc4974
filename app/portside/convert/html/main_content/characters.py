"""Count kinds of characters, in a way that means the same in every script."""

from functools import cache

import numpy as np

from portside.convert.html.main_content.arrays import Array

SENTENCE_ENDS = ".!?。！？．؟۔।॥።։"
MEMBERS = {
    "spaces": " \t\n\r\f\xa0\u200b\u3000",
    "digits": "0123456789０１２３４５６７８９٠١٢٣٤٥٦٧٨٩",
    "stops": SENTENCE_ENDS,
    "commas": ",;，、；،؛",
    "colons": ":：",
    "currency": "$€£¥₹₩₽￥",
    "marks": "|·•›»→>/©@#*_=[]{}",
}
KINDS = ("other", "wide", *MEMBERS)
# Kana, Han and Hangul: one character says about as much as three Latin ones.
WIDE = ((0x3040, 0xA000), (0xAC00, 0xD7A4))
WIDE_SIZE = 3


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "replace"), dtype="<u4")


@cache
def _kind_table() -> Array:
    table = np.zeros(0x10000, dtype=np.uint8)
    for start, end in WIDE:
        table[start:end] = KINDS.index("wide")
    for kind, members in MEMBERS.items():
        table[code_points(members)] = KINDS.index(kind)
    return table


def count_characters(texts: list[str]) -> dict[str, Array]:
    """How often each text has each kind of sign, and under "size" its length in Latin characters."""
    lengths = np.fromiter(map(len, texts), np.intp)
    cells = np.arange(0, len(texts) * len(KINDS), len(KINDS)).repeat(lengths)
    cells += _kind_table().take(code_points("".join(texts)), mode="clip")
    table = np.bincount(cells, minlength=len(texts) * len(KINDS)).reshape(-1, len(KINDS))
    counts = dict(zip(KINDS, table.T, strict=True))
    size = lengths - counts.pop("spaces") + (WIDE_SIZE - 1) * counts.pop("wide")
    del counts["other"]
    return {**counts, "size": np.maximum(size, 1)}
