"""What a command shows: its result on stdout, and everything else on stderr."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from portside.call.call import Progress, no_progress

# A call that is quicker than this shows no progress at all.
_SECONDS_BEFORE_PROGRESS = 0.5
# A page must not be able to drive the terminal with escape sequences.
_CONTROLS = dict.fromkeys((*range(9), *range(14, 32), *range(127, 160)), "�")


def show(text: str) -> None:
    """Writes UTF-8 whatever the console's encoding, and leaves line ends as they are."""
    if sys.stdout.isatty():
        text = text.translate(_CONTROLS)
    ending = "\n" if text and not text.endswith("\n") else ""
    sys.stdout.buffer.write((text + ending).encode(errors="replace"))
    sys.stdout.buffer.flush()


def note(message: str) -> None:
    print(f"portside: {' '.join(message.translate(_CONTROLS).split())}", file=sys.stderr)


@asynccontextmanager
async def progress_display() -> AsyncIterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
    )
    display = progress.Progress(*columns, progress.TimeElapsedColumn(), console=Console(stderr=True), transient=True)
    task = display.add_task("Working", total=None)

    def report(message: str, done: int | None = None, total: int | None = None) -> None:
        display.update(task, description=message.translate(_CONTROLS), completed=done, total=total)

    timer = asyncio.get_running_loop().call_later(_SECONDS_BEFORE_PROGRESS, display.start)
    try:
        yield report
    finally:
        timer.cancel()
        if display.live.is_started:
            display.stop()
