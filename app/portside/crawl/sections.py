"""Pages as the sections of one text."""

from collections.abc import Sequence
from dataclasses import replace

from portside.document import edit
from portside.document.builder import DocumentBuilder
from portside.document.inline import MAX_TITLE
from portside.document.markdown import one_line
from portside.document.model import Document, Metadata, Notices
from portside.document.parse import closing_fence


def title_of(document: Document) -> str:
    return one_line(document.metadata.title or "")[:MAX_TITLE]


def as_section(document: Document) -> Document:
    """The page under its title and its URL, with its own headings below that title. This runs in a worker."""
    text, title = document.text, title_of(document)
    # As a marker, a document's page number would hold for all the pages after it.
    edits = [
        (each.start, each.end, f"({text[each.start : each.end].strip('<!-> ')})") for each in document.spans_of("page")
    ]
    for first in document.spans_of("heading")[:1]:
        if first.title == title and not text[: first.start].strip():
            edits.append((0, len(text) - len(text[first.end :].lstrip("\r\n")), ""))
    builder = DocumentBuilder()
    builder.heading(1, title or document.final_url)
    builder.add(f"URL: {document.final_url}")
    builder.append(edit.demote_headings(edit.splice(document, edits)))
    section = builder.build()
    return replace(
        section,
        text=f"{section.text}{closing_fence(document)}\n\n",
        metadata=Metadata(title or None),
        notices=Notices(cut=document.notices.cut),
        is_personal=document.is_personal,
    )


def joined(sections: Sequence[Document]) -> Document:
    return replace(edit.join(sections, ""), metadata=Metadata(), notices=Notices(), content_type="text/markdown")


def section_of(whole: Document, start: int, end: int) -> Document:
    return edit.cut(Document(whole.text, whole.spans, whole.tables, is_personal=whole.is_personal), start, end)
