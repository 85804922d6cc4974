"""The numbers that the model sees for each block. Changing any of them needs `python -m bench.train`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from portside.convert.html.main_content.arrays import Array, following, group_total, indices, preceding, running_total
from portside.convert.html.main_content.blocks import SENTENCE_ENDS
from portside.convert.html.main_content.layout import Layout
from portside.convert.html.main_content.words import Lexicon

TAG_KINDS = (("p",), ("li",), ("td", "th"), ("h1",), ("h2",), ("h3", "h4"), ("div",), ("button", "label"), ("dt", "dd"))
EMPHASES = (("b", "strong"), ("i", "em"), ("code",))
LANDMARKS = (("main",), ("article",), ("section",), ("form",), ("table",), ("ul", "ol"), ("blockquote",))
NEIGHBOURS = 6
FEATURE_COUNT = 238
# Shares of the page's prose, by which an element is a large part of it, a minor one, a major one, or a mere wrapper.
LARGE_SHARE, MINOR_SHARE, MAJOR_SHARE, WRAPPER_SHARE = 0.25, 0.35, 0.6, 0.9

# Each is one number for all blocks, one column, or several at once.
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
        blocks, place = layout.blocks, layout.position

        # Containers of each block. The first three skip wrappers that add no text.
        branching = blocks.nearest(
            np.bincount(blocks.parent, layout.length[blocks.parent] > layout.length, len(blocks.parent)) > 0
        )
        inner = branching[blocks.owner]
        middle = branching[blocks.parent[inner]]
        outer = branching[blocks.parent[middle]]
        item = blocks.around((layout.group_size > 2) & (layout.length > 1))
        is_minor = layout.prose_share < MINOR_SHARE
        self.part = np.where(is_minor[blocks.owner], blocks.around(~is_minor[blocks.parent]), blocks.owner)
        large = blocks.around(layout.prose_share > LARGE_SHARE)
        self.containers = np.array([inner, middle, self.part, item, outer, large])

        # Runs of blocks to take means over: the containers, the section, and the neighbours on each side.
        self._starts = np.array(
            [
                *blocks.first[self.containers],
                layout.section_start,
                np.maximum(place - NEIGHBOURS, 0),
                place + 1,
            ]
        )
        self._ends = np.array(
            [
                *blocks.end[self.containers],
                layout.section_end,
                place,
                np.minimum(place + NEIGHBOURS + 1, len(place)),
            ]
        )
        self._wordless = [*self._own(), *self._position(), *self._ancestors(), *self._repetition(), *self._page()]

    def matrix(self, lexicons: Lexicons) -> Array:
        """One row for each block."""
        columns = [*self._wordless, *self._names(lexicons), *self._words(lexicons)]
        stacked, at = np.empty((FEATURE_COUNT, len(self.blocks)), dtype=np.float32), 0
        for column in columns:
            if type(column) is np.ndarray and column.ndim == 2:
                stacked[at : (at := at + len(column))] = column
            else:
                stacked[at] = column
                at += 1
        return stacked[:at].T

    def _means(self, weights: Array, *measures: Array) -> Array:
        """Several columns: each measure's mean over each run of blocks."""
        totals = np.zeros((len(measures) + 1, len(weights) + 1))
        totals[0, 1:], totals[1:, 1:] = 1, measures
        totals[:, 1:] *= weights
        totals = np.add.accumulate(totals, axis=1)
        sums = totals.take(self._ends, axis=1) - totals.take(self._starts, axis=1)
        means: Array = sums[1:] / np.maximum(sums[0], 1)
        return means.reshape(-1, len(weights))

    def _own(self) -> Columns:
        layout, blocks, size = self.layout, self.blocks, self.blocks.size
        ends_sentence = np.array([text.rstrip('"”’)」』')[-1:] in SENTENCE_ENDS for text in blocks.texts])
        for values in (size, layout.link, layout.is_heading, ends_sentence):
            yield from (values, preceding(values), following(values))
        yield np.array(list(blocks.counts.values())) / size
        yield np.array([text.endswith(("...", "…", "…]", "...]")) for text in blocks.texts])
        yield blocks.cuts[1:] - blocks.cuts[:-1]
        yield from (blocks.share_within(blocks.tagged(*tags)) if blocks.has(*tags) else 0 for tags in EMPHASES)
        yield np.array([blocks.tagged(*tags) for tags in TAG_KINDS]).take(layout.box, axis=1)
        yield self._means(size, layout.link, layout.prose / size)
        is_control = blocks.within(blocks.tagged("button", "label"))
        yield self._means(np.ones(len(blocks)), size, layout.is_heading, ends_sentence, self._images(), is_control)

    def _images(self) -> Array:
        """How many images stand next to each block."""
        blocks = self.blocks
        found = [at for element, *at in blocks.textless if next(element.iter_elements("img", True), None)]
        parent, piece = np.array(found, dtype=int).reshape(-1, 2).T
        beside = np.minimum(blocks.piece_block.take(piece, mode="clip"), blocks.end[parent] - 1)
        return np.bincount(beside, minlength=len(blocks))

    def _position(self) -> Columns:
        layout, blocks, place = self.layout, self.blocks, self.layout.position
        prose, links = running_total(layout.prose), running_total(layout.link * blocks.size)
        depth = layout.depth[layout.box]
        yield from (place / len(place), prose[:-1] / prose[-1], prose[:-1], prose[-1] - prose[1:])
        yield depth - depth @ layout.prose / prose[-1]
        yield from (place - layout.section_start, layout.section_end - layout.section_start)

        title = layout.title_at
        yield from (place == title, place - title, prose[:-1] - prose[title], links[:-1] - links[title])
        shared = layout.common_ancestor(title, title + 1)
        yield from (layout.prose_share[shared], depth - layout.depth[shared])

        # The element whose own children hold the most prose.
        direct = np.bincount(blocks.parent[layout.box], layout.prose) / prose[-1]
        densest = direct.argmax()
        shared = layout.common_ancestor(blocks.first[densest], blocks.end[densest])
        yield from (direct[blocks.parent[layout.box]], layout.prose_share[densest])
        yield layout.prose_share[shared] - layout.prose_share[densest]
        yield from (depth - layout.depth[shared], layout.depth[densest] - layout.depth[shared])

    def _ancestors(self) -> Columns:
        layout, blocks = self.layout, self.blocks
        # How much of the page the closest element of each kind holds: a "sidebar" around it all is no sidebar.
        kinds = np.array([blocks.tagged(*tags) for tags in LANDMARKS]).T
        flags = np.concatenate([kinds, layout.each_role()], axis=1)
        shares = np.where(flags, layout.prose_share[:, None].astype(np.float32), np.float32(np.inf))
        closest = blocks.least_around(shares).take(blocks.opener, axis=0).T
        yield np.where(closest < np.inf, closest, -1)
        boxes = self.containers
        progress = (layout.position - blocks.first[boxes]) / layout.length[boxes]
        measures = np.array([layout.prose_share[boxes], layout.length[boxes], layout.group_size[boxes], progress])
        yield measures.transpose(1, 0, 2).reshape(-1, len(blocks))

    def _repetition(self) -> Columns:
        layout, blocks, path = self.layout, self.blocks, self.layout.path
        copies = group_total(layout.text_number)
        yield from (copies, layout.is_copy, self._means(blocks.size, copies > 1))
        yield from (
            layout.group_size[layout.box],
            blocks.inherited(layout.group_size * (layout.length > 1))[blocks.owner],
        )
        count, prose = group_total(path), group_total(path, layout.prose) / layout.all_prose
        yield from (count, prose, prose.max(), prose / prose.max())
        yield from (group_total(path, blocks.size) / count, group_total(path, layout.link) / count)
        main_run = indices(path == path[prose.argmax()])
        yield from (layout.position - main_run[0], layout.position - main_run[-1])

    def _page(self) -> Columns:
        """Signs of the kind of page: an article, a thread, a listing or a product."""
        layout, blocks, size = self.layout, self.blocks, self.blocks.size
        total, is_part = layout.text_size[0], layout.prose_share < WRAPPER_SHARE
        yield from (len(blocks), layout.path.max(), layout.title_match, layout.all_prose)
        yield from (layout.all_prose / total, layout.link @ size / total)
        yield from (np.count_nonzero(blocks.counts["currency"]) / len(blocks), blocks.tags.count("article"))
        for role in ("comment", "post", "product", "article", "card"):
            yield size @ blocks.within(layout.with_role(role) & is_part) / total if layout.has(role) else 0
        for tag in ("main", "article"):
            yield layout.prose @ blocks.within(blocks.tagged(tag)) / layout.all_prose if blocks.has(tag) else 0

    def _names(self, lexicons: Lexicons) -> Columns:
        layout, blocks = self.layout, self.blocks
        scores = lexicons.names.score(layout.name_words)[layout.name]
        scores[0] = 0
        yield from (scores[box] for box in (blocks.owner, blocks.opener, blocks.parent[blocks.owner], self.containers))
        for values in (scores, scores * (layout.prose_share < MAJOR_SHARE)):
            for combine in (np.minimum, np.maximum, np.add):
                combined = blocks.inherited(values, combine)[blocks.owner]
                yield from (combined, combined - combined @ layout.prose / layout.all_prose)

    def _words(self, lexicons: Lexicons) -> Columns:
        layout, blocks = self.layout, self.blocks
        own, opening = lexicons.texts.score(layout.text_words), lexicons.openers.score(layout.text_words)
        yield from (own, preceding(own), following(own), self._means(np.sqrt(blocks.size), own))
        yield opening[self._starts[:3]]
        headings = opening * layout.is_heading
        yield headings[layout.section_start]
        # After "Related posts" or "Leave a reply", the content seldom resumes.
        yield np.minimum.accumulate(headings * (layout.position > layout.title_at))
