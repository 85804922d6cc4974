"""How close a conversion is to the truth: the scores of pdf-bench and of tables, and the check of a file's facts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

MARKER = re.compile(r"^<!-- (?:page|slide) \d+ -->$", re.MULTILINE)
PIPE_TABLE = re.compile(r"^\|.*\|[ \t]*\n\|[ :|-]+\|[ \t]*(?:\n\|.*\|[ \t]*)*", re.MULTILINE)
HEADING = re.compile(r"^#{1,6}\s+(.*)$", re.MULTILINE)

# A cell's first and last row, its first and last column, and its text.
Cell = tuple[int, int, int, int, str]


@dataclass
class Node:
    tag: tuple[str, ...]
    text: str = ""
    children: list["Node"] = field(default_factory=list)

    def size(self) -> int:
        return 1 + sum(child.size() for child in self.children)


def nid(truth: str, output: str) -> float:
    """Similarity of the text, in reading order."""
    return fuzz.ratio(_squeezed(_comparable(truth)), _squeezed(_comparable(output))) / 100


def teds(truth: str, output: str) -> float | None:
    """Similarity of the tables, where the truth has one."""
    return _tree_similarity(_table_tree(_comparable(truth)), _table_tree(_comparable(output)))


def mhs(truth: str, output: str) -> float | None:
    """Similarity of the headings and the text under each, where the truth has one."""
    return _tree_similarity(_heading_tree(_comparable(truth)), _heading_tree(_comparable(output)))


def tables_in(markdown: str) -> list[list[Cell]]:
    def cells(header: str, _: str, *rows: str) -> list[Cell]:
        return [(r, r, c, c, text) for r, row in enumerate([header, *rows]) for c, text in enumerate(_cells(row))]

    return [cells(*table.replace("<br>", " ").splitlines()) for table in PIPE_TABLE.findall(markdown)]


def neighbours(tables: list[list[Cell]]) -> Counter[tuple[str, str, str]]:
    """Each filled cell with its nearest filled neighbour to the right and below, as letters and digits."""
    pairs: Counter[tuple[str, str, str]] = Counter()
    for table in tables:
        texts = ["".join(filter(str.isalnum, unicodedata.normalize("NFKC", cell[4]).lower())) for cell in table]
        for direction, along, across in (("right", 0, 2), ("below", 2, 0)):
            lines: dict[int, list[int]] = {}
            for n in sorted(filter(texts.__getitem__, range(len(table))), key=lambda n: table[n][across]):
                for line in range(table[n][along], table[n][along + 1] + 1):
                    lines.setdefault(line, []).append(n)
            adjacent = {pair for line in lines.values() for pair in pairwise(line)}
            pairs.update((texts[a], texts[b], direction) for a, b in adjacent)
    return pairs


def precision_and_recall(truth: list[list[Cell]], markdown: str) -> tuple[float, float]:
    wanted, found = neighbours(truth), neighbours(tables_in(markdown))
    right = (wanted & found).total()
    return right / max(found.total(), 1), right / max(wanted.total(), 1)


def table_f1(scores: Iterable[tuple[float, float]]) -> float:
    """Of the documents' mean precision and mean recall."""
    precision, recall = map(fmean, zip(*scores, strict=True))
    return 2 * precision * recall / (precision + recall or 1)


def missing_facts(facts: list[str | list[str]], markdown: str) -> list[str | list[str]]:
    """The facts that do not appear in order. A string is text; a list is the filled cells of one table row."""
    lines = markdown.splitlines()
    plain = [_plain(line) for line in lines]
    text, starts, at = "".join(plain), [], 0
    for line in plain:
        starts.append(at)
        at += len(line)
    rows = [(start, _filled(_cells(line))) for start, line in zip(starts, lines, strict=True) if line.startswith("|")]
    missing, at = [], 0
    for fact in facts:
        if isinstance(fact, str):
            found = text.find(_plain(fact), at)
        else:
            found = next((start for start, cells in rows if start >= at and cells == _filled(fact)), -1)
        if found < 0:
            missing.append(fact)
        else:
            at = found + 1
    return missing


def _plain(text: str) -> str:
    text = re.sub(r"\]\([^)]*\)|</?[a-z][^>]*>", "", unicodedata.normalize("NFKC", text))
    return re.sub(r"[\s\\*_~`•\[\]]", "", text)


def _filled(cells: list[str]) -> list[str]:
    return [plain for cell in cells if (plain := _plain(cell))]


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip())[1:-1]]


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _comparable(markdown: str) -> str:
    def as_html(table: re.Match[str]) -> str:
        header, _, *rows = map(_cells, table[0].splitlines())
        if rows and not any(header):
            header = rows.pop(0)
        tagged = [("th", header), *(("td", row) for row in rows)]
        body = "".join("<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row) + "</tr>" for tag, row in tagged)
        return f"<table>{body}</table>"

    return PIPE_TABLE.sub(as_html, MARKER.sub("", markdown))


def _table_tree(text: str) -> Node | None:
    def cell(attributes: str, content: str) -> Node:
        spans = re.findall(r'(?:col|row)span="(?!1")\d+"', attributes)
        return Node(("td", *sorted(spans)), _squeezed(re.sub("<br ?/?>", " ", content)))

    def row(markup: str) -> Node:
        cells = re.findall(r"<t[dh]\b([^>]*)>(.*?)</t[dh]>", markup, re.DOTALL)
        return Node(("tr",), children=[cell(*found) for found in cells])

    tables = [
        Node(("table",), children=[row(markup) for markup in re.findall(r"<tr\b.*?</tr>", table, re.DOTALL)])
        for table in re.findall(r"<table\b.*?</table>", text, re.DOTALL)
    ]
    return Node(("table",), children=tables) if tables else None


def _heading_tree(text: str) -> Node | None:
    def content(part: str) -> list[Node]:
        return [Node(("content",), _squeezed(part))] if part.strip() else []

    lead, *parts = HEADING.split(text)
    sections = zip(parts[::2], parts[1::2], strict=True)
    headings = [Node(("heading",), _squeezed(title), content(body)) for title, body in sections]
    return Node(("root",), children=content(lead) + headings) if headings else None


def _tree_similarity(truth: Node | None, output: Node | None) -> float | None:
    from apted import APTED, Config

    class Costs(Config):
        def rename(self, a: Node, b: Node) -> float:
            return 1 if a.tag != b.tag else Levenshtein.normalized_distance(a.text, b.text)

    if truth is None:
        return None
    if output is None:
        return 0
    return 1 - APTED(truth, output, Costs()).compute_edit_distance() / max(truth.size(), output.size())
