"""Which elements a page's own CSS hides, and how. Only simple rules are read, and a doubt keeps the text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from typing import NamedTuple, cast

from turbohtml import Element

from portside.convert.html.dom import ClassIndex, attr

# These keep the work linear when a page has thousands of rules that match.
MAX_RULES_PER_NAME = 16
MAX_HIDING_RULES = 1000
MAX_TEXT_RULES = 100


class Hiding(Enum):
    # It takes no room, like a closed panel.
    FOLDED = "folded"
    # It is invisible but keeps its place.
    BLANK = "blank"
    # It is transparent, like a part that fades in on scrolling.
    FADED = "faded"
    # It is off screen or clipped away, so it is never meant to be seen.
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
    # The properties that it sets, with which a rule that shows overrides one that hides.
    properties: frozenset[str]


# Each alternative starts with a literal character, which makes the search fast.
_MAY_HIDE = re.compile(
    r"display\s*:\s*none|hidden|collapse|-\d{3}|clip|font(?:-size)?\s*:\s*(?:\.?0(?!\.[1-9]\d*r?em)|1p)"
    r"|opacity\s*:\s*\.?0(?!\.[1-9])"
    r"|color(?<!-color)\s*:\s*(?:transparent|white|#fff|rgba?\((?:255|[\d, ]*, ?0\)))|scale\(0\)|9999"
)
_SHOWING = ("display", "visibility", "opacity", "height", "max-height")
_MAY_SHOW = re.compile(r"display|visibility|opacity|height(?<!e-height)")
_TEXT_STYLES = {
    "text-decoration": re.compile("line-through"),
    "white-space": re.compile("pre(?:-wrap|-line)?|break-spaces"),
}
_ZERO = re.compile(r"0*\.?0+(?:[a-z]+|%)?")
_TINY = re.compile(r"0*\.?0+(?:[a-z]+|%)?|(?:1|0?\.\d+)p[xt]|0?\.0\d*r?em")
_FAR = re.compile(r"-(?:(?:999|\d{4,})(?:\.\d+)?p[xt]|\d{3,}(?:r?em|vw))")
_BEYOND = re.compile(r"(?:9999|\d{5,})px")
_VANISHED = re.compile(r"scale\(0\)|translate[xy]?\(-?(?:9999|\d{5,})px")
_FAINT = re.compile(r"0*\.?0+%?|0?\.0[01]\d*")
_RGB = re.compile(r"rgba?\((\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:[,/ ]+([\d.]+%?))?\)")
_COLOURS = {"white": "#fff", "black": "#000"}
_EMPTY_CLIP = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|circle\(0(?:px|%)?\)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_SIMPLE = re.compile(r"(?:(?:\\.|[\w.#-])++[ >]*+){1,5}")
_NAME = re.compile(r"[.#](?:[\w-]++|\\.)++")
_NAME_OR_TAG = re.compile(r"[.#]?(?:[\w-]++|\\.)++")
_WIDE_SCREEN = re.compile(
    r"@(?:layer|supports)|@media\s+(?:only\s+)?(?:screen|all)\s*$|@media(?!.*(?:max-|print)).*min-width"
)
_ANIMATED = ("transform", "transition", "animation", "will-change", "translate", "filter")


def declarations(style: str) -> dict[str, str]:
    pairs = (part.partition(":") for part in _COMMENT.sub("", style).lower().split(";"))
    return {name.strip(): value.partition("!")[0].strip() for name, _, value in pairs}


def _hiding_by(text: str) -> Hiding | None:
    """`text` is the declarations of a rule, in lower case."""
    return hiding_of(declarations(text)) if _MAY_HIDE.search(text) else None


def hiding_of(style: dict[str, str]) -> Hiding | None:
    get = style.get
    placed = get("position") in ("absolute", "fixed", "relative")
    moves = ("text-indent", "margin-left", "margin-top", *(("left", "top", "right") if placed else ()))
    clipped = not {"hidden", "clip"}.isdisjoint(map(get, ("overflow", "overflow-x", "overflow-y")))
    if _any_is(_FAR, style, moves) or _EMPTY_CLIP.match(get("clip") or get("clip-path", "")):
        return Hiding.CONCEALED
    if placed and _any_is(_BEYOND, style, ("left", "right")):
        return Hiding.CONCEALED
    if get("display") == "none" or get("content-visibility") == "hidden":
        return Hiding.FOLDED
    if get("visibility") in ("hidden", "collapse"):
        return Hiding.BLANK
    # A box with no height but with padding is how a video keeps its shape.
    flat = clipped and all(_ZERO.fullmatch(value) for name, value in style.items() if name.startswith("padding"))
    if flat and _any_is(_TINY, style, ("height", "max-height", "width", "max-width")):
        return Hiding.FOLDED
    if _TINY.fullmatch(get("font-size") or get("font", "").partition("/")[0]):
        return Hiding.ZERO_FONT
    colour, background = _colour(get("color", "")), _colour(get("background-color") or get("background", ""))
    if colour and colour not in ("inherit", "initial", "unset") and colour == background:
        return Hiding.ZERO_FONT
    if colour == "transparent" and not any("background" in name or "text-s" in name for name in style):
        return Hiding.ZERO_FONT
    if _FAINT.fullmatch(get("opacity", "")) and not any(name.startswith(_ANIMATED) for name in style):
        return Hiding.FADED
    if _VANISHED.search(get("transform", "")) and not style.keys() & {"transition", "animation", "opacity"}:
        return Hiding.FADED
    return None


def _any_is(value: re.Pattern[str], style: dict[str, str], names: tuple[str, ...]) -> bool:
    return any(map(value.fullmatch, filter(None, map(style.get, names))))


def _colour(value: str) -> str:
    """One spelling for each colour."""
    value = _COLOURS.get(value, value)
    if found := _RGB.fullmatch(value):
        if _ZERO.fullmatch(found[4] or ""):
            return "transparent"
        return value if found[4] else "#" + "".join(f"{int(part):02x}" for part in found.groups()[:3])
    return "#" + "".join(2 * digit for digit in value[1:]) if len(value) == 4 and value[0] == "#" else value


class Sheets(NamedTuple):
    """The rules that could apply to a page, and the classes and ids that it uses."""

    blocks: list[Block]
    used: set[str]


def read_sheets(body: Element, sheets: list[str], classes: ClassIndex) -> Sheets:
    used = classes.selectors | {f"#{name}" for name in cast(list[str], body.xpath("//@id"))} if sheets else set()
    found = (block for sheet in sheets for block in _blocks(sheet, used))
    return Sheets([Block(order, *block) for order, block in enumerate(found)], used)


def inline_text_styles(body: Element, sheets: Sheets) -> None:
    """Where a sheet strikes text out or keeps its line breaks, say so in the element's `style` for the later steps."""
    for name, value in _TEXT_STYLES.items():
        rules = [
            (_weight(selector, block), selector, found[-1])
            for block in sheets.blocks
            if name in block.declarations and (found := re.findall(rf"{name}(?:-line)?\s*:([^;]*)", block.declarations))
            for selector in _selectors(block, sheets.used)
        ][-MAX_TEXT_RULES:]
        settled: set[Element] = set()
        wanted = ", ".join(selector for _, selector, setting in rules if value.search(setting))
        suspects = set(body.select(f":is({wanted}):not(pre, code, pre *, [style*={name}])")) if wanted else set()
        for _, selector, setting in sorted(rules, reverse=True) if suspects else ():
            for element in suspects.intersection(body.select(f":is({selector})")) - settled:
                settled.add(element)
                if found_value := value.search(setting):
                    element.attrs["style"] = f"{attr(element, 'style')};{name}:{found_value[0]}"


def styled_hidden(body: Element, sheets: Sheets, assumed: Iterable[Element]) -> dict[Element, Hiding]:
    """`assumed` are taken to be hidden, unless their own style shows them."""
    hidden = dict.fromkeys(assumed, Hiding.FOLDED) | _hidden_by_sheets(body, sheets)
    for element in body.select("[style]"):
        text = attr(element, "style").lower()
        if (_MAY_HIDE.search(text) or "background" in text) and (hiding := hiding_of(declarations(text))):
            hidden[element] = hiding
        elif element in hidden and declarations(text).keys() & {"display", "visibility", "opacity"}:
            del hidden[element]
    return hidden


def _blocks(sheet: str, used: set[str]) -> Iterator[tuple[str, str]]:
    """The selectors and declarations of the rules that apply on a desktop screen and name a `used` class or id."""
    applies = [True]
    for piece in _COMMENT.sub("", sheet).split("}"):
        selectors, opens, block = piece.rpartition("{")
        if not opens:
            if len(applies) > 1:
                applies.pop()
            continue
        if "{" in selectors or ";" in selectors:
            *at_rules, selectors = (head.rpartition(";")[2] for head in selectors.split("{"))
            for at_rule in at_rules:
                applies.append(applies[-1] and _is_for_desktop(at_rule.strip()[:200]))
        if not applies[-1]:
            continue
        if "," in selectors:
            could_match = not used.isdisjoint(_names(selectors))
        else:
            first = _NAME.search(selectors)
            could_match = first is not None and first[0].replace("\\", "") in used
        if could_match:
            yield selectors, block.lower()


@lru_cache(256)
def _is_for_desktop(at_rule: str) -> bool:
    return _WIDE_SCREEN.match(at_rule) is not None


def _index(blocks: Iterable[Block], used: set[str]) -> dict[str, list[Rule]]:
    """Each rule that could match, under its subject: the last class, id or tag of its selector."""
    rules: dict[str, list[Rule]] = {}
    for block in blocks:
        possible = [(found, _subjects_of(found)[0]) for found in _selectors(block, used)]
        if not possible:
            continue
        style = declarations(block.declarations)
        hiding, properties = hiding_of(style), frozenset(style.keys() & _SHOWING)
        for selector, subject in possible if hiding or properties else ():
            rules.setdefault(subject, []).append(Rule(selector, _weight(selector, block), hiding, properties))
    return {subject: found[-MAX_RULES_PER_NAME:] for subject, found in rules.items()}


def _selectors(block: Block, used: set[str]) -> list[str]:
    """Those that are simple, and name only classes and ids that the page has."""
    selectors = map(str.strip, block.selectors.split(","))
    return [
        found for found in selectors if _SIMPLE.fullmatch(found) and (named := _names(found)) and used.issuperset(named)
    ]


def _weight(selector: str, block: Block) -> tuple[bool, int, int, int]:
    return "!important" in block.declarations, selector.count("#"), selector.count("."), block.order


def _names(selectors: str) -> list[str]:
    found: list[str] = _NAME.findall(selectors)
    return [name.replace("\\", "") for name in found] if "\\" in selectors else found


def _subjects_of(selectors: str) -> list[str]:
    lasts = (selector.rstrip().rpartition(" ")[2] for selector in selectors.split(","))
    return ["".join(_NAME_OR_TAG.findall(last)[-1:]).replace("\\", "") for last in lasts]


def _subjects(element: Element) -> list[str]:
    return [element.tag, f"#{attr(element, 'id')}", *[f".{name}" for name in attr(element, "class").split()]]


def _matching(element: Element, rules: dict[str, list[Rule]]) -> list[Rule]:
    return [
        rule for key in rules.keys() & _subjects(element) for rule in rules[key] if _matches(element, rule.selector)
    ]


def _hidden_by_sheets(body: Element, sheets: Sheets) -> dict[Element, Hiding]:
    """Sheets are long and a page uses little of them, so each step reads only what the one before has left."""
    blocks, used = sheets
    hiders = _index((block for block in blocks if _hiding_by(block.declarations)), used)
    selectors = [rule.selector for rules in hiders.values() for rule in rules][:MAX_HIDING_RULES]
    # Unlike a bare list, `:is` passes over a selector that is not valid.
    suspects = body.select(f":is({', '.join(selectors)})") if selectors else []
    if not suspects:
        return {}
    subjects = {subject for element in suspects for subject in _subjects(element)}
    related = (block for block in blocks if not subjects.isdisjoint(_subjects_of(block.selectors)))
    rules = _index((block for block in related if _MAY_SHOW.search(block.declarations)), used)
    hidden: dict[Element, Hiding] = {}
    for element in suspects:
        shown: set[str] = set()
        matching = {*_matching(element, hiders), *_matching(element, rules)}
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
