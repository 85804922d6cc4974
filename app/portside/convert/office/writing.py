"""Text documents: docx and odt."""

import io
import re
from collections.abc import Iterator

from portside.api.document import Document
from portside.api.errors import TooLargeError, UnreadableDocumentError
from portside.convert import markdown
from portside.convert.office import charts, engine, retouch
from portside.convert.office.package import Package, packed
from portside.convert.parts import Part, assemble
from portside.convert.source import Source


def read_odt(package: Package, main: str, source: Source) -> Document:
    parts = package.text_parts()
    text = engine.to_markdown({**parts, main: retouch.odf_content(parts)}, "odt", source.url)
    return assemble([Part(engine.with_tidy_tables(text), "the document")], source)


def read_docx(package: Package, main: str, source: Source) -> Document:
    parts, hidden = package.text_parts(), 0
    for name in parts:
        parts[name], count = retouch.word_part(charts.chart_part(parts[name]))
        hidden += count
    notes = [f"Text marked as hidden was left out, in {hidden:,} place(s)."] if hidden else []
    try:
        text = engine.to_markdown(parts, "docx", source.url)
    except (TooLargeError, UnreadableDocumentError) as refusal:
        try:
            document = assemble(_plain_blocks(packed(parts)), source)
        except Exception:
            raise refusal from None
        return document.with_warnings(*notes, "This file was read in a simpler way, without its links and notes.")
    return assemble([Part(engine.with_tidy_tables(text), "the document")], source).with_warnings(*notes)


def _plain_blocks(body: bytes) -> Iterator[Part]:
    """python-docx's reading, for a file that anydoc refuses."""
    import docx
    from docx.table import Table

    document = docx.Document(io.BytesIO(body))
    styles = {style.style_id: style.name or "" for style in document.styles}
    for number, block in enumerate(document.iter_inner_content(), 1):
        if isinstance(block, Table):
            rows = [[markdown.cell(cell.text) for cell in row.cells] for row in block.rows]
            text = markdown.table(rows)
        else:
            # Asking a paragraph for its style searches all the styles each time.
            style, text = styles.get(block._p.style, ""), markdown.paragraph(markdown.escape(block.text))
            if text and (heading := re.fullmatch(r"Title|Heading ([1-6])", style)):
                text = f"{'#' * int(heading[1] or 1)} {markdown.one_line(text)}"
            elif text and style.startswith("List"):
                text = f"- {text}"
        yield Part(text, f"paragraph {number:,}")
