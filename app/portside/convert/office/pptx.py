"""PowerPoint presentations. anydoc does not say where a slide starts, so each is given a placeholder."""

from functools import cache

import anydoc
from lxml import etree
from lxml.etree import _Element as Element

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office import charts
from portside.convert.office.blocks import BlockWriter, parse
from portside.convert.office.package import Package, packed, paragraphs_of, parse_xml
from portside.convert.office.pptx_shapes import SlideFixer
from portside.convert.office.visibility import hidden_warnings
from portside.document.model import Document

_SHAPE = (
    b'<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><txBody>'
    b'<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main"><r><t>%b</t></r></p></txBody></sp>'
)


def read_pptx(package: Package, main: str, source: ConvertInput) -> Document:
    parts = {name: charts.fix_chart(xml) for name, xml in package.text_parts().items()}
    related, writer = package.relationships(main), BlockWriter(source)
    names = {name.lower(): name for name in parts}
    ids = [value for slide in package.elements(main, "sldId") for key, value in slide.items() if key.endswith("}id")]
    comments, hidden = {}, 0
    authors = {
        each.get("id"): each.get("name", "")
        for kind, tag in (("commentAuthors", "cmAuthor"), ("authors", "author"))
        for each in package.related_elements(main, kind, tag)
    }

    @cache
    def parent(name: str, kind: str) -> tuple[str, Element | None]:
        target = package.related_part(name, kind)
        return target, tree(target)

    tree = cache(package.tree)
    for number, slide_id in enumerate(ids, 1):
        name = names.pop(related.get(slide_id, ("", ""))[1].lower(), None)
        if not name or (slide := parse_xml(parts[name])) is None or (shapes := slide.find(".//{*}spTree")) is None:
            continue
        layout_name, layout = parent(name, "slideLayout")
        master_name, master = parent(layout_name, "slideMaster")
        fixer = SlideFixer(
            slide, [each for each in (layout, master) if each is not None], parent(master_name, "theme")[1]
        )
        fixer.fix()
        hidden += fixer.hidden
        notes_name = names.pop(package.related_part(name, "notesSlide").lower(), "")
        if (notes := parse_xml(parts.get(notes_name, b""))) is not None:
            (fixer := SlideFixer(notes, [], None)).fix()
            hidden, parts[notes_name] = hidden + fixer.hidden, etree.tostring(notes)
        shapes.insert(0, etree.fromstring(_SHAPE % writer.placeholders.add(number)))
        parts[name] = etree.tostring(slide)
        for each in package.related_elements(name, "comments", "cm"):
            writer.comments.add(authors.get(each.get("authorId"), ""), each.findtext("{*}text") or paragraphs_of(each))
        comments[number] = writer.comments.flush()
    document = write_presentation(writer, parse(packed(parts), "pptx"), len(ids), comments)
    return document.with_warnings(*hidden_warnings(hidden))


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
