"""Threads and listings: runs of like posts or items. Each rule names more blocks to keep."""

import numpy as np

from portside.convert.html.main_content.arrays import Array, any_set, group_total, indices, opens_group, ranked
from portside.convert.html.main_content.layout import Layout
from portside.convert.html.main_content.region import LABEL_SIZE, Region

# An item of a listing has no more blocks than this.
ITEM_LENGTH = 30
GRID_ITEMS = 4
# Less text than this is an opening post or a shop's introduction, not an article.
OPENING_SIZE = 600
# The initial that stands in for a missing portrait is not a name.
INITIALS_SIZE = 1
# An index has a title or a line of text, and then at least this many links.
INDEX_LINKS = 8


def replies(layout: Layout, region: Region) -> Array:
    """Comments that say more than the few lines they answer are a thread."""
    if region.kept_size[0] >= OPENING_SIZE:
        return region.kept
    is_comment = layout.with_role("comment") & (layout.group_size > 1) & (layout.length > 1)
    found = region.allowed(layout.blocks.within(is_comment) & (layout.link < 0.5) & ~region.kept)
    return found & bool(region.kept_size[0] < layout.prose @ found)


def index(layout: Layout, region: Region) -> Array:
    """The menu that follows a title, when the page has next to nothing else: a site map, or a table of contents."""
    blocks, kept = layout.blocks, indices(region.kept)
    if region.kept_size[0] >= LABEL_SIZE or not region.kept[layout.title_at]:
        return region.kept
    is_menu = layout.with_role("navigation") & ~blocks.covered(layout.with_role("footer", "sidebar", "header"))
    is_next = (blocks.first == kept[-1] + 1) & (region.kept_size[blocks.parent] > 0)
    return blocks.within(is_menu & is_next & (layout.length >= INDEX_LINKS))


def products(layout: Layout, region: Region) -> Array:
    """The name and price of each item in a grid that follows the title, when only the text about them was kept."""
    blocks = layout.blocks
    is_price = blocks.counts["currency"] > 0
    if np.count_nonzero(is_price) < GRID_ITEMS:
        return region.kept
    is_item = (blocks.total(is_price) > 0) & (layout.link_share > 0) & (blocks.first > layout.title_at)
    is_item &= (layout.length > 1) & (layout.length <= ITEM_LENGTH)
    is_item &= group_total(layout.sibling_group, is_item) >= GRID_ITEMS
    is_item &= layout.sibling_group == np.bincount(layout.sibling_group, is_item * layout.text_size).argmax()
    inside = region.allowed(blocks.within(is_item))
    if (
        not any_set(inside)
        or region.kept_size[is_item].any()
        or layout.prose[layout.title_at : inside.argmax()].sum() > OPENING_SIZE
    ):
        return region.kept
    item = blocks.around(is_item)
    link_size = blocks.size * inside * (layout.link > 0.5)
    longest = np.zeros(len(is_item))
    np.maximum.at(longest, item, link_size)
    return opens_group(item, inside & (link_size == longest[item])) | opens_group(item, inside & is_price)


def other_posts(layout: Layout, region: Region) -> Array:
    """Where most posts or items of a run are kept, so are the same parts of the others."""
    blocks, sibling_group, path = layout.blocks, layout.sibling_group, layout.path
    is_run = (layout.group_size > 2) & (2 * group_total(sibling_group, layout.length > 1) > layout.group_size)
    is_run &= 2 * group_total(sibling_group, region.has_kept) >= layout.group_size
    if not any_set((inside := blocks.within(is_run)) > region.kept):
        return region.kept
    usually_kept = 2 * group_total(path, region.kept * blocks.size) > group_total(path, blocks.size)
    return region.allowed(inside & usually_kept)


def scattered_posts(layout: Layout, region: Region) -> Array:
    """Like `other_posts`, for posts that are not siblings: replies to replies, or a question and its answers."""
    if not layout.has("post", "comment"):
        return region.kept
    blocks, style = layout.blocks, layout.style
    is_post = layout.with_role("post", "comment") & (layout.length > 1)
    count = group_total(style, is_post)
    is_post &= (count > 1) & (2 * group_total(style, is_post & region.has_kept) >= count)
    if not any_set((inside := blocks.within(is_post)) > region.kept):
        return region.kept
    part = ranked((style * len(style) + style[blocks.parent])[layout.box])
    size = blocks.size * inside
    return region.allowed(inside & (2 * group_total(part, region.kept * size) > group_total(part, size)))


def authors(layout: Layout, region: Region) -> Array:
    """The first name in each of several posts, and the first link to a profile, even in a post's footer or margin."""
    blocks = layout.blocks
    is_author = layout.with_role("author") & (layout.prose_share < 0.5)
    if np.count_nonzero(is_author) < 2:
        return region.kept
    is_name = (blocks.share_within(is_author) > 0) & (blocks.size > INITIALS_SIZE) & (blocks.size < LABEL_SIZE)
    if not any_set(is_name):
        return region.kept
    post = blocks.around(region.has_kept & (layout.length > 1))
    is_post = (layout.with_role("post", "comment") | blocks.tagged("article")) & region.has_kept
    is_post &= group_total(layout.style, is_post) > 1
    is_name &= region.is_allowed | is_post[post]
    is_profile = blocks.within(is_post) & (blocks.share_within(is_author & blocks.tagged("a")) > 0)
    first = opens_group(post, is_name) | opens_group(post, is_name & is_profile)
    return first & (group_total(layout.style[blocks.nearest(is_author)[blocks.opener]], first) > 1)


def item_titles(layout: Layout, region: Region) -> Array:
    """What heads each kept item: its linked heading, or else its first link, or else its first line."""
    blocks = layout.blocks
    is_item = region.has_kept & (layout.length > 1) & (layout.length <= ITEM_LENGTH)
    is_item &= group_total(layout.sibling_group, is_item) > 1
    if not any_set(is_item & (region.share < 1)):
        return region.kept
    item = blocks.around(is_item)
    is_label = (item > 0) & region.is_allowed & (blocks.size > INITIALS_SIZE) & (blocks.size < LABEL_SIZE)
    # "Reply" and "Add to cart" stand in every item.
    is_label &= 2 * group_total(layout.text_number) <= np.maximum(layout.group_size[item], 4)
    is_link = layout.link > 0.5
    titles = np.zeros(len(blocks), dtype=bool)
    for kind in (is_link & layout.is_heading, is_link, layout.position == blocks.first[item]):
        titles |= opens_group(item, is_label & kind & (group_total(item, titles) == 0))
    return titles & (group_total(layout.path, titles) > 1)
