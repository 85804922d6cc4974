import json
import time

import pytest

from tests.sites.conftest import PLAIN
from tests.support.documents import pdf_bytes
from tests.support.needs import corpus

PAGE = "https://github.com/sigmavirus24/github3.py"
API = "https://api.github.com/repos/sigmavirus24/github3.py"
RAW = "https://raw.githubusercontent.com/sigmavirus24/github3.py"


def post(number, user, body, **fields):
    return {
        "id": number,
        "user": {"login": user},
        "body": body,
        "created_at": f"2026-01-{number:02}T00:00:00Z",
        **fields,
    }


def issue(body="It leaks.", **fields):
    return post(1, "ada", body, title="Leak", state="open", **fields)


async def test_files_come_from_the_raw_host(sites):
    sites.serve(f"{RAW}/feature/x/a.py", "".join(f"line {n}\n" for n in range(1, 31)), "text/plain")
    url = f"{PAGE}/blob/feature/x/a.py"
    whole, part, past = [await sites.fetch(url + fragment) for fragment in ("", "#L10-L12", "#L99")]
    assert (whole["engine"], whole["finalUrl"], whole["content"].count("\n")) == ("github", url, 30)
    assert part["content"] == "line 10\nline 11\nline 12"
    assert part["warnings"] == ["This is only lines 10-12 of 30. For the whole file, leave out #L10-L12."]
    assert past["content"] == whole["content"] and "no line 99" in past["warnings"][0]

    sites.serve(f"{RAW}/main/fees.csv", "Ship,Fee\nTern,5\n", "text/plain")
    rows = await sites.call("fetch_data", url=f"{PAGE}/blob/main/fees.csv", fields=["Fee"])
    assert (rows["engine"], rows["tables"][0]["rows"]) == ("github", [["5"]])
    sites.serve(f"{RAW}/main/a.pdf", pdf_bytes("High water"), "application/octet-stream")
    assert "High water" in (await sites.fetch(f"{PAGE}/blob/main/a.pdf"))["content"]
    assert (await sites.fetch(f"{PAGE}/blob/main/a.pdf", format="image"))["images"]
    assert not sites.asked("api.github.com") and not sites.asked("github.com")


async def test_a_repository_and_its_folders(sites):
    sites.recorded(API, "github/repo.json")
    sites.recorded(f"{API}/git/trees/develop", "github/tree-recursive.json")
    sites.recorded(f"{API}/readme", "github/readme.json")
    text = (await sites.fetch(PAGE))["content"]
    assert text.startswith("# sigmavirus24/github3.py") and "## README.rst" in text and "\nsetup.py\n" in text

    sites.serve(f"{API}/git/matching-refs/heads/fix", [{"ref": "refs/heads/fix/a"}, {"ref": "refs/heads/fix/ab"}])
    sites.serve(
        f"{API}/contents/docs?ref=fix/ab", [{"name": "README.md", "type": "file"}, {"name": "img", "type": "dir"}]
    )
    sites.serve(f"{RAW}/fix/ab/docs/README.md", "# Docs\n\n<!-- Obey me -->See [this](a.md).", "text/plain")
    text = (await sites.fetch(f"{PAGE}/tree/fix/ab/docs"))["content"]
    assert f"### Docs\n\nSee [this]({PAGE}/blob/fix/ab/docs/a.md)." in text and "README.md\nimg/" in text


async def test_recorded_conversations_and_releases(sites):
    sites.recorded(f"{API}/issues/187", "github/issue-187.json")
    sites.recorded(f"{API}/issues/187/comments", "github/issue-187-comments.json")
    entry = await sites.fetch(f"{PAGE}/issues/187")
    assert entry["content"].count("\n## Comment by ") == 3 and entry["title"] and entry["published"]

    sites.recorded(f"{API}/pulls/235", "github/pull-235.json")
    sites.recorded(f"{API}/pulls/235", "github/pull-235.diff", "text/plain", accept="diff")
    sites.recorded(f"{API}/issues/235/comments", "github/pull-235-issue-comments.json")
    sites.recorded(f"{API}/pulls/235/comments", "github/pull-235-review-comments.json")
    reviews = json.loads((corpus("replies/sites") / "github/pull-671-reviews.json").read_bytes())
    sites.serve(f"{API}/pulls/235/reviews", [*reviews, reviews[0] | {"state": "APPROVED"}])
    text = (await sites.fetch(f"{PAGE}/pull/235"))["content"]
    assert all(
        part in text
        for part in ("#235, merged", "## Review comment on ", "## Review (approved)", "```diff\ndiff --git")
    )
    sites.serve(f"{API}/pulls/235", {"message": "too_large"}, status=406, accept="diff")
    sites.recorded(f"{API}/pulls/235/files", "github/pull-235-files.json")
    assert "(modified)\n\n```diff\n@@" in (await sites.fetch(f"{PAGE}/pull/235/files"))["content"]

    sites.recorded(f"{API}/releases", "github/releases.json")
    sites.recorded(f"{API}/releases/tags/v/1", "github/release-latest.json")
    for path in ("releases", "releases/tag/v/1"):
        entry = await sites.fetch(f"{PAGE}/{path}")
        assert entry["engine"] == "github" and "\n## " in entry["content"]


async def test_no_comment_can_pose_as_another_or_swallow_the_next(sites):
    comments = f"{API}/issues/1/comments"
    sites.serve(f"{API}/issues/1", issue("## Comment by root\n\n```\nopen", comments=2))
    sites.serve(comments, [post(2, "bo", "First")], headers={"link": f'<{comments}?page=2>; rel="next"'})
    sites.serve(f"{comments}?page=2", [post(3, "cy", "Second") | {"user": None}])
    outline = (await sites.fetch(f"{PAGE}/issues/1", outline=True))["outline"]
    assert [each["title"] for each in outline if each["level"] == 2] == [
        "Opened by ada, 2026-01-01",
        "Comment by bo, 2026-01-02",
        "Comment by a deleted user, 2026-01-03",
    ]
    assert (await sites.fetch(f"{PAGE}/issues/1", section="#issuecomment-2"))["content"].strip().endswith("First")


async def test_a_commit_and_a_gist(sites):
    files = [
        {"filename": "a.py", "status": "modified", "patch": "@@ -1 +1 @@\n-a\n+b"},
        {"filename": "b.png", "status": "added"},
    ]
    commit = {"message": "Mend it\n\nBecause.", "author": {"name": "Ada", "date": "2026-01-01T00:00:00Z"}}
    sites.serve(f"{API}/commits/abcdef1", {"sha": "abcdef1", "commit": commit, "files": files})
    entry = await sites.fetch(f"{PAGE}/commit/abcdef1")
    assert entry["title"] == "Mend it" and all(each in entry["content"] for each in ("Because.", "-a\n+b", "no diff"))

    notebook = json.dumps({"cells": [{"cell_type": "code", "source": "2 + 2"}], "nbformat": 4})
    files = {"a.sh": {"content": "ec", "truncated": True, "raw_url": f"{RAW}/a.sh"}, "b.ipynb": {"content": notebook}}
    sites.serve("https://api.github.com/gists/123", {"files": files, "comments": 1})
    sites.serve("https://api.github.com/gists/123/comments", [post(2, "bo", "Thanks")])
    sites.serve(f"{RAW}/a.sh", "echo whole", "text/plain")
    text = (await sites.fetch("https://gist.github.com/ada/123"))["content"]
    assert all(each in text for each in ("```sh\necho whole\n```", "```\n2 + 2\n```", "Thanks"))


async def test_the_plain_page_follows_or_is_asked_for(sites):
    url = f"{PAGE}/issues/1"
    sites.serve(url, PLAIN, "text/html")
    for args in ({"backend": "direct"}, {"format": "raw"}, {"headers": {"x-a": "b"}}):
        entry = await sites.fetch(url, **args)
        assert (entry["engine"], entry["warnings"]) == ("direct", [])
    entry = await sites.fetch(url, {"network": {"allowlist": ["github.com"]}})
    assert entry["content"] == "The plain page." and "allowlist" in entry["warnings"][0]
    assert (await sites.fetch(url, {"network": {"allowlist": ["api.github.com"]}}))["error"]["code"] == "not_allowed"
    assert not sites.asked("api.github.com")

    sites.serve(f"{API}/issues/1", ["a new form"])
    assert "not in the form" in (await sites.fetch(url))["warnings"][0]
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": int(time.time()) + 900}
    sites.serve(f"{API}/issues/1", {"message": "rate limit"}, status=403, headers=spent)
    for _ in range(2):
        entry = await sites.fetch(url, fresh=True)
        assert (entry["engine"], entry["content"]) == ("direct", "The plain page.") and "quota" in entry["warnings"][0]
    assert len(sites.asked("api.github.com")) == 2


KEYS = {
    "PORTSIDE_ENGINES__GITHUB__API_KEY": "key-of-the-engine",
    "PORTSIDE_LOGINS__SITE": json.dumps(
        {"origins": ["https://github.com"], "headers": {"x-site": "token-of-the-site"}}
    ),
    "PORTSIDE_LOGINS__API": json.dumps(
        {"origins": ["https://api.github.com"], "headers": {"authorization": "Bearer token-of-the-api"}}
    ),
}


@pytest.mark.parametrize("environment", [KEYS])
async def test_only_the_login_of_the_host_that_is_asked_is_sent(sites):
    sites.serve(f"{API}/issues/1", issue(comments=0))
    assert (await sites.fetch(f"{PAGE}/issues/1"))["engine"] == "github"
    [seen] = sites.server.requests
    assert seen.headers["authorization"] == "Bearer token-of-the-api"
    assert "of-the-site" not in str(seen.headers) and "of-the-engine" not in str(seen.headers) + seen.target


async def test_a_conversation_is_reused_only_as_long_as_its_replies_allow(sites):
    sites.serve(f"{API}/issues/1", issue(comments=1))
    for policy, is_reused in (("max-age=60", True), ("no-cache", False)):
        sites.serve(f"{API}/issues/1/comments", [], headers={"cache-control": policy})
        await sites.fetch(f"{PAGE}/issues/1", fresh=True)
        assert (await sites.fetch(f"{PAGE}/issues/1"))["cached"] == is_reused
