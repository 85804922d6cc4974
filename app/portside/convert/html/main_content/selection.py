"""Turn each block's probability of being main content into a choice."""

import numpy as np

from portside.convert.html.main_content.arrays import Array, any_set, indices, running_total
from portside.convert.html.main_content.layout import Layout
from portside.convert.html.main_content.structure import complete, complete_fragments

# A page with no more styles of element than this has no clutter beyond what it names as such.
PLAIN_STYLES = 30
LIKELY = 0.7
# With a lower expected F1, the model is guessing.
UNSURE = 0.45
# This scales the probability of a block that looks like boilerplate.
BOILERPLATE_DISCOUNT = 0.3
# Content this many times the size of what is kept means a large loss, which costs this much, counted in F1.
LARGE_LOSS, COST_OF_LOSS = 1.18, 2.5
# A link, or text that the page has already shown, is less of a loss.
LESSER_WEIGHT = 0.6
# "A good deal of prose" is this many characters in paragraphs, and this share of what is kept.
MUCH_PROSE, MUCH_PROSE_SHARE = 1000, 0.25
NEARLY_ALL = 0.9
# "Almost nothing" is under this many characters, and under this share of the text outside boilerplate.
LITTLE_SIZE, LITTLE_SHARE = 200, 0.2

UNSURE_NOTE = (
    "The main content was hard to tell from the rest of this page, so more of the page is included. "
    "To read all of it, set scope to page."
)


def choose(layout: Layout, probabilities: Array) -> tuple[Array, str | None]:
    """Which blocks to keep, and a note if that is more than the model chose."""
    blocks = layout.blocks
    probabilities = _discount_boilerplate(layout, probabilities)
    threshold, expected = _best_cut(probabilities, blocks.size)
    kept = probabilities >= threshold
    possible = _outside_boilerplate(layout)
    if not any_set(possible) and layout.prose.sum() < LITTLE_SIZE:
        return ~possible, UNSURE_NOTE
    if layout.style.max() < PLAIN_STYLES and (plain := _plain_content(layout, kept, possible)).any():
        return complete(layout, plain), None
    if blocks.size @ kept < min(LITTLE_SIZE, LITTLE_SHARE * blocks.size @ possible):
        return complete(layout, kept | possible), UNSURE_NOTE
    return _widened(layout, complete(layout, kept), probabilities), UNSURE_NOTE if expected < UNSURE else None


def choose_without_model(layout: Layout) -> tuple[Array, str | None]:
    """Drop only what the page itself names as boilerplate."""
    possible = _outside_boilerplate(layout)
    return possible | (not any_set(possible)), None if layout.style.max() < PLAIN_STYLES else UNSURE_NOTE


def loses_prose(layout: Layout, kept: Array) -> bool:
    """Whether a good deal of prose was left out. The small print of a site and its teasers do not count."""
    blocks, lost = layout.blocks, layout.is_paragraph & ~kept
    enough = max(MUCH_PROSE, min(MUCH_PROSE_SHARE * blocks.size @ kept, 4 * MUCH_PROSE))
    if blocks.size @ lost < enough:
        return False
    is_small_print = layout.with_role("navigation", "footer", "popup", "promotion") & (blocks.total(kept) == 0)
    # A teaser is a lone paragraph with a link, among others like it.
    is_teaser = (
        (layout.group_size > 2) & (blocks.total(lost) == 1) & (blocks.total(layout.is_heading * layout.link) > 0)
    )
    return bool(blocks.size @ (lost & ~blocks.within(is_small_print | is_teaser)) >= enough)


def _outside_boilerplate(layout: Layout) -> Array:
    # A mere class name on most of the page, such as "with-sidebar", says nothing.
    is_named = layout.blocks.tagged("nav", "footer", "aside") | (2 * layout.text_size < layout.text_size[0])
    return ~layout.blocks.within(layout.is_boilerplate & is_named)


def _discount_boilerplate(layout: Layout, probabilities: Array) -> Array:
    """Lower the probabilities of boilerplate, and of links above the title, unless the model is sure of them."""
    blocks, is_likely = layout.blocks, probabilities > LIKELY
    is_unlikely = (blocks.total(is_likely) == 0) & (2 * blocks.total(probabilities * blocks.size) < layout.text_size)
    is_menu = (layout.position < layout.title_at) & (layout.title_match > LIKELY) & (layout.link > 0.5) & ~is_likely
    return np.where(
        blocks.within(layout.is_boilerplate & is_unlikely) | is_menu,
        BOILERPLATE_DISCOUNT * probabilities,
        probabilities,
    )


def _best_cut(probabilities: Array, size: Array) -> tuple[float, float]:
    """The lowest probability worth keeping, and the F1 to expect from keeping down to it."""
    order = np.argsort(-probabilities)
    found = (probabilities * size)[order].cumsum()
    expected = 2 * found / (found[-1] + size[order].cumsum() + 1)
    return probabilities[order[expected.argmax()]], expected.max()


def _widened(layout: Layout, kept: Array, probabilities: Array) -> Array:
    """Add the likeliest other blocks, while the risk of a large loss outweighs the clutter that they may bring.

    The model errs on whole parts of a page at once. So the risk that the content is much larger than what is kept is
    taken to be the probability of the block that would make it so, times the model's uncertainty about what is kept.
    """
    uncertainty = 1 - (probabilities * layout.blocks.size) @ kept / (layout.blocks.size @ kept + 1)
    probabilities = np.where(layout.is_copy | (layout.link > 0.5), LESSER_WEIGHT * probabilities, probabilities)
    order = np.where(kept, -2, -probabilities).argsort()
    probabilities, size = probabilities[order], layout.blocks.size[order]
    found, total = (probabilities * size).cumsum(), size.cumsum()
    risk = np.concatenate([probabilities, [0]]).take(total.searchsorted(LARGE_LOSS * total))
    gain = 2 * found / (found[-1] + total + 1) - COST_OF_LOSS * uncertainty * risk
    count = max(1, int(np.count_nonzero(kept)))
    if not (more := gain[count - 1 :].argmax()):
        return kept
    wider = kept.copy()
    wider[order[: count + more]] = True
    return complete_fragments(layout, wider)


def _plain_content(layout: Layout, kept: Array, possible: Array) -> Array:
    """All of the article, or else of the page, but for boilerplate, comments and the rows of links around it."""
    blocks, place = layout.blocks, layout.position
    is_article = blocks.tagged("article") | layout.with_role("main")
    is_outside = ~blocks.covered(is_article)
    is_small_ad = layout.with_role("promotion", "popup") & (layout.text_size < LITTLE_SIZE) & (layout.prose_share < 0.5)
    kept = kept & ~blocks.within(blocks.tagged("nav") | (blocks.tagged("footer") & is_outside) | is_small_ad)

    kept_size = blocks.total(kept * blocks.size)
    is_banner = blocks.tagged("header") & is_outside & (blocks.total(place == layout.title_at) == 0)
    wanted = possible & ~blocks.within((layout.with_role("comment") | is_banner) & (kept_size == 0))
    if len(articles := indices(is_article & (kept_size >= NEARLY_ALL * kept_size[0]))):
        inside: Array = (place >= blocks.first[articles[0]]) & (place < blocks.end[articles[0]])
    else:
        is_text = (layout.link < 0.5) & (~layout.is_heading | (place <= layout.title_at))
        count = running_total(kept | (wanted & is_text & ["©" not in text for text in blocks.texts]))
        inside = (count[1:] > 0) & (count[:-1] < count[-1])
    content: Array = kept | (wanted & inside)
    return content
