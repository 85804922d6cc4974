import datetime

import openpyxl
import pytest

from portside.convert.office import sheets, xlsx
from portside.errors import TooLargeError
from tests.support.documents import converted, odf_bytes, saved


@pytest.fixture(params=["whole", "streamed"])
def either_reader(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(xlsx, "MAX_FORMATTED_BYTES", 0)


def workbook(rows):
    book = openpyxl.Workbook()
    book.active.title = "Fees_2026"
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.usefixtures("either_reader")
def test_a_sheet_as_people_lay_it_out():
    day = datetime.date(2024, 2, 29)
    book = workbook([[], [None, "Harbour fees"], [], [None, "Ship", None, "Fee"], [None, "a|b", None, 0.1 + 0.2]])
    for row in ([], [None, day, None, 0.25], [None, True, None, "=SUM(D5:D7)"]):
        book.active.append(row)
    book.active["D7"].number_format = "0%"
    assert converted(saved(book.save)).text.splitlines() == [
        *("## Fees_2026", "", "Harbour fees", "", "| Ship | Fee |", "| --- | --- |"),
        *("| a\\|b | 0.3 |", "| 2024-02-29 | 25% |", "| TRUE | =SUM(D5:D7) |"),
    ]


@pytest.mark.usefixtures("either_reader")
def test_empty_and_hidden_sheets_are_named_and_filtered_rows_kept():
    book = workbook([])
    rates = book.create_sheet("R&D <old>")
    rates.sheet_state = "hidden"
    rates.append(["a", "b"])
    rates.row_dimensions[1].hidden = True
    assert converted(saved(book.save)).text == "## Fees_2026\n\n## R&D \\<old> (hidden)\n\n| a | b |\n| --- | --- |"


@pytest.mark.usefixtures("either_reader")
def test_a_long_sheet_stops_and_says_where():
    document = converted(saved(workbook([[n, n] for n in range(100)]).save), max_chars=100)
    assert (len(document.text), document.truncated) == (100, True)
    assert 'truncated at 100 characters, in filled row 8 of sheet "Fees_2026"' in document.warnings[0]


def test_cells_at_opposite_corners():
    book = workbook([["a"]])
    book.active["XFD300000"] = "z"
    assert converted(saved(book.save)).text.endswith("| a |  |\n| --- | --- |\n|  | z |")


def test_a_column_that_appears_late_is_not_lost(monkeypatch):
    monkeypatch.setattr(sheets, "LOOK_AHEAD_CELLS", 4)
    text = converted(saved(workbook([["a", "b"], [1, 2], [3, 4, 5]]).save)).text
    assert text.endswith("| 1 | 2 |\n\n| a | b |  |\n| --- | --- | --- |\n| 3 | 4 | 5 |")


def cell(text="", repeat=1, more=""):
    content = f"<text:p>{text}</text:p>" if text else ""
    return f'<table:table-cell table:number-columns-repeated="{repeat}" {more}>{content}</table:table-cell>'


def row(*cells, repeat=1):
    return f'<table:table-row table:number-rows-repeated="{repeat}">{"".join(cells)}</table:table-row>'


def ods_bytes(*rows):
    return odf_bytes("spreadsheet", f'<table:table table:name="Fees">{"".join(rows)}</table:table>')


def test_ods_repeats_gaps_and_formulas():
    body = ods_bytes(
        row(cell("a<text:s/>b"), cell(repeat=1000), cell("c", 2), cell(repeat=10**9)),
        row(cell(repeat=16384), repeat=10**9),
        row(cell(more='office:value="7"'), cell(repeat=1000), cell(more='table:formula="of:=1+1"'), repeat=2),
    )
    assert converted(body).text == "## Fees\n\n| a b | c | c |\n| --- | --- | --- |" + "\n| 7 | =1+1 |  |" * 2


def test_ods_rows_repeated_without_end_are_cut():
    document = converted(ods_bytes(row(cell("x", 1000), repeat=10**12)), max_chars=50_000)
    assert (len(document.text), document.truncated) == (50_000, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(cell("x", 10**9), "16,384 columns"), (cell("<text:span>" * 300 + "</text:span>" * 300), "nested")],
    ids=["columns", "nesting"],
)
def test_ods_past_its_limits(content, cause):
    with pytest.raises(TooLargeError, match=cause):
        converted(ods_bytes(row(content)))
