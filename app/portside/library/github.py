"""The documentation files of a GitHub repository, at a tag or a branch."""

import json
import re
from contextlib import suppress
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote

from httpx2 import URL

from portside.api.errors import NotFoundError, ProviderError, ProviderQuotaError
from portside.call.call import Call, Target
from portside.fetch.download import download
from portside.sites.github import API, RAW

_REPOSITORY = re.compile(r"/(?P<repo>[\w-]+/[\w.-]+?)(?:\.git)?(?:/(?:tree|releases/tag)/(?P<place>.+?))?/?")
_DOCUMENT = re.compile(
    r".*\.(?:mdx?|markdown|rst|adoc|asciidoc)|(?:.*/)?(?:docs?|documentation)/.*\.txt|(?:.*/)?readme(?:\.txt)?",
    re.IGNORECASE,
)
_NOT_DOCS = re.compile(r"(?:^|/)(?:\.[^/]*|node_modules|vendor|third_party|tests?|testdata|fixtures)/")
# A tag such as release/2.0 cannot be told from a tag and a folder, so each reading is tried.
_MAX_REF_SEGMENTS = 3


class Repository(NamedTuple):
    # What the URLs of its files start with: for downloading, and for people.
    raw_root: str
    page_root: str
    # Below the root, quoted.
    paths: list[str]
    is_whole: bool


def is_repository(url: URL) -> bool:
    return url.host.removeprefix("www.") == "github.com" and bool(_REPOSITORY.fullmatch(url.path))


async def list_docs(call: Call, url: URL) -> Repository:
    named = _REPOSITORY.fullmatch(url.path)
    assert named
    repo, place = named["repo"], named["place"]
    if not place:
        place = (await _get(call, url, f"/repos/{repo}") or {}).get("default_branch", "")
    segments = place.split("/") if place else []
    for count in range(1, min(len(segments), _MAX_REF_SEGMENTS) + 1):
        ref, folder = quote("/".join(segments[:count])), "".join(f"{name}/" for name in segments[count:])
        if tree := await _get(call, url, f"/repos/{repo}/git/trees/{ref}?recursive=1"):
            files = (
                each["path"]
                for each in tree.get("tree", ())
                if each["type"] == "blob" and each["path"].startswith(folder)
            )
            paths = [
                quote(path) for path in files if _DOCUMENT.fullmatch(path) and not _NOT_DOCS.search(path[len(folder) :])
            ]
            if not paths:
                raise NotFoundError(f"{repo} has no Markdown, reST or AsciiDoc file in /{folder}. Name another folder.")
            return Repository(
                f"{RAW}/{repo}/{ref}/", f"https://github.com/{repo}/blob/{ref}/", paths, not tree.get("truncated")
            )
    raise NotFoundError(
        f"GitHub has no such repository or tag. For a private one, store a token as a login for {API} and {RAW}."
    )


async def _get(call: Call, asked: URL, path: str) -> dict[str, Any] | None:
    """None for what does not exist."""
    response = await download(
        call, Target(URL(API + path), accept="application/vnd.github+json", start=asked), fresh=True
    )
    if response.status_code == HTTPStatus.NOT_FOUND:
        return None
    if response.status_code in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        raise ProviderQuotaError(
            f"GitHub's API answered HTTP {response.status_code}: its quota may be spent. Try later, or "
            f"store a token as a login for {API}."
        )
    with suppress(ValueError):
        if response.status_code < 300 and isinstance(found := await call.workers.run(json.loads, response.body), dict):
            return found
    raise ProviderError(
        f"GitHub's API answered HTTP {response.status_code}, without the list of files. Try again later."
    )
