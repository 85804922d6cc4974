"""Write a tree as Markdown. turbohtml lays out paragraphs, lists and quotes; the converters here write the rest."""

import copy
import re
from collections.abc import Callable
from operator import attrgetter

from turbohtml import Element, Markdown

from portside.convert.html.dom import BLOCKS, attr, parent_of, words
from portside.convert.html.write import marks
from portside.convert.html.write.links import LinkWriter
from portside.convert.html.write.marks import (
    BOLD,
    HEADING,
    ITALIC,
    LITERAL,
    VERBATIM,
    anchors_in,
    finish_lines,
    has_word,
    unmarked,
)
from portside.convert.html.write.positions import Positions
from portside.convert.html.write.tables import write_table
from portside.document import markdown
from portside.document.markdown import one_line
from portside.document.model import Document, Link, Metadata
from portside.document.table import Table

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


def write_markdown(body: Element, base_url: str, page_url: str) -> Document:
    """Changes `body`, which cannot be written a second time."""
    positions = Positions()
    for selector, tag in _OWN_TAGS.items():
        for element in body.select(selector):
            element.tag = tag
    for reference in body.select("[md-note-ref]"):
        reference.text = f"{reference.text[:-1]}{VERBATIM}]"
    for element in body.select("[md-table]"):
        if table := _cells_of_prose_table(element):
            positions.mark_prose_table(element, table)
    positions.mark_definitions(body)
    positions.mark_ids(body)
    _flatten_deep_nesting(body)
    links = LinkWriter(body, base_url, page_url)
    marked, landings = finish_lines(body.to_markdown(_Writer(links, positions).options()))
    text, spans = markdown.resolve(marked)
    anchors, tables = positions.place(text, landings)
    metadata = Metadata(links=tuple(Link(label, url) for url, label in links.listed.items()))
    return Document(text, tuple(sorted(anchors + spans, key=attrgetter("start"))), tuple(tables), metadata)


def _cells_of_prose_table(element: Element) -> Table | None:
    """A table that was flattened, from a copy that has its tags back."""
    table = copy.deepcopy(element)
    table.tag = "table"
    for part in table.select("[md-tag]"):
        part.tag = attr(part, "md-tag")
    writer = _Writer(LinkWriter(table, "", ""), Positions())
    table.to_markdown(writer.options())
    return write_table(table, writer.cells).table if writer.cells else None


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


def _code_block(element: Element, _: str) -> str:
    source = unmarked(element.text)
    if not source.strip():
        return ""
    lines = markdown.fenced(source, attr(element, "data-language")).split("\n")
    return anchors_in(element.text) + "\n".join(LITERAL + line for line in lines)


def _formula(element: Element, _: str) -> str:
    tex = unmarked(element.text)
    if attr(element, "md-tex") == "display" and not element.closest("td, th, a, h1, h2, h3, h4, h5, h6"):
        lines = "\n".join(filter(None, map(str.strip, tex.split("\n"))))
        # Alone on a line, a sign would underline a heading.
        lines = re.sub(r"(?m)^([-+=*>]+)\n", r"\1 ", lines)
        return f"\n\n{anchors_in(element.text)}{markdown.math(lines, display=True)}\n\n"
    if "\\|" in tex and element.closest("td, th"):
        # A cell escapes its pipes, after which a norm could not be told from a line break and a bar.
        tex = re.sub(r"(?<!\\)\\\|", r"\\Vert ", tex)
    return anchors_in(element.text) + markdown.math(one_line(re.sub(r"(?<![^ ])%.*", "", tex)))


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
    if marks.length(text) > MAX_HEADING_CHARS:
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
    def __init__(self, links: LinkWriter, positions: Positions) -> None:
        self._links, self._positions = links, positions
        self.cells: dict[Element, str] = {}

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
                "table": _block(self._table),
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

    def _table(self, element: Element, _: str) -> str:
        captions, text, table = write_table(element, self.cells)
        return "\n\n".join([*captions, self._positions.marked_table(text, table)] if table and text else captions)

    def _cell(self, element: Element, text: str) -> str:
        text = text.strip() if unmarked(text).strip() else ""
        self.cells[element] = marks.without(BOLD, text) if element.tag == "th" else text
        return ""

    def _code_span(self, element: Element, text: str) -> str:
        source = one_line(unmarked(element.text))
        if not source or element.select_one("pre, x-tex, kbd"):
            return text
        fence, pad = markdown.fence_for(source, 1), " " if "`" in source else ""
        span = f"{VERBATIM}{fence}{pad}{source.replace('<', '<' + VERBATIM)}{pad}{fence}"
        link = element.select_one("a[href]")
        if link and unmarked(words(link)) == source:
            span = self._links.link(link, span)
        return anchors_in(element.text) + span
