"""Prune a page down to its main content."""

from turbohtml import Element

from portside.convert.html.main_content.blocks import Blocks
from portside.convert.html.main_content.features import Features
from portside.convert.html.main_content.layout import Layout
from portside.convert.html.main_content.model import Model, shipped_model
from portside.convert.html.main_content.pruning import prune
from portside.convert.html.main_content.selection import choose


def keep_main_content(body: Element, title: str | None, model: Model | None = None) -> str | None:
    """Prune `body` in place. Returns a note for the reader when more than the main content may be left."""
    blocks = Blocks(body)
    if not blocks:
        return None
    layout = Layout(blocks, title)
    kept, note = choose(layout, (model or shipped_model()).predict(Features(layout)))
    prune(layout, kept)
    return note
