"""arXiv: the abstract from the API, or the paper itself, as HTML where there is one."""

import re
from contextlib import suppress

from portside.document.model import Metadata
from portside.net.response import Response
from portside.sites.client import Client, NotApplicable, ReaderError, SiteReader
from portside.sites.sections import Section, joined
from portside.sites.xml import parse_xml

API = "https://export.arxiv.org/api/query"
# arXiv asks for this much between requests to its API.
DELAY_S = 3

_PATTERN = re.compile(
    r"(?:export\.)?arxiv\.org/(?P<form>abs|pdf)/(?:(?P<archive>[a-z-]+)(?:\.[A-Za-z-]+)?/(?P<old>\d{7})|(?P<new>\d{4}\.\d{4,5}))"
    r"(?P<version>v\d+)?(?:\.pdf)?/?"
)


async def _read(client: Client, url: re.Match[str]) -> Response:
    paper = (url["new"] or f"{url['archive']}/{url['old']}") + (url["version"] or "")
    reading, notice = client.target.reading, "This is the paper itself, from {}."
    if reading == "search" and not client.target.url.fragment.startswith("page="):
        with suppress(ReaderError):
            page = await client.get(f"https://arxiv.org/html/{paper}", "text/html")
            # Where the conversion failed, the page only says so.
            if b"ltx_" in page.body or b"No HTML for" not in page.body:
                return page.with_warnings(notice.format(page.url))
    if url["form"] == "pdf":
        raise NotApplicable
    if reading != "start":
        file = await client.get(f"https://arxiv.org/pdf/{paper}", "application/pdf")
        return file.with_warnings(notice.format(file.url))
    feed = await client.get(f"{API}?id_list={paper}", "application/atom+xml", delay=DELAY_S, is_api=True)
    return await client.write(*await client.call.workers.run(_abstract, feed.body))


def _abstract(feed: bytes) -> tuple[Metadata, list[Section]]:
    entry = parse_xml(feed).find("entry")
    if entry is None or "/abs/" not in entry.findtext("id", ""):
        raise ReaderError("The API knows no such paper.")
    paper = entry.findtext("id", "").partition("/abs/")[2]
    authors = joined(*(name.text for name in entry.iterfind("author/name")))
    published, updated = (entry.findtext(name, "")[:10] for name in ("published", "updated"))
    doi = entry.findtext("doi", "")
    lines = (
        authors,
        joined(f"arXiv:{paper}", f"submitted {published}", updated != published and f"revised {updated}"),
        joined(*(category.get("term") for category in entry.iterfind("category"))),
        entry.findtext("comment", ""),
        entry.findtext("journal_ref", ""),
    )
    links = [("PDF", f"https://arxiv.org/pdf/{paper}"), ("HTML, if there is one", f"https://arxiv.org/html/{paper}")]
    facts = [*((line, "") for line in lines), *links, (doi and f"DOI {doi}", f"https://doi.org/{doi}")]
    # A line that is indented starts a paragraph.
    paragraphs = (" ".join(each.split()) for each in re.split(r"\n\s+", entry.findtext("summary", "").strip()))
    sections = [Section(facts=facts), Section("Abstract", "\n\n".join(paragraphs), "text")]
    return Metadata(entry.findtext("title"), authors, published), sections


READER = SiteReader("arxiv", _PATTERN, _read, "https://arxiv.org/abs/1605.08386", has_full_text=True)
