"""The entry, or the error, that tells what the engines did."""

from collections.abc import Sequence

from portside.api.entries import SearchEntry, SearchItem
from portside.api.errors import PortsideError, ProviderError, TimedOutError
from portside.call.call import Call
from portside.search.chain import Chain, Outcome
from portside.search.hits import fuse
from portside.search.model import BlockedError
from portside.search.relevance import Relevance

_WHAT_TO_CONFIGURE = (
    "For search that does not depend on these, set engines.searxng.endpoint or a key such as engines.brave.api_key, "
    "and add that engine to search.engines. If the network needs a proxy, set network.proxy."
)
_ONLY_FALLBACK = "Every web search engine failed. As a fallback, these results are from the keyless APIs of {} alone."
_UNCERTAIN = {
    Relevance.TRANSLATED: "are in another language than the query, so their relevance was not checked",
    Relevance.DOUBTFUL: "share few words with the query, and may be unrelated",
}


def report(call: Call, chain: Chain, fallback: Chain | None, count: int, *, merge: bool, named: bool) -> SearchEntry:
    attempts = {attempt.engine: attempt for attempt in call.attempts}
    in_fallback = fallback.outcomes if fallback else []
    outcomes = sorted([*chain.outcomes, *in_fallback], key=lambda outcome: list(attempts).index(outcome.engine))
    empty = [outcome for outcome in outcomes if outcome.is_empty]
    doubtful = [outcome for outcome in outcomes if outcome.relevance is Relevance.DOUBTFUL]
    used = [outcome for outcome in outcomes if outcome.is_good] or doubtful
    used = used if merge or fallback else used[:1]
    # That a few sites have nothing does not mean that the web has nothing.
    if not (used or (empty and not fallback)):
        raise _failure(outcomes, named, chain.ran_out_of_time)
    for outcome in doubtful:
        if used[0].is_good:
            outcome.error = ProviderError("Its results seem unrelated to the query.")
            attempts[outcome.engine].error = str(outcome.error)
    failed = [outcome for outcome in outcomes if outcome.error]
    entry = (
        _answer(used, count)
        if used
        else SearchEntry(engine=empty[0].engine, summary=f"No results from {_names(empty)}.")
    )
    entry.status = "degraded" if used and failed else "ok"
    entry.warnings = [_ONLY_FALLBACK.format(_names(used))] if fallback else []
    entry.warnings += [f"{outcome.engine} failed: {outcome.error}" for outcome in failed]
    entry.warnings += [f"{_names(empty)} found nothing."] if used and empty else []
    entry.warnings += [warning for outcome in used or empty for warning in outcome.found.warnings]
    return entry


def _answer(used: Sequence[Outcome], count: int) -> SearchEntry:
    ranked = fuse({outcome.engine: outcome.found.hits for outcome in used})[:count]
    return SearchEntry(
        engine=used[0].engine if len(used) == 1 else "chain",
        summary=f"{len(ranked)} result{'' if len(ranked) == 1 else 's'} from {_names(used)}.",
        items=[
            SearchItem(
                url=hit.url,
                title=hit.title or None,
                snippet=hit.snippet or None,
                published=hit.published,
                engine=engine,
            )
            for engine, hit in ranked
        ],
        content=next((outcome.found.answer for outcome in used if outcome.found.answer), None),
        truncated=any(outcome.found.truncated for outcome in used) or None,
        uncertainty=[
            f"The results of {each.engine} {_UNCERTAIN[each.relevance]}."
            for each in used
            if each.relevance in _UNCERTAIN
        ],
    )


def _failure(outcomes: Sequence[Outcome], named: bool, ran_out_of_time: bool) -> PortsideError:
    if named and (error := outcomes[0].error):
        if isinstance(error, BlockedError):
            error = ProviderError(f"{error} Leave out engine, so that another one can answer.")
        return error
    causes = " ".join(f"{outcome.engine}: {outcome.error or 'It found nothing.'}" for outcome in outcomes)
    if ran_out_of_time:
        return TimedOutError(f"No engine answered in time. {causes}")
    return ProviderError(f"Every engine failed. {causes} {_WHAT_TO_CONFIGURE}")


def _names(outcomes: Sequence[Outcome]) -> str:
    return ", ".join(outcome.engine for outcome in outcomes)
