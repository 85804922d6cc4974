"""Shapes that belong to the text: bullets, checkboxes, underscores and strikethrough lines."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from portside.convert.pdf.extract.chars import Fragment
from portside.convert.pdf.geometry import Box
from portside.convert.pdf.page import Run, Word

# Shapes are indexed by y, in buckets of this many points.
LEVEL = 4
MAX_PER_LEVEL = 50
# A strikethrough line: its height above the baseline, and how much longer than the text it may be.
MIN_STRIKE_EM, MAX_STRIKE_EM = 0.15, 0.45
MAX_OVERHANG_EM = 0.7
MAX_BULLET_GAP_EM = 1.2
MAX_BULLET_EM = 0.5


def index_by_y(boxes: Iterable[Box]) -> dict[int, list[Box]]:
    """Each box in its own bucket and the two adjacent ones."""
    levels: dict[int, list[Box]] = defaultdict(list)
    for box in boxes:
        for level in range(round(box.y / LEVEL) - 1, round(box.y / LEVEL) + 2):
            if len(levels[level]) < MAX_PER_LEVEL:
                levels[level].append(box)
    return levels


def with_strikethrough(line: list[Fragment], strokes: dict[int, list[Box]]) -> list[Fragment]:
    """Wraps struck text in ~~. A line much longer than the text belongs to a chart."""
    for stroke in strokes.get(round(line[0].box.y / LEVEL), ()):
        under = [n for n, fragment in enumerate(line) if stroke.left < fragment.box.x < stroke.right]
        if under and all(
            MIN_STRIKE_EM < (line[n].style.baseline - stroke.y) / line[n].style.size < MAX_STRIKE_EM for n in under
        ):
            first, last = line[under[0]], line[under[-1]]
            if stroke.width < last.right - first.left + MAX_OVERHANG_EM * first.style.size and first.text[:2] != "~~":
                line[under[0]] = first._replace(text=f"~~{first.text}")
                line[under[-1]] = line[under[-1]]._replace(text=f"{line[under[-1]].text}~~")
    return line


def has_underscore(left: float, fragment: Fragment, strokes: dict[int, list[Box]]) -> bool:
    """Whether a rule lies in the gap before this fragment, which is how TeX draws an underscore."""
    level = strokes.get(round(fragment.style.baseline / LEVEL), ())
    return any(
        left - 1 < dash.left and dash.right < fragment.left + 1 and abs(dash.y - fragment.style.baseline) < 1
        for dash in level
    )


def checkbox_run(box: Box, runs: list[Run], *, checked: bool) -> Run:
    """A form's checkbox as a run, ordered with the nearest text."""
    sign = "☒" if checked else "☐"
    near = min(runs, key=lambda run: 20 * abs(run.box.y - box.y) + abs(run.box.left - box.right), default=None)
    place = box._replace(right=box.left + 1)
    return Run(sign, place, near.size if near else 10, False, False, [Word(sign, place)], near.order if near else 0)


def with_bullet(run: Run, dots: dict[int, list[Box]]) -> Run:
    """Browsers draw a list's bullets as shapes."""
    for dot in dots.get(round(run.box.y / LEVEL), ()):
        if 0 < run.box.left - dot.right < MAX_BULLET_GAP_EM * run.size and dot.width < MAX_BULLET_EM * run.size:
            box = run.box._replace(left=dot.left)
            return replace(
                run, text=f"• {run.text}", box=box, words=[Word("•", box._replace(right=dot.right)), *run.words]
            )
    return run
