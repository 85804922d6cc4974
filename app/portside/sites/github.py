"""GitHub: files from the raw host, which has no quota, and the rest from the REST API."""

import re
import time
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

from portside.convert.sniff import Sniffer
from portside.document.model import Metadata
from portside.net.response import Response
from portside.net.urls import shown
from portside.sites.client import MAX_PAGES, Client, NotApplicable, ReaderError, SiteReader, checked
from portside.sites.sections import Kind, Section, joined

API, RAW = "https://api.github.com", "https://raw.githubusercontent.com"
# A tree is listed level by level, while it has no more entries than this.
MAX_TREE_ENTRIES = 200

# First segments that are GitHub's own pages, and no owner.
_NOT_OWNERS = (
    "about|account|advisories|apps|codespaces|collections|customer-stories|enterprises?|events|explore|features|issues"
    "|login|marketplace|notifications|organizations|orgs|pulls|readme|resources|search|security|settings|site|solutions"
    "|sponsors|stars|topics|trending|user-attachments|users"
)
_REPOSITORY = r"(?P<repo>[\w-]+/[\w.-]+?)(?:\.git)?"
_PATTERN = re.compile(
    rf"(?:github\.com/(?!(?:{_NOT_OWNERS})/)|(?:nbviewer(?:\.jupyter)?\.org|colab\.research\.google\.com)/github/)"
    rf"{_REPOSITORY}(?:/(?:(?:blob|raw)/(?P<file>.+)|tree/(?P<tree>.+?)|issues/(?P<issue>\d+)"
    r"|pull/(?P<pull>\d+)(?:/files|/changes)?|commit/(?P<commit>[0-9a-f]{6,64})"
    r"|(?P<releases>releases(?:/latest|/tag/.+?)?)))?/?"
    r"|gist\.github\.com/(?:[\w-]+/)?(?P<gist>[0-9a-f]{20,}|\d+)/?"
)
_LINES = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?")
_README = re.compile(r"readme(?:\.(?:md|markdown|rst|txt|adoc|org))?", re.IGNORECASE)
_GIST_KINDS: dict[str, Kind] = {"md": "markdown", "markdown": "markdown", "ipynb": "notebook"}
_LONG_LIST = f"The text was truncated: only the first {100 * MAX_PAGES:,} entries of each list were read."


async def _read(client: Client, url: re.Match[str]) -> Response:
    api = _Api(client, f"{API}/gists" if url["gist"] else f"{API}/repos/{url['repo']}")
    if url["gist"]:
        return await _gist(api, url["gist"])
    if url["file"]:
        return await _file(client, f"{RAW}/{url['repo']}/{url['file']}")
    if number := url["issue"] or url["pull"]:
        return await _conversation(api, number, is_pull=bool(url["pull"]))
    if url["commit"]:
        return await _commit(api, url["commit"])
    if url["releases"]:
        return await _releases(api, url["releases"])
    return await _tree(api, url["repo"], url["tree"] or "")


class _Api:
    def __init__(self, client: Client, base: str) -> None:
        self.client, self._base = client, base
        # Set once a list had more pages than are read.
        self.cut = ""

    async def get(self, path: str, media: str = "+json", allow: tuple[int, ...] = ()) -> Response:
        url = path if path.startswith(f"{API}/") else self._base + path
        response = await self.client.get(url, f"application/vnd.github{media}", allow=(403, 429, *allow), is_api=True)
        if response.headers.get("x-ratelimit-remaining") == "0":
            await self.client.pause(API, float(response.headers.get("x-ratelimit-reset", 0)) - time.time())
            if response.status_code >= 400:
                raise ReaderError(f"The API's quota is spent. For a larger one, store a token as a login for {API}.")
        elif response.status_code == 403 and (wait := response.headers.get("retry-after")):
            await self.client.pause(API, float(wait))
        return response if response.status_code in allow else checked(response)

    async def json(self, path: str) -> Any:
        return await self.client.parse_json(await self.get(path))

    async def items(self, path: str) -> list[Any]:
        items, url = [], f"{path}?per_page=100"
        for _ in range(MAX_PAGES):
            response = await self.get(url)
            items += await self.client.parse_json(response)
            if not (url := response.next_url or "").startswith(f"{API}/"):
                return items
        self.cut = _LONG_LIST
        return items


async def _file(client: Client, raw_url: str) -> Response:
    # Under the page's URL, so that relative links lead to pages too.
    response = replace(await client.get(raw_url), url=shown(client.target.url))
    if response.body.startswith(b"version https://git-lfs"):
        return response.with_warnings("This is only a Git LFS pointer to the file, which is stored elsewhere.")
    fragment = client.target.url.fragment
    if not (named := _LINES.fullmatch(fragment)) or Sniffer(response.body, "text/plain").is_binary:
        return response
    lines = response.body.removesuffix(b"\n").split(b"\n")
    first, last = sorted((int(named[1]), int(named[2] or named[1])))
    response = replace(response, url=f"{response.url}#{fragment}")
    if not 0 < first <= len(lines):
        return response.with_warnings(f"The file has {len(lines):,} lines and no line {first:,}, so this is all of it.")
    which = f"lines {first}-{min(last, len(lines))}" if last > first else f"line {first}"
    notice = f"This is only {which} of {len(lines):,}. For the whole file, leave out #{fragment}."
    return replace(response, body=b"\n".join(lines[first - 1 : last])).with_warnings(notice)


async def _tree(api: _Api, repo: str, ref_and_path: str) -> Response:
    ref, _, path = ref_and_path.partition("/")
    facts = []
    if path and (listing := await api.get(f"/contents/{path}?ref={ref}", allow=(404,))).status_code == 404:
        ref = await _ref_with_slashes(api, ref_and_path)
        if path := ref_and_path.removeprefix(ref).lstrip("/"):
            listing = await api.get(f"/contents/{path}?ref={ref}")
    if path:
        entries = await api.client.parse_json(listing)
        if isinstance(entries, dict):
            return await _file(api.client, f"{RAW}/{repo}/{ref_and_path}")
        names = [entry["name"] + "/" * (entry["type"] == "dir") for entry in entries]
        api.cut = _LONG_LIST if len(names) >= 100 * MAX_PAGES else ""
    else:
        about = await api.json("")
        ref, licence = ref or quote(about["default_branch"]), (about.get("license") or {}).get("name")
        stars = f"{about['stargazers_count']:,} stars" if about.get("stargazers_count") else ""
        state = joined(f"At {unquote(ref)}", licence, stars, about.get("archived") and "archived")
        facts = [(text or "", "") for text in (about.get("description"), state, about.get("homepage"))]
        tree = await api.json(f"/git/trees/{ref}?recursive=1")
        names = [entry["path"] + "/" * (entry["type"] == "tree") for entry in tree["tree"]]
        api.cut = "The list of files is truncated: the repository is too large." if tree.get("truncated") else ""
    folder = "/".join(filter(None, (ref, path)))
    listed = _top_levels(names)
    more = f"{len(names) - len(listed):,} deeper entries are not listed. Fetch a folder to see its own."
    page = f"https://github.com/{repo}/{{}}/{folder}/"
    sections = [
        Section(facts=facts),
        *await _readme(
            api, f"{RAW}/{repo}/{folder}", f"/{path}" * bool(path) + f"?ref={ref}", names, page.format("blob")
        ),
        Section("Files", "\n".join(listed), "code", facts=[(f"Each is at {page.format('blob')}PATH", "")]),
        Section(body=more if len(listed) < len(names) else "", kind="text"),
    ]
    hrefs = tuple((name, page.format("tree" if name.endswith("/") else "blob") + quote(name)) for name in listed)
    title = unquote(f"{repo}/{path}".rstrip("/"))
    return await api.client.write(Metadata(title, hrefs=hrefs, base_url=page.format("blob")), sections, cut=api.cut)


async def _ref_with_slashes(api: _Api, ref_and_path: str) -> str:
    for kind in ("heads", "tags"):
        for each in await api.json(f"/git/matching-refs/{kind}/{ref_and_path.partition('/')[0]}"):
            if f"{ref_and_path}/".startswith((ref := quote(each["ref"].removeprefix(f"refs/{kind}/"))) + "/"):
                return ref
    raise ReaderError("The repository has no such branch or tag.")


def _top_levels(names: list[str]) -> list[str]:
    depths = [name.rstrip("/").count("/") for name in names]
    too_deep = max(sorted(depths)[MAX_TREE_ENTRIES], 1) if len(names) > MAX_TREE_ENTRIES else len(names) + 1
    return [name for name, depth in zip(names, depths, strict=True) if depth < too_deep]


async def _readme(api: _Api, raw_folder: str, api_folder: str, names: list[str], base_url: str) -> list[Section]:
    places = ("", ".github/", "docs/")
    found = [
        name for place in places for name in names if name.startswith(place) and _README.fullmatch(name, len(place))
    ]
    if not found:
        return []
    name, body = found[0], b""
    with suppress(ReaderError):
        body = (await api.client.get(f"{raw_folder}/{name}")).body
    # The raw host gives a symbolic link as its target's path.
    if len(body.split()) < 2:
        body = b64decode((await api.json(f"/readme{api_folder}"))["content"])
    is_markdown = name.lower().endswith((".md", ".markdown"))
    return [
        Section(name, body.decode(errors="replace"), "markdown" if is_markdown else "code", base_url=base_url + name)
    ]


async def _conversation(api: _Api, number: str, *, is_pull: bool) -> Response:
    opening = await api.json(f"/{'pulls' if is_pull else 'issues'}/{number}")
    if not is_pull and opening.get("pull_request"):
        return await _conversation(api, number, is_pull=True)
    comments = await api.items(f"/issues/{number}/comments") if opening.get("comments") != 0 else []
    posts = [(each["created_at"], [_post(each, "Comment", "issuecomment-")]) for each in comments]
    state = "merged" if opening.get("merged") else joined(opening["state"], opening.get("draft") and "draft")
    reason = (opening.get("state_reason") or "").replace("_", " ")
    labels = joined(*(label["name"] for label in opening.get("labels") or ()))
    facts = [
        joined(f"{'Pull request' if is_pull else 'Issue'} #{number}", state, reason),
        labels and f"Labels: {labels}",
    ]
    diff = []
    if is_pull:
        facts.append(f"From {opening['head'].get('label') or opening['head']['ref']} into {opening['base']['ref']}")
        reviews = await api.items(f"/pulls/{number}/reviews")
        remarks = await api.items(f"/pulls/{number}/comments") if opening.get("review_comments") != 0 else []
        posts += [*_reviews(reviews), *_review_threads(remarks)]
        diff = await _diff(api, number)
    sections = [
        Section(facts=[(fact, "") for fact in facts]),
        _post(opening, "Opened", "issue-"),
        *(section for _, thread in sorted(posts, key=lambda post: post[0]) for section in thread),
        *diff,
    ]
    metadata = Metadata(opening["title"], _user(opening), opening["created_at"][:10])
    return await api.client.write(metadata, sections, cut=api.cut)


def _reviews(reviews: list[Any]) -> Iterator[tuple[str, list[Section]]]:
    for review in reviews:
        # Each comment on a line comes with an empty review.
        if review.get("submitted_at") and (review.get("body") or review["state"] != "COMMENTED"):
            verdict = f"Review ({review['state'].lower().replace('_', ' ')})"
            yield review["submitted_at"], [_post(review, verdict, "pullrequestreview-")]


def _review_threads(comments: list[Any]) -> list[tuple[str, list[Section]]]:
    threads: dict[int, tuple[str, list[Section]]] = {}
    users = {each["id"]: _user(each) for each in comments}
    for each in comments:
        if (first := each.get("in_reply_to_id")) in threads:
            threads[first][1].append(_post(each, f"Reply to {users[first]}", "discussion_r")._replace(level=3))
            threads[each["id"]] = "", threads[first][1]
            continue
        line = each.get("line") or each.get("original_line")
        post = _post(each, f"Review comment on {each['path']}{f':{line}' if line else ''}", "discussion_r")
        # The hunk ends at the line that the comment is about.
        code = "\n".join((each.get("diff_hunk") or "").split("\n")[-4:])
        quoted = post._replace(body=code, kind="code", language="diff")
        threads[each["id"]] = each["created_at"], [quoted, Section(body=post.body)]
    return [thread for thread in threads.values() if thread[0]]


async def _diff(api: _Api, number: str) -> list[Section]:
    response = await api.get(f"/pulls/{number}", ".diff", allow=(406, 422))
    if response.status_code >= 400:
        return _patches(await api.items(f"/pulls/{number}/files"))
    files = re.split(r"(?m)^(?=diff --git )", response.body.decode(errors="replace"))
    names = (file.partition("\n")[0].rpartition(" b/")[2] for file in files)
    return [Section("Diff"), *(Section(*each, "code", 3, language="diff") for each in zip(names, files, strict=True))]


def _patches(files: list[Any]) -> list[Section]:
    sections = [Section("Diff")]
    for file in files:
        status = joined(file["status"], file.get("previous_filename") and f"from {file['previous_filename']}")
        missing = [] if file.get("patch") else [("GitHub gives no diff for this file.", "")]
        sections.append(
            Section(f"{file['filename']} ({status})", file.get("patch") or "", "code", 3, missing, "", "diff")
        )
    return sections


async def _commit(api: _Api, sha: str) -> Response:
    response = await api.get(f"/commits/{sha}")
    reply = await api.client.parse_json(response)
    title, _, message = reply["commit"]["message"].partition("\n")
    author = reply["commit"].get("author") or {}
    name, day = author.get("name"), (author.get("date") or "")[:10]
    counts = "+{additions} -{deletions}".format(**reply["stats"]) if reply.get("stats") else ""
    facts = [(joined(f"Commit {reply.get('sha', sha)}", name, day, counts), "")]
    cut = f"The diff was truncated after {len(reply['files']):,} files." if response.next_url else ""
    sections = [Section(body=message, kind="text", facts=facts), *_patches(reply["files"])]
    return await api.client.write(Metadata(title, name, day or None), sections, cut=cut)


async def _releases(api: _Api, path: str) -> Response:
    client, next_url = api.client, None
    if path == "releases":
        if client.target.url.params.get("page", "1") != "1" or "q" in client.target.url.params:
            raise NotApplicable
        response = await api.get("/releases?per_page=100")
        releases = await client.parse_json(response)
        # The site itself shows ten to a page.
        next_url = response.next_url and str(client.target.url.copy_with(params={"page": 11}, fragment=None))
    else:
        releases = [await api.json("/" + path.replace("/tag/", "/tags/", 1))]
    sections = []
    for each in releases:
        name = each.get("name") if each.get("name") != each["tag_name"] else ""
        heading = joined(
            each["tag_name"], name, (each.get("published_at") or "")[:10], each.get("prerelease") and "pre-release"
        )
        assets = [(asset["name"], asset["browser_download_url"]) for asset in each.get("assets") or ()]
        sections += [Section(heading, each.get("body") or "", anchor=each["tag_name"]), Section(facts=assets)]
    owner, repo = client.target.url.path.split("/")[1:3]
    metadata = Metadata(f"Releases of {owner}/{repo}", next_url=next_url)
    cut = f"The list was truncated after the latest {len(releases)} releases." if next_url else ""
    return await client.write(metadata, sections or [Section(body="There are no releases.")], cut=cut)


async def _gist(api: _Api, gist_id: str) -> Response:
    gist = await api.json(f"/{gist_id}")
    sections = []
    for name, file in gist["files"].items():
        text = file.get("content") or ""
        if file.get("truncated"):
            text = (await api.client.get(file["raw_url"])).body.decode(errors="replace")
        anchor = "file-" + re.sub(r"[^\w]", "-", name.lower())
        kind = _GIST_KINDS.get(name.rpartition(".")[2].lower(), "code")
        sections.append(Section(name, text, kind, anchor=anchor, language=re.split(r"\W", name)[-1]))
    comments = await api.items(f"/{gist_id}/comments") if gist.get("comments") != 0 else []
    sections += [_post(each, "Comment", "gistcomment-") for each in comments]
    title = gist.get("description") or next(iter(gist["files"]))
    metadata = Metadata(title, (gist.get("owner") or {}).get("login"), (gist.get("created_at") or "")[:10] or None)
    cut = "The gist was truncated after 300 files." if gist.get("truncated") else api.cut
    return await api.client.write(metadata, sections, cut=cut)


def _post(post: Any, what: str, anchor_prefix: str) -> Section:
    day = (post.get("submitted_at") or post.get("created_at") or "")[:10]
    role = (post.get("author_association") or "").lower()
    who = f"{_user(post)} ({role})" if role in ("owner", "member", "collaborator") else _user(post)
    return Section(joined(f"{what} by {who}", day), post.get("body") or "", anchor=f"{anchor_prefix}{post.get('id')}")


def _user(post: Any) -> str:
    return str((post.get("user") or {}).get("login") or "a deleted user")


READER = SiteReader("github", _PATTERN, _read, "https://github.com/octocat/Hello-World")
