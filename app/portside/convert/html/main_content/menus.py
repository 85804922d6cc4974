"""Menus are nearly half of a page's blocks. Each is judged by its first entries, and the others stay or go with it."""

from collections.abc import Iterator
from itertools import islice

from turbohtml import Element

from portside.convert.html.dom import size

SAMPLE = 2
# Menus are sampled only on a page with this many list items, and this much text outside its menus.
MANY_ITEMS = 40
OTHER_TEXT = 800
_MENUS = (
    "ul:is(nav *, header *, footer *, [role=navigation] *, [class*=menu i], [class*=nav i], [id*=menu i])"
    ":has(> li > a):not(main *, article *, :has(p, h1, h2, h3, main, article))"
)


def find_menus(body: Element) -> set[Element]:
    """None on a page with little other text, since they may then be what the page is for."""
    if len(body.find_all("li", limit=MANY_ITEMS)) < MANY_ITEMS:
        return set()
    menus = set(body.select(_MENUS))
    kept_size = sum(size(menu) for menu in menus if menus.isdisjoint(islice(menu.ancestors, 3)))
    return menus if size(body) - kept_size > OTHER_TEXT else set()


def sample_of(menu: Element) -> Iterator[Element]:
    return islice((entry for entry in menu if isinstance(entry, Element) and entry.text.strip()), SAMPLE)
