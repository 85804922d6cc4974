"""Calls one PDFium function for many characters or objects, and gathers the results in an array.

PDFium has no bulk interface, and a page may draw each of its letters as an object. A ctypes call takes a third of its
usual time when it has no argument types to check and no Python code runs between calls. So an argument here must be an
`int` for a C int, or come from `pointers` or `pointer` for a pointer.
"""

import ctypes
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Output parameters point into this buffer, which has a row for each call of a batch.
_ROWS, _ROW_BYTES = 1024, 32
_buffer = (ctypes.c_double * (_ROWS * _ROW_BYTES // 8))()


def pointers(addresses: Iterable[int]) -> list[Any]:
    return list(map(ctypes.c_void_p.from_param, addresses))


def pointer(handle: Any) -> Iterator[Any]:
    """One of pypdfium2's raw handles, as the same argument for every call."""
    return repeat(ctypes.c_void_p.from_param(ctypes.cast(handle, ctypes.c_void_p).value))


def ints(function: Any, *arguments: Iterable[Any]) -> list[int]:
    return list(map(_unchecked(function, ctypes.c_int), *arguments))


def addresses(function: Any, *arguments: Iterable[Any]) -> list[int]:
    """The handles that the function returns, with 0 for none."""
    return list(map(_unchecked(function, ctypes.c_size_t), *arguments))


def outputs(
    function: Any, count: int, *arguments: Iterable[Any], parameters: int = 1, dtype: type = np.float32
) -> Floats:
    """A row for each of `count` calls: the fields of one output struct, or several output `parameters`, then zeros."""
    view: NDArray[Any] = np.frombuffer(memoryview(_buffer), dtype).reshape(_ROWS, -1)[:, :6]
    call, columns = _unchecked(function, None), [_column(n * view.itemsize) for n in range(parameters)]
    remaining, results = [iter(each) for each in arguments], np.empty((count, view.shape[1]))
    for start in range(0, count, _ROWS):
        rows = min(count - start, _ROWS)
        view[:rows] = 0
        deque(map(call, *(islice(each, rows) for each in remaining), *columns), maxlen=0)
        results[start : start + rows] = view[:rows]
    return np.nan_to_num(results, copy=False, posinf=0, neginf=0) if not np.isfinite(results).all() else results


@cache
def _column(offset: int) -> list[Any]:
    return [ctypes.byref(_buffer, row * _ROW_BYTES + offset) for row in range(_ROWS)]


def _unchecked(function: Any, result: Any) -> Any:
    return _function_at(ctypes.c_void_p.from_buffer(function).value, result)


@cache
def _function_at(address: int, result: Any) -> Any:
    function: Any = ctypes.PYFUNCTYPE(result)(address)
    function.argtypes = None
    return function
