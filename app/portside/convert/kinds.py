"""What a body is. Its leading bytes decide; the content type and the URL's extension settle what they leave open."""

import json
import re
from pathlib import PurePosixPath
from typing import Literal

import filetype

from portside.convert.decoding import decode

Kind = Literal["pdf", "zip", "locked_office", "binary", "html", "feed", "text"]

HEAD_BYTES = 8192
# Compressed data has about one control character in ten; text that has any has a stray few.
MAX_CONTROL_SHARE = 0.02

_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_TEXT_TYPE = re.compile(r"^text/|json|xml|script|yaml|toml|x-sh$|sql")
_DOCUMENT_TYPE = re.compile(r"/pdf$|epub|openxmlformats-officedocument|opendocument\.(?:text|presentation|spreadsheet)")
_DOCUMENT_EXTENSIONS = {"pdf", "docx", "pptx", "xlsx", "odt", "odp", "ods", "epub"}
_HTML_TYPES = {"text/html", "application/xhtml+xml"}
_HTML_EXTENSIONS = {"html", "htm", "xhtml", "shtml"}
# Files that may well begin with a tag and are still not pages.
_MARKUP_EXTENSIONS = {"md", "markdown", "mdx", "txt", "rst", "vue", "svelte", "jsx", "tsx", "xml"}
_PAGE_ROOTS = {"html", "head", "body", "meta", "title", "link", "script", "style", "iframe", "main", "article"}
_PAGE_ROOTS |= {"h1", "h2", "div", "p", "a", "b", "br", "font", "table", "center", "section", "header", "nav", "ul"}
_FEED_ROOTS = {"rss", "feed", "rdf"}
ROOT = re.compile(
    r"(?:\s|<\?.*?>|<!--.*?-->|<!doctype[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?([\w.-]+)[\s/>]",
    re.IGNORECASE | re.DOTALL,
)
_OLE_SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")


def kind_of(body: bytes, content_type: str, url: str = "") -> Kind:
    if pdf_start(body) is not None:
        return "pdf"
    if body.startswith(b"PK\x03\x04"):
        return "zip"
    if body.startswith(_OLE_SIGNATURE):
        # Office keeps a password-protected docx, pptx or xlsx in this older container, as a stream of this name.
        return "locked_office" if "EncryptedPackage".encode("utf-16-le") in body else "binary"
    declared = media_type(content_type)
    head = decode(body[:HEAD_BYTES], content_type)
    root = match[1].lower() if (match := ROOT.match(head)) else ""
    if not root and _is_binary(body, head, declared):
        return "binary"
    if root in _FEED_ROOTS:
        return "feed"
    if declared in _HTML_TYPES:
        return "text" if _is_json(head, body, content_type) else "html"
    if _TEXT_TYPE.search(declared):
        return "html" if root == "html" and declared.endswith("xml") else "text"
    suffix = extension(url)
    looks_like_page = root in _PAGE_ROOTS or head.lstrip().lower().startswith("<!doctype html")
    return "html" if suffix in _HTML_EXTENSIONS or (looks_like_page and suffix not in _MARKUP_EXTENSIONS) else "text"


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


def _is_binary(body: bytes, head: str, declared: str) -> bool:
    controls = len(_CONTROL.findall(head))
    if controls > 1 + MAX_CONTROL_SHARE * len(head):
        return True
    # A signature alone is not enough: some are as short as "BM" or "MZ", which can begin a sentence.
    signature = filetype.guess_mime(body[:HEAD_BYTES]) if body else None
    return signature is not None and (controls > 0 or (signature == declared and not _TEXT_TYPE.search(declared)))


def _is_json(head: str, body: bytes, content_type: str) -> bool:
    """Many scripts answer with JSON under their server's default type, text/html."""
    if not head.lstrip().startswith(("{", "[")):
        return False
    try:
        json.loads(decode(body, content_type))
    except (ValueError, RecursionError):
        return False
    return True
