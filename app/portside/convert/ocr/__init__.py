"""Text recognition: the pixels of a scanned page, through Tesseract, to what the PDF layout takes."""
