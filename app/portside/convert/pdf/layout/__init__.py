"""From the runs of a page to lines, paragraphs, headings, code and figures, in reading order."""
