"""All that a later call needs to go on with a crawl. It is stored beside the text as JSON, so any service can."""

from pydantic import BaseModel

from portside.api.errors import InvalidRequestError
from portside.crawl.scope import Plan
from portside.store.item import Item


class PageRecord(BaseModel):
    url: str
    title: str | None = None
    error: str | None = None
    cut: str = ""
    # Its place in the text. It has none if it failed, or if there was no room.
    start: int = 0
    end: int = 0


class State(BaseModel):
    plan: Plan
    # The browser session that it reads as. Such a crawl never leaves this service.
    session: str | None = None
    pages: list[PageRecord] = []
    # The URL, label and depth of each unread page, the likeliest first.
    frontier: list[tuple[str, str, int]] = []
    # How many did not fit.
    forgotten: int = 0
    closed: set[str] = set()
    read: set[str] = set()
    # The sitemaps that a map has yet to read, or None if none was looked for.
    sitemaps: list[str] | None = None


def state_of(item: Item, session: str | None) -> State:
    if not item.state:
        raise InvalidRequestError("cacheId: this id is not a crawl's. Read it with fetch, or give crawl a url.")
    state = State.model_validate_json(item.state)
    if bool(session) != bool(state.session):
        how = "with a session. Give one" if state.session else "without a session. Leave it out"
        raise InvalidRequestError(f"session: this crawl began {how}, or start anew with a url.")
    state.session = session
    return state
