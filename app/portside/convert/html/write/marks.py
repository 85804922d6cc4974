"""Marks that tell our own Markdown from a page's text, until `lines` resolves them.

Like those of `document.markdown`, each starts with NUL, which the HTML parser never lets into a tree.
"""

import re

from portside.document import markdown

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


def anchor(number: int) -> str:
    return f"\0#{number};"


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


def bold(text: str) -> str:
    return styled(BOLD, text)
