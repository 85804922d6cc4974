"""Lists that Markdown would number wrongly."""

import re

from turbohtml import Element, Text

from portside.convert.html.dom import attr, children_of, first_text

_STYLES = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_STYLES |= {"lower-roman": "i", "upper-roman": "I"}
_ROMAN = [
    tens + ones
    for tens in ("", "x", "xx", "xxx")
    for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]
_LABELS = {"a": ["", *"abcdefghijklmnopqrstuvwxyz"], "i": _ROMAN}


def label_lists(body: Element) -> None:
    for counted in body.select("ol:is([reversed], [type], [style*=list-style])"):
        items = [item for item in children_of(counted) if item.tag == "li"]
        step = -1 if counted.attr("reversed") is not None else 1
        number = _number(attr(counted, "start"), len(items) if step < 0 else 1) - step
        numbers = [number := _number(attr(item, "value"), number + step) for item in items]
        style = attr(counted, "style")
        kind = next((kind for name, kind in _STYLES.items() if name in style), attr(counted, "type"))
        labels = _LABELS.get(kind.lower(), [])
        if all(0 < number < len(labels) for number in numbers):
            # Markdown counts only in digits, and "see (b)" must still point somewhere.
            counted.tag = "ul"
            for item, number in zip(items, numbers, strict=True):
                _open_with(item, f"({labels[number].upper() if kind.isupper() else labels[number]}) ")
        elif step < 0:
            for item, number in zip(items, numbers, strict=True):
                item.attrs["value"] = str(number)


def _number(text: str, otherwise: int) -> int:
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else otherwise


def _open_with(item: Element, label: str) -> None:
    if first_text(item):
        (item.select_one(":scope > p:first-child") or item).insert(0, Text(label))
