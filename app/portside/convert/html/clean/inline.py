"""Inline elements that only a style sheet keeps apart or strikes out. Run together, "60" and "125" would read 60125."""

import re

from turbohtml import Element, Text

from portside.convert.html.dom import BLOCKS, ClassIndex, attr, outermost

# A shorter piece may be a suffix, as in "4th".
MIN_WORD_CHARS = 3

_INLINE = "a, span, button, label, time, small"
_LABELS = ("b", "strong", "code", "del", "s")
# Told by an inline style, or by the class that CSS frameworks have for it.
_ROW = re.compile(r"display:\s*(?:inline-)?(?:flex|grid)|(?:^| )(?:d-)?(?:inline-)?(?:flex|grid)(?: |$)")
_BOXES = "span:is(.block, .d-block, .badge, [style*='display:block'], [style*='display: block']):not(code *)"
_STRUCK = ":is(del, s, strike, [style*=line-through], [class$=line-through], .line-through, .strike, .strikethrough)"
# The start of a name in code, such as "json." before "JSONEncoder".
_OPEN_NAME = re.compile(r"[a-z_][\w.]*\.|\S*(?:::|[(<\[_])")
_CENTS = re.compile(r"fraction|cents|decimal", re.IGNORECASE)


def separate_neighbours(body: Element, classes: ClassIndex) -> None:
    for box in body.select(classes.narrowed(_BOXES)):
        # Letters are often boxed one by one, to be animated.
        if len(box.text) > 1:
            box.insert_before(Text(" "))
            box.insert_after(Text(" "))
    for right in body.select(
        f":is({_INLINE}, {', '.join(_LABELS)}) + :is({_INLINE}, ins):not(code *, .sig *, [md-note-ref], [md-tex])"
    ):
        if isinstance(left := right.previous_sibling, Element) and (separator := _separator(left, right)):
            right.insert_before(Text(separator))


def mark_raised(shifted: dict[Element, bool]) -> None:
    """A figure that a style raises or lowers, straight after its base, is a power or an index."""
    for element, is_raised in shifted.items():
        base = element.previous_sibling.text[-1:] if element.previous_sibling else ""
        if (base.isalnum() or base == ")") and not _CENTS.search(attr(element, "class")):
            element.tag = "sup" if is_raised else "sub"


def mark_struck(body: Element, classes: ClassIndex) -> None:
    """An old price must not read as the current one."""
    for element in outermost(body, f"{classes.narrowed(_STRUCK)}:not(pre, pre *, [class*=':line-through'])"):
        if element.select_one(f"{BLOCKS}, br"):
            # Markdown strikes out one line at a time.
            for text in [node for node in element.descendants if isinstance(node, Text) and node.data.strip()]:
                text.wrap(Element("del"))
        elif not element.select_one("del, s, strike") and element.tag not in ("del", "s", "strike"):
            if element.tag == "span":
                element.tag = "del"
            else:
                element.wrap_children(Element("del"))


def _separator(left: Element, right: Element) -> str:
    end, start = left.text, right.text
    if not end or not start or end[-1].isspace():
        return ""
    if end[-1].isdigit() and re.fullmatch(r"\d\d", start) and _CENTS.search(attr(right, "class")):
        return "."
    if _OPEN_NAME.fullmatch(end):
        return ""
    if left.tag in ("del", "s"):
        return " " if start[0] not in ".,;:!?)" else ""
    return " " if start[0].isalnum() and (_starts_new_word(end, start) or _are_boxes(left, right, end, start)) else ""


def _starts_new_word(end: str, start: str) -> bool:
    """Whether a change of case, or between letters and digits, shows a new word, as in "AdaMay 4"."""
    changes = (start[0].isupper() and not end[-1].isupper()) or start[0].isdigit() != end[-1].isdigit()
    return changes and len(end) > 1 and (end[-1].isalnum() or start[0].isupper())


def _are_boxes(left: Element, right: Element, end: str, start: str) -> bool:
    """Whether two neighbours are drawn apart. Two spans alone prove nothing: word processors cut words into spans."""
    if "span" not in (left.tag, right.tag) and left.tag not in _LABELS:
        return True
    if not end[-1].isalnum() or len(end) == len(start) == 1:
        return False
    if isinstance(row := left.parent, Element) and _ROW.search(f"{attr(row, 'class')} {attr(row, 'style')}"):
        return True
    if " " in end or " " in start:
        return False
    if end[0].isdigit() and end[-1].isdigit():
        return start[0].isdigit() or len(start) >= MIN_WORD_CHARS
    are_unlike = left.tag == "code" or len({attr(left, "class"), attr(right, "class")} - {""}) == 2
    return are_unlike and (end + start).isascii() and min(len(end), len(start)) >= MIN_WORD_CHARS
