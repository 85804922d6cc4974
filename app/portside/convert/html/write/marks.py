"""Marks that tell our own Markdown from a page's text, and the last pass, which resolves them.

Like those of `document.markdown`, each starts with NUL, which the HTML parser never lets into a tree.
"""

import re

from portside.document import markdown
from portside.document.inline import MAX_TITLE

# Starts a line of a code block, which nothing may change.
LITERAL = "\0L"
# What follows is meant as it stands, and needs no escape.
VERBATIM = "\0V"
LINE_BREAK = f"<{VERBATIM}br>"
RULE = f"{VERBATIM}---"
BOLD = ("\0B", "\0b")
ITALIC = ("\0I", "\0i")
HEADING = re.compile(f"{VERBATIM}#+ ")
ANCHOR = re.compile("\0#([0-9]+);")
_LETTER = re.compile(r"\w")
_ANY = re.compile("\0(?:#[0-9a-z]+;|.)")
# A code span, the lines that open and close a code block, a note's reference, and the escape of a bracket.
_SYNTAX = re.compile(
    rf"{VERBATIM}(`+)( ?)(.*?)\2\1(?!`)|{LITERAL}\0#c.*\n|\n[ >]*{LITERAL}`+{markdown.END}"
    rf"|\[\^[^\]\0]*{VERBATIM}\]|{VERBATIM}\\"
)
# Characters that draw nothing. Unicode's tag characters can spell out a whole hidden message; only flags need them.
_INVISIBLE = re.compile(
    "[\x01-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff\U000e0000-\U000e007f]"
    "(?<![\U0001f3f4].)(?<![\U0001f3f4]..)(?<![\U0001f3f4].{3})(?<![\U0001f3f4].{4})(?<![\U0001f3f4].{5})(?<![\U0001f3f4].{6})"
)
_ODD_SPACE = re.compile("[\xa0\x0b\x0c\r\x1c-\x1f\x85\u2028\u2029]")
_CONTAINERS = re.compile(r"(?:[ >]|(?:[-*+]|[0-9]{1,9}[.)])(?: |$))*+")
# A number alone on its line, such as the answer "42.", is text. A list's marker would end in exactly one space.
_LAST_NUMBER = re.compile(r"[0-9]{1,9}[.)](?:  )?$")
_OPENS_BLOCK = re.compile(r"```|~~~|#{1,6}(?: |$)|\[\^[^\]]{1,20}\]:")
_UNDERLINE = re.compile(r"=+|-+")
_HTML_BLOCK = re.compile(r"<(?=!--|(?:script|style|pre|textarea)\b)", re.IGNORECASE)
_SPACES = re.compile(r"  +")


def anchors_in(text: str) -> str:
    return "".join(found[0] for found in ANCHOR.finditer(text))


def unmarked(text: str) -> str:
    return _ANY.sub("", text) if "\0" in text else text


def has_word(text: str) -> bool:
    return _LETTER.search(unmarked(text)) is not None


def length(text: str) -> int:
    """Without the marks of spans, which depend on a text's links and not on its size."""
    return len(markdown.unmarked(text))


def plain(text: str) -> str:
    """The page's own words, line for line. Struck text keeps its `~~`, and a formula its `$`."""
    if "\0" in text:
        text = _SYNTAX.sub(r"\3", markdown.without_links(ANCHOR.sub("", text)))
    lines = (line if LITERAL in line else markdown.one_line(visible(line)) for line in text.split("\n"))
    return unmarked("\n".join(filter(None, lines))).strip("\n")


def visible(text: str) -> str:
    """Without the characters that draw nothing, and with plain spaces."""
    is_plain = text.replace("\n", "").replace("\0", "").isprintable()
    return text if is_plain else _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))


def without(style: tuple[str, str], text: str) -> str:
    return text.replace(style[0], "").replace(style[1], "")


def styled(style: tuple[str, str], text: str) -> str:
    return f"{style[0]}{without(style, text)}{style[1]}"


def finish_lines(marked: str) -> tuple[str, dict[int, int]]:
    """The text with only the marks of its spans left, and for each anchor's number the line that it lands on."""
    lines: list[str] = []
    landings: dict[int, int] = {}
    waiting: list[str] = []
    # The blank line that is due, the list marker still without an item, and whether the last line ended in `br`.
    gap: str | None = None
    marker = ""
    broken = False
    previous = RULE
    for line in marked.split("\n"):
        if "\0#" in line and (anchors := ANCHOR.findall(line)):
            waiting += anchors
            line = ANCHOR.sub("", line)
        prefix, is_code, text = line.partition(LITERAL)
        if not is_code:
            prefix, text = _split(line)
            if not text:
                if prefix.strip(" >"):
                    marker = prefix.rstrip() + " "
                elif lines and not marker:
                    gap = min(prefix.rstrip(), gap, key=len) if gap is not None else prefix.rstrip()
                continue
            if _is_redundant(text, previous):
                continue
            previous = text
            text = _escape(text, follows_text=gap is None and bool(lines))
            # A heading in a quote or a call-out starts no section of the page.
            if (heading := HEADING.match(previous)) and ">" not in prefix:
                title = plain(previous[heading.end() :])[:MAX_TITLE].rstrip("¶ ")
                text = markdown.mark("h", title) + text + markdown.END
        else:
            previous = ""
        if marker and len(prefix) >= len(marker) and not prefix[: len(marker)].strip(" >"):
            prefix = marker + prefix[len(marker) :]
        elif marker and lines and not prefix:
            gap = ""
        if gap is not None:
            lines.append(gap)
        elif broken and not prefix.strip(" >"):
            lines[-1] += "  "
        for number in waiting:
            landings[int(number)] = len(lines)
        lines.append(prefix + text if text else prefix.rstrip())
        waiting, gap, marker, broken = [], None, "", not is_code and line.endswith("  ")
    return "\n".join(lines), landings


def _split(line: str) -> tuple[str, str]:
    """The markers of the quotes and lists around a line, and its text."""
    if not line:
        return "", ""
    found = _CONTAINERS.match(line)
    prefix = found[0] if found else ""
    if len(prefix) == len(line) and (number := _LAST_NUMBER.search(line)):
        prefix = line[: number.start()]
    text = visible(line[len(prefix) :]).strip()
    return prefix, _SPACES.sub(" ", text) if "  " in text else text


def _is_redundant(text: str, previous: str) -> bool:
    """Pages often hold a heading twice, once for each width of screen."""
    return text == previous and (text == RULE or text.startswith(f"{VERBATIM}#"))


def _escape(text: str, follows_text: bool) -> str:
    """Only what would open a block is escaped, since the text is there to be read and quoted."""
    inner = _CONTAINERS.match(text)
    at = inner.end() if inner else 0
    if _OPENS_BLOCK.match(text, at) or (follows_text and _UNDERLINE.fullmatch(text)):
        text = f"{text[:at]}\\{text[at:]}"
    if "<" in text:
        text = _HTML_BLOCK.sub(r"\\<", text).replace("\\<!--", "<\\!--")
    if "\0" in text:
        for (opening, closing), sign in ((BOLD, "**"), (ITALIC, "*")):
            text = text.replace(closing + opening, "").replace(opening, sign).replace(closing, sign)
        text = text.replace(VERBATIM, "")
    return text
