"""RSS, Atom and RDF feeds as Markdown."""

import html
import io
import re
from typing import Any
from urllib.parse import urljoin

import feedparser

from portside.convert.decoding import decode
from portside.convert.html.fragment import fragment_to_document, fragment_to_text
from portside.convert.input import ConvertInput
from portside.convert.sniff import ROOT
from portside.document import edit, markdown
from portside.document.builder import DocumentBuilder
from portside.document.model import Document

MAX_ITEMS = 500
MAX_BODY_CHARS = 8000
MAX_CATEGORIES = 6
# feedparser reads a few megabytes a second, and cannot be stopped part of the way.
MAX_XML_CHARS = 20_000_000

_ITEM_END = re.compile(r"</(?:\w+:)?(?:item|entry)\s*>", re.IGNORECASE)


def convert_feed(source: ConvertInput) -> Document:
    text = decode(source.body, source.content_type)
    xml, total = _leading_items(text)
    feed, entries = _parsed(xml)
    if not entries and not feed.get("title"):
        # Such as an ontology, which has the same root element as an RDF feed.
        return Document(text)
    total, entries = max(total, len(entries)), entries[:MAX_ITEMS]
    title = _line(feed, "title") or "Feed"
    builder = DocumentBuilder(source.max_chars, source.deadline)
    builder.has_room("the feed's description")
    _write_header(builder, feed, title, source.url)
    for number, entry in enumerate(entries, 1):
        if not builder.has_room(f"item {number} of {total:,}"):
            break
        _write_item(builder, entry, number, source.url)
    document = builder.build()
    if total > len(entries) and not document.notices.truncated:
        document = document.with_cut(
            f"The feed was truncated after item {len(entries)} of {total:,}. For all of it, use format raw."
        )
    author, published = _line(feed, "author") or None, _date(feed, "updated", "published") or None
    return document.with_metadata(title=title, author=author, published=published, links=())


def _leading_items(text: str) -> tuple[str, int]:
    """The feed without its later items, and their total if any went. Its DTD goes too, so no entity is expanded."""
    root = ROOT.match(text)
    xml = text[text.rfind("<", 0, root.start(1)) :] if root else text
    ends = [match.end() for match in _ITEM_END.finditer(xml)]
    kept = [end for end in ends[:MAX_ITEMS] if end <= MAX_XML_CHARS]
    if kept and len(kept) < len(ends):
        xml = xml[: kept[-1]] + xml[ends[-1] :]
    return xml[: MAX_XML_CHARS + 1000], len(ends) if len(kept) < len(ends) else 0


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
    own = next((link.get("href") for link in feed.get("links", []) if link.get("rel") == "self"), None)
    facts = {
        "Home": _absolute(feed.get("link"), url),
        "Feed": _absolute(own or url, url),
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
        filter(
            None, (_date(entry, "published", "updated"), markdown.escape(_line(entry, "author")), url and f"<{url}>")
        )
    )
    terms = (markdown.one_line(tag.get("label") or tag.get("term") or "") for tag in entry.get("tags", []))
    categories = ", ".join(list(dict.fromkeys(filter(None, terms)))[:MAX_CATEGORIES])
    files = (_absolute(enclosure.get("href"), feed_url) for enclosure in entry.get("enclosures", [])[:3])
    details = [categories and f"Categories: {markdown.escape(categories)}", *(f"File: <{f}>" for f in files if f)]
    texts = [*entry.get("content", []), entry.get("summary_detail") or {"value": entry.get("summary", "")}]
    builder.item()
    builder.heading(2, f"{number}. {_line(entry, 'title') or '(untitled)'}")
    builder.add("\n".join(filter(None, (markdown.paragraph(byline), *details))))
    _write_body(builder, max(texts, key=lambda text: len(text.get("value") or "")), url or feed_url)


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


def _date(node: Any, *events: str) -> str:
    # Not the node's own `get`, which warns when it answers for one date with another.
    moment = next(filter(None, (dict.get(node, f"{event}_parsed") for event in events)), None)
    return f"{moment.tm_year:04}-{moment.tm_mon:02}-{moment.tm_mday:02}" if moment else ""


def _absolute(link: str | None, base: str) -> str:
    try:
        url = urljoin(base, link.strip()) if link else ""
    except ValueError:
        return ""
    return markdown.destination(url) if url.lower().startswith(("http://", "https://")) else ""
