"""Lines in a typewriter font, set as code with their indentation."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from portside.convert import markdown
from portside.convert.pdf.bidi import in_reading_order
from portside.convert.pdf.lines import Line

# A line this close under another goes on with its sentence.
MAX_LEADING_EM = 0.3
# From one line to the next, where a blank line lies between them.
BLANK_LINE_PITCH_EM = 1.9
MAX_INDENT = 120


def with_code_fenced(lines: list[Line]) -> Iterator[Line]:
    for is_code, group in groupby(
        lines, key=lambda line: not line.markdown and all(run.typed and not run.is_turned for run in line.runs)
    ):
        for stretch in _by_column(list(group)):
            if is_code and (len(stretch) > 1 or _stands_alone(stretch[0], lines)):
                yield Line([run for line in stretch for run in line.runs], markdown.fenced(_typed(stretch)))
            else:
                yield from stretch


def _stands_alone(line: Line, lines: list[Line]) -> bool:
    """A command on a line of its own, rather than the end of a sentence."""
    near = line.box._replace(top=line.box.top - MAX_LEADING_EM * line.size)
    return " " in line.text and not any(
        other is not line and other.box.top < near.top < other.box.bottom and other.box.shares_columns_with(near)
        for other in lines
    )


def _by_column(lines: list[Line]) -> list[list[Line]]:
    tops = [n for n, (above, line) in enumerate(pairwise(lines), 1) if line.box.bottom < above.box.top]
    return [lines[start:end] for start, end in pairwise([0, *tops, len(lines)])]


def _typed(stretch: list[Line]) -> str:
    runs = [run for line in stretch for run in line.runs]
    longest = max((word for run in runs for word in run.words), key=lambda word: len(word.text))
    letter_width = max(longest.box.width / max(len(longest.text), 1), 1)
    lines = []
    left = min(run.box.left for run in runs)
    for above, row in zip([stretch[0], *stretch], stretch, strict=False):
        if row.box.y - above.box.y > BLANK_LINE_PITCH_EM * row.size:
            lines.append("")
        line = ""
        for word in (word for run in row.runs for word in run.words):
            gap = min(round((word.box.left - left) / letter_width) - len(line), MAX_INDENT)
            line += " " * max(gap, bool(line)) + word.text
        lines.append(in_reading_order(line))
    return "\n".join(lines)
