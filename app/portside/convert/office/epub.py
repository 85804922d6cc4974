"""EPUB books: the chapters in the order of the spine, each converted as a web page is."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from portside.convert import errors
from portside.convert.decoding import decoded
from portside.convert.html.fragment import fragment_to_document
from portside.convert.input import ConvertInput
from portside.convert.office.package import MAX_INDEX_BYTES, Package, local_name, resolve_part
from portside.document import edit
from portside.document.builder import DocumentBuilder
from portside.document.markdown import one_line
from portside.document.model import Document

MAX_STYLE_SHEETS = 10
# A chapter's title may follow this much text, such as its number or a picture's description.
MAX_LEAD_CHARS = 100

_PREFIX = re.compile(r"""xmlns:([\w.-]+)\s*=\s*["']http://www\.w3\.org/(?:1999/xhtml|1998/Math/MathML)["']""")
_STYLE_LINK = re.compile(r"""<link\b(?=[^<>]*?rel=["']stylesheet["'])[^<>]*?href=["']([^"'<>]*)[^<>]*>""")
# A reference to another file of the book leads nowhere once it is one text. A link keeps its words.
_INNER_LINK = re.compile(
    r"""(<a\b(?!(?=[^<>]*?noteref)[^<>]*?href=.#)[^<>]*?)\shref\s*=\s*(?:"(?!https?:|mailto:)[^"<]*"|'(?!https?:|mailto:)[^'<]*')"""
)
_PAGE_NUMBER = re.compile(r"<span\b(?=[^<>]*?(?:type=.pagebreak|doc-pagebreak))[^<>]*(?<!/)>[^<]{0,20}</span>")
# A note in another chapter cannot be paired, but its number must stay apart from the word or figure before it.
_NOTE_ELSEWHERE = re.compile(r"""(?<!<sup>)<a\b(?=[^<>]*?noteref)(?![^<>]*?href=["']#)[^<>]*>(\w{1,4})</a>""")


class _Entry(NamedTuple):
    """Of the book's table of contents."""

    fragment: str
    title: str
    level: int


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
    contents = _contents(package, main)
    builder = DocumentBuilder(source.max_chars, source.deadline)
    for number, name in enumerate(chapters, 1):
        if not builder.has_room(f"chapter {number} of {len(chapters)}"):
            break
        builder.append(_with_headings(_chapter(package, name), contents.get(name, [])))
    document = builder.build()
    if not document.text:
        document = document.with_warnings("This book has only pictures, with no text. They are not recognised.")
    notice = f"{missing} of the book's {len(chapters)} chapters are missing from the file."
    return document.with_warnings(notice) if missing else document


def _chapter(package: Package, name: str) -> Document:
    def style_sheet(link: re.Match[str]) -> str:
        css = decoded(package.read(resolve_part(name, link[1]), MAX_INDEX_BYTES), "").text
        # Only the rules that raise or strike out words. Books hide text in ways that only a browser can follow.
        rules = (
            rule
            for rule in css.replace("</", "").split("}")
            if re.search("vertical-align|line-through", rule) and rule.count("{") == 1
        )
        return f"<style>{'}'.join([*rules, ''])}</style>"

    markup = decoded(package.read(name), "", is_page=True).text
    # An HTML parser knows no namespace prefixes.
    for prefix in set(_PREFIX.findall(markup)[:3]):
        markup = markup.replace(f"<{prefix}:", "<").replace(f"</{prefix}:", "</")
    markup = _PAGE_NUMBER.sub("", _STYLE_LINK.sub(style_sheet, markup, MAX_STYLE_SHEETS))
    document = fragment_to_document(_INNER_LINK.sub(r"\1", _NOTE_ELSEWHERE.sub(r"[\1]", markup)))
    # A picture in the book has no address, so only its description stays.
    images = (span for span in document.spans_of("image") if not str(span.value).startswith(("http:", "https:")))
    return edit.splice(document, ((s.start, s.end, document.text[s.start + 2 : s.label_end]) for s in images))


def _with_headings(chapter: Document, entries: list[_Entry]) -> Document:
    """Adds the heading of each entry whose place has none. A line that has the same words becomes that heading."""
    text, anchors = chapter.text, chapter.anchors if entries else {}
    places = {
        anchors.get(entry.fragment, 0): entry
        for entry in reversed(entries)
        if entry.fragment in anchors or not entry.fragment
    }
    headings = [span.start for span in chapter.spans_of("heading")]
    blocks = [span[1:3] for span in chapter.spans_of("code")] + [table[:2] for table in chapter.tables]
    starts = {text.rfind("\n", 0, at) + 1: entry for at, entry in places.items()}
    starts = {
        at: entry
        for at, entry in starts.items()
        if not any(at <= start <= at + MAX_LEAD_CHARS for start in headings) and not any(a < at < b for a, b in blocks)
    }
    if not text or not starts:
        return chapter
    builder = DocumentBuilder()
    for start, end in pairwise(sorted({0, *starts, len(text)})):
        if entry := starts.get(start):
            builder.heading(entry.level, entry.title)
            line = text[start:end].partition("\n")[0]
            start += len(line) if _letters(line) == _letters(entry.title) else 0
        part = text[start:end]
        builder.append(edit.cut(chapter, end - len(part.lstrip("\n")), start + len(part.rstrip("\n"))))
    return builder.build()


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _contents(package: Package, main: str) -> dict[str, list[_Entry]]:
    """By chapter, from the navigation document of EPUB 3, or else the NCX of EPUB 2."""
    items = package.elements(main, "item")
    found = [each for each in items if "nav" in each.get("properties", "").split()]
    found += [each for each in items if "dtbncx" in each.get("media-type", "")]
    entries = defaultdict(list)
    name = resolve_part(main, found[0].get("href", "")) if found else ""
    if (root := package.tree(name)) is None:
        return {}
    lists = [nav for nav in root.iter("{*}nav") if "toc" in " ".join(nav.attrib.values()).split()]
    for link in (lists or [root])[0].iter("{*}a", "{*}content"):
        label = link if local_name(link.tag) == "a" else link.getparent().find("{*}navLabel")
        target, level = link.get("href") or link.get("src", ""), len(list(link.iterancestors("{*}li", "{*}navPoint")))
        if level and label is not None and (title := one_line("".join(label.itertext()))):
            entries[resolve_part(name, target)].append(_Entry(unquote(target.partition("#")[2]), title, min(level, 6)))
    return entries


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
