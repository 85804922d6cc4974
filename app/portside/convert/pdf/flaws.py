"""What can be wrong with a page, and how the reader is told."""

from collections.abc import Mapping
from typing import Literal

from portside.convert.page_numbers import subject

Flaw = Literal["scanned", "garbled", "damaged", "hidden", "tangled"]

SEE_IT = 'To see it, fetch with format: "image"'

# What is said of a scanned page depends on how its recognition went.
_NOTICES: dict[Flaw, str] = {
    "garbled": f"set in a font that does not say which letters it shows, so the text may be garbled. {SEE_IT}",
    "damaged": "damaged and could not be read",
    "hidden": "given without text that a reader cannot see, such as white on white or in tiny type",
    "tangled": f"set with a table whose cells could not all be told apart. {SEE_IT}",
}


def notices_of(flaws: Mapping[int, list[Flaw]]) -> list[str]:
    """`flaws` holds those of each page."""
    pages = {flaw: [number for number, own in flaws.items() if flaw in own] for flaw in _NOTICES}
    return [f"{subject(numbers)} {_NOTICES[flaw]}." for flaw, numbers in pages.items() if numbers]
