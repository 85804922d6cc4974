"""Finds tables that have no rules, by the alignment of their text."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from statistics import median

from portside.convert.pdf.layout.lines import PROSE_CHARS, Line, line_text
from portside.convert.pdf.layout.paragraphs import is_toc_entry
from portside.convert.pdf.page import Run, box_of, group_lines
from portside.convert.pdf.tables.columns import Columns, Row, phrase_lines, phrases_in, without_leaders
from portside.convert.pdf.tables.header import is_data
from portside.convert.pdf.text import BULLET, CAPTION, LEADER, is_number

# The maximum gap between rows, and how far above the previous run a row's next cell may start.
MAX_ROW_GAP_EM = 2.2
MAX_CELL_HEIGHT_EM = 14
# A longer line beside an upward jump indicates a column of prose.
MAX_CELL_WORDS = 5
# Minimum gap between cells: in the first row, after later rows have narrowed it, and in a short table of words.
MIN_GAP_EM, MIN_NARROWED_GAP_EM, MIN_WORDS_GAP_EM = 0.8, 0.5, 1.6
# A row's font size relative to the first row's.
MIN_ROW_SIZE, MAX_ROW_SIZE = 0.65, 1.25
# A line that is nearer than this may continue the cell above.
MAX_WRAP_GAP_EM = 0.35
# More rows than this, each with this many numbers, are always a table.
MIN_NUMBERS = 3
# The words in a line of a paragraph, and in a label.
MIN_PARAGRAPH_WORDS, MAX_LABEL_WORDS = 9, 4

_ITEM_NUMBER = re.compile(r"[(\[]?(?:\d{1,3}(?:\.\d+)*|[A-Za-z]|[ivxIVX]+)[.)\]]?|\W")
_FORMULA_NUMBER = re.compile(r"\(\d+(?:\.\d+)?[a-z]?\)")
_RELATION = re.compile("[=≤≥∼≈∈·∂]")


def aligned_regions(runs: list[Run]) -> Iterator[list[Run]]:
    for column in _page_columns(_without_header([run for run in runs if not run.is_rotated])):
        lines, start = group_lines(without_leaders(column)), 0
        while start < len(lines):
            end = _end_of_table(lines, start)
            stretch = list(chain(*lines[start:end]))
            if end - start > 1 and _is_table(stretch) and not _is_toc(stretch, column):
                yield stretch
            start = end


def _without_header(runs: list[Run]) -> list[Run]:
    """A running header and its page number would be taken for a first row."""
    if len(lines := group_lines(runs)) < 2:
        return runs
    first, second = lines[:2]
    is_apart = second[0].box.top - first[0].box.bottom > first[0].size
    is_header = len(first) == 2 and is_apart and is_toc_entry(Line(first))
    return [run for run in runs if run not in first] if is_header else runs


def _page_columns(runs: list[Run]) -> list[list[Run]]:
    """Splits where drawing order jumps up to a new column of the page, but not to a table's next cell."""
    columns: list[list[Run]] = [runs[:1]]
    for n, (before, run) in enumerate(pairwise(runs), 1):
        rise = (before.box.y - run.box.y) / run.size
        if (
            rise > 2
            and any(len(each.words) > MAX_CELL_WORDS and each.box.bottom > run.box.top for each in columns[-1][-30:])
            and (rise > MAX_CELL_HEIGHT_EM or _starts_rows(runs[n : n + 12], before))
        ):
            columns.append([])
        columns[-1].append(run)
    return columns


def _starts_rows(runs: list[Run], beside: Run) -> bool:
    """Whether whole rows are drawn to the right of this text, which is then none of their cells."""
    steps = "".join("-" if b.box.is_on_line_with(a.box) else "v" for a, b in pairwise(runs))
    return steps.count("-v-") > 1 and all(run.box.left > beside.box.right for run in runs)


def _end_of_table(lines: list[list[Run]], start: int) -> int:
    """The index of the first line that closes the column gaps of the lines above it."""
    gaps = [] if CAPTION.match(lines[start][0].text) else _gaps(lines[start])
    end = start + 1
    for n in range(start + 1, len(lines) if gaps else 0):
        above, line = lines[n - 1], lines[n]
        size = min(line[0].size, above[0].size)
        drop = (line[0].box.top - above[0].box.bottom) / size
        narrowed = [rest for gap in gaps if (rest := _remaining_gap(gap, line))]
        if (
            drop > MAX_ROW_GAP_EM
            or 3 * len(narrowed) < 2 * len(gaps)
            or not MIN_ROW_SIZE < line[0].size / lines[start][0].size < MAX_ROW_SIZE
            or n > end + 2
            or CAPTION.match(line[0].text)
        ):
            break
        if n > start + 2 and len(line) > 2 and [run.text for run in line] == [run.text for run in lines[start]]:
            break
        gaps = max(narrowed, _gaps(line), key=len) if n == start + 1 else narrowed
        if len(line) > 1 or (end == n and drop < MAX_WRAP_GAP_EM):
            end = n + 1
    return end


def _gaps(line: list[Run]) -> list[tuple[float, float]]:
    """The horizontal gaps between a line's runs."""
    wide = ((a, b) for a, b in pairwise(line) if b.box.left - a.box.right > MIN_GAP_EM * b.size)
    return [(a.box.right, b.box.left) for a, b in wide if not BULLET.fullmatch(a.text)]


def _remaining_gap(gap: tuple[float, float], line: list[Run]) -> tuple[float, float] | None:
    """The widest part of a gap that this line also leaves empty."""
    left, right = gap
    inside = [run.box for run in line if run.box.right > left and run.box.left < right]
    sides = [left, *(x for box in inside for x in (box.left, box.right)), right]
    widest = max(zip(sides[::2], sides[1::2], strict=True), key=lambda part: part[1] - part[0])
    return widest if widest[1] - widest[0] > MIN_NARROWED_GAP_EM * line[0].size else None


def _is_toc(stretch: list[Run], runs: list[Run]) -> bool:
    """Whether dot leaders end in page numbers, as in a table of contents, which reads better as lines."""
    box, lines = box_of(stretch), group_lines(stretch)
    leaders = sum(bool(LEADER.search(run.text)) for run in runs if box.contains(run.box))
    figures = sum(is_number(word.text.strip(".")) for line in lines for word in line[-1].words)
    has_columns = 2 * sum(len(line) > 2 and is_number(line[-2].text) for line in lines) > len(lines)
    return 3 * leaders > len(lines) and not has_columns and figures < 2 * len(lines)


def _is_table(runs: list[Run]) -> bool:
    phrases = phrase_lines(runs)
    found = Columns(phrases)
    edges, lines = found.gutters, [found.row(line) for line in phrases]
    rows = [line for line in lines if len(line) > 1]
    if not edges or len(rows) < (2 if len(edges) > 1 else 3):
        return False
    if 2 * sum(len(line) > MIN_NUMBERS and is_data(line) for line in phrases) > len(rows) > MIN_NUMBERS:
        return True
    is_numbered = any(_FORMULA_NUMBER.fullmatch(run.text) for run in runs)
    is_formula = is_numbered and any(_RELATION.search(run.text) for run in runs)
    if is_formula or 3 * sum(run.text == "=" for run in runs) > len(rows):
        return False
    # Justified text has wide gaps too, where few words fit on a line.
    widths = [(right - left) / line[0].size for line in group_lines(runs) for left, right in _gaps(line)]
    has_numbers = any(is_number(run.text) and len(run.words) == 1 and not run.text.endswith(".") for run in runs)
    if len(rows) < 4 and median(widths or [0]) < MIN_WORDS_GAP_EM and not has_numbers:
        return False
    columns = [[line_text(line[n]) for line in lines if n in line] for n in range(len(edges) + 1)]
    if len(edges) == 1 and all(_ITEM_NUMBER.fullmatch(text) for text in columns[0]):
        return False
    if _has_bold_header(lines, len(columns)):
        return True
    return not all(map(_continues_sentence, columns)) and (len(edges) > 1 or _is_labelled(lines, columns))


def _has_bold_header(lines: list[Row], count: int) -> bool:
    """Whether each column has a short bold header over regular text."""
    names, body = phrases_in(lines[0]), [phrase for line in lines[1:] for phrase in phrases_in(line)]
    is_header = len(lines[0]) == count and all(name.bold and len(name.words) <= MAX_LABEL_WORDS for name in names)
    return is_header and 2 * sum(phrase.bold for phrase in body) < len(body)


def _is_labelled(lines: list[Row], columns: list[list[str]]) -> bool:
    """Two columns are a table if one holds numbers or short labels. Otherwise they are two texts side by side."""
    # Terms with explanatory paragraphs are a definition list.
    lengths = [len(text.split()) for text in columns[1]]
    if len(lengths) >= 2 * len(columns[0]) and median(lengths) >= MIN_PARAGRAPH_WORDS:
        return False
    figures = sum(is_number(line_text(line[1])) for line in lines if 1 in line)
    return 2 * figures > len(columns[1]) or median(len(text.split()) for text in columns[0] or [""]) <= MAX_LABEL_WORDS


def _continues_sentence(texts: list[str]) -> bool:
    """Whether the lines read as one text, such as a paragraph or the caption beside it."""
    continued = sum(text[:1].islower() for text in texts[1:])
    if len(texts) > 5 and 1.5 * continued > len(texts) and any(text.endswith(".") for text in texts):
        return True
    return median(map(len, texts or [""])) > PROSE_CHARS and 3 * continued >= len(texts)
