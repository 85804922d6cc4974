"""Rich Text Format. Its source is patched first where anydoc would misread it or leave something out."""

import re
from dataclasses import dataclass, field, replace

import anydoc

from portside.convert import errors
from portside.convert.glyphs import shifted
from portside.convert.input import ConvertInput
from portside.convert.office.blocks import BlockWriter, parse, text_of
from portside.convert.office.code_blocks import NOT_CODE, Paragraph, code_blocks, evidence_of
from portside.convert.office.inlines import Code
from portside.convert.office.package import MAX_HELD_BYTES, MIB
from portside.convert.office.visibility import TRANSPARENT, UNKNOWN, WHITE, Paint, hidden_warnings, is_invisible
from portside.document import markdown
from portside.document.model import Document

_TOKEN = re.compile(
    rb"(?P<letter>\\u-?\d+ ?|\\'[0-9a-fA-F]{2}|\\[\\{}~_])|\\(?P<word>[a-z]+|\*)(?P<number>-?\d{1,10})? ?"
    rb"|(?P<text>[^\\{}\r\n]+)|\\?.",
    re.DOTALL,
)
# Groups whose words are not shown as text.
_NOT_TEXT = {b"*", b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"header", b"footer"}
_SHOWN_TEXT = {b"shptxt", b"footnote", b"fldrslt"}
# Groups that are taken out of the source and parsed separately.
_EXTRACTED = {b"title", b"author", b"atnauthor", b"annotation"}
# The control words that are kept track of, and the property that each sets.
_CHARACTER = {word: word for word in (b"v", b"f", b"fs", b"cf", b"highlight", b"chcbpat", b"cb", b"chshdng")}
_CHARACTER |= dict.fromkeys((b"super", b"sub", b"nosupersub"), b"position")
_PARAGRAPH = (b"s", b"cbpat", b"shading", b"intbl", b"ls", b"outlinelevel")
_POSITIONS = {b"super": 1, b"sub": -1, b"nosupersub": 0}
_NEVER_CODE = {
    b"field",
    b"footnote",
    b"pict",
    b"shp",
    b"cell",
    b"row",
    b"listtext",
    b"pntext",
    b"object",
    b"annotation",
}
_WORD = re.compile(rb"\\([a-z]+)(-?\d{1,10})?")
_STYLE = re.compile(rb"\{(?:\\\*)?\\(c?s)(\d{1,9})((?:\\[a-z*]+-?\d* ?|\s)*+)([^{};\\]{1,200});")
_FONT = re.compile(rb"\\f(\d{1,9})((?:\\[a-z]+-?\d* ?|\{\\\*[^{}]*\})*+ ?[^{};\\]{1,100})(?:\{\\\*[^{}]*\})?;")
_COLOURS = re.compile(rb"\\colortbl([^{}]*)")
_PAGE_COLOUR = re.compile(rb"\\background\b.{0,2000}?fillColor\}\s*\{\\sv (\d{1,8})\}", re.DOTALL)
_BEHIND_TEXT = re.compile(rb"\\shpfblwtxt1|fBehindDocument\}\s*\{\\sv 1")
_CREATED = re.compile(rb"\\creatim\s*\\yr([12]\d{3})\s*\\mo(\d\d?)\s*\\dy(\d\d?)")


@dataclass
class _Group:
    """The state within a pair of braces."""

    # Where its opening brace is in the output.
    start: int = 0
    name: str = ""
    is_text: bool = True
    in_shape: bool = False
    # Replaced, never changed, since inner groups share it.
    properties: dict[bytes, int] = field(default_factory=dict)


@dataclass
class _Line:
    """A paragraph that may be code."""

    # Where its letters, tabs and line breaks are in the output.
    places: list[int] = field(default_factory=list)
    fonts: set[str] = field(default_factory=set)
    is_plain: bool = True


def convert_rtf(source: ConvertInput) -> Document:
    if len(source.body) > MAX_HELD_BYTES:
        raise errors.too_large("rtf file", f"it has more than {MAX_HELD_BYTES // MIB} MiB")
    writer = BlockWriter(source)
    patched = _Patched(source.body.removeprefix(b"\xef\xbb\xbf").lstrip(), writer)
    document = writer.write_document(parse(patched.source, "rtf")).with_warnings(*hidden_warnings(patched.hidden))
    created = _CREATED.search(source.body)
    document = document.with_metadata(
        title=patched.extracted.get("title") or None,
        author=patched.extracted.get("author") or None,
        published="{}-{:02}-{:02}".format(*map(int, created.groups())) if created else None,
    )
    if patched.is_complete:
        return document
    return document.with_cut("The text is truncated: the file breaks off before its end.")


class _Patched:
    """The source without hidden text, with raised text spelt out, and with placeholders for comments and code."""

    def __init__(self, body: bytes, writer: BlockWriter) -> None:
        self._writer, self.hidden = writer, 0
        self.extracted: dict[str, str] = {}
        self._code_page = page[0] if (page := re.search(rb"\\ansicpg\d+", body[:200])) else b""
        self._styles = {
            (kind, int(n)): (words, name.decode("latin-1")) for kind, n, words, name in _STYLE.findall(body)
        }
        self._fonts = {int(n): name.decode("latin-1") for n, name in reversed(_FONT.findall(body))}
        entries = (dict(_WORD.findall(each)) for table in _COLOURS.findall(body)[:1] for each in table.split(b";"))
        self._colours: dict[int | None, Paint] = {
            at: [tuple(int(entry.get(name) or 0) for name in (b"red", b"green", b"blue"))]
            for at, entry in enumerate(entries)
            if b"red" in entry
        }
        colour = _PAGE_COLOUR.search(body) if b"\\background" in body else None
        self._page = [tuple(int(colour[1]).to_bytes(4, "little")[:3])] if colour else WHITE
        # There are no positions, so a shape that lies behind any text may be behind all of it.
        self._page = UNKNOWN if _BEHIND_TEXT.search(body) else self._page
        # The shading of each cell of the row, and how many of the cells have ended.
        self._cells: list[Paint] = [TRANSPARENT]
        self._cells_done = 0
        self._output: list[bytes] = []
        self._groups, self._line = [_Group()], _Line()
        self._paragraphs: list[Paragraph] = []
        self._was_hidden = False
        at = 0
        while token := _TOKEN.match(body, at):
            # Raw bytes follow \bin, and may hold braces.
            at = token.end() + (max(int(token["number"] or 0), 0) if token["word"] == b"bin" else 0)
            self._read_token(token, body[token.start() : at])
        self._end_paragraph(self._groups[-1])
        self._replace_code()
        self.source, self.is_complete = b"".join(self._output), len(self._groups) == 1

    def _read_token(self, token: re.Match[bytes], code: bytes) -> None:
        group = self._groups[-1]
        if token["word"]:
            code += self._apply(group, token["word"], int(token["number"] or 1))
        elif group.is_text and (token["text"] or token["letter"]):
            if not (code := self._shown(group, code, is_letter=bool(token["letter"]))):
                return
        elif code == b"{":
            self._groups.append(replace(group, start=len(self._output), name=""))
        elif code == b"}" and len(self._groups) > 1 and self._groups.pop().name:
            self._extract(group)
            return
        elif code in (b"\\\n", b"\\\r"):
            self._end_paragraph(group)
        self._output.append(code)

    def _shown(self, group: _Group, code: bytes, *, is_letter: bool) -> bytes:
        properties = group.properties
        is_hidden = bool(properties.get(b"v")) or (not code.isspace() and self._is_invisible(group))
        self.hidden += is_hidden and not self._was_hidden
        self._was_hidden = is_hidden
        if is_hidden:
            return b""
        self._line.places.append(len(self._output))
        if not code.isspace():
            self._line.fonts.add(self._fonts.get(properties.get(b"f", 0), ""))
        if properties.get(b"position") and not is_letter and code.isascii():
            # The character after a \u letter only stands in for it.
            kept = 1 if re.match(rb"\\u-?\d", self._output[-1]) else 0
            text = shifted(code[kept:].decode(), raised=properties[b"position"] > 0)
            return b"%b{\\uc0 %b}" % (code[:kept], b"".join(b"\\u%d " % ord(char) for char in text))
        return code

    def _is_invisible(self, group: _Group) -> bool:
        own = group.properties
        shadings = (self._colours.get(own.get(word) or None) for word in (b"highlight", b"chcbpat", b"cb", b"cbpat"))
        cell = self._cells[min(self._cells_done, len(self._cells) - 1)] if b"intbl" in own else TRANSPARENT
        background = next(filter(None, shadings), None) or cell or self._page
        is_unknown = group.in_shape or own.get(b"shading") or own.get(b"chshdng")
        paint = self._colours.get(own.get(b"cf"))
        return is_invisible((own.get(b"fs") or 24) / 2, paint, UNKNOWN if is_unknown else background)

    def _apply(self, group: _Group, word: bytes, number: int) -> bytes:
        """Follows a control word, and returns what to add after it."""
        self._line.is_plain &= word not in _NEVER_CODE
        if word in (b"s", b"cs") and (word, number) in self._styles:
            words, name = self._styles[word, number]
            own = {_CHARACTER[w]: _POSITIONS.get(w, int(n or 1)) for w, n in _WORD.findall(words) if w in _CHARACTER}
            group.properties = group.properties | own | {word: number}
            # anydoc knows a heading only by its outline level.
            if heading := re.fullmatch("[Hh]eading ([1-9])", name.strip()):
                self._line.is_plain &= not group.is_text
                return b"\\outlinelevel%d " % (int(heading[1]) - 1)
        elif word in _CHARACTER or word in _PARAGRAPH:
            group.properties = group.properties | {_CHARACTER.get(word, word): _POSITIONS.get(word, number)}
        elif word in (b"plain", b"pard"):
            is_kept = word == b"plain"
            group.properties = {key: value for key, value in group.properties.items() if (key in _PARAGRAPH) == is_kept}
        elif word in _NOT_TEXT or word in _SHOWN_TEXT:
            group.is_text, group.in_shape = word in _SHOWN_TEXT, group.in_shape or word == b"shptxt"
            # anydoc joins a text box to the word before it.
            return b"\\par " if word == b"shptxt" else b""
        elif word in _EXTRACTED:
            group.name = word.decode()
        elif group.is_text:
            self._apply_to_layout(group, word, number)
        return b""

    def _apply_to_layout(self, group: _Group, word: bytes, number: int) -> None:
        match word:
            case b"tab" | b"line":
                self._line.places.append(len(self._output))
            case b"par":
                self._end_paragraph(group)
            case b"trowd":
                self._cells = [TRANSPARENT]
            case b"clcbpat" | b"clshdng" if number:
                self._cells[-1] = self._colours.get(number, TRANSPARENT) if word == b"clcbpat" else UNKNOWN
            case b"cellx":
                self._cells.append(TRANSPARENT)
            case b"cell" | b"row":
                self._cells_done = self._cells_done + 1 if word == b"cell" else 0
                self._end_paragraph(group)

    def _end_paragraph(self, group: _Group) -> None:
        line, self._line = self._line, _Line()
        _, style = self._styles.get((b"s", group.properties.get(b"s", 0)), (b"", ""))
        evidence = evidence_of([style.strip()], line.fonts, is_custom=False)
        if not line.is_plain or not evidence or group.properties.keys() & {b"intbl", b"ls"}:
            self._paragraphs.append(NOT_CODE)
        else:
            # Good enough to see the indentation. The letters are decoded once it is known to be code.
            text = "".join(_spaced(self._output[at]).decode("latin-1") for at in line.places)
            self._paragraphs.append(Paragraph(text.replace("\\~", " "), evidence, line.places))

    def _replace_code(self) -> None:
        for _, lines in code_blocks(self._paragraphs):
            # anydoc drops leading spaces and empty paragraphs, so each line is parsed after a letter.
            content = b"\n".join(b"".join(_spaced(self._output[at]) for at in places) for places in lines)
            blocks = self._parsed(b"x" + content.replace(b"\t", b"    ").replace(b"\n", b"\\par x")).blocks
            text = "\n".join(text_of([block])[1:].replace("\xa0", " ") for block in blocks)
            first, *rest = (at for places in lines for at in places)
            self._output[first] = b"{%b}" % self._writer.placeholders.add(Code(text))
            for at in rest:
                self._output[at] = b""

    def _extract(self, group: _Group) -> None:
        content = b"".join(self._output[group.start :]).partition(group.name.encode())[2]
        del self._output[group.start :]
        self._line.places = [at for at in self._line.places if at < group.start]
        self.extracted[group.name] = markdown.one_line(text_of(self._parsed(content).blocks))
        if group.name == "annotation":
            token = self._writer.comment(self.extracted.pop("atnauthor", ""), self.extracted["annotation"])
            self._output.append(b"{%b}" % token)

    def _parsed(self, content: bytes) -> anydoc.Document:
        return parse(b"{\\rtf1\\ansi%b\\uc1 %b}" % (self._code_page, content), "rtf")


def _spaced(code: bytes) -> bytes:
    return {b"\\tab": b"\t", b"\\line": b"\n"}.get(code.rstrip(), code)
