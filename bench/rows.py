"""How fetch_data's time and memory grow with a table's rows, and its second call beside its first.

Run as `python -m bench.rows [ROWS]`. The files are generated, and served on loopback.
"""

import csv
import io
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

import openpyxl
import psutil

from tests.support.documents import saved
from tests.support.origin import Origin
from tests.support.service import LOOPBACK_ONLY, Service

QUESTION = {"fields": ["[].Boat"], "where": ["[].Quay = north", "[].Tons > 9"], "sort": "-[].Tons", "maxItems": 5}
QUAYS = ("north", "east", "south", "west")


def rows(count):
    yield ["Boat", "Quay", "Tons", "Fee", "Built"]
    for n in range(count):
        yield [
            f"Boat {n}",
            QUAYS[n % 4],
            10 + n * 7919 % count,
            f"£{n * 1.5:,.2f}",
            f"{1950 + n % 70}-03-{n % 28 + 1:02}",
        ]


def as_csv(count):
    text = io.StringIO()
    csv.writer(text).writerows(rows(count))
    return text.getvalue().encode()


def as_xlsx(count):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Fleet")
    for row in rows(count):
        sheet.append(row)
    return saved(book.save)


def measured(service, **args):
    """The entry, its seconds, and the most memory that the service and its workers held meanwhile."""
    root, peak, start = psutil.Process(service.process.pid), 0, time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(service.call, "fetch_data", timeoutMs=120_000, **QUESTION, **args)
        while True:
            peak = max(peak, sum(each.memory_info().rss for each in (root, *root.children(recursive=True))))
            if wait([call], timeout=0.02).done:
                return call.result(), time.perf_counter() - start, peak / 2**20


def compare(origin, make, most):
    results = []
    for count in (most // 10, most):
        small, large = (origin.serve(f"/{n}", make(n), "application/octet-stream") for n in (8, count))
        with Service(LOOPBACK_ONLY) as service:
            warm = measured(service, url=small)[2]
            entry, first, peak = measured(service, url=large)
            again, second, later_peak = measured(service, cacheId=entry["cacheId"])
        assert entry["tables"] == again["tables"] and entry["tables"][0]["total"] == count // 4
        results.append((first, max(peak, later_peak) - warm))
        print(f"{make.__name__[3:]}, {count:,} rows: {first:.2f} s, by id {second:.2f} s, +{results[-1][1]:.0f} MiB")
    (few_seconds, few_mib), (seconds, mib) = results
    print(f"  ten times the rows: time x{seconds / few_seconds:.1f}, memory x{mib / max(few_mib, 1):.1f}")


if __name__ == "__main__":
    with Origin() as origin:
        for make in (as_csv, as_xlsx):
            compare(origin, make, int(sys.argv[1]) if sys.argv[1:] else 100_000)
