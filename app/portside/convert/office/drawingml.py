"""DrawingML's colours and fills, which docx, pptx and xlsx share."""

import colorsys
from collections.abc import Iterable, Mapping

from lxml.etree import _Element as Element

from portside.convert.office.package import local_name, number
from portside.convert.office.visibility import TRANSPARENT, UNKNOWN, Colour, Paint, solid, with_opacity

_DEFAULT_MAP = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
_WHOLE = 100_000


class Theme:
    def __init__(self, theme: Element | None, colour_map: Mapping[str, str] = _DEFAULT_MAP) -> None:
        self._map = colour_map
        self._colours = {"lt1": solid("white"), "dk1": solid("black")}
        for entry in theme.iterfind(".//{*}clrScheme/*") if theme is not None else ():
            self._colours[local_name(entry.tag)] = self.colour(entry)
        styles = theme.iterfind(".//{*}bgFillStyleLst/*") if theme is not None else ()
        self._plain_backgrounds = {1001 + at for at, each in enumerate(styles) if local_name(each.tag) == "solidFill"}

    def named(self, name: str) -> Paint:
        return self._colours.get(self._map.get(name, name), UNKNOWN)

    def colour(self, holder: Element) -> Paint:
        """Of an element whose child is a colour."""
        if not len(holder):
            return UNKNOWN
        value = _value(holder[0])
        is_named = local_name(holder[0].tag) == "schemeClr"
        paint = self.named(value) if is_named else solid(holder[0].get("lastClr", value))
        changes = {local_name(each.tag): _share(_value(each)) for each in holder[0]}
        opacity, factor, offset = changes.pop("alpha", 1), changes.pop("lumMod", 1), changes.pop("lumOff", 0)
        paint = UNKNOWN if changes else [each and with_luminance(each, factor, offset) for each in paint]
        # Word's own namespace gives transparency under the same name.
        return with_opacity(paint, 1 - opacity if "wordml" in holder.tag and opacity < 1 else opacity)

    def fill(self, holders: Iterable[Element | None], reference: str = "") -> Paint | None:
        """The fill of the first that has one, directly or by this kind of reference to the theme."""
        for child in (child for holder in holders if holder is not None for child in holder):
            match local_name(child.tag):
                case "noFill":
                    return TRANSPARENT
                case "solidFill":
                    return self.colour(child)
                case "gradFill":
                    return [colour for stop in child.iterfind(".//{*}gs") for colour in self.colour(stop)] or UNKNOWN
                case "blipFill" | "pattFill" | "grpFill":
                    return UNKNOWN
                case "bgRef":
                    return self.colour(child) if number(child.get("idx")) in self._plain_backgrounds else UNKNOWN
                case name if name == reference and len(child) and child.get("idx") != "0":
                    return self.colour(child)
        return None


def with_luminance(colour: Colour, factor: float, offset: float) -> Colour:
    hue, luminance, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in colour))
    changed = colorsys.hls_to_rgb(hue, min(max(luminance * factor + offset, 0), 1), saturation)
    return tuple(round(channel * 255) for channel in changed)


def _value(element: Element) -> str:
    return next((str(value) for name, value in element.items() if local_name(name) == "val"), "")


def _share(value: str) -> float:
    """From thousandths of a percent, or from a percentage."""
    return number(value.rstrip("%"), _WHOLE) / (100 if value.endswith("%") else _WHOLE)
