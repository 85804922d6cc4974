"""The manuals of the library: their list, and the lock that whoever changes one holds."""

import hashlib
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from portside.api.entries import Manual
from portside.api.errors import BusyError, NotFoundError
from portside.library import database
from portside.library.access import Access

STOPPED = "The latest add was stopped before its end. Add it again to go on."
_NAMED_IN_AN_ERROR = 20
_MANUALS = """
    SELECT manuals.*, total(pages) AS pages, total(bytes) AS bytes
    FROM manuals LEFT JOIN partitions ON partitions.manual = manuals.id GROUP BY manuals.id ORDER BY name
"""


def lock(folder: Path, name: str, seconds: float = 1) -> FileLock:
    """Acquired. The system releases it when its process ends. The wait is for a reader that only looks at it."""
    path = folder / f"{hashlib.sha256(name.lower().encode(errors='replace')).hexdigest()[:16]}.lock"
    held = FileLock(path, mode=0o600, thread_local=False)
    try:
        held.acquire(seconds)
    except Timeout:
        raise BusyError(f'"{name}" is being added by another call. Try again when that has ended.') from None
    return held


def manuals_in(db: sqlite3.Connection, folder: Path, access: Access) -> dict[int, Manual]:
    """By their ids. Those of hosts off the allowlist are left out."""
    return {row["id"]: _manual(row, folder) for row in db.execute(_MANUALS) if access.allows(row["url"])}


def list_manuals(folder: Path, access: Access, name: str | None = None) -> list[Manual]:
    with database.reading(folder) as db:
        manuals = manuals_in(db, folder, access)
        if not name:
            return list(manuals.values())
        row = find(db, name, access)
        access.check(row["url"])
        return [manuals[row["id"]]]


def find(db: sqlite3.Connection, name: str, access: Access) -> sqlite3.Row:
    row: sqlite3.Row | None = db.execute("SELECT * FROM manuals WHERE name = ?", (name,)).fetchone()
    if row:
        return row
    names = [
        row["name"] for row in db.execute("SELECT name, url FROM manuals ORDER BY name") if access.allows(row["url"])
    ]
    known = f"It has: {', '.join(names[:_NAMED_IN_AN_ERROR])}." if names else "It is empty."
    raise NotFoundError(f'The library has no "{name}". {known} To add one, give add and name.')


def iso(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _manual(row: sqlite3.Row, folder: Path) -> Manual:
    fields = {name: row[name] for name in ("name", "url", "pages", "bytes", "added_by", "state", "problem")}
    if row["state"] == "adding" and _is_locked(folder, row["name"]):
        fields |= {"done": row["done"], "total": row["total"]}
    elif row["state"] == "adding":
        fields |= {"state": "partial", "problem": STOPPED}
    return Manual(**fields, updated_at=iso(row["updated_at"]))


def _is_locked(folder: Path, name: str) -> bool:
    try:
        lock(folder, name, 0).release()
    except BusyError:
        return True
    return False
