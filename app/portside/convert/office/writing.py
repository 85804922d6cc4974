"""Text documents: docx and odt."""

import email
import email.policy
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import cast
from zipfile import BadZipFile

from portside.api.errors import PortsideError, TooLargeError, UnreadableDocumentError
from portside.convert import errors, markdown
from portside.convert.input import ConvertInput
from portside.convert.office import charts, engine, retouch
from portside.convert.office.code import with_code_style
from portside.convert.office.inserts import Inserts
from portside.convert.office.package import Package, local_name, packed, paragraphs_of
from portside.convert.parts import Part, assemble
from portside.convert.sniff import TEXT_FORMATS, Sniffer, extension
from portside.document.model import Document

# Of documents that are embedded in one another.
MAX_NESTING = 3

_COMMENT_REFERENCE = re.compile(rb'<w:commentReference w:id="([^"<]*)" ?/>')
_EMBEDDED = re.compile(rb'<w:altChunk [^<>]*?:id="([^"<]*)"[^<>]*>')


def read_odt(package: Package, main: str, source: ConvertInput) -> Document:
    parts, inserts = package.text_parts(), Inserts()
    parts[main] = retouch.ODF_COMMENT.sub(lambda each: inserts.comment(*retouch.odf_comment(each[0])), parts[main])
    text = engine.to_markdown({**parts, main: retouch.odf_content(parts)}, "odt", source.url)
    return whole_document(source, inserts.filled(engine.with_tidy_tables(text)), inserts.comments.take_notes())


def read_docx(package: Package, main: str, source: ConvertInput, depth: int = 0) -> Document:
    parts, hidden, inserts = package.text_parts(), 0, Inserts()
    for name in parts:
        parts[name], count = retouch.word_part(charts.chart_part(parts[name]))
        hidden += count
    warnings = hidden_notes(hidden)
    _mark_comments(package, main, parts, inserts)
    if main in parts:
        parts[main] = _with_embedded(package, main, parts[main], inserts, warnings, source, depth)
        if (styles := dict(package.related(main).values()).get("styles", "")) in parts:
            parts[main], parts[styles] = with_code_style(parts[main], parts[styles])
    try:
        text = engine.with_tidy_tables(engine.to_markdown(parts, "docx", source.url))
    except (TooLargeError, UnreadableDocumentError) as refusal:
        try:
            blocks = (part._replace(text=inserts.filled(part.text)) for part in _plain_blocks(packed(parts)))
            document = assemble(chain(blocks, [Part(inserts.comments.take_notes(), "the comments")]), source)
        except Exception:
            raise refusal from None
        return document.with_warnings(*warnings, "This file was read in a simpler way, without its links and notes.")
    return whole_document(source, inserts.filled(text), inserts.comments.take_notes()).with_warnings(*warnings)


def whole_document(source: ConvertInput, *texts: str) -> Document:
    return assemble([Part("\n\n".join(filter(None, texts)), "the document")], source)


def hidden_notes(places: int) -> list[str]:
    return [f"Text marked as hidden was left out, in {places:,} place(s)."] if places else []


def _mark_comments(package: Package, main: str, parts: dict[str, bytes], inserts: Inserts) -> None:
    tokens = {}
    for comment in package.related_elements(main, "comments", "comment"):
        about = {local_name(name): value for name, value in comment.items()}
        tokens[about.get("id", "").encode()] = inserts.comment(about.get("author", ""), paragraphs_of(comment))
    for name in parts if tokens else ():
        parts[name] = _COMMENT_REFERENCE.sub(lambda mark: b"<w:t>%b</w:t>" % tokens.get(mark[1], b""), parts[name])


def _with_embedded(
    package: Package, main: str, xml: bytes, inserts: Inserts, warnings: list[str], source: ConvertInput, depth: int
) -> bytes:
    """An altChunk is another file that Word shows in its place. One that is named twice is read once."""
    unread = {key.encode(): name for key, (_, name) in package.related(main).items()}

    def paragraph(chunk: re.Match[bytes]) -> bytes:
        try:
            name = unread.pop(chunk[1])
            document = _embedded(name, package.read(name), source, depth)
        except (PortsideError, LookupError, BadZipFile):
            document = Document("").with_warnings("A part that is embedded in this document could not be read.")
        warnings.extend(each for each in document.notices.warnings if each not in warnings)
        return b"<w:p><w:r><w:t>%b</w:t></w:r></w:p>%b" % (inserts.token(document.text), chunk[0])

    return _EMBEDDED.sub(paragraph, xml)


def _embedded(name: str, body: bytes, source: ConvertInput, depth: int) -> Document:
    content_type = "text/html" if extension(name) in ("htm", "html", "xhtml") else ""
    if extension(name) in ("mht", "mhtml"):
        page = email.message_from_bytes(body.lstrip(), policy=email.policy.default).get_body(("html", "plain"))
        body, content_type = (cast(bytes, page.get_payload(decode=True)), page["content-type"]) if page else (b"", "")
    inner = replace(source, body=body, content_type=str(content_type or ""), format="markdown", scope="page")
    found = Sniffer(body, inner.content_type).format
    if found == "zip" and depth < MAX_NESTING:
        package = Package(body)
        package.check_sizes()
        return read_docx(package, dict(package.related("").values())["officeDocument"], inner, depth + 1)
    if not body or found not in TEXT_FORMATS or not source.convert_embedded:
        raise errors.damaged("document")
    document = source.convert_embedded(inner)
    return Document(markdown.plain_text(document.text)) if found == "text" else document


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
