"""Converts a body in the workers. The pages of a long PDF are shared among them."""

import asyncio
import math
import time
from collections.abc import Iterator
from dataclasses import replace

from portside.convert.formats import analyse_pdf_pages, convert, convert_unless_long
from portside.convert.input import ConvertInput
from portside.convert.sniff import document_format
from portside.document.model import Document
from portside.workers.pool import RECYCLE_SIZE, SLOW_SIZE, Workers

# Fewer pages are not worth opening the file for. More would keep other calls waiting for over a second.
MIN_BATCH, MAX_BATCH = 4, 60
# A batch is this much of a worker's share of the pages that are left.
BATCH_SHARE = 0.75


async def convert_in_workers(source: ConvertInput, workers: Workers) -> Document:
    name = document_format(source.body)
    if name != "pdf" or workers.count == 1:
        return await workers.run(convert, source, slow=bool(name) or len(source.body) > SLOW_SIZE)
    pages = await workers.run(convert_unless_long, source, slow=True)
    if isinstance(pages, Document):
        return pages
    # A large file costs a new worker for each batch.
    smallest = math.ceil(len(pages) / workers.count) if len(source.body) > RECYCLE_SIZE else MIN_BATCH
    batches, done = _batches(pages, workers.count, smallest), list[tuple[bytes, float]]()

    async def work() -> None:
        while time.time() < source.deadline and sum(filled for _, filled in done) <= 1 and (batch := next(batches, [])):
            done.append(await workers.run(analyse_pdf_pages, source, batch, slow=True))

    jobs = [asyncio.create_task(work()) for _ in range(workers.count)]
    try:
        await asyncio.gather(*jobs)
    finally:
        for job in jobs:
            job.cancel()
    return await workers.run(convert, replace(source, analysed=tuple(layouts for layouts, _ in done)), slow=True)


def _batches(pages: list[int], workers: int, smallest: int) -> Iterator[list[int]]:
    """They shrink towards the end, so that the workers finish together however the pages differ."""
    while pages:
        size = min(max(int(BATCH_SHARE * len(pages) / workers), smallest), MAX_BATCH)
        yield pages[:size]
        pages = pages[size:]
