"""The rows and columns of a table's text, where no strokes mark them."""

from bisect import bisect
from collections import defaultdict
from dataclasses import replace
from itertools import groupby, pairwise

from portside.convert.pdf.lines import line_text
from portside.convert.pdf.page import Box, Run, around, rows_of
from portside.convert.pdf.paragraphs import BULLET

# From a column's number to the runs in that cell.
Row = dict[int, list[Run]]

MAX_HEADER_WORDS = 5
MAX_HEADER_GAP_EM = 2.2
MAX_HEADER_SIZE = 1.2
# The widest space within a cell: where it crosses a gutter, elsewhere, and after a bullet.
SPANNING_SPACE_EM, MAX_SPACE_EM, BULLET_SPACE_EM = 0.4, 0.55, 2
# From one line of a cell to the next, and how much more parts two rows.
MIN_PITCH_EM, MAX_PITCH_EM, ROW_PADDING_EM = 0.9, 1.4, 0.12


def gutters(runs: list[Run]) -> list[float]:
    """Where blank strips run down between the words. One line in eight may cross a strip, as a spanning cell does."""
    lines = rows_of(runs)
    steps = sorted(step for line in lines for box in _phrases(line) for step in ((box.left, 1), (box.right, -1)))
    found: list[float] = []
    # How many lines have text here, the most since the last gutter, and the fewest since that peak.
    depth = peak = low = 0
    low_at = 0.0
    for (_, step), (next_x, _) in pairwise(steps):
        depth += step
        if depth > low and low < peak and low <= len(lines) // 8 and min(peak, depth) > 3 * low:
            found.append(low_at)
            peak = low = depth
        elif depth > peak:
            peak = low = depth
        elif depth <= low:
            low, low_at = depth, next_x - 0.5
    return found


def split(run: Run, edges: list[float]) -> list[tuple[int, Run]]:
    """The run's share of each column."""
    columns = [(n, list(words)) for n, words in groupby(run.words, key=lambda word: bisect(edges, word.box.x))]
    if len(columns) == 1:
        return [(columns[0][0], run)]
    return [
        (n, replace(run, text=" ".join(w.text for w in words), box=around(w.box for w in words), words=words))
        for n, words in columns
    ]


def lines_in_columns(runs: list[Run], edges: list[float]) -> list[Row]:
    lines = []
    for line in rows_of(runs):
        cells: Row = defaultdict(list)
        for run in line:
            pieces = split(run, edges)
            # Text that crosses a gutter with only ordinary spaces is one cell that spans columns.
            spans = all(b.box.left - a.box.right < SPANNING_SPACE_EM * run.size for (_, a), (_, b) in pairwise(pieces))
            for column, piece in [(pieces[0][0], run)] if spans else pieces:
                cells[column].append(piece)
        lines.append(dict(cells))
    return lines


def merged(lines: list[Row]) -> Row:
    row: Row = defaultdict(list)
    for line in lines:
        for column, runs in line.items():
            row[column] += runs
    return dict(row)


def runs_in(row: Row) -> list[Run]:
    return [run for cell in row.values() for run in cell]


def header_above(rows: list[Row], others: list[Run]) -> Row:
    """A header that stands outside the table's strokes, as it does where only the rows are underlined."""
    if all(run.bold for run in runs_in(rows[0])):
        return {}
    cells = merged(rows)
    columns = sorted(cells)
    box, lefts = _box(cells), [around(run.box for run in cells[column]).left - 1 for column in columns[1:]]
    margin = box.width / max(len(columns) - 1, 2)
    above = [run for run in others if run.box.y < box.top and box.left - margin < run.box.x < box.right + margin]
    top = box.top
    taken: list[Run] = []
    for line in rows_of(above)[:-4:-1]:
        if top - line[0].box.bottom > MAX_HEADER_GAP_EM * line[0].size or any(
            len(run.words) > MAX_HEADER_WORDS or run.size > MAX_HEADER_SIZE * _size(rows[0]) for run in line
        ):
            break
        # A running header, with its page number.
        if len(line) == 2 < len(columns) and any(run.text.isdecimal() and len(run.text) < 4 for run in line):
            break
        top, taken = line[0].box.top, line + taken
        # Names set to the left may stand over figures set to the right, so order counts for more than position.
        if len(taken) == len(line) == len(columns) and all(
            b.box.left - a.box.right > a.size for a, b in pairwise(line)
        ):
            return {column: [run] for column, run in zip(columns, line, strict=True)}
        if len(line) > 1:
            header = merged([{columns[bisect(lefts, run.box.x)]: [run]} for run in taken])
            return header if len(header) >= max(2, len(columns) - 1) else {}
    return {}


def rows_from(lines: list[Row], edges: list[float]) -> list[Row]:
    """Lines gathered into rows: a line either starts one or holds the wrapped text of the row above."""
    if not lines:
        return []
    limits = [*edges, max(_box(line).right for line in lines)]
    pitches = [(_box(line).y - _box(above).y) / _size(line) for above, line in pairwise(lines)]
    # The lines of a cell are closer together than rows are, if the table is padded at all.
    tight = min([MAX_PITCH_EM, *(pitch for pitch in pitches if pitch > MIN_PITCH_EM)]) + ROW_PADDING_EM
    padded = max(pitches, default=0) > tight
    rows = [lines[:1]]
    for line, pitch in zip(lines[1:], pitches, strict=True):
        if pitch > tight or (pitch > MIN_PITCH_EM and _is_new_row(line, rows[-1], limits, padded=padded)):
            rows.append([])
        rows[-1].append(line)
    return [merged(row) for row in rows]


def _is_new_row(line: Row, row: list[Row], limits: list[float], *, padded: bool) -> bool:
    above = row[-1]
    shared = [column for column in line if column in above and not BULLET.match(line[column][0].text)]
    if any(is_figure(above[column]) and is_figure(line[column]) for column in shared):
        return len(line) > 1
    is_terse = len(shared) == len(limits) > 2 and all(len(run.words) == 1 for run in runs_in(line) + runs_in(above))
    if is_terse or (len(line) > 1 and 0 in line and line[0][0].typed):
        return True
    if any(line[n][0].text[:1].islower() and not row[0].get(n, line[n])[0].text[:1].islower() for n in line):
        return False
    roomy = [n for n in shared if above[n][-1].box.right + line[n][0].words[0].box.width + 2 * _size(line) < limits[n]]
    starts_at_left = 0 in line and (0 in row[0] or 0 in above)
    return len(line) > 1 and (len(roomy) > padded or (starts_at_left and not padded))


def _phrases(line: list[Run]) -> list[Box]:
    """The boxes of words that only a space parts. A bullet belongs to the words after it."""
    phrases: list[Box] = []
    reach = 0.0
    for word in sorted((word for run in line for word in run.words), key=lambda word: word.box):
        if phrases and word.box.left - phrases[-1].right < reach * line[0].size:
            phrases[-1] = around((phrases[-1], word.box))
        else:
            phrases.append(word.box)
        reach = BULLET_SPACE_EM if word.text in ("•", "◦", "▪", "\uf0b7") else MAX_SPACE_EM
    return [box for box in phrases if box.width > 0]


def is_figure(cell: list[Run]) -> bool:
    text = line_text(cell)
    return any(map(str.isdigit, text)) and not any(map(str.isalpha, text)) and not text.endswith((",", "-"))


def _box(line: Row) -> Box:
    return around(run.box for run in runs_in(line))


def _size(line: Row) -> float:
    return max(run.size for run in runs_in(line))
