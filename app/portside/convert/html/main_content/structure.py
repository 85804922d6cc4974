"""What a reader needs whole, whatever the model says of its parts. Each rule names more blocks to keep."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from portside.convert.html.main_content import article
from portside.convert.html.main_content.arrays import (
    Array,
    any_set,
    following,
    group_total,
    indices,
    next_flagged,
    opens_group,
    preceding,
    ranked,
)
from portside.convert.html.main_content.blocks import HEADINGS
from portside.convert.html.main_content.layout import LABEL_SIZE, Layout, Region

# A line that announces a list is a sentence, where "Tags:" and "Share this:" are not.
SENTENCE_SIZE = 30
# A product's price is a short line within this many blocks of its title.
PRICE_SIZE, PRICE_DISTANCE = 40, 30
# A list or an FAQ stays whole once this share of it is kept.
KEPT_LIST_SHARE, KEPT_FAQ_SHARE = 0.1, 0.4
MENU_LINK_SHARE = 0.7
MAX_VARIANT_LISTS = 4
# A paragraph stays if this share of its like siblings do.
USUALLY = 0.7
# A heading stays if kept text follows within this many blocks.
HEADING_REACH = 4
# Any element is a paragraph if it has at most this many blocks, and its own prose is this share of what is no link.
PARAGRAPH_LENGTH, OWN_SHARE = 6, 0.5
_FILE_NAME = re.compile(r"[\w./-]*\.\w+")
# An item of a listing has no more blocks than this.
ITEM_LENGTH = 30
GRID_ITEMS = 4
# Less text than this is an opening post or a shop's introduction, not an article.
OPENING_SIZE = 600
# The initial that stands in for a missing portrait is not a name.
INITIALS_SIZE = 1
# An index has a title or a line of text, and then at least this many links.
INDEX_LINKS = 8


def complete(layout: Layout, kept: Array) -> Array:
    return _apply(RULES, layout, kept)


def complete_fragments(layout: Layout, kept: Array) -> Array:
    """Only what keeps a paragraph, a table or a section from being cut in two."""
    return _apply((_rest_of_units, _inner_lines, _headings), layout, kept)


def _apply(rules: Iterable[Callable[[Layout, Region], Array]], layout: Layout, kept: Array) -> Array:
    region = Region(layout, kept)
    for rule in rules:
        wanted = rule(layout, region)
        if wanted is not region.kept and any_set(wanted > region.kept):
            region = Region(layout, region.kept | wanted)
    return region.kept


def _topics(layout: Layout, region: Region) -> Array:
    """A section or a table amid kept text that is named for its topic, which may well be "cookies" or "menu"."""
    blocks = layout.blocks
    is_dropped = layout.is_boilerplate & region.is_dropped & (layout.link_share < 0.5) & (layout.length > 1)
    is_dropped &= region.share[blocks.parent] > 0.5
    if not any_set(is_dropped):
        return region.kept
    is_topic = is_dropped & blocks.tagged("table") & region.is_enclosed[blocks.first]
    for at in indices(is_dropped & layout.is_heading[blocks.first] & (layout.group_size > 1)).tolist():
        is_topic[at] |= blocks.elements[at].attr("id") == "-".join(blocks.texts[blocks.first[at]].lower().split())
    return blocks.within(is_topic)


def _special_blocks(layout: Layout, region: Region) -> Array:
    """Code, formulas, tables, answers and call-outs that stand by kept text, with their labels."""
    blocks = layout.blocks
    is_marked = blocks.matching("span[md-tex=display], p[md-diagram], div[md-remark]") | layout.with_role("call-out")
    is_piece = blocks.within(blocks.tagged("pre", "table", "details") | is_marked)
    if not any_set(is_piece > region.kept):
        return region.kept
    pieces = blocks.total(is_piece * blocks.size)
    is_just_pieces = (pieces > 0) & (layout.text_size - pieces < np.maximum(pieces, LABEL_SIZE))
    is_content = 2 * region.kept_size >= blocks.total(blocks.size * (region.kept | ~is_piece))
    is_menu = (layout.link_share[region.dropped_ancestor] > MENU_LINK_SHARE) & ~region.is_enclosed
    wanted = is_just_pieces[region.dropped_ancestor] | (blocks.within(blocks.tagged("pre")) & region.is_enclosed)
    return region.allowed(wanted & is_content[region.kept_ancestor] & ~is_menu)


def _gaps(layout: Layout, region: Region) -> Array:
    """Lists between kept paragraphs, and the odd paragraph among many kept ones like it."""
    sibling_group = layout.sibling_group[layout.box]
    is_odd_one = (layout.link < 0.5) & (group_total(sibling_group, region.kept) > USUALLY * group_total(sibling_group))
    is_list = layout.blocks.tagged("ul", "ol", "dl") & (layout.link_share < 0.5)
    wanted = is_odd_one | (is_list[region.dropped_ancestor] & (region.share[region.kept_ancestor] > 0.5))
    return region.allowed(wanted & region.is_enclosed)


def _introduced_lists(layout: Layout, region: Region) -> Array:
    """The list after a kept sentence that ends in a colon, even if it is all links."""
    blocks = layout.blocks
    announces = region.kept & (blocks.size > SENTENCE_SIZE) & (blocks.counts["colons"] > 0)
    announces[announces] = [blocks.texts[at][-1] in ":：" for at in indices(announces).tolist()]
    if not any_set(announces):
        return region.kept
    return region.allowed(blocks.within(blocks.tagged("ul", "ol", "dl") & (preceding(announces) > 0)[blocks.first]))


def _price(layout: Layout, region: Region) -> Array:
    """The first price under a product's title, and a reduced one beside it."""
    if not layout.has("product"):
        return region.kept
    blocks, distance = layout.blocks, layout.position - layout.title_at
    is_price = (blocks.counts["currency"] > 0) & (blocks.size < PRICE_SIZE) & (layout.link < 0.5)
    is_price &= (distance > 0) & (distance <= PRICE_DISTANCE)
    if not any_set(is_price):
        return region.kept
    is_price = region.allowed(is_price & (blocks.share_within(layout.with_role("product")) > 0))
    return is_price & (layout.position <= is_price.argmax() + 2)


def _variants(layout: Layout, region: Region) -> Array:
    """The sizes or colours on offer under a product's title. A grid of products would have a list for each."""
    blocks = layout.blocks
    is_list = blocks.matching("ul[md-variants]") & (blocks.first > layout.title_at)
    return region.allowed(blocks.within(is_list)) if 0 < np.count_nonzero(is_list) <= MAX_VARIANT_LISTS else region.kept


def _rest_of_units(layout: Layout, region: Region) -> Array:
    """The rest of a paragraph, a heading, a table, an answer, a footnote or a simple list that is partly kept."""
    blocks = layout.blocks
    items = blocks.total(opens_group(blocks.around(blocks.tagged("li", "dt", "dd")), blocks.size > 0))
    is_simple_list = blocks.tagged("ul", "ol", "dl") & (layout.length <= 2 * items)
    is_whole = (blocks.tagged("table", "details", "p", *HEADINGS) | blocks.matching("[md-note]")) & region.has_kept
    is_begun = region.share > np.maximum(KEPT_LIST_SHARE, layout.link_share / 2)
    return blocks.within(is_whole | (is_simple_list & is_begun))


def _inner_lines(layout: Layout, region: Region) -> Array:
    """The lines set within a kept paragraph that is no `p`, such as an address or a lead-in."""
    blocks = layout.blocks
    own = np.bincount(layout.box, region.kept * layout.is_paragraph * blocks.size, len(blocks.tags))
    is_paragraph = (own > OWN_SHARE * layout.text_size * (1 - layout.link_share)) & (layout.length <= PARAGRAPH_LENGTH)
    return region.allowed(blocks.within(is_paragraph) & ~is_paragraph[layout.box])


def _panels(layout: Layout, region: Region) -> Array:
    """The other tabs beside a kept one, and the other questions and answers."""
    blocks = layout.blocks
    is_tab = blocks.matching("[role=tabpanel]")
    if not any_set(is_tab) and not layout.has("question"):
        return region.kept
    is_tab &= group_total(blocks.parent, is_tab * region.kept_size) > 0
    # A product's reviews often have a tab of their own.
    is_tab &= blocks.total(blocks.within(layout.with_role("review", "comment") & region.is_dropped)) == 0
    return region.allowed(blocks.within(is_tab | (layout.with_role("question") & (region.share > KEPT_FAQ_SHARE))))


def _labels(layout: Layout, region: Region) -> Array:
    """The question on the button that opens a kept answer, a code block's file name, and an alert amid kept text."""
    blocks = layout.blocks
    is_hole = region.allowed(~region.kept & (layout.link < 0.5))
    wanted = np.zeros(len(blocks), dtype=bool)
    is_code = blocks.within(blocks.tagged("pre"))
    for at in indices(is_hole & (following(region.kept) > 0) & (blocks.size < LABEL_SIZE)).tolist():
        text, element = blocks.texts[at], blocks.elements[blocks.owner[at]]
        is_question = text[-1] in "?？؟" and element.closest("button, [role=button], [aria-controls]") is not None
        wanted[at] = is_question or (is_code[at + 1] and _FILE_NAME.fullmatch(text) is not None)
    for at in set(
        region.dropped_ancestor[is_hole & region.is_enclosed & (region.share[region.kept_ancestor] > 0.5)].tolist()
    ):
        if blocks.elements[at].has_class("alert"):
            wanted[blocks.first[at] : blocks.end[at]] = True
    return wanted


def _replies(layout: Layout, region: Region) -> Array:
    """Comments that say more than the few lines they answer are a thread."""
    if region.kept_size[0] >= OPENING_SIZE:
        return region.kept
    is_comment = layout.with_role("comment") & (layout.group_size > 1) & (layout.length > 1)
    found = region.allowed(layout.blocks.within(is_comment) & (layout.link < 0.5) & ~region.kept)
    return found & bool(region.kept_size[0] < layout.prose @ found)


def _index(layout: Layout, region: Region) -> Array:
    """The menu that follows a title, when the page has next to nothing else: a site map, or a table of contents."""
    blocks, kept = layout.blocks, indices(region.kept)
    if region.kept_size[0] >= LABEL_SIZE or not region.kept[layout.title_at]:
        return region.kept
    is_menu = layout.with_role("navigation") & ~blocks.covered(layout.with_role("footer", "sidebar", "header"))
    is_next = (blocks.first == kept[-1] + 1) & (region.kept_size[blocks.parent] > 0)
    return blocks.within(is_menu & is_next & (layout.length >= INDEX_LINKS))


def _products(layout: Layout, region: Region) -> Array:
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


def _other_posts(layout: Layout, region: Region) -> Array:
    """Where most posts or items of a run are kept, so are the same parts of the others."""
    blocks, sibling_group, path = layout.blocks, layout.sibling_group, layout.path
    is_run = (layout.group_size > 2) & (2 * group_total(sibling_group, layout.length > 1) > layout.group_size)
    is_run &= 2 * group_total(sibling_group, region.has_kept) >= layout.group_size
    if not any_set((inside := blocks.within(is_run)) > region.kept):
        return region.kept
    usually_kept = 2 * group_total(path, region.kept * blocks.size) > group_total(path, blocks.size)
    return region.allowed(inside & usually_kept)


def _scattered_posts(layout: Layout, region: Region) -> Array:
    """Like `_other_posts`, for posts that are not siblings: replies to replies, or a question and its answers."""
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


def _authors(layout: Layout, region: Region) -> Array:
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


def _item_titles(layout: Layout, region: Region) -> Array:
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


def _headings(layout: Layout, region: Region) -> Array:
    """A heading stays when its own section soon has kept text."""
    blocks, place = layout.blocks, layout.position
    text = next_flagged(region.kept)
    wanted = layout.is_heading & ~region.kept & (text <= np.minimum(place + HEADING_REACH, len(place) - 1))
    if not any_set(wanted):
        return region.kept
    headings = blocks.around(blocks.tagged(*HEADINGS)).tolist()
    for at in indices(wanted).tolist():
        # Not if its section ends first, or if it is the heading of a list of links that was dropped.
        wanted[at] = not any(
            blocks.tags[headings[later]] <= blocks.tags[headings[at]]
            if headings[later]
            else later < text[at] and layout.link[later] > 0.5
            for later in range(at + 1, text[at] + 1)
        )
    return region.allowed(wanted & (text < blocks.end[blocks.around(blocks.total(~layout.is_heading) > 0)]))


RULES = (
    article.titled_article,
    _replies,
    _products,
    _other_posts,
    _scattered_posts,
    _authors,
    _item_titles,
    _topics,
    article.prose_between,
    article.manual,
    _special_blocks,
    _gaps,
    _introduced_lists,
    _price,
    _variants,
    article.lead,
    article.captions,
    article.sources,
    _rest_of_units,
    _inner_lines,
    _panels,
    _labels,
    _headings,
    article.headline,
    article.record,
    _index,
)
