"""MathML as LibreOffice's formula language. Its own import of MathML or of Word's formulas changes many of them."""

from xml.etree.ElementTree import Element

_OPERATORS = {"=": "=", "+": "+", "−": "-", "-": "-", "<": "<", ">": ">", "≤": "<=", "≥": ">=", "≠": "<>", "⋅": "cdot"}
_OPERATORS |= {"×": "times", "±": "+-", "≈": "approx", "∼": "sim", "∈": "in", "→": "toward", "≡": "equiv", "/": "/"}
_LARGE = {"∑": "sum", "∏": "prod", "∫": "int", "lim": "lim"}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "‾": "bar", "¯": "overline", "\u0307": "dot", "\u20d7": "vec"}
_BRACKETS = {"(": "(", ")": ")", "[": "[", "]": "]", "{": "lbrace", "}": "rbrace", "⟨": "langle", "⟩": "rangle"}
_BRACKETS |= {"⌊": "lfloor", "⌋": "rfloor", "⌈": "lceil", "⌉": "rceil"}
_UNQUOTED = str.maketrans({'"': "", "\\": "∖"})
_BARS = {"|": "line", "∣": "line", "∥": "dline"}


def starmath(element: Element) -> str:
    """Raises KeyError for what it has no word for."""
    tag, text = element.tag, (element.text or "").strip()
    if tag in ("mi", "mn", "mo", "mtext"):
        if text in _OPERATORS:
            return f"{{}} {_OPERATORS[text]} {{}}"
        if text in _LARGE:
            return f"{_LARGE[text]} {{}}"
        if text in _BRACKETS:
            return f"\\{_BRACKETS[text]}"
        is_variable = tag == "mi" and len(text) == 1 and text.isalpha()
        return text if tag == "mn" or is_variable else f'{{}} "{(element.text or "").translate(_UNQUOTED)}"'
    if tag == "mspace":
        return "" if element.get("width", "").startswith("-") else "~" if element.get("width", "0")[0] != "0" else "`"
    if tag == "mtable":
        width = max(map(len, element))
        rows = ([*map(starmath, row), *["{}"] * (width - len(row))] for row in element)
        return f"matrix{{{' ## '.join(' # '.join(row) for row in rows)}}}"
    if tag in ("a", "mrow", "mstyle", "mtd"):
        return _row(list(element))
    if tag in ("mover", "munder") and element[1].text in _ACCENTS:
        return f"{{{_ACCENTS[element[1].text]} {{{starmath(element[0])}}}}}"
    parts = [f"{{{starmath(child)}}}" for child in element]
    if (operator := _LARGE.get((element[0].text or "").strip())) and tag != "mfrac" and tag != "msqrt":
        words = {"munder": ["from"], "msub": ["from"], "mover": ["to"], "msup": ["to"]}.get(tag, ["from", "to"])
        return f"{{{operator} {' '.join(f'{word} {part}' for word, part in zip(words, parts[1:], strict=True))} {{}}}}"
    forms = {"msub": "{0}_{1}", "msup": "{0}^{1}", "msubsup": "{0}_{1}^{2}", "munder": "{0} csub {1}"}
    forms |= {"mover": "{0} csup {1}", "msqrt": "sqrt {0}", "mroot": "nroot {1} {0}"}
    forms["mfrac"] = "binom {0} {1}" if element.get("linethickness") == "0" else "{0} over {1}"
    return f"{{{forms[tag].format(*parts)}}}"


def _row(children: list[Element]) -> str:
    if not children or children[0].get("form") != "prefix" or children[0].get("stretchy") != "true":
        return f"{{{' '.join(map(starmath, children))}}}"
    first, last = children[0].text or "", children[-1].text or "" if children[-1].get("form") == "postfix" else ""
    left = f"l{_BARS[first]}" if first in _BARS else _BRACKETS[first]
    right = f"r{_BARS[last]}" if last in _BARS else _BRACKETS[last] if last else "none"
    return f"{{left {left} {_row(children[1 : -1 if last else None])} right {right}}}"
