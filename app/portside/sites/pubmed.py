"""PubMed's abstracts and PMC's open full texts, from E-utilities. Their XML is turned into HTML, and converted."""

import re
from html import escape
from xml.etree.ElementTree import Element

from portside.convert.glyphs import shifted
from portside.document.model import Metadata
from portside.net.response import Response
from portside.sites.client import Client, ReaderError, SiteReader
from portside.sites.sections import Section, joined
from portside.sites.xml import parse_xml

API = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils/efetch.fcgi"
PMC = "https://pmc.ncbi.nlm.nih.gov/articles"
# Without a key, NCBI allows three requests a second.
DELAY_S = 0.34

_PATTERN = re.compile(
    r"(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pubmed)/(?P<pmid>\d+)/?"
    r"|(?:pmc\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pmc)/articles/(?i:PMC)(?P<pmc>\d+)/?"
)
# JATS elements as HTML. Those of tables and lists of text that HTML shares keep their names.
_TAGS = {name: name for name in ("p", "sub", "sup", "i", "b", "table", "thead", "tbody", "tfoot", "tr", "td", "th")}
_TAGS |= {
    "italic": "i",
    "bold": "b",
    "monospace": "code",
    "strike": "s",
    "break": "br",
    "preformat": "pre",
    "code": "pre",
}
_TAGS |= {"list": "ul", "list-item": "li", "def-list": "dl", "term": "dt", "def": "dd", "disp-quote": "blockquote"}
_TAGS |= dict.fromkeys(("sec", "fig", "table-wrap", "caption", "fn", "boxed-text", "disp-formula", "ref"), "div")
_TAGS |= dict.fromkeys(("table-wrap-foot", "supplementary-material", "ack", "app", "ref-list", "notes"), "div")
_SECTIONS = ("sec", "ack", "app", "ref-list", "notes", "glossary")
# Their parts come without spaces or punctuation.
_FIELDS = {"element-citation": ". ", "nlm-citation": ". ", "person-group": ", ", "name": " "}
_NO_BODY = "The publisher does not allow the full text through PMC's API, so this is only the abstract."

# The metadata, the sections, and the number of the full text in PMC if that is not among them.
_Record = tuple[Metadata, list[Section], str]


async def _read(client: Client, url: re.Match[str]) -> Response:
    async def record(database: str, number: str) -> _Record:
        address = f"{API}?db={database}&id={number}&retmode=xml&tool=portside"
        reply = await client.get(address, "text/xml", delay=DELAY_S, is_api=True)
        return await client.call.workers.run(_article if database == "pmc" else _citation, reply.body)

    number = url["pmc"]
    if not number:
        metadata, sections, number = await record("pubmed", url["pmid"])
        if not number or client.target.reading == "start":
            return await client.write(metadata, sections)
    metadata, sections, unread = await record("pmc", number)
    response = await client.write(metadata, sections)
    advice = f' The page may have it: fetch {PMC}/PMC{number}/ with backend "direct".'
    return response.with_warnings(_NO_BODY + advice) if unread else response


def _citation(body: bytes) -> _Record:
    record = parse_xml(body).find("PubmedArticle")
    if record is None or (article := record.find("MedlineCitation/Article")) is None:
        raise ReaderError("The API knows no such article.")
    ids = {each.get("IdType"): each.text or "" for each in record.iterfind("PubmedData/ArticleIdList/ArticleId")}
    names = (_words(each, "ForeName", "LastName", "CollectiveName") for each in article.iterfind("AuthorList/Author"))
    date = _words(
        article, *(f"Journal/JournalIssue/PubDate/{part}" for part in ("Year", "Season", "Month", "Day", "MedlineDate"))
    )
    volume = _words(article, "Journal/JournalIssue/Volume")
    source = joined(
        _words(article, "Journal/Title"), date, volume and f"volume {volume}", _words(article, "Pagination/MedlinePgn")
    )
    kinds = joined(*(each.text for each in article.iterfind("PublicationTypeList/PublicationType")))
    authors, pmc = joined(*names), ids.get("pmc", "")
    facts = [(authors, ""), (source, ""), (kinds, ""), _doi(ids.get("doi")), (pmc and "Full text", f"{PMC}/{pmc}/")]
    for each in record.iterfind("MedlineCitation/CommentsCorrectionsList/CommentsCorrections"):
        if (kind := each.get("RefType", "")) in ("RetractionIn", "ErratumIn", "ExpressionOfConcernIn"):
            facts.append((f"{kind.removesuffix('In')}: {_words(each, 'RefSource')}", ""))
    parts = (
        f"<p>{f'<b>{escape(label)}:</b> ' if (label := part.get('Label')) else ''}{_html(part)}</p>"
        for part in article.iterfind("Abstract/AbstractText")
    )
    abstract = Section("Abstract", "".join(parts) or "PubMed has no abstract of this article.", "html")
    published = _day(article.find("ArticleDate"), "Year", "Month", "Day")
    title = _plain(article.find("ArticleTitle"))
    return Metadata(title, authors, published), [Section(facts=facts), abstract], pmc.removeprefix("PMC")


def _article(body: bytes) -> _Record:
    article = parse_xml(body).find("article")
    if article is None or (meta := article.find("front/article-meta")) is None:
        raise ReaderError("The API knows no such article.")
    people = (each for each in meta.iterfind(".//contrib") if each.get("contrib-type", "author") == "author")
    authors = joined(*(_words(each, ".//given-names", ".//surname") or _words(each, "collab") for each in people))
    published = next(filter(None, (_day(each, "year", "month", "day") for each in meta.iterfind("pub-date"))), None)
    facts = [
        (authors, ""),
        (joined(_words(article, "front//journal-title"), published), ""),
        _doi(meta.findtext("article-id[@pub-id-type='doi']")),
        (_words(meta, "permissions/license//license_ref") or _words(meta, "permissions/license")[:300], ""),
    ]
    abstracts = "".join(
        f"{'<h1>Abstract</h1>' * (each.find('title') is None)}{_html(each, 1)}" for each in meta.iterfind("abstract")
    )
    rest = "".join(_html(part) for name in ("body", "floats-group", "back") for part in article.iterfind(name))
    if abstracts and article.find("body/p") is not None:
        abstracts += "<h1>Text</h1>"
    metadata = Metadata(_plain(meta.find("title-group/article-title")), authors, published)
    return (
        metadata,
        [Section(body=abstracts + rest, kind="html", facts=facts)],
        "unread" * (article.find("body") is None),
    )


def _html(element: Element, depth: int = 0, *, in_math: bool = False) -> str:
    """What an element holds. `depth` is the number of sections around it."""
    children = list(element)
    if element.tag == "alternatives":
        # One formula or table, in several forms.
        children = sorted(children, key=lambda child: child.tag not in ("math", "table"))[:1]
    if element.tag in _FIELDS:
        return _FIELDS[element.tag].join(filter(None, (_element(child, element, depth).strip() for child in children)))
    inner = (_element(child, element, depth, in_math=in_math) + escape(child.tail or "") for child in children)
    return escape(element.text or "") + "".join(inner)


def _element(element: Element, parent: Element, depth: int, *, in_math: bool = False) -> str:
    name, in_math = element.tag, in_math or element.tag == "math"
    inner = _html(element, depth + (name in _SECTIONS), in_math=in_math)
    tag = name if in_math else _TAGS.get(name, "span")
    attrs = {key: value for key, value in element.items() if in_math or key in ("id", "colspan", "rowspan", "href")}
    if name == "title":
        tag = f"h{min(max(depth, 1), 6)}" if parent.tag in (*_SECTIONS, "abstract") else "b"
    elif name == "label":
        return "" if parent.tag in _SECTIONS else f"{inner} "
    elif name == "tex-math":
        tex = re.sub(r"(?s).*\\begin\{document\}|\\end\{document\}.*", "", element.text or "").replace("</", "< /")
        return f'<script type="math/tex">{tex}</script>'
    elif name == "ext-link":
        tag = "a" if attrs.get("href", "").startswith("http") else tag
    elif name == "xref" and inner.isdigit() and element.get("ref-type") == "bibr" and parent.tag == "sup":
        # A raised citation must not read as a power.
        return f"[{inner}]"
    elif element.get("list-type") == "order":
        tag = "ol"
    if tag == "span":
        return f" {inner}" if name in ("pub-id", "given-names") and parent.text is None else inner
    written = "".join(f' {key}="{escape(value)}"' for key, value in attrs.items())
    return "<br>" if tag == "br" else f"<{tag}{written}>{inner}</{tag}>"


def _plain(element: Element | None) -> str:
    """With raised and lowered figures kept apart, as in CO₂."""
    for part in element.iter() if element is not None else ():
        if part.tag in ("sup", "sub") and part.text:
            part.text = shifted(part.text, raised=part.tag == "sup")
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _words(element: Element, *paths: str) -> str:
    return " ".join(filter(None, (_plain(element.find(path)) for path in paths)))


def _day(date: Element | None, *parts: str) -> str | None:
    numbers = [] if date is None else [date.findtext(part, "") for part in parts]
    return "-".join(each.zfill(2) for each in numbers) if numbers and all(map(str.isdigit, numbers)) else None


def _doi(doi: str | None) -> tuple[str, str]:
    return f"DOI {doi}" if doi else "", f"https://doi.org/{doi}"


READER = SiteReader("pubmed", _PATTERN, _read, "https://pubmed.ncbi.nlm.nih.gov/34527728/", has_full_text=True)
