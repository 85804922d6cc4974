"""PDFs with tables whose cells are known, in many styles, set by Chromium, LaTeX and LibreOffice."""
