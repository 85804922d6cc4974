"""Marks that tell our own Markdown from a page's text, until `lines` settles them.

Each starts with NUL, which the HTML parser never lets into a tree, so no page can forge one.
"""

import re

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
_ANY = re.compile("\0(?:#[0-9]+;|.)")


def anchor(number: int) -> str:
    return f"\0#{number};"


def anchors_in(text: str) -> str:
    return "".join(found[0] for found in ANCHOR.finditer(text))


def unmarked(text: str) -> str:
    return _ANY.sub("", text) if "\0" in text else text


def has_word(text: str) -> bool:
    return _LETTER.search(unmarked(text)) is not None


def one_line(text: str) -> str:
    return " ".join(text.split())


def without(style: tuple[str, str], text: str) -> str:
    return text.replace(style[0], "").replace(style[1], "")


def styled(style: tuple[str, str], text: str) -> str:
    return f"{style[0]}{without(style, text)}{style[1]}"


def bold(text: str) -> str:
    return styled(BOLD, text)
