"""Cut, join and change Documents, moving their spans and tables with the text."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise
from operator import attrgetter

from portside.document.markdown import one_line
from portside.document.model import MAX_LINKS, Document, Notices, Span
from portside.document.table import Cell, Table, pack

# The range that goes, and what comes in its place.
Edit = tuple[int, int, str]

# The fields that `masked` covers.
MASKED = ("text", "spans", "tables")

_START = attrgetter("start")
# Half of any other span means nothing.
_DIVISIBLE = ("heading", "code", "definition")


def shifted_spans(spans: Iterable[Span], by: int) -> list[Span]:
    return [
        Span(kind, start + by, end + by, value, label_end and label_end + by, title)
        for kind, start, end, value, label_end, title in spans
    ]


def shifted_tables(tables: Iterable[Table], by: int) -> list[Table]:
    return [table._replace(start=table.start + by, end=table.end + by) for table in tables]


def cut(document: Document, start: int, end: int) -> Document:
    """The text of this range, with what starts in it. A table keeps its whole rows only."""
    first, last = (bisect_left(document.spans, at, key=_START) for at in (start, end))
    spans = (
        span if span.end <= end else span._replace(end=end, label_end=min(span.label_end, end))
        for span in document.spans[first:last]
        if span.end <= end or span.kind in _DIVISIBLE
    )
    first, last = (bisect_left(document.tables, at, key=_START) for at in (start, end))
    tables = filter(None, (_cut_table(table, document.text, end) for table in document.tables[first:last]))
    return replace(
        document,
        text=document.text[start:end],
        spans=tuple(shifted_spans(spans, -start)),
        tables=tuple(shifted_tables(tables, -start)),
    )


def _cut_table(table: Table, text: str, end: int) -> Table | None:
    if table.end <= end:
        return table
    # A row takes at least one line.
    rows = table.rows()[: -(text.count("\n", end + 1, table.end) + 1)]
    return table._replace(end=end, packed=pack(rows)) if rows else None


def truncate(document: Document, max_chars: int, setting: str) -> Document:
    """At most `max_chars` UTF-16 units of the text, with a warning that names the `setting` behind that limit."""
    if len(document.text) * 2 <= max_chars:
        return document
    units = document.text[: max_chars + 1].encode("utf-16-le", "replace")
    if len(units) <= max_chars * 2:
        return document
    length = len(units[: max_chars * 2].decode("utf-16-le", "ignore"))
    notice = f"The text was truncated at {max_chars:,} characters. To keep more, raise {setting}."
    return cut(document, 0, length).with_cut(notice)


def join(documents: Sequence[Document], separator: str = "\n\n") -> Document:
    """One text, with the first one's metadata, and the links and notices of all."""
    filled = [each for each in documents if each.text]
    starts = accumulate((len(each.text) + len(separator) for each in filled), initial=0)
    placed = list(zip(filled, starts, strict=False))
    notices = [each.notices for each in documents]
    links = {link.url: link for each in documents for link in each.metadata.links}
    return replace(
        documents[0] if documents else Document(""),
        text=separator.join(each.text for each in filled),
        spans=tuple(chain.from_iterable(shifted_spans(each.spans, start) for each, start in placed)),
        tables=tuple(chain.from_iterable(shifted_tables(each.tables, start) for each, start in placed)),
        notices=Notices(
            warnings=tuple(dict.fromkeys(warning for each in notices for warning in each.warnings)),
            uncertainty=tuple(dict.fromkeys(doubt for each in notices for doubt in each.uncertainty)),
            truncated=any(each.truncated for each in notices),
            cut=next((each.cut for each in notices if each.cut), ""),
            unread_pages=tuple(number for each in notices for number in each.unread_pages),
            is_incomplete=any(each.is_incomplete for each in notices),
        ),
    ).with_metadata(links=tuple(links.values())[:MAX_LINKS])


def splice(document: Document, edits: Iterable[Edit]) -> Document:
    """Apply edits that do not overlap. A span inside an edit is dropped, and text inserted at its edge is outside."""
    ordered = sorted(edits, key=lambda edit: edit[:2])
    starts, ends = [edit[0] for edit in ordered], [edit[1] for edit in ordered]
    shifts = list(accumulate((len(new) - (end - start) for start, end, new in ordered), initial=0))
    pieces = (document.text[at:start] + new for at, (start, _, new) in zip([0, *ends], ordered, strict=False))

    def new_start(at: int) -> int:
        done = bisect_right(ends, at)
        return min([at, *starts[done : done + 1]]) + shifts[done]

    def new_end(at: int) -> int:
        done = bisect_left(starts, at)
        return max([at, *ends[done - 1 : done]]) + shifts[done]

    def stays(start: int, end: int) -> bool:
        last = bisect_right(starts, start) - 1
        return start == end or last < 0 or end > ends[last]

    spans = (
        Span(kind, (at := new_start(start)), max(at, new_end(end)), value, label_end and new_end(label_end), title)
        for kind, start, end, value, label_end, title in document.spans
        if stays(start, end)
    )
    tables = (table for table in document.tables if stays(table.start, table.end))
    return replace(
        document,
        text="".join(pieces) + document.text[ends[-1] if ends else 0 :],
        spans=tuple(spans),
        tables=tuple(table._replace(start=new_start(table.start), end=new_end(table.end)) for table in tables),
    )


def pages(document: Document) -> dict[int, Document]:
    """Each page with its marker, and without the document's metadata and notices."""
    markers = document.spans_of("page")
    bare = Document(document.text, document.spans, document.tables)
    ranges = pairwise([*(marker.start for marker in markers), len(document.text)])
    return {
        int(marker.value): cut(bare, start, start + len(document.text[start:end].rstrip("\n")))
        for marker, (start, end) in zip(markers, ranges, strict=True)
    }


def demote_headings(document: Document, levels: int = 1) -> Document:
    edits: list[Edit] = []
    spans = []
    for span in document.spans:
        if span.kind == "heading":
            level, source = min(int(span.value) + levels, 6), document.text[span.start : span.end]
            if source.lstrip().startswith("#"):
                at = span.start + source.index("#") + 1
                edits.append((at, at, "#" * (level - int(span.value))))
            else:
                # An underlined heading has only two levels. Its first letter stays in the span, to keep that whole.
                words = one_line(source.rstrip().rstrip("=-"))
                edits += [(span.start, span.start + 1, f"{'#' * level} "), (span.start + 1, span.end, words)]
            span = span._replace(value=level)
        spans.append(span)
    return splice(replace(document, spans=tuple(spans)), edits)


def masked(document: Document, mask: Callable[[str], str]) -> Document:
    """The text, the spans and the cells through `mask`, which keeps a text's length."""
    spans = (
        span._replace(value=mask(span.value) if isinstance(span.value, str) else span.value, title=mask(span.title))
        for span in document.spans
    )
    tables = (
        table._replace(
            packed=pack([_masked_cell(cell, mask) for cell in row] for row in table.rows()),
            caption=mask(table.caption),
            sheet=mask(table.sheet),
        )
        for table in document.tables
    )
    return replace(document, text=mask(document.text), spans=tuple(spans), tables=tuple(tables))


def _masked_cell(cell: Cell, mask: Callable[[str], str]) -> Cell:
    text = mask(cell.text)
    value = "" if cell.value is None else str(cell.value)
    is_clean = mask(value) == value and text == cell.text
    return cell if is_clean else Cell(text, None, cell.merged)
