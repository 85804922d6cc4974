"""A process learns of its parent's death from the end of stdin, which a thread reads."""

import os


def take_stdin() -> int:
    """A descriptor for stdin, which the null device then replaces.

    On Windows, loading a library such as NumPy blocks for as long as another thread is reading a pipe on descriptor 0.
    """
    descriptor, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return descriptor
