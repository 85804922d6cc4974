"""The files in which a site lists its pages: sitemaps, feeds and llms.txt. This runs in a worker."""

import codecs
import html
import re
import zlib
from itertools import islice

from portside.crawl.dupefilter import canonicalize
from portside.crawl.frontier import MAX_KNOWN
from portside.crawl.links import Outlink, lines_of, outlinks
from portside.document.parse import parse

MAX_SITEMAP_BYTES = 50 * 1024 * 1024

_GZIP = b"\x1f\x8b"
# No XML parser: a sitemap that is cut short or has a bare `&` still gives its URLs, and no entity is ever expanded.
_ENTRY = re.compile(r"<(?:\w{1,20}:)?(url|sitemap)[\s>]|<(?!image:|video:)(?:\w{1,20}:)?loc>\s*+(<!\[CDATA\[)?([^<]*+)")
_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\w{1,10});")
_FEED = re.compile(r"<(?:rss|feed|rdf:RDF)[\s>]")
# In RSS a link is the element's text, and in Atom its href.
_FEED_LINK = re.compile(r"<link(\s[^<>]*+)?>\s*+(<!\[CDATA\[)?([^<]*+)")
_ATTRIBUTE = re.compile(r"""(href|rel)\s*=\s*["']([^"']*)""")


def parse_sitemap(body: bytes, url: str) -> tuple[list[Outlink], list[str], str]:
    """Its pages, the sitemaps that it names, and why it is not whole."""
    problem = ""
    if body.startswith(_GZIP):
        unpacker = zlib.decompressobj(wbits=31)
        try:
            body = unpacker.decompress(body, MAX_SITEMAP_BYTES + 1)
        except zlib.error:
            body = b""
        problem = "" if unpacker.eof else "Its gzip data is damaged."
    if len(body) > MAX_SITEMAP_BYTES:
        problem = f"Only its first {MAX_SITEMAP_BYTES:,} bytes are read."
    encoding = "utf-16" if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    text = body[:MAX_SITEMAP_BYTES].decode(encoding, "replace").strip()
    links, nested = [], []
    if text.startswith("<") and _FEED.search(text, 0, 2000):
        for attributes, cdata, content in _FEED_LINK.findall(text):
            found = dict(_ATTRIBUTE.findall(attributes))
            if found.get("rel", "alternate") == "alternate":
                links.append(Outlink(_unescaped(found.get("href", content), cdata), ""))
    elif text.startswith("<"):
        is_nested = False
        for entry in islice(_ENTRY.finditer(text), 2 * MAX_KNOWN + 2):
            if entry[1]:
                is_nested = entry[1] == "sitemap"
            elif is_nested:
                nested.append(canonicalize(_unescaped(entry[3], entry[2]), url))
            else:
                links.append(Outlink(_unescaped(entry[3], entry[2]), ""))
    else:
        links += [Outlink(line, "") for line in re.findall(r"(?m)^https?://\S+", text)]
        document = parse(text)
        links += outlinks(document, list(lines_of(document)))
    return links, list(dict.fromkeys(filter(None, nested))), problem


def _unescaped(content: str, cdata: str | None) -> str:
    return (
        content.partition("]]>")[0] if cdata else _ESCAPE.sub(lambda found: html.unescape(found[0]), content)
    ).strip()
