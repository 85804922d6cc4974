import re
from html import escape

from hypothesis import given
from hypothesis import strategies as st

from tests.convert.html.pages import text_of

HEAD = "<table><tr><th>A<th>B"


def test_a_row_header_is_repeated_down_its_span():
    markup = "<table><tr><th>Plan<th>Region<th>Price<tr><th rowspan=2>Pro<td>EU<td>€9<tr><td>US<td>$10</table>"
    assert text_of(markup) == "| Plan | Region | Price |\n| --- | --- | --- |\n| Pro | EU | €9 |\n| Pro | US | $10 |"


def test_stacked_headers_are_joined_under_the_caption():
    markup = (
        "<table><caption>Sales</caption><tr><th rowspan=2>Shop<th colspan=2>2025<tr><th>Q1<th>Q2<tr><td>a<td>1<td>2"
    )
    assert text_of(markup) == "Sales\n\n| Shop | 2025 / Q1 | 2025 / Q2 |\n| --- | --- | --- |\n| a | 1 | 2 |"


def test_headings_down_the_side_leave_the_header_empty():
    assert (
        text_of("<table><tr><th>Born<td>1815<tr><th>Died<td>1852")
        == "| | |\n| --- | --- |\n| Born | 1815 |\n| Died | 1852 |"
    )


def test_blocks_in_a_cell_stay_on_its_line():
    assert text_of(f"{HEAD}<tr><td><p>x<p>y<td><ul><li>1<li><code>a|b</code></ul>").endswith(
        "| x<br>y | - 1<br>- `a\\|b` |"
    )


def test_code_in_a_cell_stays_exact():
    assert text_of(f"{HEAD}<tr><td>x<td><pre>a\n  b</pre>") == "**A:** x\n\n**B:**\n\n```\na\n  b\n```"


def test_a_tick_keeps_its_name():
    markup = f'{HEAD}<tr><td><svg aria-label="Yes"></svg><td><i></i><span class="sr-only">No</span>'
    assert text_of(markup).endswith("| Yes | No |")


def test_layout_tables_become_prose_around_the_data():
    markup = f"<table><tr><td>Menu<td><h1>Title</h1>{HEAD}<tr><td>1<td>2</table><tr><td colspan=2>Foot</table>"
    assert text_of(markup) == "Menu\n\n# Title\n\n| A | B |\n| --- | --- |\n| 1 | 2 |\n\nFoot"


def test_a_table_made_of_roles():
    row = '<div role="row"><div role="{0}">{1}</div><div role="{0}">{2}</div></div>'
    markup = f'<div role="table">{row.format("columnheader", "A", "B")}{row.format("cell", 1, 2)}</div>'
    assert text_of(markup) == "| A | B |\n| --- | --- |\n| 1 | 2 |"


def test_huge_spans_lose_nothing_and_do_not_grow():
    markup = HEAD + "<tr><td colspan=99999999999 rowspan=65000>x<td>y" * 500
    text = text_of(markup)
    assert text.count("| x | y |") == 500
    assert len(text) < len(markup)


@given(st.text("|\\`\n\r a<>-", max_size=20))
def test_no_text_breaks_out_of_its_cell(cell):
    row = text_of(f"{HEAD}<tr><td>a{escape(cell)}<td>b").split("\n", 2)[2]
    assert "\n" not in row
    assert re.sub(r"\\.", "", row).count("|") == 3
