"""Remove the text that a person cannot see, but keep what one click or the page's own script would show."""

import re
from itertools import islice

from turbohtml import Element, Text

from portside.convert.html.clean.styles import Hiding, Sheets, styled_hidden
from portside.convert.html.clean.widgets import MAX_LABEL_CHARS
from portside.convert.html.dom import (
    ClassIndex,
    adjacent,
    attr,
    children_of,
    is_crowded,
    is_longer,
    names,
    parent_of,
    size,
    words,
)

# A hidden part may be the page itself, waiting to load, if it has this much text, or this many headings and links.
MIN_CLOAKED_CHARS, MIN_CLOAKED_PARTS = 1000, 10
MAX_QUESTION_CHARS = 200
NEARBY_SIBLINGS = 24
MAX_PAGER_CONTROLS = 12
# No more text than this is removed on the word of a class alone.
MAX_GUESSED_CHARS = 60
SAME_WORDS = 0.8

_SCREEN_READER_ONLY = (
    ":is(.sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .screen-reader-only, .element-invisible,"
    "[class*=visible-sr], [class*=VisuallyHidden]):not([class*='m:not-sr'], [class*='d:not-sr'], [class*='g:not-sr'])"
)
_CONTROLS = {name: f"[{name}]" for name in ("aria-controls", "data-target", "data-bs-target", "data-tab")}
_CONTROLS["href"] = "a[href^='#']"
_PANEL = re.compile(
    r"accordion|collaps|(?<![a-z])tabs?(?![a-z])|tab-?(?:pane|content|item|bed)|faq|answer|spoiler|expand|toggle"
    r"|(?:read|show|see)[-_]?more|footnote|callout|admonition|disclosure"
)
_GROUP = re.compile(r"accordion|(?<![a-z])tabs(?![a-z])|tab-?(?:panes|panels|content|group|bed)|faq|code-?group")
_OVERLAY = re.compile(r"modal|dialog|popup|cookie|consent|menu|tooltip")
_SELECTED = re.compile(r"(?<![a-z])(?:active|current|selected)(?![a-z])")
_ANIMATION = re.compile(r"anim|fade|reveal|scroll|slide|transition")
_CONVENTIONS = ".hidden, .tw-hidden, .d-none, .is-hidden, .hide, .modal, .ui.dropdown > .menu"
# A class that shows it again: on a wide screen, as "md:block" and "d-lg-flex" do, or because it is open.
_SHOWN = re.compile(
    r"(?:[:-](?:sm|md|lg|x+l)-|:!?(?:tw-)?)(?:block|flex|grid|inline|table|contents)|visible|(?<![a-z])(?:show|in|active|open)(?![a-z])"
)
_WORD = re.compile(r"\w+")
_STEP = re.compile(r"(?<![a-z])(?:step|slide)(?![a-z])")
_NEXT = re.compile(
    r"next|continue|weiter|suivant|siguiente|próxim|avanti|volgende|далее|下一|次へ|다음|[›»→]", re.IGNORECASE
)
_BUTTON = "button, summary, [role=button], [aria-expanded], [onclick]"


def remove_hidden(body: Element, classes: ClassIndex, sheets: Sheets, scripts: str, has_linked_sheet: bool) -> int:
    """Returns how many characters went. `scripts` is the source of the page's inline scripts."""
    hidden = styled_hidden(body, sheets, _hidden_by_convention(body, classes) if has_linked_sheet else ())
    for element in body.select("[hidden], dialog:not([open]), [role=tooltip]"):
        hidden.setdefault(element, Hiding.FOLDED)
    hidden.update(dict.fromkeys(body.select(classes.narrowed(_SCREEN_READER_ONLY)), Hiding.CONCEALED))
    if not hidden:
        return 0
    total, controlled = size(body), _controlled_ids(body)
    removed = 0
    gone: set[Element] = set()
    # The classes of the parts that are only blank until the page has loaded.
    cloaks: set[str] = set()
    for element in list(filter(hidden.__contains__, body.iter_elements())):
        if element in gone:
            continue
        hiding, count = hidden[element], size(element)
        if not count:
            stays = False
        elif hiding is Hiding.ILLEGIBLE:
            stays = _is_resized(element)
        elif hiding is Hiding.CONCEALED:
            stays = _names_an_icon(element, count)
        elif (2 * count > total and _is_revealed(element, scripts)) or (
            count > MIN_CLOAKED_CHARS and _holds_the_title(element, body)
        ):
            stays = True
            cloaks.update(attr(element, "class").split() if hiding is Hiding.BLANK else ())
        else:
            stays = (
                (hiding is Hiding.FADED and _fades_in(element))
                or (hiding is Hiding.BLANK and not cloaks.isdisjoint(attr(element, "class").split()))
                or _is_panel(element, controlled)
                or _is_step(element, hidden)
            )
        if not stays:
            removed += count
            gone.update(element.iter_elements())
            if element.tag in ("td", "th") and hiding is not Hiding.FOLDED:
                # The cells after it stay in their columns.
                element.clear()
            else:
                element.extract()
    return removed


def _hidden_by_convention(body: Element, classes: ClassIndex) -> list[Element]:
    """Linked sheets are not fetched, but CSS frameworks agree on the classes that hide a part or close a dialog."""
    found = body.select(classes.narrowed(_CONVENTIONS))
    return [element for element in found if not _SHOWN.search(attr(element, "class")) and _is_expendable(element)]


def _is_expendable(element: Element) -> bool:
    """A class is only a guess, and often stands for "show more". So what goes is an overlay, a label or a copy."""
    if element.tag == "dialog" or _OVERLAY.search(f"{names(element)} {attr(element, 'role')}"):
        return True
    before = adjacent(element.previous_siblings)
    if not is_longer(element, MAX_GUESSED_CHARS):
        is_next_item = before is not None and before.tag == element.tag and _kind(before) == _kind(element) != ""
        return not (is_next_item or element.tag in ("li", "tr", "pre", "p")) or _repeats(element, before)
    return _repeats(element, before)


def _repeats(element: Element, before: Element | None) -> bool:
    """Whether it has the words of the element before it, as the Markdown source of a comment does."""
    shown = (
        set(_WORD.findall(before.text))
        if before and not is_longer(element, 4 * size(before) + MAX_GUESSED_CHARS)
        else set()
    )
    own = set(_WORD.findall(element.text)) if shown else shown
    return len(shown & own) > SAME_WORDS * max(len(shown), len(own) / 2)


def _kind(element: Element) -> str:
    """Its first class."""
    return "".join(attr(element, "class").split()[:1])


def _controlled_ids(body: Element) -> set[str]:
    values = [attr(control, name) for name, selector in _CONTROLS.items() for control in body.select(selector)]
    return {name.removeprefix("#") for name in " ".join(values).split()} - {""}


def _is_panel(element: Element, controlled: set[str]) -> bool:
    """Whether it is a collapsed answer or an inactive tab."""
    role, own_names = attr(element, "role"), f"{names(element)} {attr(element, 'data-testid')}"
    if role == "tabpanel" or attr(element, "hidden") == "until-found":
        return True
    if element.tag == "dialog" or _OVERLAY.search(f"{role} {own_names}"):
        return False
    if attr(element, "id") in controlled or _PANEL.search(own_names) or element.has_class("active"):
        return True
    if element.matches("[role=region][aria-labelledby], [data-state=closed], [data-state=inactive], [x-show]"):
        return True
    before = adjacent(element.previous_siblings)
    if element.tag != "span" and before and _is_opener(before) and not _repeats(element, before):
        return True
    parent = parent_of(element)
    if element.tag != "span" and before and before.tag != "p" and parent and _is_entry(parent):
        return True
    if element.tag == "pre" and before and before.tag == "pre":
        return True
    if element.tag in ("span", "p") or not parent:
        return False
    return bool(_GROUP.search(names(parent))) or _has_selected_twin(element)


def _is_step(element: Element, hidden: dict[Element, Hiding]) -> bool:
    """Whether it is one of several like pages or slides, of which a "Next" button shows one at a time."""
    parent = parent_of(element)
    if not parent or element.tag in ("span", "a", "button") or _OVERLAY.search(names(element)):
        return False
    nearby, kinds = _nearby(element), (_kind(element), "")
    twins = (twin for twin in nearby if twin.tag == element.tag and _kind(twin) in kinds)
    # A later step may be far from the one that shows, but then it follows another that stayed.
    if not any(twin not in hidden or twin.attr("md-step") for twin in twins):
        return False
    controls = (
        control
        for near in (*nearby, *_nearby(parent))
        if near.tag != element.tag or not is_longer(near, MAX_QUESTION_CHARS)
        for control in islice(near.iter_elements(("button", "a"), include_self=True), MAX_PAGER_CONTROLS)
        if attr(control, "href")[:1] in ("", "#")
    )
    is_step = bool(_STEP.search(names(element))) or any(
        _NEXT.search(f"{names(control)} {attr(control, 'aria-label')} {words(control)}") for control in controls
    )
    if is_step:
        element.attrs["md-step"] = "true"
    return is_step


def _nearby(element: Element) -> list[Element]:
    sides = (element.previous_siblings, element.next_siblings)
    return [node for side in sides for node in islice(side, NEARBY_SIBLINGS) if isinstance(node, Element)]


def _is_entry(element: Element) -> bool:
    """Whether it is one question and its answer, in an FAQ or an accordion."""
    group = parent_of(element)
    return not is_crowded(element, 2) and bool(re.search("faq|accordion", names(element) + names(group or element)))


def _is_opener(element: Element) -> bool:
    if element.tag == "dt" or element.matches(_BUTTON):
        return True
    label = words(element)
    if len(label) > MAX_QUESTION_CHARS:
        return False
    button = element.select_one(_BUTTON)
    return words(button) == label if button else element.tag not in ("p", "h1") and label.endswith(("?", "？"))


def _has_selected_twin(element: Element) -> bool:
    kind = _kind(element)
    return bool(kind) and any(
        twin.has_class(kind) and _SELECTED.search(attr(twin, "class")) for twin in _nearby(element)
    )


def _is_revealed(element: Element, scripts: str) -> bool:
    """Whether most of the page is only cloaked until it has loaded."""
    if element.tag == "main" or element.select_one("main, h1"):
        return True
    if len(element.select("h2, h3, a[href]")) >= MIN_CLOAKED_PARTS and not _OVERLAY.search(names(element)):
        return True
    name = attr(element, "id")
    return bool(name) and any(f"{before}{name}{quote}" in scripts for quote in "'\"" for before in (quote, "#"))


def _holds_the_title(element: Element, body: Element) -> bool:
    """Whether it holds the page's only `h1`, which marks it as the content even where the menus have more text."""
    if element.matches("dialog, [role=dialog]") or _OVERLAY.search(names(element)):
        return False
    # Finding one `h1` outside it is enough. Counting them all, for each hidden block, would be quadratic.
    own = len(element.select("h1"))
    return own > 0 and len(body.find_all("h1", limit=own + 1)) == own


def _fades_in(element: Element) -> bool:
    if _OVERLAY.search(names(element)):
        return False
    return bool(_ANIMATION.search(names(element)) or element.matches("[data-w-id], [data-aos], :has(h1, h2, h3, img)"))


def _is_resized(element: Element) -> bool:
    """Whether all its text is in children that may have a style of their own."""
    has_own_text = any(isinstance(child, Text) and child.data.strip() for child in element)
    styled = (attr(child, "class") or "font-size" in attr(child, "style") for child in children_of(element))
    return not has_own_text and any(styled)


def _names_an_icon(element: Element, count: int) -> bool:
    """Whether it is all that a table cell says, such as the "Yes" behind a tick."""
    cell = element.closest("td, th") if count <= MAX_LABEL_CHARS else None
    return cell is not None and not is_crowded(cell, 9) and size(cell) == count
