"""Word documents."""

import email
import email.policy
import io
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast
from zipfile import BadZipFile

from lxml import etree

from portside.api.errors import PortsideError, TooLargeError, UnreadableDocumentError
from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office import charts
from portside.convert.office.blocks import BlockWriter, parse
from portside.convert.office.docx_fixes import PartFixer
from portside.convert.office.docx_styles import Backgrounds, Styles, attribute
from portside.convert.office.drawingml import Theme
from portside.convert.office.package import Package, packed, paragraphs_of
from portside.convert.office.visibility import hidden_warnings
from portside.convert.sniff import TEXT_FORMATS, Sniffer, extension
from portside.document import markdown
from portside.document.model import Document
from portside.document.table import trimmed

# Of documents that are embedded in one another.
MAX_NESTING = 3


def read_docx(package: Package, main: str, source: ConvertInput, depth: int = 0) -> Document:
    parts = {name: charts.fix_chart(xml) for name, xml in package.text_parts().items()}
    writer = BlockWriter(source)
    warnings = _fix_parts(package, main, parts, writer, partial(_embedded, source=source, depth=depth))
    try:
        parsed = parse(packed(parts), "docx")
    except (TooLargeError, UnreadableDocumentError) as refusal:
        try:
            document = _read_with_python_docx(packed(parts), writer)
        except Exception:
            raise refusal from None
        return document.with_warnings(*warnings, "This file was read in a simpler way, without its links and notes.")
    return writer.write_document(parsed).with_warnings(*warnings)


def _fix_parts(
    package: Package, main: str, parts: dict[str, bytes], writer: BlockWriter, convert: Callable[[str, bytes], Document]
) -> list[str]:
    """Patches the parts that hold text, and returns the warnings."""
    if (document := package.tree(main)) is None:
        return []
    related = package.relationships(main)
    named = dict(related.values())
    styles = Styles(package.tree(named.get("styles", "")), Theme(package.tree(named.get("theme", ""))))
    headers = (package.tree(name) for kind, name in related.values() if kind == "header")
    backgrounds = Backgrounds(document, (each for each in headers if each is not None), styles)
    names = [named.get(kind, "") for kind in ("comments", "footnotes", "endnotes")]
    hidden, warnings, comments = 0, list[str](), dict[str, str]()
    for name in (*names, main):
        if (root := document if name == main else package.tree(name)) is None:
            continue
        fixer = PartFixer(root, styles, backgrounds, writer.placeholders)
        fixer.fix()
        for mark in root.findall(".//{*}commentReference"):
            mark.addnext(fixer.text(comments.get(attribute(mark, "id"), "")))
        hidden += fixer.hidden
        for comment in root.iterfind("{*}comment"):
            text = writer.placeholders.replace(paragraphs_of(comment), plain=True)
            comments[attribute(comment, "id")] = writer.comment(attribute(comment, "author"), text).decode()
        # An altChunk is another file that Word shows in its place. One that is named twice is read once.
        for chunk in root.findall(".//{*}altChunk"):
            try:
                _, part = related.pop(next((value for key, value in chunk.items() if key.endswith("}id")), ""))
                embedded = convert(part, package.read(part))
            except (PortsideError, LookupError, BadZipFile):
                embedded = Document("").with_warnings("A part that is embedded in this document could not be read.")
            warnings += embedded.notices.warnings
            chunk.addprevious(paragraph := chunk.makeelement(chunk.tag.replace("altChunk", "p")))
            paragraph.append(fixer.run(writer.placeholders.add(embedded).decode()))
        parts[next((each for each in parts if each.lower() == name.lower()), name)] = etree.tostring(root)
    return list(dict.fromkeys([*hidden_warnings(hidden), *warnings]))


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
