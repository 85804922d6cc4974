"""EPUB books: the chapters in the order of the spine, each converted as a web page is."""

import re

from portside.convert import errors
from portside.convert.decoding import decoded
from portside.convert.html.fragment import fragment_to_document
from portside.convert.input import ConvertInput
from portside.convert.office.package import Package, resolve_part
from portside.document import edit
from portside.document.builder import DocumentBuilder
from portside.document.model import Document

# A reference to another file of the book leads nowhere once it is one text. A link keeps its words.
_INNER_LINK = re.compile(
    r"""(<a\b(?!(?=[^<>]*?noteref)[^<>]*?href=.#)[^<>]*?)\shref\s*=\s*(?:"(?!https?:|mailto:)[^"<]*"|'(?!https?:|mailto:)[^'<]*')"""
)
_PAGE_NUMBER = re.compile(r"<span\b(?=[^<>]*?(?:type=.pagebreak|doc-pagebreak))[^<>]*(?<!/)>[^<]{0,20}</span>")
# A note in another chapter cannot be paired, but its number must stay apart from the word or figure before it.
_NOTE_ELSEWHERE = re.compile(r"""(?<!<sup>)<a\b(?=[^<>]*?noteref)(?![^<>]*?href=["']#)[^<>]*>(\w{1,4})</a>""")


def read_epub(package: Package, main: str, source: ConvertInput) -> Document:
    chapters = _chapters(package, main)
    encrypted = {
        resolve_part("", each.get("URI", "")) for each in package.elements("META-INF/encryption.xml", "CipherReference")
    }
    if encrypted.intersection(chapters):
        raise errors.protected("book")
    missing = sum(name not in package for name in chapters)
    if missing == len(chapters):
        raise errors.damaged("epub file")
    builder = DocumentBuilder(source.max_chars, source.deadline)
    for number, name in enumerate(chapters, 1):
        if not builder.has_room(f"chapter {number} of {len(chapters)}"):
            break
        builder.append(_chapter(package.read(name)))
    document = builder.build()
    if not document.text:
        document = document.with_warnings("This book has only pictures, with no text. They are not recognised.")
    notice = f"{missing} of the book's {len(chapters)} chapters are missing from the file."
    return document.with_warnings(notice) if missing else document


def _chapter(body: bytes) -> Document:
    markup = _PAGE_NUMBER.sub("", decoded(body, "", is_page=True).text)
    document = fragment_to_document(_INNER_LINK.sub(r"\1", _NOTE_ELSEWHERE.sub(r"[\1]", markup)))
    # A picture in the book has no address, so only its description stays.
    images = (span for span in document.spans_of("image") if not str(span.value).startswith(("http:", "https:")))
    return edit.splice(document, ((s.start, s.end, document.text[s.start + 2 : s.label_end]) for s in images))


def _chapters(package: Package, main: str) -> list[str]:
    items = {item.get("id"): item for item in package.elements(main, "item")}
    names = []
    for reference in package.elements(main, "itemref"):
        item = items.get(reference.get("idref"))
        # A picture or another foreign file in the spine names a page to show in its place.
        if item is not None and "html" not in item.get("media-type", "html"):
            item = items.get(item.get("fallback"), item)
        if item is not None and re.search("html|xml", item.get("media-type", "html")):
            names.append(resolve_part(main, item.get("href", "")))
    return list(dict.fromkeys(names))
