import json

import pytest

from portside.api.errors import InvalidRequestError
from portside.data.datasets import parse_pages
from portside.data.extraction import Body, Capture, Limits, extract_datasets
from portside.data.rows import query_rows

BOATS = [{"Boat": "Tern", "Tons": "12"}, {"Boat": "Skua, II", "Tons": "9"}]


def extracted(content, content_type="text/csv", name="boats", state=()):
    body = Body(f"https://a.test/{name}", content_type, content.encode() if isinstance(content, str) else content)
    return extract_datasets(Capture([body], state=list(state)), Limits(10**7, 10**6))


def sources(*args, **options):
    found = extracted(*args, **options)
    return {source.path: parse_pages(source.pages(found.document.text)) for source in found.sources}


def chosen(values, *where, sort=""):
    """The values of one column that the conditions keep, and the warnings."""
    picked = query_rows([json.dumps([{"v": value} for value in values])], ["[].v"], 0, 99, where, sort)
    return [row[0] for row in picked.tables[0].rows], picked.warnings


@pytest.mark.parametrize(
    "content",
    [
        'Boat,Tons\nTern,12\n"Skua, II",9',
        "\ufeffBoat;Tons\r\nTern;12\r\nSkua, II;9\r\n",
        "Boat\tTons\rTern\t12\rSkua, II\t9\r".encode("utf-16"),
        "sep=|\nBoat|Tons\nTern|12\nSkua, II|9",
        'Boats of 2026\n\nBoat, Tons\n\nTern, 12\n,\n"Skua, II", 9\n',
        ";Fleet;;\n;;;\n;Boat;Tons;\n;Tern;12;\n;Boat;Tons;\n;Skua, II;9;",
    ],
)
@pytest.mark.parametrize("content_type", ["text/csv", "application/octet-stream"])
def test_a_file_as_people_save_it(content, content_type):
    assert sources(content, content_type) == {"/boats": BOATS}


def test_every_column_has_one_name():
    assert sources("a,,a,a 2\nw,x,y,z,more\nv")["/boats"] == [
        {"a": "w", "Column 2": "x", "a 2": "y", "a 2 2": "z", "Column 5": "more"},
        {"a": "v", "Column 2": "", "a 2": "", "a 2 2": "", "Column 5": ""},
    ]


@pytest.mark.parametrize(
    ("content", "count", "note"),
    [
        ('a,b\n"open,1\nx,2\ny,3', 3, "line 2"),
        ("a,b\nx,1\ny,2\nTotal,3", 3, "total"),
        ("Tern,12\nSkua,9", 1, "may be data"),
        ("a,b\nx,1,204\ny,2\nz,3", 3, "more cells"),
        ("Fleet\nAs of,today\na,b,c,d\n1,2,3,4", 1, "Fleet / As of today"),
    ],
)
def test_doubts_about_a_file_are_named(content, count, note):
    assert len(sources(content)["/boats"]) == count
    assert note in " ".join(extracted(content).sources[0].notes)


def test_prose_is_no_table_but_one_labelled_column_is():
    assert sources("Well, the tide is in.\nThen, it goes out.\n", "text/plain") == {}
    assert sources("Boat\nTern\nSkua, II\nAuk\nGull")["/boats"][1] == {"Boat": "Skua, II"}


TABLE = """<table>{}<tr><th>Boat<th>Tons<tr><td><a href="/t"><b>Tern</b></a><td>12<tr><td>Skua, II<td>9</table>"""


def test_a_pages_tables_are_named_by_caption_or_heading():
    page = f"{TABLE.format('')}<h2>North</h2><p>These lie here.</p>{TABLE.format('')}{TABLE.format('<caption>Sold')}"
    assert sources(page, "text/html") == {"Table 1": BOATS, "North": BOATS, "Sold": BOATS}


def test_the_default_is_the_table_unless_json_holds_a_listing():
    crumbs = json.dumps({"itemListElement": [{"name": f"Step {n}"} for n in range(50)]})
    page = f'<script type="application/ld+json">{crumbs}</script>{TABLE.format("")}'
    noise = [("__VUE_INSTANCE_SETTERS__", "[null]"), ("__VUE_HMR_RUNTIME__", '{"a":[{"b":1}]}'), ("__X__", "[null]")]
    assert list(sources(page, "text/html", state=noise)) == ["Table 1", "ld+json"]
    assert next(iter(sources(page, "text/html", state=[("__STATE__", json.dumps(BOATS))]))) == "window.__STATE__"


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ('[{"a": 1}, {"a": "tw', "cut off: it ends after 20 characters"),
        ('[{"a": 1}, {"a": tr', "cut off"),
        ('{"a": 1,\n "b": oops, "c": 2}', "malformed at line 2, column 7"),
        ('{"a": 1}<b>Warning</b>', "malformed at line 1, column 9"),
    ],
)
@pytest.mark.parametrize("content_type", ["application/json", "text/html"])
def test_broken_json_is_named_with_its_place(content, content_type, fault):
    found = extracted(content, content_type)
    assert not found.sources and fault in found.json_errors[0]


@pytest.mark.parametrize(
    "ascending",
    [
        ["(5)", "−2", "9", "12%", "1,204", "1,204.5", "12 000"],
        ["£3.50", "£12", "£1,204"],
        ["3,5 €", "950 €", "1.204 €", "1.204,50 €"],
        [-1, 2.5, "3", 10**20, 10**20 + 1],
        ["2024-01-31", "2024-02-01 9:00", "2024-02-01 10:00"],
        ["31/01/2024", "01/02/2024", "3 March 2024", "Jan 5, 2025"],
        ["12/31/2023", "01/02/2024", "02/01/2024"],
        ["auk", "Skua", "tern"],
    ],
)
def test_values_sort_by_what_they_mean_and_come_back_as_written(ascending):
    assert chosen(["", *ascending[::-1], None], sort="v") == ([*ascending, "", None], [])
    assert chosen(["", *ascending], sort="-[].v")[0] == [*ascending[::-1], ""]


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("[].v = north", ["North "]),
        ("V==7", ["007", 7]),
        ('v = "007"', ["007"]),
        ("v > 7", ["1,204.0"]),
        ("v >= 1,204", ["1,204.0"]),
        ("v <= 7", ["007", 7]),
        ("v ~ ORT", ["North ", "north-east"]),
        ('v = ""', [""]),
        ("v = true", [True]),
        ("v != 7", ["North ", "north-east", "1,204.0", "", True]),
    ],
)
def test_conditions(condition, kept):
    assert chosen(["North ", "north-east", "007", 7, "1,204.0", "", True], condition)[0] == kept


@pytest.mark.parametrize(
    ("values", "warning"),
    [
        (["1.204", "950"], "two ways"),
        (["1.5", "2,5"], "both"),
        (["01/02/2024", "03/04/2024"], "two ways"),
        (["5", "n/a"], "not numbers"),
        (["5 kg", "3 t"], "mixes units"),
    ],
)
def test_a_column_that_may_be_misread_is_named(values, warning):
    (found,) = chosen(values, sort="v")[1]
    assert "[].v" in found and warning in found


@pytest.mark.parametrize("condition", ["v", "v >", "= 3", "v => 3", "v <> 3", "v > 1 and v < 9", "v > many"])
def test_a_bad_condition_comes_with_an_example(condition):
    with pytest.raises(InvalidRequestError, match=r"> 9"):
        chosen([1, 2], condition)


def test_conditions_reach_outer_and_inner_arrays():
    quays = {"n": 2, "quays": [{"name": q, "boats": [{"id": q + n, "tags": [n]} for n in "12"]} for q in "ab"]}
    pages = [json.dumps(quays)]
    where = ["quays[].name = b", "quays[].boats[].tags = 2"]
    assert query_rows(pages, ["quays[].boats[].id"], 0, 9, where).tables[0].rows == [["b2"]]
    assert query_rows(pages, ["quays[].name"], 0, 9, ["quays[].boats[].id = a2"]).tables[0].rows == [["a"]]
    with pytest.raises(InvalidRequestError, match="same array"):
        query_rows(pages, ["quays[].name"], 0, 9, ["n = 2"])


def test_a_header_may_hold_dots_brackets_and_operators():
    pages = [json.dumps([{"No.": "1", "Fee [£]": "3", "Age > 5": "yes"}])]
    assert query_rows(pages, ["[].No.", "Fee [£]"], 0, 9, ["[].Age > 5 = yes"]).tables[0].rows == [["1", "3"]]


def test_one_field_of_one_row_comes_whole():
    story = "A long | story.\n" * 5000
    pages = [json.dumps([{"id": n, "text": story} for n in range(2)])]
    for whole in (
        query_rows(pages, ["[1].text"], 0, 9),
        query_rows(pages, ["text"], 1, 1),
        query_rows(pages, ["text"], 0, 9, ["id = 1"]),
    ):
        assert whole.content.endswith(story) and not whole.warnings
    assert "one field of one row" in query_rows(pages, ["text"], 0, 9).warnings[0]


def test_full_width_text_is_equal_and_a_near_miss_is_named():
    assert chosen(["１２", "9", "2²"], "[].v > 10")[0] == ["１２"]
    rows, warnings = chosen(["ｎｏｒｔｈ", "north.", "south"], "[].v = north")
    assert (rows, warnings) == (["ｎｏｒｔｈ"], ['[].v also has "north.", which is not equal.'])
