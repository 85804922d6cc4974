"""The text that the choice of main content left out."""

import re
from dataclasses import dataclass, field

from turbohtml import Element

from portside.convert.html.dom import attr
from portside.convert.html.write.marks import visible

# Their layout would add bullets, indents and padding, or run their words together.
_LAID_OUT = "ul, ol, menu, li, dl, dt, dd, blockquote, table, caption, thead, tbody, tfoot, tr, td, th, button"
_BLANK_LINES = re.compile(r"\n\s*\n\s*")


@dataclass
class Extraction:
    """The result of extracting the main content. By default, nothing was left out."""

    # Holds the parts that were taken out of the page, in their order.
    dropped: Element = field(default_factory=lambda: Element("div"))
    # Whether a good deal of that is prose.
    lost_prose: bool = False
    # Why more than the main content was kept.
    uncertainty: str | None = None

    def omitted_text(self, body: Element) -> str:
        """Plain text with a blank line between blocks. `body` is the content, with its footnotes restored."""
        if notes := self.dropped.select("[md-note]"):
            restored = {attr(note, "md-note") for note in body.select("[md-note]")}
            for note in notes:
                if attr(note, "md-note") in restored:
                    note.clear()
        for element in self.dropped.select(_LAID_OUT):
            element.tag = "div"
        return _BLANK_LINES.sub("\n\n", visible(self.dropped.to_text())).strip()

    def warnings(self, omitted: str) -> list[str]:
        return self.lost_prose * [
            f"About {len(omitted):,} characters outside the main content were left out, with a good deal of prose "
            "among them. To read the whole page, fetch it with scope: page."
        ]
