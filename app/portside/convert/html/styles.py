"""Which elements a page's own CSS hides, and how. Only simple rules are read, and a doubt keeps the text."""

import re
from collections.abc import Iterable, Iterator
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


class Block(NamedTuple):
    order: int
    selectors: str
    declarations: str


class Rule(NamedTuple):
    selector: str
    weight: tuple[bool, int, int, int]
    # None for a rule that shows.
    hiding: Hiding | None
    # What a rule that shows takes back.
    properties: frozenset[str]


_MAY_HIDE = re.compile(
    r"display\s*:\s*none|hidden|collapse|-\d{3}|clip|(?:font|font-size|opacity)\s*:\s*(?:0|\.0|1p)"
    r"|(?<!-)color\s*:\s*(?:transparent|white|#fff)"
)
_SHOWING = ("display", "visibility", "opacity", "height", "max-height")
_ZERO = re.compile(r"0*\.?0+(?:[a-z]+|%)?")
_TINY = re.compile(r"0*\.?0+(?:[a-z]+|%)?|(?:1|0?\.\d+)p[xt]|0?\.0\d*r?em")
_FAR = re.compile(r"-(?:(?:999|\d{4,})(?:\.\d+)?p[xt]|\d{3,}(?:r?em|vw))")
_EMPTY_CLIP = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_PIECE = re.compile(r"([^{}]*+)(?:\{([^{}]*+)\}|([{}])|\Z)")
_SIMPLE = re.compile(r"(?:(?:\\.|[\w.#-])++[ >]*+){1,5}")
_NAME = re.compile(r"[.#]?(?:[\w-]++|\\.)++")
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


def styled_hidden(body: Element, sheets: list[str]) -> dict[Element, Hiding]:
    hidden = _hidden_by_sheets(body, sheets)
    for element in body.select("[style]"):
        text = attr(element, "style").lower()
        if _MAY_HIDE.search(text) and (hiding := hiding_of(declarations(text))):
            hidden[element] = hiding
        elif element in hidden and declarations(text).keys() & {"display", "visibility", "opacity"}:
            del hidden[element]
    return hidden


def _blocks(sheet: str) -> Iterator[tuple[str, str]]:
    """The selectors and declarations of the rules that apply on a desktop screen."""
    applies = [True]
    for head, block, brace in _PIECE.findall(_COMMENT.sub("", sheet)):
        if block:
            if applies[-1]:
                yield head.rpartition(";")[2], block.lower()
        elif brace == "{":
            applies.append(applies[-1] and bool(_WIDE_SCREEN.match(head.rpartition(";")[2].strip()[:200])))
        elif brace and len(applies) > 1:
            applies.pop()


def _index(blocks: Iterable[Block]) -> dict[str, list[Rule]]:
    """Each rule under the last class, id or tag of its selector."""
    rules: dict[str, list[Rule]] = {}
    for order, selectors, block in blocks:
        style = declarations(block)
        hiding, properties = hiding_of(style), frozenset(style.keys() & _SHOWING)
        for selector in map(str.strip, selectors.split(",")) if hiding or properties else ():
            if ("." in selector or "#" in selector) and _SIMPLE.fullmatch(selector):
                weight = ("!important" in block, selector.count("#"), selector.count("."), order)
                rules.setdefault(_subjects(selector)[-1], []).append(Rule(selector, weight, hiding, properties))
    return rules


def _subjects(selectors: str) -> list[str]:
    found: list[str] = _NAME.findall(selectors)
    return [name.replace("\\", "") for name in found] if "\\" in selectors else found


def _matching(element: Element, rules: dict[str, list[Rule]]) -> list[Rule]:
    found = (rule for key in rules.keys() & _keys(element) for rule in rules[key][-MAX_RULES_PER_NAME:])
    return [rule for rule in found if _matches(element, rule.selector)]


def _keys(element: Element) -> list[str]:
    return [element.tag, f"#{attr(element, 'id')}", *[f".{name}" for name in attr(element, "class").split()]]


def _hidden_by_sheets(body: Element, sheets: list[str]) -> dict[Element, Hiding]:
    """Sheets are long, so the rules that show are read only for the elements that some rule hides."""
    blocks = [Block(order, *found) for order, found in enumerate(found for sheet in sheets for found in _blocks(sheet))]
    hiders = _index(block for block in blocks if _MAY_HIDE.search(block.declarations))
    suspects = [
        element
        for element in (body.iter_elements() if hiders else ())
        if not hiders.keys().isdisjoint(_keys(element)) and any(rule.hiding for rule in _matching(element, hiders))
    ]
    if not suspects:
        return {}
    keys = {key for element in suspects for key in _keys(element)}
    rules = _index(block for block in blocks if not keys.isdisjoint(_subjects(block.selectors)))
    hidden: dict[Element, Hiding] = {}
    for element in suspects:
        shown: set[str] = set()
        for rule in sorted(_matching(element, rules), key=lambda rule: rule.weight, reverse=True):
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
