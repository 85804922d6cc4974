"""Write a tree as Markdown. turbohtml lays out paragraphs, lists and quotes; the converters here write the rest."""

import re
from collections.abc import Callable
from typing import NamedTuple

from turbohtml import Element, Markdown, Text

from portside.convert.html.dom import BLOCKS, attr, parent_of, words
from portside.convert.html.write import marks
from portside.convert.html.write.lines import settle
from portside.convert.html.write.links import LinkWriter
from portside.convert.html.write.marks import (
    BOLD,
    HEADING,
    ITALIC,
    LITERAL,
    VERBATIM,
    anchors_in,
    has_word,
    one_line,
    unmarked,
)
from portside.convert.html.write.tables import write_table
from portside.document.model import Link

# Of a longer heading, only the first line is the title.
MAX_HEADING_CHARS = 200
# Longer raised or lowered text is small print, not a power or an index.
MAX_SCRIPT_CHARS = 20
# A quote counts as one level and a list as two. Any deeper, turbohtml would write HTML in place of Markdown.
MAX_NESTING = 16
_NESTING = "ul, ol, menu, blockquote"

# Converters are chosen by tag, so formulas and notes get tags of their own, which no other element may have.
_OWN_TAGS = {"x-tex, x-note": "span", "span[md-tex]": "x-tex", "div[md-note]:not([md-note] *)": "x-note"}
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LOWERED = str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋")
_NOT_A_POWER = re.compile(r"st|nd|rd|th|er?|TM|SM|[\[(].*")
_STANDS_APART = f"{BLOCKS}, hr, x-note, [md-tex=display]"


Converter = Callable[[Element, str], str]


class Written(NamedTuple):
    text: str
    links: tuple[Link, ...]
    anchors: dict[str, int]


def write_markdown(body: Element, base_url: str, page_url: str) -> Written:
    """Changes `body`, which cannot be written a second time."""
    names = _mark_anchors(body)
    _flatten_deep_nesting(body)
    for selector, tag in _OWN_TAGS.items():
        for element in body.select(selector):
            element.tag = tag
    links = LinkWriter(body, base_url, page_url)
    text, landings = settle(body.to_markdown(_Writer(links).options()))
    anchors = {name: at for number, at in reversed(landings.items()) for name in names[number]}
    return Written(text, tuple(Link(label, url) for url, label in links.listed.items()), anchors)


def _flatten_deep_nesting(body: Element) -> None:
    """The deepest replies of a thread become plain paragraphs."""
    depths: dict[Element | None, int] = {None: 0}
    for element in body.select(_NESTING):
        outer = parent_of(element)
        depths[element] = depths.get(outer and outer.closest(_NESTING), 0) + (1 if element.tag == "blockquote" else 2)
    for nested, depth in depths.items():
        if nested and depth > MAX_NESTING:
            nested.tag = "div"
    for item in body.select("div > li") if max(depths.values()) > MAX_NESTING else ():
        item.tag = "div"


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


def _code_block(element: Element, _: str) -> str:
    source = unmarked(element.text)
    if not source.strip():
        return ""
    fence = _fence(source, 3)
    lines = (fence + attr(element, "data-language"), *source.split("\n"), fence)
    return anchors_in(element.text) + "\n".join(LITERAL + line for line in lines)


def _formula(element: Element, _: str) -> str:
    tex = unmarked(element.text)
    if attr(element, "md-tex") == "display" and not element.closest("td, th, a, h1, h2, h3, h4, h5, h6"):
        lines = "\n".join(filter(None, map(str.strip, tex.split("\n"))))
        # Alone on a line, a sign would underline a heading.
        lines = re.sub(r"(?m)^([-+=*>]+)\n", r"\1 ", lines)
        return f"\n\n{anchors_in(element.text)}$$\n{lines}\n$$\n\n"
    if "\\|" in tex and element.closest("td, th"):
        # A cell escapes its pipes, after which a norm could not be told from a line break and a bar.
        tex = re.sub(r"(?<!\\)\\\|", r"\\Vert ", tex)
    return f"{anchors_in(element.text)}${one_line(re.sub(r'(?<![^ ])%.*', '', tex))}$"


def _note(element: Element, text: str) -> str:
    if not unmarked(text).strip():
        return ""
    first, *rest = text.strip().split("\n")
    if LITERAL in first:
        first, rest = "", [first, *rest]
    lines = (f"{VERBATIM}[^{one_line(attr(element, 'md-note'))}]: {first}", *(f"    {line}" for line in rest))
    return "\n".join(lines)


def _heading(element: Element, text: str) -> str:
    if LITERAL in text or not unmarked(text).strip():
        return text
    if element.closest("td, th"):
        return text
    text, rest = HEADING.sub("", text).strip(), ""
    if len(text) > MAX_HEADING_CHARS:
        text, _, rest = text.partition("\n")
    return f"{VERBATIM}{'#' * int(element.tag[1])} {one_line(marks.without(BOLD, text))}\n\n{rest}".strip()


def _rule(element: Element, _: str) -> str:
    return "" if element.closest("li, td, th") else marks.RULE


def _block(convert: Converter) -> Converter:
    """turbohtml does not always end the line after what a converter wrote."""
    return lambda element, text: f"\n\n{convert(element, text)}\n\n"


def _inline(convert: Converter) -> Converter:
    """turbohtml trims what an inline element holds, which would run the blocks in it into the text around it."""

    def apart(element: Element, text: str) -> str:
        written = convert(element, text)
        return f"\n\n{written}\n\n" if written and _holds_blocks(element) else written

    return apart


def _holds_blocks(element: Element) -> bool:
    # Most hold only text, and that is far quicker to tell.
    return next(element.iter_elements(), None) is not None and element.select_one(_STANDS_APART) is not None


def _emphasis(element: Element, text: str) -> str:
    style = ITALIC if element.tag in ("i", "em") else BOLD
    if "\n" in text.strip() or HEADING.search(text) or not has_word(text):
        return text
    inner = text.strip()
    return text.replace(inner, marks.styled(style, inner), 1)


def _struck(_: Element, text: str) -> str:
    return (
        f"~~{text}~~"
        if "\n" not in text and "~~" not in text and unmarked(text).strip() and not HEADING.search(text)
        else text
    )


def _script(element: Element, text: str) -> str:
    """A power or an index must not run into its base: 10<sup>6</sup> is not 106."""
    plain, raised = unmarked(text), element.tag == "sup"
    if re.fullmatch(r"[-+−]?[0-9]+[-+−]?|[-+−]", plain):
        return anchors_in(text) + plain.translate(_RAISED if raised else _LOWERED)
    if len(plain) > MAX_SCRIPT_CHARS or "\n" in plain or not has_word(plain) or _NOT_A_POWER.fullmatch(plain):
        return text
    return ("^" if raised else "_") + (text if plain.isalnum() else f"({text})")


class _Writer:
    def __init__(self, links: LinkWriter) -> None:
        self._links = links
        self._cells: dict[Element, str] = {}

    def options(self) -> Markdown:
        return Markdown(
            escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
            converters={
                **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), _block(_heading)),
                **dict.fromkeys(("b", "strong", "i", "em"), _inline(_emphasis)),
                **dict.fromkeys(("s", "del", "strike"), _inline(_struck)),
                **dict.fromkeys(("sup", "sub"), _inline(_script)),
                **dict.fromkeys(("code", "kbd", "samp", "tt"), _inline(self._code_span)),
                **dict.fromkeys(("td", "th", "caption"), self._cell),
                "table": _block(lambda table, _: write_table(table, self._cells)),
                "br": lambda *_: "  \n",
                "hr": _block(_rule),
                "a": _inline(self._links.link),
                "img": self._links.image,
                "iframe": self._links.frame,
                "frame": self._links.frame,
                **dict.fromkeys(("video", "audio"), self._links.recording),
                "pre": _block(_code_block),
                "x-tex": _formula,
                "x-note": _block(_note),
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
            span = self._links.link(link, span)
        return anchors_in(element.text) + span
