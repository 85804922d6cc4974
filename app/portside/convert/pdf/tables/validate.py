"""Rejects false tables and detects missed ones."""

import re
from itertools import groupby
from statistics import fmean

from portside.convert.pdf.geometry import Box
from portside.convert.pdf.layout.code import is_code_line
from portside.convert.pdf.page import Run, group_lines
from portside.convert.pdf.tables.columns import phrases_in
from portside.convert.pdf.tables.header import is_data
from portside.convert.pdf.tables.table import PdfTable
from portside.convert.pdf.text import TABLE_CAPTION, is_number

# A table with no rule within it has this share of its cells filled, and more if it has few rows.
# Formulas and the labels of a diagram have less.
MIN_FILLED_SHARE = 0.45
FEW_ROWS, MIN_FILLED_SHARE_OF_FEW = 4, 0.72
MIN_MONOSPACE_ROWS = 2
MAX_CAPTION_GAP_EM = 5
# This many lines with this many numbers each are a table, whether or not it was found.
MIN_MISSED = 3

_SYNTAX = re.compile(r"[{}|\\]|\w\(|^[$#]\s\D|^\w*>|\s(?:=|<-)\s|;$")
# The pieces of tall brackets.
_BRACKET = re.compile("[\u239b-\u23ad\uf8e6-\uf8fe]")


def is_valid(table: PdfTable, rules: list[Box], runs: list[Run]) -> bool:
    """`runs` are all those of the page."""
    rows, box = table.rows, table.columns.box
    if len(rows) < 2 or 2 * sum(len(row) > 1 for row in rows) < min(len(rows), FEW_ROWS):
        return False
    is_ruled = any(box.top < rule.y < box.bottom and 2 * rule.width > box.width for rule in rules)
    if 2 * sum(map(is_code_line, lines := group_lines(table.runs))) > len(lines):
        return _is_monospace_table(table, runs, is_ruled=is_ruled)
    if is_ruled:
        return True
    filled = [len(row.keys() | {0}) / len(table.columns) for row in rows if row.keys() != {0}]
    is_sparse = fmean(filled) < (MIN_FILLED_SHARE if len(rows) > FEW_ROWS else MIN_FILLED_SHARE_OF_FEW)
    return not is_sparse and not any(_BRACKET.search(run.text) for run in table.runs)


def _is_monospace_table(table: PdfTable, runs: list[Run], *, is_ruled: bool) -> bool:
    """Program output is better kept in a code block, so a monospace table needs a rule, a caption or clean data."""
    box = table.columns.box
    if any(_SYNTAX.search(run.text) for run in table.runs):
        return is_ruled and not all(run.monospace for run in table.runs)
    has_caption = any(
        TABLE_CAPTION.match(run.text) and run.box.intersects(box.expanded(MAX_CAPTION_GAP_EM * run.size))
        for run in runs
    )
    if is_ruled or has_caption or all(phrase.bold for phrase in phrases_in(table.rows[0])):
        return True
    has_code = any(run.monospace and _SYNTAX.search(run.text) for run in runs)
    full = [phrases_in(row) for row in table.rows if len(row.keys() | {0}) == len(table.columns) > 2]
    is_clean = not any(len(p.words) > 1 and all(is_number(w.text) for w in p.words) for row in full for p in row)
    return not has_code and is_clean and sum(map(is_data, full)) >= max(MIN_MONOSPACE_ROWS, len(table.rows) / 2)


def has_missed_table(runs: list[Run]) -> bool:
    """Whether these runs, which are in no table, still hold rows of numbers."""
    lines = group_lines(run for run in runs if not run.monospace)
    counts = (sum(is_number(run.text) and any(map(str.isdigit, run.text)) for run in line) for line in lines)
    return any(
        is_row and len(list(group)) >= MIN_MISSED for is_row, group in groupby(counts, lambda n: n >= MIN_MISSED)
    )
