"""Rewriting the settings file, so that a reader sees the old one or the new one, and a person's layout stays."""

import os
import re
import sys
import tomllib
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock
import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, InlineTable

from portside.api.errors import BusyError, InvalidRequestError, TooLargeError
from portside.settings.comments import with_comments_of
from portside.settings.layers import Tree, flatten

MAX_FILE_BYTES = 256 * 1024
SECONDS_FOR_THE_LOCK = 10
_BOM = "\ufeff"


def rewrite(path: Path, new_values: Callable[[], Tree]) -> None:
    """Makes the file hold `new_values()`, which runs while no other service can save. It blocks."""
    # The link's target, so that a link stays one and every name of the file shares one lock.
    target = Path(os.path.realpath(path))
    lock = target.with_name(f".{target.name}.lock")
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filelock.FileLock(lock, SECONDS_FOR_THE_LOCK, mode=0o600):
            _give_to_owner(target, lock)
            old = _read(target)
            values = new_values()
            new = edited(old.decode(), values).encode()
            if len(new) > max(MAX_FILE_BYTES, len(old)):
                raise TooLargeError(f"This would take {path} past {MAX_FILE_BYTES:,} bytes. Save less.")
            if new != old:
                _replace(target, old, new)
    except filelock.Timeout:
        raise BusyError(f"Another process is still saving {path}. Try again.") from None
    except OSError as error:
        raise InvalidRequestError(
            f"Cannot save {path}: {error.strerror}. Make it and its folder writable, or name another with --config."
        ) from None


def edited(text: str, values: Tree) -> str:
    """`text` with `values` in place of its own. Only the lines that differ change."""
    body = text.removeprefix(_BOM)
    line_end = "\r\n" if 0 < body.count("\n") == body.count("\r\n") else "\n"
    with suppress(TOMLKitError, ValueError):
        document = tomlkit.parse(old := body.replace(line_end, "\n"))
        _update(document, tomllib.loads(body), values)
        result = with_comments_of(old, tomlkit.dumps(document)).replace("\n", line_end)
        # The writer is not the parser that loads the file, so that one has the last word.
        if _leaves(tomllib.loads(result)) == _leaves(values):
            return _BOM + result if text.startswith(_BOM) else result
    raise InvalidRequestError("This change cannot be written into the settings file as it is. Make it by hand.")


def _update(table: MutableMapping[str, Any], old: Tree, new: Tree) -> None:
    for name in old.keys() - new.keys():
        del table[name]
    for name, value in new.items():
        if not isinstance(value, Mapping):
            # As text, since Python holds that 1 equals True.
            if repr(value) != repr(old.get(name)):
                table[name] = _laid_out_as(table.get(name), value)
        elif name in old:
            _update(table[name], old[name], value)
        elif _leaves(value):
            table[name] = _new_table(value, inline=isinstance(table, InlineTable))


def _laid_out_as(old: object, value: object) -> object:
    """A list that was written over several lines stays so, one item a line."""
    indent = isinstance(old, Array) and re.search(r"\n([ \t]*)\S", old.as_string())
    if not (indent and isinstance(value, list)):
        return value
    lines = (f"{indent[1] or '  '}{tomlkit.item(item).as_string()},\n" for item in value)
    return tomlkit.array(f"[\n{''.join(lines)}]")


def _new_table(values: Tree, *, inline: bool) -> MutableMapping[str, Any]:
    table = tomlkit.inline_table() if inline else tomlkit.table()
    _update(table, {}, values)
    return table


def _leaves(tree: Tree) -> dict[str, Any]:
    return dict(flatten(tree))


def _read(target: Path) -> bytes:
    return target.read_bytes() if target.exists() else b""


def _replace(target: Path, old: bytes, new: bytes) -> None:
    # One name for every save, so that what a crash leaves is cleared by the next.
    draft = target.with_name(f".{target.name}.new")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(new)
            file.flush()
            os.fsync(file.fileno())
        _give_to_owner(target, draft)
        if target.exists():
            # A rename would pass over a file that was made read-only.
            target.open("r+b").close()
        # An editor knows nothing of the lock.
        if _read(target) != old:
            raise BusyError(f"{target} was edited during the save, so nothing was saved. Try again.")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _give_to_owner(target: Path, made: Path) -> None:
    """A save by root must not lock the file's owner out."""
    if sys.platform != "win32" and os.geteuid() == 0 and target.exists():
        status = target.stat()
        # A container's root, or a network drive's, may not give files away.
        with suppress(PermissionError):
            os.lchown(made, status.st_uid, status.st_gid)
