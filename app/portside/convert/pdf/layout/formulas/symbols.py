"""What a glyph means in a formula, from its character and the name of its font."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from portside.convert.pdf.layout.formulas.node import Kind

MATH_FONT = re.compile(
    r"^CM(?:MI|B?SY|EX)|MS[AB]M|Math|[tp]x(?:b?mi|b?sy|ex)|MT(?:MI|SY|EX)|MT-?Extra|EU[FSRE][MBX]|rsfs|StandardSym"
    r"|^(?:(?:Open)?Symbol|bbm|dsrom|stmary|esint)",
    re.IGNORECASE,
)
FUNCTIONS = frozenset(
    [
        "sin",
        "cos",
        "tan",
        "cot",
        "sec",
        "csc",
        "sinh",
        "cosh",
        "tanh",
        "coth",
        "arcsin",
        "arccos",
        "arctan",
        "exp",
        "log",
        "ln",
        "lg",
        "lim",
        "limsup",
        "liminf",
        "max",
        "min",
        "sup",
        "inf",
        "det",
        "dim",
        "ker",
        "deg",
        "arg",
        "gcd",
        "hom",
        "Pr",
    ]
)

_EXTENSION_FONT = re.compile(r"CMEX|MathExtension|[tp]xex(?!a)|MTEX|EUEX", re.IGNORECASE)
_ITALIC = re.compile(r"Ital|Obli|Slant|^CM(?:MI|TI|SL|BXTI)|[tp]xb?mi|MTMI|^SF(?:TI|SL|BI)|-It$", re.IGNORECASE)
_BOLD = re.compile(r"Bold|^CM(?:BX|MIB|B\d|BSY)|-Medi|[tp]xb|^SFB|Demi", re.IGNORECASE)
_ALPHABETS = {
    r"MSBM|Blackboard|[tp]xsyb|^bbm|dsrom|DOUBLE-STRUCK": r"\mathbb",
    r"^CMB?SY|MathSymbols|[tp]xb?sy|MTSY|EUS[MB]|rsfs|SCRIPT": r"\mathcal",
    r"EUF[MB]|FRAKTUR|BLACK-LETTER": r"\mathfrak",
}
# TeX's font of large symbols has no Unicode mapping, so its characters are the codes of this layout.
_EXTENSION = (
    "()[]⌊⌋⌈⌉{}⟨⟩⎪⏸/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩/\\/\\⎛⎞⎡⎤⎣⎦⎢⎥⎧⎫⎩⎭⎨⎬⎪⎪"
    "⎝⎠⎜⎟⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}√√√√⎷⎪⎾⏸↑↓╭╮╰╯⇑⇓"
)
# Adobe's private codes for the same pieces.
_PRIVATE = dict(zip(map(chr, range(0xF8E6, 0xF8FF)), "⎪\ufffd\ufffd\ufffd\ufffd⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪⎪⎞⎟⎠⎤⎥⎦⎫⎬⎭", strict=True))
# Signs of other TeX fonts that often have no mapping, by the font: the codes, and what they show.
_UNMAPPED = {
    r"^CMB?SY|MathSymbols|[tp]xb?sy$": (
        "\0\7\t\f\x16\x17\x1c\x1d\x1e\x1f'0367;<=>?`bcdehijktu",
        "−∓⊖⊙⪯⪰≪≫≺≻≃′∋\u0338⊦∅ℜℑ⊤⊥⊢⌊⌋⌈⌉⟨⟩|‖⊔⊓",
    ),
    r"^CMMI|MathItalic|[tp]xb?mi": ("\x0f\"#$%&',?@`{|}~", "ϵεϑϖϱςφ↪⋆∂ℓıȷ℘\u20d7"),
    r"^MSAM|[tp]xsya": ("\3&,.6>", "□≳≜≲⩽⩾"),
    r"[tp]xsyc": (",<B", "≠∉≔"),
}
_SAME = dict(zip("-‐–µ∆Ω∣∥∶⋅∙•〈〉〈〉ˉ‾’ℎ\u2329\u232a\u2126", "−−−μΔΩ|‖:···⟨⟩⟨⟩¯¯′h⟨⟩\u03a9", strict=True))

_COMMANDS: dict[Kind, str] = {
    "variable": "α alpha β beta γ gamma δ delta ϵ epsilon ε varepsilon ζ zeta η eta θ theta ϑ vartheta ι iota κ kappa "
    "λ lambda μ mu ν nu ξ xi π pi ϖ varpi ρ rho ϱ varrho σ sigma ς varsigma τ tau υ upsilon ϕ phi φ varphi χ chi ψ psi "
    "ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega ℓ ell ℏ hbar ħ hbar "
    "ı imath ȷ jmath ℘ wp ℜ Re ℑ Im ℵ aleph ∂ partial ∇ nabla ∞ infty ∅ emptyset",
    "operator": "± pm ∓ mp × times ÷ div · cdot ∘ circ ◦ circ ⋆ star ∩ cap ∪ cup ∧ wedge ∨ vee ⊕ oplus ⊖ ominus "
    "⊗ otimes ⊙ odot ∖ setminus \\ backslash ⊔ sqcup ⊓ sqcap ⊎ uplus ⋄ diamond ⋉ ltimes ⋊ rtimes",
    "relation": "≤ leq ≥ geq ⩽ leqslant ⩾ geqslant ≠ neq ≈ approx ≡ equiv ∼ sim ≃ simeq ≅ cong ∝ propto ≪ ll ≫ gg ∈ in "
    "∉ notin ∋ ni ⊂ subset ⊃ supset ⊆ subseteq ⊇ supseteq ⊊ subsetneq ≺ prec ≻ succ ⪯ preceq ⪰ succeq ⊥ perp ⟂ perp "
    "→ to ← leftarrow ↔ leftrightarrow ⇒ Rightarrow ⇐ Leftarrow ⇔ Leftrightarrow ↦ mapsto ⟶ longrightarrow "
    "⟵ longleftarrow ⟷ longleftrightarrow ⟹ Longrightarrow ⟸ Longleftarrow ⟺ Longleftrightarrow ⟼ longmapsto "
    "↑ uparrow ↓ downarrow ↪ hookrightarrow ⇀ rightharpoonup ⇌ rightleftharpoons ↗ nearrow ↘ searrow ⊢ vdash "
    "⊨ models ≜ triangleq ≐ doteq ≍ asymp ≲ lesssim ≳ gtrsim",
    "large": "∑ sum ∏ prod ∐ coprod ∫ int ∬ iint ∭ iiint ∮ oint ⋃ bigcup ⋂ bigcap ⨆ bigsqcup ⨀ bigodot ⨁ bigoplus "
    "⨂ bigotimes ⨄ biguplus ⋀ bigwedge ⋁ bigvee",
    "open": "{ { ⟨ langle ⌊ lfloor ⌈ lceil",
    "close": "} } ⟩ rangle ⌋ rfloor ⌉ rceil",
    "bar": "‖ |",
    "radical": "√ surd",
    "accent": "ˆ hat ^ hat \u0302 hat ˜ tilde ~ tilde \u0303 tilde ¯ bar \u0304 bar \u0305 bar ˙ dot \u0307 dot ¨ ddot "
    "\u0308 ddot ˇ check \u030c check ˘ breve \u0306 breve \u20d7 vec ˚ mathring ⏞ overbrace ⏟ underbrace",
    "other": "… ldots ⋯ cdots ⋮ vdots ⋱ ddots ∀ forall ∃ exists ¬ neg ⊤ top † dagger ‡ ddagger ∠ angle △ triangle "
    "□ square ♯ sharp % % # # & & $ $ _ _",
}
_PLAIN: dict[Kind, str] = {
    "operator": "+*",
    "relation": "=<>:",
    "open": "([",
    "close": ")]",
    "bar": "|",
    "punctuation": ".,;",
    "other": "!?/'\"@",
    "piece": "⎛⎜⎝⎞⎟⎠⎡⎢⎣⎤⎥⎦⎧⎨⎩⎫⎬⎭⎪⏸⎷⎾⌠⎮⌡╭╮╰╯\u0338⊦",
}
SIGNS: dict[str, tuple[str, Kind]] = {char: (char, kind) for kind, chars in _PLAIN.items() for char in chars}
for _kind, _pairs in _COMMANDS.items():
    SIGNS |= {char: (f"\\{name}", _kind) for char, name in zip(*[iter(_pairs.split(" "))] * 2, strict=True)}
SIGNS |= {"−": ("-", "operator"), "∗": ("*", "operator"), "≔": (":=", "relation"), "°": (r"^{\circ}", "other")}
SIGNS |= {quote: (rf"\text{{{quote}}}", "punctuation") for quote in "“”‘"}
SIGNS |= {prime: ("'" * count, "other") for count, prime in enumerate("′″‴", 1)}


class Symbol(NamedTuple):
    char: str
    # Empty if the glyph is not known.
    tex: str
    kind: Kind
    font: str = ""
    is_math: bool = False


@cache
def symbol_of(char: str, font: str, is_mapped: bool) -> Symbol:
    """Without a mapping, the character is the glyph's code in its font."""
    is_math_font, code = bool(MATH_FONT.search(font)), ord(char)
    if _EXTENSION_FONT.search(font) and code < len(_EXTENSION) and (not is_mapped or code < 0x20 or char.isalnum()):
        char = _EXTENSION[code]
    elif not is_mapped or not code:
        codes, signs = next((pair for name, pair in _UNMAPPED.items() if re.search(name, font, re.I)), ("", ""))
        char = dict(zip(codes, signs, strict=True)).get(char, "\ufffd")
    name = unicodedata.name(char, "")
    is_styled = name.startswith(("MATHEMATICAL", "PLANCK", "DOUBLE-STRUCK", "SCRIPT")) and char not in SIGNS
    char = unicodedata.normalize("NFKC", char) if is_styled or "LIGATURE" in name else _PRIVATE.get(char, char)
    is_hyphen = char in "-–’" and not is_math_font
    style = name if is_styled else font
    if char.isascii() and char.isalpha():
        return _letter(char, style, is_math=is_math_font or is_styled)
    if char.isascii() and char.isdigit():
        return Symbol(char, char, "digit")
    tex, kind = SIGNS.get(_SAME.get(char, char), ("", "other"))
    if not tex and char.isalpha() and not is_math_font:
        # Greek capitals that look like Latin ones, and the letters of other languages' words.
        return Symbol(char, char, "letter", r"\mathrm")
    if kind == "variable" and _BOLD.search(style):
        tex = rf"\boldsymbol{{{tex}}}"
    is_prose = is_hyphen or char in "•†‡·*∗°′“”‘…" or (char.isascii() and char not in "=+<>")
    is_math = (
        bool(tex) and kind != "accent" and (not is_prose or (is_math_font and kind != "operator" and char not in "†‡"))
    )
    return Symbol(char, tex, kind, is_math=is_math)


def _letter(char: str, style: str, *, is_math: bool) -> Symbol:
    for name, command in _ALPHABETS.items():
        if re.search(name, style):
            return Symbol(char, f"{command}{{{char}}}", "variable", is_math=True)
    if _ITALIC.search(style) or style == "PLANCK CONSTANT":
        return Symbol(char, rf"\boldsymbol{{{char}}}" if _BOLD.search(style) else char, "variable", is_math=is_math)
    return Symbol(char, char, "letter", r"\mathbf" if _BOLD.search(style) else r"\mathrm")
