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
    first_text,
    holding,
    is_crowded,
    outermost,
    parent_of,
    rows_of,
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
_LIST_STYLES = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_LIST_STYLES |= {"lower-roman": "i", "upper-roman": "I"}
_ROMAN = [
    tens + ones
    for tens in ("", "x", "xx", "xxx")
    for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]
_LIST_LABELS = {"a": ["", *"abcdefghijklmnopqrstuvwxyz"], "i": _ROMAN}
# A table with a longer cell and no headings is there for layout.
MAX_DATA_CELL_CHARS = 1000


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
    _label_lists(body)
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


def _label_lists(body: Element) -> None:
    """Lists that Markdown would number wrongly."""
    for counted in body.select("ol:is([reversed], [type], [style*=list-style])"):
        items = [item for item in children_of(counted) if item.tag == "li"]
        step = -1 if counted.attr("reversed") is not None else 1
        number = _number(attr(counted, "start"), len(items) if step < 0 else 1) - step
        numbers = [number := _number(attr(item, "value"), number + step) for item in items]
        style = attr(counted, "style")
        kind = next((kind for name, kind in _LIST_STYLES.items() if name in style), attr(counted, "type"))
        labels = _LIST_LABELS.get(kind.lower(), [])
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


def flatten_layout_tables(body: Element) -> None:
    """Tables that are used for layout become prose, and grids of ARIA roles become tables."""
    _adopt_aria_tables(body)
    for table in body.select("table"):
        rows = [row for row in rows_of(table) if row]
        holds_data = _holds_data(table, rows)
        if holds_data and (_has_header(rows) or not table.select_one("pre")):
            continue
        if holds_data:
            # Blocks of code read better as prose, but the writer still records the cells.
            for part in table.select("caption, thead, tbody, tfoot, tr, td, th"):
                part.attrs["md-tag"] = part.tag
            table.attrs["md-table"] = ""
        for row in rows:
            is_one_line = len(row) > 1 and not any(cell.select_one(f"{BLOCKS}, br") for cell in row)
            for cell in row:
                cell.tag = "span" if is_one_line else "div"
                cell.append(Text(" "))
        for part in children_of(table):
            for inner in (part, *children_of(part)):
                if inner.tag in ("thead", "tbody", "tfoot", "tr", "caption"):
                    inner.tag = "div"
        table.tag = "div"


def _adopt_aria_tables(body: Element) -> None:
    for table in body.select("div:is([role=table], [role=grid]):has([role=row]):not(:has(table, [role=table]))"):
        rows = []
        for row in table.select("[role=row]"):
            cells = row.select("[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]")
            for cell in cells:
                cell.tag = "th" if "header" in attr(cell, "role") else "td"
            rows.append(Element("tr", None, cells))
        table.insert_before(Element("table", None, rows))


def _has_header(rows: list[list[Element]]) -> bool:
    return len(rows) > 1 and len(rows[0]) > 1 and all(cell.tag == "th" for cell in rows[0])


def _holds_data(table: Element, rows: list[list[Element]]) -> bool:
    if attr(table, "role") in ("presentation", "none") or max(map(len, rows), default=0) < 2:
        return False
    if _has_header(rows):
        return True
    if len(rows) < 2 or table.select_one("table, h1, [md-note], [md-tex=display]"):
        return False
    if any(cell.tag == "th" for row in rows for cell in row):
        return True
    if size(table) == sum(map(size, table.select("a[href]"))):
        return False
    filled = [[count for count in map(size, row) if count] for row in rows]
    if sum(len(row) > 1 for row in filled) < max(2, len(rows) / 3):
        return False
    longest = max(max(row, default=0) for row in filled)
    return longest < MAX_DATA_CELL_CHARS and not table.select_one("h2, blockquote, form")
