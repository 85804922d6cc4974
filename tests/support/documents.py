"""Small documents built in memory."""

import io
import zipfile

import docx
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from portside.convert.formats import convert, read_body
from portside.convert.input import ConvertInput

FONTS = {"Regular": "Helvetica", "Bold": "Helvetica-Bold", "Mono": "Courier", "Italic": "Times-Italic"}
ODF_PREFIXES = {"office": "office", "text": "text", "table": "table", "draw": "drawing", "style": "style"}


def text_at(x, y, text, size=11, font="Regular"):
    """The PDF operators that draw one line of Western text. The origin is the bottom left of a 612 by 792 page."""
    return f"BT /{font} {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET\n"


def drawn_pdf(*pages):
    """A PdfWriter with one page for each string of operators."""
    writer = PdfWriter()
    for operators in pages:
        page = writer.add_blank_page(612, 792)
        fonts = {
            name: _names(Type="Font", Subtype="Type1", BaseFont=base, Encoding="WinAnsiEncoding")
            for name, base in FONTS.items()
        }
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(**fonts))
        content = ContentStream(None, writer)
        content.set_data(operators.encode("latin-1"))
        page.replace_contents(content)
    return writer


def pdf_bytes(*pages, title=None, password=None):
    """A PDF with one page for each text, whose lines are set one under the other."""
    writer = drawn_pdf(
        *("".join(text_at(72, 680 - 14 * n, line) for n, line in enumerate(page.splitlines())) for page in pages)
    )
    if title:
        writer.add_metadata({"/Title": title})
    if password:
        writer.encrypt(password, algorithm="AES-128")
    return saved(writer.write)


def docx_bytes(*paragraphs, title=None):
    """A Word file. A paragraph that starts with "# " becomes a heading."""
    document = docx.Document()
    document.core_properties.title = title or ""
    for paragraph in paragraphs:
        if paragraph.startswith("# "):
            document.add_heading(paragraph[2:])
        else:
            document.add_paragraph(paragraph)
    return saved(document.save)


def odf_bytes(kind, body, styles="", **other_members):
    """An OpenDocument file of a kind (text, presentation or spreadsheet) around the XML of its body."""
    names = "".join(f' xmlns:{p}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for p, n in ODF_PREFIXES.items())
    content = (
        f'<office:document-content{names} xmlns:xlink="http://www.w3.org/1999/xlink">'
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    return zip_bytes(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content, **other_members}
    )


def converted(body, **options):
    return convert(ConvertInput(body, **options))


def edited(package, name, old, new):
    """The zipped file with a piece of one member replaced."""
    members = members_of(package)
    assert old.encode() in members[name]
    return zip_bytes({**members, name: members[name].replace(old.encode(), new.encode(), 1)})


def zip_bytes(members, level=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def members_of(package):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(save):
    """What `save` writes to a file."""
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def _dictionary(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def _names(**entries):
    return _dictionary(**{key: NameObject(f"/{value}") for key, value in entries.items()})


def as_text(body, content_type):
    """What `http_request` gives for a body, or None when it leaves out a binary."""
    document = read_body(ConvertInput(body, content_type))
    return None if document.notices.warnings else document.text
