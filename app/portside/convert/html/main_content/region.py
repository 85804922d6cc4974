"""Where on a page the kept blocks lie."""

from functools import cached_property

import numpy as np

from portside.convert.html.main_content.arrays import Array, any_set, running_total
from portside.convert.html.main_content.layout import Layout

# A name, an item's title or the label of a code block is no longer than this.
LABEL_SIZE = 150


class Region:
    """Rules make several of these for a page and ask each only a little, so most of it is worked out on demand."""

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
