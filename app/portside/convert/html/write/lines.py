"""The last pass over the Markdown: resolve our marks, escape what a page could forge, and even out the spacing."""

import re

from portside.convert.html.write.marks import ANCHOR, BOLD, HEADING, ITALIC, LITERAL, RULE, VERBATIM, plain, visible
from portside.document import markdown
from portside.document.inline import MAX_TITLE

_CONTAINERS = re.compile(r"(?:[ >]|(?:[-*+]|[0-9]{1,9}[.)])(?: |$))*+")
# A number alone on its line, such as the answer "42.", is text. A list's marker would end in exactly one space.
_LAST_NUMBER = re.compile(r"[0-9]{1,9}[.)](?:  )?$")
_OPENS_BLOCK = re.compile(r"```|~~~|#{1,6}(?: |$)|\[\^[^\]]{1,20}\]:")
_UNDERLINE = re.compile(r"=+|-+")
_HTML_BLOCK = re.compile(r"<(?=!--|(?:script|style|pre|textarea)\b)", re.IGNORECASE)
_SPACES = re.compile(r"  +")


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
