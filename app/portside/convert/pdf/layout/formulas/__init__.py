"""Formulas rebuilt as TeX from a page's glyphs and rules.

`symbols` says what each glyph is, and `compose` joins those that are drawn in pieces. `spans` builds fractions, roots
and accents, `structure` matrices, limits and scripts. `lines`, `displays` and `detect` tell formulas from prose.
"""
