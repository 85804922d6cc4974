"""RSS, Atom and RDF feeds as Markdown."""

import html
import io
import mimetypes
import re
from datetime import date
from typing import Any
from urllib.parse import urljoin

import feedparser

from portside.convert.decoding import decoded
from portside.convert.html.fragment import fragment_to_document, fragment_to_text
from portside.convert.input import ConvertInput
from portside.convert.sniff import ROOT
from portside.document import edit, markdown
from portside.document.builder import DocumentBuilder
from portside.document.model import Document

MAX_ITEMS = 500
MAX_BODY_CHARS = 8000
MAX_CATEGORIES = 6
MAX_AUTHORS, MAX_FILES, MAX_DATE_CHARS = 20, 3, 60
# Namespaces are declared in the root element.
MAX_HEAD_CHARS = 10_000
# feedparser reads a few megabytes a second, and cannot be stopped part of the way.
MAX_XML_CHARS = 20_000_000

_EXTENSION_PREFIX = re.compile(r"""xmlns:(\w+)=["'][^"']*(?:yahoo\.com/mrss|purl\.org/dc/terms)""")
_YEAR_FIRST = re.compile(r"(\d{4})(?:\s*[-/.年년]\s*(\d\d?)(?:\s*[-/.月월]\s*(\d\d?)(?!\d)|月?$)|(\d\d)(\d\d)(?!\d)|$)")
_ISO_DATE = re.compile(r"\d{4}(?:-\d\d){0,2}")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d(?![:\d]))"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
# RFC 822, and the orders of American English and of C's asctime.
_WITH_MONTH_NAME = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{_DAY}[\s-]*{_MONTH}[\s,-]*{_YEAR}",
        rf"\b{_MONTH}\s+{_DAY},?\s+(?:[\d:]{{5,8}}\s+(?:[a-z]+\s+)?)?{_YEAR}",
    )
]
_ITEM_END = re.compile(r"</(?:\w+:)?(?:item|entry)\s*>", re.IGNORECASE)


def convert_feed(source: ConvertInput) -> Document:
    text, uncertainty = decoded(source.body, source.content_type, source.url)
    xml, total = _leading_items(text)
    feed, entries = _parsed(_with_extensions_apart(xml))
    if not entries and not feed.get("title"):
        # Such as an ontology, which has the same root element as an RDF feed.
        return Document(text).with_notices(uncertainty=uncertainty)
    total, entries = max(total, len(entries)), entries[:MAX_ITEMS]
    title = _line(feed, "title") or "Feed"
    builder = DocumentBuilder(source.max_chars, source.deadline)
    builder.has_room("the feed's description")
    _write_header(builder, feed, title, source.url)
    for number, entry in enumerate(entries, 1):
        if not builder.has_room(f"item {number} of {total:,}"):
            break
        _write_item(builder, entry, number, source.url)
    document = builder.build().with_notices(uncertainty=uncertainty)
    if total > len(entries) and not document.notices.truncated:
        document = document.with_cut(
            f"The feed was truncated after item {len(entries)} of {total:,}. For all of it, use format raw."
        )
    author, published = _authors(feed) or None, _date(feed, "updated", "published")
    published = published if _ISO_DATE.fullmatch(published) else ""
    return document.with_metadata(
        title=title,
        author=author,
        published=published or None,
        links=(),
        next_url=_link(feed, "next", source.url) or None,
    )


def _leading_items(text: str) -> tuple[str, int]:
    """The feed without its later items, and their total if any went. Its DTD goes too, so no entity is expanded."""
    root = ROOT.match(text)
    xml = text[text.rfind("<", 0, root.start(1)) :] if root else text
    ends = [match.end() for match in _ITEM_END.finditer(xml)]
    kept = [end for end in ends[:MAX_ITEMS] if end <= MAX_XML_CHARS]
    if kept and len(kept) < len(ends):
        xml = xml[: kept[-1]] + xml[ends[-1] :]
    return xml[: MAX_XML_CHARS + 1000], len(ends) if len(kept) < len(ends) else 0


def _with_extensions_apart(xml: str) -> str:
    """feedparser takes these elements for an item's own title, text or date. Renamed, each gets a key of its own."""
    prefixes = {"media", "dcterms", *_EXTENSION_PREFIX.findall(xml[:MAX_HEAD_CHARS])}
    tags = re.compile(rf"(</?)(?:{'|'.join(prefixes)}):(title|description|text|issued|modified|created)\b[^<>]*?(/?>)")
    return tags.sub(r"\1other_\2\3", xml)


def _parsed(xml: str) -> tuple[Any, list[Any]]:
    try:
        result = feedparser.parse(
            # Given a string or bytes, it would try them as a URL and as a file name.
            io.BytesIO(xml.encode()),
            response_headers={"content-type": "application/xml; charset=utf-8"},
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except Exception:
        # Its lenient parser still trips over some broken XML. The caller then gives the text as it is.
        return {}, []
    return result.feed, result.entries


def _write_header(builder: DocumentBuilder, feed: Any, title: str, url: str) -> None:
    facts = {
        "Home": _absolute(feed.get("link"), url),
        "Feed": _link(feed, "self", url) or _absolute(url, url),
        "Updated": _date(feed, "updated", "published"),
    }
    builder.heading(1, title)
    builder.add("\n".join(f"{name}: {value}" for name, value in facts.items() if value))
    _write_body(builder, feed.get("subtitle_detail"), url)


def _write_item(builder: DocumentBuilder, entry: Any, number: int, feed_url: str) -> None:
    # feedparser takes a guid for the link even when it is only a serial number.
    is_serial = entry.get("guidislink") and "/" not in entry.get("link", "")
    url = "" if is_serial else _absolute(entry.get("link"), feed_url)
    byline = " · ".join(
        filter(None, (_date(entry, "published", "updated"), markdown.escape(_authors(entry)), url and f"<{url}>"))
    )
    terms = (markdown.one_line(tag.get("label") or tag.get("term") or "") for tag in entry.get("tags", []))
    categories = ", ".join(list(dict.fromkeys(filter(None, terms)))[:MAX_CATEGORIES])
    recordings = (each.get("url") for each in entry.get("media_content", []) if not _is_picture(each))
    addresses = (*(each.get("href") for each in entry.get("enclosures", [])), *recordings)
    files = list(dict.fromkeys(_absolute(address, feed_url) for address in addresses))[:MAX_FILES]
    details = [categories and f"Categories: {markdown.escape(categories)}", *(f"File: <{f}>" for f in files if f)]
    texts = [*entry.get("content", []), entry.get("summary_detail") or {"value": entry.get("summary", "")}]
    builder.item()
    builder.heading(2, f"{number}. {_line(entry, 'title') or _line(entry, 'other_title') or '(untitled)'}")
    builder.add("\n".join(filter(None, (markdown.paragraph(byline), *details))))
    own = max(texts, key=lambda text: len(text.get("value") or ""))
    # A recording's description is the item's text only if that has none.
    caption = entry.get("other_description", "")
    other = {"value": caption, "type": "text/html" if "</" in caption or "<br" in caption else "text/plain"}
    _write_body(builder, own if own.get("value") else other, url or feed_url)


def _write_body(builder: DocumentBuilder, detail: Any, url: str) -> None:
    if not detail or not (markup := detail.get("value")):
        return
    if detail.get("type") == "text/plain":
        markup = html.escape(markup).replace("\n", "<br>")
    body = fragment_to_document(markup, _absolute(detail.get("base"), url) or url)
    builder.append(edit.demote_headings(_clipped(body), 2))
    if len(body.text) > MAX_BODY_CHARS:
        builder.add(f"[Clipped at {MAX_BODY_CHARS:,} of {len(body.text):,} characters.]")


def _clipped(body: Document) -> Document:
    """A code block that the limit falls in keeps its first line and its closing fence."""
    for code in body.spans_of("code"):
        if code.start < MAX_BODY_CHARS < code.end:
            closing = body.text.rindex("\n", 0, code.end)
            end = min(max(MAX_BODY_CHARS, body.text.index("\n", code.start)), closing)
            return edit.splice(edit.cut(body, 0, code.end), [(end, closing, "")])
    return edit.cut(body, 0, MAX_BODY_CHARS)


def _line(node: Any, name: str) -> str:
    is_html = "html" in node.get(f"{name}_detail", {}).get("type", "")
    return markdown.one_line(fragment_to_text(node[name]) if is_html else node.get(name, ""))


def _authors(node: Any) -> str:
    names = (markdown.one_line(each.get("name") or each.get("email") or "") for each in node.get("authors", []))
    distinct = list(dict.fromkeys(filter(None, names)))
    return (
        ", ".join(distinct[:MAX_AUTHORS]) + " et al." * (len(distinct) > MAX_AUTHORS)
        if distinct[1:]
        else _line(node, "author")
    )


def _is_picture(media: Any) -> bool:
    kind = media.get("medium") or media.get("type") or mimetypes.guess_type(media.get("url", ""))[0] or "image"
    return str(kind).startswith("image")


def _date(node: Any, *events: str) -> str:
    """The day in the feed's own time zone. A date that could be read in two ways is given as it is written."""
    # Not the node's own `get`, which warns when it answers for one date with another.
    values = (dict.get(node, key) for key in (*events, "other_issued", "other_modified", "other_created"))
    written = markdown.one_line(next((value for value in values if value and isinstance(value, str)), ""))
    written = written[:MAX_DATE_CHARS]
    if found := _YEAR_FIRST.match(written):
        parts = [int(part) for part in found.groups() if part]
    elif found := next(filter(None, (pattern.search(written) for pattern in _WITH_MONTH_NAME)), None):
        year = int(found["year"])
        parts = [
            year + (0 if year > 99 else 1900 if year > 68 else 2000),
            _MONTHS.index(found["month"].lower()) + 1,
            int(found["day"]),
        ]
    else:
        return markdown.escape(written)
    try:
        return "-".join(date(*[*parts, 1, 1][:3]).isoformat().split("-")[: len(parts)])
    except ValueError:
        return markdown.escape(written)


def _link(feed: Any, relation: str, url: str) -> str:
    return _absolute(
        next((link.get("href") for link in feed.get("links", []) if link.get("rel") == relation), None), url
    )


def _absolute(link: str | None, base: str) -> str:
    try:
        url = urljoin(base, link.strip()) if link else ""
    except ValueError:
        return ""
    return markdown.destination(url) if url.lower().startswith(("http://", "https://")) else ""
