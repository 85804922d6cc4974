"""Facts that are not ordinary text become text: diagram labels, product variants, icons and check boxes."""

import re
from itertools import islice

from turbohtml import Element, Text

from portside.convert.html.dom import BLOCKS, attr, first_text, holding, is_longer, names, outermost, size, words

MAX_VARIANTS = 100

_UNDRAWN = (
    "title, desc, metadata, defs, symbol, switch > foreignObject ~ *,[display=none], [visibility=hidden], [opacity='0']"
)
_LABELS = "text, foreignObject"
_OFFER = re.compile(r"[$€£¥₹₩₽￥] ?\d|\d ?(?:[$€£₽円元]|kr\b|zł|EUR|USD|CHF)|(?i:sold out|out of stock|in stock)")
_VARIANT = re.compile(r"varia(?:nt|tion)|attribute|(?<![a-z])(?<!page.)(?<!font.)(?:size|colou?r)s?(?![a-z])")
_NOT_A_VARIANT = re.compile(r"quantity|qty|sort|filter|country|currency|lang")

MAX_LABEL_CHARS = 20

_ICONS = ":is(svg, i, span:is([aria-label], [class*=icon], [class*=material-], [class*=fa-]))"
# The names that icon sets give them, as in "fa-check", "lucide-circle-x" and "check_circle".
_ICON_NAME = re.compile(
    r"(?:^|(?<![^ #])(?:fa|la|bi|ri|ti|ph|mdi|lucide|feather|tabler|[a-z]*icons?)[-_]+)(?:circle[-_]|square[-_])?"
    r"(?:(?P<tick>check|checkmark|tick|done|ok)|times|xmark|x|close|cross|cancel|remove)"
    r"(?:[-_](?:circle|square|fill|line|lg|o|icon))*(?: |$)"
)

# How many elements out from a box its words may be.
MAX_LABEL_DISTANCE = 3

# A style sheet opens menus and panels with check boxes too.
_CHECK_BOXES = (
    ":is(input[type=checkbox], [role=checkbox], li[data-checked], li[aria-checked])"
    ":not(nav *, header *, pre *, [class*=toggle], [id*=toggle], [aria-hidden=true]:not(li *))"
)
_TICKED = "[checked], [aria-checked=true], [data-checked=true]"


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


def name_icons(body: Element) -> None:
    """Icons that carry a fact, such as the ticks and crosses of a comparison."""
    for icon in body.select(f"td {_ICONS}"):
        if label := _cell_text(icon):
            icon.replace_with(Text(label))
    # Ticks alone are mere bullets. They say something in a list that has crosses too.
    signs = {icon: _sign(icon) for icon in body.select(f"li {_ICONS}:first-child:not(a *, button *)")}
    lists = {icon.closest("ul, ol") for icon, sign in signs.items() if sign == "✗"}
    for icon, sign in signs.items():
        if sign and icon.closest("ul, ol") in lists:
            icon.replace_with(Text(f"{sign} "))


def _cell_text(icon: Element) -> str:
    cell = icon.closest("td")
    if cell is None or is_longer(cell, size(icon)):
        # Beside other text, a mere title is a tooltip.
        return _as_label(icon, attr(icon, "aria-label"))
    label = _as_label(icon, attr(icon, "aria-label") or attr(icon, "title") or words(icon))
    return label or ("" if icon.closest("a, button") else _sign(icon))


def _as_label(icon: Element, name: str) -> str:
    shows_text = icon.tag != "svg" and words(icon)
    return "" if shows_text or len(name) > MAX_LABEL_CHARS else name


def _sign(icon: Element) -> str:
    classes, text = attr(icon, "class"), icon.text.strip()
    if "material-" in classes and text:
        # This font draws a word as its picture.
        classes = text
    elif text:
        return ""
    found = _ICON_NAME.search(classes.lower()) or _ICON_NAME.search(attr(icon, "data-icon"))
    return "" if not found else "✓" if found["tick"] else "✗"


def mark_tasks(body: Element) -> None:
    """Write the state of each check box, as `[x]` or `[ ]`, before the words that it belongs to."""
    boxes = body.select(_CHECK_BOXES)
    # Outside lists and tables, boxes that are all empty are only a form to fill in.
    has_state = any(box.matches(_TICKED) for box in boxes)
    marked: set[Element] = set()
    for box in boxes:
        if not (has_state or box.matches("li, li *, td *")) or not (holder := _holder(box)):
            continue
        text = first_text(holder)
        block = (text and text.closest(BLOCKS)) or holder
        is_in_line = block != box and box.closest(BLOCKS) == block
        mark = Text("[x] " if box.matches(_TICKED) else "[ ] ")
        if is_in_line and not (block in marked and block.matches(_CHECK_BOXES)):
            box.insert_before(mark)
        elif block not in marked:
            block.insert(0, mark)
        marked.add(block)


def _holder(box: Element) -> Element | None:
    """The closest element that has words, or the box's own cell."""
    around = (node for node in (box, *islice(box.ancestors, MAX_LABEL_DISTANCE)) if isinstance(node, Element))
    return next((node for node in around if node.tag == "td" or first_text(node)), None)
