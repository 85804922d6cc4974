"""Text that documents show by its position or its font, written as the letters it means."""

_RAISED = str.maketrans("0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_ENDINGS = {"st", "nd", "rd", "th", "er", "re", "ème", "TM"}
_FONTS = {
    "symbol": {
        **dict(enumerate("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", 0x41)),
        **dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", 0x61)),
        **dict(enumerate("↔←↑→↓°±″≥×∝∂•÷≠≡≈", 0xAB)),
        **{0x2B: "+", 0x2D: "−", 0x3C: "<", 0x3D: "=", 0x3E: ">", 0xA2: "′", 0xA3: "≤", 0xA5: "∞", 0xD6: "√"},
    },
    "wingdings": {0x6F: "☐", 0xA8: "☐", 0x78: "☒", 0xFD: "☒", 0xFE: "☑", 0xFB: "✗", 0xFC: "✓", 0xE0: "→"},
}


def shifted(text: str, *, raised: bool) -> str:
    """Raised or lowered text, kept apart from its neighbours: 10⁶ must not read as 106. "1st" and "*" need nothing."""
    table, core = _RAISED if raised else _LOWERED, text.strip()
    if all(ord(letter) in table or letter in " ,." for letter in core):
        return text.translate(table)
    if not any(map(str.isalnum, core)) or (raised and core in _ENDINGS):
        return text
    return text.replace(core, f"{'^' if raised else '_'}{{{core}}}")


def symbols(font: str) -> dict[int, str]:
    """For `str.translate`: what the private-use letters of Symbol and Wingdings show."""
    known = _FONTS.get(font.lower().removesuffix("mt").removesuffix("-regular"), {})
    return {0xF000 + code: letter for code, letter in known.items()}
