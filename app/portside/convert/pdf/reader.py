"""A PDF as Markdown, page by page."""

from liteparse import LiteParse, ParseError

from portside.convert import refusals
from portside.convert.kinds import pdf_start
from portside.convert.source import Source
from portside.document import Document


def convert_pdf(source: Source) -> Document:
    parser = LiteParse(ocr_enabled=False, output_format="markdown", quiet=True, max_pages=10_000)
    try:
        batches = parser.parse_batches(source.body[pdf_start(source.body) :])
        pages = [f"<!-- page {p.page_num} -->\n\n{p.markdown}" for batch in batches for p in batch.result.pages]
    except ParseError as error:
        raise (refusals.locked if "password" in str(error).lower() else refusals.damaged)("PDF") from error
    return Document("\n\n".join(pages))
