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
        if label := _label(icon) or ("" if _is_beside_text(icon) or icon.closest("a, button") else _sign(icon)):
            icon.replace_with(Text(label))
    # Ticks alone are mere bullets. They say something in a list that has crosses too.
    signs = {icon: _sign(icon) for icon in body.select(f"li {_ICONS}:first-child:not(a *, button *)")}
    lists = {icon.closest("ul, ol") for icon, sign in signs.items() if sign == "✗"}
    for icon, sign in signs.items() if lists else ():
        if sign and icon.closest("ul, ol") in lists:
            icon.replace_with(Text(f"{sign} "))


def _label(icon: Element) -> str:
    """Beside other text, a mere title is a tooltip."""
    if icon.tag != "svg" and words(icon):
        return ""
    label = attr(icon, "aria-label") or ("" if _is_beside_text(icon) else attr(icon, "title") or words(icon))
    return label if len(label) <= MAX_LABEL_CHARS else ""


def _is_beside_text(icon: Element) -> bool:
    cell = icon.closest("td")
    return cell is None or is_longer(cell, size(icon))


def _sign(icon: Element) -> str:
    names, text = attr(icon, "class"), icon.text.strip()
    if "material-" in names and text:
        # This font draws a word as its picture.
        names = text
    elif text:
        return ""
    found = _SIGN.search(names.lower()) or _SIGN.search(attr(icon, "data-icon"))
    return "" if not found else "✓" if found["tick"] else "✗"
