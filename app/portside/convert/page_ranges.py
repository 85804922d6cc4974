"""Sets of page numbers, as callers name them."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from portside.api.errors import NotFoundError


def select_pages(pages: Sequence[range], total: int) -> list[int]:
    """In order. A range may end past the last page, but not start."""
    if (latest := max(each.start for each in pages)) > total:
        raise NotFoundError(f"There is no page {latest}: the last is page {total}. Ask for what there is.")
    return [number for number in range(1, total + 1) if any(number in each for each in pages)]


def format_ranges(numbers: Iterable[int]) -> str:
    """Such as "2-4, 9"."""
    stretches = ([n for _, n in group] for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{pages[0]}-{pages[-1]}" if len(pages) > 1 else str(pages[0]) for pages in stretches)


def pages_are(numbers: Sequence[int]) -> str:
    """Such as "Pages 2-4, 9 are"."""
    return f"Pages {format_ranges(numbers)} are" if len(numbers) > 1 else f"Page {format_ranges(numbers)} is"
