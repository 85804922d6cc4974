"""liteparse, which finds the text, the strokes and a first layout of each page."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from liteparse import LiteParse, ParseError
from liteparse.types import AnnotationRect, LayoutBlock, ParsedPage, TextItem, WordBox

from portside.convert import markdown
from portside.convert.pdf.page import Box, Page, Region, Run, Word

# Memory grows with the batch, and the deadline is only seen between batches.
BATCH_PAGES = 10
# A page with more pieces of text, such as a map, is given as plain lines.
MAX_RUNS = 5_000
# A scan often carries a stamp or a page number as real text.
MAX_STAMP_CHARS = 40

_BOLD_FONT = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmbx|sfbx|[.-]b$", re.IGNORECASE)
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\ufffe\uffff]")


class EngineError(Exception):
    """liteparse could not open the file, or gave up part of the way through."""


def read_pages(body: bytes, max_pages: int) -> Iterator[tuple[Page, int]]:
    """Each page that can be read, with the number of pages in the file."""
    try:
        for batch in _parser(max_pages=max_pages).parse_batches(body, BATCH_PAGES):
            for parsed in batch.result.pages:
                yield _page(_upright(parsed, body)), batch.total_pages
    except ParseError as error:
        raise EngineError(str(error)) from error


def _parser(**options: Any) -> LiteParse:
    return LiteParse(
        # OCR would download its data.
        ocr_enabled=False,
        output_format="markdown",
        quiet=True,
        continue_on_page_error=True,
        # Its own filter ignores digits, and so deletes "Invoice 1001" from the top of each page.
        keep_headers_footers=True,
        extract_blocks=True,
        extract_text_metadata=True,
        extract_annotations=True,
        extract_vector_graphics=True,
        extract_content_bounds=True,
        include_complexity=True,
        **options,
    )


def _upright(parsed: ParsedPage, body: bytes) -> ParsedPage:
    """A page whose text mostly runs sideways or upside down is read again, turned. liteparse would drop its text."""
    angles: Counter[int] = Counter({0: 0})
    for item in parsed.text_items:
        angles[round(item.rotation / 90) % 4 * 90] += len(item.text)
    if not (angle := angles.most_common(1)[0][0]):
        return parsed
    parser = _parser(target_pages=str(parsed.page_num), page_orientation_corrections=[(parsed.page_num, angle)])
    return next(iter(parser.parse(body).pages), parsed)


def _page(parsed: ParsedPage) -> Page:
    page = Page(parsed.page_num, parsed.height)
    items = [item for item in parsed.text_items if _UNPRINTABLE.sub("", item.text).strip()]
    chars = sum(len(item.text) for item in items)
    signs = parsed.complexity
    if (parsed.content_bounds and not chars) or (signs and signs.full_page_image and chars < MAX_STAMP_CHARS):
        page.flaw = "scanned"
    elif 5 * sum(len(_UNMAPPED.findall(item.text)) for item in items) > max(chars, MAX_STAMP_CHARS):
        page.flaw = "garbled"
    if len(items) > MAX_RUNS:
        page.markdown = markdown.plain_text(parsed.text)
        return page
    page.runs = list(_runs(items, parsed.blocks or []))
    page.links = [(_box(note.rect), note.uri) for note in parsed.annotations or [] if note.rect and note.uri]
    for line in parsed.vector_graphics.lines if parsed.vector_graphics else []:
        if (line.stroke_color if line.stroke else line.fill_color) != "ffffffff":
            (left, right), (top, bottom) = sorted((line.x1, line.x2)), sorted((line.y1, line.y2))
            page.rules.append(Box(left, top, right, bottom))
    return page


def _runs(items: list[TextItem], blocks: list[LayoutBlock]) -> Iterator[Run]:
    """Each item in its block. A paragraph that goes on in the next column has a box that covers others too."""
    regions = [
        (_region(block, block.bbox, rank), _letters(block.text)) for rank, block in enumerate(blocks) if block.bbox
    ]
    regions.sort(key=lambda pair: pair[0].box.width * pair[0].box.height)
    rank = 0
    for item in items:
        box, letters = _box(item), _letters(item.text)
        holders = [(region, text) for region, text in regions if region.box.holds(box) and region.box.height > 2]
        # Text that liteparse left out of its layout goes with the text above it.
        nearest = holders[0][0] if holders else Region("text", box, rank)
        region = next((region for region, text in holders if letters in text or region.markdown), nearest)
        rank = region.rank
        yield _run(item, region)


def _letters(text: str | None) -> str:
    return "".join(filter(str.isalnum, text or ""))


def _run(item: TextItem, region: Region) -> Run:
    text = _UNPRINTABLE.sub("", item.text)
    # Some writers set every font at size 1 and scale the page.
    size = item.font_size or 0
    if not _is_turned(item) and not 0.5 * size < item.height < 2 * size:
        size = item.height / 1.15
    words = [Word(_UNPRINTABLE.sub("", word.text), _box(word)) for word in item.words] or [Word(text, _box(item))]
    bold = bool(_BOLD_FONT.search(item.font_name or ""))
    return Run(text, _box(item), max(size, 1), bold, item.font_name or "", item.char_codes, region, words)


def _region(block: LayoutBlock, rect: AnnotationRect, rank: int) -> Region:
    if block.kind == "table":
        rows = [[markdown.cell(cell.text) for cell in row] for row in [block.header or [], *(block.rows or [])]]
        return Region("table", _box(rect), rank, markdown.table(rows), max(map(len, rows)))
    return Region("heading" if block.kind == "heading" else "text", _box(rect), rank)


def _is_turned(item: TextItem) -> bool:
    return 5 < item.rotation % 360 < 355


def _box(thing: TextItem | WordBox | AnnotationRect) -> Box:
    return Box(thing.x, thing.y, thing.x + thing.width, thing.y + thing.height)
