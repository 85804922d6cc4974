"""The links of a page, as entries for the frontier. This runs in a worker."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import unquote

from portside.crawl.actions import is_action
from portside.crawl.dupefilter import canonicalize
from portside.crawl.frontier import FrontierEntry
from portside.crawl.links import Outlink, lines_of, outlinks
from portside.crawl.scope import Plan, SkipReason
from portside.crawl.scoring import QueryTerms
from portside.document.model import Document
from portside.urls import is_route, is_web, resolve

_MAX_LABEL_CHARS = 120


@dataclass
class PageAnalysis:
    entries: list[FrontierEntry] = field(default_factory=list)
    # The first link that was skipped for each reason.
    skipped: dict[SkipReason, str] = field(default_factory=dict)
    # The fingerprints of the links whose anchor text names an action.
    actions: set[str] = field(default_factory=set)
    # Links on the same host that only the start's folder keeps out, by the query terms in their anchor text.
    outside_folder: dict[int, str] = field(default_factory=dict)


def analyze_page(document: Document, plan: Plan) -> PageAnalysis:
    metadata, terms = document.metadata, plan.query_terms()
    base_url = metadata.base_url or metadata.url
    if plan.follow == "next":
        # The caller asked for this one link, whatever the page tells robots.
        return analyze_links([Outlink(metadata.next_url, "")] if metadata.next_url else [], base_url, plan, None)
    # Only a query needs the words around links.
    lines = list(lines_of(document)) if terms or not metadata.hrefs or "markdown" in metadata.content_type else []
    acting = {resolve(address, base_url) for address in metadata.action_hrefs} | {*metadata.action_hrefs}
    analysis = analyze_links(
        (link for link in outlinks(document, lines) if link.address not in acting), base_url, plan, terms
    )
    for url in filter(plan.on_site, filter(is_web, acting)):
        analysis.skipped.setdefault(SkipReason.ACTION, url)
    if metadata.nofollow:
        return PageAnalysis(skipped={SkipReason.NOFOLLOW: analysis.entries[0].url} if analysis.entries else {})
    translations = list(filter(None, (canonicalize(address, base_url) for address in metadata.translations)))
    folders = tuple(url for url in translations if url.endswith("/") and not plan.start.startswith(url))
    for entry in analysis.entries if translations else ():
        entry.is_translation = entry.url in translations or entry.url.startswith(folders)
    return analysis


def analyze_links(links: Iterable[Outlink], base_url: str, plan: Plan, terms: QueryTerms | None) -> PageAnalysis:
    analysis = PageAnalysis()
    entries: dict[str, FrontierEntry] = {}
    whole_host = plan.model_copy(update={"include": plan.include or ("*",)})

    @cache
    def entry_for(address: str) -> FrontierEntry | str | None:
        """A bare URL is one that only the folder keeps out."""
        if not (url := canonicalize(address, base_url)):
            return None
        url = plan.on_site(url) or url
        if reason := plan.reason_to_skip(url):
            analysis.skipped.setdefault(reason, url)
            return url if terms and reason is SkipReason.OUTSIDE and not whole_host.reason_to_skip(url) else None
        mask = terms.mask(plan.name_of(url)) if terms else 0
        entry = FrontierEntry(url, url_mask=mask, anchor_mask=mask)
        return entries.setdefault(entry.key, entry)

    for address, label, context, page_terms in links:
        page, _, fragment = address.partition("#")
        if is_route(fragment):
            page, fragment = address, ""
        if not (page and (entry := entry_for(page))):
            continue
        in_label = terms.mask(f"{label} {unquote(fragment)}") if terms else 0
        if isinstance(entry, str):
            analysis.outside_folder.setdefault(in_label, entry)
            continue
        # A link into a page names a part of it, such as a function `remove`.
        if label and not fragment and is_action(entry.url, label, is_signed_in=plan.is_signed_in):
            analysis.skipped.setdefault(SkipReason.ACTION, entry.url)
            analysis.actions.add(entry.key)
        if not entry.label and not fragment:
            entry.label = label[:_MAX_LABEL_CHARS]
        if terms:
            entry.anchor_mask |= in_label
            entry.page_mask |= terms.mask(page_terms) if page_terms else 0
            if in_context := in_label | (terms.mask(context) if context else 0):
                entry.contexts.add(in_context)
    analysis.entries = [entry for key, entry in entries.items() if key not in analysis.actions]
    for entry in analysis.entries if terms else ():
        entry.classify()
    return analysis
