"""The pages of a long scan that its stored text lacks."""

from portside.api.errors import NotFoundError
from portside.call.call import Call, Target
from portside.fetch.obtain import obtain
from portside.net.urls import parse_url
from portside.store.item import Item


async def with_pages(call: Call, item: Item, pages: tuple[range, ...]) -> Item:
    """The item if it has those pages, or else a new one from its URL."""
    if not (pages and item.document.lacks(pages)):
        return item
    url = item.document.final_url
    found, _ = await obtain(call, Target(parse_url(url), pages=pages), item.engine)
    if found.document.content_type != item.document.content_type or found.document.status_code >= 400:
        raise NotFoundError(
            f"These pages are not in the stored text, and {url[:500]} no longer gives the document "
            f'(HTTP {found.document.status_code}). Repeat the first call, with its url and headers, and add "pages".'
        )
    return found
