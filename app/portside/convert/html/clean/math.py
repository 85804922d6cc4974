"""Replace each drawn formula by its TeX, as `<span md-tex=inline|display>`.

MathJax's own HTML and SVG mirror MathML, so they are translated the same way.
"""

import re
import unicodedata
from urllib.parse import unquote, unquote_plus

import turbohtml
from turbohtml import Element

from portside.convert.html.dom import (
    ClassIndex,
    adjacent,
    attr,
    children_of,
    discard,
    holding,
    is_crowded,
    outermost,
    parent_of,
    words,
)

# A longer formula that stands alone in its paragraph is displayed.
MAX_INLINE_TEX_CHARS = 20

_MATHJAX_2_OUTPUT = (
    ".MathJax_Preview, .MathJax, .MathJax_Display, .MathJax_SVG, .MathJax_SVG_Display, .MathJax_CHTML, .MJXc-display"
)
_SOURCE_ATTRIBUTES = ("data-tex", "data-latex", "data-math", "data-formula", "data-expr", "data-value", "alttext")
_FORMULAS = (
    "math, mjx-container, math-renderer, [data-latex],"
    f":is(span, div):is(.katex, .katex-display, .mwe-math-element, .ztext-math, .ql-formula, [data-math],"
    f"{_MATHJAX_2_OUTPUT})"
)
_UNRENDERED = "d-math, .math:not([md-tex]), .arithmatex, .math-container, .math-tex"
_DISPLAYED = (
    "[display=block], [display=true], .katex-display, .mwe-math-fallback-image-display, .MathJax_Display,"
    ".MathJax_SVG_Display, .MJXc-display, .math-block, .math-display, .display, .js-display-math"
)
_DELIMITED = re.compile(r"\\\((?P<a>.*)\\\)|\\\[(?P<b>.*)\\\]|\$\$(?P<c>.*)\$\$|\$(?P<d>[^$]*)\$", re.DOTALL)
_COMMAND = re.compile(r"\\(?:[a-zA-Z]{2,}\s*[{_^(]|(?:alpha|beta|pi|sum|int|infty|cdot|times|leq?|geq?|to|in)\b)")
_IMAGE_HINT = re.compile(
    r"latex|tex(?<![a-z]tex)(?![a-z])|math(?<![a-z]math)s?(?![a-z])|mimetex|equation|formula|cht=tx"
)
_IN_QUERY = re.compile(r"[?&](?:latex|tex|chl|math|formula|eq|from)=([^&]+)")
# Deeper than this, a formula's symbols are kept without their structure.
MAX_DEPTH = 60

_GREEK = (
    "αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa λlambda μmu νnu ξxi πpi "
    "ρrho σsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi "
    "ΨPsi ΩOmega"
)
_OPERATORS = (
    "∑sum ∏prod ∫int ∬iint ∮oint ∂partial ∇nabla ∞infty ±pm ∓mp ×times ÷div ⋅cdot ·cdot ∘circ ⋆star ≤leq ≥geq ≠neq "
    "≈approx ≡equiv ∼sim ≃simeq ≅cong ∝propto ≪ll ≫gg ∈in ∉notin ⊂subset ⊆subseteq ⊃supset ⊇supseteq ∪cup ∩cap "
    "⋃bigcup ⋂bigcap ∖setminus ∅emptyset ∀forall ∃exists ¬neg ∧wedge ∨vee ⊕oplus ⊗otimes ⊥perp ⊤top →to ←leftarrow "
    "↔leftrightarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ⟹implies ⟺iff ↦mapsto …ldots ⋯cdots ⋮vdots ⋱ddots "
    "⟨langle ⟩rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ∣mid ∥parallel ℏhbar ℓell †dagger ∠angle \\backslash"
)
_SYMBOLS = {
    **{entry[0]: f"\\{entry[1:]} " for entry in f"{_GREEK} {_OPERATORS}".split()},
    **{char: f"\\{char}" for char in "{}%#&$_"},
    **dict.fromkeys("\u2061\u2062\u2063\u2064\u200b", ""),
    **{"−": "-", "∗": "*", "′": "'", "″": "''", "‖": "\\|"},
}
_FUNCTIONS = re.compile(r"(?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp|lim|max|min|sup|inf|det|dim|gcd|arg|ker|Pr")
_FONTS = {"double-struck": "mathbb", "bold": "mathbf", "script": "mathcal", "fraktur": "mathfrak"}
_ACCENTS = {
    **{"^": "hat", "ˆ": "hat", "\u0302": "hat", "~": "tilde", "˜": "tilde", "\u0303": "tilde", "˙": "dot", "¨": "ddot"},
    **{"\\to": "vec", "\u20d7": "vec", "⏞": "overbrace"},
    **{"⏟": "underbrace"},
}
# Each converter draws the line of \overline and \underline with a character of its own, and may repeat it.
_BAR = re.compile(r"(?:[¯‾ˉ―—–─⎯\u0304\u0305\u0332-]|\\_)+")
_ENCLOSURES = {"top": "overline", "bottom": "underline", "box": "boxed", "radical": "sqrt"}
_ENCLOSURES |= {"updiagonalstrike": "cancel", "downdiagonalstrike": "bcancel", "horizontalstrike": "cancel"}
_LIMITS = re.compile(r"\\(?:sum|prod|i*int|oint|big\w+|lim|max|min|sup|inf|(?:over|under)brace\{.*)")
_SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^", "munder": "_", "mover": "^", "munderover": "_^"}
_UNDRAWN = ("annotation", "annotation-xml", "mphantom", "surd", "mspace")


def normalise_math(body: Element, classes: ClassIndex) -> None:
    for script in body.select("script[type^='math/tex']"):
        while (drawn := adjacent(script.previous_siblings)) and drawn.matches(_MATHJAX_2_OUTPUT):
            drawn.extract()
        source = re.sub(r"%\s*<!\[CDATA\[|%\s*\]\]>", "", script.text)
        _replace(script, source, "display" in attr(script, "type"))
    for formula in outermost(body, classes.narrowed(_FORMULAS)):
        if tex := _tex_of(formula):
            _replace(formula, tex, formula.matches(_DISPLAYED) or bool(formula.select_one(_DISPLAYED)))
    for unrendered in outermost(body, classes.narrowed(_UNRENDERED)):
        if number := unrendered.select_one(".eqno"):
            number.remove(".headerlink")
            label = words(number.extract()).strip("()")
            unrendered.insert_after(holding("p", f"({label})"))
        is_tex = _DELIMITED.fullmatch(words(unrendered)) or re.search(r"[\\^_]", unrendered.text)
        if is_tex and not unrendered.select_one("*") and not unrendered.closest("pre, code"):
            _replace(unrendered, unrendered.text, unrendered.matches(".display, [block], div"))
    for image in body.select("img"):
        if tex := _tex_of_image(image):
            parent = parent_of(image)
            alone = (
                parent is not None and parent.tag in ("p", "div") and not is_crowded(parent, 1) and not words(parent)
            )
            _replace(image, tex, alone and len(tex) > MAX_INLINE_TEX_CHARS)


def _replace(formula: Element, tex: str, display: bool) -> None:
    tex = tex.replace("\0", "").strip()
    if delimited := _DELIMITED.fullmatch(tex):
        tex, display = delimited[delimited.lastgroup or 0].strip(), display or delimited.lastgroup in ("b", "c")
    if wrapped := re.fullmatch(r"\{\\(?:display|text)style\s(.*)\}", tex, re.DOTALL):
        tex = wrapped[1].strip()
    tex = tex.removeprefix("\\displaystyle ")
    if not tex:
        discard(formula)
        return
    attrs = {"class": "math", "md-tex": "display" if display else "inline", "id": attr(formula, "id")}
    formula.replace_with(holding("span", tex, attrs))


def _tex_of(formula: Element) -> str:
    """The author's own TeX where the page still has it, else a translation of what is drawn."""
    if annotation := formula.select_one("annotation[encoding*=tex i]"):
        return annotation.text
    drawn = formula if formula.tag == "math" else formula.select_one("math")
    drawn = drawn or formula.select_one("mjx-math, [data-mml-node=math]")
    for holder in filter(None, (formula, drawn)):
        if tex := next(filter(None, (attr(holder, name) for name in _SOURCE_ATTRIBUTES)), ""):
            return tex
    if not drawn and (markup := attr(formula, "data-mathml")):
        drawn = turbohtml.parse_fragment(markup).select_one("math")
    if drawn:
        return to_tex(drawn)
    if image := formula.select_one("img[alt]"):
        return attr(image, "alt")
    return formula.text if _DELIMITED.fullmatch(words(formula)) else ""


def _tex_of_image(image: Element) -> str:
    alt, source = attr(image, "alt"), attr(image, "src")
    if _COMMAND.search(alt) or (
        alt and image.matches(".latex, .tex, .math, .math > *, .ql-img-inline-formula, [eeimg]")
    ):
        return alt.strip()
    if source.startswith("data:") or not _IMAGE_HINT.search(source.lower()):
        return ""
    if found := _IN_QUERY.search(source):
        tex = unquote_plus(found[1])
        return tex if "from=" not in found[0] or "\\" in tex else ""
    path, _, query = source.partition("?")
    tex = unquote(query or path.rpartition("/")[2]).replace("&space;", " ").replace("&plus;", "+")
    is_service = query and re.search(r"(?:\.latex|/(?:svg|png|gif)\.image|tex\.cgi)$", path)
    return re.sub(r"\\(?:dpi\{\d+\}|inline|bg[_{]\w+\}?)\s*", "", tex) if is_service or _COMMAND.search(tex) else ""


def to_tex(formula: Element) -> str:
    return " ".join(_tex(formula, 0).split())


def _kind(element: Element) -> str:
    return attr(element, "data-mml-node") or element.tag.removeprefix("mjx-").rpartition(":")[2]


def _tex(element: Element, depth: int) -> str:
    kind = _kind(element)
    if kind in _UNDRAWN:
        return ""
    if kind in ("mi", "mn", "mo", "mtext", "ms") or depth > MAX_DEPTH:
        return _token(element, kind)
    parts = [_tex(part, depth + 1).strip() for part in _operands(element, kind)]
    if kind == "mfrac" and len(parts) == 2:
        command = "atop" if re.fullmatch(r"0[a-z]*", attr(element, "linethickness")) else "frac"
        return f"\\frac{{{parts[0]}}}{{{parts[1]}}}" if command == "frac" else f"{{{parts[0]} \\atop {parts[1]}}}"
    if kind == "msqrt":
        return f"\\sqrt{{{' '.join(parts)}}}"
    if kind == "menclose":
        tex = " ".join(parts)
        for command in filter(None, map(_ENCLOSURES.get, attr(element, "notation").split())):
            tex = f"\\{command}{{{tex}}}"
        return tex
    if kind == "mroot" and len(parts) == 2:
        return f"\\sqrt[{parts[1]}]{{{parts[0]}}}"
    if kind in _SCRIPTS and len(parts) == len(_SCRIPTS[kind]) + 1:
        return _scripted(kind, parts[0], parts[1:])
    if kind == "mmultiscripts" and parts and element.tag == kind:
        kinds = [part.tag for part in children_of(element)]
        split = kinds.index("mprescripts") if "mprescripts" in kinds else len(parts)
        return f"{_indices(parts[split + 1 :])}{{{parts[0]}}}{_indices(parts[1:split])}"
    if kind == "mfenced":
        opening, closing = (
            _symbols(element.attr(name, usual) or "") for name, usual in (("open", "("), ("close", ")"))
        )
        return f"{opening}{', '.join(parts)}{closing}"
    if kind == "mlabeledtr" and parts:
        label = re.sub(r"\\text\{[()]\}|\\text\{\((.*)\)\}", r"\1", parts[0]).strip("() ")
        return f"{' & '.join(parts[1:])} \\qquad ({label})"
    if kind == "mtable" and (len(parts) > 1 or " & " in "".join(parts)):
        environment = "aligned" if "right" in attr(element, "columnalign") else "matrix"
        return f"\\begin{{{environment}}} " + " \\\\ ".join(parts) + f" \\end{{{environment}}}"
    return (" & " if kind == "mtr" else " ").join(parts)


def _operands(element: Element, kind: str) -> list[Element]:
    """Its MathML children in MathML's order, which is not always the order that MathJax draws them in."""
    if not element.tag.startswith("mjx-") and element.tag != "g":
        return children_of(element)
    found: list[Element] = []
    waiting = children_of(element)[::-1]
    while waiting:
        inner = _kind(child := waiting.pop())
        # MathJax draws the lower half of `munderover` in a box that it names `munder`.
        is_layout = not inner.startswith(("m", "TeXAtom", "texatom")) or (kind, inner) == ("munderover", "munder")
        if not is_layout:
            found.append(child)
        elif inner != "surd":
            waiting += children_of(child)[::-1]
    if element.tag == "g":
        if kind in ("msqrt", "mroot"):
            return found[:-1]
        return [found[at] for at in (0, 2, 1)] if kind == "msubsup" and len(found) == 3 else found
    order = {"msubsup": (0, 2, 1), "munderover": (1, 2, 0), "mover": (1, 0), "mroot": (1, 0)}.get(kind, ())
    if kind == "munderover" and not element.select_one("mjx-over"):
        order = (0, 2, 1)
    return [found[at] for at in order] if len(order) == len(found) else found


def _scripted(kind: str, base: str, scripts: list[str]) -> str:
    if kind in ("mover", "munder") and _BAR.fullmatch(scripts[0]):
        return f"\\{kind[1:]}line{{{base}}}"
    if kind in ("mover", "munder") and not _LIMITS.fullmatch(base):
        if accent := _ACCENTS.get(scripts[0]):
            return f"\\{accent}{{{base}}}"
        return f"\\{kind[1:]}set{{{scripts[0]}}}{{{base}}}"
    if not base or (re.search(r"[ _^]", base) and not base.endswith((")", "]"))):
        base = f"{{{base}}}"
    return base + "".join(f"{sign}{{{script}}}" for sign, script in zip(_SCRIPTS[kind], scripts, strict=True))


def _indices(scripts: list[str]) -> str:
    """Pairs of a lower and an upper script, each on an empty base."""
    pairs = zip(scripts[::2], scripts[1::2], strict=False)
    return "".join("{}" + f"_{{{low}}}" * bool(low) + f"^{{{high}}}" * bool(high) for low, high in pairs)


def _token(element: Element, kind: str) -> str:
    text = words(element) or "".join(map(_glyph, element.select("mjx-c, mjx-stretchy-h, [data-c]")))
    if kind in ("mtext", "ms"):
        text = re.sub(r"\s+", " ", element.text) if words(element) else text
        return "\\text{" + re.sub(r"[{}%#&$_]", r"\\\g<0>", text) + "}" if text else ""
    tex = _symbols(text)
    if _FUNCTIONS.fullmatch(tex):
        return f"\\{tex}"
    if font := _FONTS.get(attr(element, "mathvariant")):
        return f"\\{font}{{{tex}}}"
    return f"\\mathrm{{{tex}}}" if len(tex) > 1 and tex.isalpha() else tex


def _glyph(element: Element) -> str:
    """MathJax may give a character only as its code."""
    code = re.search(r"(?:^|mjx-c)([0-9A-F]{2,5})\b", attr(element, "data-c") or attr(element, "class"))
    return chr(int(code[1], 16)).encode(errors="ignore").decode() if code else ""


def _symbols(text: str) -> str:
    return "".join(map(_symbol, text)).strip()


def _symbol(char: str) -> str:
    if char in _SYMBOLS:
        return _SYMBOLS[char]
    name = unicodedata.name(char, "").lower()
    if not name.startswith(("mathematical", "double-struck", "script", "planck")):
        return char
    plain = "".join(_SYMBOLS.get(letter, letter) for letter in unicodedata.normalize("NFKC", char))
    font = next((font for variant, font in _FONTS.items() if variant in name), None)
    return f"\\{font}{{{plain}}}" if font else plain
