"""Lines grouped into paragraphs and list items."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low

from portside.convert.pdf.bidi import is_right_to_left
from portside.convert.pdf.lines import Line

# Word's bullets are private-use characters of the Symbol and Wingdings fonts.
BULLET = re.compile(r"[•◦▪▫■□●○‣⁃·∙➢➤⮚►▶❖\uf000-\uf0ff]\s*|[-–*]\s+")
_NUMBER = re.compile(r"(?:\(?(?:\d{1,3}|[a-z]|[ivx]{1,5}|[IVX]{1,5})[.)](?!\d|\w\.)|\[\d+\] |\d+(?:\.\d+)+ [A-Z])")
_SENTENCE_END = re.compile(r"[.!?:;。！？：][\"'”’)\]\d]*$")
LEADER = re.compile(r"(?:\. ?){5,}")
_PAGE_NUMBER = re.compile(r"\d{1,4}|[ivx]{1,5}")
# As a share of the font's size: from one line to the next in double-spaced text.
_MAX_PITCH = 2.5


def paragraphs_of(lines: list[Line]) -> Iterator[list[Line]]:
    for block in _blocks(lines):
        paragraph = block[:1]
        for n, line in enumerate(block[1:], 1):
            nearby = block[max(n - 8, 0) : n + 8]
            edge = max(other.box.right for other in nearby if other.box.left <= paragraph[-1].box.right)
            if _starts_paragraph(line, paragraph, edge):
                yield paragraph
                paragraph = []
            paragraph.append(line)
        yield paragraph


def is_entry(line: Line) -> bool:
    """Whether a page number stands apart at one end, as in a table of contents or a running header."""
    ends = [line.runs[:2], line.runs[:-3:-1]] if len(line.runs) > 1 else []
    return bool(LEADER.search(line.text)) or any(
        _PAGE_NUMBER.fullmatch(end.text)
        and max(end.box.left - near.box.right, near.box.left - end.box.right) > 4 * line.size
        for end, near in ends
    )


def _blocks(lines: list[Line]) -> Iterator[list[Line]]:
    """Stretches of lines of one size with no extra space between them."""
    pitches = [pitch for a, b in pairwise(lines) if 0.8 < (pitch := (b.box.y - a.box.y) / b.size) < _MAX_PITCH]
    usual_pitch = median_low(pitches) if pitches else 1.2
    block = lines[:1]
    for before, line in pairwise(lines):
        if not _continues_block(before, line, usual_pitch):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _continues_block(before: Line, line: Line, usual_pitch: float) -> bool:
    if before.markdown or line.markdown:
        return False
    if before.runs[0].is_turned or line.runs[0].is_turned:
        return before.runs[0].is_turned == line.runs[0].is_turned and before.size == line.size
    if before.box.is_level_with(line.box):
        return before.bold == line.bold or line.box.left - before.box.right < line.size
    if abs(before.size - line.size) > 0.06 * line.size:
        return False
    pitch = (line.box.y - before.box.y) / line.size
    if _runs_on(before, line) and before.bold == line.bold:
        # A sentence also goes on at the top of the next column.
        return pitch < _MAX_PITCH
    return 0 < pitch < max(usual_pitch + 0.25, 1.45) and before.box.shares_columns_with(line.box)


def _starts_paragraph(line: Line, paragraph: list[Line], edge: float) -> bool:
    before = paragraph[-1]
    if before.box.is_level_with(line.box):
        return False
    ended = bool(_SENTENCE_END.search(before.text))
    in_list = bool(BULLET.match(paragraph[0].text) or _NUMBER.match(paragraph[0].text))
    if bullet := BULLET.match(line.text):
        return in_list or ended or not bullet[0].startswith(("-", "–")) or _leaves_room(before, line, edge)
    if (_NUMBER.match(line.text) and (in_list or ended)) or is_entry(before):
        return True
    if before.bold != line.bold:
        return not _runs_on(before, line) or _leaves_room(before, line, edge) or line.runs[0].typed
    if _runs_on(before, line):
        return False
    if line.bold and not ended:
        return False
    indent = line.box.left - before.box.left
    if abs(indent) > 0.8 * line.size and ended and (len(paragraph) > 1 or (indent > 0) != in_list):
        return True
    return _leaves_room(before, line, edge)


def _runs_on(before: Line, line: Line) -> bool:
    return line.text[:1].islower() and not _SENTENCE_END.search(before.text) and not _NUMBER.match(line.text)


def _leaves_room(before: Line, line: Line, edge: float) -> bool:
    """Whether the next line's first word would have fitted, so that the break was made on purpose."""
    if is_right_to_left(before.text):
        return before.box.width + 4 * line.size < line.box.width or bool(_SENTENCE_END.search(before.text))
    word = min(line.runs[0].words[0].box.width, 8 * line.size)
    return before.box.right + word + 2 * line.size < edge
