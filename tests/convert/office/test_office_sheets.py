import datetime
import re
from decimal import Decimal

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from portside.api.errors import TooLargeError
from portside.convert.office import excel, sheets, xlsx
from tests.support.documents import converted, edited, members_of, odf_bytes, saved, zip_bytes


def workbook(rows):
    book = openpyxl.Workbook()
    book.active.title = "Fees_2026"
    for row in rows:
        book.active.append(row)
    return book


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


@pytest.mark.parametrize(("is_uncalculated", "shown"), [(True, "=A1*2"), (False, "0")])
def test_a_zero_that_only_holds_a_formulas_place_is_no_result(is_uncalculated, shown):
    book = workbook([[0, "=A1*2"]])
    book.calculation.fullCalcOnLoad = is_uncalculated
    members = members_of(saved(book.save))
    sheet = "xl/worksheets/sheet1.xml"
    members[sheet], count = re.subn(rb"<v ?/>|<v></v>", b"<v>0</v>", members[sheet])
    assert count == 1
    assert f"| 0 | {shown} |" in converted(zip_bytes(members)).text


def test_empty_and_hidden_sheets_are_named_and_filtered_rows_kept():
    book = workbook([])
    rates = book.create_sheet("R&D <old>")
    rates.sheet_state = "hidden"
    rates.append(["a", "b"])
    rates.row_dimensions[1].hidden = True
    assert converted(saved(book.save)).text == "## Fees_2026\n\n## R&D \\<old> (hidden)\n\n| a | b |\n| --- | --- |"


def test_a_long_sheet_stops_and_says_where():
    document = converted(saved(workbook([[n, n] for n in range(100)]).save), max_chars=100)
    assert (len(document.text), document.notices.truncated) == (100, True)
    assert 'truncated at 100 characters, in filled row 8 of sheet "Fees_2026"' in document.notices.warnings[0]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (-1234.5, "#,##0.00;(#,##0.00)", "(1,234.50)"),
        (1234.5, '"$"#,##0', "$1,235"),
        (501, "00000", "00501"),
        (-5, "0.0;[Red]0.0", "-5.0"),
        (-5, "0.0;[Red]-0.0", "-5.0"),
        (7, ";;;", "7"),
    ],
)
def test_number_formats_hold_all_through_a_long_sheet(monkeypatch, value, code, shown):
    monkeypatch.setattr(excel, "BATCH_CELLS", 7)
    book = workbook([[n, value] for n in range(10)])
    for each in book.active["B"]:
        each.number_format = code
    assert converted(saved(book.save)).text.splitlines()[4:] == [f"| {n} | {shown} |" for n in range(1, 10)]


def test_rows_are_whole_across_the_chunks_of_a_large_part():
    rows = [[n, f"ship {n}"] for n in range(6000)]
    assert converted(saved(workbook(rows).save)).text.splitlines()[4:] == [f"| {n} | {s} |" for n, s in rows[1:]]


def test_powers_line_breaks_and_dates_from_1904():
    power = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    book = workbook([[power, "a\nb", datetime.date(2024, 2, 29)]])
    book.epoch = CALENDAR_MAC_1904
    assert "| 10⁶ | a<br>b | 2024-02-29 |" in converted(saved(book.save)).text


def test_a_missing_sheet_is_named():
    book = workbook([["a"]])
    book.create_sheet("Rates")
    members = members_of(saved(book.save))
    del members["xl/worksheets/sheet2.xml"]
    assert converted(zip_bytes(members)).notices.warnings == ("These sheets are missing from the file: Rates.",)


def test_a_row_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROW_BYTES", 100)
    with pytest.raises(TooLargeError, match="one row"):
        converted(saved(workbook([list(range(16_000))]).save))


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
    assert (len(document.text), document.notices.truncated) == (50_000, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(cell("x", 10**9), "16,384 columns"), (cell("<text:span>" * 300 + "</text:span>" * 300), "nested")],
    ids=["columns", "nesting"],
)
def test_ods_past_its_limits(content, cause):
    with pytest.raises(TooLargeError, match=cause):
        converted(ods_bytes(row(content)))


@pytest.mark.parametrize(
    ("part", "old", "new", "shown"),
    [
        (
            "worksheets/sheet1",
            "schemas.openxmlformats.org/spreadsheetml/2006",
            "purl.oclc.org/ooxml/spreadsheetml",
            "7",
        ),
        ("worksheets/sheet1", 'ref="A1:B1"', 'ref="A1"', "7"),
        ("worksheets/sheet1", "<v>7", "<v>NaN", "NaN"),
        ("worksheets/sheet1", 't="n"><v>7', 't="b"><v>true', "TRUE"),
        ("worksheets/sheet1", 't="n"><v>7', 't="d"><v>2024-02-29', "2024-02-29"),
        ("styles", '<family val="2"', '<family val="34"', "7"),
    ],
    ids=["strict", "wrong size", "NaN", "true", "ISO date", "unusual font"],
)
def test_workbooks_as_other_programs_write_them(part, old, new, shown):
    body = edited(saved(workbook([["a", 7]]).save), f"xl/{part}.xml", old, new)
    assert f"| a | {shown} |" in converted(body).text


def test_struck_cells_and_words_are_marked():
    book = workbook([["Noon", 0.5, CellRichText(TextBlock(InlineFont(strike=True), "30 "), "25"), "kept"]])
    book.active["A1"].font = book.active["B1"].font = Font(strike=True)
    book.active["D1"].font = Font(strike=False)
    book.active["B1"].number_format = "0%"
    assert "| ~~Noon~~ | ~~50%~~ | ~~30~~ 25 | kept |" in converted(saved(book.save)).text


def test_comments_follow_their_sheet_even_from_an_empty_cell():
    book = workbook([["Fee", 5]])
    book.active["B1"].comment, book.active["C9"].comment = Comment("Too low", "Bo"), Comment("Fill in", "Ada")
    assert converted(saved(book.save)).text.split("\n\n")[1:] == [
        "| Fee | 5[^comment-1] |\n| --- | --- |",
        "[^comment-1]: Comment by Bo on B1: Too low",
        "[^comment-2]: Comment by Ada on C9: Fill in",
    ]


def test_a_thread_replaces_its_note_and_a_text_box_is_kept():
    book = workbook([["Fee"]])
    book.active["A1"].comment = Comment("[Threaded comment] Your version of Excel…", "tc={1}")
    body = saved(book.save)
    for owner, kind in (
        ("worksheets/_rels/sheet1", "threadedComment"),
        ("worksheets/_rels/sheet1", "drawing"),
        ("_rels/workbook", "person"),
    ):
        link = f'<Relationship Id="{kind}" Type="x/{kind}" Target="/xl/more.xml"/></Relationships>'
        body = edited(body, f"xl/{owner}.xml.rels", "</Relationships>", link)
    more = """<all><person id="1" displayName="Bo"/><sp><p><t>Draft</t></p></sp>
<threadedComment ref="A1" personId="1"><text>Why?</text></threadedComment></all>"""
    text = converted(zip_bytes({**members_of(body), "xl/more.xml": more})).text
    assert text.endswith("| Fee[^comment-1] |\n| --- |\n\n[^comment-1]: Comment by Bo on A1: Why?\n\nDraft")


def test_ods_struck_cells_powers_and_comments():
    styles = "".join(
        f'<style:style style:name="{name}" style:family="{family}"><style:text-properties style:text-{look}/>'
        "</style:style>"
        for name, family, look in (
            ("Old", "table-cell", 'line-through-style="solid"'),
            ("Up", "text", 'position="super 58%"'),
        )
    )
    note = "<office:annotation><text:p>Sure?</text:p></office:annotation>"
    power = cell('10<text:span text:style-name="Up">6</text:span>').replace("<text:p>", note + "<text:p>")
    table = f"""<table:table>{row(cell("Noon", more='table:style-name="Old"'), power)}</table:table>"""
    text = converted(odf_bytes("spreadsheet", table, styles)).text
    assert text.endswith("| ~~Noon~~ | 10⁶[^comment-1] |\n| --- | --- |\n\n[^comment-1]: Comment: Sure?")


def test_cells_keep_their_stored_values():
    moment = datetime.datetime(2024, 2, 29, 10, 30)
    book = workbook([["a*b*", 0.049, 0.1 + 0.2, moment.date(), moment, moment.time(), True]])
    book.active["B1"].number_format = "0.00"
    (table,) = converted(saved(book.save)).tables
    assert table.texts()[0][:4] == ["a*b*", "0.05", "0.3", "2024-02-29"]
    assert table.values() == [[None, Decimal("0.049"), Decimal("0.3"), moment.date(), moment, moment.time(), True]]


def test_the_recorded_table_has_titles_merges_and_gaps():
    book = workbook([["Plots"], [], [], ["Site", "Rent"], ["River", 1], [None, 2], ["Both", None], [], ["Key", "Use"]])
    book.active.merge_cells("A5:A6")
    book.active.merge_cells("A7:B7")
    (table,) = converted(saved(book.save)).tables
    assert table.sheet == "Fees_2026"
    assert table.texts() == [
        *(["Plots", ""], [], ["Site", "Rent"], ["River", "1"], ["River", "2"], ["Both", "Both"], [], ["Key", "Use"])
    ]


def test_ods_values_merges_gaps_and_links():
    link = 'See <text:a xlink:href="https://port.test/">a|b</text:a>'
    body = ods_bytes(
        row(cell(link, more='table:number-rows-spanned="2"'), cell("5%", more='office:value="0.049"')),
        row("<table:covered-table-cell/>", cell("29 Feb", more='office:date-value="2024-02-29"')),
        row(cell(), repeat=3),
        row(cell("x"), cell("10:30", more='office:time-value="PT10H30M00S"')),
    )
    document = converted(body)
    assert "| See [a\\|b](https://port.test/) | 5% |" in document.text
    assert document.tables[0].texts() == [["See a|b", "5%"], ["See a|b", "29 Feb"], [], ["x", "10:30"]]
    values = [each[1] for each in document.tables[0].values() if each]
    assert values == [Decimal("0.049"), datetime.date(2024, 2, 29), datetime.time(10, 30)]
