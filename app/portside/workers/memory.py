"""Giving freed memory back to the system."""

import gc
import sys


def release_memory() -> None:
    """glibc keeps what a large text freed, for the next one, until it is asked for it."""
    gc.collect()
    if sys.platform == "linux":
        import ctypes

        # Other C libraries have no such call, and need none.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
