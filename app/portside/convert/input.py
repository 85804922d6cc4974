"""What a converter is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from portside.document.model import Document


@dataclass(frozen=True)
class Ocr:
    """The settings of the same name, as a plain value that a worker can load without the settings' libraries."""

    enabled: bool = True
    languages: tuple[str, ...] = ()
    executable: str = ""


@dataclass(frozen=True)
class ConvertInput:
    body: bytes
    # The whole Content-Type header, charset included. It may be empty or wrong.
    content_type: str = ""
    # The final URL, against which links resolve. Empty for a local file.
    url: str = ""
    status_code: int = 200
    format: Literal["markdown", "raw"] = "markdown"
    scope: Literal["main", "page"] = "main"
    # A converter may stop once it has this much text.
    max_chars: int = 3_000_000
    # The `time.time()` by which a long document should hand back the part that is done.
    deadline: float = math.inf
    ocr: Ocr = Ocr()
    # If any are given, only these pages of a scan are recognised.
    pages: tuple[range, ...] = ()
    # With a new cookie, a refresh to the same URL may give another page.
    sets_cookie: bool = False
    # The caller can get the file again, so the other pages of a long PDF need not be read at all.
    may_skip_pages: bool = False
    # The pages of a PDF that other workers have analysed, from `formats.analyse_pdf_pages`.
    analysed: tuple[bytes, ...] = ()
    # Converts a file that is embedded in this one.
    convert_embedded: Callable[["ConvertInput"], Document] | None = None
