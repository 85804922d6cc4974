"""Reduce whatever a highlighter made to `<pre data-language><code>` around the exact source."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from turbohtml import Element, Node, Text

from portside.convert.html.dom import (
    BLOCKS,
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
_CODE_CELLS = "td:is(.blob-code, .hljs-ln-code, .code-line, .line-content, .line_content, .lines-code, .diff-text-cell)"
_LINE_NAME = re.compile(r"(?:^|[\s_-])(?:line|codeline)(?:$|\s|_)", re.IGNORECASE)
_BLOCK_TAGS = frozenset({"div", "p", "li", "tr", "pre"})
_DRAWN_AS_BLOCK = "code > span:is(.flex, .block, .table-row, [style*='display:block'], [style*='display: block'])"

# How many elements out from the code a class still describes it.
MAX_CLASS_DISTANCE = 3

# What is taken for a language even as a bare class name, or as a label above the block.
_COMMON_LANGUAGES = re.compile(
    r"bash|c|c\+\+|c#|cpp|csharp|css|diff|dockerfile|go|haskell|html|java|javascript|js|json|jsx|kotlin|lean|lua|markdown"
    r"|perl|php|powershell|python|ruby|rust|scala|sh|shell|sql|swift|toml|ts|tsx|typescript|xml|yaml"
)
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|lang:|highlight-source-|highlight-text-|highlight-|brush:\s*|src-"
    r"|gatsby-code-|sp-pristine sp-"
    r"|(?:sourceCode|highlight|hljs|syntaxhighlighter(?:\s+nogutter)?)\s+(?=[a-z+#]+(?:\s|$)))([\w+#-]+)"
)
_NO_LANGUAGE = frozenset(
    {"none", "text", "txt", "plain", "plaintext", "default", "undefined", "nohighlight", "notranslate", "auto", "hljs"}
    | {"highlight", "wrap", "wrapper", "container", "code", "line", "block", "numberlines", "en", "null", "shiki"}
)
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


def normalise_code(body: Element, classes: ClassIndex) -> None:
    body.remove(classes.narrowed(_EDITOR_PARTS))
    _sign_changes(body)
    _find_blocks(body, classes)
    for block in outermost(body, "pre"):
        for wrapper in islice(block.ancestors, 3):
            if isinstance(wrapper, Element) and wrapper.tag in ("code", "tt"):
                wrapper.tag = "div"
        language = "diff" if block.select_one("[md-sign]") else _language_of(block)
        _remove_controls(block)
        source = _source_of(block)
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
        numbers = _source_of(cell).split() if _NUMBERS.fullmatch(cell.text) else ["text"]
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
        lines = (_source_of(cell.select_one("pre, code") or cell) for _, cell in rows)
        language = _language_of(table)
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
            if not language and not part.select_one("pre") and part.tag != "pre" and _COMMON_LANGUAGES.fullmatch(label):
                language = label
            if _is_gutter(part) or (part.tag != "pre" and label in ("", language) and not part.select_one("pre")):
                part.extract()
        holder = wrapper
    return language


def _join_code_rows(body: Element) -> None:
    """Code hosts draw a file as a table, a row for each line. Other cells, such as comments, go between the blocks."""
    for table in dict.fromkeys(cell.closest("table") for cell in reversed(body.select(_CODE_CELLS))):
        if table is None:
            continue
        is_diff = table.select_one("[md-sign]") is not None
        attrs = {"data-language": "diff" if is_diff else _language_of(table)}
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
        if cell.matches(_CODE_CELLS):
            cell.remove("button")
            source = _source_of(cell.select_one("code, .blob-code-inner") or cell)
            lines.append((attr(cell, "md-sign") or " " * (is_diff and not source.startswith("@@"))) + source)
        elif any(map(str.isalpha, cell.text)):
            yield cell
    # Side by side, an unchanged line shows twice, and a blank faces a line that was added or removed.
    yield from [line for line in dict.fromkeys(lines) if line.strip()] or [""] * bool(lines)


def _source_of(block: Element) -> str:
    """The text as it is drawn: a line ends at a newline, at a `br`, or with the element that holds it."""
    has_lines = block.select_one(
        "br, div, p, li, tr, pre, [class*=line i], [data-line], .flex, .block, .table-row, [style*=display]"
    )
    text = "".join(_pieces(block)) if has_lines else block.text
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return re.sub(r"(?m)^\u200b$", "", text).rstrip().lstrip("\n")


def _pieces(block: Element) -> Iterator[str]:
    mid_line = line_ended = False
    written = 0
    # For each open element: its children, whether it ends a line, whether it is one even if empty, and `written`.
    stack: list[tuple[Iterator[Node], bool, bool, int]] = [(_content(block), False, False, 0)]
    while stack:
        node = next(stack[-1][0], None)
        if node is None:
            _, ends_line, is_line, written_before = stack.pop()
            line_ended = line_ended or (ends_line and mid_line) or (is_line and written == written_before)
        elif isinstance(node, Element) and node.tag != "br":
            is_line = node.tag in ("li", "tr") or _is_line(node) or node.matches(_DRAWN_AS_BLOCK)
            is_block = node.tag in _BLOCK_TAGS
            if (is_line and line_ended) or (is_block and mid_line):
                yield "\n"
                mid_line = line_ended = False
            stack.append((_content(node), is_line or is_block, is_line, written))
        elif text := node.data if isinstance(node, Text) else "\n" if isinstance(node, Element) else "":
            yield f"\n{text}" if line_ended and not text.startswith("\n") else text
            written += 1
            mid_line, line_ended = not text.endswith("\n"), False


def _is_line(element: Element) -> bool:
    return element.tag != "td" and (
        element.attr("data-line") is not None or bool(_LINE_NAME.search(attr(element, "class")))
    )


def _content(element: Element) -> Iterator[Node]:
    """Its children, without the indentation of the markup between rows or block lines."""
    first = adjacent(element)
    if first and (element.tag in ("table", "tbody", "tr", "ol") or first.tag in _BLOCK_TAGS):
        return (child for child in element if not isinstance(child, Text) or child.data.strip())
    return iter(element)


def _language_of(block: Element) -> str:
    holders = [*block.find_all(["code", "table"], limit=2), block, *islice(block.ancestors, 7)]
    for distance, holder in enumerate(holders):
        if not isinstance(holder, Element) or holder.tag in ("body", "article", "main"):
            break
        # Far from the block, `lang-en` is more likely the language of the page.
        if distance > MAX_CLASS_DISTANCE and "highlight" not in attr(holder, "class"):
            continue
        found = [attr(holder, name) for name in ("data-language", "data-lang", "data-tagsearch-lang", "language")]
        found += [*_LANGUAGE.findall(attr(holder, "class")), attr(holder, "lang") if holder == block else ""]
        if distance < MAX_CLASS_DISTANCE:
            found += filter(_COMMON_LANGUAGES.fullmatch, attr(holder, "class").split())
        for language in map(str.lower, found):
            if re.fullmatch(r"[a-z][\w+#.-]{0,24}", language) and language not in _NO_LANGUAGE:
                return language
    return ""


def _sign_changes(body: Element) -> None:
    """Give each line of a diff its `+` or `-`, where the page shows that only by colour or through a style sheet."""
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
                if not line.matches(_CODE_CELLS):
                    line.insert(0, Text(sign))
    return signs


def _is_diff(holder: Element, signs: dict[Element, str]) -> bool:
    """A class such as "new" proves nothing in an ordinary table, unless other rows are marked as removed."""
    if holder.tag != "table" or holder.select_one(_CODE_CELLS):
        return True
    named = holder.closest("[class*=diff i], [id*=diff i]")
    return len(set(signs.values())) > 1 or bool(named and _DIFF.search(attr(named, "class") + attr(named, "id")))


def _marked_sign(marker: Element) -> str:
    return "+" if "+" in (attr(marker, name) for name in _MARKERS) else "-"


def _named_sign(element: Element) -> str:
    if element.tag != "tr" and element.select_one("a, button") and not element.matches(_CODE_CELLS):
        # A control, such as "Delete" at the end of a row.
        return ""
    found = _CHANGE.search(" ".join(attr(element, name) for name in _KINDS).lower())
    return "" if not found else "+" if found["added"] else "-"


def _line_after(marker: Element) -> Element | None:
    """A marker is on its line, or in a cell of its own before it."""
    cell = marker.closest("td")
    if cell is None or cell.matches(_CODE_CELLS) or _is_text(cell):
        return cell or marker.closest(f"{BLOCKS}, .line")
    return next((node for node in cell.next_siblings if isinstance(node, Element) and node.tag == "td"), None)


def _line_of(element: Element) -> Element | None:
    """The part of a marked row or cell that holds the text, and not its number or its sign."""
    if element.tag not in ("tr", "td"):
        return element
    cells = children_of(element) if element.tag == "tr" else [element]
    code = [cell for cell in cells if cell.matches(_CODE_CELLS)]
    return next(iter(code or filter(_is_text, cells)), None)


def _is_text(cell: Element) -> bool:
    return bool(cell.text.strip(" \t\n\xa00123456789+-−"))


def _shows(line: Element, sign: str) -> bool:
    """Whether the sign is there already, at the start of the line or in a cell before it."""
    row = line.closest("tr") if line.tag == "td" and not line.matches(_CODE_CELLS) else None
    starts = (text.data.lstrip()[0] for part in (children_of(row) if row else [line]) if (text := first_text(part)))
    return any(start.replace("−", "-") == sign for start in starts)
