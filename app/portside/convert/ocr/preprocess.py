"""Prepares a scan for Tesseract: deskewed, scaled to a known type size, and without its background and rules."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from portside.convert.pdf.geometry import Box, center_line, transposed, union

# A light stroke is thinner than this. A dark band that holds light text is higher and wider than this.
MAX_LIGHT_STROKE_EM = 0.22
MIN_BAND_HEIGHT_EM, MIN_BAND_WIDTH_EM = 1.0, 1.5
# Out of 255: the lightest ground for light text, the noise of paper, and the faintest ink that is made black.
MAX_DARK_GROUND = 200
NOISE = 16
MIN_CONTRAST = 90
FAX_BLUR = 1.0
INKED, FAINT = 110, 40
MIN_RULE_EM, MIN_UPRIGHT_RULE_EM = 2.5, 1.2
# A rule is this many times as long as thick. If it is as short as a word, letters touch at most this share of it.
MIN_SLENDERNESS = 12
MAX_WORD_EM, MAX_TOUCHED_SHARE = 10, 0.15

# The size in pixels to which body text is scaled.
EM = 32
MIN_SCALE, MAX_SCALE = 0.2, 4
MAX_PIXELS = 24_000_000
# Tesseract takes no longer side.
MAX_SIDE = 32_000
# Degrees.
MAX_SKEW, COARSE_STEP, FINE_STEP = 10, 0.5, 0.05
# Out of 255: the step in brightness at the side of a letter's stroke.
EDGE_CONTRAST = 40
MAX_POINTS = 60_000
# Lines are measured in strips this many pixels wide, which neither skew nor other columns blur.
STRIP = 96
# The rows in which a line has several strokes make up this much of its size.
BODY_EM = 0.72
MIN_STROKES, MIN_BODY_PIXELS = 2, 4
MIN_SIDEWAYS_RATIO = 1.15

Pixels = NDArray[np.uint8]


def to_greyscale(picture: Image.Image) -> Image.Image:
    """A fax is only black and white. Blurring makes its dotted shading grey again, and its specks faint."""
    picture = picture.convert("L")
    return picture.filter(ImageFilter.GaussianBlur(FAX_BLUR)) if picture.getcolors(2) else picture


def remove_background(picture: Image.Image) -> Pixels:
    """Each pixel's contrast with its local background: paper, a shadow, a shaded cell or a dark band."""
    pixels, stroke = np.asarray(picture), MAX_LIGHT_STROKE_EM * EM
    band = MIN_BAND_HEIGHT_EM * EM, MIN_BAND_WIDTH_EM * EM
    ground = closing(opening(pixels, stroke, stroke), *band)
    step = ground.astype(np.int16) - pixels
    ink = (np.where(ground < MAX_DARK_GROUND, abs(step), step) - NOISE).clip(0).astype(np.uint8)
    strongest = dilate(ink, EM, 2 * EM).clip(MIN_CONTRAST)
    return np.asarray(ink.astype(np.uint16) * 255 // strongest, np.uint8)


def remove_rules(ink: Pixels) -> tuple[list[Box], Pixels]:
    """Tesseract reads a rule as letters, and often skips the cells of a grid."""
    across = opening(dilate(ink, 3, 1), 1, MIN_RULE_EM * EM) > FAINT
    down = opening(dilate(ink, 1, 3), MIN_UPRIGHT_RULE_EM * EM, 1) > FAINT
    level = [box for box in connected_components(across) if _is_rule(box, across, ink)]
    upright = [
        box
        for mirror in connected_components(down.T)
        if any(map((box := transposed(mirror)).expanded(3).intersects, level)) or _is_rule(mirror, down.T, ink.T)
    ]
    letters = ink.copy()
    for boxes, marks in ((level, across), (upright, down)):
        for box in boxes:
            letters[slices_of(box)][marks[slices_of(box)]] = 0
    return [center_line(box) for box in level + upright], letters


def _is_rule(box: Box, marks: NDArray[np.bool_], ink: Pixels) -> bool:
    """Rejects a large letter's thick stroke, and the joining line of Arabic or Hindi, which letters touch."""
    if box.width < MIN_SLENDERNESS * marks[slices_of(box)].sum() / box.width:
        return False
    beside = (ink[slices_of(box.with_sides(top=y, bottom=y + 1))] for y in (box.top - 2, box.bottom + 1))
    return box.width > MAX_WORD_EM * EM or all((row > INKED).sum() < MAX_TOUCHED_SHARE * box.width for row in beside)


def erase(ink: Pixels, boxes: Iterable[Box]) -> Pixels:
    rest = ink.copy()
    for box in boxes:
        rest[slices_of(box.expanded(2))] = 0
    return rest


def deskew_and_scale(picture: Image.Image) -> Image.Image:
    edges = _edges(picture)
    skew = _skew(edges)
    level = Image.fromarray(edges).rotate(skew)
    scale = min(max(EM / _type_size(np.asarray(level)), MIN_SCALE), MAX_SCALE)
    scale = min(scale, math.sqrt(MAX_PIXELS / edges.size), MAX_SIDE / sum(picture.size))
    size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
    picture = picture.resize(size, Image.Resampling.LANCZOS)
    paper = int(np.median(np.asarray(picture)[::8, ::8]))
    return picture.rotate(skew, Image.Resampling.BICUBIC, expand=True, fillcolor=paper) if skew else picture


def is_sideways(picture: Image.Image) -> bool:
    """A row of pixels meets more strokes along a line of text than across several."""

    def stroke_density(picture: Image.Image) -> float:
        strokes = _strokes(_edges(picture)).astype(float)
        return float(np.square(strokes).sum() / (strokes.sum() or 1))

    return stroke_density(picture.transpose(Image.Transpose.ROTATE_90)) > MIN_SIDEWAYS_RATIO * stroke_density(picture)


def _edges(picture: Image.Image) -> NDArray[np.bool_]:
    """The left edges of strokes, in dark or light text. Long vertical rules are left out."""
    pixels = np.asarray(picture, np.int16)
    falls = np.pad(pixels[:, :-2] - pixels[:, 2:] > EDGE_CONTRAST, ((0, 0), (2, 0)))
    edges: NDArray[np.bool_] = falls & ~np.roll(falls, 1, axis=1)
    rules = opening(dilate(edges.view(np.uint8), 1, 5), STRIP, 1)
    edges[rules > 0] = False
    return edges


def _skew(edges: NDArray[np.bool_]) -> float:
    """The angle with the sharpest horizontal projection profile."""
    ys, xs = np.nonzero(edges)
    step = len(ys) // MAX_POINTS + 1
    ys, xs = ys[::step], xs[::step]

    def sharpness(angle: float) -> float:
        rows = np.bincount((ys - xs * math.tan(math.radians(angle)) + edges.shape[1]).astype(int))
        return float(np.square(rows).sum())

    def best(middle: float, radius: float, step: float) -> float:
        count = round(radius / step)
        return max((middle + n * step for n in sorted(range(-count, count + 1), key=abs)), key=sharpness)

    return best(best(0, MAX_SKEW, COARSE_STEP), COARSE_STEP, FINE_STEP)


def _strokes(edges: NDArray[np.bool_]) -> NDArray[np.int16]:
    """The number of stroke edges in each row of each strip."""
    return np.add.reduceat(edges, range(0, edges.shape[1], STRIP), axis=1, dtype=np.int16).T


def _type_size(edges: NDArray[np.bool_]) -> float:
    _, tops, bottoms = run_lengths(_strokes(edges) >= MIN_STROKES)
    heights = (bottoms - tops)[bottoms - tops >= MIN_BODY_PIXELS]
    return float(np.median(heights)) / BODY_EM if len(heights) else EM


def dilate(pixels: Pixels, height: float, width: float) -> Pixels:
    """The maximum over a rectangle centred on each pixel. Pillow has only squares, and is a hundred times as slow."""
    return _filter_columns(_filter_columns(pixels, height, np.maximum).T, width, np.maximum).T


def erode(pixels: Pixels, height: float, width: float) -> Pixels:
    return _filter_columns(_filter_columns(pixels, height, np.minimum).T, width, np.minimum).T


def opening(pixels: Pixels, height: float, width: float) -> Pixels:
    """Removes bright areas that are smaller than the rectangle."""
    return dilate(erode(pixels, height, width), height, width)


def closing(pixels: Pixels, height: float, width: float) -> Pixels:
    return erode(dilate(pixels, height, width), height, width)


def run_lengths(marked: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """The row, start and end of each horizontal run of true pixels."""
    rows, columns = np.nonzero(np.diff(marked, prepend=False, append=False))
    return rows[::2], columns[::2], columns[1::2]


def connected_components(marked: NDArray[np.bool_]) -> list[Box]:
    """The bounding box of each 8-connected set of true pixels."""
    rows, starts, ends = run_lengths(marked)
    # In row-major order, the runs that one run touches in the next row are consecutive.
    pitch = marked.shape[1] + 2
    firsts = np.searchsorted(rows * pitch + ends, (rows + 1) * pitch + starts)
    lasts = np.searchsorted(rows * pitch + starts, (rows + 1) * pitch + ends, "right")
    parents = list(range(len(rows)))

    def root(n: int) -> int:
        while parents[n] != n:
            parents[n] = n = parents[parents[n]]
        return n

    for n, below in enumerate(map(range, firsts, lasts)):
        for other in below:
            parents[root(other)] = root(n)
    groups = defaultdict(list)
    for n, (row, start, end) in enumerate(zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True)):
        groups[root(n)].append(Box(start, row, end, row + 1))
    return list(map(union, groups.values()))


def slices_of(box: Box) -> tuple[slice, slice]:
    """The NumPy index of a box."""
    left, top, right, bottom = (max(round(side), 0) for side in box)
    return slice(top, bottom), slice(left, right)


def _filter_columns(pixels: Pixels, length: float, pick: Callable[[Pixels, Pixels], Pixels]) -> Pixels:
    """A running minimum or maximum. Each step doubles the length covered."""
    reach = int(length // 2)
    pixels, covered = np.pad(pixels, ((reach, reach), (0, 0)), "edge"), 1
    while step := min(covered, 2 * reach + 1 - covered):
        pixels, covered = pick(pixels[:-step], pixels[step:]), covered + step
    return pixels
