"""What a reader needs whole, whatever the model says of its parts. Each rule names more blocks to keep."""

import numpy as np

from portside.convert.html.main_content.arrays import Array, group_total, next_flagged, opens_group, running_total
from portside.convert.html.main_content.blocks import HEADINGS
from portside.convert.html.main_content.layout import Layout

# A name, an item's title or the label of a code block is no longer than this.
LABEL_SIZE = 150
# An item of a listing has no more blocks than this.
ITEM_LENGTH = 30


class Region:
    """Where the kept blocks lie."""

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


def complete(layout: Layout, kept: Array) -> Array:
    region = Region(layout, kept)
    for rule in RULES:
        if (rule_kept := region.kept | rule(layout, region)).sum() > region.kept.sum():
            region = Region(layout, rule_kept)
    return region.kept


def _other_posts(layout: Layout, region: Region) -> Array:
    """Where most posts or items of a run are kept, so are the same parts of the others."""
    blocks, family, path = layout.blocks, layout.family, layout.path
    is_run = (layout.twins > 2) & (2 * group_total(family, layout.length > 1) > layout.twins)
    is_run &= 2 * group_total(family, region.held > 0) >= layout.twins
    usually_kept = 2 * group_total(path, region.kept * blocks.size) > group_total(path, blocks.size)
    return region.opened(blocks.within(is_run) & usually_kept)


def _authors(layout: Layout, region: Region) -> Array:
    """The first name in each of several posts."""
    blocks = layout.blocks
    is_name = (blocks.share_within(layout.having("author") & (layout.prose_share < 0.5)) > 0) & region.is_open
    first = opens_group(blocks.around((region.held > 0) & (layout.length > 1)), is_name & (blocks.size < LABEL_SIZE))
    return first & (group_total(layout.path, first) > 1)


def _item_titles(layout: Layout, region: Region) -> Array:
    """What heads each kept item: its linked heading, or else its first link, or else its first line."""
    blocks = layout.blocks
    is_item = (region.held > 0) & (layout.length > 1) & (layout.length <= ITEM_LENGTH)
    item = blocks.around(is_item & (group_total(layout.family, is_item) > 1))
    is_label = (item > 0) & region.is_open & (blocks.size < LABEL_SIZE)
    # "Reply" and "Add to cart" stand in every item.
    is_label &= 2 * group_total(layout.text_number) <= np.maximum(layout.twins[item], 4)
    is_link = layout.link > 0.5
    titles = np.zeros(len(blocks), dtype=bool)
    for kind in (is_link & layout.is_heading, is_link, layout.place == blocks.first[item]):
        titles |= opens_group(item, is_label & kind & (group_total(item, titles) == 0))
    return titles & (group_total(layout.path, titles) > 1)


def _set_pieces(layout: Layout, region: Region) -> Array:
    """Code, formulas, tables, answers and call-outs that stand by kept text, with their labels."""
    blocks = layout.blocks
    is_piece = blocks.within(blocks.matching("pre, table, details, [data-tex=display]") | layout.having("call-out"))
    pieces = blocks.total(is_piece * blocks.size)
    is_just_pieces = (pieces > 0) & (layout.text_size - pieces < np.maximum(pieces, LABEL_SIZE))
    is_content = 2 * region.held >= blocks.total(blocks.size * (region.kept | ~is_piece))
    is_menu = (layout.link_share[region.gap] > 0.7) & ~region.is_amid
    wanted = is_just_pieces[region.gap] | (blocks.within(blocks.tagged("pre")) & region.is_amid)
    return region.opened(wanted & is_content[region.home] & ~is_menu)


def _holes(layout: Layout, region: Region) -> Array:
    """Lists between kept paragraphs, and the odd paragraph among many kept ones like it."""
    family = layout.family[layout.box]
    is_odd_one = (layout.link < 0.5) & (group_total(family, region.kept) > 0.7 * group_total(family))
    is_list = layout.blocks.tagged("ul", "ol", "dl") & (layout.link_share < 0.5)
    wanted = is_odd_one | (is_list[region.gap] & (region.share[region.home] > 0.5))
    return region.opened(wanted & region.is_amid)


def _wholes(layout: Layout, region: Region) -> Array:
    """The rest of a table, an answer, a footnote or a simple list that is partly kept."""
    blocks = layout.blocks
    items = blocks.total(opens_group(blocks.around(blocks.tagged("li", "dt", "dd")), blocks.size > 0))
    is_simple_list = blocks.tagged("ul", "ol", "dl") & (layout.length <= 2 * items)
    is_whole = (blocks.matching("table, details, [data-note]") | is_simple_list) & (region.held > 0)
    return blocks.within(is_whole) & (region.is_open | ~blocks.within(is_simple_list & (region.share < 0.5)))


def _panels(layout: Layout, region: Region) -> Array:
    """The other tabs beside a kept one, and the other questions and answers."""
    blocks = layout.blocks
    is_tab = blocks.matching("[role=tabpanel]")
    is_tab &= group_total(blocks.parent, is_tab * region.held) > 0
    return region.opened(blocks.within(is_tab | (layout.having("question") & (region.share > 0.4))))


def _headings(layout: Layout, region: Region) -> Array:
    """A heading stays when its own section soon has kept text."""
    blocks, place = layout.blocks, layout.place
    levels = np.sum([level * blocks.tagged(tag) for level, tag in enumerate(HEADINGS, 1)], axis=0)
    rank = blocks.inherited(levels)[blocks.owner]
    box_end = blocks.end[blocks.around(blocks.total(~layout.is_heading) > 0)]
    end = np.zeros(len(blocks), dtype=int)
    for level in range(1, len(HEADINGS) + 1):
        end = np.where(rank == level, next_flagged(layout.is_heading & (rank <= level)), end)
    text = next_flagged(region.kept)
    # Not the heading of a list of links that was dropped.
    links = running_total(~layout.is_heading * (layout.link > 0.5))
    is_near = (text <= place + 4) & (links[text] == links[:-1])
    return region.opened(is_near & (text < np.minimum(end, box_end)))


def _title(layout: Layout, region: Region) -> Array:
    """The page's own h1, unless the same words are already kept."""
    is_title = (layout.place == layout.title_at) & layout.blocks.within(layout.blocks.tagged("h1"))
    is_logo = (layout.link > 0.5) & layout.blocks.within(layout.having("header", "navigation") & (region.held == 0))
    is_new: Array = group_total(layout.text_number, region.kept) == 0
    return is_new & is_title & ~(is_logo & (layout.title_match < 0.8))


RULES = (_other_posts, _authors, _item_titles, _set_pieces, _holes, _wholes, _panels, _headings, _title)
