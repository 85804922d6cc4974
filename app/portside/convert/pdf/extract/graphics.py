"""A page's graphics: rules, bullets, filled areas, the shapes of charts, and images."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import PdfMatrix, raw

from portside.convert.pdf.geometry import Box, center_line, union

Color = tuple[int, int, int]
WHITE = (255, 255, 255)

# Fills are indexed by the horizontal strips of the page that they overlap.
STRIPS = 64
MAX_PER_STRIP = 200
# Colours are sampled this far from a side, which is more than the seam between two fills.
SIDE_STEP = 0.4
# Objects beyond these limits are ignored.
MAX_OBJECTS = 20_000
MAX_SEGMENTS = 20_000
MAX_DEPTH = 8
# A filled shape no thicker than this is a rule.
MAX_THICKNESS = 3.2
MIN_DOT_WIDTH, MAX_DOT_WIDTH = 2.5, 7
# Letters drawn as outlines take far more segments than a frame or a background does.
MAX_DECORATION_SEGMENTS = 50
# The share of a page that a scanned image covers.
MIN_SCAN_SHARE = 0.8
# An outline that is horizontal or vertical for this share of its length is a box, even with rounded corners.
MIN_STRAIGHT_SHARE = 0.7
MAX_SLOPE = 0.03
# An open outline with more is the stepped line of a chart.
MAX_BOX_SIDES = 10
# Clipping is ignored for shorter curves.
MIN_CLIPPED_LENGTH = 30

# The box of one path segment, and whether the segment is straight.
Step = tuple[Box, bool]


class Fill(NamedTuple):
    box: Box
    color: Color
    # Its index in drawing order.
    order: int


class Fills:
    def __init__(self, page_box: Box) -> None:
        self._page_box = Fill(page_box, WHITE, -1)
        self._strips: dict[int, list[Fill]] = defaultdict(list)

    def add(self, area: Fill) -> None:
        for strip in range(self._strip(area.box.top), self._strip(area.box.bottom) + 1):
            if len(self._strips[strip]) < MAX_PER_STRIP:
                self._strips[strip].append(area)

    def at(self, x: float, y: float) -> Fill:
        """The topmost fill at this point."""
        for area in reversed(self._strips[self._strip(y)]):
            left, top, right, bottom = area.box
            if left <= x <= right and top <= y <= bottom:
                return area
        return self._page_box

    def visible_sides(self, box: Box) -> Iterator[Box]:
        """The sides at which the colour changes. Word shades each line of a cell again, in the cell's colour."""
        for y in (box.top, box.bottom):
            if self.at(box.x, y - SIDE_STEP).color != self.at(box.x, y + SIDE_STEP).color:
                yield box._replace(top=y, bottom=y)
        for x in (box.left, box.right):
            if self.at(x - SIDE_STEP, box.y).color != self.at(x + SIDE_STEP, box.y).color:
                yield box._replace(left=x, right=x)

    def colors_beside(self, box: Box, distance: float) -> set[Color]:
        return {self.at(box.x + step, box.y + step).color for step in (-distance, distance)}

    def _strip(self, y: float) -> int:
        page_box = self._page_box.box
        return int(max(0, min(STRIPS, STRIPS * (y - page_box.top) / (page_box.height or 1))))


class Graphics:
    def __init__(self, pdf_page: pypdfium2.PdfPage, page_box: Box) -> None:
        self.rules: list[Box] = []
        self.dots: list[Box] = []
        self.boxes: list[Box] = []
        self.curves: list[Box] = []
        self.images: list[Box] = []
        self.fills = Fills(page_box)
        # Each object that draws text, by its address, with its place in the order of drawing.
        self.texts: dict[bytes, tuple[Any, int]] = {}
        self._filled: list[Box] = []
        self._segments = 0
        objects = (raw.FPDFPage_GetObject(pdf_page.raw, n) for n in range(raw.FPDFPage_CountObjects(pdf_page)))
        for order, (obj, kind, outer) in enumerate(islice(_flattened(objects, PdfMatrix(), MAX_DEPTH), MAX_OBJECTS)):
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.texts[bytes(obj)] = obj, order
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self._add_image(_clipped(_bounds(obj, outer), obj, outer))
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(obj, outer, order)
        self.edges = [side for box in self._filled for side in self.fills.visible_sides(box)]

    @property
    def has_image(self) -> bool:
        return bool(self.images) or self._segments > MAX_DECORATION_SEGMENTS

    def covers(self, page_box: Box) -> bool:
        return sum(image.area for image in self.images) > MIN_SCAN_SHARE * page_box.area

    def _add_image(self, box: Box) -> None:
        self.images.append(box)
        # Some printer drivers draw a dotted rule as an image.
        if min(box.width, box.height) < 1:
            self.rules.append(center_line(box))

    def _add_path(self, path: Any, outer: PdfMatrix, order: int) -> None:
        filled, stroked, count = ctypes.c_int(), ctypes.c_int(), raw.FPDFPath_CountSegments(path)
        raw.FPDFPath_GetDrawMode(path, filled, stroked)
        self._segments += count
        fill = _color(raw.FPDFPageObj_GetFillColor, path) if filled else None
        stroke = _color(raw.FPDFPageObj_GetStrokeColor, path) if stroked else None
        if not (color := stroke or fill):
            return
        whole = _bounds(path, outer)
        if count > 3 and MIN_DOT_WIDTH < whole.width < MAX_DOT_WIDTH and abs(whole.width - whole.height) < 0.5:
            self.dots += [whole] * (color != WHITE)
        elif not stroke and min(whole.width, whole.height) <= MAX_THICKNESS:
            self._add_rule(center_line(whole), color)
        elif self._segments > MAX_SEGMENTS:
            self.curves.append(whole)
        else:
            first, count_before = None, len(self.curves)
            for steps in _outlines(path, count, outer):
                box = union(step for step, _ in steps)
                is_hole = first and first.contains(box) and box.area < first.area
                self._add_outline(box, steps, WHITE if fill and is_hole else fill, stroke, order)
                first = first or box
            if len(self.curves) > count_before and max(whole.width, whole.height) > MIN_CLIPPED_LENGTH:
                window = _clipped(whole, path, outer)
                self.curves[count_before:] = [curve.clipped(window) for curve in self.curves[count_before:]]

    def _add_outline(self, box: Box, steps: list[Step], fill: Color | None, stroke: Color | None, order: int) -> None:
        is_thin = min(box.width, box.height) <= MAX_THICKNESS
        if is_thin and fill and not stroke:
            self._add_rule(center_line(box), fill)
            return
        lines = [step for step, is_straight in steps if is_straight and _is_level_or_upright(step)]
        is_staircase = len(lines) > MAX_BOX_SIDES and _total_length(lines) < 1.5 * (box.width + box.height)
        if is_staircase or _total_length(lines) < MIN_STRAIGHT_SHARE * _total_length([step for step, _ in steps]):
            self.curves.append(box)
            return
        if stroke:
            for line in lines:
                self._add_rule(line, stroke)
        if not is_thin and (stroke or fill != self.fills.at(box.x, box.y).color):
            self.boxes.append(box)
        if fill and not is_thin:
            self.fills.add(Fill(box, fill, order))
            self._filled.append(box)

    def _add_rule(self, line: Box, color: Color) -> None:
        if color != WHITE or self.fills.colors_beside(line, MAX_THICKNESS) != {WHITE}:
            self.rules.append(line)


def _flattened(objects: Iterator[Any], outer: PdfMatrix, depth: int) -> Iterator[tuple[Any, int, PdfMatrix]]:
    for obj in objects:
        yield obj, (kind := raw.FPDFPageObj_GetType(obj)), outer
        if kind == raw.FPDF_PAGEOBJ_FORM and depth:
            inner = (raw.FPDFFormObj_GetObject(obj, n) for n in range(raw.FPDFFormObj_CountObjects(obj)))
            yield from _flattened(inner, _matrix(obj).multiply(outer), depth - 1)


def _outlines(path: Any, count: int, outer: PdfMatrix) -> list[list[Step]]:
    """The subpaths. One path may hold many, such as all the rules of a table."""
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


def _clipped(box: Box, obj: Any, outer: PdfMatrix) -> Box:
    """The part inside the clip path, as of a cropped image or a chart line that runs past its axes."""
    clip, x, y = raw.FPDFPageObj_GetClipPath(obj), ctypes.c_float(), ctypes.c_float()
    for n in range(raw.FPDFClipPath_CountPaths(clip)):
        segments = range(raw.FPDFClipPath_CountPathSegments(clip, n))
        if 0 < len(segments) <= MAX_BOX_SIDES:
            points = [
                outer.on_point(x.value, y.value)
                for m in segments
                if raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, n, m), x, y)
            ]
            box = box.clipped(union(Box(px, -py, px, -py) for px, py in points))
    return box


def _is_level_or_upright(step: Box) -> bool:
    short, long = sorted((step.width, step.height))
    return short < 1 and short <= MAX_SLOPE * long


def _total_length(steps: list[Box]) -> float:
    return sum(step.width + step.height for step in steps)


def _color(getter: Any, obj: Any) -> Color | None:
    """None if it is wholly transparent. A pattern has no one colour, and counts as black."""
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(255)
    getter(obj, red, green, blue, alpha)
    return (red.value, green.value, blue.value) if alpha.value else None


def _matrix(obj: Any) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(obj, matrix)
    return PdfMatrix.from_raw(matrix)


def _bounds(obj: Any, outer: PdfMatrix) -> Box:
    sides = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(obj, *sides)
    left, bottom, right, top = outer.on_rect(*(side.value for side in sides))
    return Box(left, -top, right, -bottom)
