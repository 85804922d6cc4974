"""One document, of which the model may only trim the edges. Each rule names more blocks to keep."""

import re

import numpy as np

from portside.convert.html.main_content.arrays import Array, group_total, running_total
from portside.convert.html.main_content.layout import Layout
from portside.convert.html.main_content.region import LABEL_SIZE, Region

# A block of this size that is not mostly links is prose.
PARAGRAPH_SIZE = 100
# A block matches the page's title at least this well to count as its headline.
HEADLINE_MATCH = 0.6
# The summary and the facts under a headline have no more blocks than this.
LEAD_LENGTH = 25
# Manuals have fewer styles of element than this, where shops and newspapers have several times as many.
MANUAL_STYLES = 100
# A box with a larger share of links advertises other pages.
TEASER_LINK_SHARE = 0.3
MIN_CAPTION_SIZE = 20
MOSTLY = 0.5
# A linked `h1` in the banner is the site's logo, unless it matches the page's title this well.
SURE_TITLE = 0.8
_SOURCES = re.compile(
    r"\W*\d*\W*(?:references?|sources?|bibliography|citations|works cited|further reading|see also|external links|notes"
    r"|quellen|literatur|einzelnachweise|références|referencias|fuentes|fontes|fonti|bronnen|źródła|источники|литература"
    r"|参考(?:文献|资料|資料|链接)?|出典|참고 ?(?:문헌|자료))(?: (?:and|&) [\w ]+| cited)?\W*",
    re.IGNORECASE,
)


def _is_prose(layout: Layout) -> Array:
    prose: Array = (layout.blocks.size >= PARAGRAPH_SIZE) & (layout.link <= 0.5) & ~layout.is_copy
    return prose


def _is_between(flags: Array) -> Array:
    """Per block: whether flagged blocks stand both before and after it."""
    count = running_total(flags)
    between: Array = (count[:-1] > 0) & (count[1:] < count[-1])
    return between


def _is_offer(layout: Layout, region: Region) -> Array:
    """Per block: whether it is in a dropped box whose name and content agree that it is not part of the text."""
    blocks = layout.blocks
    is_named = layout.having("promotion", "sharing", "popup", "related", "navigation", "comment", "footer")
    is_named &= region.held == 0
    asks = blocks.total(blocks.within(blocks.tagged("button", "form", "label"))) > 0
    return blocks.within(is_named & (asks | (layout.link_share > TEASER_LINK_SHARE) | blocks.tagged("nav", "footer")))


def _with_its_box(layout: Layout, region: Region, wanted: Array) -> Array:
    """The `wanted` blocks, and the titles and short lines of each dropped box that they are most of."""
    blocks = layout.blocks
    is_box = (region.held == 0) & (blocks.total(wanted * blocks.size) > MOSTLY * layout.text_size)
    return wanted | blocks.within(is_box)


def titled_article(layout: Layout, region: Region) -> Array:
    """The text under the page's headline, if the model preferred something else, such as a feed behind it."""
    blocks, at = layout.blocks, layout.title_at
    if layout.title_match < HEADLINE_MATCH or not layout.is_heading[at]:
        return region.kept
    is_prose = _is_prose(layout) & (layout.place > at)
    article = blocks.around(blocks.total(is_prose) > 1)[at]
    inside = (layout.place > at) & (layout.place < blocks.end[article])
    if not article or (region.kept & is_prose & inside).any():
        return region.kept
    wanted: Array = inside & (layout.link < 0.5) & ~blocks.within(layout.is_furniture & (blocks.first > at))
    return wanted


def lead(layout: Layout, region: Region) -> Array:
    """What stands between the headline and the body: a summary, a recipe's times, an issue's state."""
    blocks, at = layout.blocks, layout.title_at
    after = region.kept & (layout.place > at) & ~layout.is_heading
    if layout.title_match < HEADLINE_MATCH or not after.any():
        return region.kept
    start = (after & (layout.path == np.bincount(layout.path, after * blocks.size).argmax())).argmax()
    if start > at + LEAD_LENGTH:
        start = min(after.argmax(), at + LEAD_LENGTH)
    is_aside = (
        (layout.is_furniture | blocks.tagged("button", "label", "form")) & (blocks.first > at) & (region.held == 0)
    )
    wanted: Array = (layout.place > at) & (layout.place < start) & (layout.link < 0.5) & ~blocks.within(is_aside)
    return wanted


def prose_between(layout: Layout, region: Region) -> Array:
    """Prose that stands between kept prose in one part of the page, whatever it is called."""
    is_prose = _is_prose(layout)
    wanted = is_prose & ~region.kept & region.is_amid & (region.share[region.home] > MOSTLY)
    if not wanted.any():
        return region.kept
    wanted &= _is_between(is_prose & region.kept) & ~_is_offer(layout, region)
    return _with_its_box(layout, region, wanted)


def manual(layout: Layout, region: Region) -> Array:
    """On a page as plain as a manual's, all prose but that which the page sets outside its text."""
    blocks = layout.blocks
    wanted = _is_prose(layout) | blocks.within(blocks.tagged("pre"))
    wanted |= (blocks.size >= LABEL_SIZE) & (layout.link <= 0.5)
    if layout.style.max() >= MANUAL_STYLES or not (wanted := wanted & ~region.kept).any():
        return region.kept
    # The text is the smallest element that holds all that is kept.
    kept = np.flatnonzero(region.kept)
    text = layout.joining(kept[0], kept[-1] + 1)[kept[0]] if len(kept) else 0
    is_inside = (layout.place >= blocks.first[text]) & (layout.place < blocks.end[text])
    is_named = layout.having("promotion", "popup", "footer", "comment") & (region.held == 0)
    is_named |= layout.is_furniture & (region.held == 0) & ~is_inside[blocks.first]
    is_named &= ~(layout.is_heading[blocks.first] & (group_total(layout.family, region.held) > 0))
    return _with_its_box(layout, region, wanted & ~blocks.within(is_named) & ~_is_offer(layout, region))


def captions(layout: Layout, region: Region) -> Array:
    """The caption of a picture that stands in the text, but not those of a gallery."""
    blocks = layout.blocks
    is_caption = blocks.within(layout.having("caption")) & (blocks.size >= MIN_CAPTION_SIZE) & (layout.link < 0.5)
    is_caption &= ~layout.is_copy & (region.share[region.home] > MOSTLY) & (layout.length[region.gap] <= 4)
    return region.opened(is_caption & (layout.place > layout.title_at))


def sources(layout: Layout, region: Region) -> Array:
    """The links that an author lists: under a heading such as "References", or unstyled among the paragraphs."""
    blocks = layout.blocks
    wanted = np.zeros(len(blocks), dtype=bool)
    is_list = blocks.tagged("ul", "ol", "dl")
    opens_list = np.bincount(blocks.first, is_list, len(blocks) + 1)[1:] > 0
    labels = (
        (layout.is_heading | opens_list) & (blocks.size < 40) & (region.held[0] > 0) & (layout.place > layout.title_at)
    )
    for at in np.flatnonzero(labels & (layout.link < 0.5)).tolist():
        if _SOURCES.fullmatch(blocks.texts[at]):
            section = layout.joining(at, at + 2)[at]
            wanted[at : min(layout.section_end[at], blocks.end[section])] = True
    return wanted & ~blocks.within((blocks.tagged("nav", "footer") | layout.having("navigation")) & (region.held == 0))


def headline(layout: Layout, region: Region) -> Array:
    """The page's own heading, unless the same words are already kept."""
    blocks, at = layout.blocks, layout.title_at
    is_h1 = blocks.within(blocks.tagged("h1"))[at]
    is_logo = layout.link[at] > 0.5 and blocks.within(layout.having("header", "navigation") & (region.held == 0))[at]
    if is_h1:
        is_headline = not is_logo or layout.title_match >= SURE_TITLE
    else:
        is_headline = layout.title_match >= HEADLINE_MATCH and region.is_open[at]
    is_new = not region.kept[layout.text_number == layout.text_number[at]].any()
    wanted: Array = (layout.place == at) & (is_headline and is_new)
    return wanted
