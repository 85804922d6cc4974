"""Saved sign-ins: one owner-only JSON file for each login, shared by every process of the user."""

import asyncio
import hashlib
import json
import logging
import os
import secrets
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError

from portside.api.errors import NotConfiguredError
from portside.logins import secrets as credentials
from portside.net.cookies import Cookie, is_expired
from portside.settings.logins import VARIABLE_OF_SECRET, Login
from portside.settings.model import Settings
from portside.settings.store import SettingsStore

log = logging.getLogger(__name__)

# A site may set a new cookie in every reply. What is current is always masked, besides these.
_MAX_EARNED = 64
MAX_UNFINISHED = 2
_LOCK_TIMEOUT_S = 10
_POLL_S = 0.1


class OriginStorage(BaseModel):
    model_config = ConfigDict(defer_build=True)

    local: dict[str, str] = {}
    session: dict[str, str] = {}
    # In Playwright's form.
    indexed_db: list[Any] = []

    def secrets(self) -> Iterator[str]:
        for name, value in (*self.local.items(), *self.session.items()):
            yield from credentials.in_value(name, value)
        # Playwright's own wrapping is five levels deep.
        yield from credentials.in_value("", self.indexed_db, -5) if self.indexed_db else ()


class SignIn(BaseModel):
    model_config = ConfigDict(defer_build=True)

    # New at each sign-in, and unchanged when cookies are renewed.
    id: str
    signed_in_at: float
    cookies: list[Cookie]
    # By origin.
    storage: dict[str, OriginStorage]
    # Secrets of the sign-in's replies, which a page may show later.
    tokens: list[str] = []
    # The page on which it was made.
    url: str = ""
    # By origin, the realm that accepted the password by HTTP Basic.
    realms: dict[str, str] = {}

    @classmethod
    def new(cls, cookies: list[Cookie], storage: dict[str, OriginStorage], tokens: Iterable[str], url: str) -> "SignIn":
        fields = {"cookies": cookies, "storage": storage, "tokens": tokens, "url": url}
        return cls.model_validate({"id": secrets.token_hex(8), "signed_in_at": time.time(), **fields})

    @property
    def is_empty(self) -> bool:
        has_storage = any(each != OriginStorage() for each in self.storage.values())
        return all(map(is_expired, self.cookies)) and not (has_storage or self.realms)

    def secrets(self) -> Iterator[str]:
        yield from self.tokens
        for cookie in self.cookies:
            yield from credentials.in_cookie(cookie)
        for storage in self.storage.values():
            yield from storage.secrets()


class Record(BaseModel):
    """The file's content."""

    model_config = ConfigDict(defer_build=True)

    version: Literal[1] = 1
    login: str = ""
    # The settings file or variable that defines the login.
    source: str = ""
    # A digest of the secrets that come from variables. It is empty if the writer lacked them.
    variables: str = ""
    sign_in: SignIn | None = None
    # Why the last sign-in failed, if trying again by ourselves cannot help.
    failure: str = ""
    # The site refused the password or the code, so not even a login step sends them again.
    is_rejected: bool = False
    # Sign-ins in a row that got no verdict on the password.
    unfinished: int = 0
    # Why no Basic challenge is answered. The form may still work, as on a site with a second factor.
    basic_failure: str = ""


class SignInStore:
    def __init__(self, settings_store: SettingsStore) -> None:
        self.folder = settings_store.data_folder / "logins"
        self._settings_store = settings_store
        # With the file's stat when it was read. If the folder is not writable, this is the only copy.
        self._cache: dict[Path, tuple[object, Record, frozenset[str]]] = {}
        # By login, the secrets seen in this process, oldest first.
        self._earned: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._pruned_for: Settings | None = None

    def get(self, name: str, login: Login) -> Record:
        record = self._read(self._path(name, login))[0]
        return record if _has_same_variables(record, login) else Record()

    def sign_in(self, name: str, login: Login) -> SignIn | None:
        found = self.get(name, login).sign_in
        return found if found and not found.is_empty else None

    async def update(self, name: str, login: Login, change: Callable[[Record], None]) -> str | None:
        """Applies `change` to the record as it is under the lock. Returns a warning if it is only kept in memory."""
        return await asyncio.to_thread(self._update, name, login, change)

    async def save(self, name: str, login: Login, sign_in: SignIn) -> str | None:
        def change(record: Record) -> None:
            record.sign_in, record.failure, record.is_rejected, record.unfinished = sign_in, "", False, 0

        return await self.update(name, login, change)

    async def allow_retry(self, name: str, login: Login) -> None:
        def change(record: Record) -> None:
            record.basic_failure = ""

        await self.update(name, login, change)

    def forget(self, name: str, login: Login) -> bool:
        """Whether anything was saved. It blocks."""
        path, was_saved = self._path(name, login), self.get(name, login) != Record()
        try:
            self._delete(path)
        except OSError as error:
            raise NotConfiguredError(f"Cannot remove {path}: {error.strerror or error}. Remove it by hand.") from None
        return was_saved

    def prune(self) -> None:
        """Deletes the sign-ins of logins that were changed in our settings file, or removed from it."""
        settings = self._settings_store.current()
        if settings is self._pruned_for:
            return
        for name, was in self._pruned_for.logins.items() if self._pruned_for else ():
            # What it earned elsewhere is ordinary text at its new origins.
            if (now := settings.logins.get(name)) and set(now.origins).isdisjoint(was.origins):
                self._earned.pop(name, None)
        self._pruned_for = settings
        with suppress(OSError):
            for path in self.folder.glob("*.json"):
                record = self._read(path)[0]
                login = settings.logins.get(record.login)
                is_current = login and path == self._path(record.login, login) and _has_same_variables(record, login)
                if record.source == os.path.realpath(self._settings_store.path) and not is_current:
                    self._delete(path)

    @asynccontextmanager
    async def signing_in(self, name: str, login: Login) -> AsyncIterator[None]:
        """Only one call of any process signs in at a time, so a wrong password is sent once."""
        lock = self._lock(self._path(name, login).with_suffix(".signing-in"))
        # Without a writable folder there is no lock.
        with suppress(OSError):
            self._make_folder()
            while not _try_to_acquire(lock):
                await asyncio.sleep(_POLL_S)
        try:
            yield
        finally:
            lock.release()

    def learn(self, name: str, values: Iterable[str]) -> None:
        earned = self._earned[name]
        for value in values:
            earned[value] = earned.pop(value, None)
        for value in list(earned)[:-_MAX_EARNED]:
            del earned[value]

    def secrets(self, name: str, login: Login) -> set[str]:
        """The stored ones and the earned ones. A site often puts the user's name in a cookie, and it is no secret."""
        earned = self._read(self._path(name, login))[1].union(self._earned[name]) - {login.username}
        return {*credentials.stored_secrets(login), *earned} - {""}

    def _path(self, name: str, login: Login) -> Path:
        """A changed login has another file. `write` may change, and a process may lack the login's variables."""
        ignored = {"write", *_secrets_from_variables(login)}
        return self.folder / f"{_digest(name, login.model_dump(exclude=ignored, exclude_defaults=True))}.json"

    def _read(self, path: Path) -> tuple[Record, frozenset[str]]:
        stat = _stat(path)
        if path not in self._cache or self._cache[path][0] != stat:
            try:
                record = Record.model_validate_json(path.read_bytes())
            except (OSError, ValidationError):
                record = Record()
            self._remember(path, stat, record)
        return self._cache[path][1:]

    def _remember(self, path: Path, stat: object, record: Record) -> None:
        self._cache[path] = stat, record, frozenset(record.sign_in.secrets() if record.sign_in else ())

    def _update(self, name: str, login: Login, change: Callable[[Record], None]) -> str | None:
        path = self._path(name, login)

        def changed() -> Record | None:
            before = self.get(name, login)
            change(record := before.model_copy(deep=True))
            if record == before:
                return None
            source = self._settings_store.sources().get(f"logins.{name}.origins", "")
            record.source = source if source.startswith("PORTSIDE_") else os.path.realpath(self._settings_store.path)
            record.login, record.variables = name, _variables_digest(login) or record.variables
            return record

        try:
            with self._writing():
                if record := changed():
                    _write(path, record.model_dump_json().encode())
                    self._remember(path, _stat(path), record)
        except OSError as error:
            if record := changed():
                self._remember(path, _stat(path), record)
            log.warning(problem := f"The sign-in cannot be saved in {self.folder}: {error.strerror or 'it is locked'}.")
            return problem
        return None

    def _delete(self, path: Path) -> None:
        self._cache.pop(path, None)
        if path.exists():
            with self._writing():
                path.unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._make_folder()
        with self._lock(self.folder / ".lock"):
            yield

    def _make_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    @staticmethod
    def _lock(path: Path) -> Any:
        import filelock

        return filelock.FileLock(path, _LOCK_TIMEOUT_S, mode=0o600, thread_local=False)


def _try_to_acquire(lock: Any) -> bool:
    with suppress(TimeoutError):
        return bool(lock.acquire(blocking=False))
    return False


def _write(path: Path, content: bytes) -> None:
    temporary = path.with_suffix(".new")
    temporary.unlink(missing_ok=True)
    with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    temporary.replace(path)


def _stat(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _secrets_from_variables(login: Login) -> dict[str, SecretStr]:
    return {key: getattr(login, key) for key, variable in VARIABLE_OF_SECRET.items() if getattr(login, variable)}


def _variables_digest(login: Login) -> str:
    values = _secrets_from_variables(login)
    return _digest(login.username, values) if values and all(values.values()) else ""


def _has_same_variables(record: Record, login: Login) -> bool:
    return not record.variables or _variables_digest(login) in ("", record.variables)


def _digest(salt: str, value: object) -> str:
    return _slow_hash(salt, json.dumps(value, sort_keys=True, default=SecretStr.get_secret_value))


@lru_cache(maxsize=256)
def _slow_hash(salt: str, text: str) -> str:
    """Slow, because the text holds a password."""
    return hashlib.pbkdf2_hmac("sha256", text.encode(), f"portside {salt}".encode(), 20_000, 16).hex()
