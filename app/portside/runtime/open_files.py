"""The system's limit on open files. On macOS it starts at 256, and a call needs a socket in and a socket out."""

import sys
from contextlib import suppress

# The most that every version of macOS allows.
_WANTED = 10_240
# For the pipes to workers and browsers, and for the connections that are kept alive.
_RESERVED = 96
_MIN_CALLS = 8


def raise_open_files_limit() -> None:
    if sys.platform != "win32":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
        with suppress(ValueError, OSError):
            if wanted > _limit():
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def calls_that_fit(max_calls: int) -> int:
    """How many can run at once. A call that waits holds its caller's socket all the same."""
    return max(_limit() - max_calls - _RESERVED, _MIN_CALLS)


def _limit() -> int:
    if sys.platform == "win32":
        return _WANTED
    import resource

    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _WANTED if soft == resource.RLIM_INFINITY else soft
