import html
import json
import re
from datetime import date

import docx
import openpyxl
import pytest
from mcp import Client

from tests.support.browser import require_browser
from tests.support.cases import find_case, shortcomings
from tests.support.documents import drawn_pdf, odf_bytes, saved, text_at
from tests.support.service import run_cli

ROWS = [
    ["Boat", "Quay", "Tons"],
    ["Tern", "north", "9"],
    ["Skua", "north", "1,204.5"],
    ["Auk", "south", "70"],
    ["Gull", "North", "12"],
]
LARGEST = {"fields": ["[].Boat"], "where": ["[].Quay = north", "[].Tons > 9"], "sort": "-[].Tons"}
CSV = "\n".join(";".join(row) for row in ROWS)


def tagged(row_tag, cell_tag, text="{}"):
    cells = ("".join(f"<{cell_tag}>{text.format(cell)}</{cell_tag}>" for cell in row) for row in ROWS)
    return "".join(f"<{row_tag}>{row}</{row_tag}>" for row in cells)


def xlsx():
    book = openpyxl.Workbook()
    book.active.title = "Fleet"
    for row in (["Boats of 2026"], [], *ROWS):
        book.active.append(row)
    fees = book.create_sheet("Fees")
    fees.append(["Kind", "Fee"])
    fees.append(["a*b*c | <d>", 3])
    return saved(book.save)


def ods():
    rows = tagged("table:table-row", "table:table-cell", "<text:p>{}</text:p>")
    return odf_bytes("spreadsheet", f'<table:table table:name="Fleet">{rows}</table:table>')


def word():
    file = docx.Document()
    file.add_heading("Fleet")
    for cell, text in zip(file.add_table(5, 3)._cells, (text for row in ROWS for text in row), strict=True):
        cell.paragraphs[0].add_run(text).bold = True
    return saved(file.save)


def pdf(pages=1, rows=ROWS):
    cells = "".join(text_at(76 + 100 * x, 686 - 20 * y, c) for y, row in enumerate(rows) for x, c in enumerate(row))
    rules = "".join(f"72 {700 - 20 * y} m {72 + 100 * len(rows[0])} {700 - 20 * y} l S\n" for y in range(len(rows) + 1))
    rules += "".join(
        f"{72 + 100 * x} 700 m {72 + 100 * x} {700 - 20 * len(rows)} l S\n" for x in range(len(rows[0]) + 1)
    )
    return saved(drawn_pdf(*[cells + rules] * pages).write)


@pytest.mark.parametrize("make", [CSV.encode, xlsx, ods, word, pdf], ids=["csv", "xlsx", "ods", "docx", "pdf"])
def test_one_call_answers_whatever_holds_the_table(service, origin, make):
    url = origin.serve("/fleet", make(), "application/octet-stream")
    entry = service.call("fetch_data", url=url, **LARGEST)
    assert entry["tables"] == [{"columns": ["[].Boat"], "rows": [["Skua"], ["Gull"]], "total": 2}]
    assert entry["endpoints"][0]["source"] == "table"
    text_id = service.call("fetch", url=url, limit=5)["cacheId"]
    assert service.call("fetch_data", cacheId=text_id, **LARGEST)["tables"] == entry["tables"]


def test_a_table_that_a_script_builds(service, origin):
    require_browser()
    table = f"<table><caption>Fleet</caption>{tagged('tr', 'td')}</table>"
    script = f"window.__VUE_INSTANCE_SETTERS__ = [() => 1]; document.body.innerHTML = {json.dumps(table)}"
    entry = service.call("fetch_data", url=origin.serve("/", f"<body><script>{script}</script>"), **LARGEST)
    assert (entry["selected"], entry["tables"][0]["rows"]) == ("Fleet", [["Skua"], ["Gull"]])


def test_sheets_are_sources_and_the_next_call_keeps_the_conditions(service, origin):
    url = origin.serve("/fleet.xlsx", xlsx(), "application/octet-stream")
    first = service.call("fetch_data", url=url, where=LARGEST["where"], sort="Tons", maxItems=1)
    assert [each["path"] for each in first["endpoints"]] == ["Fleet", "Fees"]
    assert first["content"] == "[]: rows 1-1 of 2 that match, of 4 in all\nBoat | Quay | Tons\nGull | North | 12"
    onward = json.loads(first["warnings"][-1].split("Next: fetch_data ")[1])
    assert service.call("fetch_data", **onward)["tables"][0]["rows"] == [ROWS[2]]
    fees = service.call("fetch_data", cacheId=first["cacheId"], where=["Fee = 3"])
    assert (fees["selected"], fees["tables"][0]["rows"]) == ("Fees", [["a*b*c | <d>", "3"]])
    assert len(origin.requests) == 1


def test_a_bad_condition_is_refused_before_the_download(service, origin):
    error = service.call("fetch_data", url=origin.serve("/", CSV, "text/csv"), where=["north"])["error"]
    assert (error["code"], "[].Quay = north" in error["message"], len(origin.requests)) == ("invalid_request", True, 0)


def test_a_cut_source_says_so_on_every_read(service, origin):
    url = origin.serve("/fleet.pdf", pdf(pages=3), "application/pdf")
    first = service.call("fetch_data", {"fetch": {"max_chars": 250}}, url=url)
    again = service.call("fetch_data", cacheId=first["cacheId"], fields=["Boat"])
    assert 4 < again["tables"][0]["total"] < 8
    text = service.call("fetch", {"fetch": {"max_chars": 43}}, url=origin.serve("/a.csv", CSV, "text/csv"), limit=5)
    of_text = service.call("fetch_data", cacheId=text["cacheId"], fields=["Tons"])
    assert of_text["tables"][0]["rows"] == [["9"]]
    for entry in (first, again, of_text, service.call("fetch_data", cacheId=of_text["cacheId"])):
        assert entry["truncated"] and "fetch.max_chars" in entry["warnings"][0]


def test_no_data_gives_the_cause_for_cut_json(service, origin):
    assert (
        "cut off"
        in service.call("fetch_data", url=origin.serve("/a", '[{"a": 1', "application/json"))["error"]["message"]
    )
    text = service.call("fetch", {"fetch": {"max_chars": 50}}, url=origin.serve("/b", [{"n": 1}] * 50), limit=5)
    error = service.call("fetch_data", cacheId=text["cacheId"])["error"]
    assert error["code"] == "no_data" and "cut off" in error["message"] and "fetch.max_chars" in error["message"]


def test_conditions_with_commas_on_the_command_line(origin):
    url = origin.serve("/", CSV, "text/csv")
    done = run_cli(
        "fetch-data", url, "--fields", "Boat", "--where", "[].Tons < 1,204", "--where", "Tons > 9", "--sort", "-[].Tons"
    )
    assert done.stdout.splitlines()[1:] == ["Boat", "Auk", "Gull"]


def test_the_next_page_is_named_by_a_header_or_by_the_json(service, origin):
    origin.on("/a", lambda ask: ask.reply(CSV, "text/csv", headers={"link": '</a?page=2>; rel="next"'}))
    origin.serve("/b", {"next": f"{origin.url}/b?page=2", "results": [{"n": 1}]})
    for path in ("/a", "/b"):
        first = service.call("fetch_data", url=origin.url + path)
        again = service.call("fetch_data", cacheId=first["cacheId"])
        assert first["nextUrl"] == again["nextUrl"] == f"{origin.url}{path}?page=2"


async def test_over_mcp_no_key_or_name_of_the_page_leaves_the_tag(service, origin):
    url = origin.serve("/canary.csv", "canary,n\ncanary,1\ncanary,2", "text/csv")
    rows = {"api": "canary", "fields": ["[].canary"], "where": ["canary = canary"], "sort": "canary", "maxItems": 1}
    async with Client(f"{service.url}/mcp") as client:
        for args in ({}, rows):
            text = (await client.call_tool("fetch_data", {"url": url, **args})).content[0].text
            before, inside, after = re.split(r"</?untrusted-\w+>", text)
            assert "[].canary" in inside and "canary" not in before + after
    assert "offset 1" in after


LITERAL = ["10*20*30", "__init__", r"C:\*.txt", r"\\srv\share", "<br>", "&amp;", "a|b", "[x](y)"]


def literal_page():
    rows = "".join(f"<tr><td>{n}<td>{html.escape(text)}" for n, text in enumerate(LITERAL))
    return f"<table><tr><th>No<th>Text{rows}</table>".encode()


def literal_xlsx():
    book = openpyxl.Workbook()
    for row in (("No", "Text"), *enumerate(LITERAL)):
        book.active.append(row)
    return saved(book.save)


def literal_docx():
    file = docx.Document()
    texts = [str(text) for row in (("No", "Text"), *enumerate(LITERAL)) for text in row]
    for cell, text in zip(file.add_table(len(LITERAL) + 1, 2)._cells, texts, strict=True):
        cell.text = text
    return saved(file.save)


def literal_pdf():
    return pdf(rows=[("No", "Text"), *((str(n), text) for n, text in enumerate(LITERAL))])


@pytest.mark.parametrize("make", [literal_page, literal_xlsx, literal_docx, literal_pdf])
def test_cells_that_look_like_markdown_come_back_as_written(service, origin, make):
    url = origin.serve("/", make(), "text/html" if make is literal_page else "application/octet-stream")
    text_id = service.call("fetch", url=url, limit=5)["cacheId"]
    for source in ({"url": url}, {"cacheId": text_id}):
        assert service.call("fetch_data", **source, fields=["Text"])["tables"][0]["rows"] == [[t] for t in LITERAL]


@pytest.mark.parametrize(
    "page",
    [
        "<table><tr><th>Name<th>Code<tr><td>sum<td><pre>a = 1\nb = 2</pre><tr><td>none<td>pass</table>",
        "<ul><li><table><tr><th>Name<th>Code<tr><td>sum<td>a = 1<br>b = 2<tr><td>none<td>pass</table></ul>",
    ],
    ids=["holds code", "opens a list item"],
)
def test_a_table_is_found_however_the_text_shows_it(service, origin, page):
    entry = service.call("fetch_data", url=origin.serve("/", page), fields=["Name", "Code"])
    assert entry["tables"][0]["rows"] == [["sum", "a = 1\nb = 2"], ["none", "pass"]]


def workbook(rows, merges=(), formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    for column, number_format in dict(formats).items():
        for cell in book.active[column]:
            cell.number_format = number_format
    return saved(book.save)


def test_a_sheet_is_compared_by_what_it_stores_and_shown_as_written(service, origin):
    rows = [["Test", "P", "Share", "Day"], ["a", 0.049, 0.124, date(2024, 2, 1)], ["b", 0.051, 0.08, date(2024, 1, 2)]]
    url = origin.serve("/", workbook(rows, formats={"B": "0.00", "C": "0%", "D": "mm/dd/yy"}), "application/zip")
    for condition in ("P < 0.05", "P = 0.049", "Share > 12%", "Share > 0.1", "Share > 10", "Day = 2024-02-01"):
        entry = service.call("fetch_data", url=url, where=[condition], fields=["Test", "P", "Share"])
        assert entry["tables"][0]["rows"] == [["a", "0.05", "12%"]], condition
    assert "stored value 0.0" in service.call("fetch_data", url=url, where=["P = 0.05"])["warnings"][0]


def test_a_sheet_is_read_as_a_person_reads_it(service, origin):
    rows = [
        ["Rents of 2030"],
        ["Site", "Plot", "Spring", None, "Autumn"],
        [None, None, "Rent", "Water", "Rent", "Water"],
        ["Riverside", "R1", 10, 1, 20, 2],
        [None, "R2", 11, 1, 25, 2],
        ["Hill", "H1", 12, 1, 30, 2],
        ["Total 2030", None, 33, 3, 75, 6],
        ["Source: the treasurer"],
        [],
        ["Keys"],
        ["Holder", "Keys"],
        ["Una", 2],
    ]
    merges = ["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "A4:A5", "A7:B7"]
    url = origin.serve("/", workbook(rows, merges), "application/zip")
    entry = service.call("fetch_data", url=url, fields=["Site", "Plot"], sort="-Autumn / Rent")
    (table,) = entry["tables"]
    assert (table["rows"], table["total"]) == ([["Hill", "H1"], ["Riverside", "R2"], ["Riverside", "R1"]], 3)
    assert [note[:10] for note in table["notes"]] == ["Total 2030", "Source: th"] and table["notes"][0] in entry[
        "content"
    ]
    assert [each["path"] for each in entry["endpoints"]] == ["Rents of 2030", "Keys"]
    first = service.call("fetch_data", url=url)["content"]
    assert "\n".join(["not sorted or counted:", *table["notes"]]) in first
    assert service.call("fetch_data", url=url, api="Keys", sort="Keys")["tables"][0]["rows"] == [["Una", "2"]]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><td>Tern<td>12<tr><td>Skua<td>9", "Column 1 | Column 2\nTern | 12\nSkua | 9"),
        ("<tr><th>Colour<td>red<tr><th>Sail<td>gaff", "Column 1 | Column 2\nColour | red\nSail | gaff"),
        ("<tr><td>Boat<td>Tons<tr><td>Skua<td>9", "Boat | Tons\nSkua | 9"),
        (
            "<tr><th rowspan=2>Quay<th colspan=2>Fee<tr><th>Day<th>Week<tr><td rowspan=2>north<td>1<td>5<tr><td>2<td>9",
            "Quay | Fee / Day | Fee / Week\nnorth | 1 | 5\nnorth | 2 | 9",
        ),
    ],
)
def test_the_header_of_a_pages_table(service, origin, rows, expected):
    text_id = service.call("fetch", url=origin.serve("/", f"<table>{rows}</table>"), limit=5)["cacheId"]
    fields = expected.partition("\n")[0].split(" | ")
    assert service.call("fetch_data", cacheId=text_id, fields=fields)["content"].endswith(expected)


@pytest.mark.parametrize(
    "name", ["merged-down", "two-row-header", "comment-lines", "backslash-quotes", "narrow-preamble"]
)
def test_the_cases_of_the_data_set(service, origin, name):
    assert shortcomings(find_case(name), service, origin) == []
