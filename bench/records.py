"""How many of a listing page's records fetch_data finds, and whether their titles and URLs are right.

Run as `python -m bench.records`. It scores the default source of each page, read from the saved markup.

The labels in records.json are model-labelled, from each page's markup and reference text. A label is a CSS selector
for the titles of the page's main records, and one for their links where a title has none. Half of the hosts, chosen by
a hash, were kept out of development: read only their totals.
"""

import hashlib
import json
import re
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import turbohtml

from bench.corpora import corpus_folder, read_samples
from portside.data.datasets import parse_stored
from portside.data.extraction import Body, Capture, Limits, extract_datasets
from portside.urls import resolve

LABELS = Path(__file__).with_suffix(".json")


class Label(NamedTuple):
    title: str
    url: str | None


def is_held_out(sample):
    return bool(hashlib.sha256(sample.host.encode()).digest()[0] % 2)


def key(title):
    return "".join(re.findall(r"\w+", (title or "").casefold()))


def is_title(given, shown):
    """A title that the page shortens may be given whole."""
    return key(given).startswith(key(shown)) if shown.endswith(("...", "…")) else key(given) == key(shown)


def labelled(sample, selectors):
    """The page's records, each once."""
    tree = turbohtml.parse(sample.html)
    tree.remove("script, style, svg, template, .sr-only, .visually-hidden, .descriptor")
    labels = {}
    for title in tree.select(selectors["title"]):
        link = title.closest("a[href]") or title.select_one("a[href]")
        if "link" in selectors:
            link = _nearest(title, selectors["link"])
        url = resolve(link.attr("href"), tree.base_url(sample.url)) if link else None
        if text := " ".join(title.text.split()):
            labels.setdefault((key(text), url), Label(text, url))
    return list(labels.values())


def _nearest(title, selector):
    """The match in the title's closest ancestor that has one. A `dd` has the matches of its `dt`."""
    for node in title.ancestors:
        is_definition = isinstance(node, turbohtml.Element) and node.tag == "dd"
        holder = next(each for each in node.previous_siblings if each.text.strip()) if is_definition else node
        if found := holder.select_one(selector):
            return found
    return None


def compare(rows, labels):
    """A row stands for the label with its title and URL, else with either. A second row for one label is not real."""
    left, counts = list(labels), Counter(labelled=len(labels), given=len(rows))
    for is_exact in (True, False):
        unmatched = []
        for row in rows:
            agreement = [(is_title(row.get("title"), each.title), row.get("url") == each.url) for each in left]
            matches = (
                at
                for at, (title, url) in enumerate(agreement)
                if (title and url if is_exact else title or (url and left[at].url))
            )
            if (at := next(matches, None)) is None:
                unmatched.append(row)
            else:
                counts.update(found=1, real=1, title=int(agreement[at][0]), url=int(agreement[at][1]))
                del left[at]
        rows = unmatched
    return counts


def summary(counts):
    return (
        f"found {counts['found'] / counts['labelled']:.1%} of {counts['labelled']:,}, "
        f"real {counts['real'] / counts['given']:.1%} of {counts['given']:,}, "
        f"title {counts['title'] / counts['found']:.1%}, url {counts['url'] / counts['found']:.1%}"
    )


def default_rows(sample):
    """The records that a call without `api` would give: none if the default source is another kind."""
    source = sample.source
    found = extract_datasets([Capture([Body(source.url, source.content_type, source.body)])], Limits(10**8, 10**6))
    default = next(iter(found.sources), None)
    return parse_stored(default.stored(found.document.text)) if default and default.kind == "records" else []


if __name__ == "__main__":
    labels = json.loads(LABELS.read_text())
    samples = [sample for sample in read_samples(corpus_folder("pages")) if sample.id in labels]
    for name, half in (("Held out", True), ("Development", False)):
        pages = [each for each in samples if is_held_out(each) == half]
        scores = [compare(default_rows(each), labelled(each, labels[each.id])) for each in pages]
        print(f"{name}, {len(pages)} pages: {summary(sum(scores, Counter()))}")
        # A long page weighs no more than a short one here.
        found = fmean(each["found"] / each["labelled"] for each in scores)
        real = fmean(each["real"] / each["given"] for each in scores if each["given"])
        print(f"  mean of the pages: found {found:.1%}, real {real:.1%}")
