"""Which part of a view a call gets: what changed, what matches a query, or a slice."""

import re
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from portside.browser.sessions.snapshot import BEHIND, DIALOG, shortened
from portside.reading.bm25 import score_lines
from portside.store.paging import PagedText, utf16_length

GAP = "…"
_GONE_CHARS = 160
# Lines around a match, which often hold the value to its name.
_BEFORE, _AFTER = 1, 2
_NUMBER = re.compile(r"(?<!\\)\[(\d+) \w")


class Excerpt(NamedTuple):
    text: str
    # Where to read on in the whole view, if the limit cut it.
    next_offset: int | None = None


def sliced(lines: list[str], offset: int, limit: int) -> Excerpt:
    paged = PagedText("\n".join(lines))
    text, start, end = paged.slice(offset, limit)
    if end >= paged.length:
        return Excerpt(text)
    # Between lines, or at least between controls, unless that would give up half of it.
    cut = next((at for at in (text.rfind("\n") + 1, text.rfind(" [") + 1) if at > len(text) / 2), len(text))
    return Excerpt(text[:cut].rstrip("\n"), start + utf16_length(text[:cut]))


def changes(before: list[str], after: list[str], limit: int) -> Excerpt:
    """The lines that are new, and a word on those that are gone. It is empty if nothing changed."""
    offsets = list(accumulate((utf16_length(line) + 1 for line in after), initial=0))
    new: list[int] = []
    gone: list[str] = []
    kept = {*after, DIALOG, BEHIND}
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            new += range(new_start, new_end)
            # A line that another has replaced needs no word, unless its controls went with it.
            numbers = set(_NUMBER.findall("\n".join(after[new_start:new_end])))
            is_replaced = end - start <= new_end - new_start
            gone += [
                line
                for line in before[start:end]
                if line not in kept and not (numbers & (own := set(_NUMBER.findall(line))) or (is_replaced and not own))
            ]
    summary = [f"Gone ({len(gone)} line(s)): {shortened(_without_numbers(gone), _GONE_CHARS)}"] if gone else []
    shown: list[str] = []
    for position, at in enumerate(new):
        shown += [GAP] if position and new[position - 1] != at - 1 else []
        if utf16_length(after[at]) > limit:
            part = sliced(after, offsets[at], limit) if not position else Excerpt("", offsets[at])
            return Excerpt("\n".join(filter(None, (*shown, part.text, *summary))), part.next_offset)
        shown.append(after[at])
        limit -= utf16_length(after[at]) + 1
    return Excerpt("\n".join([*shown, *summary]))


def matching(lines: list[str], query: str, limit: int) -> Excerpt:
    """The lines that share the query's rarest words, with their neighbours, in the page's order."""
    scores = score_lines([_NUMBER.sub(lambda start: start[0][-1], line) for line in lines], query)
    scores = [score + (query.casefold() in line.casefold()) for score, line in zip(scores, lines, strict=True)]
    enough = max(scores, default=0) / 2
    best = sorted((at for at, score in enumerate(scores) if score > enough), key=lambda at: -scores[at])
    near = [at + step for at in best for step in (*range(1, _AFTER + 1), *range(-_BEFORE, 0))]
    chosen: dict[int, str] = {}
    for at in dict.fromkeys(at for at in (*best, *near) if 0 <= at < len(lines)):
        if len(lines[at]) < limit or not chosen:
            chosen[at] = shortened(lines[at], limit - 1)
            limit -= len(chosen[at]) + len(GAP) + 2
    shown = [f"{GAP}\n{chosen[at]}" if at - 1 not in chosen else chosen[at] for at in sorted(chosen)]
    left_out = len(set(best) - chosen.keys())
    rest = [f"{left_out} more line(s) match. Give a larger limit, or other words."] if left_out else []
    return Excerpt("\n".join([*shown, *rest]).removeprefix(f"{GAP}\n"))


def _without_numbers(lines: list[str]) -> str:
    """Or they would read as controls that can still be used."""
    return re.sub(r"(?<!\\)\[\d+ \w+ ?|(?<!\\)\]", "", " / ".join(line.strip() for line in lines))
