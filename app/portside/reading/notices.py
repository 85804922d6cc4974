"""What a reply says about the text that it could not look at, or may not show."""

from portside.reading.selection import Excerpt, Selection, next_call
from portside.store.item import Item


def only_a_part(item: Item) -> str:
    return f"Only a part was searched: the text is cut after {item.paged.length:,} characters."


def in_omitted_text(excerpt: Excerpt, item: Item, asked: Selection, subject: str) -> None:
    """`subject` is such as "The best match is"."""

    def whole_page(url: str) -> str:
        links = None if asked.links else False
        return next_call("fetch", url=url, scope="page", query=asked.query, find=asked.find, links=links)

    notice = f"{subject} in the part of the page that scope main left out."
    # A page chooses where it redirects to, so only the caller's own URL may go into a hint.
    if asked.url and not excerpt.hint:
        excerpt.hint = f"To read the text that was left out, keep your other arguments. {whole_page(asked.url)}"
    excerpt.warnings.append(f"{notice} {whole_page(item.document.final_url)}")
