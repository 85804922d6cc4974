"""Where on a page the kept blocks lie."""

from functools import cached_property

import numpy as np

from portside.convert.html.main_content.arrays import Array, running_total, some
from portside.convert.html.main_content.layout import Layout

# A name, an item's title or the label of a code block is no longer than this.
LABEL_SIZE = 150


class Region:
    """Rules make several of these for a page and ask each only a little, so most of it is worked out on demand."""

    def __init__(self, layout: Layout, kept: Array) -> None:
        self._layout, self._blocks = layout, layout.blocks
        self.kept = kept
        # Per element: how much of its text is kept.
        self.held = layout.blocks.total(kept * layout.blocks.size)
        self.share = self.held / layout.text_size
        self.has_kept = self.held > 0
        self.is_dropped = ~self.has_kept

    @cached_property
    def home(self) -> Array:
        """Per block: the innermost element with kept text."""
        return self._blocks.around(self.has_kept)

    @cached_property
    def gap(self) -> Array:
        """Per block: the largest element around it without kept text."""
        blocks = self._blocks
        return np.where(self.is_dropped[blocks.owner], blocks.around(self.has_kept[blocks.parent]), blocks.owner)

    @cached_property
    def is_open(self) -> Array:
        """Per block: whether a rule may add it. Furniture that the model dropped whole stays dropped."""
        return ~self._blocks.within(self.is_dropped & self._layout.is_furniture)

    @cached_property
    def is_amid(self) -> Array:
        """Per block: whether its home has kept text both before and after it."""
        blocks, count = self._blocks, running_total(self.kept)
        amid: Array = (count[:-1] > count[blocks.first[self.home]]) & (count[1:] < count[blocks.end[self.home]])
        return amid

    def opened(self, wanted: Array) -> Array:
        """The `wanted` blocks that are not in dropped furniture."""
        return wanted & self.is_open if some(wanted & ~self.kept) else wanted
