import pytest

from portside.document.parse import parse
from portside.reading.index import build_index
from portside.reading.passage_selector import IndexedText
from portside.reading.passages import select_passages
from portside.reading.query import parse_query
from portside.reading.ranking import rank


def table(*labels):
    return "| | 2024 |\n| --- | --- |\n" + "".join(f"| {label} | {n},500 |\n" for n, label in enumerate(labels, 1))


TALK = "The quick ratio of our liquidity matters, and capital is spent in every business. " * 3
REPORT = "\n\n".join(
    f"<!-- page {n} -->\n\n{page}"
    for n, page in enumerate(
        [
            TALK + "\n\n" + table("Net sales", "Total assets", "Employees"),
            table("Net sales", "Cost of products sold", "Operating profit", "Income taxes", "Net earnings"),
            table("Cash and cash equivalents", "Receivables", "Total assets", "Total current liabilities", "Goodwill"),
            TALK + "\n\n" + table("Total current liabilities", "Leases"),
        ],
        1,
    )
)


def found(text, question):
    index, query = build_index(parse(text)), parse_query(question)
    if not (ranking := rank(index, text, query)).units:
        return []
    [passages] = select_passages([IndexedText(index, text)], [ranking], query, 500)
    return [(passage.page, text[passage.start : passage.end]) for passage in passages]


@pytest.mark.parametrize(
    ("question", "page", "row"),
    [
        ("COGS", 2, "Cost of products sold"),
        ("What is the quick ratio, as a measure of liquidity?", 3, "Total current liabilities"),
        ("Is this a capital-intensive business?", 3, "Total assets"),
    ],
)
def test_a_metric_finds_its_line_items_in_the_statement(question, page, row):
    assert any(number == page and row in quoted for number, quoted in found(REPORT, question))


def test_a_text_with_no_statement_is_not_affected():
    assert found(table("Cost of sales", "Net sales", "Rent"), "COGS") == []
