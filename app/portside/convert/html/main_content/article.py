"""One document, of which the model may only trim the edges. Each rule names more blocks to keep."""

import re

import numpy as np

from portside.convert.html.main_content.arrays import Array, any_set, group_total, indices, running_total
from portside.convert.html.main_content.layout import LABEL_SIZE, Layout, Region

# A block matches the page's title at least this well to count as its headline.
HEADLINE_MATCH = 0.6
# An `h1` that is no link scores this much even when it is nothing like the title.
H1_MATCH = 0.5
# The summary and the facts under a headline have no more blocks than this.
LEAD_LENGTH = 25
# A manual has at most this many styles of block, and this many of the parts that publishers and shops add.
MANUAL_STYLES, MANUAL_EXTRAS = 24, 3
EXTRAS = ("promotion", "sharing", "popup", "author", "details", "caption", "card", "comment", "related")
# A date or a byline is no longer than this. Both are in the reply's own fields.
BYLINE_SIZE = 80
# A box with a larger share of links advertises other pages.
TEASER_LINK_SHARE = 0.3
# A shorter caption is a name or a credit.
MIN_CAPTION_SIZE = 30
# A figure with more blocks than this is a gallery.
FIGURE_LENGTH = 4
# A record has no more than this in paragraphs, and this in the lines that the model passed over.
RECORD_PROSE, RECORD_SIZE = 250, 400
MOSTLY = 0.5
# A linked `h1` in the banner is the site's logo, unless it matches the page's title this well.
SURE_TITLE = 0.8
_BYLINE = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d| ?[a-z])|^(?:By|Posted|Published|Updated|Written|Photo|Image|Share)\b")
_SOURCES = re.compile(
    r"\W*\d*\W*(?:references?|sources?|bibliography|citations|works cited|further reading|see also|external links|notes"
    r"|quellen|literatur|einzelnachweise|références|referencias|fuentes|fontes|fonti|bronnen|źródła|источники|литература"
    r"|参考(?:文献|资料|資料|链接)?|出典|참고 ?(?:문헌|자료))(?: (?:and|&) [\w ]+| cited)?\W*",
    re.IGNORECASE,
)


def _is_between(flags: Array) -> Array:
    """Per block: whether flagged blocks stand both before and after it."""
    count = running_total(flags)
    between: Array = (count[:-1] > 0) & (count[1:] < count[-1])
    return between


def _is_promotion(layout: Layout, region: Region) -> Array:
    """Per block: whether it is in a dropped box whose name and content agree that it is not part of the text."""
    blocks = layout.blocks
    is_named = layout.with_role("promotion", "sharing", "popup", "related", "navigation", "comment", "footer")
    is_named &= region.is_dropped
    asks = blocks.total(blocks.within(blocks.tagged("button", "form", "label"))) > 0
    return blocks.within(is_named & (asks | (layout.link_share > TEASER_LINK_SHARE) | blocks.tagged("nav", "footer")))


def _with_its_box(layout: Layout, region: Region, wanted: Array) -> Array:
    """The `wanted` blocks, and the titles and short lines of each dropped box that they are most of."""
    blocks = layout.blocks
    is_box = region.is_dropped & (blocks.total(wanted * blocks.size) > MOSTLY * layout.text_size)
    return wanted | blocks.within(is_box)


def titled_article(layout: Layout, region: Region) -> Array:
    """The text under the page's headline, if the model preferred something else, such as a feed behind it."""
    blocks, at = layout.blocks, layout.title_at
    if layout.title_match < HEADLINE_MATCH or not layout.is_heading[at]:
        return region.kept
    is_prose = layout.is_paragraph & (layout.position > at)
    article = blocks.around(blocks.total(is_prose) > 1)[at]
    inside = (layout.position > at) & (layout.position < blocks.end[article])
    # A box may repeat the headline below the article.
    is_headline = (layout.text_number == layout.text_number[at]) & layout.is_heading & (layout.link <= layout.link[at])
    under = (layout.position > is_headline.argmax()) & (layout.position < blocks.end[article])
    if not article or any_set(region.kept & layout.is_paragraph & under):
        return region.kept
    wanted: Array = inside & (layout.link < 0.5) & ~blocks.within(layout.is_boilerplate & (blocks.first > at))
    return wanted


def lead(layout: Layout, region: Region) -> Array:
    """What stands between the headline and the body: a summary, a recipe's times, an issue's state."""
    blocks, at = layout.blocks, layout.title_at
    after = region.kept & (layout.position > at) & ~layout.is_heading
    if layout.title_match < H1_MATCH or not any_set(after):
        return region.kept
    start = (after & (layout.path == np.bincount(layout.path, after * blocks.size).argmax())).argmax()
    if start > at + LEAD_LENGTH:
        start = min(after.argmax(), at + LEAD_LENGTH)
    wanted: Array = (
        (layout.position > at) & (layout.position < start) & (layout.link < 0.5) & ~layout.is_copy & ~region.kept
    )
    if not any_set(wanted):
        return region.kept
    is_aside = layout.is_boilerplate | layout.with_role("caption", "author") | blocks.tagged("button", "label", "form")
    wanted &= ~blocks.within(is_aside & (blocks.first > at) & region.is_dropped)
    for line in indices(wanted & (blocks.size < BYLINE_SIZE)).tolist():
        wanted[line] = not _BYLINE.search(blocks.texts[line])
    return wanted


def record(layout: Layout, region: Region) -> Array:
    """A page with next to no prose, such as a commit or an order, is its short lines. The few amid them all stay."""
    blocks = layout.blocks
    if blocks.size @ (region.kept & layout.is_paragraph & ~blocks.tagged("pre")[layout.box]) > RECORD_PROSE:
        return region.kept
    wanted = _is_between(region.kept) & ~region.kept & ~layout.is_copy
    wanted = region.allowed(
        wanted & ~blocks.within(blocks.tagged("button") | (layout.with_role("header") & region.is_dropped))
    )
    return wanted if blocks.size @ wanted <= RECORD_SIZE else region.kept


def prose_between(layout: Layout, region: Region) -> Array:
    """Prose that stands between kept prose in one part of the page, whatever it is called."""
    is_prose = layout.is_paragraph
    if not any_set(wanted := is_prose & ~region.kept & _is_between(is_prose & region.kept)):
        return region.kept
    wanted &= (region.share[region.kept_ancestor] > MOSTLY) & ~_is_promotion(layout, region)
    wanted &= ~layout.blocks.within(layout.with_role("caption") & region.is_dropped & (layout.length > FIGURE_LENGTH))
    return _with_its_box(layout, region, wanted)


def _is_manual(layout: Layout, region: Region) -> bool:
    return (
        sum(map(layout.has, EXTRAS)) <= MANUAL_EXTRAS
        and len(set(layout.style[layout.box].tolist())) <= MANUAL_STYLES
        and layout.prose @ region.kept > MOSTLY * layout.all_prose
    )


def manual(layout: Layout, region: Region) -> Array:
    """On a page as plain as a manual's, all prose but that which the page sets outside its text."""
    blocks = layout.blocks
    wanted = (((blocks.size >= LABEL_SIZE) & (layout.link <= 0.5)) | blocks.tagged("pre")[layout.box]) & ~region.kept
    if not any_set(wanted) or not _is_manual(layout, region):
        return region.kept
    # The text is the smallest element that holds all that is kept.
    kept = indices(region.kept)
    text = layout.common_ancestor(kept[0], kept[-1] + 1)[kept[0]]
    is_inside = (layout.position >= blocks.first[text]) & (layout.position < blocks.end[text])
    is_named = layout.with_role("promotion", "popup", "footer", "comment") & region.is_dropped
    is_named |= layout.is_boilerplate & region.is_dropped & ~is_inside[blocks.first]
    is_named &= ~(layout.is_heading[blocks.first] & (group_total(layout.sibling_group, region.kept_size) > 0))
    return _with_its_box(layout, region, wanted & ~blocks.within(is_named) & ~_is_promotion(layout, region))


def captions(layout: Layout, region: Region) -> Array:
    """The caption of a picture that stands in the text, but not those of a gallery."""
    if not layout.has("caption"):
        return region.kept
    blocks = layout.blocks
    wanted = blocks.within(layout.with_role("caption")) & (blocks.size >= MIN_CAPTION_SIZE) & (layout.link < 0.5)
    if not any_set(wanted := wanted & ~layout.is_copy & ~region.kept):
        return region.kept
    wanted &= (region.share[region.kept_ancestor] > MOSTLY) & (layout.length[region.dropped_ancestor] <= FIGURE_LENGTH)
    return region.allowed(wanted & _is_between(region.kept & (layout.prose > 1) & ~layout.is_heading))


def sources(layout: Layout, region: Region) -> Array:
    """The links that an author lists: under a heading such as "References", or unstyled among the paragraphs."""
    blocks = layout.blocks
    wanted = np.zeros(len(blocks), dtype=bool)
    is_list = blocks.tagged("ul", "ol", "dl")
    opens_list = np.bincount(blocks.first, is_list, len(blocks) + 1)[1:] > 0
    labels = (
        (layout.is_heading | opens_list)
        & (blocks.size < 40)
        & (region.kept_size[0] > 0)
        & (layout.position > layout.title_at)
    )
    for at in indices(labels & (layout.link < 0.5)).tolist():
        if _SOURCES.fullmatch(blocks.texts[at]):
            section = layout.common_ancestor(at, at + 2)[at]
            wanted[at : min(layout.section_end[at], blocks.end[section])] = True
    if not any_set(wanted):
        return region.kept
    return wanted & ~blocks.within(
        (blocks.tagged("nav", "footer") | layout.with_role("navigation")) & region.is_dropped
    )


def headline(layout: Layout, region: Region) -> Array:
    """The page's own heading, unless the same words are already kept."""
    blocks, at = layout.blocks, layout.title_at
    if any_set(region.kept & (layout.text_number == layout.text_number[at])):
        return region.kept
    is_h1 = blocks.within(blocks.tagged("h1"))[at]
    is_logo = layout.link[at] > 0.5 and blocks.within(layout.with_role("header", "navigation") & region.is_dropped)[at]
    if is_h1:
        is_headline = not is_logo or layout.title_match >= SURE_TITLE
    else:
        is_headline = layout.title_match >= HEADLINE_MATCH and region.is_allowed[at]
    wanted: Array = (layout.position == at) & is_headline
    return wanted
