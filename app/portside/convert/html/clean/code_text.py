"""Read a block of code: its lines as a browser draws them, and its language."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from portside.convert.html.dom import adjacent, attr

CODE_CELLS = "td:is(.blob-code, .hljs-ln-code, .code-line, .line-content, .line_content, .lines-code, .diff-text-cell)"
_LINE_NAME = re.compile(r"(?:^|[\s_-])(?:line|codeline)(?:$|\s|_)", re.IGNORECASE)
_BLOCK_TAGS = frozenset({"div", "p", "li", "tr", "pre"})
_DRAWN_AS_BLOCK = "code > span:is(.flex, .block, .table-row, [style*='display:block'], [style*='display: block'])"

# How many elements out from the code a class still describes it.
MAX_CLASS_DISTANCE = 3

# What is taken for a language even as a bare class name, or as a label above the block.
COMMON_LANGUAGES = re.compile(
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


def source_of(block: Element) -> str:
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


def language_of(block: Element) -> str:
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
            found += filter(COMMON_LANGUAGES.fullmatch, attr(holder, "class").split())
        for language in map(str.lower, found):
            if re.fullmatch(r"[a-z][\w+#.-]{0,24}", language) and language not in _NO_LANGUAGE:
                return language
    return ""
