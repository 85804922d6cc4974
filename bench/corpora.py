"""The labelled pages under CORPORA_DIR, and each data set's own metric."""

import json
import lzma
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from urllib.parse import urlsplit

from portside.convert.input import ConvertInput

WORD = re.compile(r"\w+")
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
DESTINATION = r"\((?:<[^>\n]*>|(?:\\.|[^()\\\n]|\([^()\n]*\))*)\)"
IMAGE = re.compile(rf"!\[(?:\\.|[^\]\\])*\]{DESTINATION}")
LINK_DESTINATION = re.compile(rf"\]{DESTINATION}")
FENCE_LANGUAGE = re.compile(r"^([ \t>]*(?:`{3,}|~{3,}))[\w+#.-]+[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class Sample:
    id: str
    url: str
    html: str
    # The reference main content.
    text: str
    # "news" for the news set; otherwise article, service, forum, listing, product, collection or documentation.
    type: str

    @property
    def host(self) -> str:
        return (urlsplit(self.url).hostname or self.id).removeprefix("www.")

    @property
    def source(self) -> ConvertInput:
        return ConvertInput(self.html.encode(errors="replace"), "text/html; charset=utf-8", self.url)


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


def corpus_folder(name: str) -> Path:
    folder = Path(os.environ.get("CORPORA_DIR", "corpora")) / name
    if not folder.is_dir():
        raise SystemExit(f"There is no data set at {folder}. Set CORPORA_DIR to the folder that holds '{name}'.")
    return folder


def read_samples(folder: Path) -> Iterator[Sample]:
    """Lazy, so that a quick sample unpacks only the start of the files."""
    for path in sorted(folder.glob("*.jsonl.xz")):
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                yield Sample(str(row["id"]), row["url"] or "", row["html"], row["text"] or "", row.get("type", "news"))


def load_pages() -> list[Sample]:
    return list(read_samples(corpus_folder("pages")))


def load_news() -> list[Sample]:
    return list(read_samples(corpus_folder("news")))


def strip_markdown(markdown: str) -> str:
    """Remove the parts of Markdown that hold words which are not the page's text."""
    text = IMAGE.sub("", FRONT_MATTER.sub("", markdown))
    text = FENCE_LANGUAGE.sub(r"\1", LINK_DESTINATION.sub("]", text))
    return text.replace("\\_", "_").replace("<br>", " ")


def harmonic(precision: float, recall: float) -> Score:
    return Score(precision, recall, 2 * precision * recall / (precision + recall) if precision + recall else 0.0)


def page_score(output: str, reference: str) -> Score:
    """One page's overlap of lower-case words."""
    found, wanted = (Counter(WORD.findall(text.lower())) for text in (output, reference))
    if not found or not wanted:
        return Score(1.0, 1.0, 1.0) if found == wanted else Score(0.0, 0.0, 0.0)
    overlap = (found & wanted).total()
    return harmonic(overlap / found.total(), overlap / wanted.total())


def pages_score(pairs: Iterable[tuple[str, str]]) -> Score:
    """The metric of the pages set over (plain output, reference) pairs: the mean of the pages' scores."""
    return Score(*map(fmean, zip(*(page_score(*pair) for pair in pairs), strict=True)))


def four_grams(text: str) -> Counter[tuple[str, ...]]:
    words = WORD.findall(text)
    return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))


def news_score(pairs: Iterable[tuple[str, str]]) -> Score:
    """The metric of the news set over (plain output, reference) pairs: F1 of the mean 4-gram precision and recall."""
    precisions, recalls = [], []
    for output, reference in pairs:
        found, wanted = four_grams(output), four_grams(reference)
        overlap = (found & wanted).total()
        precisions.append(overlap / max(found.total(), 1))
        recalls.append(overlap / max(wanted.total(), 1))
    return harmonic(fmean(precisions), fmean(recalls))
