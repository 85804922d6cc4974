"""What a reader sees of a line of Markdown, as against its markup."""

import html
import re

MAX_TITLE = 300

_TARGET = r"\((?:[^()\n]++|\([^()\n]*+\))*+\)"
_LINK_TARGET = re.compile(rf"(?<=\]){_TARGET}|(?<=\]: )(?:https?:/|\.{{0,2}})/\S++")
_LINK = re.compile(rf"!?\[((?:\\.|[^\[\]\\])*+)\](?:{_TARGET}|\[[^\[\]]*+\])")
_LITERAL = re.compile(r"(`++)(.+?)\1(?!`)|\\([!-/:-@\[-`{-~])")
_EMPHASIS = re.compile(r"(\*{1,3}|~~)(?=[^\s*])(.+?)(?<=\S)\1|(?<!\w)(_{1,3})(?=[^\s_])(.+?)(?<=\S)\3(?!\w)")
_TAG = re.compile(r"</?(?:a|b|i|em|strong|code|span|small|sub|sup|br|img|kbd)(?:\s[^<>]*+)?/?>")
_ENTITY = re.compile(r"&#?\w+;")
_MARKUP = re.compile(r"[\\`*_~\[<&]")
_PERMALINKS = ("#", "¶", "§", "🔗")
# Punctuation that is meant literally waits in a private-use plane while the markup around it is removed.
_HIDE = {ord(mark): 0x10FF00 + ord(mark) for mark in "\\`*_~[]()<>&#"}
_REVEAL = {hidden: mark for mark, hidden in _HIDE.items()}


def mask_link_targets(markdown: str) -> str:
    """The same text at the same positions, with NULs for its links' addresses."""
    return _LINK_TARGET.sub(lambda target: "\0" * len(target[0]), markdown)


def plain_text(markdown: str) -> str:
    """One short line without link targets, emphasis or escapes."""
    return without_marks(markdown[: 10 * MAX_TITLE])[:MAX_TITLE].rstrip("¶\u200b ").lstrip("\u200b ")


def without_marks(markdown: str) -> str:
    line = " ".join(markdown.split())
    if _MARKUP.search(line):
        line = _LITERAL.sub(lambda literal: (literal[2] or literal[3]).translate(_HIDE), line)
        for _ in range(2):  # An image may sit inside a link.
            line = _LINK.sub(lambda link: "" if link[1].strip().translate(_REVEAL) in _PERMALINKS else link[1], line)
        line = _TAG.sub("", line)[: 2 * MAX_TITLE]
        for _ in range(2):  # Italics may sit inside bold.
            line = _EMPHASIS.sub(lambda emphasis: emphasis[2] or emphasis[4], line)
        line = " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), line).translate(_REVEAL).split())
    return line
