"""Small operations on arrays with one entry for each block or element."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def numbered(keys: Iterable[Hashable]) -> Array:
    """The same number for equal keys, counting up from 0 in order of first appearance."""
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, keys), np.intp)


def group_total(groups: Array, values: Array | None = None) -> Array:
    """For each entry, the sum of `values` over its group, or the size of its group."""
    totals: Array = np.bincount(groups, values)[groups]
    return totals


def opens_group(groups: Array, flags: Array) -> Array:
    """Whether an entry is the first flagged one of its group."""
    places = np.arange(len(flags))
    firsts = np.full(groups.max() + 1, len(flags))
    np.minimum.at(firsts, groups[flags], places[flags])
    opens: Array = firsts[groups] == places
    return opens


def running_total(values: Array) -> Array:
    """The sum of the entries before each place, and last of them all."""
    sums = np.zeros(len(values) + 1)
    values.cumsum(out=sums[1:])
    return sums


def preceding(values: Array) -> Array:
    return np.concatenate([[0], values[:-1]])


def following(values: Array) -> Array:
    return np.concatenate([values[1:], [0]])


def next_flagged(flags: Array) -> Array:
    """For each place, the next flagged one after it, or else the length."""
    places = np.append(np.where(flags, np.arange(len(flags)), len(flags))[1:], len(flags))
    return np.minimum.accumulate(places[::-1])[::-1]
