"""How often `query` answers a question about a real manual, given the right page, through the running service.

Run as `python -m bench.answers [MODEL [TIMEOUT_MS]]`. CORPORA_DIR names the folder that holds `sites/`, and MANUALS_DIR
the one in which each Debian package is unpacked under its name. With a model, passages are also ranked by meaning.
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

LIMITS = (1000, 4000)
SETS = {
    "sites": Path(os.environ.get("CORPORA_DIR", "corpora")) / "sites" / "questions.json",
    "more": Path(__file__).with_name("more_questions.json"),
}


def letters(text):
    """The data set's own comparison."""
    return re.sub(r"[\W_]+", "", re.sub(r"\]\((?:[^()\s]|\([^()]*\))*\)", "", text).casefold())


def questions():
    """Each with the name of its set and language, and its page."""
    for name, file in SETS.items():
        data = json.loads(file.read_text(encoding="utf-8"))
        for question in data["questions"]:
            site = data["sites"][question["site"]]
            page = Path(os.environ.get("MANUALS_DIR", "manuals"), site["package"], site["root"], question["page"])
            if not page.is_file():
                raise SystemExit(f"There is no {page}. Unpack {site['package']} there, or set MANUALS_DIR.")
            yield f"{name}, {'English' if question['question'].isascii() else 'Chinese'}", question, page


def main(model="", timeout_ms="500"):
    hits, seconds, late = defaultdict(lambda: defaultdict(list)), [], 0
    settings = LOOPBACK_ONLY | {"PORTSIDE_SEMANTIC__MODEL": model, "PORTSIDE_SEMANTIC__TIMEOUT_MS": timeout_ms}
    with Service(settings) as service, Origin() as origin:
        # This waits for the model to load.
        service.call("doctor")
        for name, question, page in questions():
            url = origin.serve(f"/{question['site']}/{question['page']}", page.read_bytes(), "text/html")
            # The page is converted and indexed first, so that only the query is timed.
            cache_id = service.call("fetch", url=url, find="e", limit=1, links=False)["cacheId"]
            for limit in LIMITS:
                started = time.monotonic()
                entry = service.call("fetch", cacheId=cache_id, query=question["question"], limit=limit, links=False)
                seconds += [time.monotonic() - started] * (limit == LIMITS[0])
                late += any("by words alone" in warning for warning in entry["warnings"])
                content = letters(entry["content"]) if entry["passages"] else ""
                hits[name][limit].append(any(letters(answer) in content for answer in question["answers"]))
    print(f"{'Answer inside':16}{'questions':>10}" + "".join(f"{limit:>8,}" for limit in LIMITS))
    for name, by_limit in hits.items():
        print(f"{name:16}{len(by_limit[LIMITS[0]]):10}" + "".join(f"{mean(by_limit[limit]):8.1%}" for limit in LIMITS))
    print(f"A query takes {median(seconds):.3f} s (median) and at most {max(seconds):.3f} s.", end=" ")
    print(f"{late} fell back to words alone." if model else "")


if __name__ == "__main__":
    main(*sys.argv[1:])
