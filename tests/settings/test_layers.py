import tomllib
from pathlib import Path

import pytest

from portside.api.errors import InvalidRequestError
from portside.settings import Settings
from portside.settings.layers import flatten, for_call
from portside.settings.secrets import scrub
from portside.settings.store import SettingsStore

EXAMPLE = Path(__file__).parents[2] / "config.example.toml"


@pytest.fixture
def load(tmp_path):
    def load(content="", **environ):
        file = tmp_path / "mine.toml"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return SettingsStore(str(file), environ).current()

    return load


def test_the_example_file_holds_every_setting_at_its_default():
    assert SettingsStore(str(EXAMPLE), {}).current() == Settings()
    shown = dict(flatten(tomllib.loads(EXAMPLE.read_text(encoding="utf-8"))))
    missing = [
        key for key, _ in flatten(Settings().model_dump()) if key not in shown and not key.startswith("engines.")
    ]
    assert missing == ["server.workers", "server.disabled_tools"]


def test_each_layer_beats_the_one_before_and_keeps_the_rest(load):
    file = "[fetch]\ntimeout_ms = 1\nmax_chars = 1\nmax_bytes = 1\n"
    settings = load(file, PORTSIDE_FETCH__MAX_CHARS="2", PORTSIDE_FETCH__MAX_BYTES="2")
    fetch = for_call(settings, {"fetch": {"max_bytes": 3}}).fetch
    assert (fetch.backend, fetch.timeout_ms, fetch.max_chars, fetch.max_bytes) == ("auto", 1, 2, 3)


def test_a_file_saved_by_notepad_loads(load):
    assert load("\ufeff# 设置\r\n[network]\r\nallow_private = true\r\n").network.allow_private


@pytest.mark.parametrize("text", ['["a.test", "b.test:80"]', "a.test,b.test:80", " a.test , b.test:80, "])
def test_a_list_in_the_environment_is_json_or_commas(load, text):
    assert load(PORTSIDE_NETWORK__PRIVATE_HOSTS=text).network.private_hosts == ("a.test", "b.test:80")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("[netwrok]\n", 'Did you mean "network"'),
        ("[engines.bingg]\n", 'Did you mean "bing"'),
        ("[fetch]\ntimeout_ms = 'soon'", '"fetch.timeout_ms" is not valid'),
        ("network = 3", '"network" is not valid'),
        ("[search]\nengines = ['gogle']", "'duckduckgo'"),
        ("[network]\nallowlist = ['https://a.test/docs']", "no scheme or path"),
        ("[network]\nca_file = 'absent.pem'", "no file at absent.pem"),
        ("[network]\nca_file = '~nobody-here/ca.pem'", "no file at"),
        ("[network]\nallowlist = ['.a.test']", "*.example.com"),
        ("[crawl4ai]\nurl = 'localhost:11235'", "http://"),
        ("[server]\nport = 80", '"server.port" is unknown'),
        ('[network]\nca_file = "C:\\Users\\me.pem"', "line 2"),
        ("[network]".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file(load, content, named):
    with pytest.raises(InvalidRequestError) as raised:
        load(content)
    assert "mine.toml" in str(raised.value)
    assert named in str(raised.value)


def test_a_mistake_in_the_environment_names_the_variable(load):
    with pytest.raises(InvalidRequestError, match=r"PORTSIDE_NETWORK__ALLOW_PRIVATE.*boolean"):
        load(PORTSIDE_NETWORK__ALLOW_PRIVATE="perhaps")


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(InvalidRequestError, match=r"absent\.toml"):
        SettingsStore(None, {"PORTSIDE_CONFIG": str(tmp_path / "absent.toml")})


def test_a_refused_secret_is_not_repeated(load):
    with pytest.raises(InvalidRequestError) as raised:
        load("[crw]\napi_key = 'SECRET\u2026'\nbase_url = 'ftp://me:SECRET@a.test'")
    assert "SECRET" not in str(raised.value)


def test_a_call_that_moves_an_endpoint_must_bring_its_own_key(load):
    stored = load("[crw]\nbase_url = 'http://a.test'", CRW_API_KEY="stored")

    def key(**crw):
        return for_call(stored, {"crw": crw}).crw.api_key.get_secret_value()

    assert key(answer=True) == key(base_url="http://a.test/") == "stored"
    assert key(base_url="http://b.test") == ""
    assert key(base_url="http://b.test", api_key="own") == "own"


def test_user_info_is_scrubbed_in_every_form_that_it_is_sent_in(load):
    settings = load("[crw]\nbase_url = 'http://me:p%40ssword@a.test'")
    assert scrub("p%40ssword, p@ssword, Basic bWU6cEBzc3dvcmQ=", settings) == "[secret], [secret], Basic [secret]"
