"""A web page as a Document, in three steps: prepare the tree, keep its main content, write it out."""

from dataclasses import dataclass

import turbohtml
from turbohtml import Element

from portside.convert.source import Source
from portside.document import Document


@dataclass
class Page:
    body: Element
    base_url: str
    title: str | None = None
    kinds: frozenset[str] = frozenset()


def convert_html(source: Source) -> Document:
    return finish(prepare(source))


def prepare(source: Source) -> Page:
    tree = turbohtml.parse(source.body, positions=False)
    title = tree.select_one("title")
    body = tree.select_one("body") or Element("body")
    body.remove("script, style, template, noscript, svg, [hidden]")
    return Page(body, tree.base_url(source.url), title.text.strip() if title else None)


def finish(page: Page) -> Document:
    page.body.resolve_links(page.base_url)
    return Document(page.body.to_markdown(), title=page.title)
