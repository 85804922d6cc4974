"""Comments as footnotes, so that the sentence or the cell that one is about stays whole."""

from portside.document import markdown


class Comments:
    def __init__(self) -> None:
        self._count = 0
        self._notes: list[str] = []

    def add(self, author: str, text: str, place: str = "") -> str:
        """Returns the footnote's reference. An empty comment has none."""
        if not text.strip():
            return ""
        self._count += 1
        label = " ".join(filter(None, ("Comment", author.strip() and f"by {author}", place and f"on {place}")))
        self._notes.append(f"[^comment-{self._count}]: {markdown.escape(markdown.one_line(f'{label}: {text}'))}")
        return f"[^comment-{self._count}]"

    def flush(self) -> str:
        """The footnotes of the comments added since the last call."""
        notes, self._notes = self._notes, []
        return "\n\n".join(notes)
