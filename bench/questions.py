"""Questions about real manuals, asked alone, with terms, and with another question's terms."""

import json
import mimetypes
import os
import re
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from urllib.parse import unquote

from bench.answers import letters
from bench.corpora import corpus_folder
from tests.support.origin import Origin

LIMIT = 4000
MODES = ("alone", "terms", "wrong")
# Wrong terms are those of the question so many further on, about the same manual.
WRONG_STEP = 7


class Everywhere(dict):
    """Routes that give every path to one handler."""

    def __init__(self, handler):
        self.handler = handler

    def get(self, path, default=None):
        return self.handler


@contextmanager
def serving(handler):
    with Origin() as origin:
        origin.routes = Everywhere(handler)
        yield origin


def files_of(site, *, for_peer=False):
    """A cache must ask again for each use of a file, so requests can be counted while conversions are reused."""
    root = Path(os.environ.get("MANUALS_DIR", "manuals")) / site["package"] / site["root"]
    if not root.is_dir():
        raise SystemExit(f"There is no manual at {root}. Unpack {site['package']} there, or set MANUALS_DIR.")

    def handler(exchange):
        file = root / unquote(exchange.seen.path).lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        headers = {"ETag": '"1"', "Cache-Control": "no-cache"}
        if exchange.headers["If-None-Match"]:
            return exchange.reply(status=304, headers=headers)
        if file.is_file():
            # Crawl4AI refuses a page that opens with an XML declaration, as two of the manuals do.
            body = re.sub(rb"\A<\?xml[^>]*>", b"", file.read_bytes()) if for_peer else file.read_bytes()
            return exchange.reply(body, mimetypes.guess_type(file)[0] or "application/octet-stream", 200, headers)
        return exchange.reply("Not found", status=404)

    return handler


def add_options(parser):
    parser.add_argument("--questions", type=Path, help="another set than everyday.json, such as bench/more_sites.json")
    parser.add_argument("--sites", nargs="+", metavar="NAME", help="only these manuals")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--model", help="rank passages by meaning too")


def load(options):
    """The manuals by name, and the questions. Each has its terms by mode, and `groups` under which it is reported."""
    data = json.loads((options.questions or corpus_folder("sites") / "everyday.json").read_text(encoding="utf-8"))
    guesses = json.loads(Path(__file__).with_name("everyday_terms.json").read_text(encoding="utf-8"))
    for at, question in enumerate(data["questions"]):
        question["terms"] = {"alone": None} | ({} if options.questions else {"terms": guesses["terms"][at]})
    for name in data["sites"]:
        own = [question for question in data["questions"] if question["site"] == name]
        for at, question in enumerate(own):
            part = "held out" if name in guesses["held_out"] else "development"
            question["groups"] = ["all", name] + ([] if options.questions else [part, question["kind"]])
            if "terms" in question["terms"]:
                question["terms"]["wrong"] = own[(at + WRONG_STEP) % len(own)]["terms"]["terms"]
    questions = [each for each in data["questions"] if each["site"] in (options.sites or data["sites"])]
    for question in questions:
        question["terms"] = {mode: terms for mode, terms in question["terms"].items() if mode in options.modes}
    questions = questions[:: options.every]
    return {question["site"]: data["sites"][question["site"]] for question in questions}, questions


def is_answered(question, text):
    return any(letters(answer) in letters(text) for answer in question["answers"])


def is_weak(entry):
    return any(warning.startswith(("The match is weak", "No passage")) for warning in entry["warnings"])


def report(outcomes):
    """Each outcome is a question, a mode, whether it was answered, and the entry."""
    table = defaultdict(lambda: defaultdict(list))
    for question, mode, hit, _ in outcomes:
        for group in question["groups"]:
            table[group][mode].append(hit)
    print(f"{f'Answer in {LIMIT:,} characters':32}" + "".join(f"{mode:>8}" for mode in table["all"]) + "  questions")
    for group, by_mode in sorted(table.items()):
        rates = "".join(f"{mean(hits):8.1%}" for hits in by_mode.values())
        print(f"{group:32}{rates}{len(next(iter(by_mode.values()))):11}")
    claims = {"called weak": is_weak, 'stopped as "answered"': lambda entry: entry.get("stopped") == "answered"}
    for name, is_claimed in claims.items():
        for mode in table["all"]:
            if hits := [hit for _, each, hit, entry in outcomes if each == mode and is_claimed(entry)]:
                print(f"{mode}: {sum(hits)} of the {len(hits)} replies that were {name} hold the answer")
