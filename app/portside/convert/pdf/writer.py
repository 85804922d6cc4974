"""Pages written as Markdown."""

import re
from itertools import groupby, pairwise
from statistics import median

from portside.convert import markdown
from portside.convert.pdf.bidi import in_reading_order
from portside.convert.pdf.info import Bookmark
from portside.convert.pdf.layout.code import with_code_fenced
from portside.convert.pdf.layout.figures import extract_figures
from portside.convert.pdf.layout.headings import MARGIN, Headings
from portside.convert.pdf.layout.lines import Line, join_lines
from portside.convert.pdf.layout.order import ordered_lines
from portside.convert.pdf.layout.paragraphs import group_paragraphs
from portside.convert.pdf.page import PdfPage, Run, group_lines
from portside.convert.pdf.tables.detect import extract_tables
from portside.convert.pdf.tables.table import PdfTable
from portside.convert.pdf.tables.validate import has_missed_table
from portside.convert.pdf.text import BULLET

# A slide's title may repeat like a running header, but exceeds the page's median size by this factor.
MAX_HEADER_SIZE = 1.15
# The line pitch within a paragraph.
MIN_PITCH_EM, MAX_PITCH_EM = 0.6, 1.8
# The body of a page lies within this share of its height from the middle.
BODY_EXTENT = 0.37

_COMPOUND = re.compile(r"\b\w+-\w+")


class Writer:
    """Takes the pages of one document in order."""

    def __init__(self) -> None:
        self._headings = Headings()
        self._margin_texts: set[tuple[str, int]] = set()
        self._compounds: set[str] = set()
        # The table that the latest page ended with.
        self._open_table: PdfTable | None = None

    def write(self, page: PdfPage, bookmarks: list[Bookmark]) -> str:
        if page.markdown is not None:
            return page.markdown
        figures, runs = extract_figures(page)
        tables, runs = extract_tables(page, runs)
        self._carry_header(tables, runs, page)
        if any(table.is_ambiguous for table in tables) or has_missed_table(runs):
            page.problems.append("ambiguous_table")
        blocks = figures + [Line(table.runs, table.as_markdown()) for table in tables]
        lines = list(with_code_fenced(self._without_repeats(ordered_lines(runs, blocks), page)))
        self._headings.start_page(page, lines, bookmarks)
        self._compounds.update(
            word.lower() for line in lines if "-" in line.text for word in _COMPOUND.findall(line.text)
        )
        paragraphs = list(group_paragraphs(lines))
        pieces: list[str] = []
        indents: list[float] = []
        for paragraph, following in pairwise([*paragraphs, []]):
            first, text = paragraph[0], join_lines([line.text for line in paragraph], self._compounds)
            separator = "\n\n"
            bullet = BULLET.match(text)
            if first.markdown:
                text = first.markdown
            elif level := self._headings.level(paragraph, text, following[0] if following else None):
                text, bullet = f"{'#' * level} {markdown.escape(text)}", None
            elif bullet:
                separator = "\n" if indents else separator
                indents = [*(left for left in indents if left < first.box.left - first.size / 2), first.box.left]
                text = "  " * (len(indents) - 1) + "- " + _linked(text[bullet.end() :], paragraph, page)
            else:
                text = _linked(text, paragraph, page)
            indents = indents if bullet else []
            pieces += [separator, text]
        return "".join(pieces[1:])

    def _carry_header(self, tables: list[PdfTable], runs: list[Run], page: PdfPage) -> None:
        """Repeats the header of a table that continues from the previous page."""
        earlier, self._open_table = self._open_table, None
        # Leaves out what may be a running header or footer.
        text = [
            line[0].box.y
            for line in group_lines(runs)
            if abs(line[0].box.y - page.box.y) < BODY_EXTENT * page.box.height
        ]
        if tables:
            first, *_ = ordered = sorted(tables, key=lambda table: table.columns.box.top)
            if earlier and all(y > first.columns.box.top for y in text):
                first.continue_from(earlier)
            if all(y < ordered[-1].columns.box.bottom for y in text):
                self._open_table = ordered[-1]

    def _without_repeats(self, lines: list[Line], page: PdfPage) -> list[Line]:
        """Drops a running header or footer that is identical to an earlier one."""
        largest = MAX_HEADER_SIZE * median([line.size for line in lines] or [0])
        marginal = {
            id(line): (line.text, round(line.box.y))
            for line in lines
            if line.text
            and line.size < largest
            and abs(line.box.y - page.box.y) > (0.5 - MARGIN) * page.box.height
            and _is_isolated(line, lines)
        }
        kept = [line for line in lines if marginal.get(id(line)) not in self._margin_texts]
        self._margin_texts.update(marginal.values())
        return kept or lines


def _is_isolated(line: Line, lines: list[Line]) -> bool:
    return not any(MIN_PITCH_EM < abs(other.box.y - line.box.y) / line.size < MAX_PITCH_EM for other in lines)


def _linked(text: str, paragraph: list[Line], page: PdfPage) -> str:
    """The text escaped, with the words under each of the page's web links made into a link."""
    links = [(box, url) for box, url in page.links if any(box.top < line.box.y < box.bottom for line in paragraph)]
    words = (word for line in paragraph for run in line.runs for word in run.words) if links else ()
    pieces, done, at = [], 0, 0
    for url, group in groupby(words, key=lambda word: next((url for box, url in links if box.contains(word.box)), "")):
        spans = []
        for word in group:
            # A word is not found if it was broken across lines.
            if (start := text.find(in_reading_order(word.text), at, at + len(word.text) + 40)) >= 0:
                at = start + len(word.text)
                spans.append((start, at))
        if url and spans and (label := text[spans[0][0] : at].rstrip(".,;:")):
            escaped = markdown.escape(label).replace("[", "\\[").replace("]", "\\]")
            pieces += [markdown.escape(text[done : spans[0][0]]), f"[{escaped}]({markdown.destination(url)})"]
            done = spans[0][0] + len(label)
    return markdown.paragraph("".join(pieces) + markdown.escape(text[done:]))
