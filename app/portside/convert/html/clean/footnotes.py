"""Pair each footnote with its reference: `[^1]` in the text, and `<div md-note=1>` around the note."""

import copy
import re
from itertools import islice
from urllib.parse import unquote

from turbohtml import Element, Node, Text

from portside.convert.html.dom import (
    BLOCKS,
    HEADINGS,
    adjacent,
    attr,
    children_of,
    discard,
    first_text,
    holding,
    is_crowded,
    names,
    parent_of,
    words,
)

MIN_SIDE_NOTE_CHARS = 4

_MARKER = re.compile(r"[\[(]?\s*((?:note |nb |n )?\d{1,4}|[a-z]|[*†‡§]{1,3})\s*[\])]?[.:]?")
_HINT = re.compile(r"fn|foot|ftn|note|cite", re.IGNORECASE)
_BACK = re.compile(r"[↩↑^⤴↵⏎][\ufe0e\ufe0f]?\s?\d*|back|return|(?:jump|go back|back to) .{1,30}", re.IGNORECASE)
_BACK_LINKS = "[role=doc-backlink], [class*=backref], [class*=backlink], [class*=footnote-back], .reversefootnote"
_NOTE_LISTS = "aside > ol, ol[class*=footnote i], [class*=footnote i] > ol, [role=doc-endnotes] ol"
_NOTES_TITLE = re.compile(r"(?:foot|end)?notes:?", re.IGNORECASE)
_SIDE_NOTES = "span.sidenote, span.marginnote, span.footnote-text, span.inline-footnote, span.ltx_note, span.footnote"


class _Notes:
    """The notes found so far."""

    def __init__(self) -> None:
        self.labels: dict[Element, str] = {}
        self._taken: set[str] = set()

    def add(self, reference: Element, start: Element, note: Element, label: str) -> None:
        """`start` is what identifies the note, since several references may share one."""
        if start not in self.labels:
            _remove_label(note, label)
            label = label.replace(" ", "-")
            if label in self._taken or not label[0].isalnum():
                label = str(len(self._taken) + 1)
                while label in self._taken:
                    label += "a"
            self._taken.add(label)
            self.labels[start] = label
            _mark(note, label)
        self.refer(reference, start)

    def refer(self, reference: Element, start: Element) -> None:
        if reference.parent is not None:
            label = self.labels[start]
            reference.replace_with(holding("span", f"[^{label}]", {"md-note-ref": label}))


def link_footnotes(body: Element, url: str) -> None:
    notes = _Notes()
    _pair_linked(body, url, notes)
    _pair_by_number(body, notes)
    _pair_side_notes(body, notes)
    for listing in body.select("ol:has(> div[md-was=li]), ul:has(> div[md-was=li])"):
        if all(item.tag != "li" for item in children_of(listing)):
            listing.tag = "div"
        for number, item in enumerate(children_of(listing), 1):
            item.attrs["value"] = str(number)


def copy_notes(body: Element) -> dict[str, Element]:
    return {attr(note, "md-note"): copy.deepcopy(note) for note in body.select("[md-note]:not([md-note] *)")}


def restore_notes(body: Element, copies: dict[str, Element]) -> None:
    """A note stays whole as long as its reference does, even if it was pruned with the page's margins."""
    if not copies:
        return
    kept = {attr(note, "md-note"): note for note in body.select("[md-note]:not([md-note] *)")}
    cited = {attr(reference, "md-note-ref") for reference in body.select("[md-note-ref]")}
    following = Element("div")
    body.append(following)
    for label, note in reversed(copies.items()):
        if label in kept:
            kept[label].replace_with(note)
        elif label in cited:
            following.insert_before(note)
        else:
            continue
        following = note


def _label(node: Node) -> str:
    found = _MARKER.fullmatch(node.text.strip())
    return found[1] if found else ""


def _whole_marker(element: Element) -> Element:
    """The marker together with the `sup`, `span` and `a` elements that only wrap it."""
    while (parent := parent_of(element)) and parent.tag in ("sup", "span", "a") and not is_crowded(parent, 5):
        if _label(parent) != _label(element):
            break
        element = parent
    return element


def _take_brackets(link: Element) -> None:
    """Move the brackets of `[<a>1</a>]` inside the link."""
    before, after, label = link.previous_sibling, link.next_sibling, _label(link)
    if (
        isinstance(before, Text)
        and isinstance(after, Text)
        and (before.data[-1:], after.data[:1]) == ("[", "]")
        and label
    ):
        before.data, after.data, link.text = before.data[:-1], after.data[1:], f"[{label}]"


def _opens(block: Element, element: Element) -> bool:
    """Whether no text comes before `element` in `block`."""
    for node in block.descendants:
        if node == element or (isinstance(node, Text) and node.data.strip()):
            return node == element
    return False


def _pair_linked(body: Element, url: str, notes: _Notes) -> None:
    links = [link for link in body.select("a[href*='#']:not(pre *)") if _label(link)]
    if not links:
        return
    for link in (*links, *body.select("a[name]:not(pre *)")):
        _take_brackets(link)
    order = {element: at for at, element in enumerate(body.iter_elements())}
    targets = {attr(found, "id") or attr(found, "name"): found for found in reversed(body.select("[id], a[name]"))}
    starts: set[Element] = set()
    pairs = []
    for link in links:
        page, _, fragment = attr(link, "href").partition("#")
        marker = _whole_marker(link)
        raised = marker.tag == "sup" or marker.select_one("sup") or link.text.strip().startswith("[")
        hinted = _HINT.search(
            f"{fragment} {names(link)} {names(marker)} {attr(link, 'role')} {attr(link, 'epub:type')}"
        )
        if not (raised or hinted) or (page and not hinted and not url.partition("#")[0].endswith(page)):
            continue
        wanted = [unquote(fragment)] if fragment else [attr(marker, name) for name in marker.attrs if "data-" in name]
        target = next((targets[name] for name in wanted if name and name in targets), None)
        if target and order[target] > order[link]:
            pairs.append((marker, target, _label(link)))
            starts.add(target)
    for marker, target, label in pairs:
        if target in notes.labels:
            notes.refer(marker, target)
        elif note := _note_at(target, starts):
            notes.add(marker, target, note, label)


def _note_at(target: Element, starts: set[Element]) -> Element | None:
    """The element that holds the note which a link points at."""
    if target.tag == "table" and len(cells := target.find_all("td", limit=3)) == 2:
        target = cells[0]
    block = target.closest(BLOCKS)
    if block is None or block.matches(f"{HEADINGS}, table, section, article, figure, ol, ul, [md-note]"):
        return None
    if target != block:
        line = next(node for node in (target, *target.ancestors) if node.parent == block)
        before = adjacent(line.previous_siblings)
        follows_break = before is not None and before.matches("br, [md-note]")
        if not follows_break and not _opens(block, target):
            return None
        if run := _line_of_notes(line, starts, first=not follows_break):
            return run
    if _label(block) and (text := adjacent(block.next_siblings)):
        block.clear()
        return text
    return block if words(block) and not block.select_one(HEADINGS) else None


def _line_of_notes(line: Node, starts: set[Element], first: bool) -> Element | None:
    """Where one block holds several notes with only `br` between them, wrap the one that starts at `line`."""
    last = line
    for node in line.next_siblings:
        if isinstance(node, Element) and not starts.isdisjoint(node.iter_elements(include_self=True)):
            break
        last = node
    else:
        if first:
            return None
    return line.wrap_siblings(Element("div", {"md-note": ""}), until=last)


def _pair_by_number(body: Element, notes: _Notes) -> None:
    """Raised numbers that link nowhere, and notes further down that open with the same numbers."""
    markers = [found for found in body.select("sup:not(pre *, [md-note] *), label.footref") if _label(found).isdigit()]
    if not markers:
        return
    written = _numbered_notes(body, markers)
    order = {element: at for at, element in enumerate(body.iter_elements())} if written else {}
    for marker in markers:
        note = written.get(label := _label(marker))
        before = marker.previous_sibling
        is_power = isinstance(before, Text) and re.search(r"(?:\d|\b[a-z]|\b[ckm]m|\bft)$", before.data[-4:])
        if note and not is_power and order[marker] < order[note] and not marker.closest(".sidenote"):
            notes.add(_whole_marker(marker), note, note, label)


def _numbered_notes(body: Element, markers: list[Element]) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for opener in (*markers, *body.select("hr ~ p > :is(strong, b):first-child")):
        block = opener.closest(BLOCKS)
        if block and _label(opener).isdigit() and block.matches("p, div, li") and _opens(block, opener):
            found[_label(opener)] = block
    for block in body.select("p, [id^=footnote-]"):
        if number := re.fullmatch(r"footnote-([0-9]+)", attr(block, "id")) or re.match(r"\s*\[([0-9]+)\] ", block.text):
            found[number[1]] = block
    titled = (title for title in body.select(HEADINGS) if _NOTES_TITLE.fullmatch(words(title)))
    for listing in (*body.select(_NOTE_LISTS), *(adjacent(title.next_siblings) for title in titled)):
        if listing and listing.tag == "ol":
            start = int(text) if re.fullmatch(r"[0-9]{1,4}", text := attr(listing, "start")) else 1
            items = enumerate(children_of(listing), start)
            found |= {str(number): item for number, item in items if item.tag == "li"}
    return found


def _pair_side_notes(body: Element, notes: _Notes) -> None:
    """A note written into the middle of its sentence moves to after the paragraph."""
    listed = {words(note) for note in body.select("[md-note]:not([md-note] *)")}
    last_after: dict[Element, Element] = {}
    for side in body.select(_SIDE_NOTES):
        block = side.closest("p") or side.closest(BLOCKS)
        if (
            not block
            or len(words(side)) < MIN_SIDE_NOTE_CHARS
            or side.select_one("[md-note-ref]")
            or side.closest("[md-note]")
        ):
            continue
        for toggle in list(islice(side.previous_siblings, 4)):
            if isinstance(toggle, Element) and toggle.tag in ("label", "input"):
                toggle.extract()
        opener = first_text(side)
        label = (_label(opener) if opener else "") or "*"
        for repeat in side.select("sup, span")[:8]:
            if _label(repeat) == label and _opens(side, repeat):
                discard(repeat)
        _remove_label(side, label)
        if words(side) in listed:
            side.extract()
            continue
        note = Element("div")
        note.extend(list(side))
        if block.tag == "p":
            last_after.get(block, block).insert_after(note)
            last_after[block] = note
        else:
            block.append(note)
        notes.add(side, note, note, label)


def _remove_label(note: Element, label: str) -> None:
    """The note's own number, and its links back to the text."""
    for link in note.select("a[href*='#']"):
        if _BACK.fullmatch(words(link)) and not _label(link):
            discard(link)
    note.remove(_BACK_LINKS)
    if opener := first_text(note):
        number = rf"^\s*(?:\[\s*\]|[\[(]?{re.escape(label)}(?:[\])][.:]?|[.:](?!\d)|\s*$|\s(?=[A-Z])))"
        opener.data = re.sub(number, "", opener.data)
        if not opener.data.strip() and (rest := first_text(note)):
            rest.data = rest.data.removeprefix(". ")
        if opener.data.strip() in ("[", "(") and (holder := parent_of(opener)):
            for part in islice((holder, *holder.ancestors), 2):
                if part != note and re.fullmatch(rf"[\[(](?:{re.escape(label)})?[\])]", words(part)):
                    discard(part)


def _mark(note: Element, label: str) -> None:
    for hiding in ("style", "hidden"):
        note.attrs.pop(hiding, None)
    if note.tag == "li":
        note.attrs["md-was"] = "li"
        note.tag = "div"
    if note.attr("md-note") is None:
        note = note.wrap_children(Element("div"))
    note.attrs["md-note"] = label
