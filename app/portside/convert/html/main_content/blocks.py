"""A page as flat arrays: its blocks of text, and the elements around them.

An element covers a run of consecutive blocks, so a sum over its content is a difference of running totals, and
a question about ancestors is answered by a running maximum or by doubling jumps. Nothing recurses, however deep
the page is nested.
"""

from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise

import numpy as np
from turbohtml import Element, Node, Text

from portside.convert.html.dom import size
from portside.convert.html.main_content.arrays import Array, any_set, running_total

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
INLINE = frozenset(
    {"a", "abbr", "acronym", "b", "bdi", "bdo", "big", "br", "cite", "code", "data", "del", "dfn", "em", "font", "i"}
    | {"img", "ins", "kbd", "label", "mark", "nobr", "picture", "q", "ruby", "s", "samp", "small", "source", "span"}
    | {"strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
)
_EMPTY = frozenset({"img", "input", "source", "hr"})
SENTENCE_ENDS = ".!?。！？．؟۔।॥።։"
MEMBERS = {
    "spaces": " \t\n\r\f\xa0\u200b\u3000",
    "digits": "0123456789０１２３４５６７８９٠١٢٣٤٥٦٧٨٩",
    "stops": SENTENCE_ENDS,
    "commas": ",;，、；،؛",
    "colons": ":：",
    "currency": "$€£¥₹₩₽￥",
    "marks": "|·•›»→>/©@#*_=[]{}",
}
KINDS = ("other", "wide", *MEMBERS)
# Kana, Han and Hangul: one character says about as much as three Latin ones.
WIDE = ((0x3040, 0xA000), (0xAC00, 0xD7A4))
WIDE_SIZE = 3
# Menus are nearly half of a page's blocks. Each is judged by this many entries, and the others stay or go with it.
SAMPLE = 2
# Menus are sampled only on a page with this many list items, and this much text outside its menus.
MANY_ITEMS = 40
OTHER_TEXT = 800
_MENUS = (
    "ul:is(nav *, header *, footer *, [role=navigation] *, [class*=menu i], [class*=nav i], [id*=menu i])"
    ":has(> li > a):not(main *, article *, :has(p, h1, h2, h3, main, article))"
)


class Blocks:
    """`len()` counts the blocks. Only elements that hold text are listed, in page order, the body first."""

    def __init__(self, body: Element) -> None:
        self.elements = [body]
        self.tags = ["body"]
        # The text nodes that make up the blocks.
        self.pieces: list[Text] = []
        # Each outermost element without text, its parent, and how many pieces come before it.
        self.textless: list[tuple[Element, int, int]] = []
        texts, holders, cuts, spans = self._walk(body)

        # Where each block starts among the pieces, and where the last one ends.
        self.cuts = np.array(sorted({0, *cuts}))
        self.texts = [" ".join(texts[start:end]) for start, end in pairwise(self.cuts.tolist())]
        if not texts:
            return

        # Per piece.
        counts = _count_characters(texts)
        self.piece_size = counts["size"]
        self.piece_holder = np.array(holders)
        self.piece_block = np.arange(len(self)).repeat(self.cuts[1:] - self.cuts[:-1])

        # Per element: its parent, the run of blocks that it reaches into, and whether it holds all of them.
        self.parent, first_piece, end_piece = np.fromiter(spans, np.intp).reshape(-1, 3).T.copy()
        self.first_piece = first_piece
        self._place = np.arange(len(self.elements))
        # An element's descendants follow it directly, up to here.
        self._after = first_piece.searchsorted(end_piece)
        self.first, self.end = self.piece_block[first_piece], self.piece_block[end_piece - 1] + 1
        self.is_whole = (self.cuts[self.first] == first_piece) & (self.cuts[self.end] == end_piece)
        self._tag_numbers = {tag: number for number, tag in enumerate(dict.fromkeys(self.tags))}
        self._tags = np.fromiter(map(self._tag_numbers.__getitem__, self.tags), np.intp)
        self._tagged: dict[tuple[str, ...], Array] = {}
        self._jumps = [self.parent]
        while any_set(self._jumps[-1]):
            self._jumps.append(self._jumps[-1][self._jumps[-1]])

        # Per block: the innermost element around its first piece, and around all of it.
        self.opener = self.piece_holder[self.cuts[:-1]]
        self.owner = self.nearest(self.is_whole)[self.opener]
        self.counts = {name: np.add.reduceat(values, self.cuts[:-1]) for name, values in counts.items()}
        self.size = self.counts.pop("size").astype(float)

    def __len__(self) -> int:
        return len(self.texts)

    def _walk(self, body: Element) -> tuple[list[str], list[int], list[int], list[int]]:
        """Each piece's text and element, the cuts, and for each element its parent, first piece and end."""
        elements, tags, pieces, textless = self.elements, self.tags, self.pieces, self.textless
        texts: list[str] = []
        holders: list[int] = []
        cuts: list[int] = []
        spans = [0, 0, 0]
        last_break = -1
        menus = _find_menus(body)
        stack: list[tuple[Iterator[Node], int, int]] = [(iter(body), 0, 0)]
        while stack:
            children, at, textless_before = stack[-1]
            for node in children:
                if type(node) is Text:
                    if text := node.data.strip():
                        pieces.append(node)
                        texts.append(text)
                        holders.append(at)
                elif type(node) is Element:
                    tag, before = node.tag, len(pieces)
                    if tag not in INLINE or (tag == "br" and last_break == before):
                        cuts.append(before)
                    if tag == "br":
                        last_break = before
                        continue
                    if tag in _EMPTY:
                        textless.append((node, at, before))
                        continue
                    inner = _sample_of(node) if tag == "ul" and node in menus else iter(node)
                    stack.append((inner, len(elements), len(textless)))
                    elements.append(node)
                    tags.append(tag)
                    spans += (at, before, before)
                    break
            else:
                stack.pop()
                spans[3 * at + 2] = end = len(pieces)
                if tags[at] not in INLINE:
                    cuts.append(end)
                if at and spans[3 * at + 1] == end:
                    textless[textless_before:] = [(elements.pop(), spans[3 * at], end)]
                    del tags[at], spans[3 * at :]
        return texts, holders, cuts, spans

    def tagged(self, *names: str) -> Array:
        """Per element: whether its tag is one of `names`."""
        if names not in self._tagged:
            is_named = np.zeros(len(self._tag_numbers), dtype=bool)
            for name in self._tag_numbers.keys() & names:
                is_named[self._tag_numbers[name]] = True
            self._tagged[names] = flags = is_named.take(self._tags)
            flags.setflags(write=False)
        return self._tagged[names]

    def has(self, *names: str) -> bool:
        """Whether any element's tag is one of `names`."""
        return not self._tag_numbers.keys().isdisjoint(names)

    def matching(self, selector: str) -> Array:
        """Per element: whether it matches the CSS `selector`."""
        if found := set(self.elements[0].select(selector)):
            return np.fromiter(map(found.__contains__, self.elements), bool)
        return np.zeros(len(self.elements), dtype=bool)

    def total(self, values: Array) -> Array:
        """Per element: the sum of its blocks' `values`."""
        sums = running_total(values)
        totals: Array = sums[self.end] - sums[self.first]
        return totals

    def inherited(self, values: Array, combine: np.ufunc = np.maximum) -> Array:
        """Per element: `values` combined over itself and its ancestors. For a sum, the body's must be zero."""
        for jump in self._jumps if any_set(values) else ():
            values = combine(values, values.take(jump))
        return values

    def nearest(self, flags: Array) -> Array:
        """Per element: itself or its closest ancestor that is flagged, or else the body."""
        found = np.where(flags, self._place, self.parent)
        for _ in self._jumps[1:]:
            found = found.take(found)
        return found

    def least_around(self, values: Array) -> Array:
        """Like `inherited` with a minimum, for a row of `values` for each element."""
        for jump in self._jumps:
            values = np.minimum(values, values.take(jump, axis=0))
        return values

    def covered(self, flags: Array) -> Array:
        """Per element: whether it is flagged or lies in one that is."""
        inside: Array = np.maximum.accumulate(self._after * flags) > self._place
        return inside

    def around(self, flags: Array) -> Array:
        """Per block: the innermost flagged element around it, or else the body."""
        elements: Array = self.nearest(flags)[self.owner]
        return elements

    def within(self, flags: Array) -> Array:
        """Per block: whether it lies in a flagged element."""
        inside: Array = self.covered(flags)[self.owner]
        return inside

    def share_within(self, flags: Array) -> Array:
        """Per block: the share of its text that lies in flagged elements, such as links."""
        inside = self.covered(flags)[self.piece_holder]
        shares: Array = np.add.reduceat(self.piece_size * inside, self.cuts[:-1]) / self.size
        return shares


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "replace"), dtype="<u4")


@cache
def _kind_table() -> Array:
    table = np.zeros(0x10000, dtype=np.uint8)
    for start, end in WIDE:
        table[start:end] = KINDS.index("wide")
    for kind, members in MEMBERS.items():
        table[code_points(members)] = KINDS.index(kind)
    return table


def _count_characters(texts: list[str]) -> dict[str, Array]:
    """In any script, how often each text has each kind of sign, and under "size" its length in Latin characters."""
    lengths = np.fromiter(map(len, texts), np.intp)
    cells = np.arange(0, len(texts) * len(KINDS), len(KINDS)).repeat(lengths)
    cells += _kind_table().take(code_points("".join(texts)), mode="clip")
    table = np.bincount(cells, minlength=len(texts) * len(KINDS)).reshape(-1, len(KINDS))
    counts = dict(zip(KINDS, table.T, strict=True))
    size = lengths - counts.pop("spaces") + (WIDE_SIZE - 1) * counts.pop("wide")
    del counts["other"]
    return {**counts, "size": np.maximum(size, 1)}


def _find_menus(body: Element) -> set[Element]:
    """None on a page with little other text, since they may then be what the page is for."""
    if len(body.find_all("li", limit=MANY_ITEMS)) < MANY_ITEMS:
        return set()
    menus = set(body.select(_MENUS))
    kept_size = sum(size(menu) for menu in menus if menus.isdisjoint(islice(menu.ancestors, 3)))
    return menus if size(body) - kept_size > OTHER_TEXT else set()


def _sample_of(menu: Element) -> Iterator[Element]:
    return islice((entry for entry in menu if isinstance(entry, Element) and entry.text.strip()), SAMPLE)
