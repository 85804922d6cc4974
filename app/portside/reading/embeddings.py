"""The similarity of texts to a query, by the embedding model that `semantic.model` names."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress

from portside.api.errors import PortsideError, TimedOutError
from portside.api.lenient import well_formed
from portside.call.call import Call
from portside.call.shared import Shared
from portside.reading.model_files import find_model
from portside.workers.pool import Workers

# The rest of the time is for finishing the current text and returning.
_COMPUTE_SHARE = 0.85
# With fewer texts compared than this, the model counts as late.
_MIN_TEXTS = 16
_MAX_CHARS = 400


class EmbeddingModel:
    """One worker, which keeps the model loaded. A late job is left to end, since cancelling it would end the worker."""

    def __init__(self, shared: Shared) -> None:
        self._workers = Workers(1, shared.settings_store.environ)
        self._lock = asyncio.Lock()
        self._jobs: set[asyncio.Task[list[float] | None]] = set()

    def start(
        self, model: str, query: str = "", texts: Sequence[str] = (), deadline: float = math.inf
    ) -> asyncio.Task[list[float] | None]:
        """With no texts, it only loads the model."""
        job = asyncio.create_task(self._compare(model, query, texts, deadline))
        self._jobs.add(job)
        job.add_done_callback(self._forget)
        return job

    async def aclose(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
        await self._workers.aclose()

    async def _compare(self, model: str, query: str, texts: Sequence[str], deadline: float) -> list[float] | None:
        files = find_model(model)
        from portside.reading.encoder import compare

        async with self._lock:
            return await self._workers.run(compare, files, query, texts, deadline)

    def _forget(self, job: asyncio.Task[list[float] | None]) -> None:
        self._jobs.discard(job)
        # Nobody may be waiting for its error any more.
        with suppress(asyncio.CancelledError):
            job.exception()


async def similarity(call: Call, query: str, texts: Sequence[str]) -> list[float] | None:
    """A cosine for each text: under 0.2 is unrelated, and over 0.5 is close.

    Put the likeliest texts first, because the list ends where the time did. It is None when no model is set or the
    model does not know the query's script and, with a warning on the call, when the model is missing or late.
    """
    if not (call.settings.semantic.model and texts):
        return None
    try:
        return await _similarity_by_deadline(call, query, texts)
    except PortsideError as error:
        if (warning := f"This is ranked by words alone. {error}") not in call.warnings:
            call.warnings.append(warning)
        return None


async def _similarity_by_deadline(call: Call, query: str, texts: Sequence[str]) -> list[float] | None:
    settings, model = call.settings.semantic, call.shared.part(EmbeddingModel)
    if call.whole_text:
        # A command has no later call that could find the model loaded.
        await asyncio.wait([model.start(settings.model)], timeout=call.seconds_left() / 2)
    seconds = min(settings.timeout_ms / 1000, call.seconds_left() / 2)
    query, *texts = (well_formed(text[:_MAX_CHARS]) for text in (query, *texts))
    job = model.start(settings.model, query, texts, time.time() + seconds * _COMPUTE_SHARE)
    await asyncio.wait([job], timeout=seconds)
    if job.done() and ((found := job.result()) is None or len(found) >= min(len(texts), _MIN_TEXTS)):
        return found
    raise TimedOutError("The model was loading or busy. If that is often so, raise semantic.timeout_ms.")
