"""Parses Office, OpenDocument and RTF files with anydoc, and writes its blocks as a Document."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

import anydoc
from anydoc import Block

from portside.convert import errors
from portside.convert.input import ConvertInput
from portside.convert.office.inlines import Code, Comments, InlineWriter, Placeholders
from portside.document import markdown
from portside.document.builder import DocumentBuilder
from portside.document.model import Document
from portside.document.table import Cell, trimmed

Kind = Literal["doc", "docx", "ppt", "pptx", "xlsx", "odt", "odp", "rtf"]

# Where a line of text would start a list item.
_LIST_MARKER = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[-+*] ))", re.MULTILINE)
_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix", 5: "v"}
_ROMAN |= {4: "iv", 1: "i"}
_MAX_ROMAN = 3999


def parse(body: bytes, kind: Kind) -> anydoc.Document:
    try:
        return anydoc.to_document(body, kind)
    except anydoc.EncryptedError as error:
        raise errors.locked(f"{kind} file") from error
    except anydoc.ResourceLimitError as error:
        raise errors.too_large(f"{kind} file", str(error)) from error
    except anydoc.ConvertError as error:
        raise errors.damaged(f"{kind} file") from error


def text_of(blocks: Iterable[Block]) -> str:
    """The unformatted text of paragraphs."""
    return " ".join(["".join([inline.text or "" for inline in block.content or ()]) for block in blocks])


class BlockWriter:
    """Writes one file. Its reader adds placeholders, comments and `translation` before it calls `write`."""

    def __init__(self, source: ConvertInput) -> None:
        self.builder = DocumentBuilder(source.max_chars, source.deadline)
        self.placeholders, self.comments = Placeholders(), Comments()
        # For `str.translate`, on all text.
        self.translation: dict[int, str] = {}
        # For numbers that anydoc takes for bullets: by an item's text without spaces, the labels of its occurrences.
        self.list_labels: dict[str, list[str]] = {}
        self._inlines = InlineWriter(source.url, self.placeholders, self.translation)
        # In a list or a quote: what starts every line, the next block's first line, and the blank line before it.
        self._prefix = self._first_prefix = self._blank = ""
        self._is_tight = False

    def comment(self, author: str, text: str) -> bytes:
        """The token for a new comment's reference."""
        return self.placeholders.add(self.comments.add(author, text))

    def write_document(self, parsed: anydoc.Document, appendix: str = "") -> Document:
        """The text, its footnotes, the Markdown in `appendix`, and the comments."""
        self.builder.has_room("the document")
        self.write(parsed.blocks)
        numbers = self._inlines.note_numbers
        notes = [note for note in parsed.notes if note.id in numbers or text_of(note.blocks).strip()]
        for note in sorted(notes, key=lambda note: numbers.setdefault(note.id, len(numbers) + 1)):
            with self._nested(f"[^{numbers[note.id]}]: ", "    "):
                self.write(note.blocks)
        self.builder.add(appendix)
        self.builder.add(self.comments.flush())
        return self.builder.build()

    def write_slides(self, slides: Mapping[int, list[Block]], total: int, comments: Mapping[int, str]) -> Document:
        for number in range(1, max(total, 1) + 1):
            if not self.builder.has_room(f"slide {number:,} of {total:,}"):
                break
            self.builder.page(number, "slide")
            self.write(slides.get(number, []))
            self.builder.add(comments.get(number, ""))
        return self.builder.build()

    def slide_number(self, block: Block) -> int | None:
        """The number that a slide's placeholder stands for. anydoc may have made a list item of its paragraph."""
        if block.list:
            return next(filter(None, map(self.slide_number, block.list.items[-1].blocks[-1:])), None)
        value = self.placeholders.get(text_of([block]))
        return value if isinstance(value, int) else None

    def write(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            match block.kind:
                case "paragraph":
                    self._paragraph(block.content or [])
                case "heading":
                    if text := self._inlines.markdown(content := block.content or []).replace("\n", " "):
                        self._add(markdown.heading(min(block.level or 1, 6), text, self._inlines.plain(content)))
                case "list" if block.list:
                    self._list(block.list)
                case "table" if block.table:
                    self._table(block.table)
                case "block_quote":
                    with self._nested("> ", "> "):
                        self.write(block.blocks or [])
                case "code_block":
                    code = self.placeholders.replace(self._inlines.translated(block.text), plain=True)
                    self._add(markdown.fenced(code.rstrip("\n"), "".join((block.lang or "").split())))
                case "math":
                    self._add(markdown.math((block.text or "").strip(), display=True))
                case "rule":
                    self._add("---")

    def _paragraph(self, content: list[anydoc.Inline]) -> None:
        embedded = self.placeholders.get(self._inlines.translated("".join([each.text or "" for each in content])))
        if isinstance(embedded, Document):
            self.builder.append(embedded)
        elif isinstance(embedded, Code):
            self._add(markdown.fenced(self.placeholders.replace(embedded.text, plain=True)))
        elif text := self._inlines.markdown(content):
            self._add(_LIST_MARKER.sub(r"\1\\", markdown.paragraph(text)).replace("\n", "\\\n"))

    def _list(self, items: anydoc.List) -> None:
        is_tight = all(len(item.blocks) < 2 for item in items.items)
        for index, (label, item) in enumerate(_labelled(items)):
            if self.list_labels and (labels := self.list_labels.get("".join(text_of(item.blocks[:1]).split()))):
                label = labels.pop(0)
            # Markdown has only bullets and decimal numbers, so any other label follows a bullet.
            marker = f"{label} " if label[:-1].isdecimal() and label.endswith(".") else "- "
            shown = marker if not label or marker != "- " else f"- {markdown.escape(label)} "
            self._is_tight = self._is_tight or (is_tight and index > 0)
            with self._nested(shown, " " * len(marker)):
                self.write(item.blocks)
        self._is_tight = False

    def _table(self, table: anydoc.Table) -> None:
        grid = table.grid
        if table.kind == "layout" and len(grid) == 1 and len(grid[0]) == 1 and (only := grid[0][0].cell):
            self.write(only.blocks)
        elif rows := trimmed([self._cell(slot, number) for slot in row] for number, row in enumerate(grid)):
            self.builder.table(rows, header_rows=table.header_rows, prefix=self._prefix)

    def _cell(self, slot: anydoc.CellSlot, row: int) -> Cell:
        if not (cell := slot.cell):
            return Cell("", merged="left" if slot.origin_row == row else "up")
        lines = [line for line in self._cell_lines(cell.blocks) if line[1]]
        shown = "\n".join(marked for _, marked in lines).replace("|", "\\|")
        return Cell("\n".join(plain for plain, _ in lines), markdown=re.sub("\n+", "<br>", shown))

    def _cell_lines(self, blocks: list[Block]) -> Iterator[tuple[str, str]]:
        """Each line as plain text and as Markdown."""
        for block in blocks:
            if (content := block.content) is not None:
                text = self._inlines.markdown(content)
                yield self._inlines.plain(content), f"**{text}**" if text and block.kind == "heading" else text
            elif items := block.list:
                # A slide's table cells are often lists of one item, with no visible bullet.
                bullet = "• " if len(blocks) > 1 or len(items.items) > 1 else ""
                for label, item in _labelled(items):
                    for index, (plain, marked) in enumerate(self._cell_lines(item.blocks)):
                        marker = "" if index or not marked else f"{label} " if label else bullet
                        yield marker + plain, markdown.escape(marker) + marked
            elif table := block.table:
                for number, row in enumerate(table.grid):
                    cells = [self._cell(slot, number) for slot in row if slot.cell]
                    shown = " / ".join((cell.markdown or "").replace("\\|", "|") for cell in cells)
                    yield " / ".join(cell.text for cell in cells), shown if shown.strip(" /") else ""
            elif block.kind == "math":
                yield f"${block.text}$", markdown.math(markdown.one_line(block.text or ""))
            elif code := self.placeholders.replace(self._inlines.translated(block.text), plain=True):
                yield code, markdown.escape(code)
            else:
                yield from self._cell_lines(block.blocks or [])

    @contextmanager
    def _nested(self, marker: str, indent: str) -> Iterator[None]:
        outer, before = self._prefix, self._first_prefix
        self._prefix, self._first_prefix = outer + indent, before + marker
        length = self.builder.length
        yield
        self._prefix = outer
        if self.builder.length == length:
            self._first_prefix = before
        else:
            self._first_prefix, self._blank = outer, outer

    def _add(self, marked: str) -> None:
        if self._prefix:
            marked = self._first_prefix + marked.replace("\n", f"\n{self._prefix}")
        self.builder.add(marked, "\n" if self._is_tight else f"\n{self._blank.rstrip()}\n")
        self._first_prefix, self._blank, self._is_tight = self._prefix, self._prefix, False


def _labelled(items: anydoc.List) -> Iterator[tuple[str, anydoc.ListItem]]:
    """Each item with its number as the source shows it. A bullet's is empty."""
    for number, item in enumerate(items.items, items.start):
        yield item.marker_label or ("" if items.marker == "bullet" else f"{numeral(number, items.marker)}."), item


def numeral(number: int, style: str) -> str:
    if style == "decimal" or not 0 < number <= _MAX_ROMAN:
        return str(number)
    text = ""
    if style.endswith("roman"):
        for value, letters in _ROMAN.items():
            text, number = text + letters * (number // value), number % value
    while number:
        number, rest = divmod(number - 1, 26)
        text = chr(ord("a") + rest) + text
    return text.upper() if style.startswith("upper") else text
