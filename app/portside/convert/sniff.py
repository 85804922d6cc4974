"""Detect a body's format. Its leading bytes decide, then the content type and the URL's extension."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal

import filetype

FormatName = Literal["pdf", "image", "zip", "ole", "rtf", "binary", "feed", "html", "notebook", "text"]
# These can also be given as they are.
TEXT_FORMATS = ("rtf", "feed", "html", "notebook", "text")

HEAD_BYTES = 8192
# Compressed data has about one control character in ten; text that has any has a stray few.
MAX_CONTROL_SHARE = 0.02

# By Pillow's names. Its other decoders are never reached.
_IMAGE_SIGNATURES = {
    "PNG": rb"\x89PNG\r\n",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "AVIF": rb"....ftypavi[fs]",
    "BMP": rb"BM....\0\0\0\0",
}
# The formats in which text is recognised.
_SCAN_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP")
_OLE_SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")
_RTF_SIGNATURE = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,20}\{\\rtf")
_NOTEBOOK = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor|worksheets)"\s*:')
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_TEXT_TYPE = re.compile(r"^text/|json|xml|script|yaml|toml|x-sh$|sql")
_DOCUMENT_TYPE = re.compile(
    r"/pdf$|epub|msword|ms-excel$|ms-powerpoint$|openxmlformats-officedocument"
    r"|opendocument\.(?:text|presentation|spreadsheet)"
)
_DOCUMENT_EXTENSIONS = {"pdf", "doc", "docx", "ppt", "pptx", "xls", "xlsx", "odt", "odp", "ods", "epub"}
_HTML_TYPES = {"text/html", "application/xhtml+xml"}
_HTML_EXTENSIONS = {"html", "htm", "xhtml", "shtml"}
# Files that may well begin with a tag and are still not pages.
_MARKUP_EXTENSIONS = {"md", "markdown", "mdx", "txt", "rst", "vue", "svelte", "jsx", "tsx", "xml"}
_PAGE_ROOTS = {"html", "head", "body", "meta", "title", "link", "script", "style", "iframe", "main", "article"}
_PAGE_ROOTS |= {"h1", "h2", "div", "p", "a", "b", "br", "font", "table", "center", "section", "header", "nav", "ul"}
ROOT = re.compile(
    r"(?:\s|<\?.*?>|<!--.*?-->|<!doctype[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?([\w.-]+)[\s/>]",
    re.IGNORECASE | re.DOTALL,
)


@dataclass
class Sniffer:
    body: bytes
    content_type: str = ""
    url: str = ""

    @property
    def format(self) -> FormatName:
        if by_signature := document_format(self.body):
            return by_signature
        if self.is_binary:
            return "binary"
        if self._is_notebook():
            return "notebook"
        return "feed" if self.root in ("rss", "feed", "rdf") else "html" if self.is_page else "text"

    @cached_property
    def head(self) -> str:
        return self._decoded(self.body[:HEAD_BYTES])

    @cached_property
    def root(self) -> str:
        """The first tag's name, if the body begins as markup."""
        return match[1].lower() if (match := ROOT.match(self.head)) else ""

    @property
    def is_binary(self) -> bool:
        if self.root or not self.body:
            return False
        controls, declared = len(_CONTROL.findall(self.head)), media_type(self.content_type)
        if controls > 1 + MAX_CONTROL_SHARE * len(self.head):
            return True
        # A signature alone is not enough: some are as short as "BM" or "MZ", which can begin a sentence.
        signature = filetype.guess_mime(self.body[:HEAD_BYTES])
        return signature is not None and (controls > 0 or (signature == declared and not _TEXT_TYPE.search(declared)))

    @property
    def is_page(self) -> bool:
        declared, suffix = media_type(self.content_type), extension(self.url)
        if declared in _HTML_TYPES:
            # Many scripts answer with JSON under their server's default type, text/html.
            return not self._is_json()
        if _TEXT_TYPE.search(declared):
            return self.root == "html" and declared.endswith("xml")
        looks_like_page = self.root in _PAGE_ROOTS or self.head.lstrip().lower().startswith("<!doctype html")
        return suffix in _HTML_EXTENSIONS or (looks_like_page and suffix not in _MARKUP_EXTENSIONS)

    def _is_notebook(self) -> bool:
        """By its fields, since servers give it any type and a link need not end in its extension."""
        if not self.head.lstrip().startswith("{"):
            return False
        is_named = extension(self.url) == "ipynb" or "ipynb" in self.content_type
        edges = self.head + self.body[-HEAD_BYTES:].decode(errors="replace")
        return (is_named and '"cell_type"' in self.head) or bool(_NOTEBOOK.match(self.head) and '"nbformat":' in edges)

    def _is_json(self) -> bool:
        if not self.head.lstrip().startswith(("{", "[")):
            return False
        try:
            json.loads(self._decoded(self.body))
        except (ValueError, RecursionError):
            return False
        return True

    def _decoded(self, body: bytes) -> str:
        from portside.convert.decoding import decode

        return decode(body, self.content_type)


def document_format(body: bytes) -> FormatName | None:
    """The formats that a signature gives away. They may take seconds to convert, and the event loop can ask."""
    if pdf_start(body) is not None:
        return "pdf"
    if image_format(body) in _SCAN_FORMATS:
        return "image"
    if body.startswith(b"PK\x03\x04"):
        return "zip"
    return "ole" if body.startswith(_OLE_SIGNATURE) else "rtf" if _RTF_SIGNATURE.match(body) else None


def image_format(body: bytes) -> str | None:
    return next((name for name, magic in _IMAGE_SIGNATURES.items() if re.match(magic, body, re.DOTALL)), None)


def pdf_start(body: bytes) -> int | None:
    """Where the PDF header is. Readers allow stray bytes before it, but a text that only mentions it is no PDF."""
    at = body.find(b"%PDF-", 0, 1024)
    if at >= 0 and (not body[:at].strip(b"\xef\xbb\xbf \t\r\n") or body.rstrip(b"\0 \t\r\n").endswith(b"%%EOF")):
        return at
    return None


def binary_type(body: bytes, content_type: str) -> str:
    """The best name we have for a binary."""
    declared = media_type(content_type)
    believable = declared and not declared.startswith("text/")
    return filetype.guess_mime(body[:HEAD_BYTES]) or (declared if believable else "application/octet-stream")


def names_a_document(found_type: str, url: str) -> bool:
    """Whether a body that is not readable was meant to be one of our formats, and so is damaged rather than foreign."""
    is_generic = found_type in ("application/octet-stream", "application/zip")
    return bool(_DOCUMENT_TYPE.search(found_type)) or (is_generic and extension(url) in _DOCUMENT_EXTENSIONS)


def media_type(content_type: str) -> str:
    return re.split("[;,]", content_type)[0].strip().lower()


def extension(url: str) -> str:
    return PurePosixPath(re.split("[?#]", url)[0]).suffix[1:].lower()
