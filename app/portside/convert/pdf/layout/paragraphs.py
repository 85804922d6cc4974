"""Lines grouped into paragraphs and list items."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low

from portside.convert.pdf.layout.lines import Line
from portside.convert.pdf.page import grouped
from portside.convert.pdf.text import BULLET, LEADER, is_right_to_left

# Line pitch: the minimum, the default, the most that never ends a paragraph, and that of double spacing.
MIN_PITCH_EM, USUAL_PITCH_EM, LOOSE_PITCH_EM, MAX_PITCH_EM = 0.8, 1.2, 1.45, 2.5
# This much more than the page's usual pitch separates paragraphs.
PARAGRAPH_SPACE_EM = 0.25
MAX_SIZE_CHANGE = 0.06
MIN_INDENT_EM = 0.8
MIN_PAGE_NUMBER_GAP_EM = 4
# A column's right edge is judged from this many lines above and below.
NEARBY_LINES = 8
# The slack at the end of a ragged line, and a cap on word width for scripts without spaces.
RAGGED_EM = 2
MAX_WORD_EM = 8

_NUMBER = re.compile(r"(?:\(?(?:\d{1,3}|[a-z]|[ivx]{1,5}|[IVX]{1,5})[.)](?!\d|\w\.)|\[\d+\] |\d+(?:\.\d+)+ [A-Z])")
_SENTENCE_END = re.compile(r"[.!?:;。！？：][\"'”’)\]\d]*$")
_PAGE_NUMBER = re.compile(r"\d{1,4}|[ivx]{1,5}")


def group_paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    pitches = [em for a, b in pairwise(lines) if MIN_PITCH_EM < (em := (b.box.y - a.box.y) / b.size) < MAX_PITCH_EM]
    usual_pitch = median_low(pitches) if pitches else USUAL_PITCH_EM
    for block in grouped(lines, lambda block, line: _continues_block(block[-1], line, usual_pitch)):
        paragraph = block[:1]
        for n, line in enumerate(block[1:], 1):
            nearby = block[max(n - NEARBY_LINES, 0) : n + NEARBY_LINES]
            edge = max(other.box.right for other in nearby if other.box.left <= paragraph[-1].box.right)
            if _starts_paragraph(line, paragraph, edge):
                yield paragraph
                paragraph = []
            paragraph.append(line)
        yield paragraph


def is_toc_entry(line: Line) -> bool:
    """Whether a page number is set apart at one end, as in a table of contents or a running header."""
    ends = [line.runs[:2], line.runs[:-3:-1]] if len(line.runs) > 1 else []
    return bool(LEADER.search(line.text)) or any(
        _PAGE_NUMBER.fullmatch(end.text)
        and max(end.box.left - near.box.right, near.box.left - end.box.right) > MIN_PAGE_NUMBER_GAP_EM * line.size
        for end, near in ends
    )


def _continues_block(before: Line, line: Line, usual_pitch: float) -> bool:
    """Whether the two lines have one size and no extra space between them."""
    if before.content or line.content:
        return False
    if before.runs[0].is_rotated or line.runs[0].is_rotated:
        return before.runs[0].is_rotated == line.runs[0].is_rotated and before.size == line.size
    if before.box.is_on_line_with(line.box):
        return before.bold == line.bold or line.box.left - before.box.right < line.size
    if abs(before.size - line.size) > MAX_SIZE_CHANGE * line.size:
        return False
    pitch = (line.box.y - before.box.y) / line.size
    if _continues_sentence(before, line) and before.bold == line.bold:
        # A sentence may also continue at the top of the next column.
        return pitch < MAX_PITCH_EM
    return 0 < pitch < max(usual_pitch + PARAGRAPH_SPACE_EM, LOOSE_PITCH_EM) and before.box.overlaps_x(line.box)


def _starts_paragraph(line: Line, paragraph: list[Line], edge: float) -> bool:
    before = paragraph[-1]
    if before.box.is_on_line_with(line.box):
        return False
    ended = bool(_SENTENCE_END.search(before.text))
    in_list = bool(BULLET.match(paragraph[0].text) or _NUMBER.match(paragraph[0].text))
    if bullet := BULLET.match(line.text):
        return in_list or ended or not bullet[0].startswith(("-", "–")) or _ends_early(before, line, edge)
    if (_NUMBER.match(line.text) and (in_list or ended)) or is_toc_entry(before):
        return True
    if before.bold != line.bold:
        return not _continues_sentence(before, line) or _ends_early(before, line, edge) or line.runs[0].monospace
    if _continues_sentence(before, line):
        return False
    if line.bold and not ended:
        return False
    indent = line.box.left - before.box.left
    if abs(indent) > MIN_INDENT_EM * line.size and ended and (len(paragraph) > 1 or (indent > 0) != in_list):
        return True
    return _ends_early(before, line, edge)


def _continues_sentence(before: Line, line: Line) -> bool:
    return line.text[:1].islower() and not _SENTENCE_END.search(before.text) and not _NUMBER.match(line.text)


def _ends_early(before: Line, line: Line, edge: float) -> bool:
    """Whether the next line's first word would have fitted, which means that the break is deliberate."""
    if is_right_to_left(before.text):
        return before.box.width + 2 * RAGGED_EM * line.size < line.box.width or bool(_SENTENCE_END.search(before.text))
    word = min(line.runs[0].words[0].box.width, MAX_WORD_EM * line.size)
    return before.box.right + word + RAGGED_EM * line.size < edge
