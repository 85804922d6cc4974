"""Stack Exchange: a question with its answers and comments, in three requests to the API."""

import re
import time
from collections import defaultdict
from html import unescape
from typing import Any

from portside.document.model import Metadata
from portside.net.response import Response
from portside.sites.client import MAX_PAGES, Client, ReaderError, SiteReader
from portside.sites.sections import Section, joined

API = "https://api.stackexchange.com/2.3"

_PATTERN = re.compile(
    r"(?P<site>(?!(?:api|chat|data|area51)\.)(?:[\w-]+\.){0,2}"
    r"(?:(?:stackexchange|stackoverflow|superuser|serverfault|askubuntu|stackapps)\.com|mathoverflow\.net))"
    r"/(?:q(?:uestions)?/(?P<question>\d+)(?:/[^/]*(?:/(?P<named>\d+))?)?|a/(?P<answer>\d+)(?:/\d+)?)/?"
)
_THROTTLED = 502
_DAY_S = 86_400


async def _read(client: Client, url: re.Match[str]) -> Response:
    is_cut = False

    async def items(path: str, order: str = "") -> list[Any]:
        nonlocal is_cut
        found = []
        for page in range(1, MAX_PAGES + 1):
            reply = await _request(client, f"{path}?site={url['site']}&filter=withbody&pagesize=100&page={page}{order}")
            found += reply["items"]
            if not reply.get("has_more"):
                return found
        is_cut = True
        return found

    number = url["question"] or _first(await items(f"/answers/{url['answer']}"))["question_id"]
    question = _first(await items(f"/questions/{number}"))
    has_answers = question.get("answer_count") != 0
    answers = await items(f"/questions/{number}/answers", "&sort=votes&order=desc") if has_answers else []
    ids = [question["question_id"], *(answer["answer_id"] for answer in answers)]
    comments = defaultdict(list)
    for at in range(0, len(ids), 100):
        for comment in await items(
            f"/posts/{';'.join(map(str, ids[at : at + 100]))}/comments", "&sort=creation&order=asc"
        ):
            comments[comment["post_id"]].append(comment)

    closed = question.get("closed_reason") and f"Closed: {unescape(question['closed_reason'])}"
    facts = [(f"Question on {url['site']}", question.get("link", "")), (f"Tags: {joined(*question['tags'])}", "")]
    sections = [Section(facts=[*facts, (closed or "", "")])]
    for rank, (post_id, post) in enumerate(zip(ids, [question, *answers], strict=True)):
        is_accepted = post.get("is_accepted") or post_id == question.get("accepted_answer_id")
        what = f"Answer {rank}{' (accepted)' if is_accepted else ''}" if rank else "Question"
        edited = post.get("last_edit_date") and f"edited {_day(post['last_edit_date'])}"
        heading = joined(f"{what} by {_name(post)}", f"score {post['score']}", _day(post["creation_date"]), edited)
        credit = (
            joined(_name(post), post.get("content_license") or "CC BY-SA"),
            (post.get("owner") or {}).get("link", ""),
        )
        sections.append(Section(heading, post["body"], "html", facts=[credit], anchor=str(post_id)))
        if comments[post_id]:
            sections.append(Section("Comments", level=3))
            sections += [Section(body=_comment(each), kind="html") for each in comments[post_id]]
    metadata = Metadata(unescape(question["title"]), _name(question), _day(question["creation_date"]))
    cut = f"The text was truncated: only the first {100 * MAX_PAGES:,} answers or comments were read." * is_cut
    response = await client.write(metadata, sections, cut=cut)
    if (named := url["answer"] or url["named"]) and not client.target.url.fragment and int(named) in ids:
        return response.with_warnings(
            f'The URL names answer {ids.index(int(named))}. For that alone, add section "#{named}".'
        )
    return response


async def _request(client: Client, path: str) -> Any:
    """An error comes as JSON, whatever the status."""
    reply = await client.parse_json(await client.get(API + path, "application/json", allow=range(600), is_api=True))
    is_throttled = reply.get("error_id") == _THROTTLED
    if reply.get("quota_remaining") == 0:
        await client.pause(API, _DAY_S - time.time() % _DAY_S)
    elif is_throttled:
        wait = re.search(r"(\d+) seconds", reply.get("error_message", ""))
        await client.pause(API, int(wait[1]) if wait else 60)
    elif reply.get("backoff"):
        await client.pause(API, reply["backoff"])
    if "error_id" in reply:
        raise ReaderError(
            "The API's quota is spent." if is_throttled else f"The API gave error {int(reply['error_id'])}."
        )
    return reply


def _first(items: list[Any]) -> Any:
    if not items:
        raise ReaderError("The API knows no such post. It may be deleted.")
    return items[0]


def _comment(comment: Any) -> str:
    """As HTML, in which the API also spells names."""
    name = _name(comment).replace("&", "&amp;").replace("<", "&lt;")
    score = comment.get("score") and f"score {comment['score']}"
    return f"<ul><li>{joined(name, score, _day(comment['creation_date']))}: {comment['body']}"


def _name(post: Any) -> str:
    return unescape((post.get("owner") or {}).get("display_name") or "a deleted user")


def _day(epoch: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(epoch))


READER = SiteReader("stackexchange", _PATTERN, _read, "https://stackoverflow.com/questions/17992553")
