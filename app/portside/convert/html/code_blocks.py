"""Reduce whatever a highlighter made to `<pre data-language><code>` around the exact source."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from portside.convert.html.dom import (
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

MAX_TITLE_CHARS = 60

# Editors and highlighters that draw code line by line, with no `pre` around it.
_LINE_CONTAINERS = (
    ".cm-content, .CodeMirror-code, .monaco-editor .view-lines, .ace_text-layer, .syntaxhighlighter td.code,"
    ".crayon-pre, .urvanov-syntax-highlighter-pre, .react-code-lines, .enlighter, .dp-highlighter > ol, .w3-code,"
    "div.fragment:has(> div.line), xmp, listing"
)
_EDITOR_PARTS = (
    ".cm-gutters, .CodeMirror-gutter-wrapper, .CodeMirror-measure, .CodeMirror textarea, .ace_gutter, .enlighter-raw,"
    ".monaco-editor .margin, .react-line-numbers, .line-numbers-wrapper, .syntaxhighlighter .toolbar,"
    ".code-toolbar > .toolbar"
)
_CODE_CELLS = "td.blob-code, td.hljs-ln-code, td.code-line, td.line-content, td.lines-code"
_GUTTER_NAME = re.compile(
    r"line[-_]*n(?:o|r|um)|gutter|(?:^|[\s_-])(?:lnt?|nums?|select-none)(?:$|\s)|blob-num|ln-n|pre-numbering|lineindex",
    re.IGNORECASE,
)
_NUMBERS = re.compile(r"[\d\s.:|]*")
_MAYBE_GUTTER = "[class*=line i], [class*=gutter i], [class*=ln], [class*=num], .select-none, [style*=user-select]"
_CONTROLS = (
    "button, [role=button], [role=tooltip], [class*=copy-b i], [class*=copyb i], [class*=clipboard], .copy,"
    "div[class*=header i], div[class*=toolbar i], .twoslash-popup-container, .hljs-button"
)
_LINE_NAME = re.compile(r"(?:^|[\s_-])(?:line|codeline)(?:$|\s|_)", re.IGNORECASE)
_BLOCK_TAGS = frozenset({"div", "p", "li", "tr", "pre"})
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|lang:|highlight-source-|highlight-text-|highlight-|brush:\s*|src-|sp-pristine sp-"
    r"|(?:sourceCode|highlight|hljs|syntaxhighlighter(?:\s+nogutter)?)\s+(?=[a-z+#]+(?:\s|$)))([\w+#-]+)"
)
_NO_LANGUAGE = frozenset(
    {"none", "text", "txt", "plain", "plaintext", "default", "undefined", "nohighlight", "notranslate", "auto", "hljs"}
    | {"highlight", "wrap", "wrapper", "container", "code", "line", "block", "numberlines", "en", "null", "shiki"}
)
_LABEL = re.compile(r"copy(?: code| to clipboard)?|copied!?|复制(?:代码)?|edit|\s", re.IGNORECASE)


def normalise_code(body: Element) -> None:
    body.remove(_EDITOR_PARTS)
    _find_blocks(body)
    for block in outermost(body, "pre"):
        for wrapper in islice(block.ancestors, 3):
            if isinstance(wrapper, Element) and wrapper.tag in ("code", "tt"):
                wrapper.tag = "div"
        language = _language(block)
        _remove_furniture(block)
        source = _source(block)
        block.clear()
        block.append(holding("code", source))
        block.attrs["data-language"] = language
        _remove_surroundings(block, language)


def _find_blocks(body: Element) -> None:
    """Rename to `pre` whatever else holds a block of code, and drop the column of numbers beside one."""
    for cell in body.select("td:first-child:has(+ td pre, + td.code, + td[class*=-code])"):
        numbers = _source(cell).split() if _NUMBERS.fullmatch(cell.text) else ["text"]
        if all(map(str.isdigit, numbers)) and (cell.select_one("pre") or _GUTTER_NAME.search(attr(cell, "class"))):
            cell.extract()
    for table in {cell.closest("table") for cell in body.select(_CODE_CELLS)}:
        if table:
            table.wrap(Element("pre"))
    for container in body.select(_LINE_CONTAINERS):
        if container.tag in ("td", "ol"):
            container.wrap_children(Element("pre"))
        else:
            container.tag = "pre"
    for code in body.select("code:not(pre *), div[class*=code i][style*=white-space]:not(pre *)"):
        if _is_block(code):
            code.wrap(Element("pre"))


def _is_block(code: Element) -> bool:
    if code.select_one("pre") or not ("\n" in code.text.strip() or code.select_one("br, div, .line")):
        return False
    if re.search(
        r"white-?space(?::\s*|-)pre|display:\s*block|language-|hljs", attr(code, "style") + attr(code, "class")
    ):
        return True
    sides = (code.previous_sibling, code.next_sibling)
    alone = not any(isinstance(side, Text) and side.data.strip() for side in sides)
    return code.tag == "code" and alone and not code.closest("td, th, a")


def _remove_furniture(block: Element) -> None:
    """The buttons, title bar and line numbers inside a block."""
    codes = block.select("code")
    if len(codes) == 1 and size(block) - size(codes[0]) < MAX_TITLE_CHARS:
        block.remove("div:not(code *, :has(code))")
    for control in block.select(_CONTROLS):
        if not control.select_one("code, pre"):
            discard(control)
    for part in block.select(_MAYBE_GUTTER):
        if _is_gutter(part):
            discard(part)


def _is_gutter(part: Element) -> bool:
    if part.tag == "code" or not _NUMBERS.fullmatch(part.text) or not part.text.strip():
        return False
    if re.search(r"user-select:\s*none", attr(part, "style")):
        return True
    # A whole line may be named for its number, and hold nothing but a number.
    return bool(_GUTTER_NAME.search(attr(part, "class"))) and not part.has_class("code-line")


def _source(block: Element) -> str:
    """The text as it is drawn: a line ends at a newline, at a `br`, or with the element that holds it."""
    has_lines = block.select_one("br, div, p, li, tr, pre, [class*=line i], [data-line]")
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
            is_line = node.tag in ("li", "tr") or _is_line(node)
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


def _language(block: Element) -> str:
    holders = [*block.select("code, table")[:1], block, *islice(block.ancestors, 7)]
    for distance, holder in enumerate(holders):
        if not isinstance(holder, Element) or holder.tag in ("body", "article", "main"):
            break
        # Far from the block, `lang-en` is more likely the language of the page.
        if distance > 3 and "highlight" not in attr(holder, "class"):
            continue
        found = [attr(holder, name) for name in ("data-language", "data-lang", "data-tagsearch-lang", "language")]
        found += [*_LANGUAGE.findall(attr(holder, "class")), attr(holder, "lang") if holder == block else ""]
        for language in map(str.lower, found):
            if re.fullmatch(r"[a-z][\w+#.-]{0,24}", language) and language not in _NO_LANGUAGE:
                return language
    return ""


def _remove_surroundings(block: Element, language: str) -> None:
    """The line numbers, language label and copy button that share a wrapper with the block."""
    holder = block
    for _ in range(3):
        wrapper = parent_of(holder)
        if not wrapper or wrapper.tag not in ("div", "figure") or is_crowded(wrapper, 12):
            return
        for part in children_of(wrapper):
            if part == holder or not part.matches("div, span, button, ul, pre[class]") or not (label := words(part)):
                continue
            if _is_gutter(part) or (part.tag != "pre" and _LABEL.sub("", label).lower() in ("", language)):
                part.extract()
        holder = wrapper
