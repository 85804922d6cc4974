"""What a page draws besides text: the strokes of tables, the dots of lists, the shapes of charts, and pictures."""

import ctypes
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import PdfMatrix, raw

from portside.convert.pdf.page import Box, around, middle_line
from portside.convert.pdf.paint import WHITE, Area, Colour, Paint

# Whatever a page draws beyond these limits is not looked at.
MAX_OBJECTS = 20_000
MAX_SEGMENTS = 20_000
MAX_DEPTH = 8
# A filled shape no thicker than this is a stroke.
MAX_THICKNESS = 3.2
MIN_DOT_WIDTH, MAX_DOT_WIDTH = 2.5, 7
# Letters drawn as outlines take far more segments than a frame or a background does.
MAX_DECORATION_SEGMENTS = 50
# The share of a page that the picture of a scan covers.
MIN_SCAN_SHARE = 0.8
# An outline that runs straight across or down for this share of its way is a box, though its corners may be round.
MIN_STRAIGHT_SHARE = 0.7
MAX_SLOPE = 0.03
# An open outline with more is the stepped line of a chart.
MAX_BOX_SIDES = 10
# How a shorter curve is clipped does not matter.
MIN_CLIPPED_LENGTH = 30

# From one point of a path to the next, and whether the way is straight.
Step = tuple[Box, bool]


class Drawing:
    def __init__(self, sheet: pypdfium2.PdfPage, paper: Box) -> None:
        self.rules: list[Box] = []
        self.dots: list[Box] = []
        self.boxes: list[Box] = []
        self.curves: list[Box] = []
        self.pictures: list[Box] = []
        self.paint = Paint(paper)
        # Each object that draws text, by its address, with its place in the order of drawing.
        self.texts: dict[bytes, tuple[Any, int]] = {}
        self._filled: list[Box] = []
        self._segments = 0
        objects = (raw.FPDFPage_GetObject(sheet.raw, n) for n in range(raw.FPDFPage_CountObjects(sheet)))
        for rank, (thing, kind, outer) in enumerate(islice(_flattened(objects, PdfMatrix(), MAX_DEPTH), MAX_OBJECTS)):
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.texts[bytes(thing)] = thing, rank
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self._add_picture(_clipped(_bounds(thing, outer), thing, outer))
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(thing, outer, rank)
        self.edges = [side for box in self._filled for side in self.paint.visible_sides(box)]

    @property
    def is_picture(self) -> bool:
        return bool(self.pictures) or self._segments > MAX_DECORATION_SEGMENTS

    def covers(self, paper: Box) -> bool:
        return sum(picture.area for picture in self.pictures) > MIN_SCAN_SHARE * paper.area

    def _add_picture(self, box: Box) -> None:
        self.pictures.append(box)
        # Some printer drivers draw a dotted stroke as a picture.
        if min(box.width, box.height) < 1:
            self.rules.append(middle_line(box))

    def _add_path(self, path: Any, outer: PdfMatrix, rank: int) -> None:
        filled, stroked, count = ctypes.c_int(), ctypes.c_int(), raw.FPDFPath_CountSegments(path)
        raw.FPDFPath_GetDrawMode(path, filled, stroked)
        self._segments += count
        fill = _colour(raw.FPDFPageObj_GetFillColor, path) if filled else None
        stroke = _colour(raw.FPDFPageObj_GetStrokeColor, path) if stroked else None
        if not (colour := stroke or fill):
            return
        whole = _bounds(path, outer)
        if count > 3 and MIN_DOT_WIDTH < whole.width < MAX_DOT_WIDTH and abs(whole.width - whole.height) < 0.5:
            self.dots += [whole] * (colour != WHITE)
        elif not stroke and min(whole.width, whole.height) <= MAX_THICKNESS:
            self._add_rule(middle_line(whole), colour)
        elif self._segments > MAX_SEGMENTS:
            self.curves.append(whole)
        else:
            first, count_before = None, len(self.curves)
            for steps in _outlines(path, count, outer):
                box = around(step for step, _ in steps)
                is_hole = first and first.holds(box) and box.area < first.area
                self._add_outline(box, steps, WHITE if fill and is_hole else fill, stroke, rank)
                first = first or box
            if len(self.curves) > count_before and max(whole.width, whole.height) > MIN_CLIPPED_LENGTH:
                window = _clipped(whole, path, outer)
                self.curves[count_before:] = [curve.within(window) for curve in self.curves[count_before:]]

    def _add_outline(self, box: Box, steps: list[Step], fill: Colour | None, stroke: Colour | None, rank: int) -> None:
        is_thin = min(box.width, box.height) <= MAX_THICKNESS
        if is_thin and fill and not stroke:
            self._add_rule(middle_line(box), fill)
            return
        lines = [step for step, is_straight in steps if is_straight and _is_level_or_upright(step)]
        is_staircase = len(lines) > MAX_BOX_SIDES and _length(lines) < 1.5 * (box.width + box.height)
        if is_staircase or _length(lines) < MIN_STRAIGHT_SHARE * _length([step for step, _ in steps]):
            self.curves.append(box)
            return
        if stroke:
            for line in lines:
                self._add_rule(line, stroke)
        if not is_thin and (stroke or fill != self.paint.at(box.x, box.y).colour):
            self.boxes.append(box)
        if fill and not is_thin:
            self.paint.add(Area(box, fill, rank))
            self._filled.append(box)

    def _add_rule(self, line: Box, colour: Colour) -> None:
        if colour != WHITE or self.paint.colours_beside(line, MAX_THICKNESS) != {WHITE}:
            self.rules.append(line)


def _flattened(objects: Iterator[Any], outer: PdfMatrix, depth: int) -> Iterator[tuple[Any, int, PdfMatrix]]:
    for thing in objects:
        yield thing, (kind := raw.FPDFPageObj_GetType(thing)), outer
        if kind == raw.FPDF_PAGEOBJ_FORM and depth:
            inner = (raw.FPDFFormObj_GetObject(thing, n) for n in range(raw.FPDFFormObj_CountObjects(thing)))
            yield from _flattened(inner, _matrix(thing).multiply(outer), depth - 1)


def _outlines(path: Any, count: int, outer: PdfMatrix) -> list[list[Step]]:
    """A path may hold many outlines, such as all the strokes of a table."""
    matrix, x, y = _matrix(path).multiply(outer), ctypes.c_float(), ctypes.c_float()
    points = []
    for n in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, n)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((*matrix.on_point(x.value, y.value), raw.FPDFPathSegment_GetType(segment)))
    outlines: list[list[Step]] = [[]]
    for (x1, y1, _), (x2, y2, kind) in pairwise(points):
        if kind == raw.FPDF_SEGMENT_MOVETO:
            outlines.append([])
        else:
            step = Box(min(x1, x2), -max(y1, y2), max(x1, x2), -min(y1, y2))
            outlines[-1].append((step, kind == raw.FPDF_SEGMENT_LINETO))
    return [steps for steps in outlines if steps]


def _clipped(box: Box, thing: Any, outer: PdfMatrix) -> Box:
    """The part that shows of a cropped picture, or of a chart's line that runs past its axes."""
    clip, x, y = raw.FPDFPageObj_GetClipPath(thing), ctypes.c_float(), ctypes.c_float()
    for n in range(raw.FPDFClipPath_CountPaths(clip)):
        segments = range(raw.FPDFClipPath_CountPathSegments(clip, n))
        if 0 < len(segments) <= MAX_BOX_SIDES:
            points = [
                outer.on_point(x.value, y.value)
                for m in segments
                if raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, n, m), x, y)
            ]
            box = box.within(around(Box(across, -up, across, -up) for across, up in points))
    return box


def _is_level_or_upright(step: Box) -> bool:
    short, long = sorted((step.width, step.height))
    return short < 1 and short <= MAX_SLOPE * long


def _length(steps: list[Box]) -> float:
    return sum(step.width + step.height for step in steps)


def _colour(getter: Any, thing: Any) -> Colour | None:
    """None if it is wholly transparent. A pattern has no one colour, and counts as black."""
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(255)
    getter(thing, red, green, blue, alpha)
    return (red.value, green.value, blue.value) if alpha.value else None


def _matrix(thing: Any) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(thing, matrix)
    return PdfMatrix.from_raw(matrix)


def _bounds(thing: Any, outer: PdfMatrix) -> Box:
    sides = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(thing, *sides)
    left, bottom, right, top = outer.on_rect(*(side.value for side in sides))
    return Box(left, -top, right, -bottom)
