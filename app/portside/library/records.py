"""Pages and chunks as the library stores them: compressed JSON, apart from the classes that may change."""

import hashlib
import json
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from portside.api.lenient import well_formed
from portside.crawl.crawler import title_of
from portside.document.blocks import Block, Kind
from portside.document.model import Document, Metadata, Notices, Span
from portside.document.table import Table, pack
from portside.reading.chunks import Chunk, ChunkTerms, TableHeader, chunk_terms, split_chunks
from portside.store.paging import PagedText

# About what FTS5 and the table of terms add: for each character of terms, each chunk and each page.
_BYTES_PER_TERM_CHAR, _BYTES_PER_CHUNK, _BYTES_PER_PAGE = 2.2, 150, 1000
_MAX_INDEX_ENTRIES = 8


class PreparedPage(NamedTuple):
    """All that can be computed before the write."""

    title: str
    cut: str
    # Of the text, which tells a changed page.
    digest: str
    document: bytes
    chunks: Sequence[tuple[ChunkTerms, float, bytes]]
    # For each term, the chunks that hold it.
    frequencies: Counter[str]
    # About what it takes on disk.
    size: int


def prepare(index_entries: Sequence[tuple[str, str]], document: Document) -> PreparedPage:
    """`index_entries` are fragments with the words under which the manual's index lists them. Runs in a worker."""
    first_heading = next((span.title for span in document.spans if span.kind == "heading"), "")
    file_name = unquote(urlsplit(document.metadata.url).path.rpartition("/")[2])
    title = well_formed(title_of(document) or first_heading or file_name)
    chunks = _with_index_entries(split_chunks(document), document, index_entries)
    fields = list(chunk_terms(chunks, title))
    rows = [(terms, chunk.link_density, _pack_chunk(chunk)) for terms, chunk in zip(fields, chunks, strict=True)]
    packed = _pack_document(document, title)
    size = sum(
        len(blob) + _BYTES_PER_CHUNK + _BYTES_PER_TERM_CHAR * len("".join(terms).encode()) for terms, _, blob in rows
    )
    digest = hashlib.sha256(f"{title}\n{document.text}".encode(errors="replace")).hexdigest()
    return PreparedPage(
        title,
        document.notices.cut,
        digest,
        packed,
        rows,
        frequencies(fields),
        _BYTES_PER_PAGE + len(packed) + int(size),
    )


def frequencies(chunks: Sequence[Sequence[str]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for fields in chunks:
        counts.update(set("".join(fields).split()))
    return counts


def compress(value: object) -> bytes:
    return zlib.compress(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="surrogatepass"), 3)


def decompress(blob: bytes) -> Any:
    return json.loads(zlib.decompress(blob).decode(errors="surrogatepass"))


def unpack_document(blob: bytes, url: str) -> Document:
    stored = decompress(blob)
    tables = (Table(start, end, pack(rows), *rest) for start, end, rows, *rest in stored["tables"])
    metadata = Metadata(stored["title"], stored["author"], stored["published"], url=url, content_type=stored["type"])
    notices = Notices(uncertainty=tuple(stored["uncertainty"]), truncated=bool(stored["cut"]), cut=stored["cut"])
    return Document(stored["text"], tuple(Span(*span) for span in stored["spans"]), tuple(tables), metadata, notices)


def unpack_chunk(blob: bytes) -> Chunk:
    text, offset, titles, opens_section, is_entry, page, blocks, links, index_entries, *headers = decompress(blob)
    blocks = [Block(Kind[kind], *rest) for kind, *rest in blocks]
    links = [Span(kind, start, end, "", label_end) for kind, start, end, label_end in links]
    headers = [TableHeader(*header) for header in headers]
    return Chunk(text, offset, titles, opens_section, is_entry, page, blocks, links, index_entries, headers)


def _pack_document(document: Document, title: str) -> bytes:
    metadata = document.metadata
    return compress(
        {
            "text": document.text,
            "spans": [
                (each.kind, each.start, each.end, each.value, each.label_end, each.title) for each in document.spans
            ],
            "tables": [
                (each.start, each.end, each.texts(), each.caption, each.header_rows, each.sheet, each.continues)
                for each in document.tables
            ],
            "title": title,
            "author": metadata.author,
            "published": metadata.published,
            "type": metadata.content_type,
            "uncertainty": document.notices.uncertainty,
            "cut": document.notices.cut,
        }
    )


def _pack_chunk(chunk: Chunk) -> bytes:
    blocks = [(block.kind.name, block.start, block.end, block.number) for block in chunk.blocks]
    links = [(link.kind, link.start, link.end, link.label_end) for link in chunk.links]
    place = (chunk.offset, chunk.titles, chunk.opens_section, chunk.is_entry, chunk.page)
    return compress((chunk.text, *place, blocks, links, chunk.index_entries, *chunk.table_headers))


def _with_index_entries(chunks: list[Chunk], document: Document, entries: Sequence[tuple[str, str]]) -> list[Chunk]:
    """Each entry goes to the chunk that its anchor is in, or else is just before."""
    if not (entries and chunks):
        return chunks
    anchors, paged = document.anchors, PagedText(document.text)
    ends = [paged.index_of(chunk.offset) + len(chunk.text) for chunk in chunks]
    for fragment, label in dict.fromkeys(entries):
        at = min(bisect_right(ends, anchors.get(fragment, anchors.get(unquote(fragment), 0))), len(chunks) - 1)
        chunk = chunks[at]
        is_known = any(label in title for title in chunk.titles[-1:])
        if not is_known and len(chunk.index_entries) < _MAX_INDEX_ENTRIES:
            chunks[at] = chunk._replace(index_entries=[*chunk.index_entries, label])
    return chunks
