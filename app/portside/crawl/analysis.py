"""What a crawl learns from one page: where it leads, and how much of the query it holds. This runs in a worker."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import unquote

from portside.crawl.clues import Clues
from portside.crawl.dupefilter import absolute, is_action
from portside.crawl.leads import Lead
from portside.crawl.links import Mention, mentions_in
from portside.crawl.scope import Plan, Skip
from portside.crawl.scoring import Evidence, evidence_in
from portside.document.model import Document

_MAX_LABEL_CHARS = 120


@dataclass
class Study:
    leads: list[Lead] = field(default_factory=list)
    # The first link that was left for each reason.
    skipped: dict[Skip, str] = field(default_factory=dict)
    # The identities of the links whose words say that they act.
    actions: set[str] = field(default_factory=set)
    evidence: Evidence = field(default_factory=Evidence)


def study_page(document: Document, plan: Plan) -> Study:
    if plan.follow == "next":
        mentions: Iterable[Mention] = [Mention(document.metadata.next_url, "")] if document.metadata.next_url else []
    else:
        mentions = mentions_in(document)
    clues = Clues(plan.query) if plan.query else None
    study = study_links(mentions, document.metadata.base_url or document.final_url, plan, clues)
    if document.metadata.nofollow:
        study = Study(skipped={Skip.NOFOLLOW: study.leads[0].url} if study.leads else {})
    if clues:
        study.evidence = evidence_in(document, clues)
    return study


def study_links(mentions: Iterable[Mention], base_url: str, plan: Plan, clues: Clues | None) -> Study:
    study = Study()
    leads: dict[str, Lead] = {}

    @cache
    def lead_for(address: str) -> Lead | None:
        if not (url := absolute(address, base_url)):
            return None
        url = plan.on_site(url) or url
        if reason := plan.reason_to_skip(url):
            study.skipped.setdefault(reason, url)
            return None
        named = clues.held_by(plan.name_of(url)) if clues else 0
        lead = Lead(url, in_url=named, in_links=named)
        return leads.setdefault(lead.key, lead)

    for address, label, around in mentions:
        page, _, fragment = address.partition("#")
        if not (page and (lead := lead_for(page))):
            continue
        # A link into a page names a part of it, such as a function `remove`.
        if not fragment and is_action(lead.url, label):
            study.skipped.setdefault(Skip.ACTION, lead.url)
            study.actions.add(lead.key)
        if not lead.label and not fragment:
            lead.label = label[:_MAX_LABEL_CHARS]
        if clues:
            in_label = clues.held_by(f"{label} {unquote(fragment)}")
            lead.in_links |= in_label
            if context := in_label | clues.held_by(around):
                lead.contexts.add(context)
    study.leads = [lead for key, lead in leads.items() if key not in study.actions]
    for lead in study.leads if clues else ():
        lead.classify()
    return study
