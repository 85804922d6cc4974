"""Makes a page show all of its list: by scrolling, by "Load more" or "Next" buttons, and by reading virtual grids."""

import time
from dataclasses import dataclass, field

from portside.browser.render import serialise
from portside.browser.tab import Tab, script
from portside.browser.visit import Visit
from portside.browser.wait import settle
from portside.net.response import Response

# This many scrolls count as the first page.
MAX_SCROLLS = 8
# The share of the time left that is kept for reading what was loaded.
_RESERVE = 0.3
_HEIGHT = "() => [...document.querySelectorAll('*')].reduce((most, each) => Math.max(most, each.scrollHeight), 0)"
_TEXT = "() => { globalThis.textBefore = document.body?.innerText ?? ''; }"
# Whether there are new lines, and whether most of the earlier ones are still there.
_CHANGE = """() => {
  const [before, now] = [globalThis.textBefore ?? "", document.body?.innerText ?? ""].map((text) => text.split("\\n"));
  const [known, shown] = [new Set(before), new Set(now)];
  const added = now.filter((line) => !known.has(line)).length, lost = before.filter((line) => !shown.has(line)).length;
  return [added > 0 || now.length > before.length, now.length > before.length && lost < 3];
}"""
_GAP = "A list draws only the rows in sight, and could not be read to its end, so rows are missing."
_NO_TIME = "The time ran out before all of the page's list was read, so rows are missing. Give a larger timeoutMs."


@dataclass
class Listing:
    # The page as it stood before each click that replaced its rows, and as it stands at the end.
    snapshots: list[Response] = field(default_factory=list)
    pages: int = 1
    # Whether a button or the scrolling would bring more.
    has_more: bool = False
    # Whether the last click was answered, with no rows.
    was_answered: bool = False
    # Why rows of the pages that were read are missing.
    cut: str = ""


async def read_listing(visit: Visit, max_pages: int, max_chars: int, warning: str | None) -> Listing:
    """`warning` is that of the page's loading. A session's current page is left as it is."""
    tab, listing = visit.tab, Listing()
    deadline = tab.deadline - visit.call.seconds_left() * _RESERVE
    is_endless = False
    if not (warning or visit.call.in_place):
        is_endless, warning = await _scroll(tab, MAX_SCROLLS, deadline)
    while True:
        has_button = await tab.evaluate(script("more_button"), False)
        may_go_on = listing.pages < max_pages and not visit.call.in_place and time.monotonic() < deadline
        if is_endless and may_go_on and not has_button:
            is_endless, warning = await _scroll(tab, 1, deadline)
            listing.pages += is_endless
            continue
        listing.cut = await _collect_rows(tab, max_chars, deadline, is_endless=is_endless) or listing.cut
        snapshot, _ = await serialise(visit, "data", warning)
        listing.snapshots.append(snapshot)
        listing.has_more = has_button or is_endless
        if not (has_button and may_go_on) or sum(len(each.body) for each in listing.snapshots) > max_chars:
            return listing
        await tab.evaluate(_TEXT)
        tab.activity.reset(for_action=True)
        requests = tab.activity.started
        await tab.evaluate(script("more_button"), True)
        warning = await settle(tab, after_action=True)
        has_changed, has_kept_rows = await tab.evaluate(_CHANGE)
        if not has_changed:
            # Some pages keep the button at the end. Only an answer that brought nothing shows that it is the end.
            listing.was_answered = tab.activity.started > requests and not warning
            listing.has_more = await tab.evaluate(script("more_button"), False)
            return listing
        listing.pages += 1
        if has_kept_rows:
            listing.snapshots.pop()
        # Some lists go on by themselves after the first click.
        is_endless = not await tab.evaluate(script("more_button"), False) and (await _scroll(tab, 1, deadline))[0]


async def _scroll(tab: Tab, times: int, deadline: float) -> tuple[bool, str | None]:
    """Whether the last scroll still brought more, and a warning if the page did not come to rest."""
    for _ in range(times):
        requests = tab.activity.started
        if time.monotonic() > deadline:
            break
        height = await tab.evaluate(_HEIGHT)
        if not await tab.evaluate(script("scroll_to_end")):
            return False, None
        tab.activity.note_growth()
        if warning := await settle(tab, awaits_timers=True):
            return True, warning
        if tab.activity.started == requests and await tab.evaluate(_HEIGHT) <= height:
            return False, None
    return True, None


async def _collect_rows(tab: Tab, max_chars: int, deadline: float, *, is_endless: bool) -> str:
    """Returns a warning if rows are missing."""
    options = {"maxChars": max_chars // 2, "isEndless": is_endless}
    while (state := await tab.evaluate(script("collect_rows"), options)) in ("loading", "busy"):
        if time.monotonic() > deadline:
            break
        if state == "loading":
            await settle(tab, after_action=True)
    await tab.evaluate(script("collect_rows"), options | {"finish": True})
    return {"done": "", "gap": _GAP}.get(state, _NO_TIME)
