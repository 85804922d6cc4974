"""Which engines suit a query, when the user has not chosen any."""

import re
from typing import NamedTuple

from portside.search.engines import hackernews, stackexchange
from portside.search.markets import market_of
from portside.search.model import Query
from portside.settings.model import SearchSettings

_CODE = (
    r"\w\(\)|\w(?:::|_|->)\w|(?-i:\b[a-z]{2,}[A-Z][a-z])|(?<!\S)--\w|\bc\+\+|\bc#|\.(?:js|net|py)\b|\berror\b|(?-i:Error)|exception\b"
    r"|\b(?:python|javascript|typescript|java|rust|golang|php|ruby|kotlin|swift|bash|powershell|\w*sql\w*|postgres"
    r"|css|html|json|yaml|regex|git|docker|kubernetes|linux|nginx|react|node|npm|pip|django|numpy|pandas|async\w*|api"
    r"|https?|compiler?|segfault|traceback|programming|stack ?overflow)\b"
)
_PROJECT = r"\b(?:github|repo|repository|library|framework|sdk|cli|plugin|open.source|implementation)\b"
_TECH_NEWS = r"\b(?:hacker ?news|hn|startups?|launch\w*|released?|outage|alternatives?|vs|ai|llms?|software)\b"
_PAPER = (
    r"\b(?:arxiv|papers?|preprints?|survey|theorem|conjecture|benchmark|dataset|neural|transformers?|quantum|et al"
    r"|(?:machine|deep|reinforcement) learning|(?:language|diffusion) models?|\d{4}\.\d{4,5})\b"
)


class _Fallback(NamedTuple):
    # The sites that it searches.
    hosts: str
    # What marks a query that it may answer.
    subjects: str


# The narrower ones first, since of equal ranks the earlier engine's comes first.
_FALLBACKS = {
    "arxiv": _Fallback(r"arxiv\.org", _PAPER),
    "stackexchange": _Fallback(stackexchange.SITES, _CODE),
    "github": _Fallback(r"github\.com", _PROJECT),
    "hackernews": _Fallback(re.escape(hackernews.HOST), f"{_TECH_NEWS}|{_CODE}"),
    "wikipedia": _Fallback(r"wikipedia\.org", ""),
}


class Plan(NamedTuple):
    chain: list[str]
    # Asked all at once, if every web search fails.
    fallback: list[str]
    # Whether Tavily's keyless mode comes between the two.
    tries_keyless: bool = False


def plan_for(query: Query, settings: SearchSettings, named: str | None) -> Plan:
    if named or "engines" in settings.model_fields_set:
        return Plan([named] if named else list(dict.fromkeys(settings.engines)), [])
    first = "baidu" if market_of(query) == "zh-CN" else settings.engines[0]
    chain = sorted(settings.engines, key=lambda name: name != first)
    return Plan(chain, [name for name, fallback in _FALLBACKS.items() if _suits(fallback, query)], True)


def _suits(fallback: _Fallback, query: Query) -> bool:
    if query.site:
        return bool(re.fullmatch(rf"(?:.*\.)?{fallback.hosts}", query.host))
    return bool(re.search(fallback.subjects, query.topic, re.IGNORECASE))
