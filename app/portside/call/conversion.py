"""Converts a body in the workers. The pages of a long PDF are shared among them."""

import asyncio
import time
from dataclasses import replace

from portside.convert.formats import analyse_pdf_pages, convert, convert_unless_long
from portside.convert.input import ConvertInput
from portside.convert.sniff import document_format
from portside.document.model import Document
from portside.workers.pool import SLOW_SIZE, Workers

# About a second of work, after which other calls get a turn.
BATCH_PAGES = 100


async def convert_in_workers(source: ConvertInput, workers: Workers) -> Document:
    name = document_format(source.body)
    if name != "pdf" or workers.count == 1:
        return await workers.run(convert, source, slow=bool(name) or len(source.body) > SLOW_SIZE)
    pages = await workers.run(convert_unless_long, source, slow=True)
    if isinstance(pages, Document):
        return pages
    batches: list[tuple[bytes, float]] = []
    while pages and time.time() < source.deadline and sum(filled for _, filled in batches) <= 1:
        # Each worker takes every nth page, so that they finish together and a deadline leaves no gap.
        now, pages = pages[: BATCH_PAGES * workers.count], pages[BATCH_PAGES * workers.count :]
        shares = filter(None, (now[n :: workers.count] for n in range(workers.count)))
        jobs = [asyncio.ensure_future(workers.run(analyse_pdf_pages, source, share, slow=True)) for share in shares]
        try:
            batches += await asyncio.gather(*jobs)
        finally:
            for job in jobs:
                job.cancel()
    return await workers.run(convert, replace(source, analysed=tuple(batch for batch, _ in batches)), slow=True)
