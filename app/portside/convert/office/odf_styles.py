"""OpenDocument's styles, and how they show a piece of text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from lxml.etree import _Element as Element

from portside.convert.glyphs import shifted
from portside.convert.office.package import local_name, number
from portside.convert.office.visibility import TRANSPARENT, UNKNOWN, Paint, is_invisible, solid, with_opacity

_LENGTH = re.compile(r"(-?[\d.]+)(cm|mm|in|pt|pc|px|%)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_POSITION = re.compile("(sub|-)|super|[1-9]")


class Style(NamedTuple):
    """With what it inherits. Attributes are by their local names."""

    # Its own name, then its ancestors'.
    names: tuple[str, ...] = ()
    text: dict[str, str] = {}
    # The properties of the paragraph, cell, shape or page.
    box: dict[str, str] = {}

    @property
    def fill(self) -> Paint:
        if "background-image" in self.box or "map" in self.box:
            return UNKNOWN
        if (kind := self.box.get("fill", "none")) == "none":
            return _background(self.box)
        paint = solid(self.box.get("fill-color")) if kind == "solid" else UNKNOWN
        return with_opacity(paint, _opacity(self.box))


class Styles:
    def __init__(self) -> None:
        self._own: dict[tuple[str, str], tuple[str, Style]] = {}
        self._resolved: dict[tuple[str, str | None], Style] = {}

    def add(self, element: Element) -> None:
        about, text, box = attributes(element), dict[str, str](), dict[str, str]()
        for child in element:
            if (name := local_name(child.tag)) == "text-properties":
                text |= attributes(child)
            elif name == "map" or any(attributes(each).get("href") for each in child):
                # A conditional style, or a picture.
                box[name if name == "map" else "background-image"] = ""
            else:
                box |= attributes(child)
        style = Style((about.get("display-name", about.get("name", "")),), text, box)
        self._own[about.get("family", ""), about.get("name", "")] = about.get("parent-style-name", ""), style

    def get(self, family: str, name: str | None) -> Style:
        if (family, name) not in self._resolved:
            # Set first, so that a circle of parents ends.
            self._resolved[family, name] = Style()
            parent, own = self._own.get((family, name or ""), ("", Style()))
            base = self.get(family, parent) if parent else Style()
            names = own.names + base.names
            self._resolved[family, name] = Style(names, inherit(base.text, own.text), base.box | own.box)
        return self._resolved[family, name]


def inherit(outer: dict[str, str], own: dict[str, str]) -> dict[str, str]:
    """Text properties. A size in percent is of the outer size, and a colour ends the automatic one."""
    if not own:
        return outer
    merged = outer | ({"use-window-font-color": "false", "opacity": "100%"} if "color" in own else {}) | own
    if (size := own.get("font-size", "")).endswith("%") and outer:
        merged["font-size"] = f"{points(outer.get('font-size'), 12) * number(size[:-1], 100) / 100}pt"
    return merged


def is_hidden(text: dict[str, str], background: Iterable[tuple[int, ...] | None]) -> bool:
    if text.get("display") == "none":
        return True
    is_automatic = "color" not in text or "true" in (text.get("use-window-font-color"), text.get("text-outline"))
    # LibreOffice gives the automatic colour an opacity of 0.
    paint = None if is_automatic else with_opacity(solid(text["color"]), _opacity(text))
    return is_invisible(points(text.get("font-size"), 12), paint, _background(text) or background)


def positioned(words: str, text: dict[str, str]) -> str:
    position = _POSITION.match(text.get("text-position", ""))
    return shifted(words, raised=not position[1]) if position else words


def points(length: str | None, default: float = 0) -> float:
    """A percentage is of the default."""
    found = _LENGTH.fullmatch(length or "")
    return number(found[1], default) * _POINTS.get(found[2], default / 100) if found else default


def attributes(element: Element) -> dict[str, str]:
    return {local_name(name): value for name, value in element.items()}


def _opacity(properties: dict[str, str]) -> float:
    return number(properties.get("opacity", "").rstrip("%"), 100) / 100


def _background(properties: dict[str, str]) -> Paint:
    colour = properties.get("background-color", "transparent")
    return TRANSPARENT if colour == "transparent" else solid(colour)
