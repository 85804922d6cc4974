"""Prune a page down to its main content."""

from itertools import groupby
from operator import itemgetter

import numpy as np
from turbohtml import Element, Text

from portside.convert.html.main_content.arrays import Array, indices
from portside.convert.html.main_content.blocks import INLINE, Blocks
from portside.convert.html.main_content.features import Features
from portside.convert.html.main_content.layout import Layout, Region
from portside.convert.html.main_content.model import Model, shipped_model
from portside.convert.html.main_content.selection import choose, choose_without_model, loses_prose
from portside.convert.html.main_content.words import BOILERPLATE, Words, name_of, role_bits, role_mask
from portside.convert.html.omitted import Extraction

# The features take about 3 kB a block, and the model was never shown a page of this length.
MAX_BLOCKS = 20_000
MEDIA = ("img", "iframe", "video", "audio", "hr")
# A caption and its credits have no more blocks than this.
CAPTION_LENGTH = 3


def keep_main_content(body: Element, title: str | None, model: Model | None = None) -> Extraction:
    """Prune `body` in place."""
    blocks = Blocks(body)
    if not blocks:
        return Extraction()
    layout = Layout(blocks, title)
    if len(blocks) > MAX_BLOCKS:
        kept, note = choose_without_model(layout)
    else:
        kept, note = choose(layout, (model or shipped_model()).predict(Features(layout)))
    return Extraction(_prune(layout, Region(layout, kept)), loses_prose(layout, kept), note)


def _prune(layout: Layout, region: Region) -> Element:
    """Returns an element that holds what was taken out."""
    blocks, kept = layout.blocks, region.kept
    _prune_media(layout, kept, region)

    has_own_text = np.bincount(layout.box, kept, len(blocks.elements)) > 0
    illustrations = _illustrations(layout, kept, region)
    # Each part that goes, with the number of its first piece.
    parts: list[tuple[int, Element | Text]] = []
    for at in indices(region.is_dropped & (region.kept_size[blocks.parent] > 0)).tolist():
        element = blocks.elements[at]
        if at in illustrations and (image := element.select_one("img")):
            element.replace_with(Element("div", None, [image]))
        elif has_own_text[blocks.parent[at]] and blocks.tags[at] not in INLINE:
            # The text on either side must not run together.
            element.replace_with(Element("div"))
        parts.append((blocks.first_piece[at], element))
    loose = indices(~kept[blocks.piece_block] & (region.kept_size[blocks.piece_holder] > 0)).tolist()
    return _gathered(blocks, parts + [(at, blocks.pieces[at]) for at in loose])


def _gathered(blocks: Blocks, parts: list[tuple[int, Element | Text]]) -> Element:
    """Move the parts into a new element, in page order. The pieces of one block stay together."""
    dropped, block_of = Element("div"), blocks.piece_block.tolist()
    # Within one tree a node is moved, where between two it would be copied.
    blocks.elements[0].append(dropped)
    for _, run in groupby(sorted(parts, key=itemgetter(0)), lambda part: block_of[part[0]]):
        dropped.append(holder := Element("div"))
        holder.extend([node for _, node in run])
    dropped.extract()
    return dropped


def _illustrations(layout: Layout, kept: Array, region: Region) -> set[int]:
    """Dropped elements that are no more than a caption in the content. Their image stays."""
    is_caption = layout.blocks.within(layout.with_role("caption")) | (region.is_enclosed & (layout.link < 0.5))
    is_inside = (
        region.is_allowed
        & (region.share[region.kept_ancestor] > 0.5)
        & (layout.length[region.dropped_ancestor] <= CAPTION_LENGTH)
    )
    return set(region.dropped_ancestor[~kept & is_caption & is_inside].tolist())


def _prune_media(layout: Layout, kept: Array, region: Region) -> None:
    """The model judges only text, so an image stays if the text around it does."""
    blocks, kept_size = layout.blocks, region.kept_size.tolist()
    found = [
        (element, parent, piece)
        for element, parent, piece in blocks.textless
        if kept_size[parent] and next(element.iter_elements(MEDIA, include_self=True), None)
    ]
    if not found:
        return
    elements, parents, pieces = zip(*found, strict=True)
    parent, piece = np.array(parents), np.array(pieces)
    is_boilerplate = role_bits(Words(list(map(name_of, elements)))) & role_mask(*BOILERPLATE) > 0
    # Whether the piece before it and the piece after it are kept.
    beside = np.concatenate([[False], kept[blocks.piece_block], [False]])
    before, after = beside[piece], beside[piece + 1]
    is_header = np.array([element.tag == "header" for element in elements]) & (parent == 0)
    stays = (before & after) | ((region.share[parent] > 0.5) & (before | after | (parent > 0)))
    for at in indices(is_boilerplate | is_header | ~stays):
        elements[at].extract()
