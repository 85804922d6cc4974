"""Our entries, cut to the host's closed schemas, with warnings and errors where it shows them to the model."""

from typing import Any

from portside.api.entries import DoctorEntry, Entry, FetchEntry, HttpEntry, SearchEntry, SearchItem, TextEntry
from portside.dsh.words import Argv

_EVERY_KIND = "kind engine status summary warnings"
_RESPONSE = "statusCode finalUrl contentType"
_PAGING = "cacheId contentLength cacheSlice"
_FIELDS = {
    "search": f"{_EVERY_KIND} uncertainty",
    "fetch": f"{_EVERY_KIND} {_RESPONSE} {_PAGING} content links uncertainty url",
    "http": f"{_EVERY_KIND} {_RESPONSE} {_PAGING} body headers statusText url method",
    "sitemap": f"{_EVERY_KIND} entries resolved digest uncertainty",
    "download": f"{_EVERY_KIND} {_RESPONSE} path filename dest bytes statusText uncertainty",
}
_STAGES = {"cache_miss": "cache", "invalid_request": "input", "invalid_url": "input"}
_SHORT_PAGE = 200


def for_host(entry: Entry, argv: Argv) -> dict[str, Any]:
    if isinstance(entry, DoctorEntry):
        entry = _doctor_as_search(entry)
    if isinstance(entry, TextEntry):
        _word_for_host(entry, argv)
    wire = entry.to_wire()
    trimmed = {name: wire[name] for name in _FIELDS[entry.kind].split() if name in wire}
    attempts = [attempt.to_wire() for attempt in entry.attempts]
    # Of a failure, the model sees nothing but the attempts.
    if entry.error and entry.error.message not in (attempt.error for attempt in entry.attempts):
        attempts.append({"engine": entry.engine, "error": entry.error.message})
    if isinstance(entry, SearchEntry):
        summary = entry.content or entry.summary
        return trimmed | {"summary": summary, "items": [_item(item) for item in entry.items], "attempts": attempts}
    stage = _STAGES.get(entry.error.code if entry.error else "", entry.kind)
    return trimmed | {"attempts": [attempt | {"stage": stage} for attempt in attempts if "error" in attempt]}


def _doctor_as_search(doctor: DoctorEntry) -> SearchEntry:
    lines = [f"{check.name}: {'ok' if check.ok else 'FAILED'}. {check.detail}" for check in doctor.checks]
    summary = "\n".join(lines) or doctor.summary
    return SearchEntry(engine="doctor", status=doctor.status, error=doctor.error, summary=summary)


def _item(item: SearchItem) -> dict[str, str]:
    snippet = " · ".join(filter(None, (item.published, item.snippet)))
    return {name: text for name, text in {"url": item.url, "title": item.title, "snippet": snippet}.items() if text}


def _word_for_host(entry: TextEntry, argv: Argv) -> None:
    part = entry.cache_slice
    # The host's model has an id and an offset, but none of our other ways to read.
    entry.hint = None
    if part and part.more:
        onward = f'Read on with cacheId "{entry.cache_id}" and offset {part.end}.'
        entry.hint = f"This is {part.start}-{part.end} of {part.total} characters. {onward}"
    if entry.error:
        return
    if argv.values.get("cache_id"):
        entry.status_code, entry.final_url, entry.content_type, entry.uncertainty = 200, "", "", []
        entry.summary, entry.hint = entry.hint or "The end of the text.", None
        return
    entry.cache_slice = None
    if isinstance(entry, HttpEntry) and "--allow-private-network" in argv.switches:
        entry.warnings.append("The private-network guard is off for this call.")
    if isinstance(entry, FetchEntry):
        entry.summary = f"{entry.title} ({entry.summary})" if entry.title else entry.summary
        converted_html = "html" in entry.content_type and argv.values.get("format") != "raw"
        if converted_html and entry.engine == "direct" and len(entry.content) < _SHORT_PAGE and not entry.uncertainty:
            entry.uncertainty.append("The page has very little text. It may need JavaScript.")
