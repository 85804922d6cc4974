"""Writes anydoc's inline content as Markdown, and as plain text."""

import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple
from urllib.parse import urljoin

from anydoc import Inline

from portside.document import markdown
from portside.document.model import Document

# Backslashes that would escape, entities, footnote references, strike-through and formulas.
_MARKUP = re.compile(r"\\(?![^!-/:-@\[-`{-~])|&(?=#?\w+;)|\[(?=\^)|~(?=~)|\$(?=[^\s$][^$]*+(?<!\s)\$(?!\d))", re.ASCII)
# These matter only where they could pair with another.
_DELIMITER = re.compile(r"`|(?<=\S)\*|\*(?=\S)|(?<![^\W_])_|_(?![^\W_])")
# Most text has none of their characters, and this search is far quicker.
_SPECIAL = re.compile(r"[\\&\[~$`*_]")
_BRACKET = re.compile(r"(?<!\\)[\[\]]")
_RELATIVE_URL = re.compile(r"[\w.][^:]*")
_PLAIN = (False, False, False, False)


class Code(NamedTuple):
    text: str


# Inline Markdown; a document or a block of code, in place of its paragraph; or a slide's number.
Placeholder = str | Document | Code | int


class Placeholders:
    """Carries what anydoc cannot read. A token passes through it as a plain word, and is replaced in writing."""

    def __init__(self) -> None:
        self._prefix = f"x{secrets.token_hex(4)}x"
        self._token = re.compile(rf"{self._prefix}(\d+)x")
        self._values: list[Placeholder] = []

    def add(self, value: Placeholder) -> bytes:
        self._values.append(value)
        return f"{self._prefix}{len(self._values) - 1}x".encode()

    def get(self, text: str) -> Placeholder | None:
        """The value, if the text is one token."""
        token = self._token.fullmatch(text.strip()) if self._values else None
        return self._values[int(token[1])] if token else None

    def replace(self, text: str, *, plain: bool = False) -> str:
        def value(token: re.Match[str]) -> str:
            found = self._values[int(token[1])]
            if isinstance(found, Code):
                code = self.replace(found.text, plain=True)
                return code if plain else markdown.escape(code)
            return found.text if isinstance(found, Document) else "" if plain else str(found)

        return self._token.sub(value, text) if self._prefix in text else text


class InlineWriter:
    def __init__(self, base_url: str, placeholders: Placeholders, translation: Mapping[int, str]) -> None:
        self._base_url, self._placeholders, self._translation = base_url, placeholders, translation
        # The ids of the footnotes that were referred to, each with its number.
        self.note_numbers: dict[str | None, int] = {}

    def markdown(self, content: list[Inline]) -> str:
        """With a newline for each line break."""
        runs = list(self._runs(content, self._element))
        pieces = (_styled(text, style, len(runs) > 1) if style else text for text, style in runs)
        return self._placeholders.replace(_stripped("".join(pieces)))

    def plain(self, content: list[Inline]) -> str:
        """Struck text keeps its marks, since it would otherwise read as valid."""
        return self._placeholders.replace(_stripped(self._plain(content)), plain=True)

    def translated(self, text: str | None) -> str:
        return (text or "").translate(self._translation) if self._translation else text or ""

    def _plain(self, content: list[Inline]) -> str:
        runs = self._runs(content, self._plain_element)
        return "".join(wrapped(text, "~~") if style and style[0] else text for text, style in runs)

    def _plain_element(self, inline: Inline) -> str:
        if inline.kind == "checkbox":
            return "[x] " if inline.checked else "[ ] "
        others = {"math": f"${inline.text}$", "line_break": "\n"}
        return others.get(inline.kind) or inline.alt or self._plain(inline.content or [])

    def _runs(
        self, content: list[Inline], write: Callable[[Inline], str]
    ) -> Iterator[tuple[str, tuple[bool, ...] | None]]:
        """Text with its style, neighbours of one style joined; or what `write` gives for other elements, with None."""
        for style, group in groupby((each for each in content if each.kind != "anchor"), key=_style):
            if style:
                yield self.translated("".join(inline.text or "" for inline in group)), style
            else:
                yield "".join(map(write, group)), None

    def _element(self, inline: Inline) -> str:
        match inline.kind:
            case "link" if inline.target:
                url = self._url(inline.target.value) if inline.target.kind != "anchor" else ""
                runs = self._runs(inline.content or [], self._element)
                label = "".join(
                    _styled(text, style, True, in_link=bool(url)) if style else text for text, style in runs
                )
                return markdown.link(label.replace("\n", " ") or markdown.escape(url), url) if url else label
            case "image":
                url = self._url(inline.source.url or "") if inline.source else ""
                alt = _styled(markdown.one_line(inline.alt or ""), _PLAIN, True, in_link=bool(url))
                return markdown.image(alt, url) if url else alt
            case "note_ref":
                return f"[^{self.note_numbers.setdefault(inline.note_id, len(self.note_numbers) + 1)}]"
            case "math":
                return markdown.math(markdown.one_line(inline.text or ""))
        return self._plain_element(inline)

    def _url(self, target: str) -> str:
        """Empty for a target that leads nowhere outside the file."""
        if target.startswith(("http:", "https:", "mailto:")):
            return target
        is_relative = self._base_url.startswith("http") and _RELATIVE_URL.fullmatch(target)
        return urljoin(self._base_url, target) if is_relative else ""


def wrapped(text: str, delimiter: str) -> str:
    """With the delimiters inside any surrounding spaces, as Markdown requires."""
    core = text.strip()
    return text.replace(core, f"{delimiter}{core}{delimiter[::-1]}", 1) if core else text


def _style(inline: Inline) -> tuple[bool, ...] | None:
    style = inline.style
    return (style.strike, style.bold, style.italic, style.code) if style else None


def _styled(text: str, style: tuple[bool, ...], has_neighbours: bool, *, in_link: bool = False) -> str:
    strike, bold, italic, code = style
    if code:
        return wrapped(text.replace("\0", ""), markdown.fence_for(text, 1) + " " * ("`" in text))
    if _SPECIAL.search(text):
        text = _MARKUP.sub(r"\\\g<0>", text)
        if has_neighbours or bold or italic or any(text.count(each) > 1 for each in "*_`"):
            text = _DELIMITER.sub(r"\\\g<0>", text)
    text = markdown.escape(text)
    text = _BRACKET.sub(r"\\\g<0>", text) if in_link else text
    return text if style == _PLAIN else wrapped(text, "~~" * strike + "**" * bold + "*" * italic)


def _stripped(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.split("\n")))) if "\n" in text else text.strip()


class Comments:
    """Each becomes a footnote, so that the sentence or the cell that it is about stays whole."""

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
