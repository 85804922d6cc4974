"""Lines in a typewriter font, set as code with their indentation."""

import re
from collections.abc import Iterator
from itertools import groupby

from portside.convert import markdown
from portside.convert.pdf.lines import Line
from portside.convert.pdf.page import Run, rows_of

MAX_INDENT = 120

_TYPEWRITER = re.compile(r"courier|mono(?!type)|monl|consol|menlo|cmtt|sftt|typewriter|code", re.IGNORECASE)


def with_code_fenced(lines: list[Line]) -> Iterator[Line]:
    for is_code, group in groupby(lines, key=lambda line: not line.markdown and all(map(_is_typed, line.runs))):
        stretch = list(group)
        if is_code and len(stretch) > 1:
            runs = [run for line in stretch for run in line.runs]
            yield Line(runs, markdown.fenced(_typed(runs)))
        else:
            yield from stretch


def _is_typed(run: Run) -> bool:
    """A run has the font of its first letter, so the widths of its other words are checked too."""
    if not _TYPEWRITER.search(run.font):
        return False
    widths = [word.box.width / len(word.text) for word in run.words if len(word.text) > 2]
    return not widths or min(widths) > 0.85 * max(widths)


def _typed(runs: list[Run]) -> str:
    left = min(run.box.left for run in runs)
    longest = max((word for run in runs for word in run.words), key=lambda word: len(word.text))
    letter_width = max(longest.box.width / max(len(longest.text), 1), 1)
    lines = []
    for row in rows_of(runs):
        line = ""
        for word in (word for run in row for word in run.words):
            gap = min(round((word.box.left - left) / letter_width) - len(line), MAX_INDENT)
            line += " " * max(gap, bool(line)) + word.text
        lines.append(line)
    return "\n".join(lines)
