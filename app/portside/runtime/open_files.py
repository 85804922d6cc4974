"""The system's limit on open files. On macOS it starts at 256, and a call needs a socket in and a socket out."""

import sys
from contextlib import suppress

# The most that every version of macOS allows.
_WANTED = 10_240
# For the pipes to workers and browsers, and for the connections that are kept alive.
_RESERVED = 96
_MIN_CALLS = 8


def calls_that_fit(max_calls: int) -> int:
    """Raises the soft limit as far as the system allows, and returns how many calls can then run at once."""
    if sys.platform == "win32":
        return _WANTED
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return _WANTED
    with suppress(ValueError, OSError):
        wanted = max(soft, _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED))
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        soft = wanted
    # A call that waits holds its caller's socket all the same.
    return max(soft - max_calls - _RESERVED, _MIN_CALLS)
