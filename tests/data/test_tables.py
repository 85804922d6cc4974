import json

import pytest

from portside.api.errors import InvalidRequestError
from portside.data.datasets import Catalogue, Stored, parse_stored
from portside.data.extraction import Body, Capture, Limits, extract_datasets
from portside.data.rows import query_rows
from portside.data.structure import notes_of, overview

BOATS = [{"Boat": "Tern", "Tons": "12"}, {"Boat": "Skua, II", "Tons": "9"}]


def extracted(content, content_type="text/csv", name="boats", state=()):
    body = Body(f"https://a.test/{name}", content_type, content.encode() if isinstance(content, str) else content)
    return extract_datasets([Capture([body], state=list(state))], Limits(10**7, 10**6))


def sources(*args, **options):
    found = extracted(*args, **options)
    return {source.path: parse_stored(source.stored(found.document.text)) for source in found.sources}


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
        ("a,b\nx,1\ny,2\nTotal,7", 3, "may be a total"),
        ("Tern,12\nSkua,9", 2, "no header"),
        ("a,b\nx,1,204\ny,2\nz,3", 3, "more cells"),
        ("Fleet\nAs of,today\na,b,c,d\n1,2,3,4", 1, "Fleet / As of today"),
    ],
)
def test_doubts_about_a_file_are_named(content, count, note):
    assert len(sources(content)["/boats"]) == count
    assert note in " ".join(extracted(content).sources[0].warnings)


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


def test_conditions_reach_outer_and_inner_arrays():
    quays = {"n": 2, "quays": [{"name": q, "boats": [{"id": q + n, "tags": [n]} for n in "12"]} for q in "ab"]}
    pages = Stored([json.dumps(quays)])
    where = ["quays[].name = b", "quays[].boats[].tags = 2"]
    assert query_rows(pages, ["quays[].boats[].id"], 0, 9, where).tables[0].rows == [["b2"]]
    assert query_rows(pages, ["quays[].name"], 0, 9, ["quays[].boats[].id = a2"]).tables[0].rows == [["a"]]
    with pytest.raises(InvalidRequestError, match="same array"):
        query_rows(pages, ["quays[].name"], 0, 9, ["n = 2"])


def test_a_header_may_hold_dots_brackets_and_operators():
    pages = Stored([json.dumps([{"No.": "1", "Fee [£]": "3", "Age > 5": "yes"}])])
    assert query_rows(pages, ["[].No.", "Fee [£]"], 0, 9, ["[].Age > 5 = yes"]).tables[0].rows == [["1", "3"]]


def test_one_field_of_one_row_comes_whole():
    story = "A long | story.\n" * 5000
    pages = Stored([json.dumps([{"id": n, "text": story} for n in range(2)])])
    for whole in (
        query_rows(pages, ["[1].text"], 0, 9),
        query_rows(pages, ["text"], 1, 1),
        query_rows(pages, ["text"], 0, 9, ["id = 1"]),
    ):
        assert whole.content.endswith(story) and not whole.warnings
    assert "one field of one row" in query_rows(pages, ["text"], 0, 9).warnings[0]


def table(content):
    """Its columns, its rows, and the lines beside them."""
    (rows,) = sources(content).values()
    return list(rows[0]), [list(row.values()) for row in rows], notes_of(rows)


@pytest.mark.parametrize(
    ("content", "columns", "count"),
    [
        ("# Rain, north field, daily\n# units: mm\nday,rain,wind\n1,7,11\n2,3,12", ["day", "rain", "wind"], 2),
        ('#made by "x, y\nday,rain\n1,7\n# dry, again\n2,0', ["day", "rain"], 2),
        ("# gauge 4\n# day,rain\n1,7\n2,3", ["day", "rain"], 2),
        ("#,Boat\n1,Tern\n2,Skua", ["#", "Boat"], 2),
        ("#chrom,pos\nchr1,5\nchr2,9", ["chrom", "pos"], 2),
        ("colour,name\n#f00,red\n#0f0,green\nnone,clear\nblue,sky\nash,grey", ["colour", "name"], 5),
        (
            "Account;Rents\nFrom;01/03/2030\nTo;31/03/2030\nDate;Payer;Sum\n01/03/2030;Una;31,50",
            ["Date", "Payer", "Sum"],
            1,
        ),
        (
            "Plot,Spring,,Autumn,\n,Rent,Water,Rent,Water\nA,1,2,3,4\nB,5,6,7,9",
            ["Plot", "Spring / Rent", "Spring / Water", "Autumn / Rent", "Autumn / Water"],
            2,
        ),
        (
            ",Spring,,Autumn\nPlot,Rent,Water,Rent\nA,1,5,3\nB,5,6,7",
            ["Plot", "Spring / Rent", "Spring / Water", "Autumn / Rent"],
            2,
        ),
        ("Boat,Weight,Length\n,kg,m\nTern,12,4\nSkua,9,3", ["Boat", "Weight / kg", "Length / m"], 2),
        ("Quay,2022,2023\nnorth,2010,1999\nsouth,5,7", ["Quay", "2022", "2023"], 2),
        ("Quay,2015,2020\nnorth,31,40\nsouth,5,7", ["Quay", "2015", "2020"], 2),
        ("Quay,Jan 2024,Feb 2024\nnorth,31,40\nsouth,5,7", ["Quay", "Jan 2024", "Feb 2024"], 2),
        ("Boat,Tons\nTern,n/a\nSkua,9\nAuk,4", ["Boat", "Tons"], 3),
        ("Boat,Tons\nTern,large\nSkua,9\nAuk,4", ["Boat", "Tons"], 3),
        ("Boat,Quay\nTern,north\n\nSkua,south\nAuk,east", ["Boat", "Quay"], 3),
        ("Tern,1999,12\nSkua,2004,9\nAuk,2011,70", ["Column 1", "Column 2", "Column 3"], 3),
        ("2024-01-01,dry\n2024-01-02,wet", ["Column 1", "Column 2"], 2),
        ("Tern,north\nSkua,south\nAuk,north", ["Column 1", "Column 2"], 3),
        ("1,2,3\n4,5,6\n7,8,9", ["Column 1", "Column 2", "Column 3"], 3),
    ],
)
def test_the_header_is_the_one_that_a_person_sees(content, columns, count):
    names, rows, _ = table(content)
    assert (names, len(rows)) == (columns, count)


@pytest.mark.parametrize(
    ("content", "cell"),
    [('a,b\n"3/4\\", green",1\n"x",2', '3/4", green'), ('a,b\n"C:\\dir\\",1\n"x",2', "C:\\dir\\")],
)
def test_a_backslash_escapes_a_quote_only_where_the_file_needs_it(content, cell):
    assert table(content)[1] == [[cell, "1"], ["x", "2"]]


@pytest.mark.parametrize(
    ("content", "found"),
    [
        ("Boat,Tons\nTern,12\nSkua,9\n\nQuay,Fee,Berths\nnorth,3,8", {"/boats 1": 2, "/boats 2": 1}),
        ("North\nBoat,Tons\nTern,12\n\nSouth\nBoat,Tons\nAuk,4\nSkua,9", {"North": 1, "South": 2}),
        ("Boat,Tons\nTern,12\n\nCrew\n\nName,Role\nUna,cook\nBo,mate", {"/boats 1": 1, "Crew": 2}),
        ("Boat,Tons\nTern,12\n\nBoat,Tons\nAuk,4\n\nSkua,9\nGull,1", {"/boats": 4}),
    ],
)
def test_stacked_tables_are_sources_of_their_own(content, found):
    assert {name: len(rows) for name, rows in sources(content).items()} == found


@pytest.mark.parametrize(
    ("ending", "kept", "beside"),
    [
        ("Total 2024,,60", [], ["Total 2024 (Tons: 60)"]),
        ("Total,,60\nSource: harbour office", [], ["Total (Tons: 60)", "Source: harbour office"]),
        ("Fleet total,,60\n\nAsk Una", [], ["Fleet total (Tons: 60)", "Ask Una"]),
        (",,60", [], ["Total (Tons: 60)"]),
        ("All boats,,60", [], ["All boats (Tons: 60)"]),
        (
            "Subtotal,,60\nGull,1999,5\nEider,1999,6\nSubtotal,,11\nGrand total,,71",
            ["Gull", "Eider"],
            ["Subtotal (Tons: 60)", "Subtotal (Tons: 11)", "Grand total (Tons: 71)"],
        ),
        ("Total Recall,1990,261", ["Total Recall"], []),
        ("Total Recall,1990,60", ["Total Recall"], []),
        ("Gull,,60", ["Gull"], []),
        ("Gull", ["Gull"], []),
        ("Gull\n* Weighed at low water", ["Gull"], ["* Weighed at low water"]),
    ],
)
def test_totals_and_notes_stand_beside_the_rows(ending, kept, beside):
    _, rows, notes = table(f"Boat,Built,Tons\nTern,2001,10\nSkua,1987,20\nAuk,2010,30\n{ending}")
    assert ([row[0] for row in rows[3:]], notes) == (kept, beside)


def test_a_last_row_that_nearly_sums_the_others_is_a_row():
    assert len(table("Size,Bytes\n" + "\n".join(f"step {n},{2**n}" for n in range(11)))[1]) == 11


def test_a_total_may_be_rounded_or_stand_first():
    assert len(table("Quay,Share\nnorth,33.3%\neast,33.3%\nsouth,33.3%\nTotal,100.0%")[1]) == 3
    assert len(table("Quay;Fee\nTotal;1.204,50 €\nnorth;1.000 €\nsouth;204,50 €")[1]) == 2


@pytest.mark.parametrize(
    ("where", "boats"),
    [
        (["Boat = Total 2024"], ["Total 2024"]),
        (["Boat ~ total"], ["Total Recall", "Total 2024"]),
        (["Boat ~ 2024"], ["Total 2024"]),
        (["Boat ~ t"], ["Tern", "Total Recall"]),
        (["Boat != Tern"], ["Total Recall"]),
        (["Tons > 0"], ["Tern", "Total Recall"]),
    ],
)
def test_only_a_condition_that_names_a_total_finds_it(where, boats):
    found = extracted("Boat,Tons\nTern,10\nTotal Recall,20\nTotal 2024,30")
    result = query_rows(found.sources[0].stored(found.document.text), ["Boat"], 0, 9, where)
    assert [row[0] for row in result.tables[0].rows] == boats


def test_a_column_answers_to_the_part_of_its_name_that_is_its_own():
    found = extracted("Plot,Spring,,Autumn\n,Rent,Water,Rent\nA,1,2,4\nB,5,6,9")
    stored = found.sources[0].stored(found.document.text)
    assert query_rows(stored, ["Water", "autumn rent"], 0, 1).tables[0].rows == [["2", "4"]]
    with pytest.raises(InvalidRequestError, match="Spring / Rent"):
        query_rows(stored, ["Rent"], 0, 1)


def test_the_overview_is_bounded_however_many_notes_a_table_has():
    notes = "".join(f"\n# Remark {n}: {'provisional ' * 30}" for n in range(20))
    header, row = (",".join(f"{word} {n}" for n in range(200)) for word in ("Heading", "cell"))
    found = extracted("\n".join([notes, header, row]))
    catalogue = Catalogue(sources=found.sources * 100, left_out=0, default=found.sources[0])
    content = overview(catalogue.default.stored(found.document.text), catalogue.default, catalogue)[0]
    assert "Remark 0" in content and "and 19 more" in content and len(content) < 2000
