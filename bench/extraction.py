"""CPU time to turn a saved page into Markdown, against trafilatura in the same run.

CORPORA_DIR=... python -m bench.extraction PYTHON

PYTHON is an interpreter that has trafilatura. On Linux it runs without a network, under `unshare -n`.
"""

import argparse
import json
import subprocess
import sys
import time
from statistics import fmean, median

from bench.corpora import Sample, load_news, load_pages, news_score, pages_score, strip_markdown
from portside.convert.html.main_content import keep_main_content
from portside.convert.html.page import finish, prepare

PEER = """
import json, sys, time, trafilatura
for html, url, comments in map(json.loads, sys.stdin):
    body = html.encode(errors="replace")
    start = time.process_time()
    text = trafilatura.extract(body, url=url or None, output_format="markdown", include_comments=comments)
    print(json.dumps([text or "", time.process_time() - start]), flush=True)
"""


def time_ours(sample: Sample) -> tuple[float, float]:
    """Seconds for the whole conversion, and for choosing the main content alone."""
    source = sample.source
    start = time.process_time()
    page = prepare(source)
    prepared = time.process_time()
    keep_main_content(page.body, page.metadata.title)
    pruned = time.process_time()
    finish(page)
    return time.process_time() - start, pruned - prepared


def ask_peer(peer: subprocess.Popen[str], sample: Sample) -> tuple[str, float]:
    # A news reference never has the readers' comments, where a thread is nothing else.
    print(json.dumps([sample.html, sample.url, sample.type != "news"]), file=peer.stdin, flush=True)
    if not (reply := peer.stdout.readline()):
        raise SystemExit("The peer stopped. Check that its interpreter can import trafilatura.")
    return json.loads(reply)


def compare(name: str, samples: list[Sample], metric, peer: subprocess.Popen[str]) -> None:
    time_ours(samples[0])
    ask_peer(peer, samples[0])
    # Page by page, so that a change in the machine's load falls on both alike.
    rows = [(*time_ours(sample), *ask_peer(peer, sample)) for sample in samples]
    whole, choosing, texts, theirs = zip(*rows, strict=True)
    print(f"{name}: {len(samples)} pages")
    for label, seconds in (("Portside", whole), ("  of which main content", choosing), ("trafilatura", theirs)):
        print(f"  {label:24} mean {fmean(seconds) * 1000:6.1f} ms, median {median(seconds) * 1000:6.1f} ms")
    print(f"  ratio of means {fmean(whole) / fmean(theirs):.3f}, of medians {median(whole) / median(theirs):.3f}")
    score = metric((strip_markdown(text), sample.text) for text, sample in zip(texts, samples, strict=True))
    print(f"  trafilatura's F1 {score.f1:.4f} (ours is cross-validated by bench.train)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", help="an interpreter that has trafilatura")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use only every Nth page of the pages set")
    options = parser.parse_args()
    command = [*(["unshare", "-n"] if sys.platform == "linux" else []), options.python, "-W", "ignore", "-c", PEER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        compare("news", load_news(), news_score, peer)
        compare("pages", load_pages()[:: options.every], pages_score, peer)


if __name__ == "__main__":
    main()
