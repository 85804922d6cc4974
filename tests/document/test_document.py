import pickle
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest

from portside.document import edit, markdown
from portside.document.blocks import Kind, blocks_of
from portside.document.builder import DocumentBuilder
from portside.document.parse import closing_fence, parse
from portside.document.table import Cell, trimmed


def shown(document, *kinds):
    return [(document.text[span.start : span.end], span.value) for span in document.spans_of(*kinds)]


def sample(**limits):
    builder = DocumentBuilder(**limits)
    builder.page(1)
    builder.heading(2, "__init__")
    builder.add(f"See {markdown.link('the plan', 'https://a.test/(1)')} and {markdown.math('x^2')}.")
    builder.add("- " + markdown.fenced("# no heading\n[a](b)", "sh").replace("\n", "\n  "))
    builder.page(2)
    builder.table([["Ship", "Fee"], ["a|b", Cell("5 %", 0.049)], [Cell("", merged="up"), "10*20*30"]])
    return builder.build()


def test_the_builder_records_what_it_writes():
    document = sample()
    assert shown(document, "page") == [("<!-- page 1 -->", 1), ("<!-- page 2 -->", 2)]
    assert [(span.value, span.title) for span in document.spans_of("heading")] == [(2, "__init__")]
    assert shown(document, "link") == [("[the plan](https://a.test/%281%29)", "https://a.test/%281%29")]
    assert shown(document, "math", "code") == [("$x^2$", ""), ("```sh\n  # no heading\n  [a](b)\n  ```", "sh")]
    assert document.metadata.links == (("the plan", "https://a.test/%281%29"),)
    assert document.tables[0].rows()[1:] == [
        [Cell("a|b"), Cell("5 %", Decimal("0.049"))],
        [Cell("a|b", merged="up"), Cell("10*20*30")],
    ]
    assert " ".join(block.kind.name for block in blocks_of(document)) == "MARKER HEADING PROSE CODE MARKER TABLE"
    assert pickle.loads(pickle.dumps(document)).spans_of("link") == document.spans_of("link")


def test_a_source_cannot_forge_a_mark():
    builder = DocumentBuilder()
    builder.add(markdown.escape(markdown.link("a", "https://a.test/")))
    assert builder.build().spans == ()


@pytest.mark.parametrize(
    "value", [True, False, Decimal("1.10"), date(2024, 2, 29), datetime(2024, 2, 29, 1, 2), time(9), timedelta(days=2)]
)
def test_a_cell_keeps_its_typed_value(value):
    builder = DocumentBuilder()
    builder.table([[Cell("x", value), Cell("", merged="left")]])
    assert builder.build().tables[0].values() == [[value, value]]


@pytest.mark.parametrize(("lost", "rows"), [(0, 3), (1, 2), (len("\n|  | 10*20*30 |"), 2), (20, 1)])
def test_a_cut_table_keeps_whole_rows(lost, rows):
    document = sample(max_chars=len(sample().text) - lost)
    assert (len(document.tables[0].texts()), document.notices.truncated) == (rows, bool(lost))


def test_pages_are_cut_out_and_joined_again():
    document = sample()
    joined = edit.join(list(edit.pages(document).values()))
    assert (joined.text, joined.spans, joined.tables) == (document.text, document.spans, document.tables)


def test_spans_move_with_a_splice():
    document = sample()
    first, link = document.spans[0], document.spans_of("link")[0]
    changed = edit.splice(document, [(first.start, first.end, "One"), (link.label_end + 2, link.end - 1, "plan.md")])
    assert [text for text, _ in shown(changed, "page", "link", "math")] == [
        "[the plan](plan.md)",
        "$x^2$",
        "<!-- page 2 -->",
    ]
    assert changed.text[changed.tables[0].start :].startswith("| Ship")


def test_headings_of_both_forms_are_demoted():
    document = edit.demote_headings(parse("One\n===\n\n## Two\n\n```\n# code\n```\n\n###### Six"))
    assert shown(document, "heading") == [("## One", 2), ("### Two", 3), ("###### Six", 6)]
    assert "\n# code" in document.text


def test_masking_reaches_cells_values_and_addresses():
    document = edit.masked(sample(), lambda text: text.replace("0.049", "*****").replace("a.test", "******"))
    assert document.tables[0].values()[1] == [None, None]
    assert "a.test" not in repr(document.spans) + document.text


def test_markdown_of_others_is_parsed():
    text = "# *A* [b](c) #\n\n`[x](y)` f[0](z) ![i](i.png)\n\n"
    text += "| h | i |\n|---|:-:|\n| **a** | b\\|c<br>d |\n\n~~~py\n[a](b)"
    document = parse(text, "https://a.test/docs/")
    assert document.spans[0].title == "A b"
    assert shown(document, "link", "image", "code") == [
        ("[b](c)", "https://a.test/docs/c"),
        ("![i](i.png)", "https://a.test/docs/i.png"),
        ("~~~py\n[a](b)", "py"),
    ]
    assert document.tables[0].texts() == [["h", "i"], ["a", "b|c\nd"]]
    assert [block.kind for block in blocks_of(document)] == [Kind.HEADING, Kind.PROSE, Kind.TABLE, Kind.CODE]
    assert (closing_fence(document), closing_fence(parse(text + "\n~~~"))) == ("\n~~~", "")


def test_empty_rows_and_columns_are_trimmed():
    assert trimmed([["", "a"], [""], [" ", "b", "c"]]) == [("a", ""), ("b", "c")]


def test_a_heading_in_a_comment_is_none():
    document = parse("# One\n\n<!--\n## Old\n-->\n\n<!-- never closed\n\n## Two")
    assert [span.title for span in document.spans_of("heading")] == ["One", "Two"]


def test_displayed_formulas_of_others():
    assert shown(parse("$$\na[1](x)\n$$\n\n`$$b$$` costs $5 or $6"), "math", "link") == [("$$\na[1](x)\n$$", "")]
