from tests.sites.conftest import PLAIN

STACK = "https://api.stackexchange.com/2.3"


def entry_of(name, body, **fields):
    return {"owner": {"display_name": name}, "body": body, "score": 0, "creation_date": 1_700_000_000, **fields}


async def test_stack_exchange(sites):
    question = entry_of(
        "Ada &amp; Bo", "<p>Why?</p>", question_id=1, title="Is 1 &lt; 2?", tags=["c"], link="https://a.test/"
    )
    answers = [entry_of("Cy", "<pre><code>a &lt; b</code></pre>", answer_id=2, score=9)]
    sites.serve(f"{STACK}/answers/3", {"items": [{"question_id": 1}]})
    sites.serve(f"{STACK}/questions/1?site=stackoverflow.com&filter=withbody", {"items": [question]})
    sites.serve(f"{STACK}/questions/1/answers", {"items": answers, "has_more": True})
    sites.serve(
        f"{STACK}/questions/1/answers?page=2", {"items": [entry_of("Di", "Yes", answer_id=3, is_accepted=True)]}
    )
    sites.serve(
        f"{STACK}/posts/1;2;3/comments", {"items": [entry_of("&lt;Ed&gt;", "Use <code>&lt;</code>", post_id=2)]}
    )
    entry = await sites.fetch("https://stackoverflow.com/a/3/77")
    assert (entry["engine"], entry["title"], entry["author"]) == ("stackexchange", "Is 1 < 2?", "Ada & Bo")
    parts = (
        "Why?",
        "## Answer 1 by Cy, score 9, 2023-11-14",
        "```\na < b\n```",
        "- <Ed>, 2023-11-14: Use `<`",
        "2 (accepted)",
    )
    assert sorted(parts, key=entry["content"].index) == list(parts) and '"#3"' in entry["warnings"][0]

    url = "https://stackoverflow.com/questions/17992553/a"
    sites.serve(url, PLAIN, "text/html")
    sites.serve(
        f"{STACK}/questions/17992553", {"error_id": 502, "error_message": "available in 900 seconds"}, status=400
    )
    before = len(sites.asked("api.stackexchange.com"))
    for _ in range(2):
        assert "quota" in (await sites.fetch(url, fresh=True))["warnings"][0]
    assert len(sites.asked("api.stackexchange.com")) == before + 1


async def test_hacker_news(sites):
    sites.recorded("https://hn.algolia.com/api/v1/items/17", "hackernews/algolia-item-17.json")
    entry = await sites.fetch("https://news.ycombinator.com/item?id=17")
    assert entry["engine"] == "hackernews" and "## 1. dmon, 2007-02-25\n\nsure" in entry["content"]

    reply = {"id": 4, "author": "cy", "text": "Still here", "children": []}
    first = {
        "id": 2,
        "author": "bo",
        "text": "First",
        "children": [{"id": 3, "children": [reply]}, {"id": 5, "children": []}],
    }
    story = {
        "title": "Tides",
        "url": "https://a.test/",
        "author": "ada",
        "created_at": "2026-01-01T",
        "children": [first],
    }
    sites.serve("https://hn.algolia.com/api/v1/items/1", story)
    text = (await sites.fetch("https://news.ycombinator.com/item?id=1"))["content"]
    assert text.endswith("### 2. [deleted], reply to 1. bo\n\n### 3. cy, reply to 2. [deleted]\n\nStill here")


def posts(numbers):
    fields = {"created_at": "2026-01-01T", "reply_to_post_number": 1}
    return [
        {"id": 100 + n, "post_number": n, "username": f"u{n}", "cooked": f"<p>Post {n}.</p>", **fields} for n in numbers
    ]


async def test_discourse(sites):
    sites.recorded("https://forum.test/t/57.json", "discourse/topic.json")
    entry = await sites.fetch("https://forum.test/t/a-sandbox/57")
    assert (entry["engine"], entry["content"].count("\n## ")) == ("discourse", 4)

    topic = "https://forum.test/talk/t/9"
    stream = {"posts": posts(range(1, 21)), "stream": list(range(101, 146))}
    sites.serve(f"{topic}.json", {"title": "Long", "posts_count": 45, "post_stream": stream})
    sites.serve(f"{topic}/posts.json?post_ids[]=121", {"post_stream": {"posts": posts(range(21, 41))}})
    part = await sites.fetch("https://forum.test/talk/t/long/9/3")
    assert part["truncated"] and "40 of its 45 posts" in part["warnings"][0]
    sites.serve(f"{topic}/posts.json?post_ids[]=141", {"post_stream": {"posts": posts(range(41, 46))}})
    whole = await sites.fetch("https://forum.test/talk/t/long/9/3")
    assert not whole["truncated"] and whole["content"].endswith("## 45. u45, 2026-01-01, reply to 1. u1\n\nPost 45.")


def test_another_site_with_such_paths_is_asked_once_and_gets_no_warning(service, origin):
    for number in (1, 2):
        entry = service.call("fetch", url=origin.serve(f"/t/shoes/{number}", PLAIN))
        assert (entry["engine"], entry["warnings"], len(entry["attempts"])) == ("direct", [], 1)
    assert [seen.path for seen in origin.requests] == ["/t/1.json", "/t/shoes/1", "/t/shoes/2"]


def test_a_crawl_reads_topics_whole(service, origin):
    origin.serve("/t/9.json", {"title": "Tides", "posts_count": 2, "post_stream": {"posts": posts((1, 2))}})
    entry = service.call("crawl", url=origin.serve("/", '<p>Topics: <a href="/t/tides/9">Tides</a>'), query="post")
    assert "Post 2." in entry["content"]


def test_a_readers_requests_in_a_crawl_obey_robots_txt(service, origin):
    origin.serve("/robots.txt", "User-agent: *\nDisallow: /*.json", "text/plain")
    origin.serve("/t/9.json", {"title": "Tides", "posts_count": 2, "post_stream": {"posts": posts((1, 2))}})
    entry = service.call("crawl", url=origin.serve("/t/tides/9", "<p>The plain post.</p>"), query="post")
    assert "The plain post." in entry["content"]
    assert "/t/9.json" not in [seen.path for seen in origin.requests]


async def test_reddit_is_explained(sites):
    sites.serve("https://www.reddit.com/r/a/comments/b/", "<p>Blocked</p>", "text/html", 403)
    assert "signed-in users" in " ".join((await sites.fetch("https://www.reddit.com/r/a/comments/b/"))["warnings"])
