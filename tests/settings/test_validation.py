"""What a save refuses, and what it keeps of a person's file."""

import sys

import pytest
import tomlkit

from portside.settings.layers import nest
from portside.settings.store import SettingsStore
from portside.settings.validation import InvalidSettingsError

HOSTS = """\
[network]
# Ours
private_hosts = [  # at home
  # Upstairs
  'nas.local',  # the # of disks is 4
  "printer.local", # broken
  "tv.local"  # last
]  # all of them
user_agent = "Mine #1"  # so they know
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.toml"


def store_of(path, text):
    path.write_text(text)
    return SettingsStore(str(path), {})


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("network.private_hosts", ["nas.local", "nas.local:99999"], "nas.local:99999"),
        ("network.allowlist", ["example.com:0"], "port"),
        ("network.proxy", "not a proxy", "no host"),
        ("crw.base_url", "http://my server", "no host"),
        ("network.ca_file", __file__, "no PEM certificate"),
        ("browser.executable", "/no/such/browser", "not a program"),
        ("ocr.executable", "no-such-tesseract", "not a program"),
        ("download.workspace_dir", __file__, "is a file"),
        ("fetch.timeout_ms", True, "whole number"),
        ("fetch.timeout_ms", "25.000", "whole number"),
        ("cache.ttl_s", "3.600", "number"),
        ("search.engines", [], "no engine"),
        ("crw.base_url", "http://crw.test/v1?key=1", "no space, ? or #"),
        ("http.methods", ["GET", "PSOT"], 'Did you mean "POST"'),
        ("crawl4ai.auth_header_name", "Host", "cannot be set"),
        ("ocr.languages", ["eng", "german"], "such as eng"),
        ("semantic.model", "/no/such/model", "neither a folder"),
        ("logins.work.password_env", "$GIT_PASSWORD", "name alone"),
    ],
)
async def test_a_doubtful_value_is_not_saved_but_still_opens(path, key, value, words):
    with pytest.raises(InvalidSettingsError) as refusal:
        await store_of(path, "").save(nest(key, value))
    assert words in refusal.value.problems[key]
    assert path.read_text() == ""
    store = store_of(path, tomlkit.dumps(nest(key, value)))
    await store.save({"search": {"max_results": 3}})
    assert store.current().search.max_results == 3


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("http.methods", ["GET POST"], "Item 1: Write a method's name in letters, such as GET or PROPFIND."),
        ("crawl4ai.auth_header_name", "X-Key:", "Write a header's name alone, such as X-Api-Key."),
        ("ocr.languages", ["eng+deu"], "Item 1: Write Tesseract's name for it, such as eng or chi_sim."),
    ],
)
async def test_a_value_of_the_wrong_form_is_refused_in_words(path, key, value, words):
    with pytest.raises(InvalidSettingsError) as refusal:
        await store_of(path, "").save(nest(key, value))
    assert (refusal.value.problems, path.read_text()) == ({key: words}, "")


async def test_sound_values_are_saved(path):
    store = store_of(path, "")
    network = {"proxy": "socks5://me:p%40ss@[::1]:1080", "private_hosts": ["nas.local:65535", "10.0.0.0/8"]}
    others = {"browser": {"executable": sys.executable}, "cache": {"ttl_s": "0.125"}}
    await store.save({"network": network, "crw": {"base_url": "http://crw_1.例え.test:3000/v"}, **others})
    assert store.current().cache.ttl_s == 0.125


async def test_a_save_may_mend_the_file_and_else_names_what_is_wrong(path):
    store = store_of(path, "")
    path.write_text('[network]\nca_file = "/deleted.pem"\n')
    with pytest.raises(InvalidSettingsError, match="needs mending") as refusal:
        await store.save({"search": {"max_results": 3}})
    assert list(refusal.value.problems) == ["network.ca_file"]
    await store.save({"network": {"ca_file": None}})
    assert (path.read_text(), store.problem) == ("[network]\n", None)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_comments_stay_with_the_items_of_a_list(path, line_end):
    path.write_bytes(HOSTS.replace("\n", line_end).encode())
    await SettingsStore(str(path), {}).save({"network": {"private_hosts": ["nas.local", "new.local", "tv.local"]}})
    expected = HOSTS.replace("'", '"').replace('"printer.local", # broken', '# broken\n  "new.local",')
    assert path.read_bytes().decode() == expected.replace('"tv.local"', '"tv.local",').replace("\n", line_end)


async def test_a_comment_moves_with_its_item(path):
    store = store_of(path, '[search]\nengines = [\n\t"bing", # fast\n\t"baidu", # Chinese\n]')
    await store.save({"search": {"engines": ["baidu", "bing"]}})
    assert path.read_text().strip() == '[search]\nengines = [\n\t"baidu", # Chinese\n\t"bing", # fast\n]'


async def test_the_comment_of_a_removed_line_stays_below_a_list_that_changed(path):
    store = store_of(path, '[search]\nengines = ["bing",\n  "baidu"]\nmax_results = 3 # few\n')
    await store.save({"search": {"engines": ["github"], "max_results": None}})
    assert path.read_text() == '[search]\nengines = [\n  "github",\n]\n# few\n'


@pytest.mark.parametrize("patch", [{"network": None}, {"network": {"private_hosts": None, "user_agent": None}}])
async def test_comments_outlive_what_is_removed(path, patch):
    await store_of(path, f"{HOSTS}\n# About pages\n[fetch]\ntimeout_ms = 5\n").save(patch)
    kept = [line.strip() for line in path.read_text().splitlines() if "#" in line]
    comments = "Ours|at home|Upstairs|the # of disks is 4|broken|last|all of them|so they know|About pages"
    assert kept == [f"# {comment}" for comment in comments.split("|")]
