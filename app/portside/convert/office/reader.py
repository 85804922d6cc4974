"""Which document a zip archive or an OLE container holds, and its title, author and date."""

import io
import re
from collections.abc import Callable

from olefile import OleFileIO

from portside.api.errors import PortsideError
from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office import doc, ppt
from portside.convert.office.docx import read_docx
from portside.convert.office.odf import read_odp, read_odt
from portside.convert.office.ods import read_ods
from portside.convert.office.package import MAX_INDEX_BYTES, Package, local_name, resolve_part
from portside.convert.office.pptx import read_pptx
from portside.convert.sniff import binary_type, names_a_document
from portside.document.markdown import one_line
from portside.document.model import Document

_READERS = {"docx": read_docx, "odt": read_odt, "pptx": read_pptx, "odp": read_odp, "ods": read_ods}
_OPEN_DOCUMENT = {b"text": "odt", b"presentation": "odp", b"spreadsheet": "ods"}
_OFFICE_ROOTS = {b"document": "docx", b"presentation": "pptx", b"workbook": "xlsx"}
_OFFICE_PARTS = ("word/document.xml", "ppt/presentation.xml", "xl/workbook.xml")
_FIRST_MEMBERS = (b"mimetype", b"[Content_Types]", b"_rels/", b"docProps/", b"word/", b"ppt/", b"xl/")

# The stream by which each kind is known.
_OLE_KINDS = {doc.STREAM: "doc", ppt.STREAM: "ppt", "Workbook": "xls", "Book": "xls"}
_SUMMARY = "\x05SummaryInformation"
_CODE_PAGE, _TITLE, _AUTHOR, _CREATED = 1, 2, 4, 12
# An unset date is stored as the year 1601.
_FIRST_REAL_YEAR = 1980


def convert_package(source: ConvertInput) -> Document:
    with errors.when_broken(lambda: _refusal(source, errors.damaged)):
        package = Package(source.body)
        if package.is_encrypted:
            raise _refusal(source, errors.locked)
        kind, main = _identify(package)
    if kind is None:
        raise _refusal(source, errors.damaged)
    with errors.when_broken(lambda: errors.damaged(f"{kind} file")):
        if package.elements("META-INF/manifest.xml", "encryption-data"):
            raise errors.locked(f"{kind} file")
        package.check_sizes()
        document = _reader(kind)(package, main, source)
        return _with_metadata(document, package, main if kind == "epub" else None)


def _reader(kind: str) -> Callable[[Package, str, ConvertInput], Document]:
    """Workbooks need openpyxl and books the HTML converter, which are slow to import."""
    if kind == "xlsx":
        from portside.convert.office.xlsx import read_xlsx

        return read_xlsx
    if kind == "epub":
        from portside.convert.office.epub import read_epub

        return read_epub
    return _READERS[kind]


def _identify(package: Package) -> tuple[str | None, str]:
    """The kind of document, and the name of its main part."""
    for rootfile in package.elements("META-INF/container.xml", "rootfile"):
        return "epub", resolve_part("", rootfile.get("full-path", ""))
    declared = package.read("mimetype", MAX_INDEX_BYTES) or _head(package, "META-INF/manifest.xml")
    if (match := re.search(rb"vnd\.oasis\.opendocument\.([a-z]+)", declared)) and match[1] in _OPEN_DOCUMENT:
        return _OPEN_DOCUMENT[match[1]], "content.xml"
    if b"epub" in declared:
        return "epub", ""
    named = [name for kind, name in package.relationships("").values() if kind == "officeDocument"]
    for name in (*named, *_OFFICE_PARTS):
        root = re.search(rb"<(?:\w+:)?(\w+)[\s>]", _head(package, name).replace(b"\0", b""))
        if root and root[1] in _OFFICE_ROOTS:
            return _OFFICE_ROOTS[root[1]], name
    return None, ""


def _head(package: Package, name: str) -> bytes:
    return next(package.chunks(name), b"") if name in package else b""


def _refusal(source: ConvertInput, reason: Callable[[str], PortsideError]) -> PortsideError:
    """The error for an archive with no readable document: `reason` if it was meant to hold one, else unsupported."""
    found = binary_type(source.body, source.content_type)
    # The first member's name is at this offset, even in an archive whose end is lost.
    cut_short = b"PK\x05\x06" not in source.body[-70_000:] and source.body[30:].startswith(_FIRST_MEMBERS)
    return reason("document") if cut_short or names_a_document(found, source.url) else errors.unsupported(found)


def _with_metadata(document: Document, package: Package, part: str | None) -> Document:
    elements = package.elements(part or ("meta.xml" if "meta.xml" in package else "docProps/core.xml"))

    def values(*names: str) -> list[str]:
        """The texts of the first of these elements that has any."""
        texts = ([one_line(e.text or "") for e in elements if local_name(e.tag) == name] for name in names)
        return next((list(filter(None, found)) for found in texts if any(found)), [])

    date = re.match(r"\d{4}(?:-\d\d){0,2}", "".join(values("created", "creation-date", "date")[:1]))
    title, author = "".join(values("title")[:1]), ", ".join(values("initial-creator", "creator"))
    return document.with_metadata(title=title or None, author=author or None, published=date[0] if date else None)


def convert_ole(source: ConvertInput) -> Document:
    # Office keeps a password-protected docx, pptx or xlsx in this container, as a stream of this name.
    if "EncryptedPackage".encode("utf-16-le") in source.body:
        raise errors.locked("Office document")
    with errors.when_broken(lambda: errors.unreadable(source)):
        container = OleFileIO(io.BytesIO(source.body), write_mode=True)
    stream = next(filter(container.exists, _OLE_KINDS), None)
    if stream is None:
        raise errors.unsupported("application/x-ole-storage")
    with errors.when_broken(lambda: errors.damaged(f"{_OLE_KINDS[stream]} file")):
        content = container.openstream(stream).read()
        if len(content) < container.get_size(stream):
            raise EOFError
        if _OLE_KINDS[stream] == "xls":
            # It needs openpyxl, which is slow to import.
            from portside.convert.office.xls import read_xls

            document = read_xls(content, source)
        else:
            document = (doc.read_doc if stream == doc.STREAM else ppt.read_ppt)(container, bytearray(content), source)
        return _with_summary(document, container)


def _with_summary(document: Document, container: OleFileIO) -> Document:
    try:
        summary = container.getproperties(_SUMMARY, convert_time=True)
        codec = f"cp{summary.get(_CODE_PAGE, 1252) & 0xFFFF}"
        texts = (summary.get(key) or "" for key in (_TITLE, _AUTHOR))
        title, author = (one_line(t.decode(codec, "replace") if isinstance(t, bytes) else t) for t in texts)
        created = summary.get(_CREATED)
        day = created.date().isoformat() if created and created.year >= _FIRST_REAL_YEAR else None
    except (OSError, LookupError, TypeError, AttributeError):
        # The summary is optional, and the text is worth having without it.
        return document
    return document.with_metadata(title=title or None, author=author or None, published=day)
