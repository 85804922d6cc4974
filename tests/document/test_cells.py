"""Any cell text comes back as it was written, from every format that has tables."""

import html
import random

import docx
import openpyxl
import pytest

from tests.support.documents import converted, drawn_pdf, odf_bytes, saved, text_at

KNOWN = [r"C:\*.txt", r"\\srv\share", "<br>", "&amp;", "a|b", "[x](y)", "10*20*30", "__init__"]
KNOWN += [
    "`a`",
    "[^1]",
    "- x",
    "1. x",
    "# x",
    "> x",
    "~~x~~",
    "$x$",
    "![a](b)",
    "<http://a.test>",
    "a\\",
    r"a\|b",
    "---",
]
ATOMS = [*"\\*_`[]()<>&|~#!$^-+=.:;/\"'", "**", "](", "<b>", "&lt;", "<!--", "```", "a", "Z", "7", "é", " x "]
ROWS_PER_TABLE = 30


def tagged(rows, row, cell):
    return "".join(row.format("".join(cell.format(html.escape(text)) for text in cells)) for cells in rows)


def as_html(rows, cell="<td>{}</td>"):
    header, body = tagged(rows[:1], "<tr>{}</tr>", "<th>{}</th>"), tagged(rows[1:], "<tr>{}</tr>", cell)
    return f'<!doctype html><meta charset="utf-8"><table>{header}{body}</table>'.encode()


def as_docx(rows):
    file = docx.Document()
    for cell, text in zip(file.add_table(len(rows), 2)._cells, (text for row in rows for text in row), strict=True):
        cell.text = text
    return saved(file.save)


def as_xlsx(rows):
    book = openpyxl.Workbook()
    for y, row in enumerate(rows, 1):
        for x, text in enumerate(row, 1):
            book.active.cell(y, x, text).data_type = "s"
    return saved(book.save)


def as_ods(rows):
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
    table = tagged(rows, "<table:table-row>{}</table:table-row>", cell)
    return odf_bytes("spreadsheet", f'<table:table table:name="Cells">{table}</table:table>')


def as_pdf(rows):
    cells = "".join(text_at(76 + 220 * x, 706 - 20 * y, c) for y, row in enumerate(rows) for x, c in enumerate(row))
    rules = "".join(f"72 {720 - 20 * y} m 512 {720 - 20 * y} l S\n" for y in range(len(rows) + 1))
    rules += "".join(f"{72 + 220 * x} 720 m {72 + 220 * x} {720 - 20 * len(rows)} l S\n" for x in range(3))
    return saved(drawn_pdf(cells + rules).write)


FORMATS = {
    "html": as_html,
    "html bold": lambda rows: as_html(rows, "<td><p><b>{}</b></p></td>"),
    "html code": lambda rows: as_html(rows, "<td><code>{}</code></td>"),
    "html pre": lambda rows: as_html(rows, "<td><pre>{}</pre></td>"),
    "html link": lambda rows: as_html(rows, '<td><a href="https://a.test/(x">{}</a></td>'),
    "docx": as_docx,
    "xlsx": as_xlsx,
    "ods": as_ods,
    "pdf": as_pdf,
}


def generated(seed):
    chance = random.Random(seed)
    return [" ".join("".join(chance.choices(ATOMS, k=chance.randint(1, 6))).split()) for _ in range(ROWS_PER_TABLE)]


@pytest.mark.parametrize("make", FORMATS.values(), ids=FORMATS)
def test_cells_come_back_as_written(make):
    for texts in (KNOWN, *map(generated, range(8))):
        rows = [["Name", "Text"], *([f"Row {number}", text] for number, text in enumerate(texts))]
        [table] = converted(make(rows), scope="page").tables
        assert table.texts() == rows


def page(markup):
    return converted(f"<!doctype html>{markup}".encode(), scope="page", url="https://a.test/")


@pytest.mark.parametrize("around", ["{}", "<ul><li>{}</li></ul>", "<blockquote>{}</blockquote>"])
@pytest.mark.parametrize("tag", ["th", "td"])
def test_a_table_with_blocks_of_code(around, tag):
    table = (
        f"<table><tr><{tag}>Task<{tag}>Command<tr><td>List<td><pre>ls *\n  -l</pre><tr><td>Go<td><pre>cd</pre></table>"
    )
    document = page(f"<p>Before</p>{around.format(table)}<p>After</p>")
    [table] = document.tables
    assert table.texts() == [["Task", "Command"], ["List", "ls *\n  -l"], ["Go", "cd"]]
    written = document.text[table.start : table.end]
    assert "Task" in written and written.endswith("```") and "Before" not in written


def test_captions_header_rows_and_merged_cells():
    document = page(
        "<ol><li><table><caption>Fees <i>2026</i></caption><thead><tr><th rowspan=2>Ship<th colspan=2>Fee"
        "<tr><th>Day<th>Night</thead><tr><td>Tern<sup><a href=#fn1>1</a></sup><td>10<sup>3</sup><td><s>5</s><br>4"
        "</table></ol><p id=fn1>A note.</p>"
    )
    [table] = document.tables
    assert (table.caption, table.header_rows) == ("Fees 2026", 2)
    assert table.texts() == [["Ship", "Fee", "Fee"], ["Ship", "Day", "Night"], ["Tern", "10³", "~~5~~\n4"]]
    assert [[cell.merged for cell in row] for row in table.rows()[:2]] == [["", "", "left"], ["up", "", ""]]


def test_a_page_records_its_own_structure_and_not_what_looks_like_it():
    document = page(
        "<h2>The <code>__init__</code> of <a href=/a>a*b*c</a></h2><p>[x](https://b.test/) <a href=https://c.test/>"
        "https://c.test/</a> <math><mi>x</mi></math></p><pre class=language-sh># no</pre><blockquote><h3>Note</h3>"
    )
    assert [(span.kind, span.title or span.value) for span in document.spans] == [
        ("heading", "The __init__ of a*b*c"),
        ("link", "https://a.test/a"),
        ("link", "https://c.test/"),
        ("math", ""),
        ("code", "sh"),
    ]
