"""Prune a page down to its main content."""

from turbohtml import Element

FURNITURE = "nav, footer, aside, [role=navigation], [role=banner], [role=contentinfo]"


def keep_main_content(body: Element, title: str | None) -> str | None:
    """Prune `body` in place. Returns a note for the reader when more than the main content was kept."""
    if sum(len(part.text.strip()) for part in body.select(FURNITURE)) >= len(body.text.strip()):
        return "The main content could not be told from the rest, so the whole page is returned."
    body.remove(FURNITURE)
    return None
