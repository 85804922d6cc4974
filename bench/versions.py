"""This checkout beside another install of Portside: `python -m bench.versions OTHER/bin/portside [--texts]`."""

import argparse
import asyncio
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from bench import harness
from bench.corpora import corpus_folder, load_news, read_samples
from bench.harness import Connection

PASSES = 6
DOCUMENTS = {".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub"}


async def whole_text(connection: Connection, url: str) -> str:
    entry = await connection.call("fetch", url=url, fresh=True, backend="direct", timeoutMs=120_000)
    text: str = entry["content"]
    while (part := entry.get("cacheSlice")) and part["more"]:
        entry = await connection.call("fetch", cacheId=entry["cacheId"], offset=part["end"], limit=20_000)
        text += entry["content"]
    return text


async def compare_times(sides: list[Connection], origin: str) -> None:
    urls = [f"{origin}/news/{sample.id}" for sample in load_news()]
    for name, options in (("A fetch", {"fresh": True}), ("A query", {"fresh": True, "query": "who said what"})):
        ratios = []
        for turn, url in enumerate(urls * (PASSES + 1)):
            seconds = {}
            for side in (0, 1) if turn % 2 else (1, 0):
                started = time.perf_counter()
                await sides[side].call("fetch", url=url, backend="direct", **options)
                seconds[side] = time.perf_counter() - started
            ratios.append(seconds[0] / seconds[1])
        # The first pass warms the workers.
        print(f"{name}, this / other, median of {len(urls) * PASSES}: {median(ratios[len(urls) :]):.3f}")


def lay_out(folder: Path) -> None:
    for name in ("pages", "news"):
        for number, sample in enumerate(read_samples(corpus_folder(name))):
            (folder / f"{name}-{number}.html").write_bytes(b"\xef\xbb\xbf" + sample.source.body)
    for path in (*corpus_folder("documents").rglob("*"), *corpus_folder("tables").glob("*")):
        if path.suffix in DOCUMENTS:
            (folder / path.name).symlink_to(path.resolve())


async def compare_texts(sides: list[Connection], origin: str, folder: Path) -> None:
    names, differing = sorted(path.name for path in folder.iterdir()), []
    for name in names:
        ours, theirs = await asyncio.gather(*(whole_text(side, f"{origin}/file/{name}") for side in sides))
        differing += [name] if ours != theirs else []
    print(f"{len(differing)} of {len(names)} files differ", *differing)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other")
    parser.add_argument("--texts", action="store_true", help="compare the texts of the data sets, not the times")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        if options.texts:
            lay_out(Path(folder))
        origin = stack.enter_context(harness.origin("--news", "--folder", folder))
        ports = [stack.enter_context(harness.portside(command))[1] for command in (harness.PORTSIDE, options.other)]
        sides = [stack.enter_context(closing(Connection(port))) for port in ports]
        await (compare_texts(sides, origin, Path(folder)) if options.texts else compare_times(sides, origin))


if __name__ == "__main__":
    harness.isolate()
    asyncio.run(main())
