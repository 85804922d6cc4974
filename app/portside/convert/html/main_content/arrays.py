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


def ranked(keys: Array) -> Array:
    """The same number for equal keys, counting up from 0 in their sorted order."""
    ordered = np.sort(keys)
    ranks: Array = ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])].searchsorted(keys)
    return ranks


def indices(flags: Array) -> Array:
    """Where the flags are set. On arrays this small, `np.flatnonzero` is mostly overhead."""
    return flags.nonzero()[0]


def any_set(flags: Array) -> bool:
    """Three times as quick as `flags.any()`."""
    return bool(np.count_nonzero(flags))


def group_total(groups: Array, values: Array | None = None) -> Array:
    """For each entry, the sum of `values` over its group, or the size of its group."""
    totals: Array = np.bincount(groups, values)[groups]
    return totals


def opens_group(groups: Array, flags: Array) -> Array:
    """Whether an entry is the first flagged one of its group."""
    flagged = indices(flags)[::-1]
    opens = np.zeros(len(flags), dtype=bool)
    # Of equal keys, a dict keeps the last value.
    opens[list(dict(zip(groups[flagged].tolist(), flagged.tolist(), strict=True)).values())] = True
    return opens


def running_total(values: Array) -> Array:
    """The sum of the entries before each place, and last of them all."""
    sums = np.zeros(len(values) + 1)
    np.add.accumulate(values, out=sums[1:])
    return sums


def preceding(values: Array) -> Array:
    return np.concatenate([[0], values[:-1]])


def following(values: Array) -> Array:
    return np.concatenate([values[1:], [0]])


def next_flagged(flags: Array) -> Array:
    """For each place, the next flagged one after it, or else the length."""
    flagged = np.concatenate([indices(flags), [len(flags)]])
    return flagged.take(np.add.accumulate(flags, dtype=np.intp))
