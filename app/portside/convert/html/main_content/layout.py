"""What the blocks of a page are: links, prose, headings, repeated parts, and the title."""

import re
from functools import cached_property

import numpy as np

from portside.convert.html.main_content.arrays import (
    Array,
    any_set,
    group_total,
    indices,
    next_flagged,
    numbered,
    preceding,
    ranked,
    running_total,
)
from portside.convert.html.main_content.blocks import HEADINGS, INLINE, Blocks
from portside.convert.html.main_content.words import (
    BOILERPLATE,
    OTHERWISE_NAMED,
    ROLES,
    Words,
    name_of,
    role_bits,
    role_mask,
)
from portside.convert.html.metadata import TITLE_SEPARATOR

MAX_TITLE_CHARS = 300
# The first part of a title may also be the site's name, so a match with it counts for less.
OPENING_WEIGHT = 0.8
MIN_HEADLINE_SIZE, MAX_HEADLINE_SIZE = 15, 200
# A block counts as running text not at all up to the first size, and in full from the second.
LINE_SIZE, PROSE_SIZE = 30, 100
_ROLE_BITS = 1 << np.arange(len(ROLES))
_DIGITS = re.compile("[0-9]")
# A name, an item's title or the label of a code block is no longer than this.
LABEL_SIZE = 150


def _trigrams(text: str) -> set[str]:
    return {text[at : at + 3] for at in range(len(text) - 2)}


def _styles(tags: list[str], classes: list[str]) -> Array:
    """A number for each style of element: its tag and first class, without digits. Later classes only vary it."""
    templates = {names: _DIGITS.sub("", names.lstrip().partition(" ")[0]) for names in set(classes)}
    return numbered(zip(tags, map(templates.get, classes), strict=True))


class Layout:
    def __init__(self, blocks: Blocks, title: str | None) -> None:
        self.blocks = blocks
        self.position = np.arange(len(blocks))

        # Per block.
        self.link = blocks.share_within(blocks.tagged("a"))
        self.is_heading = blocks.within(blocks.tagged(*HEADINGS))
        self.box = blocks.around(~blocks.tagged(*INLINE))
        self.text_number = numbered(blocks.texts)
        self.is_copy = self.text_number < preceding(np.maximum.accumulate(self.text_number) + 1)
        self.text_words = Words(blocks.texts)
        # How much of it is running text. Never quite zero, so that it can serve as a weight.
        fullness = np.interp(blocks.size, (LINE_SIZE, PROSE_SIZE), (0, 1))
        self.prose = blocks.size * (1 - self.link) * fullness * ~self.is_copy + 1e-3
        self.is_paragraph = (blocks.size >= PROSE_SIZE) & (self.link <= 0.5) & ~self.is_copy
        self.all_prose = float(self.prose.sum())
        self.section_start = np.maximum.accumulate(self.position * self.is_heading)
        self.section_end = next_flagged(self.is_heading)

        # Per element.
        self.text_size = blocks.total(blocks.size)
        self.link_share = blocks.total(blocks.size * self.link) / self.text_size
        self.prose_share = blocks.total(self.prose) / self.all_prose
        self.length = blocks.end - blocks.first
        self.depth = blocks.inherited(np.sign(np.arange(len(blocks.tags))), np.add)
        classes = [element.attr("class") or "" for element in blocks.elements]
        self.style = _styles(blocks.tags, classes)
        # A group is the siblings of one style, such as the posts of a thread.
        self.sibling_group = ranked(blocks.parent * len(self.style) + self.style)
        self.group_size = group_total(self.sibling_group)

        # The id of a heading or of one section among several is its topic, which may well be "cookies" or "footer".
        has_topic = blocks.tagged(*HEADINGS) | (blocks.matching("section:not([class])") & (self.group_size > 1))
        # Most elements are named by their class alone, and asking each for every attribute is slow.
        names = [f"tag{tag} {names}" for tag, names in zip(blocks.tags, classes, strict=True)]
        for at in indices(blocks.matching(OTHERWISE_NAMED)).tolist():
            names[at] = name_of(blocks.elements[at], has_topic[at])
        self.name = numbered(names)
        self.name_words = Words(list(dict.fromkeys(names)))
        self._roles = role_bits(self.name_words)[self.name]
        # The classes of the body describe the whole page, as in "has-sidebar".
        self._roles[0] = 0
        self._all_roles = int(np.bitwise_or.reduce(self._roles))
        self.is_boilerplate = self.with_role(*BOILERPLATE) & ~(blocks.tagged("aside") & self.with_role("call-out"))

        # Blocks share a path when their ancestors have the same styles. A path is the sum of those styles' hashes.
        paths = blocks.inherited((self.style * 2654435761 % 1000003) ** 2, np.add)
        self.path = ranked(paths[blocks.owner])
        self.title_at, self.title_match = self._find_title((title or "").lower()[:MAX_TITLE_CHARS])

    def with_role(self, *roles: str) -> Array:
        """Per element: whether its name gives it one of these `ROLES`."""
        flags: Array = self._roles & role_mask(*roles) > 0
        return flags

    def has(self, *roles: str) -> bool:
        """Whether any element has one of these `ROLES`."""
        return self._all_roles & role_mask(*roles) > 0

    def each_role(self) -> Array:
        """Per element, a row with a flag for each of `ROLES`."""
        flags: Array = self._roles[:, None] & _ROLE_BITS > 0
        return flags

    def common_ancestor(self, start: int, end: int) -> Array:
        """Per block: the innermost element that also holds the blocks from `start` to `end`."""
        return self.blocks.around((self.blocks.first <= start) & (self.blocks.end >= end))

    def _find_title(self, title: str) -> tuple[int, float]:
        """The block most likely to be the page's own heading, and how likely."""
        blocks, opening = self.blocks, TITLE_SEPARATOR.split(title)[0]
        # The title may go on with the names of a section and of the site.
        wanted = [_trigrams(title), _trigrams(opening)]
        similarity = np.zeros(len(blocks))
        is_line = (self.link < 0.5) & (blocks.size > min(MIN_HEADLINE_SIZE, len(opening) - 3))
        is_heading = self.is_heading.tolist()
        for at in indices((blocks.size < MAX_HEADLINE_SIZE) & (self.is_heading | is_line)).tolist():
            text = blocks.texts[at][:MAX_TITLE_CHARS].lower()
            if text[:12] in title or (is_heading[at] and text[-8:] in title):
                found = _trigrams(text)
                whole, start = (2 * len(found & other) / (len(found) + len(other) + 1) for other in wanted)
                similarity[at] = max(whole, OPENING_WEIGHT * start)
        is_h1 = blocks.within(blocks.tagged("h1"))
        scores = similarity + 0.5 * is_h1 + 0.15 * self.is_heading * (similarity > 0.3) - 0.3 * self.link
        return int(scores.argmax()), float(scores.max())


class Region:
    """Where the kept blocks lie. Rules make several of these and ask each little, so it is worked out on demand."""

    def __init__(self, layout: Layout, kept: Array) -> None:
        self._layout, self._blocks = layout, layout.blocks
        self.kept = kept
        # Per element: how much of its text is kept.
        self.kept_size = layout.blocks.total(kept * layout.blocks.size)
        self.share = self.kept_size / layout.text_size
        self.has_kept = self.kept_size > 0
        self.is_dropped = ~self.has_kept

    @cached_property
    def kept_ancestor(self) -> Array:
        """Per block: the innermost element with kept text."""
        return self._blocks.around(self.has_kept)

    @cached_property
    def dropped_ancestor(self) -> Array:
        """Per block: the largest element around it without kept text."""
        blocks = self._blocks
        return np.where(self.is_dropped[blocks.owner], blocks.around(self.has_kept[blocks.parent]), blocks.owner)

    @cached_property
    def is_allowed(self) -> Array:
        """Per block: whether a rule may add it. Boilerplate that the model dropped whole stays dropped."""
        return ~self._blocks.within(self.is_dropped & self._layout.is_boilerplate)

    @cached_property
    def is_enclosed(self) -> Array:
        """Per block: whether its `kept_ancestor` has kept text both before and after it."""
        blocks, count = self._blocks, running_total(self.kept)
        enclosed: Array = (count[:-1] > count[blocks.first[self.kept_ancestor]]) & (
            count[1:] < count[blocks.end[self.kept_ancestor]]
        )
        return enclosed

    def allowed(self, wanted: Array) -> Array:
        """The `wanted` blocks that are not in dropped boilerplate."""
        return wanted & self.is_allowed if any_set(wanted & ~self.kept) else wanted
