"""Joins the glyphs that together draw one symbol: tall brackets, rows of dots, long arrows and struck relations."""

from collections.abc import Iterator

from portside.convert.pdf.layout.formulas.node import Node, combined, overlap
from portside.convert.pdf.layout.formulas.symbols import SIGNS

# By the pieces that tell them apart from a plain upright line, the brackets that they make.
_STACKS = {"⎛⎝": "(", "⎞⎠": ")", "⎡⎣": "[", "⎤⎦": "]", "⎣": "⌊", "⎦": "⌋", "⎡": "⌈", "⎤": "⌉", "⎧⎨⎩": "{", "⎫⎬⎭": "}"}
_STACKS |= {"⎷⎾": "√", "⎷": "√", "⌠⌡": "∫", "⏸": "‖", "‖": "‖", "": "|"}
_UPRIGHTS = "{}√⎜⎟⎢⎥⎪⎮|∣"
_BRACES = {"╰╮╭╯": "⏟", "╭╯╰╮": "⏞"}
_OVERLAID = {
    "\u0338=": "≠",
    "=\u0338": "≠",
    "/∈": "∉",
    "∈/": "∉",
    "\u0338∈": "∉",
    "∼=": "≅",
    "=∼": "≅",
    "⊦→": "↦",
    "¯h": "ℏ",
}
_OVERLAID |= {
    "−→": "⟶",
    "←−": "⟵",
    "←→": "⟷",
    "=⇒": "⟹",
    "⇐=": "⟸",
    "⇐⇒": "⟺",
    "↪→": "↪",
    "|=": "⊨",
    "⊦−": "⊦",
    "−−": "−",
}
_OVERLAID |= {"−⟶": "⟶"}
_OPERATORS = ("lim", "max", "min", "sup", "inf")
_DOTS = {(".", True, False): "…", ("·", True, False): "⋯", (".", False, True): "⋮", (".", True, True): "⋱"}


def composed(glyphs: list[Node]) -> Iterator[Node]:
    """The pieces of a symbol are drawn one after the other."""
    at = 0
    while at < len(glyphs):
        node, count = glyphs[at], 1
        if node.kind not in ("letter", "digit", "variable"):
            following = glyphs[at : at + 60]
            node, count = _brace(following) or _stack(following) or _dots(following) or _overlaid(following)
            node.is_unsure |= node.kind == "piece"
        elif node.kind == "letter" and node.text in "lmsi" and not (at and _adjoin(glyphs[at - 1], node)):
            node, count = _operator(glyphs[at : at + 4]) or (node, 1)
        yield node
        at += count


def _symbol(parts: list[Node], char: str, like: Node | None = None) -> tuple[Node, int]:
    node = combined(parts, *SIGNS[char], like)
    node.text = char
    return node, len(parts)


def _operator(glyphs: list[Node]) -> tuple[Node, int] | None:
    """A name that may have a limit under it."""
    name = "".join(each.text for each in glyphs[:3])
    if name not in _OPERATORS or [*map(_adjoin, glyphs, glyphs[1:]), False][:3] != [True, True, False]:
        return None
    return combined(glyphs[:3], f"\\{name}", "word", glyphs[0]), 3


def _adjoin(one: Node, other: Node) -> bool:
    return (
        one.kind == other.kind == "letter" and one.baseline == other.baseline and overlap(one, other) > -0.1 * one.size
    )


def _brace(glyphs: list[Node]) -> tuple[Node, int] | None:
    char = _BRACES.get("".join(each.text for each in glyphs[:4])) if glyphs[0].kind == "piece" else None
    return _symbol(glyphs[:4], char) if char else None


def _stack(glyphs: list[Node]) -> tuple[Node, int] | None:
    parts: list[Node] = []
    for each in glyphs:
        # An OpenType font may map a bracket's middle pieces to the bracket itself.
        is_piece = each.kind in ("piece", "bar") or (each.text in "{}√" and any(part.kind == "piece" for part in parts))
        if not is_piece or each.text in "\u0338⊦":
            break
        gap = min((max(each.top - part.bottom, part.top - each.bottom) for part in parts), default=0)
        if parts and (abs(each.left - parts[0].left) > 0.1 * each.size or gap > 0.1 * each.size):
            break
        parts.append(each)
    marks = {part.text for part in parts}.difference(_UPRIGHTS)
    char = next((char for pieces, char in _STACKS.items() if set(pieces) == marks), None)
    return _symbol(parts, char) if parts and char else None


def _dots(glyphs: list[Node]) -> tuple[Node, int] | None:
    if len(glyphs) < 3 or glyphs[0].text not in ".·⋅" or any(each.text != glyphs[0].text for each in glyphs[1:3]):
        return None
    first, middle, last = glyphs[:3]
    across, down = middle.left - first.left, middle.bottom - first.bottom
    is_even = abs(last.left - middle.left - across) + abs(last.bottom - middle.bottom - down) < 0.1 * first.size
    char = _DOTS.get((first.text.replace("⋅", "·"), across > 0.1 * first.size, down > 0.1 * first.size))
    return _symbol(glyphs[:3], char, last) if char and is_even and max(across, down) < 0.7 * first.size else None


def _overlaid(glyphs: list[Node]) -> tuple[Node, int]:
    node, count = glyphs[0], 1
    for each in glyphs[1:]:
        is_slash = node.text == "\u0338"
        if abs(each.y - node.y) > 0.5 * each.size or overlap(node, each) < (
            0 if node.text == "⊦" else 0.08 * each.size
        ):
            break
        if char := _OVERLAID.get(node.text + each.text):
            node = _symbol([node, each], char, node if each.baseline is None or "∼" in each.text else each)[0]
        elif is_slash and each.kind == "relation":
            node = combined([node, each], rf"\not{each.tex}", "relation", each)
        else:
            break
        count += 1
    return node, count
