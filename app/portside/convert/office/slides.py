"""Presentations: pptx and odp. anydoc does not say where a slide starts, so each is given a line that does."""

import itertools
import re
import secrets

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office import charts, engine, retouch
from portside.convert.office.inserts import Comments
from portside.convert.office.package import Package, paragraphs_of
from portside.convert.parts import assemble, numbered
from portside.document.model import Document

_SHAPE = (
    b'<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><txBody>'
    b'<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main"><r><t>%b</t></r></p></txBody></sp>'
)
_SHAPE_TREE = re.compile(rb"<((?:\w+:)?spTree)\b[^<>]*?(/?)>")
_PAGE_START = re.compile(rb"(?=<(?:\w+:)?page[\s/>])")
_PAGE = (
    b'<page xmlns="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"><frame><text-box>'
    b'<p xmlns="urn:oasis:names:tc:opendocument:xmlns:text:1.0">%b</p></text-box></frame></page>'
)


def read_pptx(package: Package, main: str, source: ConvertInput) -> Document:
    parts = {name: charts.chart_part(xml) for name, xml in package.text_parts().items()}
    related, token = package.related(main), secrets.token_hex()
    names = {name.lower(): name for name in parts}
    ids = [value for slide in package.elements(main, "sldId") for key, value in slide.items() if key.endswith("}id")]
    comments, notes = Comments(), {}
    authors = {
        each.get("id"): each.get("name", "")
        for kind, tag in (("commentAuthors", "cmAuthor"), ("authors", "author"))
        for each in package.related_elements(main, kind, tag)
    }
    for number, slide_id in enumerate(ids, 1):
        name = names.pop(related.get(slide_id, ("", ""))[1].lower(), None)
        if name and (tree := _SHAPE_TREE.search(xml := retouch.slide_part(parts[name]))):
            shape = _SHAPE % f"{token}x{number}".encode()
            opening = tree[0] + shape if not tree[2] else tree[0][:-2] + b">%b</%b>" % (shape, tree[1])
            parts[name] = xml[: tree.start()] + opening + xml[tree.end() :]
            for each in package.related_elements(name, "comments", "cm"):
                comments.mark(authors.get(each.get("authorId"), ""), each.findtext("{*}text") or paragraphs_of(each))
            notes[number] = comments.take_notes()
    return _by_slide(engine.to_markdown(parts, "pptx", source.url), token, len(ids), notes, source)


def read_odp(package: Package, main: str, source: ConvertInput) -> Document:
    parts, token, numbers = package.text_parts(), secrets.token_hex(), itertools.count(1)
    comments, notes = Comments(), {}
    for number, page in enumerate(_PAGE_START.split(parts[main])):
        for each in retouch.ODF_COMMENT.findall(page):
            comments.mark(*retouch.odf_comment(each))
        notes[number] = comments.take_notes()
    # The marker gets a page of its own, since anydoc would put a slide's title before it.
    parts[main], total = _PAGE_START.subn(
        lambda _: _PAGE % f"{token}x{next(numbers)}".encode(),
        retouch.odf_content(parts),
    )
    return _by_slide(engine.to_markdown(parts, "odp", source.url), token, total, notes, source)


def _by_slide(text: str, token: str, total: int, comments: dict[int, str], source: ConvertInput) -> Document:
    lead, *rest = re.split(rf"^.*{token}x(\d+).*$", engine.with_tidy_tables(text), flags=re.MULTILINE)
    slides = dict(zip(map(int, rest[::2]), rest[1::2], strict=True))
    lost = [str(number) for number in range(1, total + 1) if number not in slides]
    if total and not slides and not lead.strip():
        raise errors.damaged("presentation")
    slides[1] = lead + slides.get(1, "")
    slides |= {number: f"{slides.get(number, '').rstrip()}\n\n{notes}" for number, notes in comments.items()}
    document = assemble((numbered("slide", n, total, slides.get(n, "")) for n in range(1, max(total, 1) + 1)), source)
    notice = f"These slides are damaged and could not be read: {', '.join(lost[:50])}."
    return document.with_warnings(notice) if lost else document
