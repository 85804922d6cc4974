"""Shapes that are part of the text: bullets, check boxes, underscores and the stroke that crosses a word out."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from portside.convert.pdf.letters import Piece
from portside.convert.pdf.page import Box, Run, Word


def by_height(boxes: Iterable[Box]) -> dict[int, list[Box]]:
    """To look up what is within about four points of a height, by a quarter of that height."""
    levels: dict[int, list[Box]] = defaultdict(list)
    for box in boxes:
        for level in range(round(box.y / 4) - 1, round(box.y / 4) + 2):
            if len(levels[level]) < 50:
                levels[level].append(box)
    return levels


def with_struck_marked(line: list[Piece], strokes: dict[int, list[Box]]) -> list[Piece]:
    """Text that is crossed out, such as an old price, between Markdown's marks. A longer stroke is a chart's."""
    for stroke in strokes.get(round(line[0].box.y / 4), ()):
        under = [n for n, piece in enumerate(line) if stroke.left < piece.box.x < stroke.right]
        if under and all(0.15 < (line[n].style.baseline - stroke.y) / line[n].style.size < 0.45 for n in under):
            first, last = line[under[0]], line[under[-1]]
            if stroke.width < last.right - first.left + 0.7 * first.style.size and not first.text.startswith("~~"):
                line[under[0]] = first._replace(text=f"~~{first.text}")
                line[under[-1]] = line[under[-1]]._replace(text=f"{line[under[-1]].text}~~")
    return line


def has_underscore(left: float, piece: Piece, strokes: dict[int, list[Box]]) -> bool:
    """TeX draws it as a stroke."""
    level = strokes.get(round(piece.style.baseline / 4), ())
    return any(
        left - 1 < dash.left and dash.right < piece.left + 1 and abs(dash.y - piece.style.baseline) < 1
        for dash in level
    )


def check_box(box: Box, runs: list[Run], *, ticked: bool) -> Run:
    """A form's check box, to be read with the text that is nearest."""
    sign = "☒" if ticked else "☐"
    near = min(runs, key=lambda run: 20 * abs(run.box.y - box.y) + abs(run.box.left - box.right), default=None)
    place = box._replace(right=box.left + 1)
    return Run(sign, place, near.size if near else 10, False, False, [Word(sign, place)], near.rank if near else 0)


def with_bullet(run: Run, dots: dict[int, list[Box]]) -> Run:
    """Browsers draw a list's bullets as shapes."""
    for dot in dots.get(round(run.box.y / 4), ()):
        if 0 < run.box.left - dot.right < 1.2 * run.size and dot.width < 0.5 * run.size:
            box = run.box._replace(left=dot.left)
            return replace(
                run, text=f"• {run.text}", box=box, words=[Word("•", box._replace(right=dot.right)), *run.words]
            )
    return run
