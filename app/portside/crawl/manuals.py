"""The indexes that Sphinx, MkDocs and mdBook write beside a manual's pages. This runs in a worker."""

import json
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from portside.crawl.links import Outlink
from portside.crawl.scoring import QueryTerms

MAX_UNPACKED_BYTES = 50 * 1024 * 1024

_INVENTORY_LINE = re.compile(r"(?m)^(.{1,300}?) (\w+:\S+) -?\d+ (\S*) (.*)$")
_UNQUOTED_KEY = re.compile(r'("(?:[^"\\]|\\.)*+")|(?<=[{,])(\w+)(?=:)')
_MDBOOK_JSON = re.compile(r"JSON\.parse\('((?:[^'\\]|\\.)*+)'\)", re.DOTALL)
_TOC_LINK = re.compile(r'<a [^>]*?href="([^"]+)"[^>]*>(.{0,500}?)</a>', re.DOTALL)
_TAG = re.compile(r"<[^<>]*>")

# Gives links relative to the index's URL. It raises one of `DAMAGED` for a file that is not such an index.
Reader = Callable[[bytes, QueryTerms | None], Iterator[Outlink]]
DAMAGED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, zlib.error)


def reader_for(url: str) -> Reader | None:
    name = urlsplit(url).path.rpartition("/")[2]
    readers: dict[str, Reader] = {"objects.inv": _inventory, "search_index.json": _mkdocs, "toc.html": _mdbook_contents}
    return (
        partial(_search_index, is_dirhtml=url.endswith("#dirhtml"))
        if name.startswith("searchindex")
        else readers.get(name)
    )


def _inventory(body: bytes, terms: QueryTerms | None) -> Iterator[Outlink]:
    header, _, _, _, packed = body.split(b"\n", 4)
    if not header.startswith(b"# Sphinx inventory version 2"):
        raise ValueError(header)
    text = zlib.decompressobj().decompress(packed, MAX_UNPACKED_BYTES).decode(errors="replace")
    for name, role, address, title in _INVENTORY_LINE.findall(text):
        # The name of a page or of a label is for authors. Any other is what readers look up.
        is_title_alone = role in ("std:doc", "std:label") and title != "-"
        label = title if is_title_alone or title == name else name if title == "-" else f"{name} {title}"
        yield Outlink("./" + (address[:-1] + name if address.endswith("$") else address), label)


def _search_index(body: bytes, terms: QueryTerms | None, *, is_dirhtml: bool) -> Iterator[Outlink]:
    """Sphinx and mdBook use the same file name."""
    text = body.decode(errors="replace")
    if quoted := _MDBOOK_JSON.search(text):
        text = re.sub(r"\\([\\'])", r"\1", quoted[1])
    text = text[text.index("{") : text.rindex("}") + 1]
    try:
        index = json.loads(text)
    except ValueError:
        index = json.loads(_UNQUOTED_KEY.sub(lambda found: found[1] or f'"{found[2]}"', text))
    return _mdbook(index) if "doc_urls" in index else _sphinx(index, terms, is_dirhtml)


def _sphinx(index: dict[str, Any], terms: QueryTerms | None, is_dirhtml: bool) -> Iterator[Outlink]:
    """It has no text, only the pages of each stem."""
    words: list[list[str]] = [[] for _ in index["docnames"]]
    for word, pages in (*index["terms"].items(), *index.get("titleterms", {}).items()) if terms else ():
        if terms and terms.has_stem(word):
            for page in pages if isinstance(pages, list) else [pages]:
                words[page].append(word)
    for name, title, found in zip(index["docnames"], index["titles"], words, strict=True):
        address = f"./{name}".removesuffix("/index") + "/" if is_dirhtml else f"{name}.html"
        yield Outlink(address, _TAG.sub("", title), page_terms=" ".join(found))


def _mdbook(index: dict[str, Any]) -> Iterator[Outlink]:
    for number, section in index["index"]["documentStore"]["docs"].items():
        yield Outlink(index["doc_urls"][int(number)], section["title"], section.get("body", ""))


def _mdbook_contents(body: bytes, terms: QueryTerms | None) -> Iterator[Outlink]:
    for address, label in _TOC_LINK.findall(body.decode(errors="replace")):
        yield Outlink(address, _TAG.sub("", label).strip())


def _mkdocs(body: bytes, terms: QueryTerms | None) -> Iterator[Outlink]:
    sections = json.loads(body)["docs"]
    # A page's text repeats that of its sections, and would match any query.
    divided = {section["location"].partition("#")[0] for section in sections if "#" in section["location"]}
    for section in sections:
        text = "" if section["location"] in divided else _TAG.sub(" ", section.get("text", ""))
        yield Outlink(f"../{section['location']}", _TAG.sub("", section["title"]), text)
