"""How often `query` answers a question about a real manual, given the right page, through the running service.

Run as `python -m bench.answers [MODEL]`. CORPORA_DIR names the folder that holds `sites/`, and MANUALS_DIR the one in
which each Debian package is unpacked under its name. With a model, passages are also ranked by meaning.
"""

import json
import os
import re
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from tests.support.origin import Origin
from tests.support.service import LOOPBACK_ONLY, Service

LIMITS = (1000, 2000, 4000)


def letters(text):
    """The data set's own comparison."""
    return re.sub(r"[\W_]+", "", re.sub(r"\]\((?:[^()\s]|\([^()]*\))*\)", "", text).casefold())


def questions(folder, manuals):
    data = json.loads((folder / "questions.json").read_text(encoding="utf-8"))
    for question in data["questions"]:
        site = data["sites"][question["site"]]
        yield question, manuals / site["package"] / site["root"] / question["page"]


def main(model=""):
    folder, manuals = Path(os.environ.get("CORPORA_DIR", "corpora")), Path(os.environ.get("MANUALS_DIR", "manuals"))
    hits, late = defaultdict(lambda: defaultdict(list)), 0
    settings = LOOPBACK_ONLY | ({"PORTSIDE_SEMANTIC__MODEL": model} if model else {})
    seconds = []
    with Service(settings) as service, Origin() as origin:
        for question, page in questions(folder / "sites", manuals):
            url = origin.serve(f"/{question['site']}/{question['page']}", page.read_bytes(), "text/html")
            # The page is converted and indexed first, so that only the query is timed.
            service.call("fetch", url=url, find="e", links=False)
            for limit in LIMITS:
                started = time.monotonic()
                entry = service.call("fetch", url=url, query=question["question"], limit=limit, links=False)
                seconds += [time.monotonic() - started] * (limit == LIMITS[0])
                late += any("by words alone" in warning for warning in entry["warnings"])
                content = letters(entry["content"]) if entry["passages"] else ""
                is_hit = any(letters(answer) in content for answer in question["answers"])
                for name in (question["site"], "English" if question["question"].isascii() else "not English", "all"):
                    hits[name][limit].append(is_hit)
    print(f"{'Answer inside':16}{'questions':>10}" + "".join(f"{limit:>8,}" for limit in LIMITS))
    for name, by_limit in sorted(hits.items(), key=lambda row: len(row[1][LIMITS[0]])):
        rates = "".join(f"{mean(by_limit[limit]):8.1%}" for limit in LIMITS)
        print(f"{name:16}{len(by_limit[LIMITS[0]]):10}{rates}")
    print(f"A first query takes {median(seconds):.3f} s (median) and at most {max(seconds):.3f} s.", end=" ")
    print(f"{late} fell back to words alone." if model else "")


if __name__ == "__main__":
    main(*sys.argv[1:])
