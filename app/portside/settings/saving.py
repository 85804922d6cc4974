"""Rewrites the settings file atomically, keeping its layout and comments."""

import os
import re
import sys
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, InlineTable

from portside.api.errors import BusyError, InvalidRequestError, TooLargeError
from portside.settings.layers import Tree, flatten

MAX_FILE_BYTES = 256 * 1024
LOCK_TIMEOUT_S = 10
_BOM = "\ufeff"
# A # within a string starts no comment.
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|([ \t]*#[^\n]*)''', re.DOTALL
)


def rewrite(path: Path, new_values: Callable[[], Tree]) -> None:
    """Writes `new_values()`, which is called with the file lock held. It blocks."""
    # Resolve links, so that a symlink survives and every path to the file shares one lock.
    target = Path(os.path.realpath(path))
    lock = target.with_name(f".{target.name}.lock")
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filelock.FileLock(lock, LOCK_TIMEOUT_S, mode=0o600):
            _match_owner(target, lock)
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
        result = _restore_comments(old, tomlkit.dumps(document)).replace("\n", line_end)
        # tomllib loads the file, so check tomlkit's output with it.
        if dict(flatten(tomllib.loads(result))) == dict(flatten(values)):
            return _BOM + result if text.startswith(_BOM) else result
    raise InvalidRequestError("This change cannot be written into the settings file as it is. Make it by hand.")


def _update(table: MutableMapping[str, Any], old: Tree, new: Tree) -> None:
    for name in old.keys() - new.keys():
        del table[name]
    for name, value in new.items():
        if not isinstance(value, Mapping):
            # Compare reprs, because 1 == True.
            if repr(value) != repr(old.get(name)):
                table[name] = _keep_layout(table.get(name), value)
        elif name in old:
            _update(table[name], old[name], value)
        elif any(flatten(value)):
            added = tomlkit.inline_table() if isinstance(table, InlineTable) else tomlkit.table()
            _update(added, {}, value)
            table[name] = added


def _keep_layout(old: object, value: object) -> object:
    """A list that was written over several lines stays so, one item a line."""
    indent = isinstance(old, Array) and re.search(r"\n([ \t]*)\S", old.as_string())
    if not (indent and isinstance(value, list)):
        return value
    lines = (f"{indent[1] or '  '}{tomlkit.item(item).as_string()},\n" for item in value)
    return tomlkit.array(f"[\n{''.join(lines)}]")


def _read(target: Path) -> bytes:
    return target.read_bytes() if target.exists() else b""


def _replace(target: Path, old: bytes, new: bytes) -> None:
    # A fixed name, so that the next save removes a file left by a crash.
    temporary = target.with_name(f".{target.name}.new")
    temporary.unlink(missing_ok=True)
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(new)
            file.flush()
            os.fsync(file.fileno())
        _match_owner(target, temporary)
        if target.exists():
            # Fail on a read-only file, which a rename would replace.
            target.open("r+b").close()
        # Editors do not take the lock.
        if _read(target) != old:
            raise BusyError(f"{target} was edited during the save, so nothing was saved. Try again.")
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _match_owner(target: Path, made: Path) -> None:
    """A save by root must not lock the file's owner out."""
    if sys.platform != "win32" and os.geteuid() == 0 and target.exists():
        status = target.stat()
        # A container's root, or a network drive's, may not change owners.
        with suppress(PermissionError):
            os.lchown(made, status.st_uid, status.st_gid)


class _Line(NamedTuple):
    code: str
    # With the spaces before it.
    comment: str

    @property
    def key(self) -> str:
        """Identifies the line, ignoring indentation, quote style and a trailing comma."""
        return self.code.strip().rstrip(",").replace("'", '"') or self.comment.strip()


def _restore_comments(old: str, new: str) -> str:
    """Puts back comments that tomlkit dropped: on their line if it survives, otherwise where that line was."""
    before, after = _lines(old), _lines(new)
    lost = Counter(line.comment.strip() for line in before) - Counter(line.comment.strip() for line in after)
    matcher = SequenceMatcher(None, [line.key for line in before], [line.key for line in after], autojunk=False)
    changes = matcher.get_opcodes()
    moved = {after[at].key: at for kind, _, _, start, stop in changes if kind != "equal" for at in range(start, stop)}
    above: defaultdict[int, str] = defaultdict(str)
    for kind, first, last, start, stop in changes:
        for place, line in enumerate(before[first:last], start):
            match = place if kind == "equal" else moved.get(line.key)
            if not line.comment or lost[line.comment.strip()] < 1 or (match is not None and after[match].comment):
                continue
            lost[line.comment.strip()] -= 1
            if match is None:
                indent = re.findall(r"[ \t]*", line.code + line.comment)[0]
                above[min(start if place == start else stop, len(after) - 1)] += f"{indent}{line.comment.strip()}\n"
            else:
                after[match] = after[match]._replace(comment=line.comment)
    return "\n".join(above[at] + line.code + line.comment for at, line in enumerate(after))


def _lines(text: str) -> list[_Line]:
    comments = {found.end(): found[1] for found in _STRING_OR_COMMENT.finditer(text) if found[1]}
    lines, end = [], -1
    for line in text.split("\n"):
        comment = comments.get(end := end + 1 + len(line), "")
        lines.append(_Line(line.removesuffix(comment), comment))
    return lines
