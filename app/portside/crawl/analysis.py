"""A page's links and query terms. This runs in a worker."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import unquote

from portside.crawl.dupefilter import canonicalize
from portside.crawl.frontier import FrontierEntry
from portside.crawl.links import Outlink, lines_of, outlinks
from portside.crawl.scope import Plan, SkipReason, is_action
from portside.crawl.scoring import QueryTerms, TermStats, term_stats
from portside.document.model import Document

_MAX_LABEL_CHARS = 120


@dataclass
class PageAnalysis:
    entries: list[FrontierEntry] = field(default_factory=list)
    # The first link that was skipped for each reason.
    skipped: dict[SkipReason, str] = field(default_factory=dict)
    # The fingerprints of the links whose anchor text names an action.
    actions: set[str] = field(default_factory=set)
    stats: TermStats = field(default_factory=TermStats)


def analyze_page(document: Document, plan: Plan) -> PageAnalysis:
    lines, metadata = list(lines_of(document)), document.metadata
    if plan.follow == "next":
        links: Iterable[Outlink] = [Outlink(metadata.next_url, "")] if metadata.next_url else []
    else:
        links = outlinks(document, lines)
    terms = plan.query_terms()
    analysis = analyze_links(links, metadata.base_url or document.metadata.url, plan, terms)
    if metadata.nofollow:
        analysis = PageAnalysis(skipped={SkipReason.NOFOLLOW: analysis.entries[0].url} if analysis.entries else {})
    if terms:
        analysis.stats = term_stats(metadata.title or "", lines, terms)
    return analysis


def analyze_links(links: Iterable[Outlink], base_url: str, plan: Plan, terms: QueryTerms | None) -> PageAnalysis:
    analysis = PageAnalysis()
    entries: dict[str, FrontierEntry] = {}

    @cache
    def entry_for(address: str) -> FrontierEntry | None:
        if not (url := canonicalize(address, base_url)):
            return None
        url = plan.on_site(url) or url
        if reason := plan.reason_to_skip(url):
            analysis.skipped.setdefault(reason, url)
            return None
        mask = terms.mask(plan.name_of(url)) if terms else 0
        entry = FrontierEntry(url, url_mask=mask, anchor_mask=mask)
        return entries.setdefault(entry.key, entry)

    for address, label, context_text in links:
        page, _, fragment = address.partition("#")
        if not (page and (entry := entry_for(page))):
            continue
        # A link into a page names a part of it, such as a function `remove`.
        if not fragment and is_action(entry.url, label):
            analysis.skipped.setdefault(SkipReason.ACTION, entry.url)
            analysis.actions.add(entry.key)
        if not entry.label and not fragment:
            entry.label = label[:_MAX_LABEL_CHARS]
        if terms:
            in_label = terms.mask(f"{label} {unquote(fragment)}")
            entry.anchor_mask |= in_label
            if context := in_label | terms.mask(context_text):
                entry.contexts.add(context)
    analysis.entries = [entry for key, entry in entries.items() if key not in analysis.actions]
    for entry in analysis.entries if terms else ():
        entry.classify()
    return analysis
