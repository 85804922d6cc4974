"""Where on a page the kept blocks lie."""

import numpy as np

from portside.convert.html.main_content.arrays import Array, running_total
from portside.convert.html.main_content.layout import Layout

# A name, an item's title or the label of a code block is no longer than this.
LABEL_SIZE = 150


class Region:
    def __init__(self, layout: Layout, kept: Array) -> None:
        blocks = layout.blocks
        self.kept = kept

        # Per element: how much of its text is kept.
        self.held = blocks.total(kept * blocks.size)
        self.share = self.held / layout.text_size
        is_empty = self.held == 0

        # Per block: the innermost element with kept text, and the largest one without any.
        self.home = blocks.around(~is_empty)
        self.gap = np.where(is_empty[blocks.owner], blocks.around(~is_empty[blocks.parent]), blocks.owner)
        # Furniture that the model dropped whole stays dropped.
        self.is_open = ~blocks.within(is_empty & layout.is_furniture)
        count = running_total(kept)
        self.is_amid = (count[:-1] > count[blocks.first[self.home]]) & (count[1:] < count[blocks.end[self.home]])

    def opened(self, wanted: Array) -> Array:
        """The `wanted` blocks that are not in dropped furniture."""
        return wanted & self.is_open
