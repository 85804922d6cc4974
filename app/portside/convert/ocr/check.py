"""Whether text recognition works here, for `doctor`. Runs in a worker."""

import subprocess

from portside.api.errors import NotConfiguredError
from portside.convert.input import Ocr
from portside.convert.ocr.locate import install_command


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
    return f"OcrWord {path}, with these languages: {installed}."
