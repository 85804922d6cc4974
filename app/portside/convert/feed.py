"""RSS, Atom and RDF feeds as Markdown."""

import html
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

import feedparser

from portside.convert import markdown
from portside.convert.decoding import decode
from portside.convert.html.fragment import fragment_to_markdown, fragment_to_text
from portside.convert.input import ConvertInput
from portside.convert.parts import Part, assemble
from portside.convert.sniff import ROOT
from portside.document.model import Document, Span

MAX_ITEMS = 500
MAX_BODY_CHARS = 8000
MAX_CATEGORIES = 6
# feedparser reads a few megabytes a second, and cannot be stopped part of the way.
MAX_XML_CHARS = 20_000_000

_ITEM_END = re.compile(r"</(?:\w+:)?(?:item|entry)\s*>", re.IGNORECASE)
_HEADING_OR_CODE = re.compile(r"^(`{3,}).*?(?:^\1$|\Z)|^(#{1,6})(?= )", re.MULTILINE | re.DOTALL)


def convert_feed(source: ConvertInput) -> Document:
    text = decode(source.body, source.content_type)
    xml, total = _leading_items(text)
    feed, entries = _parsed(xml)
    if not entries and not feed.get("title"):
        # Such as an ontology, which has the same root element as an RDF feed.
        return Document(text)
    total, entries = max(total, len(entries)), entries[:MAX_ITEMS]
    title = _line(feed, "title") or "Feed"

    def parts() -> Iterator[Part]:
        yield Part(_header(feed, title, source.url), "the feed's description")
        for number, entry in enumerate(entries, 1):
            yield Part(_item(entry, number, source.url), f"item {number} of {total:,}")

    document = assemble(parts(), source)
    starts = [match.start() for match in _HEADING_OR_CODE.finditer(document.text) if match[2] == "##"]
    if total > len(entries) and not document.notices.truncated:
        document = document.with_cut(
            f"The feed was truncated after item {len(entries)} of {total:,}. For all of it, use format raw."
        )
    author = _line(feed, "author") or None
    spans = sorted([*(Span("item", at, at) for at in starts), *document.spans], key=lambda span: span.start)
    return replace(document, spans=tuple(spans)).with_metadata(
        title=title,
        author=author,
        published=_date(feed, "updated", "published") or None,
        links=(),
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


def _header(feed: Any, title: str, url: str) -> str:
    own = next((link.get("href") for link in feed.get("links", []) if link.get("rel") == "self"), None)
    facts = {
        "Home": _absolute(feed.get("link"), url),
        "Feed": _absolute(own or url, url),
        "Updated": _date(feed, "updated", "published"),
    }
    lines = "\n".join(f"{name}: {value}" for name, value in facts.items() if value)
    return _joined(f"# {markdown.escape(title)}", lines, _body(feed.get("subtitle_detail"), url))


def _item(entry: Any, number: int, feed_url: str) -> str:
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
    return _joined(
        f"## {number}. {markdown.escape(_line(entry, 'title')) or '(untitled)'}",
        "\n".join(filter(None, (markdown.paragraph(byline), *details))),
        _body(max(texts, key=lambda text: len(text.get("value") or "")), url or feed_url),
    )


def _body(detail: Any, url: str) -> str:
    if not detail or not detail.get("value"):
        return ""
    markup = detail["value"]
    if detail.get("type") == "text/plain":
        markup = html.escape(markup).replace("\n", "<br>")
    text = fragment_to_markdown(markup, _absolute(detail.get("base"), url) or url).strip()
    note = f"\n\n[Clipped at {MAX_BODY_CHARS:,} of {len(text):,} characters.]" if len(text) > MAX_BODY_CHARS else ""
    return _HEADING_OR_CODE.sub(_nested, text[:MAX_BODY_CHARS]) + note


def _nested(match: re.Match[str]) -> str:
    """A body's headings go below its item's, and a code block that the clip left open is closed."""
    if match[2]:
        return "#" * min(len(match[2]) + 2, 6)
    return match[0] if match[0].endswith(f"\n{match[1]}") else f"{match[0]}\n{match[1]}"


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


def _joined(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))
