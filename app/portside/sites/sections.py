"""A thread or a record as titled sections, and their Document. Writing runs in a worker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from portside.api.lenient import well_formed
from portside.convert.formats import convert
from portside.convert.input import ConvertInput
from portside.document import markdown
from portside.document.builder import DocumentBuilder
from portside.document.model import Document, Metadata
from portside.document.parse import parse_embedded

Kind = Literal["markdown", "html", "notebook", "text", "code"]


class Section(NamedTuple):
    # Plain text. Without one, the section goes on under the heading before it.
    heading: str = ""
    body: str = ""
    # "markdown" is others'. With "code", `language` names it.
    kind: Kind = "markdown"
    level: int = 2
    # Lines above the body: pairs of a text, and the URL that it links to or "".
    facts: Sequence[tuple[str, str]] = ()
    # The `#fragment` by which the site links to it.
    anchor: str = ""
    language: str = ""
    # What the body's links resolve against, if not the page.
    base_url: str = ""


def joined(*parts: object) -> str:
    """Those that are not empty, as in a byline."""
    return ", ".join(str(part) for part in parts if part)


def write_sections(metadata: Metadata, sections: Sequence[Section], max_chars: int) -> Document:
    title, author = (_line(each or "") or None for each in (metadata.title, metadata.author))
    builder = DocumentBuilder(max_chars)
    builder.heading(1, title or metadata.url)
    deepest = max((section.level for section in sections if section.heading), default=1)
    warnings: list[str] = []
    for number, section in enumerate(sections, 1):
        if not builder.has_room(f"part {number:,} of {len(sections):,}"):
            break
        if section.heading:
            builder.item(section.anchor)
            builder.heading(section.level, _line(section.heading))
        builder.add("\n".join(f"- {_fact(text, url)}" for text, url in section.facts if text))
        body, base_url = well_formed(section.body).replace("\r\n", "\n"), section.base_url or metadata.url
        if not body.strip():
            continue
        if section.kind == "code":
            builder.add(markdown.fenced(body.strip("\n"), section.language))
        elif section.kind == "text":
            builder.add(markdown.plain_text(body))
        else:
            inner = _converted(body, section.kind, base_url)
            # Below the levels of the sections, so that no text can pose as another post.
            builder.append(inner, below_level=deepest)
            warnings += inner.notices.warnings
    document = builder.build()
    metadata = replace(metadata, title=title, author=author, links=document.metadata.links)
    hidden = ["Hidden text was removed."] if warnings else []
    return replace(document, metadata=metadata).with_warnings(*hidden)


def _converted(body: str, kind: Kind, base_url: str) -> Document:
    from portside.convert.html.fragment import fragment_to_document

    if kind == "notebook":
        return convert(ConvertInput(body.encode(), "application/x-ipynb+json", base_url))
    return (fragment_to_document if kind == "html" else parse_embedded)(body, base_url)


def _line(text: str) -> str:
    return markdown.one_line(well_formed(text).replace("\0", ""))


def _fact(text: str, url: str) -> str:
    escaped = markdown.escape(_line(text))
    if not url.startswith(("http://", "https://")):
        return escaped
    return markdown.link(escaped.replace("[", "\\[").replace("]", "\\]"), well_formed(url))
