import pytest

from portside.document.parse import parse
from portside.server.console.markdown import parts_to_events, to_events
from tests.support.console import NO_OUTSIDE_ENGINES, TOKEN, Console


@pytest.fixture(scope="module")
def running():
    with Console(PORTSIDE_TOKEN=TOKEN) as console:
        yield console


@pytest.fixture
def console(running):
    running.config.write_text(NO_OUTSIDE_ENGINES)
    return running


def test_every_action_needs_the_key(console):
    from portside.server.console.actions import ACTIONS

    for action in (*ACTIONS, "no/such/action"):
        for given in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Bearer {TOKEN}"}):
            assert console.http.post(f"/console/{action}", json={}, headers=given).status_code == 401
    assert console.http.post("/invoke", headers={"Authorization": f"Bearer {console.key}"}).status_code == 401
    assert console.ask("call", tool="config").json()["envelope"]["ok"]


def test_another_site_is_refused_even_with_the_key(console):
    headers = {"Authorization": f"Bearer {console.key}", "Origin": "http://127.0.0.1:9"}
    assert console.http.post("/console/settings", json={}, headers=headers).status_code == 403


def test_the_page_is_open_and_locked_down(console):
    page = console.http.get("/")
    assert console.key not in page.text
    for rule in ("default-src 'none'", "script-src 'self';", "img-src 'self';", "frame-ancestors 'none'"):
        assert rule in page.headers["Content-Security-Policy"]
    assert console.http.get("/console/static/main.js").headers["Content-Type"].startswith("text/javascript")
    for name in ("routes.py", "..%2Froutes.py", "..%5Croutes.py", "%00"):
        assert console.http.get(f"/console/static/{name}").status_code in (401, 404)


@pytest.mark.parametrize(
    ("action", "body", "words"),
    [
        ("call", {"tool": "fetch", "args": {"ulr": "x"}}, 'Did you mean "url"'),
        ("save", {}, '"patch" is required'),
        ("save", {"patch": {"cache": {"ttl_s": "soon"}}}, "cache.ttl_s"),
        ("test", {"name": "searx", "patch": {}}, 'Did you mean "searxng"'),
    ],
)
def test_bad_input_is_named(console, action, body, words):
    response = console.ask(action, **body)
    assert response.status_code == 400
    assert words in response.json()["error"]


def test_a_save_says_what_does_not_apply_yet(console):
    notes = console.ask("save", patch={"browser": {"max_pages": 2}, "network": {"allow_private": False}}).json()[
        "saveNotes"
    ]
    assert notes == [
        "network.allow_private was saved, but PORTSIDE_NETWORK__ALLOW_PRIVATE in the environment overrides it.",
        "Restart Portside to apply browser.max_pages.",
    ]


def test_a_trial_sends_a_stored_key_to_its_own_endpoint_alone(console, origin, other_origin):
    for server in (origin, other_origin):
        server.serve("/v1/scrape", {"error": "url is required"}, status=400)
    console.ask("save", patch={"crw": {"base_url": origin.url, "api_key": "stored-key"}})
    saved = console.config.read_text()
    for staged in ({}, {"base_url": other_origin.url}, {"base_url": other_origin.url, "api_key": "typed-key"}):
        assert console.ask("test", name="crw", patch={"crw": staged}).json()["ok"]
    assert [seen.headers["Authorization"] for seen in origin.requests] == ["Bearer stored-key"]
    assert [seen.headers["Authorization"] for seen in other_origin.requests] == [None, "Bearer typed-key"]
    assert console.config.read_text() == saved


def test_markdown_events_keep_markup_as_text():
    assert to_events("<b>x</b> ![y](http://a.test/y.png)\n\n<!-- page 2 -->") == [
        *(("p", {}), "<b>x</b> ", ("a", {"href": "http://a.test/y.png"}), "[y]", None, None),
        *(("p", {}), ("mark", {}), "page 2", None, None),
    ]


def tagged(events):
    """Each text with the tags that it stands in."""
    tags, found = [], []
    for event in events:
        if isinstance(event, tuple):
            tags.append(event[0] + event[1].get("value", ""))
        elif event is None:
            tags.pop()
        elif event.strip():
            found.append((" ".join(tags), event.strip()))
    assert tags == []
    return found


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_part_reads_as_it_does_in_the_whole_text_wherever_it_is_cut(line_end):
    text = (
        "# One\n\nCall `__init__` [here][ref].\n\n```py\n# comment\ndef __init__(): ...\n```\n\n## Two\n\n"
        "| a | b |\n|---|---|\n| 1 | `x` |\n| 2 | y |\n\n1. First\n2. Second\n\n   > ~~~\n   > # __deep__\n   > ~~~\n"
    ).replace("\n", line_end)

    def by_line(events):
        # Whether a list is loose may show only after the part.
        return {(tags.removesuffix(" p"), line) for tags, words in tagged(events) for line in words.splitlines()}

    whole = by_line(to_events(text))
    assert {("pre", "# comment"), ("ol li2 blockquote pre", "# __deep__"), ("table tbody tr td", "y")} <= whole
    for cut in range(1, len(text)):
        first, second = map(by_line, parts_to_events(parse(text), [(0, cut), (cut, len(text))]))
        assert first | second == whole, cut
    [rows] = parts_to_events(parse(text), [(text.index("| 2 |"), text.index("1. First"))])
    assert [words for _, words in tagged(rows)] == ["a", "b", "2", "y"]


def test_a_part_of_a_very_long_line_is_not_the_whole_line():
    assert parts_to_events(parse(f"{'a' * 5000}middle{'z' * 5000}"), [(5000, 5006)]) == [[("p", {}), "…middle…", None]]


def test_a_passage_shows_no_more_than_the_model_gets():
    assert parts_to_events(parse("One. Two. Three."), [(5, 9)], False) == [[("p", {}), "…Two.…", None]]


def test_a_save_or_a_test_on_an_old_version_is_refused(console, origin):
    version = console.ask("settings").json()["version"]
    console.config.write_text(f"# Only a comment\n{NO_OUTSIDE_ENGINES}")
    assert console.ask("save", patch={"crw": {"base_url": origin.url}}, version=version).status_code == 200
    saved, patch = console.config.read_text(), {"crw": {"api_key": "typed-key"}}
    assert console.ask("save", patch=patch, version=version).status_code == 409
    assert console.ask("test", name="crw", patch=patch, version=version).status_code == 409
    assert (console.config.read_text(), origin.requests) == (saved, [])


def test_a_wrong_value_in_the_file_shows_no_secret(console):
    console.config.write_text(
        '[network]\nproxy = "ftp://me:hunter2@x"\n[crw]\napi_key = "hunter2\\n!"\n[cache]\nurl = "redis://x?password=hunter2"'
    )
    reply = console.ask("settings")
    assert {field["key"] for field in reply.json()["fields"] if field["problem"]} == {
        "network.proxy",
        "crw.api_key",
        "cache.url",
    }
    assert "hunter2" not in reply.text
