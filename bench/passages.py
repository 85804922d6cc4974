"""How often `query` returns the answer, beside two baselines, and what a repeated query costs.

Run as `python -m bench.passages`, with CORPORA_DIR naming the folder that holds `questions/`.
"""

import gzip
import json
import math
import os
import pickle
import re
import time
from collections import Counter
from pathlib import Path
from statistics import mean, median

from portside.document.parse import parse
from portside.reading.answers import passages_across
from portside.reading.index import build_index

LIMITS = (1000, 2000, 4000)
LONG_TEXT = 3_000_000


def load_documents(folder):
    with gzip.open(folder / "questions.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def first_characters(text):
    return lambda query, limit: [(0, limit)]


def plain_bm25(text):
    """Paragraphs between blank lines, lower-cased words, k1 1.2, b 0.75, best first, the last cut to fit."""
    spans = [found.span() for found in re.finditer(r"(?:[^\n]|\n(?!\n))+", text)]
    spans = [(start + (text[start] == "\n"), end) for start, end in spans]
    bags = [Counter(re.findall(r"\w+", text[start:end].lower())) for start, end in spans]
    lengths = [bag.total() for bag in bags]
    average = mean(lengths)
    holders = Counter(word for bag in bags for word in bag)

    def find(query, limit):
        words = set(re.findall(r"\w+", query.lower()))
        rarity = {word: math.log(1 + (len(bags) - holders[word] + 0.5) / (holders[word] + 0.5)) for word in words}

        def score(at):
            damping = 1.2 * (0.25 + 0.75 * lengths[at] / average)
            return sum(rarity[word] * bags[at][word] / (bags[at][word] + damping) for word in words & bags[at].keys())

        ranges = []
        for at in sorted(range(len(spans)), key=score, reverse=True):
            start, end = spans[at]
            ranges.append((start, min(end, start + limit)))
            limit -= end - start
            if limit <= 0:
                break
        return ranges

    return find


def portside(text):
    index = build_index(parse(text))
    return lambda query, limit: [
        (found.start, found.end) for found in passages_across([(index, text)], query, limit)[0][0]
    ]


def replies(method, documents, limit):
    """For each question: whether one returned range holds a whole answer at its own position, and the ranges."""
    for document in documents:
        find = method(document["markdown"])
        for question in document["questions"]:
            ranges = find(question["q"], limit)
            yield any(low <= start and end <= high for start, end in question["spans"] for low, high in ranges), ranges


def hit_rate(method, documents, limit):
    return mean(hit for hit, _ in replies(method, documents, limit))


def joined(documents):
    text, questions = "", []
    for document in documents:
        for question in document["questions"]:
            spans = [(start + len(text), end + len(text)) for start, end in question["spans"]]
            questions.append({"q": question["q"], "spans": spans})
        text += document["markdown"] + "\n\n"
    return {"markdown": text, "questions": questions}


def cpu_ms(function, *arguments):
    started = time.process_time()
    result = function(*arguments)
    return (time.process_time() - started) * 1000, result


def report_hits(documents):
    print(f"{'Answer inside':44}" + "".join(f"{limit:>8,}" for limit in LIMITS))
    sets = {"all": documents, "joined into one": [joined(documents)]}
    for source in sorted({document["source"] for document in documents}):
        sets[source] = [document for document in documents if document["source"] == source]
    for name, chosen in sets.items():
        for method in (first_characters, plain_bm25, portside):
            rates = "".join(f"{hit_rate(method, chosen, limit):8.1%}" for limit in LIMITS)
            print(f"{name:24}{method.__name__:20}{rates}")
    for limit in LIMITS:
        hits, found = zip(*replies(portside, documents, limit), strict=True)
        changes = Counter(
            ours - theirs for ours, (theirs, _) in zip(hits, replies(plain_bm25, documents, limit), strict=True)
        )
        print(f"Limit {limit:,}: against plain BM25, {changes[1]} questions won and {changes[-1]} lost;", end=" ")
        size = mean(sum(end - start for start, end in ranges) for ranges in found)
        print(f"a reply averages {size:,.0f} characters in {mean(map(len, found)):.1f} passages")


def report_cost(documents):
    whole = joined(documents)
    text = (whole["markdown"] * math.ceil(LONG_TEXT / len(whole["markdown"])))[:LONG_TEXT]
    tenth, _ = cpu_ms(build_index, parse(text[: LONG_TEXT // 10]))
    build, index = cpu_ms(build_index, parse(text))
    load, _ = cpu_ms(pickle.loads, pickle.dumps(index))
    costs = [cpu_ms(passages_across, [(index, text)], question["q"], 4000)[0] for question in whole["questions"]]
    endless, _ = cpu_ms(passages_across, [(index, text)], text, 4000)
    first = build + costs[0]
    print(f"\n{LONG_TEXT:,} characters, in CPU time")
    print(f"Index: {build:.0f} ms ({build / tenth:.1f} times that of a tenth of the text), {index.weight / 1e6:.1f} MB")
    print(f"Unpickling it: {load:.1f} ms")
    for name, cost in (("median", median(costs)), ("slowest", max(costs)), ("the text itself as the query", endless)):
        print(f"Repeated query, {name}: {cost:.1f} ms, {cost / first:.1%} of the first")


if __name__ == "__main__":
    questions = load_documents(Path(os.environ.get("CORPORA_DIR", "corpora")) / "questions")
    report_hits(questions)
    report_cost(questions)
