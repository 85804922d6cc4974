"""Chooses a page's lists among its repeated elements: those that each describe one thing. Headings name them."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, pairwise
from statistics import fmean

from turbohtml import Element, Text

from portside.convert.html.dom import HEADINGS, attr, is_longer, outermost, size, words
from portside.convert.html.write.links import IMAGE_FILE
from portside.data.records.parts import PRICE, Record, read_record, signature
from portside.data.records.repeats import MIN_RECORDS, SAMPLE, Content, Template, with_companions

MAX_LISTS = 8
# A list is a mere wrapper, such as a row of cards, if a finer list holds this share of its text.
WRAPPER_SHARE = 0.6
# A page is mainly a list that holds this share of its text. Many cards with pictures or prices need less.
MAIN_SHARE, MAIN_SHARE_OF_CARDS, MANY_CARDS = 0.4, 0.12, 6
# A table keeps the default unless the list is larger than it, and holds this share.
CLEAR_SHARE, CLEAR_SHARE_OF_CARDS = 2 / 3, 0.4
# A list with less is a source only if the page is mainly it. A link of a few words has about 0.25.
MIN_QUALITY = 0.4
# What follows a section with this share of the records, under other headings, is not part of its list.
DOMINANT_SHARE = 0.7
# Without a linked title, more running text than this is a section of prose.
MAX_PROSE_CHARS = 300
_MAX_INTRO_CHARS, _SENTENCE_CHARS, _TITLE_CHARS = 400, 40, 120

_LINK = "a[href]:not([href^='#'], [href^='javascript:']), a[href^='#/'], a[href^='#!']"
_CONTROLS = "label, button, select, nav, [role=button], [role=navigation], [role=toolbar], .pagination, .pager"
_ASIDE_HEADING = re.compile(
    r"related|recommend|similar|also (?:like|bought|viewed)|recently viewed|you m(?:ay|ight)|sponsored"
    r"|most (?:read|pop)|frequently asked|faq|\d comments|^comments",
    re.IGNORECASE,
)

# A record's elements. Most have one, but a `dt` has its `dd`.
_Elements = list[Element]


@dataclass
class RecordList:
    name: str
    records: list[Record]
    template: Template
    # How many characters it shows.
    size: int
    # Whether it stands beside the page's content, as suggestions do.
    is_aside: bool = False
    # Whether the page is mainly this list.
    is_main: bool = False


class _Candidate:
    def __init__(self, members: list[Element], template: Template) -> None:
        self.records, self.template = with_companions(members), template
        self.size = _size(self.records)
        sample = self.records[:: len(self.records) // SAMPLE + 1]
        targets = [{attr(link, "href") for link in _own_links(record)} for record in sample]
        uses = Counter(target for each in targets for target in each)
        qualities = [
            _quality(record, has_link=any(uses[target] <= max(len(sample) / 2, 1) for target in own))
            for record, own in zip(sample, targets, strict=True)
        ]
        is_list = 3 * qualities.count(0) <= len(qualities) and not _frames_table(sample)
        self.quality = fmean(qualities) if is_list else 0
        variety = len({" ".join(map(words, record)) for record in sample})
        # A few rich cards outweigh many bare links.
        self.score = self.quality * (len(self.records) * variety / len(sample)) ** 0.6 * (variety >= MIN_RECORDS)

    @cached_property
    def inside(self) -> set[Element]:
        return {inner for record in self.records for part in record for inner in (part, *part.iter_elements())}

    def holds(self, other: "_Candidate") -> list[_Elements]:
        return [record for record in other.records if record[0] in self.inside]

    def overlaps(self, other: "_Candidate") -> bool:
        return 3 * len(self.holds(other)) > len(other.records) or 3 * len(other.holds(self)) > len(self.records)

    def wraps(self, other: "_Candidate") -> bool:
        held = self.holds(other) if 2 * other.score >= self.score else []
        return len(held) >= 1.5 * len(self.records) and _size(held) >= WRAPPER_SHARE * self.size

    def add_variants(self, content: Content) -> None:
        """Adds cards of another shape, such as a featured one, which have the same kind of linked title."""
        titles = (record[0].select_one(f"{HEADINGS}, a [class*=title i]") for record in self.records)
        kinds = Counter(signature(title) for title in titles if title and _own_links([title]))
        kind, count = max(kinds.items(), key=lambda each: each[1], default=("", 0))
        if "." not in kind or 2 * count < len(self.records):
            return
        limit = 3 * max(_size([record]) for record in self.records)
        holders = Counter(ancestor for title in content.by_signature[kind] for ancestor in title.ancestors)
        for title in content.by_signature[kind]:
            if title not in self.inside and _own_links([title]):
                around = (each for each in title.ancestors if holders[each] == 1 and isinstance(each, Element))
                card = [title, *(each for each in around if not is_longer(each, limit))][-1]
                if card in content.positions and self.inside.isdisjoint(inside := [card, *card.iter_elements()]):
                    self.records.append([card])
                    self.inside.update(inside)
        self.records.sort(key=lambda record: content.positions.get(record[0], 0))


def find_lists(body: Element, base_url: str, known: Template | None = None) -> list[RecordList]:
    """The best comes first. `known` is the template of an earlier page's best list."""
    content = Content(body)
    candidates = (_Candidate(members, content.template(members)) for members in content.groups())
    best = sorted((each for each in candidates if each.score), key=lambda each: -each.score)[: 4 * MAX_LISTS]
    chosen: list[_Candidate] = []
    if known and (members := content.members_of(known)):
        chosen.append(_Candidate(members, known))
        chosen[0].add_variants(content)
    for candidate in best:
        if not (any(map(candidate.overlaps, chosen)) or any(map(candidate.wraps, best))):
            candidate.add_variants(content)
            chosen.append(candidate)
    is_large = MAIN_SHARE * content.size
    chosen = [each for each in chosen if each.quality >= MIN_QUALITY or each.size >= is_large or each.template is known]
    in_records = set[Element]().union(*(each.inside for each in chosen))
    headings = [each for each in body.select(HEADINGS) if each in content.positions and each not in in_records]
    headings = list(filter(words, headings))
    lists = [each for candidate in chosen[:MAX_LISTS] for each in _by_heading(candidate, headings, content, base_url)]
    lists.sort(key=lambda each: each.is_aside)
    for first in lists[:1]:
        own = next(each for each in chosen if each.template is first.template)
        first.is_main = _is_main(first, content.size, _largest_table(content, own))
    return lists


def _is_main(found: RecordList, page_size: int, table_size: int) -> bool:
    cards = [record for record in found.records if record.links and (record.image or record.price)]
    are_cards = not found.is_aside and len(cards) >= max(MANY_CARDS, 0.6 * len(found.records))
    if not table_size:
        return found.size >= (MAIN_SHARE_OF_CARDS if are_cards else MAIN_SHARE) * page_size
    # An article's sections may have pictures and prices too.
    are_short = found.size <= MAX_PROSE_CHARS * len(found.records)
    share = CLEAR_SHARE_OF_CARDS if are_cards and are_short else CLEAR_SHARE
    return not found.is_aside and found.size >= max(share * page_size, table_size)


def _largest_table(content: Content, beside: _Candidate) -> int:
    """Its size. A table in a record, around the records or in the page's boilerplate does not count."""
    around = {ancestor for record in beside.records for ancestor in record[0].ancestors}
    tables = (each for each in content.body.select("table") if each in content.positions and each not in around)
    return max((size(each) for each in tables if each not in beside.inside and each.select("tr")[1:]), default=0)


def _frames_table(records: list[_Elements]) -> bool:
    """Whether they are the layout around a table: only some of them hold one, and tables are most of their text."""
    sizes = [_size_in(record, "table") for record in records]
    return any(sizes) and not all(sizes) and 2 * sum(sizes) > _size(records)


def _by_heading(candidate: _Candidate, headings: list[Element], content: Content, base_url: str) -> list[RecordList]:
    """One list for each heading above its records. If several are the page's own, the list of them all comes first."""
    sections: dict[Element | None, list[_Elements]] = defaultdict(list)
    places = [content.positions[each] for each in headings]
    for at, run in groupby(candidate.records, lambda record: bisect(places, content.positions.get(record[0], 0))):
        records = list(run)
        above = (each for each in reversed(headings[max(at - 100, 0) : at]) if _heads(each, records[0][0]))
        sections[next(above, None)] += records
    lists: list[RecordList] = []
    dominant = None
    for heading, records in sections.items():
        name = words(heading)[:200] if heading else ""
        is_suggested = heading is not None and heading.tag != "h1" and bool(_ASIDE_HEADING.search(name))
        # A heading among the cards of one grid is only a banner.
        is_aside = is_suggested or (dominant is not None and records[0][0].parent != dominant.parent)
        if len(records) >= DOMINANT_SHARE * len(candidate.records):
            dominant, is_aside = records[-1][0], is_suggested and len(sections) == 1
        read = [read_record(record, base_url) for record in records]
        lists.append(RecordList(name, read, candidate.template, _size(records), is_aside))
    own = [each for each in lists if not each.is_aside]
    if len(own) > 1:
        title = next((words(each)[:200] for each in headings if each.tag == "h1"), "")
        read = [record._replace(section=each.name) for each in own for record in each.records]
        lists.append(RecordList(title, read, candidate.template, sum(each.size for each in own)))
    lists.sort(key=lambda each: (each.is_aside, -len(each.records)))
    return [each for each in lists if each is lists[0] or len(each.records) > 1]


def _heads(heading: Element, record: Element) -> bool:
    """Whether the heading is about what follows it, and is not the title of a box or a card of its own."""
    shared = set(record.ancestors)
    box = [heading, *(each for each in heading.ancestors if each not in shared)][-1]
    is_own_box = is_longer(box, size(heading) + _MAX_INTRO_CHARS) or box.select_one("img, a ~ a, li + li")
    return heading.tag == "h1" or not is_own_box


def _quality(record: _Elements, *, has_link: bool) -> float:
    """How much it looks like the description of one thing. Zero for prose, controls and a row of plain cells."""
    texts = [text for part in record for text in part.stripped_strings]
    length = sum(map(len, texts))

    def count(selector: str) -> int:
        return sum(len(part.select(selector)) + part.matches(selector) for part in record)

    headings, has_image = count(HEADINGS), bool(count("img"))
    has_price = any(len(text) < 40 and PRICE.search(text) for text in [*texts, *map("".join, pairwise(texts))])
    has_fields = len(texts) > 1 and (has_price or count("[class], [itemprop], time, dt") > 2)
    is_paragraph = record[0].tag == "p" and not (attr(record[0], "class") and has_link)
    is_plain_row = record[0].tag == "tr" and len(texts) <= count("td") + 1 and not has_image
    has_subject = has_link or has_price or has_image or headings
    if (
        is_paragraph
        or is_plain_row
        or count("table th")
        or not (has_link or (has_fields and _prose_size(record) < MAX_PROSE_CHARS))
        or (not has_subject and 2 * _size_in(record, _CONTROLS) > _size([record]))
    ):
        return 0
    signs = 1 + bool(headings) + 0.7 * has_image + 1.5 * has_price + 0.5 * bool(count("time, article, [itemscope]"))
    detail = min(length, 120) / 120 * min(len(texts) + 1, 4) / 4
    return signs * (0.1 + detail) * (1 if has_link else 0.3) * (0.3 if headings > 3 or length > 3000 else 1)


def _own_links(record: _Elements) -> list[Element]:
    """The links that may stand for the record, unlike one in a sentence, or far down in a long text."""
    links = [*filter(None, [record[0].closest(_LINK)]), *(link for part in record for link in part.select(_LINK))]
    links = [link for link in links if not _is_in_sentence(link) and not IMAGE_FILE.search(attr(link, "href"))]
    if _prose_size(record) < MAX_PROSE_CHARS:
        return links
    start = " ".join(map(words, record))[:_TITLE_CHARS]
    titles = (link for link in links if words(link)[:_SENTENCE_CHARS] in start or link.closest(HEADINGS))
    return [link for link in titles if len(words(link)) > 3 or link.select_one("img")]


def _prose_size(record: _Elements) -> int:
    return sum(len(text) for part in record for text in part.stripped_strings if len(text) > _SENTENCE_CHARS)


def _is_in_sentence(link: Element) -> bool:
    """Whether running text leads up to it."""
    return (
        sum(len(each.data.strip()) for each in islice(link.previous_siblings, 6) if isinstance(each, Text))
        > _SENTENCE_CHARS / 2
    )


def _size_in(record: _Elements, selector: str) -> int:
    return sum(size(each) for part in record for each in outermost(part, selector))


def _size(records: list[_Elements]) -> int:
    return sum(size(part) for record in records for part in record)
