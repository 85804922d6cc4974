"""How fetch_data's time and memory grow with a table's rows, and its second call beside its first.

Run as `python -m bench.rows [ROWS] [--beside OTHER/bin/portside]`. The files are generated, and served on loopback.
"""

import argparse
import csv
import io
import time
from concurrent.futures import ThreadPoolExecutor, wait
from statistics import median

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


def cpu_seconds(service):
    root = psutil.Process(service.process.pid)
    return sum(sum(each.cpu_times()[:4]) for each in (root, *root.children(recursive=True)))


def beside(origin, make, count, other, rounds):
    """This checkout's time over another install's, for each kind of column."""
    body = make(count)
    with Service(LOOPBACK_ONLY) as ours, Service(LOOPBACK_ONLY, (other, "server")) as theirs:
        for service in (ours, theirs):
            service.call("fetch_data", url=origin.serve("/warm", make(8), "application/octet-stream"), **QUESTION)
        for column in ("Tons", "Fee", "Built"):
            ratios = []
            for turn in range(rounds):
                url, costs = origin.serve(f"/{column}/{turn}", body, "application/octet-stream"), {}
                for service in (ours, theirs) if turn % 2 else (theirs, ours):
                    wall, cpu = time.perf_counter(), cpu_seconds(service)
                    entry = service.call("fetch_data", url=url, timeoutMs=120_000, **QUESTION | {"sort": f"-{column}"})
                    costs[service] = (time.perf_counter() - wall, cpu_seconds(service) - cpu, entry["tables"])
                assert costs[ours][2] == costs[theirs][2]
                ratios.append([costs[ours][at] / costs[theirs][at] for at in (0, 1)])
            wall, cpu = map(median, zip(*ratios, strict=True))
            print(f"{make.__name__[3:]} by {column}, this / other, median of {rounds}: time {wall:.2f}, CPU {cpu:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=100_000)
    parser.add_argument("--beside", metavar="OTHER/bin/portside", help="compare with another install")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with Origin() as origin:
        for make in (as_csv, as_xlsx):
            if args.beside:
                beside(origin, make, args.rows, args.beside, args.rounds)
            else:
                compare(origin, make, args.rows)
