"""Which Office 97-2003 document an OLE container holds, and its title, author and date."""

import io

from olefile import OleFileIO

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office import doc, ppt
from portside.document.markdown import one_line
from portside.document.model import Document

# The stream by which each kind is known.
_KINDS = {doc.STREAM: "doc", ppt.STREAM: "ppt", "Workbook": "xls", "Book": "xls"}
_SUMMARY = "\x05SummaryInformation"
_CODE_PAGE, _TITLE, _AUTHOR, _CREATED = 1, 2, 4, 12
# An unset date is stored as the year 1601.
_FIRST_REAL_YEAR = 1980


def convert_ole(source: ConvertInput) -> Document:
    # Office keeps a password-protected docx, pptx or xlsx in this container, as a stream of this name.
    if "EncryptedPackage".encode("utf-16-le") in source.body:
        raise errors.locked("Office document")
    with errors.when_broken(lambda: errors.unreadable(source)):
        container = OleFileIO(io.BytesIO(source.body), write_mode=True)
    stream = next(filter(container.exists, _KINDS), None)
    if stream is None:
        raise errors.unsupported("application/x-ole-storage")
    with errors.when_broken(lambda: errors.damaged(f"{_KINDS[stream]} file")):
        content = container.openstream(stream).read()
        if len(content) < container.get_size(stream):
            raise EOFError
        if _KINDS[stream] == "xls":
            # It needs openpyxl, which is slow to import.
            from portside.convert.office.xls import read_xls

            document = read_xls(content, source)
        else:
            document = (doc.read_doc if stream == doc.STREAM else ppt.read_ppt)(container, bytearray(content), source)
        return _with_metadata(document, container)


def _with_metadata(document: Document, container: OleFileIO) -> Document:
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
