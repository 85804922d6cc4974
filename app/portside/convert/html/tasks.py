"""Write the state of each check box, as `[x]` or `[ ]`, before the words that it belongs to."""

from itertools import islice

from turbohtml import Element, Text

from portside.convert.html.dom import BLOCKS, first_text

# How many elements out from a box its words may be.
REACH = 3

# A style sheet opens menus and panels with check boxes too.
_BOXES = (
    ":is(input[type=checkbox], [role=checkbox], li[data-checked], li[aria-checked])"
    ":not(nav *, header *, pre *, [class*=toggle], [id*=toggle], [aria-hidden=true]:not(li *))"
)
_TICKED = "[checked], [aria-checked=true], [data-checked=true]"


def mark_tasks(body: Element) -> None:
    boxes = body.select(_BOXES)
    # Outside lists and tables, boxes that are all empty are only a form to fill in.
    has_state = any(box.matches(_TICKED) for box in boxes)
    marked: set[Element] = set()
    for box in boxes:
        if not (has_state or box.matches("li, li *, td *")) or not (holder := _holder(box)):
            continue
        text = first_text(holder)
        block = (text and text.closest(BLOCKS)) or holder
        is_in_line = block != box and box.closest(BLOCKS) == block
        mark = Text("[x] " if box.matches(_TICKED) else "[ ] ")
        if is_in_line and not (block in marked and block.matches(_BOXES)):
            box.insert_before(mark)
        elif block not in marked:
            block.insert(0, mark)
        marked.add(block)


def _holder(box: Element) -> Element | None:
    """The closest element that has words, or the box's own cell."""
    around = (node for node in (box, *islice(box.ancestors, REACH)) if isinstance(node, Element))
    return next((node for node in around if node.tag == "td" or first_text(node)), None)
