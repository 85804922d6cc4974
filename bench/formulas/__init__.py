"""How many displayed formulas of real manuals and papers come out of a PDF with the right structure."""
