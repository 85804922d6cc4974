"""Changes to one manual. Each method is one transaction, so a kill or a full disk leaves every page whole."""

import json
import secrets
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from portside.api.errors import NotAllowedError, PortsideError
from portside.crawl.crawler import StoredPage
from portside.library import catalog, database
from portside.library.access import Access
from portside.library.records import PreparedPage, compress, decompress, frequencies
from portside.store.item import LIBRARY_ID

Change = Literal["new", "changed", "unchanged"]

# Names without a page tell of adds that failed after their call. They take no share of `max_bytes`, so few are kept.
_MAX_EMPTY_NAMES = 20


class PageWrite(NamedTuple):
    key: str
    url: str
    # Its partition: the origin that it came from, and the logins that read it.
    origin: str
    logins: str
    # Neither is given for a page that the server confirmed.
    page: PreparedPage | None = None
    crawl: StoredPage | None = None


class Writer:
    """It blocks, and must stay on one thread. It holds the manual's lock until it is closed."""

    def __init__(self, folder: Path, name: str, *, by_person: bool) -> None:
        self._folder, self._name, self._by_person = folder, name, by_person
        database.create(folder)
        with database.reporting_errors(folder):
            self._lock = catalog.lock(folder, name)
        try:
            with database.reporting_errors(folder):
                self._db = database.connect(folder)
                self.earlier: sqlite3.Row | None = self._db.execute(
                    "SELECT * FROM manuals WHERE name = ?", (name,)
                ).fetchone()
        except BaseException:
            self._lock.release()
            raise
        if self.earlier and self.earlier["added_by"] == "person" and not by_person:
            self.close()
            raise NotAllowedError(
                f'A person added "{name}", so only a person can refresh, replace or remove it, with portside library. '
                "To add your own, choose another name."
            )
        self._id: int = self.earlier["id"] if self.earlier else 0
        self._is_marked = False
        # What the running transaction adds to each partition's counts of terms.
        self._terms: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def close(self) -> None:
        self._db.close()
        self._lock.release()

    def mark_as_adding(self, url: str) -> None:
        """Keeps the name in the list, even without a page. An earlier manual keeps its URL until `begin`."""
        self._is_marked = True
        if not self._id:
            self.begin(url, "[[], []]")
        with self._transaction():
            self._db.execute(
                "UPDATE manuals SET state = 'adding', done = 0, problem = NULL WHERE id = ? AND state != 'adding'",
                (self._id,),
            )

    def begin(self, url: str, patterns: str) -> None:
        with self._transaction():
            fields = (self._name, url, patterns, "person" if self._by_person else "model", time.time())
            self._id = (
                self._db.execute(
                    "REPLACE INTO manuals VALUES (?, ?, ?, ?, ?, ?, 'adding', 0, NULL, NULL)",
                    (self._id or None, *fields),
                ).lastrowid
                or 0
            )
            # If this add is stopped, the next must not take the old pages for ones that it has read.
            if self.earlier and (self.earlier["url"], self.earlier["patterns"]) != (url, patterns):
                self._db.execute("UPDATE pages SET validators = '{}' WHERE manual = ?", (self._id,))

    def stored(self, key: str, logins: str) -> StoredPage | None:
        """What another account read cannot be confirmed by this one. A page that was cut may now fit."""
        with database.reporting_errors(self._folder):
            row = self._db.execute(
                "SELECT validators, crawl, logins, cut FROM pages JOIN partitions ON partitions.id = partition "
                "WHERE pages.manual = ? AND key = ?",
                (self._id, key),
            ).fetchone()
        validators = json.loads(row["validators"]) if row and row["logins"] == logins and not row["cut"] else {}
        return StoredPage(validators, *decompress(row["crawl"])) if row else None

    def write(self, pages: Sequence[PageWrite], progress: tuple[int, int], max_bytes: int | None) -> list[Change]:
        """Only as many as fit in `max_bytes`, which bounds all that models have added."""
        changes: list[Change] = []
        with self._transaction():
            room = max_bytes - self._bytes_of_models() if max_bytes is not None else None
            for each in pages:
                old = self._db.execute(
                    "SELECT * FROM pages WHERE manual = ? AND key = ?", (self._id, each.key)
                ).fetchone()
                growth = each.page.size - (old["bytes"] if old else 0) if each.page else 0
                if room is not None and (room := room - growth) < 0 < growth:
                    break
                changes.append(self._put(each, old))
            self._db.execute("UPDATE manuals SET done = ?, total = ? WHERE id = ?", (*progress, self._id))
        return changes

    def finish(self, keep: Collection[str] | None, gone: Collection[str], problem: str | None) -> list[str]:
        """Deletes the pages with a key in `gone`, or not in `keep` if that is given, and returns their URLs."""
        with self._transaction():
            rows = self._db.execute("SELECT id, key FROM pages WHERE manual = ?", (self._id,)).fetchall()
            ids = [page for page, key in rows if key in gone or (keep is not None and key not in keep)]
            urls = [
                self._delete(self._db.execute("SELECT * FROM pages WHERE id = ?", (page,)).fetchone()) for page in ids
            ]
            self._db.execute("DELETE FROM partitions WHERE manual = ? AND pages = 0", (self._id,))
            fields = ("partial" if problem else "complete", problem, time.time(), self._id)
            self._db.execute("UPDATE manuals SET state = ?, problem = ?, updated_at = ? WHERE id = ?", fields)
            empty = self._db.execute(
                "SELECT id FROM manuals WHERE state != 'adding' AND id NOT IN (SELECT manual FROM partitions) "
                "ORDER BY updated_at DESC"
            ).fetchall()
            for at, (manual,) in enumerate(empty):
                if at >= _MAX_EMPTY_NAMES or (manual == self._id and not self._is_marked):
                    self._db.execute("DELETE FROM manuals WHERE id = ?", (manual,))
        return urls

    def remove(self, access: Access) -> None:
        with self._transaction():
            manual = (catalog.find(self._db, self._name, access)["id"],)
            for (partition,) in self._db.execute("SELECT id FROM partitions WHERE manual = ?", manual).fetchall():
                self._db.execute(
                    "DELETE FROM chunks WHERE rowid BETWEEN ? AND ?", database.rowids(partition, partition)
                )
                self._db.execute("DELETE FROM terms WHERE partition = ?", (partition,))
            self._db.execute("DELETE FROM documents WHERE page IN (SELECT id FROM pages WHERE manual = ?)", manual)
            self._db.execute("DELETE FROM pages WHERE manual = ?", manual)
            self._db.execute("DELETE FROM partitions WHERE manual = ?", manual)
            self._db.execute("DELETE FROM manuals WHERE id = ?", manual)
        # FTS5 keeps deleted terms until it merges its segments, which needs room on the disk.
        with suppress(PortsideError), self._transaction():
            self._db.execute("INSERT INTO chunks (chunks) VALUES ('optimize')")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._terms.clear()
        with database.reporting_errors(self._folder), database.transaction(self._db):
            yield
            for partition, counts in self._terms.items():
                self._db.executemany(
                    "INSERT INTO terms VALUES (?, ?, ?) "
                    "ON CONFLICT (partition, term) DO UPDATE SET chunks = chunks + excluded.chunks",
                    ((partition, term, count) for term, count in sorted(counts.items()) if count),
                )
                fewer = ((partition, term) for term, count in counts.items() if count < 0)
                self._db.executemany("DELETE FROM terms WHERE partition = ? AND term = ? AND chunks <= 0", fewer)

    def _bytes_of_models(self) -> int:
        query = "SELECT total(bytes) FROM partitions JOIN manuals ON manuals.id = manual WHERE added_by = 'model'"
        return int(self._db.execute(query).fetchone()[0])

    def _put(self, write: PageWrite, old: sqlite3.Row | None) -> Change:
        if not (write.page and write.crawl):
            self._db.execute(
                "UPDATE pages SET fetched_at = ? WHERE manual = ? AND key = ?", (time.time(), self._id, write.key)
            )
            return "unchanged"
        page, partition = write.page, self._partition(write.origin, write.logins)
        crawl = (time.time(), json.dumps(dict(write.crawl.validators)), compress(write.crawl[1:]))
        is_same = old and (old["digest"], old["cut"]) == (page.digest, page.cut)
        if old and is_same and old["partition"] == partition:
            self._db.execute(
                "UPDATE pages SET fetched_at = ?, validators = ?, crawl = ? WHERE id = ?", (*crawl, old["id"])
            )
            return "unchanged"
        if old:
            self._delete(old)
        low, high = database.rowids(partition, partition)
        latest = self._db.execute(
            "SELECT rowid FROM chunks WHERE rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT 1", (low, high)
        )
        first = (latest.fetchone() or [low])[0] + 1
        row = (
            self._id,
            write.key,
            partition,
            LIBRARY_ID + secrets.token_hex(8),
            write.url,
            page.title,
            page.cut,
            page.digest,
            page.size,
        )
        page_id = self._db.execute(
            "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*row, first, first + len(page.chunks) - 1, *crawl),
        ).lastrowid
        self._db.execute("INSERT INTO documents VALUES (?, ?)", (page_id, page.document))
        self._db.executemany(
            "INSERT INTO chunks (rowid, body, title, path, page, link_density, chunk) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                (rowid, *terms, page_id, density, blob)
                for rowid, (terms, density, blob) in enumerate(page.chunks, first)
            ),
        )
        self._terms[partition].update(page.frequencies)
        self._count(partition, 1, page.size, [terms.body for terms, _, _ in page.chunks])
        return "unchanged" if is_same else "changed" if old else "new"

    def _delete(self, page: sqlite3.Row) -> str:
        rowids = page["first_chunk"], page["last_chunk"]
        fields = self._db.execute("SELECT body, title, path FROM chunks WHERE rowid BETWEEN ? AND ?", rowids).fetchall()
        self._db.execute("DELETE FROM chunks WHERE rowid BETWEEN ? AND ?", rowids)
        self._db.execute("DELETE FROM documents WHERE page = ?", (page["id"],))
        self._db.execute("DELETE FROM pages WHERE id = ?", (page["id"],))
        self._terms[page["partition"]].subtract(frequencies(fields))
        self._count(page["partition"], -1, page["bytes"], [row["body"] for row in fields])
        return str(page["url"])

    def _count(self, partition: int, sign: int, size: int, bodies: Sequence[str]) -> None:
        self._db.execute(
            "UPDATE partitions SET pages = pages + ?, bytes = bytes + ?, chunks = chunks + ?, length = length + ? "
            "WHERE id = ?",
            (sign, sign * size, sign * len(bodies), sign * sum(map(len, bodies)), partition),
        )

    def _partition(self, origin: str, logins: str) -> int:
        key = self._id, origin, logins
        row = self._db.execute(
            "SELECT id FROM partitions WHERE manual = ? AND origin = ? AND logins = ?", key
        ).fetchone()
        insert = "INSERT INTO partitions (manual, origin, logins) VALUES (?, ?, ?)"
        return int(row[0] if row else self._db.execute(insert, key).lastrowid or 0)
