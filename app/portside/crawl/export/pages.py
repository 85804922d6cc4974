"""A saved page: its front matter, and its links to other saved pages."""

import json
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

from portside.crawl.dupefilter import absolute
from portside.crawl.links import LINK
from portside.crawl.scope import Plan
from portside.crawl.sections import title_of
from portside.document.model import Document
from portside.reading.blocks import Kind, scan_blocks
from portside.urls import fingerprint

# JSON leaves these as they are, and YAML refuses them or takes them for line breaks.
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_CODE_OR_LINK = re.compile(rf"(?P<ticks>(?<!`)`{{1,9}}+)[^\n]{{1,2000}}?(?P=ticks)|{LINK.pattern}")


def opening_of(url: str) -> str:
    return f"---\nurl: {_quoted(url)}\n"


def with_front_matter(document: Document) -> Document:
    title = title_of(document)
    cut = f"truncated: {_quoted(document.notices.cut)}\n" if document.notices.cut else ""
    text = f"{opening_of(document.final_url)}title: {_quoted(title)}\n{cut}---\n\n{document.text.rstrip()}\n"
    return Document(text).with_metadata(title=title).with_notices(cut=document.notices.cut)


def write_whole(path: Path, text: str) -> None:
    """A kill leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.part")
    part.unlink(missing_ok=True)
    part.write_bytes(text.encode(errors="replace"))
    part.replace(path)


def link_files(folder: Path, pages: Sequence[tuple[str, str]], files: Mapping[str, str], plan: Plan) -> None:
    """Makes the links of these pages, each a URL and a file, relative. `files` is by identity. Runs in a worker."""
    for url, name in pages:
        text = (folder / name).read_bytes().decode(errors="replace")
        if (linked := _linked(text, url, name, files, plan)) != text:
            write_whole(folder / name, linked)


def _linked(text: str, url: str, name: str, files: Mapping[str, str], plan: Plan) -> str:
    @cache
    def path_to(address: str) -> str | None:
        target = absolute(address, url)
        file = target and files.get(fingerprint(plan.on_site(target) or target))
        return file and quote(posixpath.relpath(f"/{file}", f"/{posixpath.dirname(name)}"), safe="/+=,@")

    def relative(link: re.Match[str]) -> str:
        address, mark, fragment = (link["address"] or link["bare"] or "").partition("#")
        if not (address.startswith("http") and (path := path_to(address))):
            return link[0]
        return f"[{link['label'] or address}]({path}{mark}{fragment})"

    return in_prose(text, relative)


def in_prose(text: str, replacement: Callable[[re.Match[str]], str]) -> str:
    pieces, end = [], 0
    for block in scan_blocks(text):
        source = text[block.start : block.end]
        # What is only indented is mostly a paragraph deep in a list.
        if block.kind is not Kind.CODE or not re.match(r"---|.*(?:```|~~~)", source):
            pieces += [text[end : block.start], _CODE_OR_LINK.sub(replacement, source)]
            end = block.end
    return "".join(pieces) + text[end:]


def _quoted(text: str) -> str:
    return _NOT_YAML.sub(" ", json.dumps(text, ensure_ascii=False))
