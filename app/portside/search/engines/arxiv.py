"""Papers on arXiv. Its API answers with an Atom feed."""

import io
import re
from datetime import UTC, datetime

from portside.api.errors import ProviderError, RateLimitedError
from portside.reading.terms import is_stop_word
from portside.search.engine import Client, Engine
from portside.search.json_replies import API_HEADERS, check_status
from portside.search.model import EngineRequest, EngineResponse, Hit, Params, Query, SearchResults

MAX_AUTHORS = 3
_FIELD = re.compile(r"(?<![^\s(])(?:ti|au|abs|co|jr|cat|rn|id|all):\S")
_PAPER_ID = re.compile(r"\b\d{4}\.\d{4,5}(?:v\d+)?\b")
# They say what kind of page is wanted, and a paper that lacks them would be missed.
_PAGE_TYPE_WORDS = ("arxiv", "paper", "papers", "preprint", "preprints", "pdf")


class Arxiv(Engine):
    default_endpoint = "https://export.arxiv.org"
    options = ("sortBy",)
    takes_site = False
    checks_relevance = False
    # From its terms of use, which count all of a user's machines together.
    spacing_s = 3

    async def search(self, client: Client) -> SearchResults:
        query = client.query
        client.ignore("language")
        ids = ",".join(_PAPER_ID.findall(query.text))
        params: Params = {
            "search_query": None if ids else _expression(query),
            "id_list": ids or None,
            "max_results": query.count,
            "sortBy": client.options.get("sortBy", "relevance"),
        }
        return await client.ask(
            EngineRequest("/api/query", params, {**API_HEADERS, "accept": "application/atom+xml"}), parse
        )


def _expression(query: Query) -> str:
    """Bare words would be joined by OR, so each is asked for. A query in arXiv's own syntax stays as it is."""
    expression = query.text
    if not _FIELD.search(expression):
        terms = re.findall(r'"[^"]+"|\w+(?:[-.]\w+)*', query.topic)
        significant = [term for term in terms if not is_stop_word(term) and term.lower() not in _PAGE_TYPE_WORDS]
        expression = " AND ".join(f"all:{term}" for term in significant or terms)
    if query.since:
        return f"({expression}) AND submittedDate:[{query.since:%Y%m%d%H%M} TO {datetime.now(UTC):%Y%m%d%H%M}]"
    return expression


def parse(page: EngineResponse) -> SearchResults:
    import feedparser

    # It throttles with 406, and we always send the Accept header that it wants.
    if page.status == 406:
        raise RateLimitedError("Rate-limited (HTTP 406). Try again later.")
    feed = feedparser.parse(io.BytesIO(page.body))
    # A failure is a feed of one entry, whatever the status.
    problems = [entry.get("summary", "") for entry in feed.entries if "/api/errors" in entry.get("id", "")]
    check_status(page, " ".join(problems))
    if problems:
        raise ProviderError(f"It refused the search: {problems[0].rstrip('.')}. Check the query.")
    if not feed.get("version", "").startswith("atom") or feed.bozo:
        raise ProviderError("Its reply is not a whole feed of an arxiv search. Check engines.arxiv.endpoint.")
    hits = []
    for entry in feed.entries:
        names = [author.get("name", "") for author in entry.get("authors", ())]
        authors = ", ".join(names[:MAX_AUTHORS]) + (" et al." if names[MAX_AUTHORS:] else "")
        snippet = " · ".join(filter(None, (authors, entry.get("summary"))))
        url = entry.get("id", "").replace("http://arxiv.org/", "https://arxiv.org/")
        hits.append(Hit(url, entry.get("title", ""), snippet, entry.get("published", "")))
    return SearchResults(hits)
