"""A page's graphics: rules, bullets, filled areas, the shapes of charts, and images."""

import ctypes
from bisect import bisect
from functools import cached_property
from itertools import chain, compress, repeat, starmap
from operator import ne
from typing import Any, NamedTuple

import numpy as np
import pypdfium2  # type: ignore[import-untyped]
from numpy.typing import NDArray
from pypdfium2 import PdfMatrix, raw

from portside.convert.pdf.extract import bulk
from portside.convert.pdf.extract.bulk import Floats, Ints
from portside.convert.pdf.extract.chars import changes
from portside.convert.pdf.geometry import Box, center_line, union

# Objects other than text, path segments and levels of nested forms beyond these limits are ignored.
MAX_OBJECTS, MAX_SEGMENTS, MAX_DEPTH = 20_000, 20_000, 8
# A filled shape no thicker than this is a rule.
MAX_THICKNESS = 3.2
MIN_DOT_WIDTH, MAX_DOT_WIDTH = 2.5, 7
# Letters drawn as outlines take far more segments than a frame or a background does.
MAX_DECORATION_SEGMENTS = 50
# In points. A smaller image is a logo or a signature.
MIN_IMAGE_LENGTH, MIN_IMAGE_HEIGHT = 120, 12
# The share of a page that a scanned image covers.
MIN_SCAN_SHARE = 0.8
# An outline that is horizontal or vertical for this share of its length is a box, even with rounded corners.
MIN_STRAIGHT_SHARE = 0.7
MAX_SLOPE = 0.03
# An open outline with more is the stepped line of a chart.
MAX_BOX_SIDES = 10
# Clipping is ignored for shorter curves.
MIN_CLIPPED_LENGTH = 30
# Colours are sampled this far from a side, which is more than the seam between two fills.
SIDE_STEP = 0.4
MAX_GRID_LINES = 1_000

# Colours are 0xRRGGBB.
WHITE, TRANSPARENT = 0xFFFFFF, -1
_IDENTITY = PdfMatrix()
# A box's top, bottom, left and right side as indexes into its coordinates, and the direction across each.
_SIDES = [[0, 1, 2, 1], [0, 3, 2, 3], [0, 1, 0, 3], [2, 1, 2, 3]]
_ACROSS = np.array([[0, 1], [0, 1], [1, 0], [1, 0]])


class Fills:
    """Finds the topmost filled area at a point, in a grid whose lines are the sides of all areas."""

    def __init__(self, candidates: list[Box]) -> None:
        xs = sorted({x for box in candidates for x in (box.left, box.right)})
        ys = sorted({y for box in candidates for y in (box.top, box.bottom)})
        self._xs, self._ys = (lines[:: len(lines) // MAX_GRID_LINES + 1] for lines in (xs, ys))
        # Each cell holds an index into the lists below, whose first item is the paper.
        self._grid = np.zeros((len(self._xs) + 1, len(self._ys) + 1), np.int16)
        self._colors, self._orders = [WHITE], [-1]
        self._boxes: list[tuple[float, ...]] = []

    def add(self, box: Box, color: int, order: int) -> None:
        columns = slice(bisect(self._xs, box.left), bisect(self._xs, box.right))
        self._grid[columns, bisect(self._ys, box.top) : bisect(self._ys, box.bottom)] = len(self._colors)
        self._boxes.append((box.left, box.top, box.right, box.bottom))
        self._colors.append(color)
        self._orders.append(order)

    def color_at(self, x: float, y: float) -> int:
        return self._colors[self._grid.item(bisect(self._xs, x), bisect(self._ys, y))]

    def at(self, x: Floats, y: Floats) -> tuple[Ints, Ints]:
        """For each point, the red, green and blue of the fill, and its index in drawing order or -1."""
        fill = self._fill_at(x, y)
        return (np.array(self._colors)[:, None] >> (16, 8, 0) & 255)[fill], np.array(self._orders)[fill]

    def edges(self) -> list[Box]:
        """The sides at which the colour changes. Word shades each line of a cell again, in the cell's colour."""
        if not self._boxes:
            return []
        sides = np.array(self._boxes)[:, _SIDES]
        middles, colors = (sides[..., :2] + sides[..., 2:]) / 2, np.array(self._colors)
        before, after = (colors[self._fill_at(*(middles + way * _ACROSS).T)].T for way in (-SIDE_STEP, SIDE_STEP))
        return list(starmap(Box, sides[before != after].tolist()))

    def _fill_at(self, x: Floats, y: Floats) -> NDArray[np.int16]:
        return self._grid[np.searchsorted(self._xs, x, "right"), np.searchsorted(self._ys, y, "right")]


class _Object(NamedTuple):
    address: int
    order: int
    # That of the forms around it.
    outer: PdfMatrix


class _Outline(NamedTuple):
    box: Box
    is_curve: bool
    # Its horizontal and vertical segments, if it is stroked.
    lines: list[Box]


class Graphics:
    def __init__(self, pdf_page: pypdfium2.PdfPage) -> None:
        self.rules: list[Box] = []
        self.dots: list[Box] = []
        self.boxes: list[Box] = []
        self.curves: list[Box] = []
        self.fills = Fills([])
        self._segments = 0
        # The address of every object, in drawing order.
        self._drawn: list[int] = []
        self._room = MAX_OBJECTS
        self._objects: dict[int, list[_Object]] = {raw.FPDF_PAGEOBJ_PATH: [], raw.FPDF_PAGEOBJ_IMAGE: []}
        count = raw.FPDFPage_CountObjects(pdf_page)
        self._walk(bulk.addresses(raw.FPDFPage_GetObject, bulk.pointer(pdf_page.raw), range(count)), _IDENTITY, 0)
        images = self._objects[raw.FPDF_PAGEOBJ_IMAGE]
        self.images = list(map(_clipped, _bounds(images), images)) if images else []
        # Some printer drivers draw a dotted rule as an image.
        self.rules += [center_line(box) for box in self.images if min(box.width, box.height) < 1]
        if paths := self._objects[raw.FPDF_PAGEOBJ_PATH]:
            self._add_paths(paths)

    @property
    def may_draw_text(self) -> bool:
        return (bool(self.images) and has_room_for_text(union(self.images))) or self._segments > MAX_DECORATION_SEGMENTS

    def covers(self, page_box: Box) -> bool:
        return sum(image.area for image in self.images) > MIN_SCAN_SHARE * page_box.area

    def image_pixels(self) -> float:
        handles = bulk.pointers(image.address for image in self._objects[raw.FPDF_PAGEOBJ_IMAGE])
        sizes = bulk.outputs(raw.FPDFImageObj_GetImagePixelSize, len(handles), handles, parameters=2, dtype=np.uint32)
        return float(sizes[:, 0] @ sizes[:, 1])

    @property
    def count(self) -> int:
        """Of all objects, text too."""
        return len(self._drawn)

    def drawn_after(self, objects: list[int]) -> list[int]:
        """The last one is followed by itself."""
        return [self._drawn[min(n + 1, self.count - 1)] for n in self.order_of(np.array(objects)).tolist()]

    def order_of(self, objects: Ints) -> Ints:
        """Each one's index in drawing order."""
        addresses, orders = self._by_address
        return orders.take(addresses.searchsorted(objects), mode="clip")

    @cached_property
    def _by_address(self) -> tuple[Ints, Ints]:
        drawn = np.fromiter(self._drawn, np.int64, len(self._drawn))
        orders = drawn.argsort()
        return drawn[orders], orders

    def _walk(self, addresses: list[int], outer: PdfMatrix, depth: int) -> None:
        kinds, done = bulk.ints(raw.FPDFPageObj_GetType, bulk.pointers(addresses)), 0
        for n in compress(range(len(kinds)), map(ne, kinds, repeat(raw.FPDF_PAGEOBJ_TEXT))):
            if not self._room:
                break
            self._room, kind = self._room - 1, kinds[n]
            if kind in self._objects:
                self._objects[kind].append(_Object(addresses[n], len(self._drawn) + n - done, outer))
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_DEPTH:
                self._drawn += addresses[done:n]
                done, form, matrix = n, ctypes.cast(addresses[n], raw.FPDF_PAGEOBJECT), raw.FS_MATRIX()
                raw.FPDFPageObj_GetMatrix(form, matrix)
                count = raw.FPDFFormObj_CountObjects(form)
                inner = bulk.addresses(raw.FPDFFormObj_GetObject, bulk.pointer(form), map(ctypes.c_ulong, range(count)))
                self._walk(inner, PdfMatrix.from_raw(matrix).multiply(outer), depth + 1)
        self._drawn += addresses[done:]

    def _add_paths(self, paths: list[_Object]) -> None:
        handles = bulk.pointers(path.address for path in paths)
        counts = bulk.ints(raw.FPDFPath_CountSegments, handles)
        modes = bulk.outputs(raw.FPDFPath_GetDrawMode, len(paths), handles, parameters=2, dtype=np.int32)
        fills = _colors(raw.FPDFPageObj_GetFillColor, handles, modes[:, 0])
        strokes = _colors(raw.FPDFPageObj_GetStrokeColor, handles, modes[:, 1])
        bounds, thin, shapes = _bounds(paths), set(), []
        for n, (whole, count, fill, stroke) in enumerate(zip(bounds, counts, fills, strokes, strict=True)):
            self._segments += count
            if fill == stroke == TRANSPARENT:
                continue
            if count > 3 and MIN_DOT_WIDTH < whole.width < MAX_DOT_WIDTH and abs(whole.width - whole.height) < 0.5:
                self.dots += [whole] * ((fill if stroke == TRANSPARENT else stroke) != WHITE)
            elif stroke == TRANSPARENT and (whole.height <= MAX_THICKNESS or whole.width <= MAX_THICKNESS):
                thin.add(n)
            elif self._segments > MAX_SEGMENTS:
                self.curves.append(whole)
            elif count > 1:
                shapes.append(n)
        found = _outlines([paths[n] for n in shapes], [counts[n] for n in shapes], [strokes[n] for n in shapes])
        outlines = dict(zip(shapes, found, strict=True))
        self.fills = Fills([outline.box for n in shapes if fills[n] != TRANSPARENT for outline in outlines[n]])
        # In drawing order, since what shows of a shape depends on the fills under it.
        for n in sorted([*thin, *shapes]):
            if n in thin:
                self._add_rule(center_line(bounds[n]), fills[n])
            else:
                self._add_shape(paths[n], bounds[n], outlines[n], fills[n], strokes[n])

    def _add_shape(self, path: _Object, whole: Box, outlines: list[_Outline], color: int, stroke: int) -> None:
        curves = []
        for box, is_curve, lines in outlines:
            first, is_thin = outlines[0].box, box.height <= MAX_THICKNESS or box.width <= MAX_THICKNESS
            is_hole = box is not first and color != TRANSPARENT and first.contains(box) and box.area < first.area
            fill = WHITE if is_hole else color
            if is_thin and stroke == TRANSPARENT:
                self._add_rule(center_line(box), fill)
            elif is_curve:
                curves.append(box)
            else:
                for line in lines:
                    self._add_rule(line, stroke)
                if not is_thin and (stroke != TRANSPARENT or fill != self.fills.color_at(box.x, box.y)):
                    self.boxes.append(box)
                if not is_thin and fill != TRANSPARENT:
                    self.fills.add(box, fill, path.order)
        if curves and max(whole.width, whole.height) > MIN_CLIPPED_LENGTH:
            window = _clipped(whole, path)
            curves = [curve.clipped(window) for curve in curves]
        self.curves += curves

    def _add_rule(self, line: Box, color: int) -> None:
        """A white one counts only beside a colour."""
        steps = (-MAX_THICKNESS, MAX_THICKNESS)
        if color != WHITE or any(self.fills.color_at(line.x + step, line.y + step) != WHITE for step in steps):
            self.rules.append(line)


def has_room_for_text(image: Box) -> bool:
    return max(image.width, image.height) > MIN_IMAGE_LENGTH and min(image.width, image.height) > MIN_IMAGE_HEIGHT


def _outlines(paths: list[_Object], counts: list[int], strokes: list[int]) -> list[list[_Outline]]:
    """The subpaths of each path. One path may hold many, such as all the rules of a table."""
    outlines: list[list[_Outline]] = [[] for _ in paths]
    if not paths:
        return outlines
    handles, owner = bulk.pointers(path.address for path in paths), np.repeat(np.arange(len(paths)), counts)
    each_handle, each_index = (chain.from_iterable(x) for x in (map(repeat, handles, counts), map(range, counts)))
    segments = bulk.pointers(bulk.addresses(raw.FPDFPath_GetPathSegment, each_handle, each_index))
    x, y = bulk.outputs(raw.FPDFPathSegment_GetPoint, len(segments), segments, parameters=2).T[:2]
    x, y = _transformed(x, y, bulk.outputs(raw.FPDFPageObj_GetMatrix, len(handles), handles)[owner])
    x, y = _transformed(x, y, _outer_matrices(paths)[owner])
    kinds = np.array(bulk.ints(raw.FPDFPathSegment_GetType, segments))
    # A step leads from the point before to one of these.
    ends = np.flatnonzero((kinds[1:] != raw.FPDF_SEGMENT_MOVETO) & (owner[1:] == owner[:-1])) + 1
    if not len(ends):
        return outlines
    points, firsts = np.array([x, -y]).T, np.flatnonzero(changes(ends - np.arange(len(ends))))
    low, high = np.minimum(points[ends - 1], points[ends]), np.maximum(points[ends - 1], points[ends])
    short, long = np.sort(high - low, axis=1).T
    is_line = (kinds[ends] == raw.FPDF_SEGMENT_LINETO) & (short < 1) & (short <= MAX_SLOPE * long)
    boxes = np.hstack([np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)])
    lines, straight, length = (
        np.add.reduceat(each, firsts) for each in (1 * is_line, is_line * (short + long), short + long)
    )
    is_staircase = (lines > MAX_BOX_SIDES) & (straight < 1.5 * (boxes[:, 2:] - boxes[:, :2]).sum(axis=1))
    is_curve = is_staircase | (straight < MIN_STRAIGHT_SHARE * length)
    steps, line_ends = np.hstack([low, high])[is_line], np.cumsum(lines).tolist()
    for n, box, curved, start, end in zip(
        owner[ends[firsts]].tolist(), boxes.tolist(), is_curve.tolist(), [0, *line_ends], line_ends, strict=False
    ):
        stroked = [] if curved or strokes[n] == TRANSPARENT else list(starmap(Box, steps[start:end].tolist()))
        outlines[n].append(_Outline(Box(*box), curved, stroked))
    return outlines


def _clipped(box: Box, obj: _Object) -> Box:
    """The part inside the clip path, as of a cropped image or a chart line that runs past its axes."""
    clip = raw.FPDFPageObj_GetClipPath(ctypes.cast(obj.address, raw.FPDF_PAGEOBJECT))
    x, y = ctypes.c_float(), ctypes.c_float()
    for n in range(raw.FPDFClipPath_CountPaths(clip)):
        segments = range(raw.FPDFClipPath_CountPathSegments(clip, n))
        if 0 < len(segments) <= MAX_BOX_SIDES:
            points = [
                obj.outer.on_point(x.value, y.value)
                for m in segments
                if raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, n, m), x, y)
            ]
            box = box.clipped(union(Box(px, -py, px, -py) for px, py in points))
    return box


def _colors(getter: Any, handles: list[Any], modes: Floats) -> list[int]:
    """A pattern has no one colour, and counts as black."""
    if not modes.any():
        return [TRANSPARENT] * len(handles)
    colors, painted = np.full(len(handles), TRANSPARENT), np.flatnonzero(modes).tolist()
    rgba = bulk.outputs(getter, len(painted), map(handles.__getitem__, painted), parameters=4, dtype=np.uint32)
    colors[painted] = np.where(rgba[:, 3], rgba[:, :3] @ (1 << 16, 1 << 8, 1), TRANSPARENT)
    return list(colors.tolist())


def _bounds(objects: list[_Object]) -> list[Box]:
    handles = bulk.pointers(obj.address for obj in objects)
    sides = bulk.outputs(raw.FPDFPageObj_GetBounds, len(objects), handles, parameters=4).T
    if all(obj.outer is _IDENTITY for obj in objects):
        return list(map(Box, *(side.tolist() for side in (sides[0], -sides[3], sides[2], -sides[1]))))
    x, y = _transformed(sides[[0, 0, 2, 2]], sides[[1, 3, 1, 3]], _outer_matrices(objects))
    return list(map(Box, *(side.tolist() for side in (x.min(axis=0), -y.max(axis=0), x.max(axis=0), -y.min(axis=0)))))


def _outer_matrices(objects: list[_Object]) -> Floats:
    distinct = {id(obj.outer): obj.outer for obj in objects}
    rows = {key: n for n, key in enumerate(distinct)}
    return np.array([matrix.get() for matrix in distinct.values()], float)[[rows[id(obj.outer)] for obj in objects]]


def _transformed(x: Floats, y: Floats, matrices: Floats) -> tuple[Floats, Floats]:
    a, b, c, d, e, f = matrices.T
    return a * x + c * y + e, b * x + d * y + f
