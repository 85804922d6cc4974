"""Word documents."""

import email
import email.policy
import io
import re
from dataclasses import replace
from typing import cast
from zipfile import BadZipFile

from portside.api.errors import PortsideError, TooLargeError, UnreadableDocumentError
from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office import charts, xml_fixes
from portside.convert.office.blocks import BlockWriter, parse
from portside.convert.office.docx_code import with_code_style
from portside.convert.office.inlines import Placeholders
from portside.convert.office.package import Package, local_name, packed, paragraphs_of
from portside.convert.sniff import TEXT_FORMATS, Sniffer, extension
from portside.document import markdown
from portside.document.model import Document
from portside.document.table import trimmed

# Of documents that are embedded in one another.
MAX_NESTING = 3

_COMMENT_REFERENCE = re.compile(rb'<w:commentReference w:id="([^"<]*)" ?/>')
_EMBEDDED = re.compile(rb'<w:altChunk [^<>]*?:id="([^"<]*)"[^<>]*>')


def read_docx(package: Package, main: str, source: ConvertInput, depth: int = 0) -> Document:
    parts, hidden, writer = package.text_parts(), 0, BlockWriter(source)
    for name in parts:
        parts[name], count = xml_fixes.fix_word_part(charts.fix_chart(parts[name]))
        hidden += count
    warnings = hidden_warnings(hidden)
    _mark_comments(package, main, parts, writer)
    if main in parts:
        parts[main] = _with_embedded(package, main, parts[main], writer.placeholders, warnings, source, depth)
        if (styles := dict(package.relationships(main).values()).get("styles", "")) in parts:
            parts[main], parts[styles] = with_code_style(parts[main], parts[styles])
    try:
        parsed = parse(packed(parts), "docx")
    except (TooLargeError, UnreadableDocumentError) as refusal:
        try:
            document = _read_with_python_docx(packed(parts), writer)
        except Exception:
            raise refusal from None
        return document.with_warnings(*warnings, "This file was read in a simpler way, without its links and notes.")
    return writer.write_document(parsed).with_warnings(*warnings)


def hidden_warnings(places: int) -> list[str]:
    return [f"Text marked as hidden was left out, in {places:,} place(s)."] if places else []


def _mark_comments(package: Package, main: str, parts: dict[str, bytes], writer: BlockWriter) -> None:
    tokens = {}
    for comment in package.related_elements(main, "comments", "comment"):
        about = {local_name(name): value for name, value in comment.items()}
        tokens[about.get("id", "").encode()] = writer.comment(about.get("author", ""), paragraphs_of(comment))
    for name in parts if tokens else ():
        parts[name] = _COMMENT_REFERENCE.sub(lambda mark: b"<w:t>%b</w:t>" % tokens.get(mark[1], b""), parts[name])


def _with_embedded(
    package: Package,
    main: str,
    xml: bytes,
    placeholders: Placeholders,
    warnings: list[str],
    source: ConvertInput,
    depth: int,
) -> bytes:
    """An altChunk is another file that Word shows in its place. One that is named twice is read once."""
    unread = {key.encode(): name for key, (_, name) in package.relationships(main).items()}

    def paragraph(chunk: re.Match[bytes]) -> bytes:
        try:
            name = unread.pop(chunk[1])
            document = _embedded(name, package.read(name), source, depth)
        except (PortsideError, LookupError, BadZipFile):
            document = Document("").with_warnings("A part that is embedded in this document could not be read.")
        warnings.extend(each for each in document.notices.warnings if each not in warnings)
        return b"<w:p><w:r><w:t>%b</w:t></w:r></w:p>%b" % (placeholders.add(document), chunk[0])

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
        return read_docx(package, dict(package.relationships("").values())["officeDocument"], inner, depth + 1)
    if not body or found not in TEXT_FORMATS or not source.convert_embedded:
        raise errors.damaged("document")
    document = source.convert_embedded(inner)
    return Document(markdown.plain_text(document.text)) if found == "text" else document


def _read_with_python_docx(body: bytes, writer: BlockWriter) -> Document:
    """For a file that anydoc refuses."""
    import docx
    from docx.table import Table

    document, builder, fill = docx.Document(io.BytesIO(body)), writer.builder, writer.placeholders.replace
    # Asking a paragraph for its style would search all the styles each time.
    styles = {style.style_id: style.name or "" for style in document.styles}
    for number, block in enumerate(document.iter_inner_content(), 1):
        if not builder.has_room(f"paragraph {number:,}"):
            break
        if isinstance(block, Table):
            builder.table(trimmed([fill(cell.text) for cell in row.cells] for row in block.rows), header_rows=0)
        elif text := block.text:
            style = styles.get(block._p.style, "")
            if heading := re.fullmatch(r"Title|Heading ([1-6])", style):
                builder.heading(int(heading[1] or 1), fill(text))
            else:
                builder.add("- " * style.startswith("List") + fill(markdown.paragraph(markdown.escape(text))))
    builder.add(writer.comments.flush())
    return builder.build()
