"""Finds images and vector charts. Each becomes a placeholder, followed by its labels as plain lines."""

from collections import defaultdict
from collections.abc import Iterator

from portside.convert.pdf.geometry import Box, clusters, union
from portside.convert.pdf.layout.headings import MARGIN
from portside.convert.pdf.layout.lines import Line, line_text
from portside.convert.pdf.page import PdfPage, Run, Word, group_lines, grouped
from portside.convert.pdf.text import CAPTION, FIGURE_CAPTION, is_number
from portside.document import markdown

# A figure's minimum side and share of the page. Anything smaller is an icon or a logo.
MIN_SIDE, MIN_PAGE_SHARE = 45, 0.02
# A longer shape is a banner or a border.
MAX_ASPECT = 7
# What lies wholly within this share of the page at its top or bottom is a letterhead.
LETTERHEAD = 0.16
# Shapes within this many points belong to one figure.
CLUSTER_GAP = 14
# A narrower cluster is the bullets of a list, or a wavy underline.
MIN_MARKS_WIDTH = 8
# The minimum share of a chart that curves and bars cover, and the maximum that text covers.
MIN_MARKED_SHARE, MIN_MARKED_SHARE_IN_TABLE, MAX_TEXT_SHARE = 0.1, 0.35, 0.16
# Bars share a base line and a thickness, and have at least this many distinct lengths.
MIN_BAR_LENGTHS = 3
# Labels, such as an axis's, are short and close to the figure.
MAX_LABEL_WORDS, MAX_LABEL_GAP_EM = 5, 1.6
MIN_AXIS_LABELS = 3
# A figure has at most a few lines of this many words.
PROSE_WORDS, MAX_PROSE_LINES = 9, 2
# Limits that bound the time spent on a page.
MAX_SHAPES, MAX_CAPTIONS = 1_000, 12


def extract_figures(page: PdfPage) -> tuple[list[Line], list[Run]]:
    """The page's figures, and the runs that are in none of them."""
    figures, free = [], page.runs
    for box in clusters([*page.text_images, *_images(page), *_charts(page), *_captioned(page)], CLUSTER_GAP / 2):
        inside = _labels(box, free)
        taken = set(inside)
        free = [run for run in free if run not in taken]
        lines = "\n".join(map(line_text, group_lines(inside)))
        text = f"[Figure on page {page.number}]\n{markdown.plain_text(lines)}".rstrip()
        shown = [place for image, place in page.text_images.items() if box.contains(image)]
        figures.append(Line([_placeholder(box, page.runs), *inside], text, text_image=union(shown) if shown else None))
    return figures, free


def _images(page: PdfPage) -> Iterator[Box]:
    # A large image may be stored in strips.
    for box in clusters([box for box in page.images if not _is_background(box, page)], 1):
        # Even a logo is named if the page would otherwise pass for blank.
        if not page.runs or (_is_figure(box, page) and not _has_rows(box, page.runs)):
            yield box


def _charts(page: PdfPage) -> Iterator[Box]:
    marks = [box for box in page.curves + _bars(page) if not _is_background(box, page)]
    groups = clusters(marks, CLUSTER_GAP)
    seen: list[Box] = []
    for cluster in sorted(groups, key=lambda box: -box.area):
        short, long = sorted((cluster.width, cluster.height))
        if short < MIN_MARKS_WIDTH or long < MIN_SIDE or any(box.contains(cluster) for box in seen):
            continue
        seen.append(box := _with_frames(cluster, page))
        marked = sum(each.expanded(CLUSTER_GAP / 2).area for each in groups if box.contains(each))
        if _is_marked(box, marked, page.runs) and _is_figure(box, page):
            yield box


def _is_marked(box: Box, marked_area: float, runs: list[Run]) -> bool:
    """A table may have ticks, icons or little charts in its cells."""
    return marked_area > (MIN_MARKED_SHARE_IN_TABLE if _has_rows(box, runs) else MIN_MARKED_SHARE) * box.area


def _has_rows(box: Box, runs: list[Run]) -> bool:
    lines = group_lines(run for run in runs if box.contains(run.box))
    return 2 * sum(len(line) > 2 for line in lines) > len(lines) > 2


def _captioned(page: PdfPage) -> Iterator[Box]:
    """Whatever is drawn between a figure's caption and the text above it, such as boxes and arrows."""
    if not page.curves:
        return
    prose = [run.box for run in page.runs if len(run.words) >= PROSE_WORDS or CAPTION.match(run.text)]
    for caption in [run.box for run in page.runs if FIGURE_CAPTION.match(run.text)][:MAX_CAPTIONS]:
        above = [box for box in prose if box.bottom < caption.y and box.overlaps_x(caption)]
        header = page.box.with_sides(bottom=page.box.top + MARGIN * page.box.height)
        limit = max(above, key=lambda box: box.bottom, default=header)
        room = union([caption, limit]).with_sides(top=limit.bottom, bottom=caption.top)
        curves = [box for box in page.curves if room.contains(box)]
        if curves:
            box = union(curves + [box for box in page.boxes + page.rules if box.clipped(room) == box])
            marked = sum(each.expanded(CLUSTER_GAP).area for each in clusters(curves, CLUSTER_GAP))
            if _is_marked(box, marked, page.runs) and _is_figure(box, page):
                yield box


def _bars(page: PdfPage) -> list[Box]:
    """The boxes around sets of bars. Unlike shaded cells, most bars contain no words."""
    sets: dict[tuple[str, int, int], list[Box]] = defaultdict(list)
    # The shaded cells of a row are one stripe, however they are merged.
    by_row = sorted(page.boxes[:MAX_SHAPES], key=lambda box: (round(box.top), round(box.bottom), box.left))
    for box in map(union, grouped(by_row, _continues_stripe)):
        sets["upright", round(box.bottom), round(box.width)].append(box)
        sets["lying", round(box.left), round(box.height)].append(box)
    bars = []
    for boxes in sets.values():
        if len({round(box.width + box.height) for box in boxes}) >= MIN_BAR_LENGTHS:
            worded = [run for run in page.runs if any(map(str.isalpha, run.text))]
            if 2 * sum(any(box.contains(run.box) for run in worded) for box in boxes) < len(boxes):
                bars.append(union(boxes))
    return bars


def _continues_stripe(stripe: list[Box], box: Box) -> bool:
    last = stripe[-1]
    return abs(box.top - last.top) + abs(box.bottom - last.bottom) < 1 and box.left < last.right + 1


def _with_frames(box: Box, page: PdfPage) -> Box:
    """Extends the box by the axes, grid lines and frames that touch it, unless that takes in prose."""
    frames = [frame for frame in page.rules + page.boxes if not _is_background(frame, page)][:MAX_SHAPES]
    prose = [run.box for run in page.runs if len(run.words) >= PROSE_WORDS or CAPTION.match(run.text)]
    for _ in range(2):
        for frame in sorted(frames, key=lambda frame: frame.width + frame.height):
            if frame.intersects(box.expanded(2)) and (wider := union([box, frame])) != box:
                box = wider if sum(map(wider.contains, prose)) <= MAX_PROSE_LINES else box
    return box


def _is_background(box: Box, page: PdfPage) -> bool:
    """A background or a decoration reaches at least two edges of the page."""
    inner = page.box.expanded(-1)
    return (box.left < inner.left) + (box.top < inner.top) + (box.right > inner.right) + (box.bottom > inner.bottom) > 1


def _is_figure(box: Box, page: PdfPage) -> bool:
    short, long = sorted((box.width, box.height))
    margin = LETTERHEAD * page.box.height
    is_small = short < max(MIN_SIDE, long / MAX_ASPECT) or box.area < MIN_PAGE_SHARE * page.box.area
    if is_small or _is_background(box, page):
        return False
    if box.bottom < page.box.top + margin or box.top > page.box.bottom - margin:
        return False
    # With much text over it, it is a watermark or a background.
    over = [run for run in page.runs if run.box.intersects(box.expanded(-2))]
    is_sparse = sum(run.box.area for run in over) < MAX_TEXT_SHARE * box.area
    return is_sparse and sum(len(run.words) >= PROSE_WORDS for run in over) <= MAX_PROSE_LINES


def _labels(box: Box, runs: list[Run]) -> list[Run]:
    runs = [run for run in runs if not CAPTION.match(run.text)]
    plain = (run for run in runs if not (run.bold or run.monospace or run.text.endswith(".")))
    labels = [run for run in plain if len(run.words) <= MAX_LABEL_WORDS]
    held = {run for run in runs if box.contains(run.box)}
    near = {run for run in labels if run.box.intersects(box.expanded(MAX_LABEL_GAP_EM * run.size))}
    if len(near - held) < MIN_AXIS_LABELS:
        near = set()
    # An axis title lies beyond the axis's numbers.
    axes = union([box, *(run.box for run in near if is_number(run.text))])
    if axes != box:
        near |= {run for run in labels if run.box.intersects(axes.expanded(MAX_LABEL_GAP_EM * run.size))}
    return [run for run in runs if run in held or run in near]


def _placeholder(box: Box, runs: list[Run]) -> Run:
    """An empty run that puts the figure after the text above it in reading order."""
    in_column = [run for run in runs if run.box.overlaps_x(box)]
    above = max((run for run in in_column if run.box.y < box.top), key=lambda run: run.box.y, default=None)
    order = above.order if above else min((run.order for run in in_column), default=0)
    return Run("", box, 10, False, False, [Word.at("", box)], order)
