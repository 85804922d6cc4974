import asyncio
import errno
import os
import sys
import tempfile
import threading

import pytest

from portside.api.errors import NotAllowedError, NotConfiguredError
from portside.files.names import Name
from portside.files.saving import NewFile, temp_folder


async def save(folder, body):
    async with NewFile() as file:
        await file.create(lambda: folder)
        await file.write(body)
        return await file.publish(Name("a", "txt"))


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


async def test_nothing_is_overwritten_on_a_disk_without_hard_links(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "link", failing(errno.EPERM))
    paths = await asyncio.gather(*(save(tmp_path, bytes([n])) for n in range(8)))
    assert [path.read_bytes() for path in paths] == [bytes([n]) for n in range(8)]
    assert set(tmp_path.iterdir()) == set(paths)


async def test_a_full_disk_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(NotConfiguredError, match="No space"):
        await save(tmp_path, b"x")
    assert not list(tmp_path.iterdir())


async def test_a_slow_disk_leaves_the_loop_free_and_a_cancellation_there_leaves_nothing(tmp_path, monkeypatch):
    busy, may_go_on = threading.Event(), threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: (busy.set(), may_go_on.wait(20)))
    task = asyncio.create_task(save(tmp_path, b"x"))
    assert await asyncio.to_thread(busy.wait, 20)
    assert task.cancel()
    await asyncio.sleep(0)
    may_go_on.set()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has a temp folder for each user")
def test_the_temp_folder_is_ours_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    temp_folder().chmod(0o777)
    assert temp_folder().stat().st_mode & 0o777 == 0o700

    stranger = os.geteuid() + 1
    (tmp_path / f"portside-{stranger}").mkdir()
    monkeypatch.setattr(os, "geteuid", lambda: stranger)
    with pytest.raises(NotAllowedError, match="another user"):
        temp_folder()
