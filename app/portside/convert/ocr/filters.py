"""Greyscale morphology with a rectangle. Pillow has it for squares only, and takes a hundred times as long."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from portside.convert.pdf.page import Box, around

Pixels = NDArray[np.uint8]


def highest(pixels: Pixels, height: float, width: float) -> Pixels:
    """Each pixel takes the highest value in the rectangle around it."""
    return _spread(_spread(pixels, height, np.maximum).T, width, np.maximum).T


def lowest(pixels: Pixels, height: float, width: float) -> Pixels:
    return _spread(_spread(pixels, height, np.minimum).T, width, np.minimum).T


def without_peaks(pixels: Pixels, height: float, width: float) -> Pixels:
    """High values stay only where the rectangle fits into them."""
    return highest(lowest(pixels, height, width), height, width)


def without_dips(pixels: Pixels, height: float, width: float) -> Pixels:
    return lowest(highest(pixels, height, width), height, width)


def stretches(marked: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """The row, start and end of each unbroken stretch of marks along a row."""
    rows, columns = np.nonzero(np.diff(marked, prepend=False, append=False))
    return rows[::2], columns[::2], columns[1::2]


def blobs(marked: NDArray[np.bool_]) -> list[Box]:
    """The box around each set of marks that touch."""
    rows, starts, ends = stretches(marked)
    # Counted along the rows, the stretches that one touches in the row below are consecutive.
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
    return list(map(around, groups.values()))


def window(box: Box) -> tuple[slice, slice]:
    """The index of a box's pixels."""
    left, top, right, bottom = (max(round(side), 0) for side in box)
    return slice(top, bottom), slice(left, right)


def _spread(pixels: Pixels, length: float, pick: Callable[[Pixels, Pixels], Pixels]) -> Pixels:
    """Down the columns. Each step doubles the reach."""
    reach = int(length // 2)
    pixels, covered = np.pad(pixels, ((reach, reach), (0, 0)), "edge"), 1
    while step := min(covered, 2 * reach + 1 - covered):
        pixels, covered = pick(pixels[:-step], pixels[step:]), covered + step
    return pixels
