"""Discourse, on any host: a topic with all its posts, from the forum's own JSON."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cachetools import TTLCache

from portside.api.errors import PortsideError
from portside.document.model import Metadata
from portside.net.response import Response
from portside.sites.client import Client, NotApplicable, SiteReader, checked
from portside.sites.sections import Section, joined

POSTS_PER_REQUEST = 20
# By default a forum allows 50 requests in ten seconds.
MAX_POSTS = 45 * POSTS_PER_REQUEST

_PATTERN = re.compile(
    r"[^/]+(?P<base>(?:/[\w.-]+){0,2}?)/(?:t(?:/(?!\d+(?:/|$))[^/]+)?|n/[^/]+)/(?P<id>\d+)(?:/(?P<post>\d+|last))?/?"
)
_SMALL_ACTION = 3
# Kept back from the time for paging, to write what has come.
_SECONDS_TO_WRITE = 3


class KnownForums:
    """Whether an address is a Discourse forum, for those that were asked lately."""

    def __init__(self, shared: object) -> None:
        self.by_base: TTLCache[str, bool] = TTLCache(1024, 600)


async def _read(client: Client, url: re.Match[str]) -> Response:
    base = f"{client.target.url.scheme}://{client.target.url.netloc.decode()}{url['base']}"
    topic_url = f"{base}/t/{url['id']}"
    topic = await _topic(client, base, f"{topic_url}.json")
    posts = {post["id"]: post for post in topic["post_stream"]["posts"]}
    stream = topic["post_stream"].get("stream") or list(posts)
    # A post's number is its place, or more if earlier ones were deleted.
    named = len(stream) if url["post"] == "last" else int(url["post"] or 1)
    start = max(min(named - 1 - POSTS_PER_REQUEST, len(stream) - MAX_POSTS), 0)
    wanted = stream[start : start + MAX_POSTS]
    missing = [post_id for post_id in wanted if post_id not in posts]
    failure = ""
    for at in range(0, len(missing), POSTS_PER_REQUEST):
        ids = "&".join(f"post_ids[]={int(post_id)}" for post_id in missing[at : at + POSTS_PER_REQUEST])
        if at and client.call.seconds_left() < _SECONDS_TO_WRITE:
            failure = "The time ran out. To get more, raise the timeout."
            break
        try:
            reply = await client.parse_json(
                await client.get(f"{topic_url}/posts.json?{ids}", "application/json", is_api=True)
            )
        except PortsideError as error:
            if not at:
                raise
            failure = str(error)
            break
        posts |= {post["id"]: post for post in reply["post_stream"]["posts"]}

    read = [posts[post_id] for post_id in wanted if post_id in posts]
    total = max(len(stream), 0 if topic["post_stream"].get("stream") else topic["posts_count"])
    cut = f"The topic was truncated: this is {len(read):,} of its {total:,} posts. {failure}".strip() * (
        len(read) < total
    )
    has_more = not failure and start + MAX_POSTS < len(stream)
    next_url = f"{topic_url}/{read[-1]['post_number'] + 1}" if has_more else None
    metadata = Metadata(topic["title"], read[0].get("username"), read[0]["created_at"][:10], next_url=next_url)
    users = {post["post_number"]: post.get("username") for post in posts.values()}
    accepted = (topic.get("accepted_answer") or {}).get("post_number")
    response = await client.write(metadata, [_section(post, users, accepted) for post in read], cut=cut)
    if named > 1 and named in users and not client.target.url.fragment:
        response = response.with_warnings(f'The URL names post {named}. For that alone, add section "#post_{named}".')
    return replace(response, is_incomplete=bool(failure))


async def _topic(client: Client, base: str, url: str) -> Any:
    """Other sites have such paths too, and are told by their reply."""
    forums = client.call.shared.part(KnownForums).by_base
    if forums.get(base) is False:
        raise NotApplicable
    response, reply = await client.get(url, "application/json", allow=range(600), is_api=True), None
    with suppress(ValueError):
        reply = await client.parse_json(response)
    has_own_keys = isinstance(reply, dict) and reply.keys() & {"post_stream", "error_type", "errors"}
    if has_own_keys or any(name.startswith(("x-discourse", "discourse")) for name in response.headers):
        forums[base] = True
    # A busy server or a bot filter says nothing of what it runs.
    elif not forums.get(base) and response.status_code not in (403, 429) and response.status_code < 500:
        forums[base] = False
        raise NotApplicable
    checked(response)
    return reply


def _section(post: Any, users: dict[int, str], accepted: int | None) -> Section:
    number, parent = post["post_number"], post.get("reply_to_post_number")
    heading = joined(
        f"{number}. {post.get('username') or '[deleted]'}",
        post["created_at"][:10],
        parent and f"reply to {parent}. {users.get(parent) or ''}".rstrip(". "),
        (number == accepted or post.get("accepted_answer")) and "accepted answer",
        post.get("post_type") == _SMALL_ACTION and post.get("action_code"),
        post.get("hidden") and "hidden by the forum",
    )
    return Section(heading, "" if post.get("hidden") else post.get("cooked") or "", "html", anchor=f"post_{number}")


READER = SiteReader("discourse", _PATTERN, _read, "https://discuss.python.org/t/8")
