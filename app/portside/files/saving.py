"""Saving a download, whole or not at all, under a free name in one of two folders."""

import asyncio
import os
import secrets
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO, Self, TypeVar, TypeVarTuple

from portside.api.errors import NotAllowedError, NotConfiguredError
from portside.files.names import Name

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")
_OWNER_ONLY = 0o700


class NewFile:
    """Leaving its `async with` by an error or a cancellation removes all that was written."""

    def __init__(self) -> None:
        # One thread, so that the clean-up runs after whatever step a cancellation left behind.
        self._disk = ThreadPoolExecutor(1, "download")
        self._partial: Path | None = None
        self._file: BinaryIO | None = None
        self._published: Path | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure:
                await asyncio.shield(asyncio.wrap_future(self._disk.submit(self._discard)))
        finally:
            self._disk.shutdown(wait=False)

    async def create(self, find_folder: Callable[[], Path]) -> None:
        await self._on_disk(self._create, find_folder)

    async def write(self, chunk: bytes) -> None:
        assert self._file
        await self._on_disk(self._file.write, chunk)

    async def publish(self, name: Name) -> Path:
        return await self._on_disk(self._publish, name)

    async def _on_disk(self, step: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._disk, step, *arguments)
        except (OSError, ValueError, RuntimeError) as error:
            # The last two are pathlib's answers to a NUL, an unknown ~user and a loop of links.
            raise NotConfiguredError(
                f"Cannot save the file: {error}. Check the space and the permissions there, and download.workspace_dir."
            ) from None

    def _create(self, find_folder: Callable[[], Path]) -> None:
        self._partial = find_folder() / f".{secrets.token_hex(8)}.part"
        self._file = self._partial.open("xb")

    def _publish(self, name: Name) -> Path:
        assert self._file and self._partial
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()
        paths = (self._partial.with_name(name.filename(copy)) for copy in count())
        self._published = next(path for path in paths if _claim(self._partial, path))
        self._partial.unlink(missing_ok=True)
        return self._published

    def _discard(self) -> None:
        with suppress(OSError):
            if self._file:
                self._file.close()
        for path in (self._partial, self._published):
            with suppress(OSError):
                if path:
                    path.unlink()


def _claim(partial: Path, path: Path) -> bool:
    """Gives the file that name, unless anything has it. A rename would overwrite, where a hard link fails."""
    try:
        os.link(partial, path)
    except FileExistsError:
        return False
    except OSError:
        # FAT and some network mounts have no hard links, so an empty file holds the name for an instant.
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            return False
        try:
            partial.replace(path)
        except OSError:
            path.unlink()
            raise
    return True


def temp_folder() -> Path:
    """Anyone can take a name in a shared temp folder first, so a folder that is there already is checked."""
    root = Path(tempfile.gettempdir())
    if sys.platform == "win32":
        # Windows gives each user a temp folder of their own.
        return _folder_in(root, "portside", _OWNER_ONLY)
    folder = _folder_in(root, f"portside-{os.geteuid()}", _OWNER_ONLY)
    if folder.lstat().st_uid != os.geteuid():
        raise NotAllowedError(f"Refused to save in {folder}: another user owns it. Remove it, or set TMPDIR.")
    folder.chmod(_OWNER_ONLY)
    return folder


def workspace_folder(workspace_dir: str) -> Path:
    return _folder_in(Path(workspace_dir).expanduser(), "downloads", 0o777)


def _folder_in(root: Path, name: str, mode: int) -> Path:
    """`root` is the user's choice and may be a link. What is in it may not be: a cloned repository can hold links."""
    folder = root.resolve() / name
    if folder.is_symlink() or folder.resolve() != folder:
        raise NotAllowedError(f"Refused to save in {folder}: it is a link to another place. Remove the link.")
    folder.mkdir(mode, parents=True, exist_ok=True)
    return folder
