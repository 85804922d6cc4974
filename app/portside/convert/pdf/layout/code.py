"""Turns monospace lines into code blocks, keeping their indentation."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile

from portside.convert.pdf.layout.lines import Line
from portside.convert.pdf.page import Run, grouped
from portside.convert.pdf.text import in_reading_order
from portside.document import markdown

# A line this close under another continues its sentence.
MAX_LEADING_EM = 0.3
# The line pitch that implies a blank line in between.
BLANK_LINE_PITCH_EM = 1.9
MAX_INDENT = 120
MAX_PITCH_EM = 1.3

# Code is not escaped, but must not look like one of our page markers.
_PAGE_MARKER = re.compile(r"<!(?=--\s*(?:page|slide)\b)", re.IGNORECASE)
_COMMENT = re.compile(r"#+|//+|/\*+")


def with_code_fenced(lines: list[Line]) -> Iterator[Line]:
    marks = [not (line.content or line.is_in_margin) and is_code_line(line.runs) for line in lines]
    for n in range(1, len(lines) - 1):
        marks[n] = marks[n] or (marks[n - 1] and marks[n + 1] and _is_inside_listing(*lines[n - 1 : n + 2]))
    for is_code, group in groupby(zip(marks, lines, strict=True), key=lambda pair: pair[0]):
        # A listing ends where the next column of the page starts.
        for stretch in grouped((line for _, line in group), lambda above, line: line.box.bottom >= above[-1].box.top):
            if is_code and (len(stretch) > 1 or _stands_alone(stretch[0], lines)):
                code = _PAGE_MARKER.sub(r"<\\!", _code_text(stretch))
                yield Line([run for line in stretch for run in line.runs], markdown.fenced(code))
            else:
                yield from stretch


def is_code_line(line: list[Run]) -> bool:
    """Whether a line is monospace, ignoring its comment and symbols such as a line-wrap arrow."""
    if not line[0].words[0].monospace and line[0].text[:1].isalnum():
        return False
    words = [word for run in line for word in run.words]
    code = list(takewhile(lambda word: not _COMMENT.fullmatch(word.text), words))
    monospace = [word.monospace for word in code if any(map(str.isalnum, word.text))] or [words[0].monospace]
    # A sentence may end with a monospace identifier.
    ends_sentence = len(code) == len(words) and not line[-1].monospace and words[-1].text.endswith((".", ",", ":"))
    return all(monospace) and not ends_sentence and not any(run.is_rotated for run in line)


def _is_inside_listing(above: Line, line: Line, below: Line) -> bool:
    """A line in another font within a listing, such as one that stands for omitted statements."""
    is_close = 0 < below.box.y - above.box.y < 2 * MAX_PITCH_EM * line.size
    return not line.content and is_close and line.box.left > min(above.box.left, below.box.left) - 1


def _stands_alone(line: Line, lines: list[Line]) -> bool:
    """A command on a line of its own, rather than the end of a sentence."""
    near = line.box.with_sides(top=line.box.top - MAX_LEADING_EM * line.size)
    return " " in line.text and not any(
        other is not line and other.box.top < near.top < other.box.bottom and other.box.overlaps_x(near)
        for other in lines
    )


def _code_text(stretch: list[Line]) -> str:
    runs = [run for line in stretch for run in line.runs]
    longest = max((word for run in runs for word in run.words), key=lambda word: (word.monospace, len(word.text)))
    letter_width = max(longest.box.width / max(len(longest.text), 1), 1)
    lines = []
    left = min(run.box.left for run in runs)
    for above, row in zip([stretch[0], *stretch], stretch, strict=False):
        if row.box.y - above.box.y > BLANK_LINE_PITCH_EM * row.size:
            lines.append("")
        line = ""
        for word in (word for run in row.runs for word in run.words):
            gap = min(round((word.left - left) / letter_width) - len(line), MAX_INDENT)
            line += " " * max(gap if word.monospace or not line else 1, bool(line)) + word.text
        lines.append(in_reading_order(line))
    return "\n".join(lines)
