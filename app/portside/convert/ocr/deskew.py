"""Deskews a scan, and scales it so that its body text has a known size."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from portside.convert.ocr.morphology import dilate, opening, run_lengths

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
