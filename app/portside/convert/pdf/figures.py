"""A page's pictures and drawn charts. Each leaves a marker, followed by its lettering as plain lines."""

from collections import defaultdict
from collections.abc import Iterator

from portside.convert import markdown
from portside.convert.pdf.headings import CAPTION, FIGURE_CAPTION, MARGIN
from portside.convert.pdf.lines import Line, line_text
from portside.convert.pdf.page import Box, PdfPage, Run, Word, around, rows_of
from portside.convert.pdf.tables.phrases import is_figure

# A figure's shorter side in points and its share of the page. Less is an icon or a logo.
MIN_SIDE, MIN_PAGE_SHARE = 45, 0.02
# A longer shape is a banner or a border.
MAX_ASPECT = 7
# What lies wholly within this share of the page at its top or bottom is a letterhead.
LETTERHEAD = 0.16
# Marks this many points apart are one figure.
REACH = 14
# A narrower row of marks is the bullets of a list, or a wavy underline.
MIN_MARKS_WIDTH = 8
# The share of a drawn figure that its curves and bars spread over, at least; and that text covers, at most.
MIN_MARKED_SHARE, MIN_MARKED_SHARE_AMID_ROWS, MAX_TEXT_SHARE = 0.1, 0.35, 0.16
# Bars stand on one line and are equally thick, and have at least this many lengths.
MIN_BAR_LENGTHS = 3
# Labels, such as those of an axis, are short and this near.
MAX_LABEL_WORDS, MAX_LABEL_GAP_EM = 5, 1.6
MIN_AXIS_LABELS = 3
# A figure has at most a few lines of this many words.
PROSE_WORDS, MAX_PROSE_LINES = 9, 2
# Past these numbers, more add nothing but time.
MAX_SHAPES, MAX_CLUSTERS, MAX_CAPTIONS = 1_000, 100, 12


def take_figures(page: PdfPage) -> tuple[list[Line], list[Run]]:
    """The page's figures, and the runs that are in none of them."""
    figures, free = [], page.runs
    for box in _clusters([*_pictures(page), *_charts(page), *_captioned(page)], REACH / 2):
        lettering = _lettering(box, free)
        taken = set(lettering)
        free = [run for run in free if run not in taken]
        lines = "\n".join(map(line_text, rows_of(lettering)))
        text = f"[Figure on page {page.number}]\n{markdown.plain_text(lines)}".rstrip()
        figures.append(Line([_stand_in(box, page.runs), *lettering], text))
    return figures, free


def _pictures(page: PdfPage) -> Iterator[Box]:
    # A large picture may be stored in strips.
    for box in _clusters([box for box in page.pictures if not _is_backdrop(box, page)], 1):
        if _is_figure(box, page) and not _has_rows(box, page.runs):
            yield box


def _charts(page: PdfPage) -> Iterator[Box]:
    marks = [box for box in page.curves + _bars(page) if not _is_backdrop(box, page)]
    clusters = _clusters(marks, REACH)
    frames = [box for box in page.rules + page.boxes if not _is_backdrop(box, page)][:MAX_SHAPES]
    seen: list[Box] = []
    for cluster in sorted(clusters, key=lambda box: -box.area):
        short, long = sorted((cluster.width, cluster.height))
        if short < MIN_MARKS_WIDTH or long < MIN_SIDE or any(box.holds(cluster) for box in seen):
            continue
        seen.append(box := _with_frames(cluster, frames, page.runs))
        marked = sum(each.grown(REACH / 2).area for each in clusters if box.holds(each))
        if _is_marked(box, marked, page.runs) and _is_figure(box, page):
            yield box


def _is_marked(box: Box, marked_area: float, runs: list[Run]) -> bool:
    """A table may have ticks, icons or little charts in its cells."""
    return marked_area > (MIN_MARKED_SHARE_AMID_ROWS if _has_rows(box, runs) else MIN_MARKED_SHARE) * box.area


def _has_rows(box: Box, runs: list[Run]) -> bool:
    lines = rows_of(run for run in runs if box.holds(run.box))
    return 2 * sum(len(line) > 2 for line in lines) > len(lines) > 2


def _captioned(page: PdfPage) -> Iterator[Box]:
    """Whatever is drawn between a figure's caption and the text above it, such as boxes and arrows."""
    prose = [run.box for run in page.runs if len(run.words) >= PROSE_WORDS or CAPTION.match(run.text)]
    for caption in [run.box for run in page.runs if FIGURE_CAPTION.match(run.text)][:MAX_CAPTIONS]:
        above = [box for box in prose if box.bottom < caption.y and box.shares_columns_with(caption)]
        limit = max(
            above, key=lambda box: box.bottom, default=page.box._replace(bottom=page.box.top + MARGIN * page.box.height)
        )
        room = around([caption, limit])._replace(top=limit.bottom, bottom=caption.top)
        curves = [box for box in page.curves if room.holds(box)]
        if curves:
            box = around(curves + [box for box in page.boxes + page.rules if box.within(room) == box])
            marked = sum(each.grown(REACH).area for each in _clusters(curves, REACH))
            if _is_marked(box, marked, page.runs) and _is_figure(box, page):
                yield box


def _bars(page: PdfPage) -> list[Box]:
    """Unlike shaded cells and lines, bars do not have text all along them."""
    sets: dict[tuple[str, int, int], list[Box]] = defaultdict(list)
    for box in page.boxes[:MAX_SHAPES]:
        sets["upright", round(box.bottom), round(box.width)].append(box)
        sets["lying", round(box.left), round(box.height)].append(box)
    bars = []
    for boxes in sets.values():
        if len({round(box.width + box.height) for box in boxes}) >= MIN_BAR_LENGTHS:
            worded = [run for run in page.runs if any(map(str.isalpha, run.text))]
            if 2 * sum(any(box.holds(run.box) for run in worded) for box in boxes) < len(boxes):
                bars.append(around(boxes))
    return bars


def _with_frames(box: Box, frames: list[Box], runs: list[Run]) -> Box:
    """With the axes, grid lines and frames that touch it, as far as they take in no running text."""
    prose = [run.box for run in runs if len(run.words) >= PROSE_WORDS or CAPTION.match(run.text)]
    for _ in range(2):
        for frame in sorted(frames, key=lambda frame: frame.width + frame.height):
            if frame.meets(box.grown(2)) and (wider := around([box, frame])) != box:
                box = wider if sum(map(wider.holds, prose)) <= MAX_PROSE_LINES else box
    return box


def _is_backdrop(box: Box, page: PdfPage) -> bool:
    """A background or a page's decoration runs to the edge of the paper."""
    inner = page.box.grown(-1)
    return (box.left < inner.left) + (box.top < inner.top) + (box.right > inner.right) + (box.bottom > inner.bottom) > 1


def _is_figure(box: Box, page: PdfPage) -> bool:
    short, long = sorted((box.width, box.height))
    margin = LETTERHEAD * page.box.height
    if short < max(MIN_SIDE, long / MAX_ASPECT) or box.area < MIN_PAGE_SHARE * page.box.area or _is_backdrop(box, page):
        return False
    if box.bottom < page.box.top + margin or box.top > page.box.bottom - margin:
        return False
    # Text that runs over it makes it a watermark or the ground of a box.
    over = [run for run in page.runs if run.box.meets(box.grown(-2))]
    is_sparse = sum(run.box.area for run in over) < MAX_TEXT_SHARE * box.area
    return is_sparse and sum(len(run.words) >= PROSE_WORDS for run in over) <= MAX_PROSE_LINES


def _lettering(box: Box, runs: list[Run]) -> list[Run]:
    runs = [run for run in runs if not CAPTION.match(run.text)]
    labels = [
        run
        for run in runs
        if len(run.words) <= MAX_LABEL_WORDS and not (run.bold or run.typed or run.text.endswith("."))
    ]
    held = {run for run in runs if box.holds(run.box)}
    near = {run for run in labels if run.box.meets(box.grown(MAX_LABEL_GAP_EM * run.size))}
    if len(near - held) < MIN_AXIS_LABELS:
        near = set()
    # Beyond the numbers of an axis stands its name.
    axes = around([box, *(run.box for run in near if is_figure(run.text))])
    if axes != box:
        near |= {run for run in labels if run.box.meets(axes.grown(MAX_LABEL_GAP_EM * run.size))}
    return [run for run in runs if run in held or run in near]


def _stand_in(box: Box, runs: list[Run]) -> Run:
    """Gives the figure its place in the order of reading, after the text above it."""
    above = [run for run in runs if run.box.y < box.top and run.box.shares_columns_with(box)]
    rank = (
        max(above, key=lambda run: run.box.y).rank
        if above
        else min((r.rank for r in runs if r.box.shares_columns_with(box)), default=0)
    )
    return Run("", box, 10, False, False, [Word("", box)], rank)


def _clusters(boxes: list[Box], reach: float) -> list[Box]:
    """The boxes around those that are within reach of each other."""
    clusters: list[Box] = []
    for box in boxes:
        while near := set(filter(box.grown(reach).meets, clusters)):
            clusters = [other for other in clusters if other not in near]
            box = around([box, *near])
        clusters = [*clusters[-MAX_CLUSTERS:], box]
    return clusters
