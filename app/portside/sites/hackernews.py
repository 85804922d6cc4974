"""Hacker News: an item with all its replies, in one request to Algolia's API."""

import re

from portside.document.model import Metadata
from portside.net.response import Response
from portside.sites.client import Client, NotApplicable, SiteReader
from portside.sites.sections import Section, joined

API = "https://hn.algolia.com/api/v1/items"
_ITEM = "https://news.ycombinator.com/item?id="


async def _read(client: Client, url: re.Match[str]) -> Response:
    if not re.fullmatch("[0-9]+", item_id := client.target.url.params.get("id", "")):
        raise NotApplicable
    item = await client.parse_json(await client.get(f"{API}/{item_id}", "application/json", is_api=True))
    author, day = item.get("author"), item["created_at"][:10]
    comments: list[Section] = []
    # Depth first, without recursion. Each entry is a comment and what it answers.
    stack = [(child, "") for child in reversed(item["children"])]
    while stack:
        comment, parent = stack.pop()
        children = comment.get("children") or []
        if comment.get("text") or children:
            name = f"{len(comments) + 1}. {comment.get('author') or '[deleted]'}"
            heading = joined(name, (comment.get("created_at") or "")[:10], parent and f"reply to {parent}")
            comments.append(
                Section(heading, comment.get("text") or "", "html", 3 if parent else 2, anchor=str(comment["id"]))
            )
            stack += [(child, name) for child in reversed(children)]
    points = item.get("points") and f"{item['points']} points"
    facts = [
        (joined(f"By {author or '[deleted]'}", day, points, f"{len(comments):,} comments"), ""),
        (item.get("url") or "", item.get("url") or ""),
        ("The item that it answers" if item.get("parent_id") else "", f"{_ITEM}{item.get('parent_id')}"),
    ]
    opening = Section(body=item.get("text") or "", kind="html", facts=facts)
    return await client.write(Metadata(item.get("title") or f"Comment by {author}", author, day), [opening, *comments])


READER = SiteReader("hackernews", re.compile(r"news\.ycombinator\.com/item"), _read, f"{_ITEM}1")
