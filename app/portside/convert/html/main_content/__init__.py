"""Prune a page down to its main content."""

from turbohtml import Element

from portside.convert.html.main_content.blocks import Blocks
from portside.convert.html.main_content.features import Features
from portside.convert.html.main_content.layout import Layout
from portside.convert.html.main_content.model import Model, shipped_model
from portside.convert.html.main_content.pruning import prune
from portside.convert.html.main_content.region import Region
from portside.convert.html.main_content.selection import choose, choose_without_model, loses_prose
from portside.convert.html.omitted import Extraction

# The features take about 3 kB a block, and the model was never shown a page of this length.
MAX_BLOCKS = 20_000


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
    return Extraction(prune(layout, Region(layout, kept)), loses_prose(layout, kept), note)
