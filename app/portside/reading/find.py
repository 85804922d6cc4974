"""`find`: how often a text has some words, and the passages around the first of them."""

from collections.abc import Sequence

from portside.call.call import Call
from portside.document.blocks import Kind
from portside.document.model import Document
from portside.reading import derived
from portside.reading.literal import find_literal
from portside.reading.passage_selector import IndexedText, PassageBudget
from portside.reading.passages import Passage, around, passage_at
from portside.reading.quoting import excerpt_of
from portside.reading.selection import Excerpt, Selection, truncation_warning, warn_of_omitted_match
from portside.reading.view import WHOLE
from portside.store.item import Item

# What is shown on each side of a match that has no sentence around it, or one that is too long.
_MARGIN = 300


async def read_matches(call: Call, item: Item, words: str, asked: Selection, limit: int) -> Excerpt:
    document, start = item.document, item.paged.index_of(asked.offset or 0)
    unlinked = await derived.shown_of(call, item, links=False)
    paged = Document(document.text, tuple(document.spans_of("page")))
    total, spans = await call.workers.run(find_literal, paged, unlinked, words, start)
    found: list[Passage] = []
    shown = WHOLE if asked.links else unlinked
    if spans:
        found = _passages(IndexedText(await derived.index_of(call, item), document.text, shown), spans, limit)
    excerpt = excerpt_of(item, shown, found)
    excerpt.matches = total
    reached = found[-1].end if found else start
    if onward := next((first for first, last in spans[1:] if last > reached), None):
        call_on = asked.next_call(item, find=words, offset=item.paged.offset_of(onward), limit=asked.limit)
        excerpt.hint = f"More matches follow. {call_on}"
    if document.metadata.omitted and (
        omitted := (await call.workers.run(find_literal, Document(document.metadata.omitted), WHOLE, words)).total
    ):
        warn_of_omitted_match(
            excerpt, item, asked, f"{omitted:,} {'more ' * bool(total)}match{'es are' if omitted > 1 else ' is'}"
        )
    if document.notices.truncated:
        excerpt.warnings.append(truncation_warning(item))
    return excerpt


def _passages(source: IndexedText, spans: Sequence[tuple[int, int]], limit: int) -> list[Passage]:
    """Around as many of the matches as fit, with none skipped."""
    index, budget = source.units, PassageBudget(source, limit)
    taken: list[range] = []
    for start, end in spans:
        units = range(index.ends.searchsorted(start, "right"), index.starts.searchsorted(end))
        is_row = units and index.kinds[units[0]] == Kind.TABLE
        if not (
            units
            and (
                (is_row and budget.take(units, source.row(units[0]))) or budget.take(units) or budget.take_first(units)
            )
        ):
            break
        taken.append(units)
    if not taken:
        start, end = spans[0]
        within = (max(start - _MARGIN, 0), min(end + _MARGIN, len(source.text)))
        start, end = around(source, within, spans[0], limit)
        unit = max(int(index.starts.searchsorted(spans[0][0], "right")) - 1, 0)
        return [passage_at(index, unit, start, end) if len(index.starts) else Passage(start, end, (), None)]
    # Room that no match needs goes to what stands next to each.
    for units in taken if len(taken) == len(spans) else ():
        for neighbour in (units.stop, units.start - 1):
            is_beside = 0 <= neighbour < len(index.starts) and index.sections[neighbour] == index.sections[units[0]]
            if is_beside and index.kinds[neighbour] != Kind.TABLE:
                budget.take([neighbour])
    return [passage_at(index, run[0], *source.span(run)) for run in budget.runs()]
