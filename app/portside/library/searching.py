"""Reading the library: the candidates for a query, and a page by its id. This runs in a worker."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from portside.api.entries import Manual
from portside.api.errors import CacheMissError, NotFoundError
from portside.document.model import Document
from portside.library import catalog, database
from portside.library.access import Access
from portside.library.database import PARTITION_SHIFT
from portside.library.records import unpack_chunk, unpack_document
from portside.reading.bm25 import idf
from portside.reading.chunk_scoring import ChunkScorer, CorpusStats, search_terms
from portside.reading.chunks import Chunk, ChunkTerms
from portside.reading.query import Query
from portside.reading.retrieval import CHUNKS, Retrieved, retrieve
from portside.reading.view import without_addresses

# The candidates for the question, and for the caller's terms.
_CANDIDATES = (90, 50)
# FTS5 ranks every chunk that has a term, so the commonest terms are left out of the search past this many. Our own
# ranking then counts them. This is what keeps a query's time apart from the library's size.
_MAX_POSTINGS = 6000
_MAX_COMMON_TERMS = 6
_FALLBACK_TITLES = 14
_IN = "IN (SELECT value FROM json_each(?))"


class PageFacts(NamedTuple):
    url: str
    title: str
    cache_id: str
    name: str
    fetched_at: float
    cut: str


class Findings(NamedTuple):
    retrieved: Retrieved
    # By the URLs that `retrieved` has. Two manuals may hold one page, so a number in the fragment tells them apart.
    pages: dict[str, PageFacts]
    manuals: Sequence[Manual]
    # How many more manuals this call may not see, in whole or in part.
    hidden: int


def search(folder: Path, access: Access, name: str | None, query: Query, *, by_meaning: bool = False) -> Findings:
    with database.reading(folder) as db:
        manuals = catalog.manuals_in(db, folder, access)
        partitions = db.execute("SELECT * FROM partitions WHERE pages > 0").fetchall()
        if name:
            manual = catalog.find(db, name, access)
            access.check(manual["url"])
            if not (listed := manuals[manual["id"]]).pages and listed.state != "adding":
                raise NotFoundError(f'The library has no page of "{listed.name}". {listed.problem}')
            partitions = [row for row in partitions if row["manual"] == manual["id"]]
        elif not manuals:
            raise NotFoundError("The library has no manual that this call may read. To add one, give add and name.")
        allowed = [
            row for row in partitions if row["manual"] in manuals and access.allows(row["origin"], row["logins"])
        ]
        if name and partitions and not allowed:
            access.check(partitions[0]["origin"], partitions[0]["logins"])
        hidden = len({row["manual"] for row in partitions if row not in allowed})
        asked = [manuals[manual["id"]]] if name else list(manuals.values())
        return Findings(*_retrieve(db, query, allowed, manuals, by_meaning), asked, hidden)


def load_page(folder: Path, access: Access, cache_id: str, *, is_cached: bool) -> tuple[Document | None, bool]:
    """The page, unless it `is_cached`, and whether it was read with a login."""
    with database.reading(folder) as db:
        row = db.execute(
            "SELECT pages.id, pages.url, origin, logins, manuals.url AS start FROM pages "
            "JOIN partitions ON partitions.id = partition JOIN manuals ON manuals.id = pages.manual WHERE cache_id = ?",
            (cache_id,),
        ).fetchone()
        if not row:
            raise CacheMissError(
                f"The library has no page {cache_id[:40]!r}: it has changed or was removed. Ask the library again."
            )
        access.check(row["start"])
        access.check(row["origin"], row["logins"])
        if is_cached:
            return None, bool(row["logins"])
        (blob,) = db.execute("SELECT document FROM documents WHERE page = ?", (row["id"],)).fetchone()
        return unpack_document(blob, row["url"]), bool(row["logins"])


def _retrieve(
    db: sqlite3.Connection,
    query: Query,
    partitions: Sequence[sqlite3.Row],
    manuals: dict[int, Manual],
    by_meaning: bool,
) -> tuple[Retrieved, dict[str, PageFacts]]:
    scorer, ids = ChunkScorer(query), [row["id"] for row in partitions]
    counts = db.execute(
        f"SELECT term, sum(chunks) FROM terms WHERE partition {_IN} AND term {_IN} GROUP BY term",
        (json.dumps(ids), json.dumps(list(scorer.terms))),
    )
    corpus = CorpusStats(
        sum(row["chunks"] for row in partitions),
        sum(row["length"] for row in partitions),
        Counter(dict(map(tuple, counts))),
    )
    parts = zip((query, query.expansion), _CANDIDATES, strict=True)
    rowids = {rowid for part, count in parts if part for rowid in _candidates(db, ids, part, corpus, count)}
    openings = _openings(db, ids) if by_meaning and len(rowids) < CHUNKS else []
    select = (
        "SELECT body, title, path, page, link_density, chunk, (SELECT bytes FROM pages WHERE id = page) AS page_bytes "
        "FROM chunks WHERE rowid = ?"
    )
    rows = [db.execute(select, (rowid,)).fetchone() for rowid in dict.fromkeys([*sorted(rowids), *openings])]
    rows = _without_copies(rows, scorer.terms)
    found = db.execute(
        f"SELECT id, url, title, cache_id, manual, fetched_at, cut FROM pages WHERE id {_IN}",
        (json.dumps([row["page"] for row in rows]),),
    )
    pages = {
        page: PageFacts(url, title, cache_id, manuals[manual].name, *rest)
        for page, url, title, cache_id, manual, *rest in found
    }
    urls = {page: f"{facts.url}#{page}" for page, facts in pages.items()}
    matches = [scorer.match(urls[row["page"]], ChunkTerms(*row[:3]), row["link_density"]) for row in rows]

    def load(at: int) -> Chunk:
        return unpack_chunk(rows[at]["chunk"])

    retrieved = retrieve(query, matches, scorer.score(matches, corpus), load, by_meaning=by_meaning)
    if len(retrieved.suggestions) < _FALLBACK_TITLES:
        first = db.execute(
            f"SELECT title FROM pages WHERE id IN (SELECT id FROM pages WHERE partition {_IN} LIMIT ?)",
            (json.dumps(ids), _FALLBACK_TITLES),
        )
        retrieved = retrieved._replace(suggestions=[*retrieved.suggestions, *(title for (title,) in first)])
    return retrieved, {urls[page]: facts for page, facts in pages.items()}


def _openings(db: sqlite3.Connection, partitions: list[int]) -> list[int]:
    """The first chunk of each of the first pages, then the second, and so on."""
    select = f"SELECT first_chunk, last_chunk FROM pages WHERE partition {_IN} LIMIT ?"
    pages = db.execute(select, (json.dumps(partitions), CHUNKS)).fetchall()
    return [first + nth for nth in range(CHUNKS) for first, last in pages if first + nth <= last][:CHUNKS]


def _without_copies(rows: Sequence[sqlite3.Row], terms: set[str]) -> list[sqlite3.Row]:
    """Of equal chunks, that of the smallest page, since manuals repeat their pages in an all-in-one page.

    A copy stays if its headings have more of the query's `terms`, as for the same method of another class.
    """
    bodies = Counter(row["body"] for row in rows)
    copies: set[sqlite3.Row] = set()
    kept: defaultdict[tuple[str, ...], list[set[str]]] = defaultdict(list)
    for row in sorted((row for row in rows if bodies[row["body"]] > 1), key=lambda row: row["page_bytes"]):
        chunk = unpack_chunk(row["chunk"])
        text = without_addresses(Document(chunk.text, tuple(chunk.links))).text(chunk.text)
        equals, named = kept[text, *chunk.titles[-1:]], terms.intersection((row["title"] + row["path"]).split())
        if any(named <= other for other in equals):
            copies.add(row)
        else:
            equals.append(named)
    return [row for row in rows if row not in copies]


def _candidates(
    db: sqlite3.Connection, partitions: list[int], query: Query, corpus: CorpusStats, count: int
) -> list[int]:
    weights = {term: weight for term, weight in search_terms(query).items() if corpus.frequencies[term]}
    rare: list[str] = []
    common: list[str] = []
    room = _MAX_POSTINGS
    for term in sorted(weights, key=lambda term: -weights[term] * idf(corpus.frequencies[term], corpus.chunks)):
        if corpus.frequencies[term] <= room:
            rare.append(f'"{term}"')
            room -= corpus.frequencies[term]
        elif term in query.weights():
            common.append(f'"{term}"')
    select = (
        f"SELECT rowid FROM chunks(?) WHERE rowid BETWEEN ? AND ? AND rowid >> {PARTITION_SHIFT} {_IN} {{}} LIMIT ?"
    )

    def run(expression: str, order: str = "") -> list[int]:
        bounds = database.rowids(min(partitions), max(partitions))
        return [
            rowid for (rowid,) in db.execute(select.format(order), (expression, *bounds, json.dumps(partitions), count))
        ]

    found = run(" OR ".join(rare), "ORDER BY bm25(chunks, 1, 3, 0.7)") if rare else []
    # Where rare terms find too little, any chunks with all of the common ones, or with the rarest of them.
    common = common[:_MAX_COMMON_TERMS]
    while common and len(found) < count:
        found += run(" AND ".join(common))
        common = common[: len(common) // 2]
    return found
