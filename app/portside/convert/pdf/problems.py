"""What can be wrong with a page, and the warning for each."""

from collections.abc import Mapping
from typing import Literal

from portside.convert.page_ranges import pages_are

Problem = Literal["scanned", "garbled", "damaged", "hidden", "ambiguous_table"]

VIEW_HINT = 'To see it, fetch with format: "image"'

# OCR writes the warning for a scanned page, which depends on its result.
_WARNINGS: dict[Problem, str] = {
    "garbled": f"set in a font that does not say which letters it shows, so the text may be garbled. {VIEW_HINT}",
    "damaged": "damaged and could not be read",
    "hidden": "given without text that a reader cannot see, such as white on white or in tiny type",
    "ambiguous_table": f"set with a table whose cells could not all be told apart. {VIEW_HINT}",
}


def warnings_for(problems: Mapping[int, list[Problem]]) -> list[str]:
    """`problems` is keyed by page number."""
    pages = {problem: [number for number, own in problems.items() if problem in own] for problem in _WARNINGS}
    return [f"{pages_are(numbers)} {_WARNINGS[problem]}." for problem, numbers in pages.items() if numbers]
