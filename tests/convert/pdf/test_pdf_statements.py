"""Financial statements, as a browser prints them: rules of one width join tables, notes and the footer."""

from tests.convert.pdf.test_pdf_layout import read, stroke
from tests.convert.pdf.test_pdf_tables import cells, warnings
from tests.support.documents import text_at

YEARS = ("", "2023", "2024")
INCOME = [("Dues", "1,250", "1,975"), ("Pilots", "2,250", "2,975"), ("Tugs", "3,250", "3,975")]
COSTS = [("Wages", "4,250", "4,975"), ("Fuel", "5,250", "5,975"), ("Rents", "6,250", "6,975")]


def rows(top, table, size=10):
    return "".join(
        text_at(x, top - 14 * n, text, size=size)
        for n, row in enumerate(table)
        for x, text in zip((62, 400, 500), row, strict=True)
    )


def rules(*levels):
    return "".join(stroke(60, y, 560, y) for y in levels)


def test_a_second_table_and_the_page_number_stay_out_of_the_last_row():
    sentence = "The costs of the harbour were as follows, in thousands:"
    page = rows(700, [YEARS, *INCOME]) + text_at(62, 632, sentence) + rows(608, [YEARS, *COSTS])
    text = read(page + text_at(405, 535, "30") + rules(710, 696, 682, 668, 604, 590, 576, 525))
    assert cells(text) == [YEARS, *INCOME, YEARS, *COSTS]
    assert f"\n\n{sentence}\n\n" in text
    assert text.endswith("\n\n30")


def test_a_sentence_under_a_titles_rule_is_not_in_the_header():
    sentence = "The following table gives more about the income of the harbour:"
    text = read(text_at(62, 728, sentence, size=10) + rows(700, [YEARS, *INCOME]) + rules(740, 696, 682, 668, 654))
    assert cells(text) == [YEARS, *INCOME]


def test_a_header_in_small_type_is_found_above_a_title():
    page = rows(716, [YEARS], size=7) + text_at(62, 701, "Income") + rows(686, INCOME)
    assert cells(read(page + rules(697, 682, 668, 654))) == [YEARS, ("Income", "", ""), *INCOME]


def test_a_section_without_a_header_goes_on_under_the_years_above():
    page = rows(700, [YEARS, *INCOME]) + text_at(62, 620, "Costs", size=10) + rows(606, COSTS)
    text = read(page + rules(710, 696, 654))
    assert cells(text) == [YEARS, *INCOME, ("Costs", "", ""), *COSTS]
    assert text.count("| --- | --- | --- |") == 1


def test_a_currency_sign_that_touches_the_number_before_starts_the_next_cell():
    page = rows(700, [YEARS, *INCOME]) + text_at(62, 644, "Total") + text_at(400, 644, "(6,750)")
    page += text_at(432, 644, "$") + text_at(500, 644, "8,925")
    assert cells(read(page))[-1] == ("Total", "(6,750)", "$8,925")


def test_a_currency_sign_after_its_number_stays_there():
    table = [YEARS, *((name, f"{a} $", f"{b} $") for name, a, b in INCOME)]
    assert cells(read(rows(700, table))) == table


def test_a_hanging_bracket_and_a_notes_mark_stay_with_their_number():
    page = rows(700, [YEARS, *INCOME, ("Loss", "(442", "150")]) + text_at(422.5, 644, ")")
    assert cells(read(page + text_at(528, 648, "5", size=6)))[-1] == ("Loss", "(442)", "150 ⁵")


def test_two_amounts_in_one_cell_give_a_warning():
    assert warnings(rows(700, [YEARS, *INCOME])) == ()
    (warning,) = warnings(rows(700, [YEARS, *INCOME, ("Cranes", "4,250 12", "4,975")]))
    assert "could not all be told apart" in warning


def test_a_long_title_between_rows_does_not_end_the_table():
    title = "Costs that the harbour bore for the pilots and the tugs of the northern approach and its berths"
    page = rows(700, [YEARS, *INCOME]) + text_at(62, 640, title, size=10) + rows(622, COSTS)
    page += rules(712, 696, 682, 668, 654, 634, 618, 604, 590)
    page += "".join(stroke(x, a, x, b) for x in (60, 390, 490, 560) for a, b in [(712, 654), (634, 590)])
    assert cells(read(page + stroke(60, 654, 60, 634) + stroke(560, 654, 560, 634)))[4] == (title, "", "")
