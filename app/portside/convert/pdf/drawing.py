"""What a page draws besides text: the strokes of tables, the dots of lists, and pictures."""

import ctypes
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import PdfMatrix, raw

from portside.convert.pdf.page import Box

# Whatever a page draws beyond these limits is not looked at.
MAX_OBJECTS = 20_000
MAX_SEGMENTS = 20_000
MAX_DEPTH = 8
# A filled shape no thicker than this is a stroke.
MAX_THICKNESS = 2.5
MAX_DOT_WIDTH = 7
# Letters drawn as outlines take far more segments than a frame or a background does.
MAX_DECORATION_SEGMENTS = 50
# The share of a page that the picture of a scan covers.
MIN_SCAN_SHARE = 0.8


class Drawing:
    def __init__(self, sheet: pypdfium2.PdfPage) -> None:
        self.rules: list[Box] = []
        # The edges of filled shapes, such as shaded cells.
        self.edges: list[Box] = []
        self.dots: list[Box] = []
        self._images: list[Box] = []
        self._segments = 0
        objects = (raw.FPDFPage_GetObject(sheet.raw, n) for n in range(raw.FPDFPage_CountObjects(sheet)))
        for thing, kind, outer in islice(_flattened(objects, PdfMatrix(), MAX_DEPTH), MAX_OBJECTS):
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                self._images.append(_bounds(thing, outer))
            elif kind == raw.FPDF_PAGEOBJ_PATH and self._segments < MAX_SEGMENTS:
                self._add_path(thing, outer)

    @property
    def is_picture(self) -> bool:
        return bool(self._images) or self._segments > MAX_DECORATION_SEGMENTS

    def covers(self, paper: Box) -> bool:
        return sum(image.width * image.height for image in self._images) > MIN_SCAN_SHARE * paper.width * paper.height

    def _add_path(self, path: Any, outer: PdfMatrix) -> None:
        filled, stroked, count = ctypes.c_int(), ctypes.c_int(), raw.FPDFPath_CountSegments(path)
        raw.FPDFPath_GetDrawMode(path, filled, stroked)
        self._segments += count
        colour = [ctypes.c_uint() for _ in "rgba"]
        (raw.FPDFPageObj_GetStrokeColor if stroked else raw.FPDFPageObj_GetFillColor)(path, *colour)
        if not (filled or stroked) or all(part.value == 255 for part in colour) or self._segments > MAX_SEGMENTS:
            return
        box = _bounds(path, outer)
        if count > 3 and MAX_THICKNESS < box.width < MAX_DOT_WIDTH and abs(box.width - box.height) < 0.5:
            self.dots.append(box)
        elif not stroked and min(box.width, box.height) <= MAX_THICKNESS:
            is_across = box.width > box.height
            self.rules.append(
                box._replace(top=box.y, bottom=box.y) if is_across else box._replace(left=box.x, right=box.x)
            )
        else:
            for line in (line for line in _lines(path, count, outer) if min(line.width, line.height) < 1):
                (self.rules if stroked else self.edges).append(line)


def _flattened(objects: Iterator[Any], outer: PdfMatrix, depth: int) -> Iterator[tuple[Any, int, PdfMatrix]]:
    for thing in objects:
        yield thing, (kind := raw.FPDFPageObj_GetType(thing)), outer
        if kind == raw.FPDF_PAGEOBJ_FORM and depth:
            inner = (raw.FPDFFormObj_GetObject(thing, n) for n in range(raw.FPDFFormObj_CountObjects(thing)))
            yield from _flattened(inner, _matrix(thing).multiply(outer), depth - 1)


def _lines(path: Any, count: int, outer: PdfMatrix) -> Iterator[Box]:
    matrix, x, y = _matrix(path).multiply(outer), ctypes.c_float(), ctypes.c_float()
    before = None
    for n in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, n)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = matrix.on_point(x.value, y.value)
        if before and raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
            (left, right), (low, high) = map(sorted, zip(before, point, strict=True))
            yield Box(left, -high, right, -low)
        before = point


def _matrix(thing: Any) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(thing, matrix)
    return PdfMatrix.from_raw(matrix)


def _bounds(thing: Any, outer: PdfMatrix) -> Box:
    sides = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(thing, *sides)
    left, bottom, right, top = outer.on_rect(*(side.value for side in sides))
    return Box(left, -top, right, -bottom)
