import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portside.api.errors import InvalidRequestError
from portside.browser.noise import is_beacon_reply, is_tracker
from portside.data.datasets import Catalogue, Stored, assemble, choose, parse_stored
from portside.data.json_text import read_json
from portside.data.paths import format_path, resolve
from portside.data.rows import MAX_CONTENT_CHARS, MAX_TABLE_CHARS, query_rows
from portside.data.structure import Structure, overview

SHOP = {
    "total": 2,
    "none": [],
    "list": [
        {"x": 1, "a.b": "dot", "unit price": 5, "tags": [{"name": "p"}, {"name": "q"}], "w[0]": 8},
        {"a.b": None, "unit price": 6, "tags": [], "only": {"here": True}},
    ],
    "grid": [[1, 2], [3, 4]],
    "byId": {"7": {"n": "seven"}, "9": {"n": "nine"}},
}
KEYS = st.text('ab.[]*$0 "\\\n,', max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)
DOCUMENTS = st.lists(VALUES, max_size=3) | st.dictionaries(KEYS, VALUES, max_size=3)


def picked(value, *fields, offset=0, max_items=20):
    return query_rows(Stored([value if isinstance(value, str) else json.dumps(value)]), fields, offset, max_items)


def sources_of(*replies):
    pieces = [
        read_json(f"http://shop.test{path}", "network", json.dumps(value), *body) for path, value, *body in replies
    ]
    document, sources, _ = assemble(pieces, 10**7)
    return sources, {source.path: parse_stored(source.stored(document.text)) for source in sources}


@pytest.mark.parametrize(
    ("fields", "rows"),
    [
        *[
            ([spelling], [[1], [None]])
            for spelling in ("list[].x", "list[*].x", "$.list[].x", " list.x ", "list.*.x", ".list[:].x")
        ],
        *[([spelling], [[1]]) for spelling in ("list[0].x", "list.0.x", "list[-2].x", "$['list'][0][\"x\"]")],
        (["list[].a.b", "list[].unit price", 'list[]["w[0]"]'], [["dot", 5, 8], [None, 6, None]]),
        (["list[].x", "list[].only.here", "list[].tags[].name"], [[1, None, ["p", "q"]], [None, True, []]]),
        (["list[].tags[].name"], [["p"], ["q"]]),
        (["grid[][0]", "grid[][1]"], [[1, 2], [3, 4]]),
        (["grid[][]"], [[1], [2], [3], [4]]),
        (["grid"], [[[1, 2]], [[3, 4]]]),
        (["byId.*.n"], [["seven"], ["nine"]]),
        (["byId[7].n", "total"], [["seven", 2]]),
        (["none[].x"], []),
    ],
)
def test_field_paths_are_forgiving(fields, rows):
    (table,) = picked(SHOP, *fields).tables
    assert (table.columns, table.rows) == (fields, rows)


def test_each_array_makes_a_table_and_one_offset_continues_them_all():
    result = picked(SHOP, "list[].unit price", "total", "grid[][]", offset=1, max_items=2)
    assert [(table.rows, table.total) for table in result.tables] == [([[6]], 2), ([[2]], 1), ([[2], [3]], 4)]
    assert result.next_offset == 3
    assert picked(SHOP, "grid", offset=9).content == "grid[]: 2 rows, none from offset 9"


def test_content_cuts_strings_keeps_digits_and_stays_aligned():
    digits = "1" * 250
    result = picked(
        f'[{{"s": "{"é" * 300}", "t": "a|b\\nc", "n": {digits}, "d": 1.10, "o": [2.50]}}]', "s", "t", "n", "d", "o"
    )
    assert result.content.splitlines()[2:] == [f"{'é' * 200}… | a\\|b\\nc | {digits} | 1.10 | [2.50]"]
    assert result.tables[0].rows == [["é" * 300, "a|b\nc", int(digits), 1.1, [2.5]]]


@pytest.mark.parametrize(("width", "count"), [(10, 20_000), (50_000, 100), (3_000_000, 2)])
def test_replies_are_bounded_whatever_max_items_is(width, count):
    result = picked([{"s": "x" * width}] * count, "[].s", max_items=10**12)
    assert len(result.content) < MAX_CONTENT_CHARS + 1000
    assert len(json.dumps(result.tables[0].rows)) < MAX_TABLE_CHARS * 1.1
    assert result.next_offset == len(result.tables[0].rows) > 0
    assert any("too large" in each for each in result.warnings) == (width > MAX_TABLE_CHARS)


@given(DOCUMENTS, st.lists(st.text("ab.[]*$0-'\" \\:", max_size=10) | st.text(max_size=10), min_size=1, max_size=3))
def test_any_field_gives_rows_or_a_coded_error(document, fields):
    try:
        result = picked(document, *fields)
    except InvalidRequestError as error:
        assert "nearest paths" in str(error)
    else:
        assert sorted(column for table in result.tables for column in table.columns) == sorted(fields)
        json.dumps([table.rows for table in result.tables], allow_nan=False)


@given(DOCUMENTS)
def test_every_path_that_is_shown_can_be_asked_for(document):
    shape = Structure(root := parse_stored(Stored([json.dumps(document)])))
    assert all(resolve(format_path(field.path), root) == field.path for field in shape.fields)
    assert not shape.suggested() or picked(document, *shape.suggested()).tables
    assert shape.describe(1000)


def test_the_main_array_is_found_inside_wrappers_and_in_tables_keyed_by_id():
    rows = [{"id": n, "tags": [{"name": "a long tag name"}] * 5} for n in range(20)]
    assert Structure([{"result": {"kinds": ["a"], "rows": rows}}]).suggested()[0] == "[].result.rows[].id"
    assert Structure({"items": {f"Item:{row['id']}": row for row in rows}}).suggested()[0] == "items[].id"


def test_the_overview_is_bounded_however_wide_the_data_is():
    wide = {f"key{n}" * 20: n for n in range(3000)}
    sources, _ = sources_of(*[(f"/{'long' * 100}/{n}"[-250:], [1]) for n in range(150)])
    catalogue = Catalogue(sources=sources, left_out=3, default=sources[0])
    assert len(overview(Stored([json.dumps({**wide, "rows": [wide]})]), sources[0], catalogue)[0]) < 2000
    assert len(overview(Stored([json.dumps({"rows": [wide], **wide})]), sources[0], catalogue)[0]) < 2000


def test_pages_of_one_listing_are_one_source_in_order():
    _, values = sources_of(
        ("/a?page=2&size=1&_=17", {"columns": ["n"], "rows": ["c"]}),
        ("/a?size=1&_=15", {"columns": ["n"], "rows": ["a"]}),
        ("/a?page=1&size=1&_=16", {"columns": ["n"], "rows": ["b"]}),
        ("/graphql", ["a"], '{"query": "Q", "variables": {"after": null}}'),
        ("/graphql", ["b"], '{"query": "Q", "variables": {"after": "z9"}}'),
        ("/graphql", ["c"], '{"query": "Q", "variables": {"after": "a1"}}'),
        ("/price?t=1790000001", {"now": "old"}),
        ("/price?t=1790000002", {"now": "new"}),
    )
    assert values == {"/a": {"columns": ["n"], "rows": list("abc")}, "/graphql": list("abc"), "/price": {"now": "new"}}


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("pagination[page]=1&pagination[pageSize]=9", "pagination[page]=2&pagination[pageSize]=9", 1),
        ("current=1&size=10", "current=2&size=10", 1),
        ("_start=0&_end=10", "_start=10&_end=20", 1),
        ("p=2", "p=3", 1),
        ("from=20", "from=40", 1),
        ("size=9", "size=10", 2),
        ("t=1", "t=2", 2),
        ("p=101", "p=205", 2),
        ("from=2019", "from=2020", 2),
    ],
)
def test_only_paging_joins_calls(first, second, count):
    sources, values = sources_of((f"/a?{first}", ["x"]), (f"/a?{second}", ["y"]))
    assert len(sources) == count
    assert sorted(row for rows in values.values() for row in rows) == ["x", "y"]
    assert count == 1 or values[choose(sources, second).path] == ["y"]


def test_other_calls_to_one_path_stay_apart_and_arrays_come_first():
    sources, _ = sources_of(("/config", {"text": "x" * 999}), ("/rate?from=USD", [1]), ("/rate?from=EUR", [1, 2]))
    assert [source.path for source in sources] == ["/rate", "/rate#2", "/config"]
    for api, path in (("RATE", "/rate"), ("from=USD", "/rate#2"), ("http://shop.test/rate?from=USD&page=1", "/rate#2")):
        assert choose(sources, api).path == path


@pytest.mark.parametrize(
    ("text", "found"),
    [
        *[
            (text, "[1]")
            for text in ("\ufeff [1]\n", "cb([1]);", "window.a && a.b ( [1] )", "for (;;);[1]", "try{f([1])}catch(e){}")
        ],
        ('{"a":1}\n{"a":2}\n', '[{"a":1},{"a":2}]'),
        *[
            (text, None)
            for text in ("", "42", "[1", "[1].forEach(f)", "f({a: 1})", "[link](url)", "f([1]);" + "g();" * 50)
        ],
    ],
)
def test_json_is_unwrapped_and_programs_are_not_json(text, found):
    piece = read_json("/", "network", text)
    assert (piece and piece.text) == found


def test_tracking_is_left_out_but_data_with_such_names_is_not():
    assert is_tracker("https://www.google-analytics.com/j/x", "https://shop.test/")
    assert is_beacon_reply("https://shop.test/log/web", '{"code": 0}')
    assert not is_tracker("https://shop.test/api/tracking/123", "https://shop.test/")
    assert is_beacon_reply("https://shop.test/collect", '{"ok": true}')
    assert not is_tracker("https://shop.test/api/user/collect", "https://shop.test/")
    assert not is_beacon_reply("https://shop.test/api/user/collect", '[{"id": 1}]')
    assert not is_beacon_reply("https://shop.test/api/events", '[{"id": 1}]')
