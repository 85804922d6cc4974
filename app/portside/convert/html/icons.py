"""Icons that carry a fact, such as the ticks and crosses of a comparison, become text."""

import re

from turbohtml import Element, Text

from portside.convert.html.dom import attr, is_longer, size, words

MAX_LABEL_CHARS = 20

_ICONS = ":is(svg, i, span:is([aria-label], [class*=icon], [class*=material-], [class*=fa-]))"
# The names that icon sets give them, as in "fa-check", "lucide-circle-x" and "check_circle".
_SIGN = re.compile(
    r"(?:^|(?<![^ #])(?:fa|la|bi|ri|ti|ph|mdi|lucide|feather|tabler|[a-z]*icons?)[-_]+)(?:circle[-_]|square[-_])?"
    r"(?:(?P<tick>check|checkmark|tick|done|ok)|times|xmark|x|close|cross|cancel|remove)"
    r"(?:[-_](?:circle|square|fill|line|lg|o|icon))*(?: |$)"
)


def name_icons(body: Element) -> None:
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
    names, text = attr(icon, "class"), icon.text.strip()
    if "material-" in names and text:
        # This font draws a word as its picture.
        names = text
    elif text:
        return ""
    found = _SIGN.search(names.lower()) or _SIGN.search(attr(icon, "data-icon"))
    return "" if not found else "✓" if found["tick"] else "✗"
