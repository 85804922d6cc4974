"""Text that is not ordinary markup: the labels of a diagram, and the variants in a product's drop-down list."""

import re

from turbohtml import Element, Text

from portside.convert.html.dom import attr, holding, names, outermost, words

MAX_VARIANTS = 100

_UNDRAWN = (
    "title, desc, metadata, defs, symbol, switch > foreignObject ~ *,[display=none], [visibility=hidden], [opacity='0']"
)
_LABELS = "text, foreignObject"
_OFFER = re.compile(r"[$€£¥₹₩₽￥] ?\d|\d ?(?:[$€£₽円元]|kr\b|zł|EUR|USD|CHF)|(?i:sold out|out of stock|in stock)")
_VARIANT = re.compile(r"varia(?:nt|tion)|attribute|(?<![a-z])(?<!page.)(?<!font.)(?:size|colou?r)s?(?![a-z])")
_NOT_A_VARIANT = re.compile(r"quantity|qty|sort|filter|country|currency|lang")


def read_diagrams(body: Element) -> None:
    """Replace each drawing by its labels, in the order of its source."""
    for drawing in outermost(body, "svg"):
        drawing.remove(_UNDRAWN)
        for line in drawing.select("tspan:is([x], [y], [dy]), br, p, div"):
            line.insert_before(Text(" "))
        labels = filter(None, map(words, outermost(drawing, _LABELS)))
        is_inline = drawing.closest("a, button, p, td, th, h1, h2, h3, h4") is not None
        attrs = None if is_inline else {"md-diagram": ""}
        drawing.replace_with(holding("span" if is_inline else "p", "; ".join(labels), attrs))


def list_variants(body: Element) -> None:
    """A drop-down list is a control and is left out, unless it is where a shop gives its sizes, prices or stock."""
    for menu in body.select("select:not(nav *, footer *)"):
        options = menu.find_all("option", limit=MAX_VARIANTS + 1)
        if len(options) <= MAX_VARIANTS and _offers_variants(menu):
            items = [holding("li", _variant(option)) for option in options if _is_choice(option)]
            attrs = {name: value for name in ("class", "style", "hidden") if (value := menu.attr(name)) is not None}
            menu.replace_with(Element("ul", {**attrs, "md-variants": ""}, items))


def _offers_variants(menu: Element) -> bool:
    name = f"{names(menu)} {attr(menu, 'name')} {attr(menu, 'aria-label')}".lower()
    if _NOT_A_VARIANT.search(name):
        return False
    is_for_sale = menu.closest("form:is([action*=cart], [action*=basket], [class*=cart])") is not None
    return bool(
        _OFFER.search(menu.text) or _VARIANT.search(name) or (is_for_sale and re.search(r"[^\d\s+]", menu.text))
    )


def _is_choice(option: Element) -> bool:
    """An option with an empty value is a prompt, such as "Choose a size"."""
    return option.attr("value") != "" and bool(words(option)) and not option.matches("[hidden], [disabled][selected]")


def _variant(option: Element) -> str:
    group = option.closest("optgroup[label]")
    text = f"{attr(group, 'label')}: {words(option)}" if group else words(option)
    return text if option.attr("disabled") is None else f"{text} (unavailable)"
