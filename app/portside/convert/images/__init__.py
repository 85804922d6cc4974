"""Image files and PDF pages, decoded within a limit and sized for a model."""

import re

# A page of A3 at 600 dots an inch has 70 million.
MAX_PIXELS = 80_000_000
# Larger pictures are scaled down by the models themselves, so more would only cost bytes.
MAX_SIDE = 1_568
# A PNG keeps text sharp, but a photograph is many times smaller as a JPEG.
MAX_PNG_BYTES = 500_000
JPEG_QUALITY = 85

# By Pillow's names. Its other decoders are never reached.
_SIGNATURES = {
    "PNG": rb"\x89PNG\r\n",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "AVIF": rb"....ftypavi[fs]",
    "BMP": rb"BM....\0\0\0\0",
}
# The formats in which text is recognised.
SCAN_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP")


def image_format(body: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, body, re.DOTALL)), None)
