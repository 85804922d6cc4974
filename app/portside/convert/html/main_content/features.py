"""The numbers that the model sees for each block. Changing any of them needs `python -m bench.train`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from portside.convert.html.main_content.arrays import Array, following, group_total, preceding, running_total
from portside.convert.html.main_content.characters import SENTENCE_ENDS
from portside.convert.html.main_content.layout import Layout
from portside.convert.html.main_content.words import ROLES, Lexicon

TAG_KINDS = (("p",), ("li",), ("td", "th"), ("h1",), ("h2",), ("h3", "h4"), ("div",), ("button", "label"), ("dt", "dd"))
LANDMARKS = (("main",), ("article",), ("section",), ("form",), ("table",), ("ul", "ol"), ("blockquote",))
NEIGHBOURS = 6
# Shares of the page's prose, by which an element is a large part of it, a minor one, a major one, or a mere wrapper.
LARGE_SHARE, MINOR_SHARE, MAJOR_SHARE, WRAPPER_SHARE = 0.25, 0.35, 0.6, 0.9

Columns = Iterator[Array | float]


class Lexicons(NamedTuple):
    """What words say about being main content."""

    # In an element's name, of that element.
    names: Lexicon
    # In a block, of that block.
    texts: Lexicon
    # In a heading or a label, of the blocks after it.
    openers: Lexicon


class Features:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.blocks = layout, layout.blocks
        blocks, place = layout.blocks, layout.place

        # Containers of each block. The first three skip wrappers that add no text.
        branching = blocks.nearest(
            np.bincount(blocks.parent, layout.length[blocks.parent] > layout.length, len(blocks.parent)) > 0
        )
        inner = branching[blocks.owner]
        middle = branching[blocks.parent[inner]]
        outer = branching[blocks.parent[middle]]
        item = blocks.around((layout.twins > 2) & (layout.length > 1))
        is_minor = layout.prose_share < MINOR_SHARE
        self.part = np.where(is_minor[blocks.owner], blocks.around(~is_minor[blocks.parent]), blocks.owner)
        self.containers = (inner, middle, self.part, item, outer, blocks.around(layout.prose_share > LARGE_SHARE))

        # Runs of blocks to take means over: the containers, the section, and the neighbours on each side.
        self._starts = np.array(
            [
                *(blocks.first[box] for box in self.containers),
                layout.section_start,
                (place - NEIGHBOURS).clip(0),
                place + 1,
            ]
        )
        self._ends = np.array(
            [
                *(blocks.end[box] for box in self.containers),
                layout.section_end,
                place,
                (place + NEIGHBOURS + 1).clip(max=len(place)),
            ]
        )
        self._wordless = self._stack(self._own(), self._position(), self._ancestors(), self._repetition(), self._page())

    def matrix(self, lexicons: Lexicons) -> Array:
        """One row for each block."""
        return np.vstack([self._wordless, self._stack(self._names(lexicons), self._words(lexicons))]).T

    def _stack(self, *groups: Columns) -> Array:
        columns = [column for group in groups for column in group]
        stacked = np.empty((len(columns), len(self.blocks)), dtype=np.float32)
        for at, column in enumerate(columns):
            stacked[at] = column
        return stacked

    def _means(self, weights: Array, *measures: Array) -> Columns:
        totals, *sums = (
            total.take(self._ends) - total.take(self._starts)
            for total in map(running_total, (weights, *(values * weights for values in measures)))
        )
        yield from np.concatenate(sums / np.maximum(totals, 1))

    def _own(self) -> Columns:
        layout, blocks, size = self.layout, self.blocks, self.blocks.size
        ends_sentence = np.array([text.rstrip('"”’)」』')[-1:] in SENTENCE_ENDS for text in blocks.texts])
        for values in (size, layout.link, layout.is_heading, ends_sentence):
            yield from (values, preceding(values), following(values))
        yield from (count / size for count in blocks.counts.values())
        yield np.array([text.endswith(("...", "…", "…]", "...]")) for text in blocks.texts])
        yield np.diff(blocks.cuts)
        yield from (blocks.share_within(blocks.tagged(*tags)) for tags in (("b", "strong"), ("i", "em"), ("code",)))
        yield from (blocks.tagged(*tags)[layout.box] for tags in TAG_KINDS)
        yield from self._means(size, layout.link, layout.prose / size)
        is_control = blocks.within(blocks.tagged("button", "label"))
        yield from self._means(np.ones(len(blocks)), size, layout.is_heading, ends_sentence, self._images(), is_control)

    def _images(self) -> Array:
        """How many images stand next to each block."""
        blocks = self.blocks
        found = [at for element, *at in blocks.textless if next(element.iter_elements("img", True), None)]
        parent, piece = np.array(found, dtype=int).reshape(-1, 2).T
        beside = np.minimum(blocks.piece_block.take(piece, mode="clip"), blocks.end[parent] - 1)
        return np.bincount(beside, minlength=len(blocks))

    def _position(self) -> Columns:
        layout, blocks, place = self.layout, self.blocks, self.layout.place
        prose, links = running_total(layout.prose), running_total(layout.link * blocks.size)
        depth = layout.depth[layout.box]
        yield from (place / len(place), prose[:-1] / prose[-1], prose[:-1], prose[-1] - prose[1:])
        yield depth - np.average(depth, weights=layout.prose)
        yield from (place - layout.section_start, layout.section_end - layout.section_start)

        title = layout.title_at
        yield from (place == title, place - title, prose[:-1] - prose[title], links[:-1] - links[title])
        shared = layout.joining(title, title + 1)
        yield from (layout.prose_share[shared], depth - layout.depth[shared])

        # The element whose own children hold the most prose.
        direct = np.bincount(blocks.parent[layout.box], layout.prose) / prose[-1]
        densest = direct.argmax()
        shared = layout.joining(blocks.first[densest], blocks.end[densest])
        yield from (direct[blocks.parent[layout.box]], layout.prose_share[densest])
        yield layout.prose_share[shared] - layout.prose_share[densest]
        yield from (depth - layout.depth[shared], layout.depth[densest] - layout.depth[shared])

    def _ancestors(self) -> Columns:
        layout, blocks = self.layout, self.blocks
        # How much of the page the closest element of each kind holds: a "sidebar" around it all is no sidebar.
        shares = np.concatenate([[-1], layout.prose_share[1:]])
        for flags in (*(blocks.tagged(*tags) for tags in LANDMARKS), *map(layout.having, ROLES)):
            yield shares[blocks.nearest(flags)[blocks.opener]]
        for box in self.containers:
            yield from (layout.prose_share[box], layout.length[box], layout.twins[box])
            yield (layout.place - blocks.first[box]) / layout.length[box]

    def _repetition(self) -> Columns:
        layout, blocks, path = self.layout, self.blocks, self.layout.path
        copies = group_total(layout.text_number)
        yield from (copies, layout.is_copy, *self._means(blocks.size, copies > 1))
        yield from (layout.twins[layout.box], blocks.inherited(layout.twins * (layout.length > 1))[blocks.owner])
        count, prose = group_total(path), group_total(path, layout.prose) / layout.prose.sum()
        yield from (count, prose, prose.max(), prose / prose.max())
        yield from (group_total(path, blocks.size) / count, group_total(path, layout.link) / count)
        main_run = np.flatnonzero(path == path[prose.argmax()])
        yield from (layout.place - main_run[0], layout.place - main_run[-1])

    def _page(self) -> Columns:
        """Signs of the kind of page: an article, a thread, a listing or a product."""
        layout, blocks, size = self.layout, self.blocks, self.blocks.size
        yield from (len(blocks), layout.path.max(), layout.title_match, layout.prose.sum())
        yield from (layout.prose.sum() / size.sum(), layout.link @ size / size.sum())
        yield from ((blocks.counts["currency"] > 0).mean(), blocks.tagged("article").sum())
        for role in ("comment", "post", "product", "article", "card"):
            yield size @ blocks.within(layout.having(role) & (layout.prose_share < WRAPPER_SHARE)) / size.sum()
        for tag in ("main", "article"):
            yield layout.prose @ blocks.within(blocks.tagged(tag)) / layout.prose.sum()

    def _names(self, lexicons: Lexicons) -> Columns:
        layout, blocks = self.layout, self.blocks
        scores = lexicons.names.score(layout.name_words)[layout.name]
        scores[0] = 0
        yield from (scores[box] for box in (blocks.owner, blocks.opener, blocks.parent[blocks.owner], *self.containers))
        for values in (scores, scores * (layout.prose_share < MAJOR_SHARE)):
            for combine in (np.minimum, np.maximum, np.add):
                combined = blocks.inherited(values, combine)[blocks.owner]
                yield from (combined, combined - combined @ layout.prose / layout.prose.sum())

    def _words(self, lexicons: Lexicons) -> Columns:
        layout, blocks = self.layout, self.blocks
        own, opening = lexicons.texts.score(layout.text_words), lexicons.openers.score(layout.text_words)
        yield from (own, preceding(own), following(own), *self._means(np.sqrt(blocks.size), own))
        yield from (opening[blocks.first[box]] for box in self.containers[:3])
        headings = opening * layout.is_heading
        yield headings[layout.section_start]
        # After "Related posts" or "Leave a reply", the content seldom resumes.
        yield np.minimum.accumulate(headings * (layout.place > layout.title_at))
