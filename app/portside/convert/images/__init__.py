"""Image files and PDF pages, decoded within a limit and sized for a model."""

# A page of A3 at 600 dots an inch has 70 million.
MAX_PIXELS = 80_000_000
# Larger pictures are scaled down by the models themselves, so more would only cost bytes.
MAX_SIDE = 1_568
# A PNG keeps text sharp, but a photograph is many times smaller as a JPEG.
MAX_PNG_BYTES = 500_000
JPEG_QUALITY = 85
