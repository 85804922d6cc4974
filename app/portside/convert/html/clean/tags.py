"""Make markup that relies on a style sheet or a script read well without either."""

import re
from contextlib import suppress
from itertools import islice

from turbohtml import Element, Text

from portside.convert.html.dom import (
    BLOCKS,
    HEADINGS,
    ClassIndex,
    adjacent,
    attr,
    children_of,
    discard,
    holding,
    is_crowded,
    outermost,
    parent_of,
    size,
    words,
)

MAX_TAB_LABEL_CHARS = 80
MAX_CALL_OUT_TITLE_CHARS = 100
MAX_CARD_CHARS = 600

_NOT_TEXT = (
    "script, style, template, title, link, meta, canvas, rt, rp, select, datalist, noembed, noframes, map,"
    "svg:not(:has(text, foreignObject)), .mw-editsection, .headerlink, .material-icons, [class*=material-symbols]"
)
_UNKNOWN_BLOCKS = "center, fieldset, legend, form, hgroup, dialog, address, search, textarea"
_CALL_OUT_KINDS = ("note", "tip", "hint", "info", "important", "warning", "caution", "danger", "attention")
_CALL_OUTS = (
    ":is(div, aside, section):is(.admonition, .admonitionblock, .theme-admonition, .callout, .markdown-alert,"
    ".notecard, .custom-block, .starlight-aside, .alert, .notice, .note, .tip, .warning, .caution, [data-callout])"
)
_BUTTONS = "button, a.button, a.btn"
_SPACING = "[style*=white-space i], [class*=whitespace-], [class*=pre-wrap], [class*=pre-line]"
_KEEPS_LINES = re.compile(r"white-?space(?::\s*|-)(?:pre|break)|pre-(?:wrap|line)", re.IGNORECASE)
_CALL_OUT_TITLE = "[class*=title i], [class*=heading i], [class*=header i], td.icon"


def remove_non_text(body: Element, classes: ClassIndex) -> None:
    body.remove(classes.narrowed(_NOT_TEXT))
    for embedded in body.select("embed[src], object[data]"):
        if embedded.parent is not None:
            embedded.attrs["src"] = attr(embedded, "src") or attr(embedded, "data")
            embedded.tag = "iframe"
    for player in body.select("iframe, video, audio"):
        if source := player.select_one("source[src]"):
            player.attrs["src"] = attr(player, "src") or attr(source, "src")
        player.clear()
    for protected in body.select("[data-cfemail]"):
        # Cloudflare masks whatever looks like an address, even `package@1.2` in code.
        with suppress(ValueError):
            key, *masked = bytes.fromhex(attr(protected, "data-cfemail"))
            address = bytes(byte ^ key for byte in masked).decode()
            protected.replace_with(Text(address if address.isprintable() else ""))


def correct_tags(body: Element) -> None:
    """Give an element the tag for what it is, before the main content is chosen by tags."""
    for heading in body.select("[role=heading]:is(div, p, span)"):
        level = attr(heading, "aria-level")
        heading.tag = f"h{level}" if re.fullmatch("[1-6]", level) else "h2"
    for date in body.iter_elements(("relative-time", "time-ago", "local-time")):
        date.tag = "time"
    for button in body.select("button:is(p > *, span > *, code > *)"):
        # A mere icon must not cut its sentence in two.
        if not button.text.strip():
            button.tag = "span"
    # A call-out or the source of a quote is part of the text, not an aside or a footer.
    for part in body.select(f"aside{_CALL_OUTS}, blockquote > footer"):
        part.tag = "div"


def keep_line_breaks(body: Element, classes: ClassIndex) -> None:
    """Prose that is styled to keep its newlines. turbohtml would take that style for a sign of code."""
    styled = body.select(f":is({classes.narrowed(_SPACING)}):not(pre *)")
    keeps = {element: _KEEPS_LINES.search(f"{attr(element, 'style')} {attr(element, 'class')}") for element in styled}
    texts = [
        node
        for element in (outermost(body, _SPACING) if any(keeps.values()) else ())
        for node in element.descendants
        if isinstance(node, Text) and "\n" in node.data and _shows_breaks(node)
    ]
    for text in texts:
        if keeps.get(text.closest(_SPACING) or body) and not text.closest("pre, code, textarea, [md-tex]"):
            first, *rest = text.data.split("\n")
            text.replace_with(Text(first), *(node for line in rest for node in (Element("br"), Text(line))))
    for element in styled:
        element.attrs.pop("style", None)


def _shows_breaks(text: Text) -> bool:
    """Newlines at the edge of a block only indent the markup."""
    sides = (text.previous_sibling, text.next_sibling)
    return bool(text.data.strip()) or all(
        side and not (isinstance(side, Element) and side.matches(BLOCKS)) for side in sides
    )


def label_tabs(body: Element, classes: ClassIndex) -> None:
    """Every panel is shown, so each takes its name from its tab."""
    panels = body.select("[role=tabpanel]")
    tabs = body.select("[role=tab]") if panels else []
    by_id = {attr(tab, "id"): tab for tab in tabs}
    by_panel = {attr(tab, "aria-controls"): tab for tab in tabs}
    for at, panel in enumerate(panels):
        tab = by_id.pop(attr(panel, "aria-labelledby") or " ", None) or by_panel.pop(attr(panel, "id") or " ", None)
        tab = tab or (tabs[at] if len(tabs) == len(panels) else None)
        _label_panel(panel, tab)
    for group in body.select(classes.narrowed(".tab-content, .tabbed-content")):
        # Without roles, the tabs are the row just before the panels.
        row = adjacent(group.previous_siblings)
        if row and not group.select_one("[role=tabpanel]") and re.search("tab|pills", attr(row, "class")):
            tabs, panels = row.select("a, button, label"), children_of(group)
            for panel, tab in zip(panels, tabs, strict=True) if len(tabs) == len(panels) else ():
                _label_panel(panel, tab)


def _label_panel(panel: Element, tab: Element | None) -> None:
    if tab and words(panel) and not tab.select_one("h2, h3, h4") and 0 < len(label := words(tab)) < MAX_TAB_LABEL_CHARS:
        panel.insert(0, Element("p", None, [holding("strong", label)]))
        discard(tab)


def link_cards(body: Element) -> None:
    """A card's only link may be an empty one laid over it. Its heading takes that link."""
    for link in body.select("a[href]:not([href^='#']):empty"):
        for card in islice(link.ancestors, 3):
            if is_crowded(card, 20) or len(card.find_all("a", limit=2)) > 1:
                break
            if (heading := card.select_one("h2, h3, h4, h5")) and size(card) < MAX_CARD_CHARS:
                heading.wrap_children(Element("a", {"href": attr(link, "href")}))
                break


def shape_blocks(body: Element) -> None:
    """Give each part the tag whose Markdown suits it."""
    for element in body.select(_UNKNOWN_BLOCKS):
        element.tag = "div"
    for button in body.select("button, clipboard-copy, a[class*=copy i]"):
        if re.fullmatch(r"(?i)cop(?:y|ied)(?: \w+){0,2}!?|复制(?:代码)?|[×✕x]", words(button)):
            discard(button)
    for sign in body.select(f":is({HEADINGS}) > span:last-child"):
        if sign.text.strip() in ("#", "¶", "§") and re.search("anchor|link|hash", attr(sign, "class")):
            sign.extract()
    for heading in body.select(f":is({HEADINGS}):has({_BUTTONS})"):
        # One button may be the heading itself, as in an accordion. Several are a tool bar.
        if len(buttons := outermost(heading, _BUTTONS)) > 1 and sum(map(size, buttons)) < size(heading):
            heading.remove(_BUTTONS)
    for stray in body.select("li:not(ul *, ol *, menu *)"):
        stray.tag = "div"
    for call_out in outermost(body, _CALL_OUTS):
        _quote_call_out(call_out)
    for term in body.select("dt, summary"):
        if not term.select_one(BLOCKS):
            is_signature = term.has_class("sig") or term.select_one(".sig-name, .descname")
            if is_signature:
                term.remove("a:has(.viewcode-link)")
            term.wrap_children(Element("code" if is_signature else "strong"))


def _quote_call_out(call_out: Element) -> None:
    parent = parent_of(call_out)
    if call_out.select_one("h1, h2, [md-note]") or not words(call_out) or (parent and parent.tag == "blockquote"):
        return
    title, text = call_out.select_one(_CALL_OUT_TITLE), words(call_out)
    parts = re.findall("[a-z]+", f"{attr(call_out, 'data-callout')} {attr(call_out, 'class')}".lower())
    kind = next((part for part in reversed(parts) if part in _CALL_OUT_KINDS), "")
    if title and 0 < len(label := words(title)) < MAX_CALL_OUT_TITLE_CHARS and text.startswith(label):
        title.tag = "div"
        title.clear()
        title.append(holding("strong", label))
    elif kind and not text.lower().lstrip(" [!").startswith(_CALL_OUT_KINDS):
        call_out.insert(0, Element("p", None, [holding("strong", kind.capitalize())]))
    call_out.tag = "blockquote"
