import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portside.api.errors import InvalidRequestError
from portside.data.datasets import Stored
from portside.data.rows import query_rows


def chosen(values, *where, sort=""):
    """The values of one column that the conditions keep, and the warnings."""
    picked = query_rows(Stored([json.dumps([{"v": value} for value in values])]), ["[].v"], 0, 99, where, sort)
    return [row[0] for row in picked.tables[0].rows], picked.warnings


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
        ["auk", "Émile", "Skua", "tern"],
        ["31/12/99", "31/12/23", "01/01/24", "15/02/24"],
        ["12/31/23", "1/2/24", "10/1/24"],
        ["31-Dec-23", "2-Jan-24", "15-Feb-24"],
        ["Dec 2023", "Jan 2024", "February 2024", "Apr-24", "2024-05", "06/2024", "Q3 2024", "2025"],
        ["Sun, 31 Dec 2023 10:00:00 GMT", "Mon, 01 Jan 2024 10:00:00 GMT", "Tue, 02 Jan 2024 09:00:00 +0000"],
        ["2024-01-01T12:00:00+05:30", "2024-01-01T08:00:00Z", "2024-01-01 10:00 GMT+1", "Jan 1, 2024 5:00 AM EST"],
        ["Sun Dec 31 23:00:00 UTC 2023", "Monday, January 1st, 2024 at 9am UTC", "2024-01-01 10:00:00.5 +0000"],
        ["3. März 2024", "1 août 2024", "5 de octubre de 2024", "2024年11月2日", "24.12.24"],
        ["12:05 am", "9:30 AM", "12:00 pm", "1:15 pm"],
        ["9:05", "10:00", "23:59"],
        ["2 years ago", "3 weeks ago", "a day ago", "5 minutes ago"],
        ["999", "950K", "1.2M", "1.3 M", "2.5 million", "1B", "2bn"],
        ["$950k", "$1.2m", "$3B"],
        ["12 views", "950K views", "1.2M views"],
        ["950 €", "1,2 Mio. €", "3 Mrd. €"],
        ["9000", "3万", "1亿"],
        ["900g", "5kg", "12kg", "30 lbs", "1 t"],
        ["900 B", "12 KB", "800 MB", "2 GB", "2 GiB", "1TB"],
        ["90 cm", "1 m", "5 ft 10 in", "2 km"],
        ["45s", "50m", "1h 5m", "2h", "3 days"],
        ["32 °F", "5 °C", "50 °F"],
        ["$5", "6 USD", "US$7", "USD 8"],
        ["1 star", "2 stars", "10 stars"],
        ["1st", "2nd", "10th"],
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
        (["2024-01-01", "soon"], "not dates"),
        (["2024-01-01 10:00", "2024-01-01 11:00Z"], "without a zone"),
        (["Mar 3", "Apr 9"], "without a year"),
        (["12:30", "1:02:03"], "minutes and seconds"),
        (["12A", "7C"], "as text"),
        (["1.2.10", "1.10.12"], "as text"),
    ],
)
def test_a_column_that_may_be_misread_is_named(values, warning):
    (found,) = chosen(values, sort="v")[1]
    assert "[].v" in found and warning in found


@pytest.mark.parametrize("condition", ["v", "v >", "= 3", "v => 3", "v <> 3", "v > 1 and v < 9", "v > many"])
def test_a_bad_condition_comes_with_an_example(condition):
    with pytest.raises(InvalidRequestError, match=r"> 9"):
        chosen([1, 2], condition)


def test_full_width_text_is_equal_and_a_near_miss_is_named():
    assert chosen(["１２", "9", "2²"], "[].v > 10")[0] == ["１２"]
    rows, warnings = chosen(["ｎｏｒｔｈ", "north.", "south"], "[].v = north")
    assert (rows, warnings) == (["ｎｏｒｔｈ"], ['[].v also has "north.", which is not equal.'])


TIMES = ["2024-02-28 23:59", "2024-02-29 00:00", "2024-02-29 18:30", "2024-03-01 00:00"]
SIZES = ["800 MB", "1000 MB", "2 GB"]
COMMAS = ["0,5", "2,25", "950,75", "1.204,50"]


@pytest.mark.parametrize(
    ("values", "condition", "kept"),
    [
        (TIMES, "v = 2024-02-29", TIMES[1:3]),
        (TIMES, "v != 29 Feb 2024", TIMES[::3]),
        (TIMES, "v <= 2024-02-29", TIMES[:3]),
        (TIMES, "v < 2024-02-29", TIMES[:1]),
        (TIMES, "v > 2024-02-29", TIMES[3:]),
        (TIMES, 'v >= "2024-02-29"', TIMES[1:]),
        (TIMES, "v = 2024-02", TIMES[:3]),
        (TIMES, "v <= 2024", TIMES),
        (TIMES, "v > 2024-02-29 00:00", TIMES[2:]),
        (["2024-02-29T23:30:00-05:00"], "v = 2024-02-29", ["2024-02-29T23:30:00-05:00"]),
        (["2024-02-29T23:30:00-05:00"], "v = 2024-03-01T04:30Z", ["2024-02-29T23:30:00-05:00"]),
        (["12/31/23", "01/02/24"], "v = 2024-01-02", ["01/02/24"]),
        (["12/31/23", "01/02/24"], "v >= 01/02/2024", ["01/02/24"]),
        (SIZES, "v > 1 GB", SIZES[2:]),
        (SIZES, "v = 1GB", SIZES[1:2]),
        (["5kg", "12kg"], "v > 9", ["12kg"]),
        (["5kg", "12kg"], "v > 9000 g", ["12kg"]),
        (["950K", "1.2M"], "v > 1,000,000", ["1.2M"]),
        ([950_000, 1_200_000], "v >= 1.2M", [1_200_000]),
        (COMMAS, "v > 2.5", COMMAS[2:]),
        (COMMAS, "v > 2,5", COMMAS[2:]),
        (["12 Monkeys", "Alien", "2 Guns", "Heat", "Up"], "v > B", ["Heat", "Up"]),
    ],
)
def test_a_condition_is_read_in_the_columns_type(values, condition, kept):
    assert chosen(values, condition) == (kept, [])


@pytest.mark.parametrize(
    ("values", "condition", "kept", "warning"),
    [
        (COMMAS, "v > 1,000", COMMAS[3:], "taken as 1000, not 1"),
        (TIMES, "v >= 01/03/2024", TIMES[3:], "day, then month"),
        ([4, 6], "v > 5 kg", [6], "has no unit"),
        (
            ["2024-02-29T23:30-05:00", "2024-03-01T01:00Z"],
            "v = 2024-03-01",
            ["2024-03-01T01:00Z"],
            "several time zones",
        ),
    ],
)
def test_a_condition_that_may_be_misread_is_named(values, condition, kept, warning):
    rows, (found,) = chosen(values, condition)
    assert rows == kept and warning in found


@pytest.mark.parametrize(
    ("values", "where", "cause"),
    [
        (["5 kg", "3 km"], [], r"cannot be compared \(kg, km\)"),
        (["$5", "€3"], [], r"cannot be compared \(\$, €\)"),
        (["5 kg", "3 kg"], ["v > 2 km"], "cannot be compared"),
        (["5%", "3 MB"], [], "cannot be compared"),
        (SIZES, ["v > 900"], "900 has none"),
        (["5 kg", "300 g", "7"], [], "7 has none"),
        (TIMES, ["v > soon"], "holds dates"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_the_cause(values, where, cause):
    with pytest.raises(InvalidRequestError, match=cause):
        chosen(values, *where, sort="v")


def test_units_need_agree_only_among_the_rows_that_are_kept():
    assert chosen(["$12", "€3", "$5"], "v < $20", "v ~ $", sort="v") == (["$5", "$12"], [])


PIECES = [
    "1",
    "0",
    "31",
    "2024",
    "9999",
    "0001",
    ".",
    ",",
    "-",
    "/",
    ":",
    " ",
    "e",
    "K",
    "m",
    "kg",
    "$",
    "%",
    "Jan",
    "T",
    "Z",
    "+",
    "°C",
    "h",
    "pm",
    "²",
    "Q",
]
CELLS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


@given(st.lists(CELLS | st.integers() | st.none(), min_size=1, max_size=4), st.sampled_from(["=", "<", ">="]), CELLS)
def test_any_column_is_ordered_or_refused(values, sign, literal):
    with suppress(InvalidRequestError):
        assert sorted(map(str, chosen(values, sort="v")[0])) == sorted(map(str, values))
    with suppress(InvalidRequestError):
        assert all(value in values for value in chosen(values, f"v {sign} {literal}")[0])
