"""Replace each drawn formula by its TeX, as `<span md-tex=inline|display>`."""

import re
from urllib.parse import unquote, unquote_plus

import turbohtml
from turbohtml import Element

from portside.convert.html.clean.mathml import to_tex
from portside.convert.html.dom import (
    ClassIndex,
    adjacent,
    attr,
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
