"""Which elements a page's own CSS hides, and how. Only simple rules are read, and ambiguous text is kept."""

import math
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
# The thresholds of browser/scripts/visibility.js.
MIN_FONT_PX, MIN_OPACITY, MIN_SCALE, FAR_LEFT_PX, FAR_RIGHT_PX = 4, 0.1, 0.2, 999, 3000


class Hiding(Enum):
    # It takes no room, like a closed panel.
    FOLDED = "folded"
    # It is invisible but keeps its place.
    BLANK = "blank"
    # It is transparent, like a part that fades in on scrolling.
    FADED = "faded"
    # It is off screen or clipped away, so it is never meant to be seen.
    CONCEALED = "concealed"
    # Its text is tiny or has no contrast. Children may set a style of their own, which is a common trick of layout.
    ILLEGIBLE = "illegible"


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
    r"display\s*:\s*none|hidden|collapse|clip|font(?:-size)?\s*:\s*(?:\.?0(?!\.[3-9]\d*r?em)|\.[12]|\.\d+p|[1-3](?:\.\d+)?p|[12]?\d%)"
    r"|opacity\s*:\s*(?:\.?0(?!\.[1-9])|\d%)|scale[xy]?\(0?\.?[01]\d*\)|-\d{3}|-[6-9]\dr?em|\d\d\d(?:\dp|r?em|vw)"
    r"|color(?<!-color)\s*:\s*(?:transparent|white|#fff|rgba?\((?:255|[\d, ]*[,/] ?(?:0?\.0\d*|0)\)))"
)
_SHOWING = ("display", "visibility", "opacity", "height", "max-height")
_MAY_SHOW = re.compile(r"display|visibility|opacity|height(?<!e-height)")
_TEXT_STYLES = {
    "text-decoration": re.compile("line-through"),
    "white-space": re.compile("pre(?:-wrap|-line)?|break-spaces"),
}
_SOME = r"(?:0?\.[2-9]\d*e[mx]|1e[mx]|[3-9]p[xt]|[2-9]\d%)"
_SHIFT = re.compile(
    rf"(?<![\w-])(?:vertical-align\s*:\s*(?:super|top|text-top|{_SOME})|top\s*:\s*-{_SOME}|bottom\s*:\s*{_SOME}"
    rf"|(?P<lowered>vertical-align\s*:\s*(?:sub|-{_SOME})|top\s*:\s*{_SOME}|bottom\s*:\s*-{_SOME}))"
)
_FIGURE = re.compile(r"[-+−]?[0-9]{1,3}[-+−]?|[-+−n]")
_ZERO = re.compile(r"0*\.?0+(?:[a-z]+|%)?")
_NUMBER = re.compile(r"(-?(?:\d+\.?\d*|\.\d+))([a-z]*|%)")
_PIXELS_PER_UNIT = {"": 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "vw": 12.8}
# Some pages set the root's font to 100 px, so that 0.14rem is ordinary text.
_MIN_SCALED_REM = 0.12
# A carousel's track is translated by several screens, and only a browser can tell that one slide still shows.
_FAR_TRANSLATION_PX = 9999
_TRANSFORM = re.compile(r"(scale|translate)[xy]?\(([^,)]*)")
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
    clipped = not {"hidden", "clip"}.isdisjoint(map(get, ("overflow", "overflow-x", "overflow-y")))
    across = [_pixels(get(name)) for name in ("text-indent", "margin-left", *(("left",) if placed else ()))]
    upward = [_pixels(get(name)) for name in ("margin-top", *(("top",) if placed else ()))]
    right = _pixels(get("right")) if placed else 0
    if any(map(_is_far, across)) or _is_far(right) or any(shift <= -FAR_LEFT_PX for shift in upward):
        return Hiding.CONCEALED
    if _EMPTY_CLIP.match(get("clip") or get("clip-path", "")):
        return Hiding.CONCEALED
    if get("display") == "none" or get("content-visibility") == "hidden":
        return Hiding.FOLDED
    if get("visibility") in ("hidden", "collapse"):
        return Hiding.BLANK
    # A box with no height but with padding is how a video keeps its shape.
    flat = clipped and all(_ZERO.fullmatch(value) for name, value in style.items() if name.startswith("padding"))
    if flat and any(_pixels(get(name)) <= 1 for name in ("height", "max-height", "width", "max-width")):
        return Hiding.FOLDED
    if _is_tiny(get("font-size") or get("font", "").partition("/")[0].partition(" ")[0]):
        return Hiding.ILLEGIBLE
    colour, background = _colour(get("color", "")), _colour(get("background-color") or get("background", ""))
    if colour and colour not in ("inherit", "initial", "unset") and colour == background:
        return Hiding.ILLEGIBLE
    if colour == "transparent" and not any("background" in name or "text-s" in name for name in style):
        return Hiding.ILLEGIBLE
    if _fraction(get("opacity")) < MIN_OPACITY and not any(name.startswith(_ANIMATED) for name in style):
        return Hiding.FADED
    vanishes = any(
        abs(_fraction(value)) < MIN_SCALE if function == "scale" else abs(_pixels(value)) >= _FAR_TRANSLATION_PX
        for function, value in _TRANSFORM.findall(get("transform", ""))
    )
    return Hiding.FADED if vanishes and not style.keys() & {"transition", "animation", "opacity"} else None


def _pixels(length: str | None, hundred_percent: float = math.nan) -> float:
    """NaN, which fails every comparison, if it is no plain length."""
    if not (length and (found := _NUMBER.fullmatch(length))):
        return math.nan
    number = float(found[1])
    return number and number * (hundred_percent / 100 if found[2] == "%" else _PIXELS_PER_UNIT.get(found[2], math.nan))


def _fraction(value: str | None) -> float:
    found = _NUMBER.fullmatch(value or "")
    return float(found[1]) / (100 if found[2] else 1) if found and found[2] in ("", "%") else math.nan


def _is_far(shift: float) -> bool:
    return shift <= -FAR_LEFT_PX or shift >= FAR_RIGHT_PX


def _is_tiny(font_size: str) -> bool:
    limit = _MIN_SCALED_REM * 16 if font_size.endswith("rem") else MIN_FONT_PX
    return _pixels(font_size, hundred_percent=16) < limit


def _colour(value: str) -> str:
    """One spelling for each colour."""
    value = _COLOURS.get(value, value)
    if found := _RGB.fullmatch(value):
        if _fraction(found[4]) < MIN_OPACITY:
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


def shifted_by_style(body: Element, sheets: Sheets) -> dict[Element, bool]:
    """The inline elements that a style raises (True) or lowers."""
    shifted = {}
    for block in [
        block for block in sheets.blocks if "vertical-" in block.declarations or "relative" in block.declarations
    ]:
        if (found := _SHIFT.search(block.declarations)) and (selectors := _selectors(block, sheets.used)):
            shifted[", ".join(selectors)] = not found["lowered"]
    # One search for all rules is far quicker than one for each.
    rules = list(shifted.items())[-MAX_TEXT_RULES:]
    styled = "".join(f"{selector}, " for selector, _ in rules) + "[style*=vertical-align], [style*=relative]"
    elements = {}
    for element in body.select(f":is(span, small, font, i, em, b):is({styled}):not(pre *)"):
        if not _FIGURE.fullmatch(element.text):
            continue
        if own := _SHIFT.search(attr(element, "style").lower()):
            elements[element] = not own["lowered"]
        elif matching := [is_raised for selector, is_raised in rules if _matches(element, f":is({selector})")]:
            elements[element] = matching[-1]
    return elements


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
            elif rule.hiding in (Hiding.CONCEALED, Hiding.ILLEGIBLE) or shown.isdisjoint(rule.properties):
                hidden[element] = rule.hiding
                break
    return hidden


def _matches(element: Element, selector: str) -> bool:
    with suppress(ValueError):
        return element.matches(selector)
    return False
