"""Two faults in liteparse's letters, mended. Its own rendering of a mended table is dropped, to be made anew."""

import re
import unicodedata
from itertools import product

from portside.convert.pdf.catalog import Catalog
from portside.convert.pdf.page import Page, Run

_ARABIC_WORD = re.compile("[\u0621-\u0652]+")
_ALEF_LAM = re.compile("([\u0622\u0623\u0625\u0627]\u0644)")
_MAX_LIGATURES = 4


def mend(page: Page, catalog: Catalog) -> None:
    fonts = catalog.borrowed_cjk_fonts(page.number)
    for run in page.runs:
        if run.font in fonts and len(run.codes) == len(run.text):
            _mend_latin_in_cjk(run)
    if any(_ALEF_LAM.search(run.text) for run in page.runs):
        _mend_lam_alef(page, unicodedata.normalize("NFKC", catalog.text(page.number) or ""))


def _mend_latin_in_cjk(run: Run) -> None:
    """In a CJK font that is not embedded, 29.92 comes out as -5.5-. All such fonts encode Latin letters as ASCII."""
    pairs = zip(run.text, run.codes, strict=True)
    text = "".join(chr(code) if 32 < code < 127 and not letter.isspace() else letter for letter, code in pairs)
    if text != run.text:
        letters = iter("".join(text.split()))
        for word in run.words:
            word.text = "".join(next(letters, letter) for letter in word.text)
        run.text, run.region.markdown = text, ""


def _mend_lam_alef(page: Page, reference: str) -> None:
    """The two letters of the Arabic ligature lam-alef come out swapped, which looks just like a true alef and lam."""
    known = set(_ARABIC_WORD.findall(reference))

    def respelt(word: re.Match[str]) -> str:
        pieces = _ALEF_LAM.split(word[0])
        if word[0] in known or len(pieces) > 2 * _MAX_LIGATURES + 1:
            return word[0]
        choices = [(piece, piece[::-1]) if n % 2 else (piece,) for n, piece in enumerate(pieces)]
        spellings = ["".join(choice) for choice in product(*choices)]
        # pypdf runs neighbouring cells together, so the word may only be there as part of a longer one.
        return max(spellings, key=lambda spelling: (spelling in known, spelling in reference))

    for run in page.runs:
        run.text = _ARABIC_WORD.sub(respelt, run.text)
        for word in run.words:
            word.text = _ARABIC_WORD.sub(respelt, word.text)
        run.region.markdown = ""
