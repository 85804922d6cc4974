"""sitemap: which well-known site to go to, from an offline directory."""

from collections.abc import Sequence

from pydantic import Field

from portside.api.entries import Portal, PortalSearch, SitemapEntry
from portside.call.arguments import Args
from portside.call.call import Call
from portside.call.tool import ToolSpec

ENGINE = "web_sitemap"


class SitemapArgs(Args):
    query: str = Field("", max_length=500, description="A topic; with domain, what to search for there")
    domain: str = Field("", max_length=300, description="One portal")
    category: str = Field("", max_length=100, description="Such as docs, academic, news, qna")
    min_priority: int = Field(1, ge=1, le=10, description="1 to 10, the best")
    limit: int = Field(10, ge=1, le=20, description="Most portals")
    digest: bool = Field(False, description="Group by category")


async def run(args: SitemapArgs, call: Call) -> SitemapEntry:
    from portside.portals import directory

    entry, query = SitemapEntry(engine=ENGINE), args.query.strip()
    if args.domain.strip():
        listing = directory.by_domain(args.domain)
        found, domain = [listing.portal], listing.portal.domain
        if query and (url := listing.search_url(query)):
            entry.resolved = [PortalSearch(domain=domain, query=query, url=url)]
        elif query:
            entry.warnings.append(f'The directory has no search URL for {domain}. Use search with site "{domain}".')
    else:
        found = directory.find(query, args.category, args.min_priority)
    entry.entries = found[: args.limit]
    entry.summary = (
        f"{len(entry.entries)} of {len(found)} matching portals"
        if found
        else "No portal matches. Try a broader topic or a category, or use search."
    )
    if args.digest:
        entry.digest = _digest(entry.entries)
    return entry


def render(entry: SitemapEntry) -> str:
    listed = entry.digest or "\n".join(_line(portal, portal.category) for portal in entry.entries)
    return "\n".join((listed or entry.summary, *(f"Search URL: {each.url}" for each in entry.resolved)))


def _digest(portals: Sequence[Portal]) -> str:
    groups: dict[str, list[str]] = {}
    for portal in portals:
        groups.setdefault(portal.category, [f"## {portal.category}"]).append(_line(portal))
    return "\n\n".join("\n".join(lines) for lines in groups.values())


def _line(portal: Portal, *facts: str) -> str:
    notes = ", ".join((*facts, f"priority {portal.priority}", *(["has a search URL"] if portal.has_search_url else [])))
    return f"- {portal.domain}: {portal.description} ({notes})"


TOOL = ToolSpec(
    name="sitemap",
    description=(
        "Find well-known sites for a topic, in an offline directory of portals. With domain and query, it gives that "
        "site's search URL. It does not list a site's pages: use crawl with map for that."
    ),
    args=SitemapArgs,
    entry=SitemapEntry,
    run=run,
    render=render,
    blank=lambda args: SitemapEntry(engine=ENGINE),
    positional="query",
    rank=70,
    aliases=("web_sitemap",),
    safe_to_repeat=True,
)
