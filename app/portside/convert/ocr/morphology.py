"""Greyscale morphology with a rectangle. Pillow has it for squares only, and takes a hundred times as long."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from portside.convert.pdf.geometry import Box, union

Pixels = NDArray[np.uint8]


def dilate(pixels: Pixels, height: float, width: float) -> Pixels:
    """The maximum over a rectangle centred on each pixel."""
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
