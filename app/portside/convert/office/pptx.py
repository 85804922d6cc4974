"""PowerPoint presentations. anydoc does not say where a slide starts, so each is given a placeholder."""

import re

import anydoc

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office import charts, xml_fixes
from portside.convert.office.blocks import BlockWriter, parse
from portside.convert.office.package import Package, packed, paragraphs_of
from portside.document.model import Document

_SHAPE = (
    b'<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><txBody>'
    b'<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main"><r><t>%b</t></r></p></txBody></sp>'
)
_SHAPE_TREE = re.compile(rb"<((?:\w+:)?spTree)\b[^<>]*?(/?)>")


def read_pptx(package: Package, main: str, source: ConvertInput) -> Document:
    parts = {name: charts.fix_chart(xml) for name, xml in package.text_parts().items()}
    related, writer = package.relationships(main), BlockWriter(source)
    names = {name.lower(): name for name in parts}
    ids = [value for slide in package.elements(main, "sldId") for key, value in slide.items() if key.endswith("}id")]
    comments = {}
    authors = {
        each.get("id"): each.get("name", "")
        for kind, tag in (("commentAuthors", "cmAuthor"), ("authors", "author"))
        for each in package.related_elements(main, kind, tag)
    }
    for number, slide_id in enumerate(ids, 1):
        name = names.pop(related.get(slide_id, ("", ""))[1].lower(), None)
        if name and (tree := _SHAPE_TREE.search(xml := xml_fixes.fix_slide(parts[name]))):
            shape = _SHAPE % writer.placeholders.add(number)
            opening = tree[0] + shape if not tree[2] else tree[0][:-2] + b">%b</%b>" % (shape, tree[1])
            parts[name] = xml[: tree.start()] + opening + xml[tree.end() :]
            for each in package.related_elements(name, "comments", "cm"):
                text = each.findtext("{*}text") or paragraphs_of(each)
                writer.comments.add(authors.get(each.get("authorId"), ""), text)
            comments[number] = writer.comments.flush()
    return write_presentation(writer, parse(packed(parts), "pptx"), len(ids), comments)


def write_presentation(writer: BlockWriter, parsed: anydoc.Document, total: int, comments: dict[int, str]) -> Document:
    """Each slide starts with a placeholder for its number."""
    slides: dict[int, list[anydoc.Block]] = {}
    current = 1
    for block in parsed.blocks:
        current = (number := writer.slide_number(block)) or current
        slides.setdefault(current, []).extend([] if number else [block])
    if total and not slides:
        raise errors.damaged("presentation")
    document = writer.write_slides(slides, total, comments)
    lost = [str(number) for number in range(1, total + 1) if number not in slides]
    notice = f"These slides are damaged and could not be read: {', '.join(lost[:50])}."
    return document.with_warnings(notice) if lost else document
