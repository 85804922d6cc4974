"""Reduce whatever a highlighter made to `<pre data-language><code>` around the exact source."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from turbohtml import Element, Text

from portside.convert.html.clean.code_text import CODE_CELLS, COMMON_LANGUAGES, language_of, source_of
from portside.convert.html.clean.diffs import sign_changes
from portside.convert.html.dom import (
    ClassIndex,
    attr,
    children_of,
    discard,
    holding,
    is_crowded,
    outermost,
    parent_of,
    rows_of,
    size,
    words,
)

MAX_TITLE_CHARS = 60

# Editors and highlighters that draw code line by line, with no `pre` around it.
_LINE_CONTAINERS = (
    "div:is(.cm-content, .CodeMirror-code, .monaco-editor .view-lines, .ace_text-layer, .crayon-pre, .enlighter,"
    ".urvanov-syntax-highlighter-pre, .react-code-lines, .w3-code, .fragment:has(> div.line)),"
    ".syntaxhighlighter td.code, .dp-highlighter > ol, xmp, listing"
)
_EDITOR_PARTS = (
    "div:is(.cm-gutters, .CodeMirror-gutter-wrapper, .CodeMirror-measure, .ace_gutter, .enlighter-raw,"
    ".monaco-editor .margin, .react-line-numbers, .line-numbers-wrapper, .syntaxhighlighter .toolbar,"
    ".code-toolbar > .toolbar), .CodeMirror textarea"
)
_GUTTER_NAME = re.compile(
    r"line[-_]*n(?:o|r|um)|gutter|(?:^|[\s_-])(?:lnt?|nums|select-none)(?:$|\s)|blob-num|ln-n|pre-numbering|lineindex",
    re.IGNORECASE,
)
_NUMBERS = re.compile(r"[\d\s.:|]*")
_MAYBE_GUTTER = (
    "[class*=line i], [class*=gutter i], [class*=ln], [class*=num], .select-none, [style*=user-select],"
    "[aria-hidden=true]"
)
_CONTROLS = (
    "button, [role=button], [role=tooltip], [class*=copy-b i], [class*=copyb i], [class*=clipboard], div.copy, a.copy,"
    "div[class*=header i], div[class*=toolbar i], .twoslash-popup-container, .hljs-button"
)
_LABEL = re.compile(r"copy(?: code| to clipboard)?|copied!?|复制(?:代码)?|edit|run|\s", re.IGNORECASE)


def normalise_code(body: Element, classes: ClassIndex) -> None:
    body.remove(classes.narrowed(_EDITOR_PARTS))
    sign_changes(body)
    _find_blocks(body, classes)
    for block in outermost(body, "pre"):
        for wrapper in islice(block.ancestors, 3):
            if isinstance(wrapper, Element) and wrapper.tag in ("code", "tt"):
                wrapper.tag = "div"
        language = "diff" if block.select_one("[md-sign]") else language_of(block)
        _remove_controls(block)
        source = source_of(block)
        block.clear()
        block.append(holding("code", source))
        block.attrs["data-language"] = _remove_surroundings(block, language)


def _find_blocks(body: Element, classes: ClassIndex) -> None:
    """Rename to `pre` whatever else holds a block of code, and drop the column of numbers beside one."""
    cells = body.select("td:first-child:has(+ td pre, + td.code, + td[class*=-code], + td:last-child > code)")
    for table in {cell.closest("table") for cell in cells if cell.text.strip() == "2"}:
        if table:
            _join_numbered_rows(table)
    for cell in cells:
        numbers = source_of(cell).split() if _NUMBERS.fullmatch(cell.text) else ["text"]
        if all(map(str.isdigit, numbers)) and (cell.select_one("pre") or _GUTTER_NAME.search(attr(cell, "class"))):
            cell.extract()
    _join_code_rows(body)
    for container in body.select(classes.narrowed(_LINE_CONTAINERS)):
        if container.tag in ("td", "ol"):
            container.wrap_children(Element("pre"))
        else:
            if frame := container.closest("pre"):
                frame.tag = "div"
            container.tag = "pre"
    for code in body.select("code:not(pre *), div[style*=white-space]:is([class*=code i], [style*=mono]):not(pre *)"):
        if _is_block(code):
            code.wrap(Element("pre"))


def _join_numbered_rows(table: Element) -> None:
    """A table with a row for each line, after its number, is one block."""
    rows = rows_of(table)
    if (
        rows
        and all(len(row) == 2 and row[0].text.strip() == str(number) for number, row in enumerate(rows, 1))
        and (_GUTTER_NAME.search(attr(rows[0][0], "class")) or re.search("code|highlight", attr(table, "class")))
    ):
        lines = (source_of(cell.select_one("pre, code") or cell) for _, cell in rows)
        language = language_of(table)
        table.replace_with(holding("pre", "\n".join(lines), {"data-language": language}))


def _is_block(code: Element) -> bool:
    if code.tag == "code" and code.has_class("block") and not code.select_one("pre"):
        return True
    if code.select_one("pre") or not ("\n" in code.text.strip() or code.select_one("br, div, .line")):
        return False
    if re.search(
        r"white-?space(?::\s*|-)pre|display:\s*block|language-|hljs", attr(code, "style") + attr(code, "class")
    ):
        return True
    sides = (code.previous_sibling, code.next_sibling)
    alone = not any(isinstance(side, Text) and side.data.strip() for side in sides)
    return code.tag == "code" and alone and not code.closest("td, th, a")


def _remove_controls(block: Element) -> None:
    """The buttons, title bar and line numbers inside a block."""
    codes = block.select("code")
    if len(codes) == 1 and size(block) - size(codes[0]) < MAX_TITLE_CHARS:
        block.remove("div:not(code *, :has(code))")
    for control in block.select(_CONTROLS):
        if not control.select_one("code, pre"):
            discard(control)
    for label in block.select("[class*=copy i]:not(.token, [class*=hljs])"):
        if label.text.strip() and not _LABEL.sub("", label.text):
            discard(label)
    for part in block.select(_MAYBE_GUTTER):
        if _is_gutter(part):
            discard(part)
    # With utility classes, line numbers show only as a first column that counts up.
    column = block.select(
        ":is(div, .flex, .table-row) > [class]:first-child:nth-last-child(2):not(.token, [class*=hljs])"
    )
    if len(column) > 1 and all(cell.text.strip() == str(number) for number, cell in enumerate(column, 1)):
        for cell in column:
            discard(cell)


def _is_gutter(part: Element) -> bool:
    if part.tag == "code" or not _NUMBERS.fullmatch(part.text) or not part.text.strip():
        return False
    if re.search(r"user-select:\s*none", attr(part, "style")) or attr(part, "aria-hidden") == "true":
        return True
    # A whole line may be named for its number, and hold nothing but a number.
    return bool(_GUTTER_NAME.search(attr(part, "class"))) and not part.has_class("code-line")


def _remove_surroundings(block: Element, language: str) -> str:
    """Remove the line numbers, label and buttons around a block. Returns its language, which the label may give."""
    holder = block
    for _ in range(3):
        wrapper = parent_of(holder)
        if not wrapper or wrapper.tag not in ("div", "figure") or is_crowded(wrapper, 8):
            break
        for part in children_of(wrapper):
            if part == holder or not part.matches("div, span, button, ul, pre[class]") or not (label := words(part)):
                continue
            label = _LABEL.sub("", label).lower()
            if not language and not part.select_one("pre") and part.tag != "pre" and COMMON_LANGUAGES.fullmatch(label):
                language = label
            if _is_gutter(part) or (part.tag != "pre" and label in ("", language) and not part.select_one("pre")):
                part.extract()
        holder = wrapper
    return language


def _join_code_rows(body: Element) -> None:
    """Code hosts draw a file as a table, a row for each line. Other cells, such as comments, go between the blocks."""
    for table in dict.fromkeys(cell.closest("table") for cell in reversed(body.select(CODE_CELLS))):
        if table is None:
            continue
        is_diff = table.select_one("[md-sign]") is not None
        attrs = {"data-language": "diff" if is_diff else language_of(table)}
        parts = [part for row in rows_of(table) for part in _row_parts(row, is_diff)]
        blocks = []
        for is_code, run in groupby(parts, lambda part: isinstance(part, str)):
            if is_code:
                blocks.append(holding("pre", "\n".join(map(str, run)), attrs))
            else:
                blocks += [Element("div", {"md-remark": ""}, list(cell)) for cell in run if isinstance(cell, Element)]
        table.replace_with(*blocks)


def _row_parts(row: list[Element], is_diff: bool) -> Iterator[str | Element]:
    """The row's lines of code, and its other cells that say more than a number or a sign."""
    lines = []
    for cell in row:
        if cell.matches(CODE_CELLS):
            cell.remove("button")
            source = source_of(cell.select_one("code, .blob-code-inner") or cell)
            lines.append((attr(cell, "md-sign") or " " * (is_diff and not source.startswith("@@"))) + source)
        elif any(map(str.isalpha, cell.text)):
            yield cell
    # Side by side, an unchanged line shows twice, and a blank faces a line that was added or removed.
    yield from [line for line in dict.fromkeys(lines) if line.strip()] or [""] * bool(lines)
