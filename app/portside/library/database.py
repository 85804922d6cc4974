"""The library's one SQLite file: its schema, its format version, and its errors."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import platformdirs

from portside.api.errors import BusyError, NotConfiguredError, PortsideError
from portside.settings.model import LibrarySettings

# Raise it, with a migration, for any change to the schema, to `records`, or to how `reading.terms` makes terms.
FORMAT_VERSION = 1
# A chunk's rowid starts with its partition's id, since FTS5 can skip to a range of rowids.
PARTITION_SHIFT = 32

_FILE = "library.sqlite3"
_BUSY_S = 30
_SCHEMA = (
    """CREATE TABLE manuals (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE COLLATE NOCASE, url TEXT NOT NULL,
        patterns TEXT NOT NULL, added_by TEXT NOT NULL, updated_at REAL NOT NULL,
        state TEXT NOT NULL, done INTEGER, total INTEGER, problem TEXT)""",
    # The pages of a manual that the same calls may see: those from one origin, read with the same logins.
    """CREATE TABLE partitions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, manual INTEGER NOT NULL, origin TEXT NOT NULL, logins TEXT NOT NULL,
        pages INTEGER NOT NULL DEFAULT 0, bytes INTEGER NOT NULL DEFAULT 0,
        chunks INTEGER NOT NULL DEFAULT 0, length INTEGER NOT NULL DEFAULT 0, UNIQUE (manual, origin, logins))""",
    """CREATE TABLE pages (
        id INTEGER PRIMARY KEY, manual INTEGER NOT NULL, key TEXT NOT NULL, partition INTEGER NOT NULL,
        cache_id TEXT NOT NULL UNIQUE, url TEXT NOT NULL, title TEXT NOT NULL, cut TEXT NOT NULL, digest TEXT NOT NULL,
        bytes INTEGER NOT NULL, first_chunk INTEGER NOT NULL, last_chunk INTEGER NOT NULL, fetched_at REAL NOT NULL,
        validators TEXT NOT NULL, crawl BLOB NOT NULL, UNIQUE (manual, key))""",
    "CREATE TABLE documents (page INTEGER PRIMARY KEY, document BLOB NOT NULL)",
    # The text is already terms, so the tokenizer only splits at spaces.
    r"""CREATE VIRTUAL TABLE chunks USING fts5 (
        body, title, path, page UNINDEXED, link_density UNINDEXED, chunk UNINDEXED,
        tokenize = "ascii tokenchars '-%\+#_'")""",
    # FTS5 can only count a term's chunks by reading them all.
    """CREATE TABLE terms (
        partition INTEGER NOT NULL, term TEXT NOT NULL, chunks INTEGER NOT NULL,
        PRIMARY KEY (partition, term)) WITHOUT ROWID""",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def folder_of(settings: LibrarySettings) -> Path:
    default = platformdirs.user_data_path("portside", False) / "library"
    return Path(os.path.expanduser(settings.dir)).absolute() if settings.dir else default


def rowids(first_partition: int, last_partition: int) -> tuple[int, int]:
    """The range of their chunks."""
    return first_partition << PARTITION_SHIFT, (last_partition + 1 << PARTITION_SHIFT) - 1


def exists(folder: Path) -> bool:
    return os.path.isfile(folder / _FILE)


def create(folder: Path) -> None:
    """An empty file for its owner alone. SQLite gives its other files the same permissions."""
    with reporting_errors(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        # Closing a file that is open elsewhere in this process would drop SQLite's locks on it.
        if not exists(folder):
            (folder / _FILE).touch(0o600)


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One snapshot, whatever is written meanwhile."""
    with reporting_errors(folder), closing(connect(folder)) as db:
        db.execute("BEGIN")
        yield db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    with db:
        db.execute("BEGIN IMMEDIATE")
        yield


def connect(folder: Path) -> sqlite3.Connection:
    """A library that does not exist yet reads as an empty one."""
    db = sqlite3.connect(folder / _FILE if exists(folder) else ":memory:", _BUSY_S, isolation_level=None)
    try:
        db.row_factory = sqlite3.Row
        if not _version(db):
            _create_schema(db)
        if (version := _version(db)) > FORMAT_VERSION:
            raise NotConfiguredError(
                f"The library in {folder} has format {version}, from a newer Portside. Upgrade Portside, or set "
                "library.dir to another folder."
            )
        # What was read with a login is overwritten when it is removed.
        db.execute("PRAGMA secure_delete = ON")
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def reporting_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        raise _explained(error, folder) from None


def _version(db: sqlite3.Connection) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    return version


def _create_schema(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA auto_vacuum = FULL")
    # Of two processes that switch at once, one is refused without a wait. The other's switch holds for both.
    with suppress(sqlite3.OperationalError):
        db.execute("PRAGMA journal_mode = WAL")
    with transaction(db):
        for statement in () if _version(db) else _SCHEMA:
            db.execute(statement)


def _explained(error: Exception, folder: Path) -> PortsideError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_BUSY:
        return BusyError(f"Another process holds the library in {folder}. Try again soon.")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        advice = "Move the folder away, and add the manuals again."
    elif "fts5" in str(error):
        advice = "It needs a Python whose SQLite has FTS5."
    else:
        advice = "What it held is unchanged. Check the free space and the permissions there, and library.dir."
    return NotConfiguredError(f"Cannot use the library in {folder}: {error}. {advice}")
