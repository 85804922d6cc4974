"""A text's index for queries: a few flat arrays, so that it crosses from a worker to the server at once."""

import re
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portside.document.blocks import Block, Kind
from portside.document.inline import link_targets
from portside.document.model import Document
from portside.reading.outline import Heading, find_headings
from portside.reading.records import blocks_with_records
from portside.reading.terms import analyze, split_words
from portside.reading.titles import name_keys
from portside.reading.units import split_block
from portside.reading.view import masked

Ints = NDArray[np.signedinteger[Any]]

# A block longer than this, such as a log or a long table, is scored as several paragraphs.
_MAX_PARAGRAPH = 2000
_ONLY_A_LINK = re.compile(r"[^\[a-zA-Z]{0,20}\[[^\0]*+\0++\W*+")
_COLUMNS = 8


class Strings:
    """Many strings held as one."""

    def __init__(self, strings: Sequence[str]) -> None:
        self._joined = "".join(strings)
        self._bounds = _bounds([len(string) for string in strings])
        self.nbytes = sys.getsizeof(self._joined) + self._bounds.nbytes

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, at: int) -> str:
        return self._joined[self._bounds[at] : self._bounds[at + 1]]


@dataclass(frozen=True, eq=False)
class Index:
    # One value a unit. `sections` is the innermost heading that it is under, and that and `pages` are -1 for none.
    starts: Ints
    ends: Ints
    kinds: Ints
    blocks: Ints
    paragraphs: Ints
    sections: Ints
    pages: Ints
    # The units that are a link and little else, as in a table of contents.
    link_units: Ints
    # Words are numbered through the text, and unit `u` holds those from `word_bounds[u]` to `word_bounds[u + 1]`.
    word_bounds: Ints
    # One value a heading: its title, its own unit, the unit after its last subsection, and the heading above it.
    titles: Strings
    heading_units: Ints
    heading_ends: Ints
    parents: Ints
    is_entry: NDArray[np.bool_]
    # The sorted names that headings have in code, in lower case, and the heading of each.
    names: Strings
    name_headings: Ints
    # The sorted terms. Term `t` is at the words `postings[posting_bounds[t] : posting_bounds[t + 1]]`.
    terms: Strings
    posting_bounds: Ints
    postings: Ints

    @property
    def weight(self) -> int:
        """Roughly its memory, in bytes."""
        return sum(column.nbytes + 128 for column in vars(self).values())

    def places(self, term: str) -> Ints:
        """The numbers of the words that are this term, in order."""
        return self._places_between(term, term + "\0")

    def places_of_prefix(self, prefix: str) -> Ints:
        return np.sort(self._places_between(prefix, prefix + chr(sys.maxunicode)))

    def headings_named(self, name: str) -> Ints:
        return self.name_headings[bisect_left(self.names, name) : bisect_right(self.names, name)]

    def units_with_numbers(self) -> Ints:
        return self.units_of(self._places_between("0", chr(ord("9") + 1)))

    def units_of(self, places: Ints) -> Ints:
        return self.word_bounds.searchsorted(places, "right") - 1

    def _places_between(self, low: str, high: str) -> Ints:
        first, last = (self.posting_bounds[bisect_left(self.terms, term)] for term in (low, high))
        return self.postings[first:last]


def build_index(document: Document) -> Index:
    blocks = blocks_with_records(document)
    return index_blocks(document, blocks, find_headings(document, blocks))


def index_blocks(document: Document, blocks: Sequence[Block], headings: Sequence[Heading]) -> Index:
    """`headings` has one for each heading block."""
    text = masked(document.text, link_targets(document), "\0")
    parents = _parents(headings)
    vocabulary: defaultdict[str, int] = defaultdict(count().__next__)
    words, rows, link_units = array("i"), array("i"), array("i")
    page = section = latest_heading = paragraph = -1
    for number, block in enumerate(blocks):
        if block.kind is Kind.MARKER:
            page = block.number
        if block.kind is Kind.HEADING:
            section = latest_heading = latest_heading + 1
        while section >= 0 and headings[section].end <= block.start:
            section = parents[section]
        kind = Kind.TABLE if block.kind is Kind.RECORDS else block.kind
        source = text[block.start : block.end]
        paragraph_end = 0
        for start, end in split_block(block, source):
            if start >= paragraph_end:
                paragraph, paragraph_end = paragraph + 1, start + _MAX_PARAGRAPH
            if _ONLY_A_LINK.fullmatch(source, start, end):
                link_units.append(len(rows) // _COLUMNS)
            words.extend(map(vocabulary.__getitem__, split_words(source[start:end])))
            rows.extend((block.start + start, block.start + end, kind, number, paragraph, section, page))
            rows.append(len(words))
    columns = np.array(rows).reshape(-1, _COLUMNS).T.copy()
    starts, ends, kinds, block_numbers, paragraphs, sections, pages, word_ends = columns
    terms, posting_bounds, postings, word_places = _invert(list(vocabulary), np.array(words))
    names = sorted({(key, at) for at, heading in enumerate(headings) for key in name_keys(heading.title)})
    return Index(
        starts=starts,
        ends=ends,
        kinds=kinds,
        blocks=block_numbers,
        paragraphs=paragraphs,
        sections=sections,
        pages=pages,
        link_units=np.array(link_units),
        word_bounds=word_places[np.append(0, word_ends)],
        titles=Strings([heading.title for heading in headings]),
        heading_units=np.flatnonzero(kinds == Kind.HEADING),
        heading_ends=starts.searchsorted([heading.end for heading in headings]),
        parents=np.array(parents, np.int32),
        is_entry=np.array([heading.is_entry for heading in headings], bool),
        names=Strings([name for name, _ in names]),
        name_headings=np.array([heading for _, heading in names], np.int32),
        terms=terms,
        posting_bounds=posting_bounds,
        postings=postings,
    )


def _bounds(sizes: Sequence[int] | Ints) -> Ints:
    return np.append(0, np.cumsum(sizes)).astype(np.int32)


def _parents(headings: Sequence[Heading]) -> list[int]:
    parents: list[int] = []
    for number, heading in enumerate(headings):
        parent = number - 1
        while parent >= 0 and headings[parent].end <= heading.start:
            parent = parents[parent]
        parents.append(parent)
    return parents


def _invert(vocabulary: Sequence[str], words: Ints) -> tuple[Strings, Ints, Ints, Ints]:
    """Each distinct word is analysed once; NumPy then spreads its terms over the places where it stands.

    An identifier takes one place for each of its parts, and its whole name shares the place of the first.
    """
    analysed = list(map(analyze, vocabulary))
    terms = sorted(set(chain.from_iterable(analysed)))
    numbers = dict(zip(terms, count()))
    term_numbers = np.fromiter(map(numbers.__getitem__, chain.from_iterable(analysed)), np.int32)
    sizes = np.fromiter(map(len, analysed), np.int32)
    counts = sizes[words]
    word_places = _bounds(np.maximum(counts - 1, 1))
    nth = np.arange(counts.sum(), dtype=np.int32) - np.repeat(_bounds(counts)[:-1], counts)
    found = term_numbers[np.repeat(_bounds(sizes)[words], counts) + nth]
    places = np.repeat(word_places[:-1], counts) + np.maximum(nth - 1, 0)
    # One sort of (term, place) packed into 64 bits is several times quicker than a stable argsort.
    packed = found.astype(np.int64) << 32 | places
    packed.sort()
    return Strings(terms), _bounds(np.bincount(found, minlength=len(terms))), packed.astype(np.int32), word_places
