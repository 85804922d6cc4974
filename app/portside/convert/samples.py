"""A tiny input for each converter, with which `doctor` shows that it runs on this machine."""

import io
import subprocess
from collections.abc import Callable

from portside.api.errors import NotConfiguredError
from portside.convert.formats import convert
from portside.convert.input import ConvertInput, Ocr
from portside.convert.ocr.locate import install_command

_WORDS = "The tide is in"
# Readers rebuild the missing index of its objects.
_PDF = f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 44>> stream\nBT /F 12 Tf 72 400 Td ({_WORDS}) Tj ET\nendstream endobj
trailer <</Root 1 0 R>>\nstartxref\n0\n%%EOF"""


def converts(kind: str) -> bool:
    """Runs in a worker process."""
    return _WORDS in convert(ConvertInput(SAMPLES[kind]())).text


def _docx() -> bytes:
    import docx

    document, body = docx.Document(), io.BytesIO()
    document.add_paragraph(_WORDS)
    document.save(body)
    return body.getvalue()


SAMPLES: dict[str, Callable[[], bytes]] = {
    "HTML": f"<!doctype html><p>{_WORDS}</p>".encode,
    "PDF": _PDF.encode,
    "Office": _docx,
    "feeds": f'<rss version="2.0"><channel><title>A</title><item><title>{_WORDS}</title></item></channel></rss>'.encode,
}


def check_ocr(settings: Ocr) -> str:
    # The server imports this module, but must not load these.
    from PIL import Image, ImageDraw

    from portside.convert.ocr.recogniser import Recogniser

    recogniser = Recogniser(settings)
    path, installed = recogniser.tesseract.path, ", ".join(recogniser.installed)
    if recogniser.missing:
        raise NotConfiguredError(
            f"ocr.languages names {', '.join(recogniser.missing)}, but {path} has only {installed}. "
            "Install that language's data, or correct the setting."
        )
    sample = Image.new("L", (300, 80), "white")
    ImageDraw.Draw(sample).text((20, 20), "1234 5678", "black", font_size=32)
    try:
        recogniser.read(sample)
    except subprocess.CalledProcessError:
        raise NotConfiguredError(f"{path} failed on a sample. Install it again with: {install_command()}") from None
    return f"Found {path}, with these languages: {installed}."
