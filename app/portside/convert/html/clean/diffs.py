"""Give each line of a diff its `+` or `-`, where the page shows that only by colour or through a style sheet."""

import re

from turbohtml import Element, Text

from portside.convert.html.clean.code_text import CODE_CELLS
from portside.convert.html.dom import BLOCKS, attr, children_of, first_text, outermost, parent_of

_DIFF = re.compile(r"diff(?!er|ic|us)|patch(?<![a-z]patch)|hunk(?<!chunk)", re.IGNORECASE)
_MARKERS = ("data-type-marker", "data-code-marker", "data-marker")
_MARKED = ", ".join(f"[{name}='{sign}']" for name in _MARKERS for sign in "+-−")
_KINDS = ("class", "data-line-type", "data-type", "data-diff", "data-change")
_CHANGE = re.compile(
    r"(?<![a-z])(?:(?P<added>add|added|addition|ins|insert|inserted|insertion|(?<![-_])new(?![-_]))"
    r"|del|delete|deleted|deletion|rem|remove|removed|(?<![-_])old(?![-_]))(?:line)?(?![a-z]|-comment)"
)
_MAY_BE_CHANGED = ", ".join(
    [f"[class*={start}]" for start in ("add", "ins", "del", "rem")] + [".new, .old", *(f"[{k}]" for k in _KINDS[1:])]
)
_LINES = f":is(tr, td, div, li, p, .line, .code-line, [data-line], [class*=diff-line]):is({_MAY_BE_CHANGED})"


def sign_changes(body: Element) -> None:
    for holder in body.select("pre, table"):
        _sign_lines(holder)
    for holder in outermost(body, "div[class*=diff]:not(pre *)"):
        if _DIFF.search(attr(holder, "class")) and not holder.select_one("pre, table"):
            # Lines that are mere blocks are code all the same.
            for parent in {parent_of(line) for line in _sign_lines(holder)}:
                if parent and parent.tag == "div":
                    parent.tag = "pre"


def _sign_lines(holder: Element) -> dict[Element, str]:
    """Returns the lines that are changes."""
    marked = {_line_after(marker): _marked_sign(marker) for marker in holder.select(_MARKED)}
    named = {_line_of(found): sign for found in holder.select(_LINES) if (sign := _named_sign(found))}
    signs = {line: sign for line, sign in (marked or named).items() if line}
    if not signs or not (marked or _is_diff(holder, signs)):
        return {}
    if marked or not all(_shows(line, sign) for line, sign in signs.items()):
        for line, sign in signs.items():
            # Words within a line may be marked as well.
            if not line.closest("[md-sign]"):
                line.attrs["md-sign"] = sign
                if not line.matches(CODE_CELLS):
                    line.insert(0, Text(sign))
    return signs


def _is_diff(holder: Element, signs: dict[Element, str]) -> bool:
    """A class such as "new" proves nothing in an ordinary table, unless other rows are marked as removed."""
    if holder.tag != "table" or holder.select_one(CODE_CELLS):
        return True
    named = holder.closest("[class*=diff i], [id*=diff i]")
    return len(set(signs.values())) > 1 or bool(named and _DIFF.search(attr(named, "class") + attr(named, "id")))


def _marked_sign(marker: Element) -> str:
    return "+" if "+" in (attr(marker, name) for name in _MARKERS) else "-"


def _named_sign(element: Element) -> str:
    if element.tag != "tr" and element.select_one("a, button") and not element.matches(CODE_CELLS):
        # A control, such as "Delete" at the end of a row.
        return ""
    found = _CHANGE.search(" ".join(attr(element, name) for name in _KINDS).lower())
    return "" if not found else "+" if found["added"] else "-"


def _line_after(marker: Element) -> Element | None:
    """A marker is on its line, or in a cell of its own before it."""
    cell = marker.closest("td")
    if cell is None or cell.matches(CODE_CELLS) or _is_text(cell):
        return cell or marker.closest(f"{BLOCKS}, .line")
    return next((node for node in cell.next_siblings if isinstance(node, Element) and node.tag == "td"), None)


def _line_of(element: Element) -> Element | None:
    """The part of a marked row or cell that holds the text, and not its number or its sign."""
    if element.tag not in ("tr", "td"):
        return element
    cells = children_of(element) if element.tag == "tr" else [element]
    code = [cell for cell in cells if cell.matches(CODE_CELLS)]
    return next(iter(code or filter(_is_text, cells)), None)


def _is_text(cell: Element) -> bool:
    return bool(cell.text.strip(" \t\n\xa00123456789+-−"))


def _shows(line: Element, sign: str) -> bool:
    """Whether the sign is there already, at the start of the line or in a cell before it."""
    row = line.closest("tr") if line.tag == "td" and not line.matches(CODE_CELLS) else None
    starts = (text.data.lstrip()[0] for part in (children_of(row) if row else [line]) if (text := first_text(part)))
    return any(start.replace("−", "-") == sign for start in starts)
