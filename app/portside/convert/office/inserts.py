"""What anydoc would drop or escape: comments, and Markdown that is put into its output afterwards."""

import re
import secrets

from portside.convert import markdown


class Comments:
    """Each comment becomes a footnote, so that the sentence or the cell that it is about stays whole."""

    def __init__(self) -> None:
        self._count = 0
        self._notes: list[str] = []

    def mark(self, author: str, text: str, place: str = "") -> str:
        """The reference to a new comment. An empty comment has none."""
        if not text.strip():
            return ""
        self._count += 1
        label = " ".join(filter(None, ("Comment", author.strip() and f"by {author}", place and f"on {place}")))
        self._notes.append(f"[^comment-{self._count}]: {markdown.escape(markdown.one_line(f'{label}: {text}'))}")
        return f"[^comment-{self._count}]"

    def take_notes(self) -> str:
        """Those of the comments marked since the last call."""
        notes, self._notes = self._notes, []
        return "\n\n".join(notes)


class Inserts:
    """A token goes through anydoc as a plain word, and is then replaced by its Markdown."""

    def __init__(self) -> None:
        self.comments = Comments()
        self._prefix = f"x{secrets.token_hex(6)}x"
        self._texts: list[str] = []

    def token(self, text: str) -> bytes:
        self._texts.append(text)
        return f"{self._prefix}{len(self._texts) - 1}x".encode()

    def comment(self, author: str, text: str) -> bytes:
        return self.token(self.comments.mark(author, text))

    def filled(self, text: str) -> str:
        def line(match: re.Match[str]) -> str:
            def insert(token: re.Match[str]) -> str:
                text = self._texts[int(token[1])]
                return re.sub(r"\n+", "<br>", text.replace("|", "\\|")) if match[0].startswith("|") else text

            return re.sub(rf"{self._prefix}(\d+)x", insert, match[0])

        return re.sub(rf"^.*{self._prefix}.*", line, text, flags=re.MULTILINE) if self._texts else text
