"""From PDFium's characters and paths to the words, rules and images of a page."""
