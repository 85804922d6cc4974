"""What a page says about itself, in JSON-LD, meta tags and microdata."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import Any

import turbohtml

from portside.api.lenient import well_formed
from portside.convert.html.dom import attr, words
from portside.document.model import Metadata

MAX_FIELD_CHARS = 300
MAX_NAME_CHARS = 80

TITLE_SEPARATOR = re.compile(r" [-|–—·»:•]+ ")
_WORK = re.compile(r"article|posting|report|recipe|review|question|howto")
_AUTHOR_TAGS = ("author", "article:author", "citation_author", "dc.creator", "dcterms.creator", "parsely-author", "byl")
_DATE_TAGS = (
    *("article:published_time", "og:published_time", "datepublished", "citation_publication_date", "citation_date"),
    *("dc.date.issued", "dcterms.issued", "dc.date", "dcterms.date", "dcterms.created", "parsely-pub-date"),
    *("pubdate", "publishdate", "publish-date", "publish_date", "sailthru.date", "date"),
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DATE_FORMS = (
    re.compile(r"(?<!\d)(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)"),
    re.compile(r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"),
    re.compile(rf"{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})"),
    re.compile(rf"(?P<day>\d\d?)(?:st|nd|rd|th)? {_MONTH},? (?P<year>\d{{4}})"),
)


def read_metadata(tree: turbohtml.Document) -> tuple[Metadata, set[str]]:
    """And what the page declares itself to be: og:type and every JSON-LD @type, in lower case."""
    tags: dict[str, list[str]] = {}
    for meta in tree.select("meta[content]"):
        if content := _line(attr(meta, "content")):
            key = attr(meta, "property") or attr(meta, "name") or attr(meta, "itemprop")
            tags.setdefault(key.lower(), []).append(content)
    nodes = list(_json_ld_nodes(tree.json_ld()))
    works = [node for node in nodes if _WORK.search(" ".join(_types(node)))]
    works += [node for node in nodes if "webpage" in _types(node)]
    kinds = {kind for node in nodes for kind in _types(node)} | {kind.lower() for kind in tags.get("og:type", ())}
    author, published = _first(_authors(tree, tags, works, nodes)), _first(map(_iso_date, _dates(tree, tags, works)))
    return Metadata(_title(tree, tags, works), author, published), kinds


def _line(value: object) -> str:
    if not isinstance(value, str):
        return ""
    text = " ".join(turbohtml.unescape(value[: 4 * MAX_FIELD_CHARS]).replace("\0", "").split())
    return well_formed(text[:MAX_FIELD_CHARS])


def _first(values: Iterable[str]) -> str | None:
    return next(filter(None, values), None)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _types(node: dict[str, Any]) -> list[str]:
    return [kind.lower() for kind in _listed(node.get("@type")) if isinstance(kind, str)]


def _json_ld_nodes(blocks: list[Any]) -> Iterator[dict[str, Any]]:
    for block in blocks:
        for node in _listed(block):
            if isinstance(node, dict):
                inner = (*_listed(node.get("@graph")), node.get("mainEntity"))
                yield from (found for found in (node, *inner) if isinstance(found, dict))


def _title(tree: turbohtml.Document, tags: dict[str, list[str]], works: list[dict[str, Any]]) -> str | None:
    site = tags.get("og:site_name", [""])[0]
    shown = [_line(found.text) for selector in ("title:not(svg *)", "h1") if (found := tree.select_one(selector))]
    # In "Page - Project - Site", a middle part is no title of this page, whatever `og:title` says.
    sections = TITLE_SEPARATOR.split(shown[0])[1:-1] if shown else []
    declared = [title for title in tags.get("og:title", ()) if title not in sections or title in shown]
    titles = [*declared, *(_line(work.get("headline")) for work in works), *shown]
    title = _first(title for title in titles if title != site) or _first(titles)
    if title and site and title.endswith(site) and (separator := re.search(r" [-|–—·»:•]+ $", title[: -len(site)])):
        return title[: separator.start()]
    return title


def _authors(
    tree: turbohtml.Document, tags: dict[str, list[str]], works: list[dict[str, Any]], nodes: list[dict[str, Any]]
) -> Iterator[str]:
    named = {_line(node.get("@id")): node.get("name") for node in nodes if "@id" in node}
    for work in works:
        yield _byline(
            person.get("name") or named.get(_line(person.get("@id"))) if isinstance(person, dict) else person
            for person in _listed(work.get("author"))
        )
    for key in _AUTHOR_TAGS:
        yield _byline(tags.get(key, ()))
    if marked := tree.select_one("[itemprop~=author], a[rel~=author]"):
        name = marked.select_one("[itemprop~=name]") or marked
        if len(text := attr(name, "content") or words(name)) < MAX_NAME_CHARS:
            yield _byline([text])


def _byline(people: Iterable[object]) -> str:
    found = (re.sub(r"(?i)^by:? ", "", _line(person)) for person in people)
    return ", ".join(dict.fromkeys(name for name in found if name and "//" not in name))[:MAX_FIELD_CHARS]


def _dates(tree: turbohtml.Document, tags: dict[str, list[str]], works: list[dict[str, Any]]) -> Iterator[str]:
    yield from (_line(work.get("datePublished") or work.get("dateCreated")) for work in works)
    yield from (value for key in _DATE_TAGS for value in tags.get(key, ()))
    for selector in (
        "[itemprop~=datePublished], time[pubdate], time.published, time.dt-published",
        "time[datetime]:not([class*=updated], [class*=modified], [itemprop=dateModified], aside *, nav *, footer *)",
    ):
        if found := tree.select_one(selector):
            yield _line(attr(found, "datetime") or attr(found, "content") or found.text)


def _iso_date(text: str) -> str:
    for form in _DATE_FORMS:
        if found := form.search(text.lower()):
            month = _MONTHS.index(found["month"]) + 1 if found["month"] in _MONTHS else int(found["month"])
            with suppress(ValueError):
                # Year 1 and the Unix epoch are what a missing date looks like.
                if (day := date(int(found["year"]), month, int(found["day"]))).year > 1000 and day != date(1970, 1, 1):
                    return day.isoformat()
    return ""
