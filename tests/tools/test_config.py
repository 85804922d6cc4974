import json

import pytest

from portside.api.errors import InvalidRequestError
from portside.settings.display import values_of
from portside.settings.layers import nest
from portside.settings.model import Settings
from tests.support.inprocess import tools
from tests.support.service import LOOPBACK_ONLY, run_cli

EDITABLE = {"PORTSIDE_SERVER__ALLOW_CONFIG_EDIT": "true"}
FEWER = {"search": {"max_results": 5}}


async def test_get_masks_secrets_and_hides_the_switch():
    env = {"CRW_API_KEY": "a-key", "PORTSIDE_NETWORK__PROXY": "http://me:pass@127.0.0.1:9"}
    async with tools(**env) as call:
        entry = await call("config")
    config = entry["config"]
    assert (config["crw"]["api_key"], config["engines"]["brave"]["api_key"]) == ("set", "not set")
    assert config["network"]["proxy"] == "http://***@127.0.0.1:9"
    assert config["search"]["engines"] == ["duckduckgo", "bing", "baidu"]
    assert "allow_config_edit" not in json.dumps(entry)
    assert "persisted" not in entry


async def test_set_is_off_until_a_person_turns_it_on():
    async with tools() as call:
        entry = await call("config", action="set", patch=FEWER)
        assert (entry["error"]["code"], entry["persisted"]) == ("disabled", False)
        assert "server.allow_config_edit" in entry["error"]["message"]
        with pytest.raises(InvalidRequestError, match="cannot be set for one call"):
            await call("config", {"server": {"allow_config_edit": True}}, action="set", patch=FEWER)
        call.runtime.settings_store.path.write_text("[server]\nallow_config_edit = true\n")
        assert (await call("config", action="set", patch=FEWER))["persisted"] is True


async def test_the_next_call_obeys_a_saved_value(origin):
    origin.serve("/end", "Here", "text/plain")
    url = origin.redirect("/start", "/end")
    async with tools(**EDITABLE, **LOOPBACK_ONLY) as call:
        assert (await call("fetch", url=url))["content"] == "Here"
        entry = await call("config", action="set", patch={"network": {"max_redirects": 0, "user_agent": "Mine/1"}})
        assert (entry["config"]["network"]["max_redirects"], entry["warnings"]) == (0, [])
        assert (await call("fetch", url=url))["error"]["code"] == "blocked_redirect"
    assert origin.requests[-1].headers["User-Agent"] == "Mine/1"


async def test_exactly_the_harmless_keys_are_open():
    async with tools(**EDITABLE) as call:
        keys = values_of(Settings())
        replies = {key: await call("config", action="set", patch=nest(key, None)) for key in keys}
    assert {reply["error"]["code"] for reply in replies.values() if "error" in reply} == {"not_allowed"}
    harmless = ("timeout_ms", "max_chars", "max_redirects", "user_agent")
    expected = {key for key in keys if key.endswith(harmless) or key.startswith("search.")} - {"cache.max_chars"}
    assert {key for key, reply in replies.items() if reply["persisted"]} == expected


@pytest.mark.parametrize(
    ("patch", "code", "words"),
    [
        (FEWER | {"network": {"allow_private": True}}, "not_allowed", "network.allow_private"),
        ({"network": None}, "not_allowed", "network"),
        ({"engines": {"brave": None}}, "not_allowed", "engines.brave"),
        ({"engines": {"brave": {"options": {}, "endpoint": "http://127.0.0.1:9"}}}, "not_allowed", "brave.endpoint"),
        ({"network": {"ca_file": "no-such-file"}}, "not_allowed", "network.ca_file"),
        ({"network": {"allowlist": {}}}, "invalid_request", "network.allowlist"),
        (FEWER | {"fetch": {"timeout": 5}}, "invalid_request", 'Did you mean "fetch.timeout_ms"'),
        (FEWER | {"fetch": {"timeout_ms": -1}}, "invalid_request", "fetch.timeout_ms"),
        ({"network": {"user_agent": "a\r\nCookie: b"}}, "invalid_request", "one line"),
    ],
)
async def test_a_patch_is_refused_whole(patch, code, words):
    async with tools(**EDITABLE) as call:
        error = (await call("config", action="set", patch=patch))["error"]
        assert call.runtime.settings_store.path.read_text() == ""
    assert error["code"] == code
    assert words in error["message"]


@pytest.mark.parametrize("args", [{"action": "set"}, {"patch": FEWER}, {"action": "set", "patch": {"a": "x" * 17_000}}])
async def test_arguments_that_do_not_fit(args):
    async with tools(**EDITABLE) as call:
        with pytest.raises(InvalidRequestError, match='"patch"'):
            await call("config", **args)


async def test_a_calls_overrides_are_not_saved():
    async with tools(**EDITABLE) as call:
        override = {"network": {"allow_private": True}, "fetch": {"timeout_ms": 1}}
        await call("config", override, action="set", patch=FEWER)
        assert call.runtime.settings_store.path.read_text() == "[search]\nmax_results = 5\n"


async def test_the_reply_says_what_keeps_a_value_from_applying():
    async with tools(**EDITABLE, PORTSIDE_SEARCH__MAX_RESULTS="9") as call:
        entry = await call("config", action="set", patch=FEWER)
        assert entry["config"]["search"]["max_results"] == 9
        assert "PORTSIDE_SEARCH__MAX_RESULTS in the environment overrides" in entry["warnings"][0]
        call.runtime.settings_store.path.write_text("[cache]\nttl_s = 5\n[server]\nmax_calls = 5\n")
        assert (await call("config"))["warnings"] == ["Restart Portside to apply cache.ttl_s."]
        call.runtime.settings_store.path.write_text("[cache\n")
        assert "not valid TOML" in (await call("config"))["warnings"][0]


def test_the_command_line_saves_and_prints(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text("[server]\nallow_config_edit = true\n")
    done = run_cli("config", "set", "--patch", json.dumps(FEWER), "--config", file)
    assert "search.max_results = 5\n" in done.stdout
    assert "max_results = 5" in file.read_text()
