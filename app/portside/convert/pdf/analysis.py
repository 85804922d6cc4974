"""Layout analysis of one page. It needs nothing from other pages, so pages can be analysed in any order."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median

from portside.convert.pdf.geometry import EMPTY_BOX
from portside.convert.pdf.layout import headings
from portside.convert.pdf.layout.code import with_code_fenced
from portside.convert.pdf.layout.figures import extract_figures
from portside.convert.pdf.layout.line_numbers import without_line_numbers
from portside.convert.pdf.layout.lines import Block, Line, PageLayout, TableCells
from portside.convert.pdf.layout.order import formula_lines, ordered_lines
from portside.convert.pdf.layout.paragraphs import group_paragraphs, is_toc_entry
from portside.convert.pdf.page import PdfPage, Run
from portside.convert.pdf.tables.cells import PdfTable
from portside.convert.pdf.tables.detect import extract_tables, has_missed_table
from portside.convert.pdf.text import in_reading_order
from portside.document import markdown

# A slide's title may repeat like a running header, but exceeds the page's median size by this factor.
MAX_HEADER_SIZE = 1.15
# The line pitch within a paragraph.
MIN_PITCH_EM, MAX_PITCH_EM = 0.6, 1.8
# The body of a page lies within this share of its height from the middle.
BODY_EXTENT = 0.37

_COMPOUND = re.compile(r"\w+-\w+")


def analyse(page: PdfPage) -> PageLayout:
    if page.plain_text is not None:
        content = markdown.plain_text(page.plain_text)
        blocks = [Block(EMPTY_BOX, 0, False, [], content)] if content else []
        return PageLayout(page.number, blocks, page.problems, length=len(content))
    if (runs := without_line_numbers(page.runs)) is not page.runs:
        page.runs = runs
        page.problems.append("line_numbers")
    formulas = formula_lines(page)
    figures, runs = extract_figures(page)
    tables, runs = extract_tables(page, runs)
    if any(table.is_ambiguous for table in tables) or has_missed_table(runs):
        page.problems.append("ambiguous_table")
    lines = ordered_lines(
        runs, formulas + figures + [Line(table.runs, _cells(table, tables, runs, page)) for table in tables]
    )
    _mark_margin_lines(lines, page)
    lines = list(with_code_fenced(lines))
    styles: Counter[tuple[float, bool]] = Counter()
    for run in (run for line in lines if line.text for run in line.runs):
        styles[round(run.size, 1), run.bold] += len(run.text)
    blocks = [_block(paragraph, page) for paragraph in group_paragraphs(lines)]
    length = sum(len(run.text) for run in page.runs)
    hyphenated = (word for line in lines if "-" in line.text for word in line.text.split() if "-" in word)
    compounds = _COMPOUND.findall(" ".join(hyphenated).lower())
    return PageLayout(page.number, blocks, page.problems, page.box, styles, length, page.inline_formulas, compounds)


def _cells(table: PdfTable, tables: list[PdfTable], runs: list[Run], page: PdfPage) -> TableCells:
    others = [run.box.y for run in runs if abs(run.box.y - page.box.y) < BODY_EXTENT * page.box.height]
    box, cells = table.columns.box, table.cells()
    tops = [other.columns.box.top for other in tables]
    cells.starts_page = box.top == min(tops) and all(y > box.top for y in others)
    cells.ends_page = box.top == max(tops) and all(y < box.bottom for y in others)
    return cells


def _mark_margin_lines(lines: list[Line], page: PdfPage) -> None:
    largest = MAX_HEADER_SIZE * median([line.size for line in lines] or [0])
    for line in lines:
        line.is_in_margin = (
            abs(line.box.y - page.box.y) > (0.5 - headings.MARGIN) * page.box.height
            and bool(line.text)
            and line.size < largest
            and not any(MIN_PITCH_EM < abs(other.box.y - line.box.y) / line.size < MAX_PITCH_EM for other in lines)
        )


def _block(paragraph: list[Line], page: PdfPage) -> Block:
    first = paragraph[0]
    if first.content:
        return Block(first.box, first.size, first.bold, [], first.content, text_image=first.text_image)
    block = Block(first.box, first.size, first.bold, [line.text for line in paragraph])
    block.margin_lines = {n: round(line.box.y) for n, line in enumerate(paragraph) if line.is_in_margin}
    if len(paragraph) <= headings.MAX_LINES:
        widest = headings.MAX_TITLE_GAP_EM * first.size
        block.may_be_heading = not first.runs[0].is_rotated and not is_toc_entry(first)
        block.has_wide_gap = any(b.box.left - a.box.right > widest for a, b in pairwise(first.runs))
    if links := [(box, url) for box, url in page.links if any(box.top < line.box.y < box.bottom for line in paragraph)]:
        block.linked_words = [
            (in_reading_order(word.text), next((url for box, url in links if box.contains(word.box)), ""))
            for line in paragraph
            for run in line.runs
            for word in run.words
        ]
    return block
