"""Rich Text Format. Its source is patched first where anydoc would misread it or leave something out."""

import re
from dataclasses import dataclass, replace

from portside.convert import errors
from portside.convert.glyphs import shifted
from portside.convert.input import ConvertInput
from portside.convert.office.blocks import BlockWriter, parse, text_of
from portside.convert.office.docx import hidden_warnings
from portside.convert.office.package import MAX_HELD_BYTES, MIB
from portside.document import markdown
from portside.document.model import Document

_TOKEN = re.compile(
    rb"(?P<letter>\\u-?\d+ ?|\\'[0-9a-fA-F]{2}|\\[\\{}~_])|\\(?P<word>[a-z]+|\*)(?P<number>-?\d{1,10})? ?"
    rb"|(?P<text>[^\\{}\r\n]+)|\\?.",
    re.DOTALL,
)
# Groups whose words are not shown as text.
_NOT_TEXT = {b"*", b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict"}
_SHOWN_TEXT = {b"shptxt", b"footnote", b"fldrslt"}
_POSITIONS = {b"super": True, b"sub": False, b"nosupersub": None}
# Groups that are taken out of the source and parsed separately.
_EXTRACTED = {b"title", b"author", b"atnauthor", b"annotation"}
_HEADING_STYLE = re.compile(rb"\{(\\s\d+)[^{};]{0,2000}? [Hh]eading ([1-9]);")
_CREATED = re.compile(rb"\\creatim\s*\\yr([12]\d{3})\s*\\mo(\d\d?)\s*\\dy(\d\d?)")


@dataclass
class _Group:
    """The formatting state within a pair of braces."""

    # Where its opening brace is in the output.
    start: int = 0
    name: str = ""
    is_text: bool = True
    is_hidden: bool = False
    is_raised: bool | None = None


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
    """The source without hidden text, with raised and lowered text spelt out, and with a token for each comment."""

    def __init__(self, body: bytes, writer: BlockWriter) -> None:
        self._writer, self.hidden = writer, 0
        self.extracted: dict[str, str] = {}
        self._code_page = page[0] if (page := re.search(rb"\\ansicpg\d+", body[:200])) else b""
        self._output: list[bytes] = []
        self._groups = [_Group()]
        self._was_hidden = False
        # anydoc knows a heading only by its outline level, and joins a text box to the word before it.
        self._additions = {style: b"\\outlinelevel%d " % (int(n) - 1) for style, n in _HEADING_STYLE.findall(body)}
        self._additions[b"\\shptxt"] = b"\\par "
        at = 0
        while token := _TOKEN.match(body, at):
            # Raw bytes follow \bin, and may hold braces.
            at = token.end() + (max(int(token["number"] or 0), 0) if token["word"] == b"bin" else 0)
            self._read_token(token, body[token.start() : at])
        self.source, self.is_complete = b"".join(self._output), len(self._groups) == 1

    def _read_token(self, token: re.Match[bytes], code: bytes) -> None:
        group = self._groups[-1]
        if token["word"]:
            self._apply_control_word(group, token["word"], token["number"])
            code += self._additions.get(token[0].rstrip(), b"")
        elif group.is_text and (token["text"] or token["letter"]):
            self.hidden += group.is_hidden and not self._was_hidden
            self._was_hidden = group.is_hidden
            if group.is_hidden:
                return
            if group.is_raised is not None and token["text"] and code.isascii():
                # The character after a \u letter only stands in for it.
                kept = 1 if re.match(rb"\\u-?\d", self._output[-1]) else 0
                text = shifted(code[kept:].decode(), raised=group.is_raised)
                code = b"%b{\\uc0 %b}" % (code[:kept], b"".join(b"\\u%d " % ord(char) for char in text))
        elif code == b"{":
            self._groups.append(replace(group, start=len(self._output), name=""))
        elif code == b"}" and len(self._groups) > 1 and self._groups.pop().name:
            self._extract(group)
            return
        self._output.append(code)

    def _apply_control_word(self, group: _Group, word: bytes, number: bytes | None) -> None:
        if word == b"v":
            group.is_hidden = number != b"0"
        elif word == b"plain":
            group.is_hidden, group.is_raised = False, None
        elif word in _POSITIONS:
            group.is_raised = _POSITIONS[word]
        elif word in _NOT_TEXT or word in _SHOWN_TEXT:
            group.is_text = word in _SHOWN_TEXT
        elif word in _EXTRACTED:
            group.name = word.decode()

    def _extract(self, group: _Group) -> None:
        content = b"".join(self._output[group.start :]).partition(group.name.encode())[2]
        del self._output[group.start :]
        text = text_of(parse(b"{\\rtf1\\ansi%b\\uc1%b}" % (self._code_page, content), "rtf").blocks)
        self.extracted[group.name] = markdown.one_line(text)
        if group.name == "annotation":
            token = self._writer.comment(self.extracted.pop("atnauthor", ""), self.extracted["annotation"])
            self._output.append(b"{%b}" % token)
