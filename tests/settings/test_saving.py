import asyncio
import os
import stat
import subprocess
import sys
import tomllib

import filelock
import pytest
from hypothesis import given
from hypothesis import strategies as st

from portside.api.errors import BusyError, InvalidRequestError, TooLargeError
from portside.settings import saving
from portside.settings.layers import flatten
from portside.settings.store import SettingsStore, apply_patch

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and links")
COMMENTED = "# Mine\n[search]\n# Few are enough\nmax_results = 3  # for now\n\n[fetch]\ntimeout_ms   = 9_000\n"
KEYED = '[crw]\nbase_url = "http://127.0.0.1:3000"\napi_key = "old-key"\n'
SAVER = """
import asyncio, os, sys
from portside.settings.store import SettingsStore
store = SettingsStore(sys.argv[1], {})
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.toml"


def store_of(path, text, **environ):
    path.write_bytes(text.encode())
    return SettingsStore(str(path), environ)


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "notepad"])
async def test_only_the_patched_lines_change(path, mark, line_end):
    store = store_of(path, mark + COMMENTED.replace("\n", line_end))
    await store.save({"search": {"max_results": 7}, "http": {"timeout_ms": "500"}})
    expected = COMMENTED.replace("= 3", "= 7") + "\n[http]\ntimeout_ms = 500\n"
    assert path.read_bytes().decode() == mark + expected.replace("\n", line_end)
    assert store.current().search.max_results == 7


LAYOUTS = [
    "",
    "# no line end",
    COMMENTED,
    "search.max_results = 3\nengines.bing.options.a = 1\n",
    'engines.bing.endpoint = "http://127.0.0.1:1"\n[fetch]\ntimeout_ms = 5',
    "search = { max_results = 3 }\nengines = { bing = { options = { a = 1 } } }\n",
    "[engines.bing]\noptions = {}\n[search]\nengines = [\n  'bing', # first\n]\n[engines.brave]\noptions.a = true\n",
    "[engines]\nbing.options.a = 1\n[engines.brave.options]\nb = 'x'\n",
]
TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=6)
OPTIONS = st.dictionaries(st.sampled_from(["a", "b", "c d", "e.f"]), st.none() | st.booleans() | st.integers() | TEXT)
PATCHES = st.fixed_dictionaries(
    {},
    optional={
        "search": st.none() | st.fixed_dictionaries({}, optional={"max_results": st.none() | st.integers(1, 20)}),
        "http": st.just({"timeout_ms": 7, "methods": ["GET"]}),
        "engines": st.dictionaries(
            st.sampled_from(["bing", "brave", "github"]), st.fixed_dictionaries({"options": st.none() | OPTIONS})
        ),
    },
)


@pytest.mark.parametrize("text", LAYOUTS)
@given(patch=PATCHES)
def test_any_patch_fits_any_layout(text, patch):
    values = apply_patch(tomllib.loads(text), patch)
    written = tomllib.loads(saving.edited(text, values))
    assert repr(sorted(flatten(written))) == repr(sorted(flatten(values)))


async def test_null_restores_the_default(path):
    store = store_of(path, COMMENTED)
    await store.save({"fetch": {"timeout_ms": None}})
    assert store.current().fetch.timeout_ms == 25_000
    assert path.read_text() == COMMENTED.replace("timeout_ms   = 9_000\n", "")


@pytest.mark.parametrize(
    ("patch", "error", "words"),
    [
        ({"search": {"max_results": 5, "timeout_ms": 0}}, InvalidRequestError, "search.timeout_ms"),
        ({"search": {"max_result": None}}, InvalidRequestError, 'Did you mean "search.max_results"'),
        ({"network": {"proxy": "http://***@127.0.0.1:9"}}, InvalidRequestError, "password again"),
        ({"network": {"user_agent": "x" * saving.MAX_FILE_BYTES}}, TooLargeError, "262,144 bytes"),
    ],
)
async def test_a_bad_patch_saves_nothing(path, patch, error, words):
    with pytest.raises(error, match=words):
        await store_of(path, COMMENTED).save(patch)
    assert path.read_text() == COMMENTED


@pytest.mark.parametrize("broken", [b"[search\n", b"[search]\nmax_result = 4\n", "# 设置\n".encode("gbk")])
async def test_a_broken_hand_edit_is_reported_and_never_overwritten(path, broken):
    store = store_of(path, COMMENTED)
    path.write_bytes(broken)
    with pytest.raises(InvalidRequestError, match="needs mending"):
        await store.save({"search": {"max_results": 7}})
    assert path.read_bytes() == broken
    assert store.current().search.max_results == 3
    assert "last good settings" in store.problem
    path.write_text("[search]\nmax_results = 11\n")
    assert (store.current().search.max_results, store.problem) == (11, None)


def test_a_hand_edit_during_the_save_wins(path):
    def edit_meanwhile():
        path.write_text(COMMENTED)
        return {"search": {"max_results": 7}}

    with pytest.raises(BusyError, match="edited during the save"):
        saving.rewrite(path, edit_meanwhile)
    assert path.read_text() == COMMENTED


@posix_only
async def test_a_link_stays_a_link_and_the_file_becomes_private(path, tmp_path):
    target = tmp_path / "dotfiles.toml"
    path.symlink_to(target)
    store = store_of(path, COMMENTED)
    target.chmod(0o644)
    await store.save({"search": {"max_results": 7}})
    assert path.is_symlink()
    assert "max_results = 7" in target.read_text()
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="needs root")
async def test_a_save_by_root_leaves_everything_to_the_files_owner(path):
    store = store_of(path, COMMENTED)
    os.chown(path, 10001, 10001)
    await store.save({"search": {"max_results": 7}})
    assert {file.stat().st_uid for file in path.parent.iterdir()} == {10001}


@pytest.mark.skipif(sys.platform != "linux", reason="moves the config folder with XDG_CONFIG_HOME")
async def test_the_first_save_makes_the_default_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "new"))
    await SettingsStore(None, {}).save({"engines": {"github": {"options": {"sort": "stars"}}}})
    assert (tmp_path / "new/portside/config.toml").read_text() == '[engines.github.options]\nsort = "stars"\n'


async def test_the_environment_is_not_written_to_the_file(path):
    store = store_of(path, "", PORTSIDE_NETWORK__ALLOW_PRIVATE="true", CRW_API_KEY="from-the-shell")
    await store.save({"search": {"max_results": 7}})
    assert path.read_text() == "[search]\nmax_results = 7\n"


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"base_url": "http://127.0.0.1:4000"}, ""),
        ({"base_url": None}, ""),
        ({"base_url": "http://127.0.0.1:4000", "api_key": "old-key"}, "old-key"),
        ({"base_url": "http://127.0.0.1:3000/"}, "old-key"),
        ({"timeout_ms": 5}, "old-key"),
    ],
)
async def test_a_key_stays_with_its_endpoint(path, change, key):
    store = store_of(path, KEYED)
    assert store.preview({"crw": change}).crw.api_key.get_secret_value() == key
    await store.save({"crw": change})
    assert store.current().crw.api_key.get_secret_value() == key


async def test_a_key_in_the_environment_moves_only_when_it_is_entered_again(path):
    store = store_of(path, "", CRW_API_KEY="from-the-shell")
    moved = {"base_url": "http://127.0.0.1:4000"}
    for change in (moved, moved | {"api_key": "another"}, moved | {"api_key": ""}):
        with pytest.raises(InvalidRequestError, match="comes from CRW_API_KEY"):
            await store.save({"crw": change})
    await store.save({"crw": moved | {"api_key": "from-the-shell"}})
    assert store.current().crw.base_url == moved["base_url"]


def test_saves_at_once_from_several_processes_lose_nothing(path):
    path.write_text(COMMENTED)
    script = (
        SAVER
        + """
async def main():
    options = [{sys.argv[2] + str(n): n} for n in range(8)]
    await asyncio.gather(*(store.save({"engines": {"bing": {"options": each}}}) for each in options))
print(flush=True)
sys.stdin.read()
asyncio.run(main())
"""
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    savers = [subprocess.Popen([sys.executable, "-c", script, path, name], **pipes) for name in "abc"]
    for saver in savers:
        saver.stdout.readline()
    for saver in savers:
        saver.stdin.close()
    for saver in savers:
        with saver:
            assert saver.wait() == 0
    options = SettingsStore(str(path), {}).current().engines.bing.options
    assert options == {f"{name}{n}": n for name in "abc" for n in range(8)}


async def test_a_crash_during_the_save_loses_nothing(path):
    store = store_of(path, COMMENTED)
    script = f"{SAVER}\nos.fsync = lambda _: os._exit(9)\nasyncio.run(store.save({{'search': {{'max_results': 7}}}}))"
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.read_text() == COMMENTED
    await store.save({"search": {"max_results": 8}})
    assert store.current().search.max_results == 8
    assert not list(path.parent.glob("*.new"))


async def test_waiting_for_the_lock_leaves_the_loop_free_and_ends(path, monkeypatch):
    monkeypatch.setattr(saving, "LOCK_TIMEOUT_S", 0.5)
    store = store_of(path, COMMENTED)
    with filelock.FileLock(path.with_name(".config.toml.lock")):
        save = asyncio.create_task(store.save({"search": {"max_results": 7}}))
        await asyncio.sleep(0)
        assert not save.done()
        with pytest.raises(BusyError, match="Try again"):
            await save


async def test_a_full_disk_is_a_clear_error(path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InvalidRequestError, match="No space left"):
        await store_of(path, COMMENTED).save({"search": {"max_results": 7}})
    assert path.read_text() == COMMENTED
