"""A library of each format is opened and asked by today's code."""

import shutil
from pathlib import Path

import pytest

from portside.library.database import FORMAT_VERSION
from tests.release.saved_library import PAGES, serve_manual
from tests.support.inprocess import tools
from tests.support.service import LOOPBACK_ONLY

ANSWERS = {
    "rotating a signing key": ("keys", "keyctl roll"),
    "Quay50": ("berths", "| Berth | Depth |"),
    "怎么修改时区": ("time", "请运行命令来修改系统的时区。"),
}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
async def test_a_recorded_library_is_listed_asked_read_and_added_to(version, origin, tmp_path):
    shutil.copy(Path(__file__).with_name(f"library-{version}.sqlite3"), tmp_path / "library.sqlite3")
    async with tools(PORTSIDE_LIBRARY__DIR=str(tmp_path), **LOOPBACK_ONLY) as call:
        [manual] = (await call("library"))["manuals"]
        assert (manual["name"], manual["pages"], manual["state"]) == ("harbour", len(PAGES), "complete")
        for query, (name, answer) in ANSWERS.items():
            entry = await call("library", query=query)
            source = entry["sources"][0]
            assert (source["url"], answer in entry["content"]) == (manual["url"] + name, True)
            assert (await call("fetch", cacheId=source["cacheId"]))["content"] == PAGES[name]
        added = await call("library", add=serve_manual(origin), name="second")
        assert added["status"] == "ok", added
        assert "keyctl roll" in (await call("library", query="signing key", name="harbour"))["content"]
