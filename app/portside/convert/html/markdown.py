"""Write a tree as Markdown. turbohtml lays out paragraphs, lists and quotes; the converters here write the rest."""

import re
from typing import NamedTuple

from turbohtml import Element, Markdown, Text

from portside.convert.html import marks
from portside.convert.html.dom import attr, words
from portside.convert.html.lines import settle
from portside.convert.html.marks import BOLD, ITALIC, LITERAL, VERBATIM, anchors_in, one_line, unmarked
from portside.convert.html.tables import write_table
from portside.convert.html.urls import IMAGE_FILE, image_source, is_web, resolve
from portside.document import MAX_LINKS, Link

_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LOWERED = str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋")
_PERMALINK = re.compile(r"[#¶§🔗⚓︎\ue000-\uf8ff\u200b\s]*|permalink|link|anchor", re.IGNORECASE)
_HEADING_LINE = re.compile(f"{VERBATIM}#+ ")
_IMAGE = re.compile(r"!\[([^\[\]]*+(?:\[[^\[\]]*+\][^\[\]]*+)*+)\](?:\([^\s]*\))?")
_BLOCK_LINE = re.compile(f"[ >]|- |[0-9]+\\. |{LITERAL}|{VERBATIM}[|$]|\\$\\$|---")
_WORD = re.compile(r"\w")


class Written(NamedTuple):
    text: str
    links: tuple[Link, ...]
    anchors: dict[str, int]


def write_markdown(body: Element, base_url: str, page_url: str) -> Written:
    """The tree is spent afterwards."""
    names = _mark_anchors(body)
    for selector, tag in (("span[data-tex]", "x-tex"), ("div[data-note]", "x-note")):
        for element in body.select(selector):
            element.tag = tag
    writer = _Writer(base_url, page_url)
    text, landings = settle(body.to_markdown(writer.options()))
    anchors = {name: at for number, at in reversed(landings.items()) for name in names[number]}
    return Written(text, tuple(Link(label, url) for url, label in writer.links.items()), anchors)


def _mark_anchors(body: Element) -> list[list[str]]:
    """Put a numbered mark on the first text at or after each id. Returns the names behind each number."""
    targets = set(body.select("[id], a[name]"))
    names: list[list[str]] = []
    waiting: list[str] = []
    for node in body.descendants if targets else ():
        if node in targets and isinstance(node, Element):
            waiting += filter(None, (node.attr("id"), node.attr("name") if node.tag == "a" else None))
        elif waiting and isinstance(node, Text) and (text := node.data.lstrip()):
            node.data = node.data[: -len(text)] + marks.anchor(len(names)) + text
            names.append(waiting)
            waiting = []
    return names


def _fence(text: str, shortest: int) -> str:
    return "`" * max(shortest, max(map(len, re.findall("`+", text)), default=0) + 1)


def _bracketed(text: str) -> str:
    """Text that is safe between `[` and `]`."""
    if "]" in re.sub(r"\[[^\[\]]*\]", "", text) or text.count("[") != text.count("]"):
        text = re.sub(r"[\[\]]", r"\\\g<0>", text)
    return f"{text} " if text.endswith("\\") else text


def _destination(url: str) -> str:
    return url.replace("(", "%28").replace(")", "%29") if re.search(r"[()]", re.sub(r"\([^()]*\)", "", url)) else url


def _code_block(element: Element, _: str) -> str:
    source = unmarked(element.text)
    if not source.strip():
        return ""
    fence = _fence(source, 3)
    lines = (fence + attr(element, "data-language"), *source.split("\n"), fence)
    return anchors_in(element.text) + "\n".join(LITERAL + line for line in lines)


def _formula(element: Element, _: str) -> str:
    tex = unmarked(element.text)
    if attr(element, "data-tex") == "display" and not element.closest("td, th, a, h1, h2, h3, h4, h5, h6"):
        lines = "\n".join(filter(None, map(str.strip, tex.split("\n"))))
        return f"\n\n{anchors_in(element.text)}$$\n{lines}\n$$\n\n"
    return f"{anchors_in(element.text)}${one_line(re.sub(r'(?<![^ ])%.*', '', tex))}$"


def _note(element: Element, text: str) -> str:
    if not unmarked(text).strip():
        return ""
    first, *rest = text.strip().split("\n")
    if LITERAL in first:
        first, rest = "", [first, *rest]
    lines = (f"{VERBATIM}[^{one_line(attr(element, 'data-note'))}]: {first}", *(f"    {line}" for line in rest))
    return "\n\n" + "\n".join(lines) + "\n\n"


def _heading(element: Element, text: str) -> str:
    if LITERAL in text or not unmarked(text).strip():
        return text
    title = one_line(marks.without(BOLD, _HEADING_LINE.sub("", text)))
    return title if element.closest("td, th") else f"{VERBATIM}{'#' * int(element.tag[1])} {title}"


def _emphasis(element: Element, text: str) -> str:
    style = ITALIC if element.tag in ("i", "em") else BOLD
    if "\n" in text.strip() or _HEADING_LINE.search(text) or not _WORD.search(unmarked(text)):
        return text
    inner = text.strip()
    return text.replace(inner, marks.styled(style, inner), 1)


def _struck(_: Element, text: str) -> str:
    return f"~~{text}~~" if "\n" not in text and unmarked(text).strip() else text


def _script(element: Element, text: str) -> str:
    """A power or an index must not run into its base: 10<sup>6</sup> is not 106."""
    plain, raised = unmarked(text), element.tag == "sup"
    if re.fullmatch(r"[-+−]?[0-9]+[-+−]?|[-+−]", plain):
        return anchors_in(text) + plain.translate(_RAISED if raised else _LOWERED)
    if len(plain) > 20 or not _WORD.search(plain) or re.fullmatch(r"st|nd|rd|th|er?|TM|SM|[\[(].*", plain):
        return text
    return ("^" if raised else "_") + (text if plain.isalnum() else f"({text})")


class _Writer:
    def __init__(self, base_url: str, page_url: str) -> None:
        self.base_url = base_url
        self.page_url = resolve(page_url, "").partition("#")[0]
        # The text of the first link to each URL.
        self.links: dict[str, str] = {}
        self._cells: dict[Element, str] = {}

    def options(self) -> Markdown:
        return Markdown(
            escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
            converters={
                **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), _heading),
                **dict.fromkeys(("b", "strong", "i", "em"), _emphasis),
                **dict.fromkeys(("s", "del", "strike"), _struck),
                **dict.fromkeys(("sup", "sub"), _script),
                **dict.fromkeys(("code", "kbd", "samp", "tt"), self._code_span),
                **dict.fromkeys(("td", "th", "caption"), self._cell),
                "table": lambda table, _: write_table(table, self._cells),
                "br": lambda *_: "  \n",
                "a": self._link,
                "img": self._image,
                "iframe": self._frame,
                "frame": self._frame,
                "pre": _code_block,
                "x-tex": _formula,
                "x-note": _note,
            },
        )

    def _cell(self, element: Element, text: str) -> str:
        text = text.strip() if unmarked(text).strip() else ""
        self._cells[element] = marks.without(BOLD, text) if element.tag == "th" else text
        return ""

    def _code_span(self, element: Element, text: str) -> str:
        source = one_line(unmarked(element.text))
        if not source or element.select_one("pre, x-tex, kbd"):
            return text
        fence, pad = _fence(source, 1), " " if "`" in source else ""
        span = f"{VERBATIM}{fence}{pad}{source.replace('<', '<' + VERBATIM)}{pad}{fence}"
        link = element.select_one("a[href]")
        if link and unmarked(words(link)) == source:
            span = self._link(link, span)
        return anchors_in(element.text) + span

    def _image(self, element: Element, _: str) -> str:
        alt = one_line(attr(element, "alt"))
        sides = [int(side) for name in ("width", "height") if re.fullmatch("[0-9]{1,5}", side := attr(element, name))]
        if "emoji" in attr(element, "class") or (alt and not _WORD.search(alt)):
            return alt
        if min(sides, default=100) <= 2:
            return ""
        if not alt and (min(sides, default=100) < 100 or not element.closest("figure, p")):
            return ""
        source = image_source(element)
        url = resolve(source, self.base_url) if source else ""
        return f"![{_bracketed(alt)}]({_destination(url)})" if url else f"![{_bracketed(alt)}]" if alt else ""

    def _frame(self, element: Element, _: str) -> str:
        url = resolve(attr(element, "src"), self.base_url) if attr(element, "src") else ""
        label = one_line(attr(element, "title") or (attr(element, "name") or "Frame" if element.tag == "frame" else ""))
        return f"\n\n{self._linked(label, url)}\n\n" if label and is_web(url) else ""

    def _link(self, element: Element, text: str) -> str:
        reference = element.attr("href")
        if reference is None:
            return text
        url, label = resolve(reference, self.base_url), unmarked(text).strip()
        stays_here = reference.startswith("#") or url.partition("#")[0] == self.page_url
        if "#" in reference and _PERMALINK.fullmatch(label) and (stays_here or not label.isalpha()):
            return anchors_in(text)
        in_title = element.closest("h1, h2, h3, h4, h5, h6, dt") or _HEADING_LINE.search(text)
        if not url or not label or reference == "#" or (stays_here and in_title):
            return text
        if element.select_one("img") and not element.text.strip():
            if IMAGE_FILE.search(url):
                return text
            text = one_line(attr(element.select("img")[0], "alt"))
            return self._linked(text, url) if text else ""
        if "\n" not in text.strip() and not _HEADING_LINE.search(text):
            return text.replace(inner := text.strip(), self._linked(inner, url), 1)
        return self._linked_card(text, url)

    def _linked_card(self, text: str, url: str) -> str:
        """Markdown cannot link blocks, so the link goes on the heading, or else on the first line of text."""
        lines = text.split("\n")
        for at, line in enumerate(lines):
            if heading := _HEADING_LINE.match(line):
                lines[at] = heading[0] + self._linked(line[heading.end() :], url)
                break
        else:
            plain = (
                at for at, line in enumerate(lines) if _WORD.search(unmarked(line)) and not _BLOCK_LINE.match(line)
            )
            first = next((at for at in plain if not lines[at].startswith("![")), None)
            if first is None:
                lines += ["", self._linked(url, url)]
            else:
                lines[first] = lines[first].replace(inner := lines[first].strip(), self._linked(inner, url), 1)
        return "\n\n" + "\n".join(lines) + "\n\n"

    def _linked(self, text: str, url: str) -> str:
        label = unmarked(text)
        if is_web(url) and len(self.links) < MAX_LINKS and url.partition("#")[0] != self.page_url:
            self.links.setdefault(url, one_line(_IMAGE.sub("", label).replace("`", "")))
        if label in (url, url.removeprefix("mailto:"), url.removesuffix("/")):
            return f"{anchors_in(text)}<{url}>" if is_web(url) else text
        return f"[{_bracketed(text)}]({_destination(url)})"
