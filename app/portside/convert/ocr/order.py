"""The order in which a scan's text would have been drawn: line by line, but one column of prose after another."""

from collections import Counter
from itertools import chain, groupby

from portside.convert.pdf.page import Run, rows_of

# Two columns each have this many lines of prose, which are this wide and hold mostly letters.
MIN_LINES, MIN_PROSE_EM, MIN_LETTER_SHARE = 4, 10, 0.6
MIN_PROSE_SHARE = 0.3
# The left column's lines end this near to the right column, and no nearer.
MAX_GUTTER_EM, MIN_GUTTER_EM = 8, 0.5
# A blank this high across both columns sets off a header, a footer or a title.
MAX_BLANK_EM = 2.5


def in_order(runs: list[Run]) -> list[Run]:
    rows = rows_of(runs)
    starts = Counter(round(run.box.left / run.size) for run in runs if _is_prose(run))
    for start, _ in starts.most_common(8):
        first = min(
            (run for run in runs if _is_prose(run) and round(run.box.left / run.size) == start),
            key=lambda run: run.box.left,
        )
        x = first.box.left - MIN_GUTTER_EM * first.size
        for top, end in _clear_stretches(rows, x):
            held = list(chain(*rows[top:end]))
            left, right = [run for run in held if run.box.x < x], [run for run in held if run.box.x >= x]
            if _are_columns(left, right, x):
                parts = list(chain(*rows[:top])), left, right, list(chain(*rows[end:]))
                return list(chain(*map(in_order, parts)))
    return list(chain(*rows))


def _clear_stretches(rows: list[list[Run]], x: float) -> list[tuple[int, int]]:
    """The first row and the end of each stretch that nothing crosses at `x`."""
    breaks, keys = 0, []
    for above, row in zip([rows[0], *rows], rows, strict=False):
        is_crossed = any(run.box.left < x < run.box.right for run in row)
        breaks += row[0].box.top - above[-1].box.bottom > MAX_BLANK_EM * row[0].size
        keys.append(None if is_crossed else breaks)
    groups = (list(group) for key, group in groupby(range(len(rows)), keys.__getitem__) if key is not None)
    return [(group[0], group[-1] + 1) for group in groups]


def _are_columns(left: list[Run], right: list[Run], x: float) -> bool:
    ends = [(x - run.box.right) / run.size for run in left if _is_prose(run)]
    starts = [(run.box.left - x) / run.size for run in right if _is_prose(run)]
    return all(
        len(gaps) >= max(MIN_LINES, MIN_PROSE_SHARE * len(rows_of(side)))
        and sorted(gaps)[MIN_LINES - 1] < MAX_GUTTER_EM
        for gaps, side in ((ends, left), (starts, right))
    )


def _is_prose(run: Run) -> bool:
    return run.box.width > MIN_PROSE_EM * run.size and sum(map(str.isalpha, run.text)) > MIN_LETTER_SHARE * len(
        run.text
    )
