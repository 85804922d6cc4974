"""Keeps the memory of a large conversion cheap to use, and gives it back afterwards."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """Cells hold no cycles, and collecting among a million of them takes up to half of a long table's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def release_memory() -> None:
    """glibc keeps what a large text freed, for the next one, until it is asked for it."""
    gc.collect()
    if sys.platform == "linux":
        import ctypes

        # Other C libraries have no such call, and need none.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
