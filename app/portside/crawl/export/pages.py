"""A saved page: its front matter, and its links to other saved pages."""

import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

from portside.crawl.crawler import title_of
from portside.crawl.dupefilter import canonicalize
from portside.crawl.scope import Plan
from portside.document.edit import splice
from portside.document.model import Document, Metadata, Notices
from portside.document.parse import parse
from portside.urls import fingerprint

# JSON leaves these as they are, and YAML refuses them or takes them for line breaks.
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def front_matter_start(url: str) -> str:
    return f"---\nurl: {_quoted(url)}\n"


def with_front_matter(document: Document) -> Document:
    title = title_of(document)
    cut = f"truncated: {_quoted(document.notices.cut)}\n" if document.notices.cut else ""
    text = f"{front_matter_start(document.metadata.url)}title: {_quoted(title)}\n{cut}---\n\n{document.text.rstrip()}\n"
    return Document(text, metadata=Metadata(title), notices=Notices(cut=document.notices.cut))


def write_atomically(path: Path, text: str) -> None:
    """A kill leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.part")
    part.unlink(missing_ok=True)
    part.write_bytes(text.encode(errors="replace"))
    part.replace(path)


def link_files(folder: Path, pages: Sequence[tuple[str, str]], files: Mapping[str, str], plan: Plan) -> None:
    """Makes the links of these pages, each a URL and a file, relative. `files` is by fingerprint. Runs in a worker."""
    for url, name in pages:
        text = (folder / name).read_bytes().decode(errors="replace")
        if (linked := _linked(text, url, name, files, plan)) != text:
            write_atomically(folder / name, linked)


def _linked(text: str, url: str, name: str, files: Mapping[str, str], plan: Plan) -> str:
    @cache
    def path_to(address: str) -> str | None:
        target = canonicalize(address, url)
        file = target and files.get(fingerprint(plan.on_site(target) or target))
        return file and quote(posixpath.relpath(f"/{file}", f"/{posixpath.dirname(name)}"), safe="/+=,@")

    edits = []
    for link in parse(text).spans_of("link"):
        address, mark, fragment = str(link.value).partition("#")
        if address.startswith("http") and (path := path_to(address)):
            edits += [(link.start, link.start + 1, "["), (link.label_end, link.end, f"]({path}{mark}{fragment})")]
    return splice(Document(text), edits).text


def _quoted(text: str) -> str:
    return _NOT_YAML.sub(" ", json.dumps(text, ensure_ascii=False))
