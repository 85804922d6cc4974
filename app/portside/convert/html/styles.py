"""Which elements a page's own CSS hides, and how. Only simple rules are read, and a doubt keeps the text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

from turbohtml import Element

from portside.convert.html.dom import attr

# Keeps the work linear when thousands of rules name one class.
MAX_RULES_PER_NAME = 16


class Hiding(Enum):
    # As a closed panel is.
    FOLDED = "folded"
    # As a part is that fades in on scrolling.
    FADED = "faded"
    # As only text that is never meant to be seen is.
    CONCEALED = "concealed"
    # Children may set a size of their own, which is a common trick of layout.
    ZERO_FONT = "zero font"


class Rule(NamedTuple):
    selector: str
    weight: tuple[bool, int, int, int]
    # None for a rule that shows.
    hiding: Hiding | None
    # What a rule that shows takes back.
    properties: frozenset[str]


_RELEVANT = re.compile(
    r"display|visibility|opacity|font(?:-size)?\s*:\s*(?:0|1px)|-\d{3}|clip|overflow|transparent|scale\(0|background"
)
_ZERO = re.compile(r"0*\.?0+(?:[a-z]+|%)?")
_TINY = re.compile(r"0*\.?0+(?:[a-z]+|%)?|(?:1|0?\.\d+)p[xt]|0?\.0\d*r?em")
_FAR = re.compile(r"-(?:(?:999|\d{4,})(?:\.\d+)?p[xt]|\d{3,}(?:r?em|vw))")
_EMPTY_CLIP = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_PIECE = re.compile(r"([^{}]*+)(?:\{([^{}]*+)\}|([{}])|\Z)")
_SIMPLE = re.compile(r"(?:(?:\\.|[\w.#-])++[ >]*+){1,5}")
_SUBJECT = re.compile(r"([.#]?(?:\\.|[\w-])++)$")
_WIDE_SCREEN = re.compile(
    r"@(?:layer|supports)|@media\s+(?:only\s+)?(?:screen|all)\s*$|@media(?!.*(?:max-|print)).*min-width"
)
_ANIMATED = ("transform", "transition", "animation", "will-change", "translate", "filter")


def declarations(style: str) -> dict[str, str]:
    pairs = (part.partition(":") for part in _COMMENT.sub("", style).lower().split(";"))
    return {name.strip(): value.partition("!")[0].strip() for name, _, value in pairs}


def hiding_of(style: dict[str, str]) -> Hiding | None:
    get = style.get
    placed = get("position") in ("absolute", "fixed", "relative")
    moves = ("text-indent", "margin-left", *(("left", "top", "right") if placed else ()))
    clipped = get("overflow") in ("hidden", "clip")
    if any(_FAR.fullmatch(get(name, "")) for name in moves) or _EMPTY_CLIP.match(get("clip") or get("clip-path", "")):
        return Hiding.CONCEALED
    if get("display") == "none" or get("visibility") in ("hidden", "collapse"):
        return Hiding.FOLDED
    # A box with no height but with padding is how a video keeps its shape.
    flat = clipped and not any(name.startswith("padding") for name in style)
    if flat and any(_TINY.fullmatch(get(name, "")) for name in ("height", "max-height", "width", "max-width")):
        return Hiding.FOLDED
    if _TINY.fullmatch(get("font-size") or get("font", "").partition("/")[0]):
        return Hiding.ZERO_FONT
    colour, background = get("color"), get("background-color") or get("background")
    if colour and colour not in ("inherit", "initial", "unset") and colour == background:
        return Hiding.ZERO_FONT
    if colour == "transparent" and not any("background" in name or "text-s" in name for name in style):
        return Hiding.ZERO_FONT
    if _ZERO.fullmatch(get("opacity", "")) and not any(name.startswith(_ANIMATED) for name in style):
        return Hiding.FADED
    return None


def _shown_properties(style: dict[str, str]) -> frozenset[str]:
    return frozenset(name for name in ("display", "visibility", "opacity", "height", "max-height") if name in style)


def styled_hidden(body: Element, sheets: list[str]) -> dict[Element, Hiding]:
    hidden = _hidden_by_sheets(body, sheets)
    for element in body.select("[style]"):
        if _RELEVANT.search(text := attr(element, "style").lower()):
            style = declarations(text)
            if hiding := hiding_of(style):
                hidden[element] = hiding
            elif "display" in style or "visibility" in style or "opacity" in style:
                hidden.pop(element, None)
    return hidden


def _blocks(sheet: str) -> Iterator[tuple[str, str]]:
    """The selectors and declarations of the rules that apply on a desktop screen."""
    applies = [True]
    for head, block, brace in _PIECE.findall(_COMMENT.sub("", sheet)):
        if block:
            if applies[-1]:
                yield head.rpartition(";")[2], block
        elif brace == "{":
            applies.append(applies[-1] and bool(_WIDE_SCREEN.match(head.rpartition(";")[2].strip()[:200])))
        elif brace and len(applies) > 1:
            applies.pop()


def _rules(sheets: list[str]) -> dict[str, list[Rule]]:
    """Each rule under the last class, id or tag of its selector."""
    rules: dict[str, list[Rule]] = {}
    for order, (selectors, block) in enumerate(found for sheet in sheets for found in _blocks(sheet)):
        if not _RELEVANT.search(block):
            continue
        style = declarations(block)
        hiding, properties = hiding_of(style), _shown_properties(style)
        for selector in map(str.strip, selectors.split(",")) if hiding or properties else ():
            named = len(selector) < 200 and ("." in selector or "#" in selector)
            if named and _SIMPLE.fullmatch(selector) and (subject := _SUBJECT.search(selector)):
                alike = rules.setdefault(subject[1].replace("\\", ""), [])
                if len(alike) < MAX_RULES_PER_NAME:
                    weight = ("!important" in block, selector.count("#"), selector.count("."), order)
                    alike.append(Rule(selector, weight, hiding, properties))
    return rules


def _hidden_by_sheets(body: Element, sheets: list[str]) -> dict[Element, Hiding]:
    rules = _rules(sheets)
    hiders = {name for name, alike in rules.items() if any(rule.hiding for rule in alike)}
    hidden: dict[Element, Hiding] = {}
    for element in body.iter_elements() if hiders else ():
        keys = [element.tag, f"#{attr(element, 'id')}", *[f".{name}" for name in attr(element, "class").split()]]
        if hiders.isdisjoint(keys):
            continue
        matching = [rule for key in set(keys) for rule in rules.get(key, ()) if _matches(element, rule.selector)]
        shown: set[str] = set()
        for rule in sorted(matching, key=lambda rule: rule.weight, reverse=True):
            if not rule.hiding:
                shown |= rule.properties
            elif rule.hiding in (Hiding.CONCEALED, Hiding.ZERO_FONT) or shown.isdisjoint(rule.properties):
                hidden[element] = rule.hiding
                break
    return hidden


def _matches(element: Element, selector: str) -> bool:
    with suppress(ValueError):
        return element.matches(selector)
    return False
